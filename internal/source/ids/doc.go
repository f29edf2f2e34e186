// Package ids gives records their IDs.
//
// By default an ID is the batch's and the record's number. With --id or --once it is the job's name and a hash, and so
// the same in every batch. Those hashes are stored, by slicelane and by whoever gets them as idempotency keys: any
// change to them would pay twice.
//
// # A record's ID
//
// The handler gets the ID as `r.ID`, to pass on as an idempotency key.
//
// What it is made of depends on the flags:
//
//   - Without `--id` or `--once`, it is the batch and the record's number, as `BATCH.N`. It is the same in every
//     attempt and retry.
//   - With `--id NAME[,NAME]`, it is made of the job's name and the values of these columns or parameters. It is the
//     same in every batch, file and format.
//   - With `--once` alone, it is made of the job's name, the whole text of the file, and the record's line number. It
//     is the same for that file under any name, piped, compressed, or with other line endings.
//
// Prefer `--id`. Without it, one changed byte, even the date in a header line, makes all of a file's records new, and
// the batch stops to ask. Parameters play no part either, so the same file is skipped even when you change them.
// Records from a `Source` hook, `stage` or `--keys` have no file, so `--once` needs `--id` for them.
//
// The values of `--id` are trimmed and then compared as text, so `7` and `007` are two IDs, and so are `p1` and `P1`. A
// record with an empty value is rejected. Renaming the job, or naming other columns, changes every ID.
//
// A CSV or TSV file of rejects has each ID in the column `slicelane_id`, so a row that you correct and run again is
// still the same record. If you change its `--id` values, empty that cell too, or the row is rejected. Run such a file
// with the same `--id` and `--once`: with neither, it is refused, except by `convert`.
//
// # Under --once
//
// A record's contents are the names and values of the columns that the job's type has a field for, and of any that are
// added up. For a job without such a type they are all its columns. So a row that comes again with only a new sequence
// number is skipped. The order of the columns and the letter case of their names do not matter, and `10.50` equals
// `10,5`. Any other change of spelling, as of a date, counts as other contents. An ID is remembered for 400 days, or
// for the `--keep` of the batch that did it if that is longer. `prune` does not shorten that.
//
// To say what has changed, up to 255 bytes of the contents are kept with the ID: numbers and dates of up to 14
// characters, and codes of up to three. Of any other value, such as a name or an IBAN, only a short digest is.
//
// A skipped record gives no output, so a batch under `--once` stops if its `--out` is there already. It also stops if
// another command, or another file with other code, has last run under the job's name, since it would skip what only
// that has done. `--again` then says that it is the same job.
//
// Where the IDs are kept depends on the job:
//
//   - An `sqltx` job has them in your database's table `slicelane_ids`, in the job's own transaction. They prevent
//     repeats even if slicelane's state is lost, or two state folders or stacks run the job.
//   - Any other job has them in the state folder, or the stack's DynamoDB table. They prevent repeats within that
//     folder or stack. That costs one write for each record and attempt, and locally about 270 bytes a record, plus
//     those contents.
//
// `--once` does not prevent a repeat of a call that a crash has left in doubt. This batch or another hands such a
// record to the job again, under the same ID, and counts it as in doubt. Under `--attempts 1` the record is out of
// attempts instead. A call that has failed may have acted too, so it counts as such a doubt under `--attempts 1`, or if
// the contents have changed. Where amounts are summed, a record in doubt with other contents is rejected, unless the
// line has `--again`. A reject that is marked `acted` counts as done.
//
// # Under --reuse
//
// A result is found by the job's name, its version, its parameters less the passwords of connection strings, any
// `--id`, and the record's exact values. For a Go struct those are its fields alone. With `--keys` they include the
// file's version. So a result must not depend on anything else, such as the record's line, its default ID, the time or
// the environment. Make a model's name a parameter.
//
//   - Equal records in a batch cost one call.
//   - Rejects and failures are tried again. A record that the job has skipped is skipped again.
//   - With `--group-by`, a group is reused whole, or called whole.
//   - A per-slice job is called with the records that have no result, and must say which record each output is for. One
//     that does not is stopped at its first call.
//   - A reused record counts in `records.done` and `records.reused`. It adds to no total, and uses no rate, quota or
//     budget.
//   - A result is kept for `--keep` after its last use, and deleted up to a tenth of that later. `prune` leaves it.
//
// Jobs that write through `sqltx` or `dynamotx` cannot use `--reuse`. Package worker says how results are stored and
// found, and what that costs.
package ids

// Package control is all that can be asked of a batch from outside: to start it, stage records for it, steer it and
// look at it. The command, the page, the Go client and the triggers on AWS all go through it.
//
// # The same line again
//
// A batch's ID is the job's name and a hash of its identity: its input and the flags that change its result. So a
// repeated trigger finds the same item. The batch's slices are stored under its random instance instead of the ID, so a
// batch that expires and starts again shares nothing with its past.
//
// A batch is known by its job, its input's path and version (or `--key`), and whatever changes its result: parameters,
// a handler's path, COMMAND, input flags, grouping, `--id`, `--once`, `--limit`, `--out` and `--raw-cells`. These count
// as the line gives them. The job's defaults do not, so a deploy that changes one starts no second batch; a batch keeps
// those that it began with, except that a local one takes up edited limits.
//
// What the line does if its batch:
//
//   - was interrupted or killed: Resumes it, and repeats no call that has returned. Pace and failure flags apply;
//     `--slice-size` and `--lot` stay.
//   - is paused at a `--budget` or `--pause-after`: Exits 4, or goes on if the line raises that limit or leaves it out.
//     A line that has the budget sets it again after a `resume`. No line lifts `--pause-after 0`, or the job's own.
//   - waits for approval: Exits 4, whatever it says of `--approve-over`.
//   - is being run by another process: Exits 2. Other commands can still read and steer the batch.
//   - has ended: Runs nothing, writes a `--rejects` file that is new or missing, and exits with the batch's code. It
//     calls a `Finish` hook again that was given up. If the output is gone or changed, it says so and exits 1.
//
// A line that differs only in `--out` also finds that batch, and writes its own file from it with no call. Under
// `--once` it does not, since an output may itself be an order to pay. Any other line is a new batch, which is checked
// for repeats.
//
// The same line exits 2 if the version has changed since its batch ran, or if an unfinished batch lacks a safeguard
// that the job now has. `resume` and `retry` go on all the same, and the summary then counts the records that each
// version has done. `--again` starts anew. Under `--reuse` or `--repeatable`, a new version is simply a new batch.
//
// # Checks before the first record
//
// Each check fails the batch, before any record starts, unless this holds:
//
//   - `--expect-count N`: the input has N records.
//   - `--expect-sum COLUMN=AMOUNT`: the column adds up to AMOUNT, including rows that will be rejected.
//   - `Options.Verify`: your function returns nil for each file. It gets the lines above the header, the trailer and
//     the records.
//   - `--max-rejects 0`: every row can be decoded. A higher limit is also checked beforehand, if the batch has one of
//     the checks above.
//
// With a check, no record starts until the whole input has been read, whatever `--lot` says. If you expected the wrong
// numbers, run the command with the right ones, which starts a new batch.
//
// `--trailer N` says that the last N lines of each file are not records, such as a line of totals. If they read as
// records, the batch stops unless a check vouches for them.
//
// On a stack, `Verify` has under four minutes for a file. It is not called for a `Source`. It gets the records from
// `stage` as one file, with no lines above or below. For a CSV or TSV file of rejects, which has no such lines either,
// `File.Corrected` is true.
//
// # Trials
//
// `--pause-after N` handles the first N records, and the rest of the last one's group. It then pauses the batch, and
// the command exits with code 4. `export` shows the results so far. To continue the same batch, run the command again
// without the flag, or `resume` on a stack. The trial's records are not repeated.
//
// With `--pause-after 0`, or a job's own `pause_after`, only `resume` continues it. At 0 the input is sliced and
// checked, and nothing is handled until then. Anyone may resume, so for a second person's word use an approval. A line
// that is repeated, as by cron, does not pause the batch again where it has been resumed.
//
// # Order
//
// For a waiting batch, `status` names the one that it waits for. The wait counts towards its `--deadline`. At most
// 2,000 batches can wait. Locally, a run that waits behind a batch whose process has gone carries that one on first. If
// its input, its job's version or its environment has changed, the run exits 2 and says so.
//
// # Safeguards
//
// A flag or a request can make these options of a job stricter, but not weaker. It is refused with exit code 2, and so
// is running a job of `slicelane.toml` by its file to leave them out, or to run it under another name with `once`.
//
// What is refused for each option of the job:
//
//   - `once`: `--once=false`, and any `--id` other than the job's, even if it has none.
//   - `id`: Any other `--id`.
//   - `serial`: `none`, and `batches` for `records`.
//   - `expect_count`, `expect_sum`: Another number.
//   - `max_rejects` of 0: Any other, until the input has passed that check.
//   - `approve_over`: A higher amount.
//   - `sum`: A `--sum` that leaves one of its columns out.
//   - `attempts` of 1: Any other.
//   - `keep`: A shorter time.
//   - `pause_after`: `none` or a higher number, also with `set` and `retry`. Only `resume` lifts it.
//
// To weaken one, change the job or its entry in `slicelane.toml`. A batch that was released before its job had an
// approval, or a lower limit, fails at its next slice unless it meets that.
//
// # What became of a record
//
// `trace BATCH --id VALUE`, or `--line N`, shows a record's outcome, its attempts with their errors, whether it is in
// doubt, and the batch that did it. It reads the batch's log, so it works even when the input is gone. `trace JOB --id
// VALUE` does so over all the job's batches. With `--id` or `--once`, a batch also writes a line for each record to
// `journal.jsonl`, which outlasts the batch.
//
// `export BATCH` writes a batch's results so far, in any state, and calls no handler. With `--unprocessed FILE` it
// writes the records that have no outcome, with their IDs. You can run that file as a new batch. CSV always works.
// `export` refuses JSON Lines if they might be read differently from the input, as under `--trailer`.
//
// # History
//
// A name is the local account, the AWS caller, or who S3 says has made an upload. The person's own program supplies the
// first two, so they are a record and no proof.
//
// `input_sha256` is that of the input's bytes as stored, or of a folder's files end to end. A batch has it if it has
// IDs, sums or a check, up to 1 GiB and 200 files. For any input, `input_version` has its version in S3, or its size
// and time.
//
// The history expires with the batch, but `summary.json` and `journal.jsonl` stay among its results. `prune` removes
// those too, and says so first.
//
// # Rejects again
//
// If a record was rejected for a fault that was not its own, such as a wrong constraint, mend that and run `retry BATCH
// --rejected`. It takes the rejects as they are, in their order, as a batch of their own. So the first batch's sums
// stand, and the job's checks and approval apply again.
//
// # Errors by cause
//
// `errors` and the web page group errors by the line that says what went wrong. For a handler that is the first line.
// For a command it is the uncaught exception in what Python, Node, Java, .NET, PHP, Ruby, Go or Rust printed, or else
// the last line. Values in that line, such as IDs and amounts, do not tell groups apart. HTTP statuses, error codes and
// the names of columns do. Errors of records that have since recovered stand apart from those of records that are
// rejected or unprocessed. Rejects are grouped by their reasons in the same way. Past 1,000 kinds, the rest share one
// group.
package control

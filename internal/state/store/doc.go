// Package store lays batches, slices and lanes out in a table: their keys,
// their encoding, and the loop that turns a conditional put into an update.
// It decides nothing: a role passes each rule in as a function.
//
// # Stored formats
//
// An item has a partition key, a sort key, a version, a format, a JSON body and perhaps an expiry. In DynamoDB those
// are `pk`, `sk`, `version`, `format`, `body`, and `expires` with `ttl`. Locally they are a row of `items` in
// `state.db`. The bodies are the types of `internal/state`.
//
// What each partition key holds:
//
//   - `batch#N`: Each batch, under one of 16 keys: settings, the slicer's cursor, the ledger and the ending.
//   - `slices#INSTANCE#BLOCK`: 128 slices, so that a large batch's writes spread over many keys. Each has its range,
//     state, claim, attempts, counts and parts, and its compacted log if that is small.
//   - `log#INSTANCE#SLICE`: On a stack, a slice's segments, laid out in `outcome/segment.go`.
//   - `history#INSTANCE`: Attempts that have outgrown their slice's item, who has started and steered the batch, and
//     the tasks that wait for it.
//   - `partitions#INSTANCE`: Each helper's claim and cursor.
//   - `wide#INSTANCE`: The names of the columns, if they do not fit in the batch's item, and the types of the outputs.
//   - `staged#INSTANCE`: The list of a staged batch's additions.
//   - `lanes#JOB#BLOCK`: 128 of the job's lanes, each with its claim and the batches that wait.
//   - `samples#JOB`: Each batch's sample, newest first.
//   - `destination#HASH`: The last batch to take an `--out` or `--rejects`.
//   - `author#JOB`: The file or command that has last used the job's index, and when results were last replaced.
//   - `ids#JOB.PREFIX`, `ids#JOB=PREFIX`: Reservations of IDs and of keys, and a mark for each ID that has run out of
//     attempts. IDs made from consecutive values, such as `INV-1001` and `INV-1002`, share a prefix, so that a local
//     index is written a page at a time.
//   - `sequence#JOB`: The batches that run or wait under `--serial`.
//   - `open`, `expiry`: Reminders, in order of time, which tell the sweep of the batches to wake and of those to
//     delete.
//
// Elsewhere:
//
//   - A message: `{"v":3,"kind":"slice","batch":ID,"n":7}`. The kinds are `cut`, `partition`, `slice`, `lane`, `bundle`
//     and `reconcile`.
//   - `scratch/INSTANCE/segments/`: The contents of large segments. Locally, a file for each slice, in which each
//     segment follows its length and CRC-32.
//   - `scratch/INSTANCE/parts/SLICE-NAME`: Output and then rejects, of about 8 MB at most. Unless the job is
//     repeatable, the output is JSON Lines and stays until the batch expires, so that `export` has its types.
//   - `logs/INSTANCE/SLICE-ATTEMPT`: A compacted log that does not fit its slice's item. It has places, IDs, amounts,
//     stamps and errors, and no output.
//   - `scratch/INSTANCE/spool/`, `staged/`: Checksummed blocks of records, laid out in `source/spool/block.go`.
//   - `approvals/given/`, `approvals/waived/`: A batch's approval or waiver. Locally they are among its scratch data.
//   - `scratch/INSTANCE/begun`: The begun output of a hurried batch.
//   - `scratch/INSTANCE/bundles/`: Bundles, and the columns that they share.
//   - `scratch/INSTANCE/surroundings.json`: Local only, by `cli/environment.go`: the working folder, the path of an
//     `exec` command, and a two-byte digest of each environment variable, from the last process that ran the batch. If
//     the next one differs, the command warns and the web page asks first, since the remaining records may come out
//     differently.
//   - `slicelane_markers`: The SQL helper's row for each slice, with a segment of its outcomes, and a row with slice -1
//     that fixes the batch's slice size and input before any slice commits.
//   - `slicelane_ids`: Its row for each record that is done under `--once`.
//
// All of this is format 3. Package `legacy` alone decodes formats 1 and 2, and converts what it reads: an item to the
// present type, and a slice's commit to the start of its log. Nothing writes them. A program that meets a newer format
// stops and asks for an upgrade. The command and the client write to a stack's table themselves, so they refuse a stack
// of any other format than theirs.
package store

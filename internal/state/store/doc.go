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
// # Partition keys
//
//   - `batch#N` is one of 16 keys over which the batches are spread. A batch's item has its settings, the slicer's
//     cursor, the ledger and the ending.
//   - `slices#INSTANCE#BLOCK` holds 128 slices, so that a large batch's writes spread over many keys. Each has its
//     range, state, claim, attempts, counts and parts, and its compacted log if that is small.
//   - `log#INSTANCE#SLICE` holds a slice's segments on a stack, as `outcome/segment.go` lays them out.
//   - `history#INSTANCE` holds the attempts that have outgrown their slice's item, who has started and steered the
//     batch, and the tasks that wait for it.
//   - `partitions#INSTANCE` holds each helper's claim and cursor.
//   - `wide#INSTANCE` holds the names of the columns, if they do not fit in the batch's item, and the types of the
//     outputs.
//   - `staged#INSTANCE` lists a staged batch's additions.
//   - `lanes#JOB#BLOCK` holds 128 of the job's lanes, each with its claim and the batches that wait.
//   - `samples#JOB` holds each batch's sample, newest first.
//   - `destination#HASH` names the last batch to take an `--out` or `--rejects`.
//   - `author#JOB` names the file or command that has last used the job's index, and says when results were last
//     replaced.
//   - `ids#JOB.PREFIX` holds reservations of IDs, and a mark for each ID that has run out of attempts. `ids#JOB=PREFIX`
//     holds reservations of keys. IDs made from consecutive values, such as `INV-1001` and `INV-1002`, share a prefix,
//     so that a local index is written a page at a time.
//   - `sequence#JOB` lists the batches that run or wait under `--serial`.
//   - `open` and `expiry` hold reminders, in order of time. They tell the sweep of the batches to wake and of those to
//     delete.
//
// # Outside the table
//
// A message is `{"v":3,"kind":"slice","batch":ID,"n":7}`. The kinds are `cut`, `partition`, `slice`, `lane`, `bundle`
// and `reconcile`.
//
// These objects are in the bucket or the state folder:
//
//   - `scratch/INSTANCE/segments/` has the contents of large segments. Locally it has a file for each slice, in which
//     each segment follows its length and CRC-32.
//   - `scratch/INSTANCE/parts/SLICE-NAME` is a part: output and then rejects, of about 8 MB at most. Unless the job is
//     repeatable, the output is JSON Lines and stays until the batch expires, so that `export` has its types.
//   - `logs/INSTANCE/SLICE-ATTEMPT` is a compacted log that does not fit its slice's item. It has places, IDs, amounts,
//     stamps and errors, and no output.
//   - `scratch/INSTANCE/spool/` and `scratch/INSTANCE/staged/` have checksummed blocks of records, as
//     `source/spool/block.go` lays them out.
//   - `approvals/given/` and `approvals/waived/` have a batch's approval or waiver. Locally they are among its scratch
//     data.
//   - `scratch/INSTANCE/begun` is the begun output of a hurried batch.
//   - `scratch/INSTANCE/bundles/` has bundles, and the columns that they share.
//   - `scratch/INSTANCE/surroundings.json` is only local, and written by `cli/environment.go`. It has the working
//     folder, the path of an `exec` command, and a two-byte digest of each environment variable, from the last process
//     that ran the batch.
//
// An `sqltx` job also stores rows in the user's database, in `slicelane_markers` and `slicelane_ids`, which that
// package describes. A marker holds its outcomes as a segment.
//
// # Other formats
//
// All of this is format 3. Package `legacy` alone decodes formats 1 and 2, and converts what it reads: an item to the
// present type, and a slice's commit to the start of its log. Nothing writes them. A program that meets a newer format
// stops and asks for an upgrade. The command and the client write to a stack's table themselves, so they refuse a stack
// of any format but theirs.
package store

// Package control is all that can be asked of a batch from outside: to start it, stage records for it, steer it and
// look at it. The command, the web page, the Go client and the triggers on AWS all go through it.
//
// # The same line again
//
// A batch's ID is the job's name and a hash of its identity. So a repeated command line or trigger finds the same item.
// The batch's slices are stored under its random instance instead of the ID, so a batch that expires and starts again
// shares nothing with its past.
//
// The identity is the job, the input's path and version (or `--key`), and whatever changes the result: parameters, a
// handler's path, the command of `exec`, input flags, grouping, `--id`, `--once`, `--limit`, `--out` and `--raw-cells`.
// These count as the line gives them. The job's defaults do not, so a deploy that changes one starts no second batch; a
// batch keeps those that it began with, except that a local one takes up edited limits.
//
// What the same line does depends on its batch:
//
//   - If that was interrupted or killed, the line resumes it, and repeats no call that has returned. Pace and failure
//     flags apply; `--slice-size` and `--lot` stay as they were.
//   - If it is paused at a `--budget` or `--pause-after`, the line exits 4, or goes on if it raises that limit or
//     leaves it out. A line that has the budget sets it again after a `resume`. No line lifts `--pause-after 0`, or the
//     job's own.
//   - If it waits for approval, the line exits 4, whatever it says of `--approve-over`.
//   - If another process is running it, the line exits 2. Other commands can still read and steer the batch.
//   - If it has ended, the line runs nothing, writes a `--rejects` file that is new or missing, and exits with the
//     batch's code. It calls a `Finish` hook again that was given up. If the output is gone or changed, it says so and
//     exits 1.
//
// A line that differs only in `--out` also finds that batch, and writes its own file from it with no call. Under
// `--once` it does not, since an output may itself be an order to pay. Nor does it for a repeatable job, which keeps no
// second copy of its output. Any other line is a new batch, which is checked for repeats.
//
// The same line exits 2 if the job's version has changed since its batch ran, or if an unfinished batch lacks a
// safeguard that the job now has. `resume` and `retry` go on all the same, and the summary then counts the records that
// each version has done. `--again` starts anew. Under `--reuse` or `--repeatable`, a new version is simply a new batch.
//
// # Checks before the first record
//
// A batch that does not pass one of these checks fails before any record starts:
//
//   - `--expect-count N` checks that the input has N records.
//   - `--expect-sum COLUMN=AMOUNT` checks that the column adds up to AMOUNT, including rows that will be rejected.
//   - `Options.Verify` must return nil for each file. It gets the lines above the header, the trailer and the records.
//   - `--max-rejects 0` checks that every row can be decoded. A higher limit is also checked beforehand, if the batch
//     has one of the other three checks.
//
// With a check, no record starts until the whole input has been read, whatever `--lot` says. If you expected the wrong
// numbers, run the command with the right ones, which starts a new batch.
//
// A check also vouches for a `--trailer` whose lines read as records: see package detect.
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
// Under `--serial`, a job's batches run one at a time. For a waiting batch, `status` names the one that it waits for.
// The wait counts towards its `--deadline`. At most 2,000 batches can wait. Locally, a run that waits behind a batch
// whose process has gone carries that one on first. If that batch's input, its job's version or its environment has
// changed, the run exits 2 and says so.
//
// # Safeguards
//
// A flag or a request can make some options of a job stricter, but not weaker. These are refused, with exit code 2:
//
//   - For a job with `once`, `--once=false`, and any `--id` other than the job's, even if it has none.
//   - For a job with `id`, any other `--id`.
//   - For `serial`, `none`, or `batches` in place of `records`.
//   - For `expect_count` and `expect_sum`, another number.
//   - For a `max_rejects` of 0, any other limit, until the input has passed that check.
//   - For `approve_over`, a higher amount.
//   - For `sum`, a `--sum` that leaves one of its columns out.
//   - For `attempts` of 1, any other number.
//   - For `keep`, a shorter time.
//   - For `pause_after`, `none` or a higher number, also with `set` and `retry`. Only `resume` lifts it.
//
// It is also refused to run a job of `slicelane.toml` by its file, if that would leave out a safeguard or run a job
// with `once` under another name.
//
// To weaken a safeguard, change the job or its entry in `slicelane.toml`. A batch that was released before its job had
// an approval, or a lower limit, fails at its next slice unless it meets that.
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
// A batch's history says who has started, approved or steered it. A name there is the local account, the AWS caller, or
// who S3 says has made an upload. The person's own program supplies the first two, so they are a record and not proof.
//
// `input_sha256` is the digest of the input's bytes as stored, or of a folder's files end to end. A batch has it if it
// has IDs, sums or a check, up to 1 GiB and 200 files. For any input, `input_version` has its version in S3, or its
// size and time.
//
// The history expires with the batch, but `summary.json` and `journal.jsonl` stay among its results, until `prune`
// removes those.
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

// Package finalizer watches batches. It counts what the workers have committed,
// repairs what has stalled, decides each round's outcome, and does the chores that end it.
//
// The finalizer is woken by a delayed message from itself, by a worker that may have finished the last slice, by a dead
// letter, or by the sweep, a schedule that looks at every unfinished batch each minute. In each case it runs the same
// idempotent [Finalizer.Reconcile]. The sweep needs no message to have survived, which is why every batch ends.
//
// # Scans
//
// Workers do not count their progress in a shared counter. That would count a repeat twice, conflict in transactions,
// and cap a batch at the 1,000 writes a second of one DynamoDB partition. Instead the finalizer keeps the ledger, by
// scans. A scan reads the open spans, and moves the slices that have settled into the tally. It never reads those
// again, and stops where a span's slices have not started. So reads grow only in proportion to the batch, even if one
// slice is stuck. Between scans the finalizer reads only the slice that is likely to settle last.
//
// A scan also frees slices whose leases have expired, and fences their logs. Both writes are conditional, so a worker's
// that lands just before wins.
//
// The finalizer cannot tell a lost message from one that is still queued. So after 20 seconds without progress, and
// then at growing intervals, it sends one message as a check. That queues behind the batch's others. If its slice is
// still waiting when it arrives, the others must have been lost, and are sent again.
//
// # The end of a round
//
// When a batch stops early, the finalizer waits for the slices that are claimed and closes the others, so that no late
// worker can change the count.
//
// When the batch is sealed and no span is open, the finalizer checks that the slices account for every record, and
// decides the verdict. Then one finalizer claims the batch and ends it in chores. It joins the rejects, the journal and
// the output, writes the summary, calls `Finish`, sends the event, answers the Step Functions tasks that wait, and
// removes the scratch data that neither a retry nor `export` can need. Each chore can resume, and is recorded before
// the next. `retry` raises the batch's round, and a write meant for an earlier round is refused. A retry need not write
// to any slice: whoever reads a failed or closed slice of an earlier round takes it as `pending`.
//
// An output of over 256 MB is written in bundles. The workers join those side by side, and the finalizer has S3 copy
// them into one file, or each into a shard. If a bundle does not come, the finalizer writes it. Each part is compressed
// in its lane, since gzip and zstd members can be joined end to end. A part for Parquet stays JSON, under a header with
// each column's expected type and how its values fit that, so that the types are chosen over the whole output. The
// types that a handler returns are stored with the batch, before any output that has them.
//
// On a stack, one Parquet file may hold at most 8 GiB as JSON, since its writing cannot be resumed and must fit one
// invocation. Past that the batch fails, and `export` with a `*` in `--out` then writes several files.
//
// # Loops
//
// The functions continue themselves through SQS, so the template turns Lambda's loop detection off and the engine
// bounds its own loops. The slicer and a chore of the finalizer get eight tries without progress, and the `Finish` hook
// gets five. Only the announcement of the end is never given up, since whoever waits for it would wait for ever. A
// batch fails after 24 hours without progress.
//
// # Damage
//
// A part is the stored output of one slice, and the parts are joined when the batch ends. One that is missing or fails
// its checksum never reaches the output.
//
// The join checks each part against the size and CRC-32 in its slice's item. In S3, a part under 5 MiB is checked as it
// is fetched, and a larger one by the checksum that S3 keeps, so that it is still copied inside S3. On a mismatch the
// finalizer takes the verdict back and checks every part, and the slices with damaged parts are opened again.
//
// What follows depends on what is damaged:
//
//   - If a slice was slow enough to have its results in its log too, its part is written again from the log, and no
//     call is made.
//   - If some of a log is lost, the outcomes that are left still count, and the slice's other records are in doubt.
//     After a crash that has cost under five seconds of the log they run again. Otherwise one of the next two cases
//     applies.
//   - A slice of `convert`, of another repeatable job or of an `sqltx` job runs again by itself. `sqltx` replays its
//     marker, and posts nothing.
//   - For any other job, the batch fails and names the slice. `retry` hands its records to the job a second time under
//     the same IDs, and `retry --reject-failed` rejects them instead. `dynamotx` writes are never made again: those
//     records are rejected.
//   - If `state.db` is damaged, `doctor` finds that, and says how to set it aside. Its batches are then forgotten, and
//     their command lines start anew.
package finalizer

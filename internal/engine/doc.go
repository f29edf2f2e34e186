// Package engine connects the roles to a backend. It holds no rule: docs/architecture.md says which package has each.
//
// # Words
//
// The work:
//
//   - A job is a named handler with its options. A batch is one run of it over one input.
//   - A record is one business case. A group is records that must stay together, in order.
//   - A slice is consecutive records that one worker has at a time. A lot is slices that are released together.
//   - A lane is one slot of a concurrency limit. Its share is its part of the job's rate.
//   - A pool is a worker function for some of the jobs, with its own queue.
//   - The window is the slices that have a message in the queue, in shared lanes.
//   - A claim is a lock with a random token and an expiry. A lease is a claim that is renewed while its work goes on.
//   - An attempt is one worker's run of one slice, under one lease.
//   - A call is one use of the handler, for a record or, in a per-slice job, for many. A probe is the one call that
//     runs during an outage.
//   - A round is a batch's run up to one verdict. `retry` starts the next.
//
// What comes of it:
//
//   - A log is a slice's list of events. An entry is one of those, and a segment is the entries of one write.
//   - An outcome is what a record ends as: done, rejected or skipped.
//   - A record is acted on if the job has done it, whatever became of the result. It is in doubt if a call may have
//     been made that left no trace.
//   - An attempt's result is how it has ended. A verdict is how a round has ended.
//   - A slice is settled if it is done, failed or closed, and changes no more in this round. Any other is open.
//   - The ledger is the batch's account of its slices. Its tally is the sums over the settled ones, and a span is
//     consecutive open ones.
//
// Input and output:
//
//   - A batch is sealed once its whole input is sliced, so that its number of records is final.
//   - A partition is a stretch of a large input. A helper is a further slicer that cuts one ahead of the batch's own
//     slicer.
//   - A batch's epoch is the count of its slicers, which tells the present one from an earlier one.
//   - Its instance is the random name under which its data are stored.
//   - A spool is a copy of an input's records in scratch objects, from which workers can read any range.
//   - A part is an object with the output and rejects of a slice that is done.
//   - A bundle is the parts of consecutive slices, joined. A shard is one of an output's numbered files.
//   - A batch is hurried if it is local, its job is repeatable, and its input has 16 MB or more. Its begun output is
//     the scratch file in which its slices put their output in place.
//
// Repeats and checks:
//
//   - The index is what `--once` and `--reuse` remember. A reservation is an item of it, which says which record and
//     attempt has an ID or a key.
//   - A key is a digest of all that a result depends on. A stamp is that key and the result's length, as the log has
//     them under `--reuse`.
//   - A sample is digests of some of a batch's records, for the check for repeats.
//   - A review is the slicer's count of what a batch under `--approve-over` would do. A waiver is its word that this
//     needs no approval.
//   - A proof is what `doctor --prove` does to a stack.
//
// A port is what the engine needs of a backend, as a Go interface.
package engine

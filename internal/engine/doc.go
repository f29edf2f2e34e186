// Package engine connects the roles to a backend. It holds no rule: docs/architecture.md says which package has each.
//
// # Words
//
//   - job, batch: A named handler with its options; one run of it over one input.
//   - record, group: One business case; records that must stay together, in order.
//   - slice, lot: Consecutive records that one worker has at a time; slices that are released together.
//   - lane, pool: One slot of a concurrency limit; a worker function for some of the jobs, with its own queue.
//   - claim, lease: A lock with a random token and an expiry; a claim that is renewed while its work goes on.
//   - attempt, call: One worker's run of one slice, under one lease; one use of the handler, for a record or, in a
//     per-slice job, for many.
//   - log, entry, segment: A slice's list of events; one of those; the entries of one write.
//   - outcome: What a record ends as: done, rejected or skipped.
//   - acted, in doubt: Said of a record that the job has done, whatever became of the result; of one for which a call
//     may have been made that left no trace.
//   - result, verdict: How an attempt has ended; how a round has.
//   - part: An object with the output and rejects of a slice that is done.
//   - round: A batch's run up to one verdict. `retry` starts the next.
//   - sealed: Said of a batch whose whole input is sliced, so that its number of records is final.
//   - settled, open: A settled slice is done, failed or closed, and changes no more in this round. Any other is open.
//   - ledger, tally, span: The batch's account of its slices; the sums over the settled ones; consecutive open ones.
//   - window: The slices that have a message in the queue, in shared lanes.
//   - partition, helper: A stretch of a large input; a further slicer that cuts one ahead of the batch's own slicer.
//   - spool: A copy of an input's records in scratch objects, from which workers can read any range.
//   - bundle, shard: The parts of consecutive slices, joined; one of an output's numbered files.
//   - instance, epoch: The random name under which a batch's data are stored; the count of its slicers, which tells the
//     present one from an earlier one.
//   - share, probe: A lane's part of the job's rate; the one call that runs during an outage.
//   - index, reservation: What `--once` and `--reuse` remember; its item that says which record and attempt has an ID
//     or a key.
//   - key, stamp: A digest of all that a result depends on; that and the result's length, as the log has them under
//     `--reuse`.
//   - sample: Digests of some of a batch's records, for the check for repeats.
//   - hurried, begun output: Said of a local batch of a repeatable job over 16 MB or more; the scratch file in which
//     its slices put their output in place.
//   - review, waiver: The slicer's count of what a batch under `--approve-over` would do; its word that this needs no
//     approval.
//   - proof: What `doctor --prove` does to a stack.
//   - port: What the engine needs of a backend, as a Go interface.
package engine

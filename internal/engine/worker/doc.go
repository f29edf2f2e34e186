// Package worker runs slices. It claims one, calls the job for the records that are due, logs what comes of each
// call, and releases the slice. That is an attempt. A record that fails is called again by a later attempt.
//
// Four parts decide, and a loop connects them:
//
//	schedule.go   which records are due, from the folded log
//	gate.go       whether a call may start now
//	task.go       the calls themselves, through the job's transport
//	writer.go     when to write a segment of the log
//	loop.go       starts each call that is due and may start (start.go), and takes it in (receive.go)
//
// Just ahead of the calls (ask.go), once.go and reuse.go ask the job's index (reserve.go) which records need none.
//
// A call that answers later is in later.go.
//
// To follow a record that fails: receive.go hands the error to failure.go, which logs it.
// outcome.Trouble counts it and says when the record is due again. schedule.go then has it
// called in a later attempt, or gives it up. Since its failures may have been those of
// an outage, that waits until the finalizer has weighed them: see state.Signs.
//
// # The gate and the lease
//
// The gate goes by a copy of the batch's item that is at most two seconds old. It starts no call while an outcome has
// been unwritten for twice the log's wait (see package outcome), and a slow call keeps its place until its outcome is
// stored.
//
// A lease on a slice, a lane or a probe lasts 30 seconds, and others wait ten more for clocks that differ. It is
// renewed every ten, by a write that also reports the slice's counts. While that fails no call starts, and after 25
// seconds those in flight are cancelled. If a handler runs on after its context is cancelled, the worker keeps the
// claim, so that nobody runs beside it, and ends its own process.
//
// # A throttled table
//
// A throttled table refuses requests at random, so each process holds back by itself, in `engine/host/table.go`. It
// sends only the refused writes again, one at a time at first, after waits that grow to two seconds. Renewals wait a
// tenth of that, and so get through. The AWS SDK does not repeat such requests, which would use up its quota of
// retries. If reservations take half of an attempt's time, the attempt calls the records that it has, so a per-slice
// call may then get fewer than the slice.
//
// # Handlers in other processes
//
// A Python or JavaScript handler runs in a process of its own. The worker sends it several quick calls at once, since a
// round trip costs more than they do. The process stops at the first call that fails, and when the gate's answer gets
// too old, so the gate's rules still hold. If it dies, the worker is there to see it, and the calls that were running
// are made again one at a time, with no wait for a second crash.
//
// # Outages
//
// An outage is a fact about the batch. Its evidence is five failures in a row, of records that have not failed before:
// in this round or, under `--once`, in an earlier batch. A worker that sees five begins it at once. With many workers
// it may be that none sees five, so each slice's item also has the times of its last success and first failures, and
// the finalizer weighs those together. Until it has, no record is given up: its slice is undecided.
//
// The batch keeps the times of its outages, and the fold charges no failure within one. One probe at a time goes to a
// random record, in case the failures were only a stretch of bad records. Probes are at most 15 seconds apart. If one
// of the first three succeeds, the records that failed count as known to be bad. After a success the number of calls at
// once doubles every half second.
//
// # Once and reuse
//
// Under `--once` each ID has a reservation. An attempt takes those by conditional writes, about ten seconds ahead of
// their calls. The reservation is never marked as done, so storing an outcome and remembering it are one write. A later
// batch that meets the ID reads the log of the reservation's slice. If the job has acted on the record, it is skipped.
// If the attempt still runs, the batch waits, and otherwise it takes the reservation. Such slices and their compacted
// logs are therefore kept for as long as their IDs are remembered.
//
// Under `--reuse` a key takes the ID's place, and the log has a stamp for each result. A later batch finds the output
// by the stamps' lengths, reads only that range of the part, checks it, and copies it to its own log before any call.
// It compares the stamp's key too, since a deploy may come between a reservation and its call. One lookup usually finds
// a whole slice's results, as inputs mostly keep their order. A reservation lasts a tenth longer than `--keep`. A batch
// that uses one with less than `--keep` left makes it lead to its own copy. So a result is kept after its last use,
// while the batch that first stored it may expire. Storing a result costs one write, as under `--once`. Reusing one
// costs none, unless it was stored over a tenth of `--keep` ago.
package worker

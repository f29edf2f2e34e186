// Package sim runs the real engine on virtual time, over ports that misbehave the way AWS can. A world must be made
// inside a testing/synctest bubble.
//
// A run depends on its seed alone. Every port call first sleeps for a latency that is a hash of who asks what and when,
// to the nanosecond, so goroutines wake one at a time and in an order that the Go scheduler has no say in.
//
// # The faults
//
// A seed picks the input, the settings, the operator's commands and the faults:
//
//   - Messages are repeated, reordered, late, lost, or dead-lettered without being run. Batch sends partly fail.
//   - Writes apply and report an error. Calls are throttled, reads are stale, and pages are short.
//   - Functions crash before or after any call, run out of time, or wake after their claim has expired. Clocks differ.
//   - Lambda limits the invocations a second, and DynamoDB an item's size.
//   - The handler fails at random or for one record, hangs, kills its process, or is down for minutes, on 1 to 1,000
//     workers.
//   - Size thresholds are lowered, so that slicing and joining by several functions at once meet those faults too.
//   - Two batches of one job run at once, while an operator pauses, resumes, cancels, retries and changes them. They
//     may share their records under `--once`, or the second may have to ask.
//   - Under `--reuse`, up to four batches overlap, with rows edited, repeated, dropped and shuffled, while new versions
//     are deployed. That is one further run for each five seeds.
//   - A flow has two to four steps that fan out, reject, regroup, read each other as they go or answer later, under
//     every command. That is one further run for each seed.
//
// A checker, the witness, keeps its own account of every write and handler call, and checks the promises after each.
// Then the faults stop, and every batch must end. A batch may end as `failed` only if the run gave it a reason to. A
// failure prints the command that replays its seed.
//
// To show that the simulation can fail, `make mutants` builds mutants: engines with one rule broken in each, listed in
// mutants_test.go. They cover claims and the ending, the log, leases, failures and outages, the controls, repeats,
// `--once`, `--reuse` and flows. It passes only if each draws the expected complaint, within 2,000 seeds or from the
// scripted test that it names.
//
// # The edges of each promise
//
// The checker holds the engine to the promises of docs/promises.md. These are their limits in full.
//
//  1. Every record is accounted for. In an ended batch, read = done + rejected + unprocessed, and one that succeeded
//     has only done records. A batch that stops while it is being sliced counts only the records that were already
//     released to workers. While a batch runs, counts lag by a few seconds.
//  2. A record has one outcome. If the handler is called twice for it, the output, rejects and totals of only one call
//     count. Writes through sqltx or dynamotx happen once. A call that failed or is in doubt is made again, so any
//     other effect can repeat: pass on the record's ID as an idempotency key. With `--attempts 1` nothing starts twice
//     in a round.
//  3. Output is in input order, whole, and can be had again. It appears whole under its name or not at all, and damaged
//     data never reaches it. Until the batch expires, `export` writes its results with their types, whatever became of
//     `--out`. `--regroup` orders by group. A failed or cancelled batch has rejects and no output. A later batch may
//     replace the file. An output of several files is whole once its manifest appears. A repeatable job such as
//     `convert` need keep no second copy, and a batch that has ended under format 1 or 2 has none: `export` then reads
//     the output. Data in format 1 has no checksum.
//  4. No input is done twice by accident. The same line or trigger continues the same batch. Any other batch that would
//     repeat a whole file, or over half of its own or an earlier batch's records, stops first, unless the job or the
//     line says what to do about repeats. The check goes by a sample, and only `--once` is exact to the record. A batch
//     is forgotten 30 days after its end, or after its `--keep`. Each stack or state folder checks for itself.
//  5. No more of a job's handlers run at once than it has lanes, and none faster than its rate, over all its batches.
//     If batches ask for different `--lanes` or `--rate`, the largest holds. A batch with neither is limited only by
//     the number of workers, and runs on top of the others' limit. Each stack or state folder counts for itself. Four
//     lanes with `--concurrency 10` make 40 calls at once, and a rate given alone sets its own bound.
//  6. Every batch ends, once in each round. Lost messages, dead letters and killed functions need no operator, and a
//     dead worker's slice is free within a minute. The announcement and the `Finish` hook can repeat. The finalizer and
//     its schedule must be able to run. A paused batch waits for `resume`. Under `--serial`, a batch waits until a
//     failed one ahead of it is retried or cancelled. A `--deadline` ends either wait. A local batch moves only while a
//     process runs it.
//  7. A retry erases nothing. Each attempt's error stays readable, and a crash is recorded as one. An error keeps its
//     first and last 1,000 bytes, until the batch expires.
//  8. A call that has returned is not made again. Its outcome is stored within 10 ms locally, and 100 ms plus one write
//     on a stack. While the log lags by more, no call starts. A crash repeats only the calls in flight and those of
//     that moment, and the batch names each as in doubt. Calls that are quicker than the storing of an outcome are
//     announced ahead, so more may be in doubt than were made. No signal that can be caught, and no fault in a result,
//     repeats a call. When a record fails, no record outside its group loses an attempt or is rejected for that. A
//     per-slice call fails as a whole. With `sqltx` or `dynamotx`, a call has returned once its transaction has
//     committed, and a group's `dynamotx` writes commit together. A local power cut can undo the last second of a log,
//     which puts the rest of its slice in doubt, and the ends of the slices of that second.
//  9. An outage is waited out, on one worker or a thousand. While every call fails, the batch makes one trial call at a
//     time, and uses up no attempts. Records that are known to be bad are not taken for an outage. The evidence is five
//     failures in a row of records that have not failed before, so with fewer records or groups left an outage looks
//     like bad records. After `--outage` the batch fails, unless only records that have failed are left: those follow
//     `--on-failure`. A batch that has had no success in its round fails within seconds.
//  10. With `--once`, a job does a record once, over all its batches, whatever file, name or command line brings it. A
//     record is forgotten after 400 days, or a longer `--keep`. A batch without `--once` skips nothing, and only
//     promise 4 guards its records. Each stack or state folder remembers for itself, except with `sqltx`. A record that
//     is in doubt has not been done.
//  11. Pause and cancel hold. Three seconds after either, no call starts. After `set --lanes N`, no slice starts while
//     N others run. Calls that have begun go on to their end.
//  12. With `--reuse`, a record is paid for once, also by batches that run at the same time, and the output is still
//     whole. No result is used under another version, other parameters or other values than gave it. A call that is in
//     doubt is made again, and so is one whose result has expired or is damaged. A group that was left half done, or
//     has a reject, is called again whole.
//  13. A flow adds up. Each step reads exactly what the step before it gave, and each result leads back to its input
//     line. An output that a per-slice call has not tied to a record leads back to all records of that call.
package sim

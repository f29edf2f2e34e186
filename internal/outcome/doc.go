// Package outcome is the log of what has become of each record.
//
// Each slice has a log, to which the worker with its lease appends. All that is known of a record is a fold over that
// log: whether it is done, how often it has failed, when it is due again, and whether a crash has left it in doubt.
//
//	entry.go     the events
//	fold.go      what they add up to
//	trouble.go   a record's failures, and what is left of its attempts
//	token.go     a call that answers later
//	yields.go    which records each output is of
//	places.go    where each record stands in the input
//	sums.go      the records' amounts, by outcome
//	results.go   where each result is, for --reuse
//	done.go      which IDs are remembered as done, for --once
//	segment.go   the stored form
//	log.go       one slice's log, in memory
//	logs.go      reading and appending
//	fence.go     taking over from a worker that has died
//	compact.go   the log of a slice that is done
//	erase.go     that of a batch that has expired
//
// # Entries
//
// An entry is one event of one call, such as starting, done, rejected, skipped, failed or waiting. It has its time, the
// job's version, and any output, totals, error or due time. Attempts are counted in the fold and nowhere else, and
// `status`, `errors`, `trace`, `export` and `journal.jsonl` are made from it.
//
// # Segments
//
// An outcome waits for at most 100 ms, or 5 ms locally, and is then written with those that have joined it. On a stack
// a segment is an item, created only if its number is free. One of over 6 KB keeps its contents in S3. Locally it is an
// append to the slice's file. A slice that ends within the wait writes no segment. When each record has an outcome, the
// worker writes the results in the input's order as a part, and compacts the rest of the log into the slice's item or
// one object. A conditional write to the item then makes both count.
//
// # Announcements
//
// No call starts before the claim or a segment has named its record. Quick calls are announced ahead, by about six
// times a segment's wait. A slow call is announced when a place is free for it, in the segment that has the outcome of
// the one before. Under `--attempts 1` each call is announced by itself. A process that has not yet timed a call
// announces its whole first slice, and takes that back once the first call proves slow.
//
// # A crash
//
// Nobody can tell a dead worker from a late one. So whoever finds a lease expired fences its log, by appending that the
// announced calls are in doubt. A late worker's next segment then finds its number taken. Those calls are made again,
// and use no attempt. After a second crash they run one at a time, with the process to themselves, so a third names the
// record that kills it. That record is charged for all three. So if you kill a batch three times during the same call,
// its record is blamed all the same, and `retry` goes on with it.
//
// A slice fails if its worker dies 16 times in a row before it has written to the log, or `--attempts` times if that is
// more, since no record can be blamed.
//
// # Transactions
//
// With `dynamotx`, the segment is an item of the same DynamoDB transaction as the handler's writes. With `sqltx`, the
// outcomes are copied to the log from a marker in the database: see that package. If a commit is refused, its calls are
// made again one at a time, so that only the one at fault fails.
package outcome

// Package envelope is the transport for a handler outside Go, which gets its records and answers as JSON Lines.
//
// With the parameter envelope=true, each input line is {"id", "line", "value"},
// and an output line with one of the keys in keys.go says something of a record or of the call.
//
//   - `{"slicelane_reject": ID, "error": TEXT}` rejects that record. An ID that the call does not hold fails the
//     attempt.
//   - `{"slicelane_skip": ID}` says that the record needs no work.
//   - `{"slicelane_output": ID, "output": VALUE}` gives an output for that record, as `--reuse` needs. Add its `"line"`
//     if several records of the slice have that ID.
//   - `{"slicelane_totals": {NAME: AMOUNT}, "output": VALUE}` adds to totals. `output` may be left out. Totals may
//     stand on any of these lines, and count as spent even if the command fails.
//   - `{"slicelane_wait": SECONDS, "error": TEXT}` has the whole call repeated after that wait, using no attempt.
//   - `{"slicelane_later": TOKEN, "seconds": N}` says that the call's records have been handed over. They come again
//     after that time, each line with its `"token"`.
//   - `{"slicelane_stop": TEXT}` stops the batch, which fails.
package envelope

// Package slicer cuts a batch's input into slices, writes them to the table, and
// releases them to the lanes in lots.
//
//  1. It records the input's version and the settings, so that neither a new upload nor a deploy can change how a
//     running batch is cut.
//  2. It claims the batch and raises its epoch. Each slice carries the epoch, so an earlier slicer that is still alive
//     cannot overwrite one.
//  3. It writes slices. Each is a byte range with its first record's number and line, and for a local file its
//     checksum. Input that cannot be read by range, such as a compressed file or a query, is first copied to a spool.
//     Records never enter the table or the queue.
//  4. It releases a lot. One write to the batch moves the cursor, where reading goes on, and the count of released
//     slices. Workers may claim only slices below that count, so a lot appears all at once although SQS has no
//     transactions. The last lot seals the batch.
//  5. It sends the workers their messages. When three quarters of its invocation's time is used, it sends a message to
//     itself, and the next invocation goes on from the cursor.
//
// # A large input
//
// A large input is divided into partitions of 64 MB or more: ranges of a plain file, row groups, files of a listing, or
// what a job's `Partitions` names. Helpers cut them in parallel, but cannot number their slices, since they do not know
// how many records come before. So the batch's own slicer takes their cuts over in order, numbers them, and writes the
// slices.
//
// A helper that starts inside a CSV file has to guess whether it is within quotes, as in Ge et al., "Speculative
// Distributed CSV Data Parsing" (SIGMOD 2019). The batch's own slicer can check the guess, since it knows where the
// partition before has ended. If the guess was wrong, or no helper has come, it cuts that partition itself. So helpers
// only save time, and one that dies needs no repair. A slice ends at each partition's border whoever cuts it, so one
// input and one set of flags give the same slices on any machine.
//
// One slicer reads the whole input if that is a compressed file or is staged. So it does with `--regroup`, `--limit` or
// `--keys`, and with `--once` but no `--id`. The same holds for a job with a `Verify` hook, and for an `sqltx` job,
// whose rows in the database name slices as a single slicer cuts them. A folder of compressed files is still divided by
// file.
package slicer

// Package runner plays Lambda and SQS inside one process: it delivers one
// batch's messages to the slicer, the workers and the finalizer until the batch is closed.
//
// The table is SQLite and the queue is in memory, rebuilt from the table at each start. A claim names its process, and
// a file lock shows whether that still lives, so a rerun frees a dead process's claims at once. No claim expires, not
// even while a laptop sleeps. Each log is a file. Package cli says what survives a kill or a power cut.
//
// A hurried batch, which is that of a repeatable job over a large input, writes its output once. Each slice waits a
// moment for those before it, and puts its rows at their final place in a scratch file, the begun output. The join
// checks that, appends whatever could not be placed, and links it under the output's name, or copies it if that is on
// another file system. This holds in shared lanes, outside a flow, for an output that is one local, uncompressed text
// file. It does not hold for CSV or TSV if that would lose the values' types. For one Parquet file of `convert` from
// CSV, each slice is a row group that its lane encodes, and the join only writes the footer.
package runner

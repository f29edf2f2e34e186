// Package repeats keeps a batch from doing, by accident, what an earlier batch of its job has done.
//
//	repeats.go   the steps, for each stretch of slices that the slicer has cut
//	read.go      the digests of the batch's own records
//	earlier.go   the samples of the job's other batches, and which of their records have been met
//	past.go      which of those have been done
//	judge.go     whether that is a repeat
//
// state.Sample says what is stored.
//
// # When a batch stops
//
// A batch stops if the job's earlier batches have done a whole file of it, or over half of its records, or if it has
// over half of the records that one of those has done. Records in doubt count as done, and so do those that a running
// batch has yet to reach. With `--lot N`, each lot is checked before it starts.
//
// A failed or paused batch asks in the same way when it is retried or resumed, if what it has left would by the same
// rule repeat a later batch.
//
// The check goes by the records' values, so neither a file's name and format nor a save in a spreadsheet hides a
// repeat. Nor does a column that the job's type has no field for.
//
// A new `--key`, a schedule's new time, another parameter or another command makes the batch other work, and it
// is not asked. A changed password does not make it other work. `--once` and `--reuse` know only the batches that had
// them, so under `--once` the check still stops at a repeat of any other batch.
//
// Each batch stores digests of its first thousand records, of up to some thousands of the rest, and of its first
// thousand files. A later batch looks for those among all of its own records. So in a batch of over a thousand records
// the counts are estimates, and a few rows out of a million can go unnoticed: only `--once` is exact. The check covers
// the first 10 million records of a batch, and the job's latest batches that are still kept: a thousand small ones, or
// about a hundred of a million records.
//
// # How it is checked
//
// The check for repeats comes after the slicer has written a lot's slices, and before it releases them. The slicer
// reads a few of the slices again, and stores digests of some of their records as the batch's sample. If the job has
// earlier samples, it reads all its slices, and looks for the sampled records there. So a first run pays next to
// nothing, and the digest can afford to ignore how a file is spelled. The earlier batch's logs say which of those
// records are done. If too many are, the batch pauses with a question, which the finalizer announces.
package repeats

// Package slicelane defines batch jobs: functions that are run over millions
// of records, at a pace that the database or API behind them can take, with
// every record accounted for.
//
// A job is made with [PerRecord] or [PerSlice], and passed as a value to
// cli.Main to run it on one machine, to the functions of package serverless to
// run it on AWS Lambda, or to package slicelanetest in a unit test.
//
// A batch is one run of a job over one input. Its records are cut into slices, and one worker handles each. A record
// has one outcome, which is stored as its call returns. A call that fails, or that a crash cuts off, is made again, and
// only the output, rejects and totals of one count. For other effects, pass [Record.ID] downstream as an idempotency
// key, or use package sqltx or dynamotx. [Options.Once] extends this to all of a job's batches, so that a file that is
// sent again is not paid again.
//
// A crash uses no attempt, unless one record keeps killing its process. Package internal/outcome says how that record
// is found.
//
// If a batch's first five results cannot be stored, or later a hundred in a row, the batch stops.
// In a transaction such a call is rolled back, so its reject is not marked as acted.
package slicelane

// Package serverless runs jobs on AWS Lambda, as the three functions of
// template.yaml. Each function's main makes one call, and all three must be
// given the same jobs:
//
//	func main() { serverless.Worker(jobs.All()...) }
//
// # Upload
//
// An upload to `input/JOB/` in the stack's bucket starts a batch of that job, with the job's defaults. Folder markers
// and hidden files such as `.DS_Store` and `_SUCCESS` are ignored. Uploading the same bytes to the same S3 key again
// starts nothing new. Under another S3 key they start another batch, which is checked for repeats like any other. With
// a KMS key, the ETag changes at each upload, so slicelane compares S3's checksums instead. Both uploads must then have
// used the same kind of checksum, as they do if one tool makes them.
//
// Uploads wait in a queue that at most two slicers read, so a thousand at once do not use up the concurrency that the
// workers need.
//
// To start batches from a bucket of your own in the same region, set `InputBucket` and turn on "Send notifications to
// Amazon EventBridge" in that bucket's properties. The folder below `InputPrefix` names the job, so by default
// `input/invoices/may.csv` runs `invoices`. If you set `InputJob`, every upload under the prefix runs that job.
//
// # Request
//
// Invoke the slicer function with JSON. The fields are the flags of `submit`, with `_` for `-`, so `--slice-size` is
// `slice_size`. `params`, `quota`, `budget` and `expect_sum` take objects, and `id`, `columns` and `widths` take
// arrays. The reply is the batch as `list --json` shows it. A wrong request, or one with an unknown field, gets the
// error type `UsageError` and has no effect.
//
// A caller that sends the JSON itself needs no permission but `lambda:InvokeFunction` on the slicer.
//
// # Schedule
//
// A schedule sends a request with its time in the field `scheduled`. That time goes into the batch's `key`, so each
// scheduled time gets one batch. This matters for a job that fetches its own records with a `Source` hook. Without the
// time, today's request would be the same as yesterday's, so the slicer would find yesterday's batch and do nothing.
//
// The template has one schedule. There are three ways to add another:
//
//   - Have EventBridge Scheduler send the slicer a request with `"scheduled": "<aws.scheduler.scheduled-time>"`.
//   - Have an EventBridge rule send a request, with an input transformer that takes `scheduled` from `$.time`.
//   - Point an EventBridge rule with no input at the slicer. Name the rule `JOB` or `ANYTHING.JOB`, as in
//     `nightly.invoices`. The job must have a `Source`.
//
// The slicer fills in `{date}`, `{yesterday}`, `{year}`, `{month}`, `{day}`, `{hour}` and `{minute}` from the scheduled
// time, in `input`, `out`, `rejects` and `params`. On 2 May 2026, `{yesterday}.csv` becomes `2026-05-01.csv`. It uses
// the request's `time_zone`, or UTC without one. For the template's own schedule, set `ScheduleTimeZone`.
//
// # Step Functions
//
// A task that passes `task_token` in its request waits for the batch:
//
//   - If the batch ends as `succeeded` or `partial`, the task succeeds. Its result is the `detail` of the completion
//     event, so a Choice can look at `state`.
//   - If it ends as `failed` or `cancelled`, the task fails with the error `BatchFailed` or `BatchCancelled`, and that
//     detail as its cause.
//   - If it has handled its records, but its `Finish` hook was given up, the task fails with `BatchFailed` too. The
//     same request, as in a redrive, calls the hook again.
//   - If it has ended already, the task gets its answer at once. A task that is repeated therefore runs no record
//     twice, unless it says `again`.
//   - If it is paused, the task goes on waiting, so give it a timeout. A task that times out or is stopped leaves its
//     batch running.
//   - If it cannot start, as the request is wrong, the task fails with the error `UsageError`.
//
// A job with a `Source` has no input file to tell two executions apart, so add `"key.$": "$$.Execution.Name"`. After
// you `retry` a failed batch, redrive the execution, and its task waits for the outcome of that retry.
//
// # When a trigger is wrong
//
// A file that cannot be read becomes a failed batch, with its event. A trigger that names an unknown job or a missing
// file, or that would destroy a result, starts no batch: it goes to the stack's `FailureQueue` with the reason, and an
// alarm goes off. An upload that the slicer may not read is reported there too, but also stays in its queue for about
// 20 hours. Its batch starts within five minutes of your allowing the read.
//
// # Variables and secrets
//
// A function reads its secrets when it starts, and keeps them until Lambda retires it, so keep a rotated password's old
// value valid for some hours. A function that cannot read a secret runs nothing. `submit` and the log say why, and
// batches go on once you have mended it. Uploads wait up to a day for that, and then go to the `FailureQueue`. For a
// secret that only one job may see, use a pool: see package internal/project/build.
//
// With `Environment` or `Secrets`, a function sets the variables and then restarts its program. So a Go package's
// `init` may run twice, the first time without them: check for a missing variable in `main`, and not in `init`.
//
// # When a function is killed
//
// A worker locks the slice that it runs. If the worker is killed, another takes the slice over within a minute. A
// killed slicer is replaced within about five minutes, and a killed finalizer within about ten.
//
// # Metrics
//
// The dashboard `STACK-REGION` shows the metrics of the namespace `slicelane`, which are by stack and by job:
// `RecordsDone`, `RecordsRejected`, `SlicesDone`, `AttemptsFailed`, `Outages` (one when every call starts to fail, and
// one for each trial call that fails after that), `DeadLetters`, `BatchesStarted` (by an upload, a schedule or a
// request), `BatchesEnded`, `BatchesPartial`, `BatchesFailed`, `BatchesStalled` and `FinishesAbandoned`.
//
// docs/runbook.md lists the alarms. They notify the SNS topic `AlarmTopicArn`. The alarm for a `partial` batch does so
// only with `NotifyPartial=true`. Set `DailyJob` to a job that should run every day, and a further alarm goes off when
// no batch of it has started for `DailyJobHours`. That alarm is also on from the deploy until the job's first batch.
package serverless

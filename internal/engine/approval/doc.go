// Package approval stores what lets a batch with --approve-over run: a person's approval, or the slicer's waiver for a
// batch that is within its limits. Each is an object in a folder of its own, and not part of the batch's item.
// An operator may write that item, whereas IAM can say who may write to a folder.
//
// Such a batch has only one lot, and the approval comes before its release. The slicer saves its slices unreleased, and
// reviews them: it asks the job's index which records are done, and adds up the rest. It then stores a waiver and goes
// on, or pauses the batch with a question. An approver only stores an object, which the finalizer notices. An approval
// and a waiver each name a digest of the batch's input and settings.
//
// # What counts
//
//   - Amounts count without their sign, and over all currencies. So a credit hides no debit, and no `--sum` divides a
//     batch into parts that are each below the limit.
//   - Records that `--once` will skip do not count. For an `sqltx` job the slicer asks your database. If that does not
//     answer, they count, and the approver is told. A record that repeats another of the same batch counts.
//   - An amount that is missing or is no number could be any amount. So it needs an approval, if the job would be given
//     its record. One that is only empty needs none.
//   - Records that do not fit the job count too, since a mended job would pay them.
//   - The limit is for one batch. It cannot tell that someone has cut a file in two, so give 0 to have every batch
//     approved. `--limit` is refused.
//
// # What an approval proves
//
// Locally it proves that another account of the machine has run `approve`. The state folder must be set up for a group,
// with a umask of 007 or a default ACL, and whoever may write to it could also forge an approval. So it prevents
// mistakes and keeps a record, and does not stop fraud.
//
// On a stack IAM decides who can approve. An approval is an object under `approvals/given/` in the bucket, to which
// only the `ApproverPolicy` may write. That policy can neither start nor steer a batch. A batch within its limit has a
// waiver under `approvals/waived/`, which only the slicer may write. A worker makes no call without one of the two, and
// takes the limit from the deployed job.
//
// IAM does not enforce these:
//
//   - That the approver is not the submitter, if you give one person both rights. The command refuses when the names at
//     the end of the two ARNs are the same, but each program reports its own name. An upload by an IAM user is known
//     only by its ID. CloudTrail's data events for `approvals/` have the true caller.
//   - That an operator leaves the data alone. `OperatorPolicy` may write the table and `scratch/`. No command misuses
//     that, and marking a batch as approved there achieves nothing. But someone who writes slices by hand can mislead
//     the slicer or change what was approved. Whoever may deploy can change the job itself.
package approval

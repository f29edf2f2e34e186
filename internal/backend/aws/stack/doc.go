// Package stack is the operator's side of a deployed stack: it finds the
// stack's resources, submits batches and checks the stack's health. The
// Lambda functions do not link it.
//
// # The policies
//
// The stack's outputs name three managed policies, to attach to the people and programs that use it. `OperatorPolicy`
// covers every command but `approve`, and the Go client, on this stack alone. Whoever has it can read all inputs and
// results in the bucket, read `InputBucket`, and change any batch. The table holds parameters as they were given, so
// keep a password that operators must not see in `Secrets`.
//
// `ReaderPolicy` can read the same and change nothing: it covers `plan`, `list`, `status`, `errors`, `trace`, `export`
// and `doctor` without `--prove`. Both know the stack's workers and their queues by the tag `slicelane:worker-of`, so
// put that on nothing else.
//
// `ApproverPolicy`, given with `ReaderPolicy`, covers `approve`, which the other two do not.
//
// # The bucket
//
// These folders stay until you remove them:
//
//   - `input/JOB/` has your uploads, each of which runs JOB.
//   - `uploads/` has submitted local files, under a hash of their contents.
//   - `results/JOB/BATCH/` has `output.jsonl` and `summary.json`. If there are any, it also has `rejects.jsonl`,
//     `journal.jsonl` and the files that the job's `Finish` hook writes.
//   - `approvals/` has each approval, and the slicer's waivers.
//
// The engine clears the other two:
//
//   - `scratch/` has the engine's working files, and each slice's output, which `export` reads. A batch's files go 30
//     days after it has ended, or after its `--keep`.
//   - `logs/` says what became of each record, without its output. A batch's logs go with the batch or, under `--once`,
//     when its IDs are forgotten.
//
// No function may write under `input/`, so a result cannot start a batch. `--out` and `--rejects` take an `s3://` URL
// under `results/`, or in another bucket if a policy in `FinalizerPolicies` lets the finalizer write there.
//
// `submit` knows a local file by its name and contents, so a changed file starts a new batch. A `--key` guards against
// that: after `submit invoices may.csv --key may`, the same command with an edited `may.csv` is refused, unless you add
// `--again`. Two such submits at the same moment can both pass this check.
//
// # Proving a stack
//
// Run `doctor --stack NAME --prove` after a deploy. Besides doctor's own checks, it does these three things, and exits
// 1 if one fails:
//
//   - It tries the permissions. Each function and pool uses its own role on the table, the bucket, the queues, the
//     event bus, Step Functions, `InputBucket`, its secrets and, by a dry run, the functions that it may call. Writing
//     a file and reading it back tries `KmsKeyArn`. A denial names the action, the resource and where to add it.
//   - It tries the pools. Each Python, JavaScript or other handler's file is loaded in its pool, which runs the code at
//     its top level, but neither its `setup` nor its handler. Each command is started and killed at once, before it has
//     any input.
//   - It runs a batch. Four records of the built-in job `slicelane-doctor` go from the slicer through the stack's own
//     worker to the finalizer. This step is taken only if those three functions have shown no problem.
//
// The batch counts in no metric and sends no completion event. The bus gets one event with the source
// `slicelane-doctor`. The proof then removes its batch and its files, along with the files of an interrupted proof, so
// run one at a time. A batch that has not ended in two minutes, or by an interrupt, is cancelled and left to expire.
// The proof takes one invocation of each function, and says so if a pool has no lane free.
//
// It does not try `FormerKmsKeyArns`, the right to write logs and traces, a pool's reading of its own queue, or what
// your own code and other buckets need.
package stack

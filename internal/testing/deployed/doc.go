// Package deployed tests stacks as their users meet them: make test-deployed.
//
// The real SAM CLI deploys them, by the Makefile's own targets, and OpenTofu deploys one more. Whatever
// stands behind the AWS endpoint then drives the functions: MiniStack, or with make test-account AWS
// itself. The tests call nothing of the engine. They use the command, the bucket and the events.
//
// # Checking your own account
//
// `make test-account` runs the tests of `make test-deployed` in the account of your profile. It has never been run.
//
//   - `make test-account ON=STACK`: Runs a dozen small batches of `convert` and `invoices` on that stack, and leaves
//     them and their files. Some end as failed or cancelled, which sets its alarms off. It also deploys two small
//     stacks, a listener for the events and the example flow, and removes them again. Costs, by list prices: A few
//     cents.
//   - `make test-account`: Also deploys and removes four stacks of its own, named `slicelane-test-*`, for the upgrade,
//     the schedule and the projects. It needs the right to create IAM roles. Costs, by list prices: Under a dollar:
//     some 10,000 requests, and their alarms and metrics for an hour.
//
// # What has run
//
// Nothing has run on AWS. So real throttling, scaling, IAM, KMS, VPCs, alarms, managed runtimes, `WarmWrites` and
// invocations of over 15 minutes are untried. `doctor --prove` tries the rights to queues, tasks and unfinished uploads
// with calls that are wrong on purpose. If AWS finds the mistake before it looks at the role, a missing right passes
// there.
//
//   - `make test-deployed`. On: MiniStack 1.5.33, whose own CloudFormation, event source mappings, triggers, Scheduler
//     and Step Functions drive the x86_64 functions. What runs: `sam validate --lint`, `build`, `deploy` and `delete`
//     of SAM CLI 1.170.0, for this repository and for a project in each language. Through the command and S3: upload,
//     submit, schedule, `--lanes`, pause, retry, records that always fail, `--once`, the event, `doctor --prove`, the
//     example flow, variables, secrets, `KeepData`, and an upgrade from the last release with a batch under way. A
//     Python job that needs pydantic from its `pyproject.toml`. The Terraform module with a pool, applied, changed and
//     destroyed by OpenTofu 1.11.5.
//   - `make test-aws`. On: moto 5.1.22 and AWS's runtime interface emulator, with Chromium for the web page. What runs:
//     The code that calls AWS, with injected faults. Each trigger and source, and each command with `--stack`. Killed
//     workers, slicers out of time, the redrive policies. Python and Node pools with packages and a secret. `doctor
//     --prove`, with denied calls and a pool that cannot load. The size of each policy, with 15 pools and the longest
//     names. Slicing and joining by several functions at once, with the size thresholds lowered for the purpose.
//   - `make test-localstack-host`. On: LocalStack 4.14.0 without Docker for S3, SQS, EventBridge, CloudFormation,
//     Secrets Manager and STS, and moto for DynamoDB. What runs: The tests of `make test-aws`. LocalStack misplaces
//     names that are not ASCII in a listing. `infra/emulator.py` mends that here, but not for `make test-localstack`.
//   - `make test-arm64`. On: moto and qemu-user. What runs: Two batches on the arm64 functions.
//
// The last three run every function under Lambda's limits, as AWS documents them or users have reported: refused system
// calls, no `/dev/shm`, only `/tmp` to write to, an unprivileged user, 1,024 descriptors and threads, the memory limit,
// and a freeze between invocations. That needs Linux 5.14 with user namespaces. `make test-release` shows that the
// earlier releases start no Python or command job there.
//
// The emulators fall short of AWS in these ways:
//
//   - Mended in MiniStack, by `infra/local.py`: Its CloudFormation drops reserved concurrency and `RecursiveLoop` and
//     keeps `MaximumConcurrency` as text, its Scheduler leaves the time unfilled, a deploy kills running invocations, a
//     task does not fail with its function, and it ignores `AWS_LAMBDA_EXEC_WRAPPER`. The wrapper is started from its
//     layer, with the machine's Python or Node.
//   - Wrong in MiniStack, and left: It ignores the range of a read by version, so an input bucket with versioning is
//     only tested on moto.
//   - Imitated by the tests themselves, in the last three targets above: Event source mappings, schedules, asynchronous
//     retries, Step Functions, a managed runtime's start of the wrapper, and Lambda's answers to `doctor`. In place of
//     IAM, the tests compare each call with the template's role or policy, and fail if an allowed action is never used.
//   - Imitated by a stub: The changing ETags of a KMS key, an archived object and a download that stalls.
//   - Created or linted, but with no effect: The VPC, KMS, the boundary, tracing, alarms, the dashboard, lifecycle
//     rules and the bucket's and queue's policies. The GitHub workflow is only linted.
//   - Never run: `make test-account`. Terraform itself, since the module is tested with OpenTofu. Installing moto with
//     pip. Every target below.
//
// These need Docker:
//
//   - `make test-localstack`: The tests of `make test-aws`, on LocalStack 4.14.0 alone.
//   - `make localstack-deploy`: `sam deploy` to LocalStack.
//   - `make localstack-invoke FUNCTION=Slicer EVENT=events/upload.json`: `sam local invoke` against that stack. The
//     samples expect `events/sample.csv` in `input/convert/`, and `JOB` and `BATCH` replaced.
package deployed

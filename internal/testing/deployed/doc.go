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
// With `ON=STACK` it runs a dozen small batches of `convert` and `invoices` on that stack, and leaves them and their
// files. Some end as failed or cancelled, which sets the stack's alarms off. It also deploys two small stacks, a
// listener for the events and the example flow, and removes them again. By list prices that costs a few cents.
//
// Without `ON` it also deploys and removes four stacks of its own, named `slicelane-test-*`, for the upgrade, the
// schedule and the projects. It needs the right to create IAM roles. By list prices that costs under a dollar, for some
// 10,000 requests, and the stacks' alarms and metrics for an hour.
//
// # What has run
//
// Nothing has run on AWS. So real throttling, scaling, IAM, KMS, VPCs, alarms, managed runtimes, `WarmWrites` and
// invocations of over 15 minutes are untried. `doctor --prove` tries the rights to queues, tasks and unfinished uploads
// with calls that are wrong on purpose. If AWS finds the mistake before it looks at the role, a missing right passes
// there.
//
// `make test-deployed` runs on MiniStack 1.5.33, whose own CloudFormation, event source mappings, triggers, Scheduler
// and Step Functions drive the x86_64 functions. It covers:
//
//   - `sam validate --lint`, `build`, `deploy` and `delete` of SAM CLI 1.170.0, for this repository and for a project
//     in each language.
//   - Through the command and S3: upload, submit, schedule, `--lanes`, pause, retry, records that always fail,
//     `--once`, the event, `doctor --prove`, the example flow, variables, secrets, `KeepData`, and an upgrade from the
//     last release with a batch under way.
//   - A Python job that needs pydantic from its `pyproject.toml`.
//   - The Terraform module with a pool, applied, changed and destroyed by OpenTofu 1.11.5.
//
// `make test-aws` runs on moto 5.1.22 and AWS's runtime interface emulator, with Chromium for the web page. It covers:
//
//   - The code that calls AWS, with injected faults.
//   - Each trigger and source, and each command with `--stack`.
//   - Killed workers, slicers out of time, and the redrive policies.
//   - Python and Node pools with packages and a secret.
//   - `doctor --prove`, with denied calls and a pool that cannot load.
//   - The size of each policy, with 15 pools and the longest names.
//   - Slicing and joining by several functions at once, with the size thresholds lowered for the purpose.
//
// `make test-localstack-host` runs the tests of `make test-aws` without Docker. It uses LocalStack 4.14.0 for S3, SQS,
// EventBridge, CloudFormation, Secrets Manager and STS, and moto for DynamoDB. LocalStack misplaces names that are not
// ASCII in a listing. `infra/emulator.py` mends that for this target, but not for `make test-localstack`.
//
// `make test-arm64` runs two batches on the arm64 functions, with moto and qemu-user.
//
// All but the first of these four targets run every function under Lambda's limits, as AWS documents them or users have
// reported. Package sandbox lists those, and what it needs of Linux. To show that the limits have an effect,
// `make test-release` gives a command job to the workers of format 2, which must fail to start it.
//
// # Where the emulators fall short
//
//   - `infra/local.py` mends these faults of MiniStack. Its CloudFormation drops reserved concurrency and
//     `RecursiveLoop`, and keeps `MaximumConcurrency` as text. Its Scheduler leaves the time unfilled. A deploy kills
//     running invocations, and a task does not fail with its function. It ignores `AWS_LAMBDA_EXEC_WRAPPER`, so the
//     script starts the wrapper from its layer, with the host's Python or Node.
//   - One fault of MiniStack is not mended. It ignores the range of a read by version, so an input bucket with
//     versioning is only tested on moto.
//   - In the other three targets, the tests themselves imitate event source mappings, schedules, asynchronous retries,
//     Step Functions, a managed runtime's start of the wrapper, and Lambda's answers to `doctor`. In place of IAM, they
//     compare each call with the template's role or policy, and fail if an allowed action is never used.
//   - A stub imitates the changing ETags of a KMS key, an archived object and a download that stalls.
//   - The VPC, KMS, the boundary, tracing, alarms, the dashboard, lifecycle rules and the bucket's and queue's policies
//     are created or linted, but have no effect. The GitHub workflow is only linted.
//
// # What has never run
//
// Besides `make test-account`, Terraform itself has never run, since the module is tested with OpenTofu. Nor has the
// installing of moto with pip, or any of these targets, which need Docker:
//
//   - `make test-localstack` runs the tests of `make test-aws` on LocalStack 4.14.0 alone.
//   - `make localstack-deploy` runs `sam deploy` against LocalStack.
//   - `make localstack-invoke FUNCTION=Slicer EVENT=events/upload.json` runs `sam local invoke` against that stack. The
//     samples expect `events/sample.csv` in `input/convert/`, and `JOB` and `BATCH` replaced.
package deployed

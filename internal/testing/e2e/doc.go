// Package e2e tests the whole stack without an AWS account: make test-aws.
//
// Each scenario deploys template.yaml. The emulator's CloudFormation creates
// the table, the queues and the bucket. The functions' binaries run under AWS's
// runtime interface emulator, with the template's variables and timeouts, and
// with Lambda's restrictions, which package sandbox adds. The harness plays
// the rest of Lambda as the template sets it up: the event source
// mappings, the triggers, and the retries of an asynchronous call. Every call
// that a function or the command makes is compared with its policy.
//
// make test-release runs the same harness with each earlier release's command, client or functions.
package e2e

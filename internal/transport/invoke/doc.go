// Package invoke makes the jobs that call an existing Lambda function.
//
// Such a job has three parameters:
//
//   - `function` is the function's name or ARN. A stack calls only those in its `InvokableFunctions` parameter.
//   - `per` is `record`, the default, or `slice`. With `record`, the payload is the record, and the answer its output.
//     With `slice`, the payload is an array of records, and each element of the answer an output. `null` is no output.
//   - With `envelope=true`, each record comes with its ID. The function can then reject it, add to totals, or ask to
//     wait or stop, with the objects of package envelope. It answers with one, or puts them in the array.
//
// If the function fails, so does the attempt, with the function's error. If Lambda throttles it, the lane waits and
// uses no attempt. The AWS SDK's own retries are off. A payload or answer can have 6 MB: a larger record is rejected,
// and a larger slice fails. Keep `--slice-timeout` well above the function's timeout, because a function keeps running
// when its caller gives up. `invoke` is tested against a stand-in for the Lambda API, and has not run on AWS.
package invoke

// Package process is the transport for a handler in another language. A lane keeps one warm process, and they speak the
// protocol below on descriptors of their own.
//
//	handler.go   a job's processes, and which lane has which
//	spread.go    a process for each call, where calls must not share one
//	room.go      room for one job among the others of a Lambda function
//	ending.go    work that outlasts its call, and the end of the processes
//	code.go      the code that they have loaded
//	caller.go    the calls
//	process.go   one process, from its start to its end
//	protocol.go  the messages
//	launch.go    the interpreter and the library for a file
//	module.go    the file of a Python module
//
// # The protocol
//
// To write a job in any language, write a program that speaks this protocol, and run it with `slicelane run ./program
// INPUT`. This is version 1, which the Python and JavaScript libraries speak too.
//
// The engine starts the program. The program reads requests from file descriptor 3 and writes answers to descriptor 4,
// so it can print freely to standard output and error. Each message is one line of UTF-8 JSON. When the engine closes
// descriptor 3, the program has 30 seconds to finish its work and exit, or two if it has made no call. If it has to be
// killed with calls made, the run fails. Below, `→` is from the engine and `←` from the program.
//
//	← {"protocol":1,"jobs":[{"name":"enrich","per":"record","options":{"rate":50}}]}
//	→ {"call":1,"job":"enrich","setup":true,"slice":0,"attempt":0,"records":0,"until":1798380000.25}
//	← {"call":1}
//	→ {"call":2,"job":"enrich","batch":"enrich-k3j9x2m4qa7b","slice":0,"attempt":1,"records":2,"until":1798380000.31}
//	→ [{"email":"a@example.com"},"enrich-k3j9x2m4qa7b.1",1,2,""]
//	→ [{"email":""},"enrich-k3j9x2m4qa7b.2",2,3,""]
//	← {"call":2,"output":{"score":7},"totals":[["tokens","12"]]}
//	← {"call":2,"outcome":"reject","error":"no address"}
//
// The program speaks first, and lists its jobs. Each has a `name`, a `per` of `record` or `slice`, and any options. A
// program that cannot start sends `{"protocol":1,"error":"why"}` instead. A job may also have:
//
//   - `steps`, in place of `per`, which names the program's other jobs that this one is a flow of.
//   - `blocking`. If that is true, its requests are `parallel` only with a `concurrency`. A rate gets more processes
//     instead.
//   - `fields` and `output`, which give the types of what it reads of a record, and of its outputs' columns.
//   - `code`, if its version is made of more than the program's file. In that, `digest` changes with the code, and
//     `files` lists what the digest covers. `late` has the absolute paths of those that are yet to be read, and `read`
//     those of the other files that the program has read while it was loaded.
//
// # A request
//
// A request is a header line, and then its records. In the header:
//
//   - `call` is the request's number, which each of its answers repeats.
//   - `job` is the job's name. One process is only ever asked for one job.
//   - `setup` is true in the first request, which has no records. Send one answer when ready.
//   - `batch` is the batch's ID, `slice` the slice's number from 0, and `attempt` the attempt's from 1. `params` has
//     the parameters.
//   - `records` is the number of lines that follow, each `[value, id, number, line, file]`.
//   - `until` is a time in Unix seconds. After it, answer `unstarted` instead of starting a call. Unless the request is
//     `parallel`, always make its first call.
//   - `parallel`, if true, says that other requests may come before this one is answered. Run them side by side.
//   - `types` is for a job without `fields`. It has the types of each Parquet file's columns, by the `file` of its
//     records.
//   - `token` is that of an earlier answer `later` for these records. The request is then one call.
//   - `nan`, if true, lets an output have `"NaN"`, `"+Inf"` or `"-Inf"` for a double.
//
// A call is one use of your handler, and gets one answer. For a per-slice job, all the request's records are one call.
// For a per-record job, each record is a call. Make them in order, and send each answer before you start the next call:
// that is how the engine knows which record caused a crash.
//
// # An answer
//
// An answer without an `outcome` says that the call's records are done. Its `output` is their output, and `null` is
// none. An array `outputs` gives any number instead.
//
// Two outcomes let the request go on:
//
//   - `reject` rejects the call's records, with the reason in `error`. With `"acted":true` it says that the handler
//     returned, but its result cannot be written. The records are then rejected as acted, and the call is not made
//     again.
//   - `skip` says that they need no work.
//
// The others end the request:
//
//   - `wait`, with `seconds` and `error`, says that the system that you call is busy, and did not act. The call is
//     repeated later: with 0 seconds, after a growing back-off.
//   - `later`, with `token` and `seconds`, says that the records have been handed over. They come again after that
//     time.
//   - `stop`, with `error`, stops the batch, which fails.
//   - `error` says that the call failed, and uses an attempt. Put the cause on the first line of the field `error`.
//   - `unstarted` says that `until` has passed, so this call was not made.
//
// Any answer may have `totals`: pairs of strings, a name and an amount. Send them also for a call that fails, since
// budgets and quotas count all that is spent.
//
// Once your handler has returned, never answer `error`, since that repeats the call. If its result cannot be written,
// or the answer would pass 256 MiB, send an acted reject that names the key or path:
//
//	← {"call":2,"outcome":"reject","acted":true,"error":"score: NaN cannot be written as JSON"}
//
// A per-slice job gives outputs for single records, and rejects or skips them, by their index in the request, from 0.
// It may also give an array `outputs` that name no record, except under `--reuse`.
//
//	← {"call":3,"emitted":{"0":[{"score":7},{"score":8}]},"rejects":{"1":"no address"},"skips":[2]}
//
// An answer may have `types`: those of values in its outputs that JSON does not show. Send each at least once in a
// request, no later than its value.
//
// If work fails that a call has left running, send `{"failed":"why"}` at any time before you exit. That stops the
// batch, or fails the run if the batch has ended. The process gets no new request, and should answer `unstarted` to any
// that is open.
//
// When a request ends early, do not answer for its remaining records: the engine sends them again. A line that breaks
// the protocol stops the batch. Each side ignores fields that it does not know, and a change that cannot be ignored
// gets a new version number.
//
// # Types
//
// A field is `{"name":"tags","type":"list","of":[{"type":"string"}],"optional":true}`. `of` holds a list's element, a
// map's key and value, or a struct's fields. A field without a type may hold any JSON.
//
// How JSON spells each type:
//
//   - `boolean`, `string`, `json`, `list`, `struct` and `map` are as JSON has them. A map's keys are strings.
//   - `integer`, `int8` to `int32`, `uint8` to `uint64`, `double` and `float` are numbers. The type `number` is for a
//     returned value that may be any of them.
//   - `decimal` and `decimal(P,S)` are a number, or its digits as a string, which is how a declared field comes.
//   - `date`, `timestamp`, `local_timestamp`, `time` and `utc_time` are in ISO 8601. The names of the last four may end
//     in `(ms)`, `(us)` or `(ns)`.
//   - `bytes`, `bytes(N)` and `interval` are in base64.
//   - `uuid` and `json_text` are strings.
//
// With `fields`, a record's value is an object with exactly those names. An optional one that is missing or empty is
// left out.
//
// # On Lambda
//
// A program, like a Python or JavaScript handler or a command, runs within the worker's limits there. The stack's tests
// impose those that AWS documents or users have reported. None of this has run on AWS.
//
//   - Only `/tmp` can be written. `HOME` is `/tmp`, unless the pool's `environment` sets it.
//   - There is no `/dev/shm`, so Python's `multiprocessing.Pool`, `Queue` and `Lock` fail. Threads and `asyncio` work.
//   - A function has 1,024 descriptors, and 1,024 processes and threads. So a lane runs at most 512 calls at once,
//     whatever `--concurrency` or the rate asks for. Add lanes for more.
//   - Every process is frozen between invocations, so finish a call's work before you answer it. Timers fire late, and
//     idle connections may be dead.
//   - A pool's jobs share one container's memory and threads. So when another job runs, a job keeps at most one warm
//     process, and none that has had over 32 requests at once. For the others, the engine closes descriptor 3.
//   - Process groups may be refused. The engine then kills a process's descendants, and those that have inherited its
//     variable `SLICELANE_CHILD_…`. It misses one that has lost both its parent and that variable.
package process

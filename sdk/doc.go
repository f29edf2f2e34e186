// Package sdk has nothing for Go programs. It embeds the Python and JavaScript libraries of this folder in the
// slicelane command, so that a handler needs nothing installed but its language.
//
// # Jobs in Python and JavaScript
//
// A job is named after its Python function or its JavaScript export. If a file has several, pick one with `FILE:NAME`.
// A Python file that imports from its own package is loaded as a module of that package, and `pkg.module:job` names a
// job too. Jobs of one name share their lanes and what `--once` remembers, so under `--once` a second file with the
// same job name is stopped. After a batch fails, you can fix the file and `retry`.
//
// A record has `value`, `id`, `number`, `line` and `file`. A per-slice handler gets a slice, which has `records`,
// `emit(record, value)`, `reject(record, reason)` and `skip(record)`. `emit` gives an output for one record, any number
// of times, and those are written in the order of their records. The handler may instead return or yield outputs,
// except under `--reuse`, which must know whose each is.
//
// A job's options are those of docs/flags.md, and also `name`, `description`, `hold_group`, `params` and `setup`. Give
// a time in seconds, or as text such as `"5m"`. In `params`, give each parameter its default, or an object with
// `default`, `description`, `required` and `secret`. Hooks such as `Source` and `Finish` are only for Go.
//
// # Values
//
// A handler that declares its fields gets them converted. For any other, a row of CSV is a dict or object of strings,
// keyed by the header's names, and `--dates` and `--decimal` do not apply. Python's dict finds a key in any letter
// case, and has a Parquet file's values in the types that docs/formats.md lists. JavaScript gets JSON, in which dates
// and bytes are strings.
//
// Numbers in JSON input keep their digits:
//
//   - An integer is an `int` in Python. In JavaScript it is a number, or a `bigint` past 2⁵³.
//   - `10.50` is a `Decimal` in Python, and the number 10.5 in JavaScript. If you return that unchanged under the same
//     key, it is written as `10.50`, unless the call's input also spells it otherwise under that key.
//   - A number with more digits than a double has is a `Decimal` in both. In JavaScript that is the library's own
//     class: `String()` gives its digits, and arithmetic uses the nearest double.
//
// When you return any of these, or `new Decimal("10.50")`, it is written as a JSON number with its digits. Package
// internal/codec/schema says what else a handler may return.
//
// A result cannot be written if it is over 256 MiB, or if JSON cannot hold it, as with a set or, outside Parquet, NaN.
// Its call has been made all the same, and is not made again. The record becomes a reject marked `acted`, whose reason
// names the place: `items[1].score: NaN cannot be written as JSON`. For a per-slice job, so do all the records of that
// call. JavaScript never writes NaN as `null`.
//
// # Versions
//
// A job's version says which code gave a result, as in `enrich.py sha256:1a2b3c4d5e6f`. `plan` lists what it covers.
// Unless the option `version` names it, it is a digest of the code:
//
//   - In Python it covers the handler's file and the project's modules that it imports, also within a function. It
//     leaves out comments, formatting, other jobs' functions that this one does not name, the standard library and
//     installed packages. It also leaves out the limits in a job's decorator, except `max_rejects` and `keep`.
//   - In JavaScript it covers the handler's file and the project's files that it imports or requires, also within a
//     function. It leaves out `node_modules`, except for packages that are linked into it.
//   - For another program it covers the program's file.
//   - For `exec`, or a `command` in `slicelane.toml`, it covers the command and the files that its words name, also
//     within `sh -c '...'`. It leaves out a file that follows `>` or `tee` or ends in `.log`, a compiled program on the
//     `PATH`, and whatever a script loads.
//
// Code that imports by a computed name covers the source files in its folder and the folders within. The digest is the
// same in any folder, under any Python from 3.10, and on a stack. Go and `invoke` jobs have a version only if they are
// given one.
//
// Under `--reuse`, the version also covers the files that the code reads as it is loaded, such as a prompt, if they are
// in its folder or the working one. It leaves out those that are hidden, over 10 MB, or named like a key or a token.
// Name any other file that a result depends on in `depends`, such as one that is read in `setup` or within a call. Do
// the same for a module outside its folder that only `setup` puts on the path, and for what a command runs by `-m` or
// after `cd`. Those are added to any version, even a named one. Their paths start from the handler's folder if the
// handler names them, from the folder of `slicelane.toml` if that does, and from the current folder on a command line.
// A command that writes to another file that it names has a new version in each run, unless you give it a `version`.
//
// You can edit code while a batch runs, and the processes that have started keep what they have loaded. The batch
// stops, rather than mix two versions, if a new process loads other code, or if a file changes that is read later: one
// in `depends`, a command's script, or a module that JavaScript imports within a function. `retry` goes on with the new
// code.
//
// # The process
//
// The engine starts one Python or Node process for each lane, and reuses it from slice to slice. The option `setup` is
// a function, which may be async, that runs once in each process before its first call.
//
// Connect or load a model there, because the file's top-level code also runs whenever the command only needs the job's
// name and options. A syntax error or a missing import is then reported as wrong usage, and no batch starts.
//
// With only a rate or a quota, a plain `def` gets further processes as its calls overlap, so that they never share a
// module's variables. For memory's sake a batch has at most 32 locally, and a Lambda function one for each 128 MB, up
// to 32. `status` says when that holds the rate down. Then give `concurrency`, which uses threads in one process for
// each lane, or `lanes`, which fixes the number of processes.
//
// What a handler prints goes to standard error, or on a stack to the worker's log. When something goes wrong:
//
//   - If the handler raises an error, the commands `errors` and `trace` show its traceback.
//   - If it returns without awaiting work that it started, the record is done, and the run waits for that work.
//   - If `setup` fails, the engine treats that as an outage, and no record uses an attempt.
//   - If the process dies in a call, that record uses an attempt, and its error has the exit status and the last lines
//     printed. Earlier calls' results are kept.
//   - If it dies while several calls run, none uses an attempt. The engine repeats them one at a time, to find the one
//     at fault.
//   - If it is still in a call at `--slice-timeout`, the engine kills it and its child processes. If it is also running
//     calls of other slices, those first get 35 seconds to finish.
//
// The process ignores SIGTERM, so that the engine can still stop it cleanly when a service manager signals every
// process. While calls share a process, a thread that a Python handler starts by itself finds its call through
// `contextvars.copy_context().run`; without that, `add_total` raises an error. Handlers do not run on Windows, except
// under WSL.
//
// # Work that outlasts a call
//
// When a local run ends, each process has 30 seconds to finish and exit. That covers Python's threads, tasks and
// `atexit` functions, and JavaScript's promises, timers, requests and `beforeExit` listeners. If such work fails, or
// adds a total or an output after its call has returned, the batch stops. If the batch has ended by then, or the
// process has to be killed, the command says so and exits with 1. The records stay done and are not called again, so
// check them. Python keeps the error of an executor's future to itself: call its `result()`.
//
// Start what is meant to keep running, such as a client's heartbeat or a browser, in `setup` or at the file's top
// level. The run does not wait for that: Python cancels such tasks after a second, and JavaScript runs such a timer
// once more if it is set to ten seconds or less. Nor does it wait for a daemon thread, or for a JavaScript connection
// other than HTTP that has been silent for a second, or for ten after a write.
//
// On a stack, finish all work before the handler returns. Lambda freezes the process between invocations and removes it
// without notice, so no exit function runs, and work that is left may never end. If it fails while that worker still
// serves the batch, the batch stops. Otherwise the error is only in the worker's log. A process that crashes or is
// killed at a timeout also loses such work, on a stack or locally.
//
// # Testing a handler
//
// A handler is still a plain function, which a test can call, and its parameters then have their defaults. Give a
// per-slice one `Slice([Record(value)])` or `new Slice([{ value }])`, whose `emitted` then has pairs of a record and an
// output. To test it through the real engine, use `run(job, records, *flags)` from `slicelane.testing` or
// `slicelane/testing`. `job` is the handler's file or its name in `slicelane.toml`, and `records` is a file or a list
// of values. It returns `summary`, `outputs` and `rejects`.
//
// # Scripts and notebooks
//
// The library's `run` starts a batch from a program, and waits for it. Its arguments are:
//
//   - The job, as a function of `per_record` or `per_slice`, or as whatever the command takes: `"convert"`,
//     `"jobs/enrich.py"`, `"shop.jobs:enrich"`, or a name in `slicelane.toml`.
//   - The input, as a path, a glob, an `s3://` URL, or a list or other iterable of records. Python also takes a table
//     of pandas, polars, pyarrow or DuckDB. Leave it out for a job that has its own source.
//   - The flags, named as a job's options are, and `out`, `rejects`, `params`, `limit`, `key` and `again`. `"none"`
//     removes a limit of the job.
//   - `state`, which names the state folder in place of `.slicelane` or `SLICELANE_STATE`.
//   - `stack`, which names a stack to submit to. That runs the deployed job that has the function's name, and so
//     refuses a function of a notebook.
//
// A table is passed as Parquet, which keeps its types. A pandas index becomes a column if it has a name. A frame that
// pandas cannot write as Parquet, for lack of pyarrow or because a column mixes types, is passed as JSON.
//
// The same call again finds the same batch: it resumes one that was interrupted, and returns one that has finished
// without calling the job. A list or a table is known by its contents. Other input with records that the job has done
// is stopped as a repeat. So is the same input after you edit the job, unless it has `reuse` or `repeatable`. Pass
// `again=True` to pay for those records again.
//
// Progress, and what handlers print, goes to standard error, which a notebook shows under the cell.
//
// # How a run ends
//
//   - If the batch has succeeded, or is partial, `run` returns it. To have rejects fail it, give `max_rejects`.
//   - If it has failed or was cancelled, `run` raises `Failed`. The same call raises that again; `error.batch.retry()`
//     goes on with the records that are left.
//   - If it has reached its `budget` or `pause_after`, or has a limit on a total that no call adds to, `run` raises
//     `Paused`. The same call with a higher limit, or without one, goes on, unless only `resume` lifts it.
//   - If it waits for approval, `run` raises `Paused`, until someone else has approved it.
//   - If the request is wrong, or would repeat records, `run` raises `Refused`. The message names the flags with which
//     to go on.
//   - If the batch cannot go on, as when the disk is full, or its output has been removed or changed, `run` raises
//     `BatchError`, which the other three extend. Its `batch` is the batch so far, if there is one.
//
// Ctrl-C, a notebook's stop button, SIGTERM and SIGHUP stop a local batch cleanly: the calls that have begun finish
// first, unless you press Ctrl-C again. The signal then has its usual effect on your program, such as a
// `KeyboardInterrupt`. If your program is killed, the batch stops in the same way. A batch on a stack goes on. In
// Python, only the main thread passes signals on.
//
// # A batch
//
// `slicelane.batch(id)` returns an earlier batch in any state, by its ID or enough of the start of its ID. It takes
// `state` or `stack`. In JavaScript, await it and the methods.
//
//   - `id` is the batch's ID, and `summary` what `--json` prints.
//   - `outputs()` lists the outputs so far, in the order of their records, whatever the format of `out`. They are read
//     from JSON, so a date is text.
//   - `rejects()` lists the rejects, each with `line`, `record`, `error` and `raw`.
//   - `to_arrow()` gives the outputs as a `pyarrow.Table`, and `to_arrow(rejects=True)` the rejects. Only Python has
//     it, and it needs pyarrow.
//   - `retry(...)` runs the records that a failed or cancelled batch has left, and ends as `run` does. It takes
//     `reject_failed`, and the options for pace, failures and limits.
//
// The lists and tables hold all results in memory. For more than fits, give `out` and read that file.
//
// # Where the job runs
//
// The handler runs in processes of its own, with your program's interpreter, working folder and environment. It cannot
// change your program's variables. A job that you import is loaded there from its file, as by the command.
//
// # A Python job in a notebook, a script or a function
//
// `run` copies such a job into a file of its own, with what it uses. The rest of the script or notebook does not run
// again, so a script needs no `__main__` guard.
//
// What the job uses reaches its processes in these ways:
//
//   - A module is imported again, and gets what your top level has assigned to its names, as in
//     `config.MODEL = "large"`.
//   - A function or class of the notebook or script is copied as source, and so in turn is what it uses.
//   - Any other value is copied as it is when you call `run`. So is the `decimal` context.
//   - A value that cannot be pickled, such as a client, is made anew. The assignment that made it, and later ones to
//     its attributes, run again in each process.
//
// `run` raises a `TypeError` that names the value if that is an open file, or if it cannot be pickled and a statement
// such as `client.login()` may have changed it. Make such a value in the job's `setup`, under `global`. Calls that
// configure a library, such as `locale.setlocale(...)` or `random.seed(...)`, are not copied, and also belong in
// `setup`.
//
// The job's version is the digest of the copy. It is the same after a restart of the kernel and after edits to other
// cells, and changes with any function or value that the job uses. A value that differs in each run, such as the time,
// therefore keeps `reuse` from finding anything. The same job has another version when the command runs its script's
// file.
//
// After a failure, fix the function and call `run` again. That writes the new copy, and refuses to mix versions
// unasked. `retry()` then goes on with the new code. Once the job has run over other input with other code or values,
// the old batch's copy is gone, so that it cannot go on with those. Its own `run` call writes that again.
//
// Copies are kept in `~/.local/state/slicelane/jobs`, or under `$XDG_STATE_HOME`, where only you can read them. They
// hold the values that the job uses, so read a key from the environment within the handler or its `setup`. Two runs of
// one script's job with different code or values take turns.
//
// # A JavaScript job in the script
//
// Each of the handler's processes loads the script, with its arguments, as far as its first `run`. Nothing after that
// runs there, but all before it does, and the whole file counts in the job's version. So define the job before that
// call, or better in a file that the script imports. The command loads a Python file that calls `run` in the same way.
package sdk

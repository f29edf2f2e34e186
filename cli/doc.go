// Package cli is the slicelane command. A program that carries its own jobs is one line:
//
//	func main() { cli.Main(jobs.Invoices, jobs.Payments) }
//
// # Input and state
//
// INPUT is a file, a folder, a glob in quotes, any of those in S3, or `-` for standard input. Piped input needs no `-`,
// unless it may be empty. It is read to its end and copied into the state folder first, so the same bytes are the same
// batch. The copy is removed once no batch can need it.
//
// The state folder is `.slicelane` unless you name another. Before the command makes one, it looks in a list under
// `~/.local/state/slicelane`, or `$XDG_STATE_HOME`. It stops if the same handler or program has used another state
// folder for this input, or for any input with `--once` or `--reuse`. A folder that you name is never questioned. What
// a state folder holds is private, unless it is set up for a group with `chmod g+s` or a default ACL.
//
// If a local batch goes on in another working folder or with other environment variables than it last ran in, the
// command warns and names them, since its job could give other results. The web page asks first. Only a short digest of
// each value is stored.
//
// Local state survives `kill -9`. Results are synced to disk before they appear, and the state and logs within a second
// of a write. After a power cut the last second's calls may be made again, and a part may be damaged. Keep the state
// folder on a local disk, since SQLite's write-ahead log does not work over a network. An output is joined in a hidden
// `.slicelane-draft-*` file beside its name; resuming or cancelling a killed batch removes that.
//
// # Signals
//
// Ctrl-C, SIGTERM, SIGHUP and a write to a closed standard output or error, as in `run ... 2>&1 | head -1`, each stop
// the batch cleanly: it starts no more calls, waits for those that have begun, and exits 130. Under `nohup`, SIGHUP
// stays ignored. A signal that arrives twice, as under `timeout` or `npm run`, counts once. Only a Ctrl-C at least a
// second later exits at once. The calls that it cuts off are in doubt, and the same line makes them again, except under
// `--attempts 1`. A command that only prints, as in `list | head`, ends quietly with exit code 141 when its output is
// closed.
//
// # Listing and pruning
//
// `--outcome` takes `succeeded`, `partial`, `failed` and `cancelled`; `open` for any batch that has not ended; and
// `running`, `paused` and `stopped`. `--since` and `--older-than` take an age such as `12h` or `7d`, or a date such as
// `2026-03-31` in your time zone.
//
// `prune` removes the local batches that ended over seven days ago, or before `--older-than`, with their histories and
// their results in the state folder. Those include `summary.json` and `journal.jsonl`, as it says beforehand. Files
// that `--out` and `--rejects` put elsewhere stay. So does what `--once` and `--reuse` need, but the check for repeats
// forgets those batches. `prune` first lists the batches and asks; a script gives `--yes`. A batch stays, with a line
// that says why, while its own `--keep` lasts, while it holds up a `--serial` job, and while an unfinished batch reads
// its results. A stack removes its own batches after their `--keep`.
//
// # Exit codes
//
// These are the codes of `run` and `retry`, and of `resume`, `approve` and `submit` with `--wait`:
//
//   - 0: the batch succeeded.
//   - 1: it failed or was cancelled, and `Next:` says how to go on. Or `Finish` was given up, or a handler left work
//     undone. Or the run itself had to stop, as when the disk of the state folder is full, and the same line resumes
//     it.
//   - 2: wrong usage, a request that was refused, or a stop before a repeat. Nothing was done, except in earlier lots.
//   - 3: the batch is partial: it finished, with rejects.
//   - 4: it is paused at a `--budget` or `--pause-after`, which `resume` lifts, or at a limit on a total that no call
//     adds to. Or it waits for approval.
//   - 130: it was interrupted.
//
// Other commands exit 0, 1 for an error, or 2. So do a `retry` and a `submit` that do not wait, except that a `submit`
// whose batch has already ended exits with that batch's code.
//
// # JSON
//
// Progress and logs go to standard error. With `--json`, standard output holds one value, or nothing if the command
// could not do its work. Fields may be added, and those without a value are left out.
//
//	{"batch": "convert-k3j9x2m4qa7b", "job": "convert", "state": "partial", "round": 1,
//	 "records": {"read": 1000, "done": 998, "rejected": 2, "unprocessed": 0, "skipped": 0, "reused": 0, "in_doubt": 0},
//	 "slices": {"total": 10, "done": 10, "failed": 0},
//	 "input": "/data/in.csv", "output": "/data/out.jsonl", "rejects": "/data/bad.csv"}
//
// `run`, `submit`, `stage`, `export` and the commands that steer a batch print that object. It has more fields than the
// example shows:
//
//   - Any batch may have `error`, `sums`, `totals`, `spent`, `errors`, `versions`, `key`, `params`, `started`, `ended`,
//     `warnings`, `controls`, `layout`, `code`, `input_sha256`, `input_version` and `history` (`at`, `by`, `did`,
//     `why`).
//   - While they apply, it has `approval` (`over`, `due`, `records`, `sums`, `skips`, `checks`, `unknown`,
//     `submitters`, and once approved `by` and `at`), `outage` (`since`, `probes`, `next_probe`, `error`),
//     `over_budget`, `paused_after`, `waits_for`, `auto_pace`, `rate_held` and `table_held`.
//   - A flow also has `outputs`, and `steps` with one such object for each step. For a flow, `errors`, `trace` and the
//     rejects add `step`, and `plan` and `jobs` add `steps`.
//   - A batch that waits for calls that answer later also has `records.waiting`. `status` and `errors` then add
//     `tokens` (`token`, `file`, `line`, `records`, `since`, `next_look`).
//
// The other commands:
//
//   - `list` prints an array of such objects. It and `status` add `unattended` for a local batch that no process runs,
//     and `staged` (`records`, `additions`) for one that is open for additions.
//   - `status` prints one such object, and adds `phase`, `last_commit`, `running`, `backing_off`, `trouble` and `next`.
//   - `prune` prints `batches`, each with `batch`, `job`, `state`, `ended` and `removed`.
//   - `errors` prints `batch`, `error`, `groups` (`cause`, `count`, `fate`, `records`, `lines`, `slices`, `first`,
//     `latest`), `in_doubt` (`file`, `line`, `record`, `id`, `outcome`), `rejects` and `reject_groups` (`kind`,
//     `reason`, `count`). With `--all` it adds `attempts`.
//   - `trace` prints `batch`, and `records` with `file`, `line`, `record`, `id`, `outcome`, `done_by`, `reused`,
//     `reason`, `raw`, `amounts`, `in_doubt`, `at`, `code`, `outputs`, `more_outputs`, `paired`, `attempts` and
//     `errors`. For a job those are the latest batch's, and `batches` has each batch, with its `input` and `started`.
//   - `plan` prints `job`, `files`, `bytes`, `layout`, `records`, `slices`, `calls`, `exact`, `sampled`, `unreadable`,
//     `reasons`, `version`, `covers`, `reuse` (`records`, `of`, `exact`, `why`), `controls`, `auto_pace`, `seconds`,
//     `request_dollars`, `slow_request_dollars` (if calls take 100 ms or more), `index_dollars` and
//     `call_second_dollars`. If a stack's table is the limit, it adds `table_seconds` and `slow_table_seconds`. If the
//     batch exists, `found` holds it.
//   - `jobs` prints an array of objects with `job`, `description` and `params`.
//   - `ui` prints `url`, as soon as it listens.
//   - `doctor` prints an array of objects with `check`, `ok`, `detail` and `fix`.
//   - `init` prints `dir`, `name`, `module` or `language`, `library`, and for a clone `url` and `commit`.
//   - `build` prints `template`.
package cli

// Package execjob makes the jobs that run a command for each slice. A stack has only those
// whose command is fixed, so no event on AWS can name one.
//
// `slicelane run exec INPUT -- COMMAND...` starts COMMAND once a slice, with no shell. It suits filters such as `jq`. A
// script that is slow to start or makes paid calls is better a handler, which stays warm and whose answers count one by
// one. A stack runs only the commands of `slicelane.toml`.
//
//   - Standard input: The slice's records as JSON Lines. The command need not read them.
//   - Standard output: The output, a value a line: UTF-8, up to 256 MiB a slice. A line that is not JSON becomes a JSON
//     string. If the command succeeds with other or more output, it is not run again: its records are rejects marked
//     `acted`. One that writes another 2 GiB is killed, and fails.
//   - Exit code: Any but 0 fails the slice's attempt, and `--on-failure reject` then halves the slice until the record
//     at fault stands alone, which hands its neighbours over again. The last 1,500 bytes of standard error are its
//     error; the rest is dropped.
//   - Environment: `SLICELANE_BATCH`, `SLICELANE_SLICE` (from 0), `SLICELANE_ATTEMPT` (from 1).
//
// The command has a process group of its own, and so cannot prompt on the terminal. The group is killed at the slice's
// timeout, when slicelane dies, and when the command has exited and its standard output is closed. A child that holds
// that open is waited for, so redirect the output of one that you leave running. On Windows a job object stands in for
// the group. The macOS and Windows builds compile, but have not been run.
package execjob

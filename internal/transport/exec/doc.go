// Package execjob makes the jobs that run a command for each slice. A stack has only those whose command is fixed in
// `slicelane.toml`, so no event on AWS can name one.
//
// `slicelane run exec INPUT -- COMMAND...` starts COMMAND once a slice, with no shell. It suits filters such as `jq`. A
// script that is slow to start or makes paid calls is better written as a handler, which stays warm and whose answers
// count one by one.
//
//   - Standard input has the slice's records as JSON Lines. The command need not read them.
//   - Standard output is the output, a value a line, in UTF-8 and up to 256 MiB a slice. A line that is not JSON
//     becomes a JSON string. If the command succeeds with output that is too long or not UTF-8, it is not run again:
//     its records are rejects marked `acted`. One that writes a further 2 GiB is killed, and fails.
//   - Any exit code but 0 fails the slice's attempt. `--on-failure reject` then halves the slice until the record at
//     fault stands alone, which hands its neighbours over again. The last 1,500 bytes of standard error are the
//     attempt's error; the rest is dropped.
//   - The environment has `SLICELANE_BATCH`, `SLICELANE_SLICE` (from 0) and `SLICELANE_ATTEMPT` (from 1).
//
// The command has a process group of its own, and so cannot prompt on the terminal. The group is killed at the slice's
// timeout, when slicelane dies, and when the command has exited and its standard output is closed. A child that holds
// that open is waited for, so redirect the output of one that you leave running. On Windows a job object stands in for
// the group. The macOS and Windows builds compile, but have not been run.
package execjob

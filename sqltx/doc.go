// Package sqltx defines jobs whose writes to an SQL database happen once.
//
// Outcomes are stored twice: in your database, and then in slicelane's log. Your transaction also stores a marker, a
// row that holds the slice's output, rejects and totals. An attempt takes what it finds in the marker and does not call
// the handler for it, so a crash between the two repeats nothing. Each batch also has a row with slice -1 and no
// result. It fixes the batch's slice size and input, so that a run from another state cannot cut it otherwise.
//
// That holds within one batch. With [slicelane.Options.Once], the same transaction also stores the ID of each record
// that it has done, in the table slicelane_ids from [Dialect.OnceSchema]. No other batch then does those records,
// whatever its input or state. The job needs SELECT, INSERT and DELETE on that table. If the table lacks the column
// excerpt VARCHAR(255), it still works, but a reject does not say what has changed.
//
// A deadlock, a serialization failure or a lock timeout uses no attempt: the records are tried again after a moment. A
// database that cannot be reached is an outage, which the batch waits out.
//
// Create the markers' table, slicelane_markers, with [Dialect.Schema]. The job needs SELECT, INSERT and UPDATE on it
// and never deletes from it. A batch's markers may be deleted once it has succeeded or is partial, or by their created
// column when no batch that old will be retried.
//
// # Commits of PerRecord
//
// A commit of a [PerRecord] job holds at most 60 records, since more savepoints slow PostgreSQL's other connections
// down. Each commit writes the slice's marker anew, so keep the job's slices to a few thousand records. A deferred
// constraint fails only at the commit, so the engine then commits those records one at a time, and the one at fault
// uses up its attempts.
//
// # What may go wrong
//
//   - If two attempts at a slice overlap, the second waits for the first one's transaction, and takes the results from
//     its marker.
//   - If the answer to `COMMIT` is lost, slicelane reads the marker, at once or in the next attempt, to see whether it
//     committed.
//   - If a batch fails or is cancelled, a slice that died just after its commit is in your database, but counts as
//     unprocessed and in doubt until `retry`. Even `retry --reject-failed` then counts it as done.
//   - If slicelane's state is lost, run the same command, which takes finished slices from their markers. Without
//     `Once`, it is refused if the slice size or the input differs, or if the records came from `stage` or a `Source`.
//   - If one batch runs from two state folders or stacks at once, the first to reach the database runs. The second
//     shares its markers, or is refused for the same reasons. If refused, it fails and calls `Finish` too.
//   - A new batch has markers of its own. You get one with `--again`, with another input or parameter, or with the full
//     run after a trial with `--limit`: package internal/engine/control has the whole rule. With `Once` it skips what
//     has been posted. Without, it posts everything again, unless the check for repeats stops it. The same goes for
//     `dynamotx`.
//
// # Connections
//
// The database sees at most one connection for each running lane, and one each for the `Source` and `Finish` hooks. On
// Lambda, an idle worker keeps its connection until AWS retires it.
//
// `sqltx` keeps nothing in a session, so a pooler may be in session or transaction mode. Statement mode cannot work.
// Before version 1.21, PgBouncer in transaction mode loses prepared statements, so give pgx
// `default_query_exec_mode=exec`. RDS Proxy has not been tried.
package sqltx

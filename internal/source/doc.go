// Package source turns a batch's input into cuts for the slicer, and a cut back
// into records for the worker.
//
// A plain UTF-8 file is cut into byte ranges of its pinned version, and nothing
// is copied. Any other input is spooled once into scratch objects: a compressed
// or re-encoded file, a workbook, an array within JSON, Parquet, a folder, a job's source, staged additions, and
// whatever is regrouped. The records are the same however often the slicer
// stops and goes on.
//
// A slice closes once it has Settings.SliceSize records or 4 MiB, or has taken
// about 2,000 files or additions, or a minute of a job's source. With
// Settings.GroupBy it then runs on to the end of its group. Settings.Limit ends
// the input in the same way, so a trial run takes its last group whole.
//
// A group is consecutive records with one key. A key that comes back after its group fails the batch: at once if the
// group was recent, and otherwise before the input ends. A record whose key cannot be read stays where it is and ends
// no group.
//
// Settings.Regroup reads the whole input first and orders it by the bytes of
// the key (so "10" comes before "9"), with each group in input order. Records
// whose key cannot be read come first. Numbers and lines stay those of the
// input, and the limit counts in the new order. Sorting keeps two copies of the
// input in scratch, and past 1 GB a third, until the batch ends.
//
// A large input is divided into partitions, which helpers cut side by side: see borders.go and package slicer. The
// records are the same with any partitions.
//
// A local file can be replaced and keep its version. So its ranges carry a
// checksum for the worker, and whatever is read of it is read through a fetch.Tracker.
//
// Bad data is a *fault.FatalError. An error from a port is passed on wrapped,
// and is never io.EOF.
//
// # Folders and S3
//
// The files of a folder or glob are read at any depth, in byte order of their paths, each with its own layout. `**`
// matches any number of folders. Hidden names are skipped: those that start with `.`, and those like `_SUCCESS` that
// start with `_` and have no `.` or `=`. If a hidden file may hold data, the command is refused until `--hidden` reads
// it or `--hidden=false` leaves it out. What tools leave behind, such as `_temporary`, `.git`, `~$book.xlsx` and
// `Thumbs.db`, is never read.
//
// The records of a file in `year=2026/region=eu/`, below the input's folder, get the further columns `year` and
// `region`, as strings, unless the file has such a column itself. Hive's `__HIVE_DEFAULT_PARTITION__` is null. A Delta
// Lake, Iceberg or Hudi table is refused, since its files also hold rows that have been changed or deleted. Export it
// first.
//
// A file, a folder or a glob may be an `s3://` URL, in a local run too. A glob narrows the listing. A batch is normally
// identified by the list of its files, and listing millions takes long. For such a prefix give a `--key`, which
// identifies the batch instead: it then starts at once, and the files are listed as it runs. A listing that is
// interrupted goes on where it stopped.
//
// # Manifests
//
// With `--manifest`, the input is a list of the files to read, in its own order and of any length. If you add `--keys`,
// the files are not read, and each one's name is a record.
//
// What to give depends on who wrote the list:
//
//   - For an S3 Inventory, as CSV or Parquet, give its `manifest.json`. Delete markers and older versions are left out.
//     A file that has been replaced since the inventory fails the batch.
//   - For Athena, or a list of your own, give a file with a location on each line. A name without a folder is looked
//     for in the manifest's folder.
//   - For Redshift's `UNLOAD`, or slicelane's `--out` with a `*`, give the manifest. A missing file that is not
//     `mandatory` is left out.
//   - For a DynamoDB export, give `manifest-summary.json` or `manifest-files.json`. Each record is `{"Item": ...}`, in
//     DynamoDB's own JSON.
//   - For a query, or S3 Batch Operations, give a table or JSON Lines with `bucket` and `key`. Without a header those
//     are the first columns, and a key may be URL-encoded.
//
// The batch is identified by the version of the manifest, and notes each file's version only when it comes to it in the
// list. So if you change a listed file but not the manifest, the same command finds the old batch: give `--again` to
// start a new one. A file whose size is not the manifest's `content_length` fails the batch.
//
// # Limits
//
// The batch fails past any of these:
//
//   - 32 MiB for a record.
//   - The first 1 MiB of a file for its titles and header.
//   - 16,384 columns.
//   - 256 MiB for a workbook, 1 GiB for its sheet and texts once unpacked, and 8 MiB for a cell.
//   - 64 levels of nesting in Parquet.
//   - 64 MiB or 1,000,000 records for a group.
//   - For a decompressed file, 1 GiB or 500 times its size, whichever is more, and never over 64 GiB.
//
// A record is rejected if its JSON has over 1,000 levels of nesting, or if a number in a typed field has over 1,000
// digits.
//
// A trailer may have 100 lines, within the last 1 MiB. Past that the command is refused, or the batch fails. A folder,
// a glob, or a prefix without `--key` is refused if it has over 5,000,000 files.
//
// # Sums
//
// `--sum` adds a column up by outcome. The sum `read` is added up as the input is cut, and those of the outcomes from
// each slice's log, so they hold after a crash too. A record in doubt is unprocessed until it has an outcome. With
// `sqltx`, a batch that was killed may have committed such records: let it go on, or retry it if it was cancelled, and
// `done` equals what your database has.
//
// No record starts until the whole input has been read. The batch fails before then if no record has the column, if one
// sum has amounts in both `$` and `€`, or if there would be over 100 sums. Amounts are read as a job would read them,
// so `--decimal` applies.
//
// # Partitions of a query
//
// A job's `Partitions` hook divides what its `Source` reads. The database then sees as many queries at once as the
// stack's `Slicers` parameter allows, and locally 5 to 17, by the number of cores. They share no snapshot, so a row
// that changes meanwhile is read as its query finds it. The start of a partition may be read twice, but no record
// enters the batch twice.
package source

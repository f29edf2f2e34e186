// Package sink lays out what a batch writes: the parts that each slice's results are compacted into, and the output and
// the rejects that are joined from those parts.
//
// # The output
//
// `--out` and `--rejects` end in `.jsonl`, `.ndjson`, `.csv` or `.tsv`. `--out` may add `.gz` or `.zst` to those, or
// end in `.parquet`. In a table, each key of the handler's outputs becomes a column, in the order in which the keys
// first appear. Nested values stay JSON, null is an empty cell, and an output that is not an object goes in a column
// named `value`. An output that has the same key twice makes its record an acted reject, or in a per-slice job all
// those of its call. Half a surrogate pair (`\ud83d`) becomes U+FFFD, as it does in a struct's string field.
//
// Parquet is written with Snappy, and with a dictionary for each column whose first values repeat. All of an output's
// files have one schema, which package schema explains.
//
// # Several files
//
// A `*` in `--out`, as in `'out/part-*.parquet'`, gives `part-00000.parquet` and so on, in the input's order. Each
// holds about 256 MB, which for Parquet is the size that its records have as JSON. The files are written in parallel,
// and a manifest that lists them, here `_manifest-part-parquet`, is written last. A reader should wait for the
// manifest. In a folder that an earlier run has used, the old manifest stays until the new one replaces it. If that run
// had more files, the ones that are left over are replaced by files without records, which the manifest lists too. A
// command whose `*` matches any other file is refused, and that file is not touched.
//
// # Formulas
//
// So that a spreadsheet does not run it as a formula, a CSV or TSV cell such as `=1+2` is written as `'=1+2`. A cell
// gets that `'` if, after any spaces and apostrophes, it starts with `=`, `@`, a tab or a line break, or with `+` or
// `-` and is neither a number nor the sign alone. `--raw-cells` turns this off.
//
// # Rejects
//
// A rejects table has the input's delimiter and header, after two columns of its own:
//
//	slicelane_line;slicelane_error;id;total
//	7;too few fields: found 1, expected 2;41
//
// Correct it and submit it as it is, with the input's `--dates` and `--decimal` if it needed them. slicelane recognises
// such a table: it drops the added columns, removes the `'` that it put before formulas, and ignores any other input
// flags. A `.jsonl` rejects file is a report, and any job but `convert` refuses it, unless `--format jsonl` says that
// the report itself is meant.
//
//   - A spreadsheet pads rows with empty cells when it saves, which would make a short row look correct. So a row that
//     had too few or too many fields is rejected again as long as its last value is in the same column. To accept such
//     a row as it stands, empty its `slicelane_error`.
//   - The table is UTF-8, with a byte order mark if the input had one or was in another encoding.
//   - `slicelane_file` says where each row came from, if the input had several files or was added in pieces with
//     `stage`.
//   - `slicelane_step` names the step of a flow from which the record is to be run.
//   - `slicelane_decimal` is added if `1.234` needed `--decimal` in the input, and the table has no semicolons to show
//     that. In a table with this column or `slicelane_file`, `1.234` needs `--decimal`.
//   - `slicelane_id` is added with `--id` or `--once`, and keeps the record's ID.
//   - `slicelane_json` holds a record that does not fit under the header: a JSON record, a row with a null or from a
//     file with other columns, or a fixed-width line that cannot be read.
//
// # What a batch replaces
//
// A batch replaces the files that `--out` and `--rejects` name. In these cases it is refused before any call, and so
// are `retry` and `resume --wait`:
//
//   - Another batch that has not ended is to write that file. A local batch that no process runs gives way.
//   - The batch has `--once`, or a table of rejects as its input, and `--out` is there and not empty. Its output has
//     only some of the records, so it needs a file of its own.
//   - The batch has `--limit`, and `--out` holds the output of a batch that had none.
//   - `--rejects` holds an earlier batch's rejects, which have been edited and not yet run.
//
// `export` writes a batch's results again, whatever became of those files.
package sink

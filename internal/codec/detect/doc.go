// Package detect guesses a file's layout from its name and its head, and checks the options that override the guess.
// Where two readings are about as likely, it fails and names the flag for each.
//
// # Formats
//
// A file's name gives its format:
//
//   - `.csv`, `.tsv`, `.tab` and `.psv` are `csv` or `tsv`, and so is a `.txt` that holds a tab-separated table. A
//     record is a row.
//   - `.jsonl` and `.ndjson` are `jsonl`, and so is a `.json` with one object a line. A record is a line, or each of
//     several objects on one, as Firehose writes them.
//   - Any other `.json` is `json`. A record is an element of the array, which is streamed.
//   - `.txt` and `.log` are `lines`. A record is a line, as the column `line`.
//   - `.parquet` is `parquet`. A record is a row, as a JSON object.
//   - `.xlsx` is a workbook. A record is a row of one sheet: see package xlsx.
//   - With `--widths`, a record of any file is a line of fixed width.
//
// For a file with any other name, the format is detected from the contents. Blank lines and empty rows are skipped. An
// archive, an older workbook or another binary file is refused with a message that says what it is.
//
//   - For records within a JSON object, such as CloudTrail's `{"Records": [...]}`, give `--records /Records`. The
//     records are then the elements of the array at that JSON pointer, in each of the file's top-level values. Without
//     the flag such a file is refused, unless `--format jsonl`, or a name in `.jsonl` or `.ndjson`, says that the whole
//     object is one record.
//   - CloudFront's logs are a table, whose columns are those of the `#Fields` line. So is any other log in that W3C
//     format, unless it is named `.log` or `.txt`: then give `--format csv`.
//   - gzip and zstd are known by their first bytes, and a file may be several compressed files joined end to end. Their
//     checksum comes at the end, so damage is only sure to be found before any record is handled with `--lot all`, the
//     default, which reads the whole input first.
//   - Text is UTF-8, or UTF-16 with a byte order mark. Other encodings need `--encoding`, such as `windows-1252`. Bytes
//     that cannot be read fail the batch with their line; they are never replaced. In any encoding but UTF-8, the
//     replacement character U+FFFD counts as unreadable too.
//   - A Parquet file's columns keep their types. As JSON, decimals keep their digits, dates, times and Arrow's
//     durations become ISO 8601 strings, and other binary becomes base64. Days before 1582 that Spark has counted in
//     the Julian calendar keep their date. Encrypted files are not read.
//
// A row with too few or too many fields, a repeat of the header, bad JSON, or a value that does not fit its type is a
// reject. If the job has `HoldGroup` in its `Options`, the later records of that group are rejected too. A fault that
// hides where records end, such as a quote or array that is never closed, fails the batch and names the line.
//
// A file that seems to be misread also fails the batch, before any of its records is handled. The message names the
// flags that may mend it. There are two signs:
//
//   - Four in five of its first rows, and at least three, have the wrong fields or bad JSON.
//   - It has no records, and yet more than titles and a header: rows that `--skip-lines` has passed over, say, or an
//     error message.
//
// # Tables
//
//   - The delimiter is a comma, a semicolon, a tab, a pipe, or what a `sep=` line says. If the header has a space after
//     each one, values lose that space too. `--delimiter` overrides the guess.
//   - Lines end in LF, CRLF and CR CR LF in any mix, or in CR throughout. A line ending inside quotes is kept as it is.
//   - Titles above the header are skipped. If two lines could be the header, or it has two lines, looks like data or
//     leaves most columns without a name, slicelane does not guess. It stops with a message that says whether to give
//     `--skip-lines` or `--columns`.
//   - The columns' names are trimmed. An unnamed third column is `column_3`, and a second `total` is `total_2`.
//     `--columns` gives other names.
//   - Empty columns to the left of the table are dropped, and a later row with a value there is a reject. Trailing
//     delimiters are ignored if the header or most of the first rows have them.
//   - A quote opens a field only at its start, so `5" nail` is text. Inside quotes, `""` is a quote. In a table of one
//     column, a line of `""` is an empty value. `--dialect` picks other rules.
//
// Detection reads the first 200 rows, and has two limits:
//
//   - It cannot always see that a file has no header. A first row such as `SO-1001,12.50` is seen to be data, since it
//     has numbers, dates, booleans, email addresses, URLs, file names or codes as the rows below do, and no text above
//     a column of numbers or dates. But a row of plain text, such as `Ann,Rome`, is taken for the header. So give
//     `--columns` for every file that has none. To rename the columns of a file that has one, give `--columns` and
//     `--skip-lines 1`.
//   - It cannot always see a title. Common English column names, such as `name` and `amount`, help to tell the header
//     from a title above it. Without them, a title that fills every column of a table of text is taken for the header,
//     so check the summary's "Read as" line.
//
// # Trailers
//
// `--trailer N` sets the last N lines of each file aside, not counting blank ones. No record starts until the whole
// input has been read.
//
// Unless the batch has a check such as `--expect-count`, the end of the file decides whether it may start:
//
//   - With `--trailer`, a last line that does not fit the table, a row of totals, or a note under one is the trailer.
//   - With `--trailer`, a last line that the job would take for a record gets the command refused, since the file may
//     have lost its trailer. For an upload, a file of over 64 MiB, or any but the first of a folder, the batch fails
//     instead.
//   - A row of totals that `--trailer` does not cover gets the command refused, until it has `--trailer N` or
//     `--trailer none`.
//   - A subtotal, a total above its records, or the header of a second table gets it refused, unless it has
//     `--trailer none`.
//
// A row of totals begins with a label such as `Total` or `Summe`, or with one such as `Total due` if it also lacks a
// value that every record has. Or it has the sum of a column, and either differs from the rows above, as by an empty
// first cell, or has sums that are too long to be chance. A full row with a code of its own, such as `P10` under `P9`,
// needs a label and a sum, or two long sums. A row with a label such as `Average` or `Count` is taken for totals too,
// given a second sign such as the matching figure. Up to 20 notes may follow: rules, lone texts, and rows such as
// `Shipping,,5` that lack a value.
//
// A subtotal has records under it, and needs both a sum and a label or an empty first cell. No flag sets it aside, so
// remove it from the file. `convert` and repeatable jobs read it, and a second table, as records.
//
// Only the last 256 KiB of a file's text are searched. In a longer file, a last row that differs only needs a number
// past the sum of that part, and a subtotal is found only if the one before it is in that part too.
//
// Totals are looked for in up to 1,000 small files of an input and 16 large ones, or 16 of each for `convert` and
// repeatable jobs. Compressed files, workbooks and other encodings must be read through for that, so only 64 MiB of
// those are searched, or 4 MiB for `convert` and repeatable jobs.
//
// # Dialects
//
// Databases have their own ways to write a table. `--dialect` names the writer:
//
//   - `csv` is for spreadsheets, and most programs. Special characters are written in quotes, with `""` for a quote. A
//     backslash is text. There is no null.
//   - `plain` is for programs that quote nothing. Quotes and backslashes are text. There is no null.
//   - `postgres` is for `COPY`. In its text format, special characters are written after a backslash, as in `\n`, `\t`
//     and `\\`, and null is `\N`. Its CSV is recognised by its commas or its quotes, and by having no such escapes.
//     There special characters are written as for `csv`, null is an empty field, and `""` is an empty string.
//   - `mysql` is for `SELECT ... INTO OUTFILE` of MySQL and MariaDB. Special characters are written after a backslash.
//     Values are taken to be `ENCLOSED BY '"'` if, in the first rows, some column has all of its values in quotes. Null
//     is `\N`.
//   - `redshift` is for `UNLOAD` with `ESCAPE`, and perhaps `ADDQUOTES`. Special characters are written as for `mysql`.
//     Null is `\N`.
//   - `spark` is for Spark's CSV. Special characters are written in quotes, with `\"` and `\\` inside those. Null is an
//     empty field, and `""` is an empty string.
//
// A table in another dialect could often be read as `csv` with wrong values and no error. So without the flag,
// slicelane reads it as `csv` but checks every row for these signs. The first one fails the batch, and the message
// names the line and the flag to give:
//
//   - A cell that is `\N`, or `\"` inside quotes.
//   - A backslash before a delimiter or a line break, in a row that fits the header only if that is an escape.
//   - With tabs or pipes: `\\`, `\n` or `\t`; or a quoted value whose lines are each a whole row.
//   - With tabs: a value in quotes, where other rows have pairs of quotes as text.
//
// If the first rows have backslashes that no database would write, as in `C:\data`, the file's backslashes are taken
// for text, and only `\N` and `\"` still count as signs. A table with commas whose only escape is `\\` or `\n` shows no
// sign and is read as `csv`, so give the flag whenever you know the writer.
//
// # Fixed widths
//
// `--widths account:10,_:2,amount:9.2,name:30` gives each column's name and its width. `_` marks characters to skip,
// and `9.2` is nine characters of which the last two are decimals, so `000001250` is `12.50`. Such a number's sign may
// come first, last, or overpunched on the last digit as COBOL does, so `00000125}` is `-12.50`. Values lose their
// padding. `--skip-lines` and `--trailer` set the lines around the records aside.
//
// A line that is too long is a reject. A short line is accepted, since editors remove the spaces at the end of a line.
// But it is a reject if it may have lost part of a number: if it ends in the middle of a column of digits, or before
// the end of a column with decimals. Records without line breaks between them fail the batch.
//
// Widths may count characters or bytes, which differ after a letter such as `é`. A line of full width shows which. A
// short one is read in the way that makes its fields look like those of the first lines, or is a reject if that does
// not tell. That can err where a value fills its column, so keep the padding of a file that counts bytes.
package detect

// Package xlsx reads one sheet of an Excel workbook as a table. It is a package of its own so that a program which
// never slices does not link it.
//
// A sheet is read as a stream. Whatever cannot be read is an error, never an empty cell or an early end. The libraries
// for workbooks show what they can and pass over the rest, as a viewer should, so this package uses only those for zip
// and XML.
//
// An `.xlsx` file is read like a table, with the same rules for titles and the header. Where a message or a reject
// gives a line number, that is the row's number in the sheet. If more than one visible sheet has values, `--sheet` must
// name one.
//
// A cell gives the value that it stores. Its format only tells the type, and never rounds. For example:
//
//   - Cells that show `12.35`, `12.5%` and `008` may give `12.345`, `0.125` and `7.5`. Only the noise of binary
//     arithmetic is dropped: `0.30000000000000004` is `0.3`.
//   - `00123` and `012-34-5678` stay as they are, since a whole number keeps the leading zeros of its format.
//   - A date that shows as `21.11.26` or `Nov-26` gives `2026-11-21`, with its time if it has one. A day before 1900
//     stays a number, unless LibreOffice wrote it.
//   - A time that shows as `9:00 AM` gives `09:00`, or to the millisecond `09:00:00.750`. Seconds are left out if they
//     are zero and not shown.
//   - A duration such as `38:30` stays in hours.
//   - `TRUE` and `#DIV/0!` stay as they are.
//
// A merged cell has its value in its first column and row. Hidden rows and columns are read. `--decimal` applies only
// to numbers that were typed as text.
//
// A formula gives the result that was saved with it. Libraries such as openpyxl and XlsxWriter save none, or a 0, and
// that fails the batch: have a spreadsheet recalculate and save the file. In LibreOffice choose Recalculate Hard: if it
// only opens and saves the file, XlsxWriter's zeros stay and pass for results.
//
// A cell that cannot be read fails the batch too, and the message names it. A control character or a bare `&` in a text
// is read as it stands.
//
// A large workbook and its texts are kept in temporary files while it is read.
package xlsx

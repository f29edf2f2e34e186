// Package bind reads records into Go values, and writes Go values as JSON Lines.
//
// A Go job declares its record as a struct. Each field takes the column or JSON key that matches its `json` tag or its
// name, ignoring letter case, spaces, hyphens and underscores: `Unit Price` fills `unit_price`. It is required unless
// it is a pointer or is tagged `omitempty` or `omitzero`. A missing required column fails the batch before any work. A
// missing or null required key rejects that record, and so does an empty cell for anything but a string.
//
// What each type takes from text:
//
//   - A string takes the text as it is, with its leading zeros.
//   - Integers, floats and `decimal.Decimal` take `1234.5`, `1,234.50`, `1.234,50`, `1 234,5`, `(5)`, `5-` and `$5`.
//     They reject `5%` and `NaN`, and `1,234` without `--decimal point` or `--decimal comma`. An integer rejects
//     `1.2E+15`.
//   - A bool takes `true`, `t`, `yes`, `y`, `on`, `1` and their opposites, in any letter case.
//   - A `time.Time` takes `2026-03-24`, `24.03.2026`, `3/24/2026` and `24 Mar 2026`, with or without a time. Without an
//     offset, that is in UTC. It rejects zone names such as `CST`, a two-digit year without `--dates dmy` or
//     `--dates mdy`, and `46347` without `--dates excel`.
//   - An `encoding.TextUnmarshaler` takes what it accepts.
//   - Slices, maps and structs take JSON, also inside a cell.
//
// # Decimal marks
//
// `1.234` is normally read with a decimal point. Where it could well mean 1234, it is rejected unless you give
// `--decimal`: in an integer field, in a file with semicolons, and in a file whose first rows have numbers such as
// `0,5` or `1.234.000`.
//
// # Currencies
//
// A currency sign is dropped, so a column may have only one: `€5` is rejected if most amounts in the first rows of its
// column are in `$`. That holds over all of a batch's files, and the first one decides. If those rows have no sign, the
// first one that a worker meets stands in, so a mix further down may be missed.
//
// # Dates
//
// `03/04/2026` could be March or April, so it needs `--dates`, unless a date such as `21/11/2026` in the first 1,000
// rows of its file and column settles the order. The summary's "Read as" line then says so, and a date in the other
// order is a reject. Two-digit years run from 1969 to 2068.
package bind

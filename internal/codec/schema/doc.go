// Package schema gives each column of an output its type.
//
// Outputs are kept as JSON Lines, which cannot tell a date from a string, or a double from an integer.
// So the types travel beside them, as [Field]s, and [Expected] says which a column should have.
// A [Column] then notes whether the values fit that type. If they do not, it takes one that holds them unchanged.
//
// # Declared types
//
// docs/formats.md lists the types that a job can declare in each language. The finer points:
//
//   - A timestamp without a zone is read as UTC, unless a Parquet schema says that its column has none. A `date` field
//     refuses a time of day.
//   - In a table's cell, a list or a struct is JSON. Bytes are base64 wherever they are text.
//   - Python also takes an `Enum` or a `Literal`. A `ValueError` from `__post_init__` or a pydantic validator rejects
//     the record.
//
// Without a declaration, a Go job gets a `slicelane.Row`. Package sdk says what Python and JavaScript get.
//
// # The output's columns
//
// JSON Lines and CSV have no types, but the batch keeps them, so `export` can write Parquet later. A column takes the
// first of these:
//
//  1. The type that the job declares for its output. Where that leaves the scale of a decimal or the unit of a
//     timestamp open, the input's column of that name gives it.
//  2. The type of the Parquet input's column of that name, unless the handler returns another kind of value.
//  3. The type of the values that the handler returns, such as a `datetime` or a list of floats. A JavaScript number is
//     a double, so declare a column of integers.
//  4. For JSON that is only passed on: boolean, string, a 64-bit integer if all numbers are whole, or else a double. A
//     list is a list, and an object stays JSON text.
//
// Every column may be null. An output without rows has the declared columns, or for `convert` the input's.
//
//   - A decimal whose scale nobody gives is `decimal(38,9)`. A timestamp whose unit nobody gives is cut to
//     microseconds, with a warning. A UUID or a time of day is text unless the input's column has that type. With the
//     other choice in any of these three cases, Spark would refuse the whole file.
//   - A value that does not fit is not changed. Its column takes a type that holds it, such as a larger integer, a
//     decimal of more digits, or text, and the summary warns of a narrower type that was given up. Values that no one
//     type holds, such as `1` and `"1"`, are JSON text.
//   - NaN and the infinities are written if the input or the output is Parquet, and in JSON are `"NaN"`, `"+Inf"` and
//     `"-Inf"`. Otherwise they make an acted reject. In Go, only a struct without nested fields may have them.
//   - Python may also return dataclasses, pydantic models, enums, numpy's numbers and arrays, and from a per-slice job
//     a table of pandas, polars or pyarrow. `NaT`, `NA` and a DataFrame's NaN are null.
//   - What only Arrow knows of a column is not kept: a zone's name, a list's fixed length, and a duration, which
//     becomes text such as `PT1.5S`.
//
// `make test-readers` passes a table of each type, and random tables, through a job in each language, and compares them
// with DuckDB and pyarrow. `make test-spark` reads slicelane's files with Spark 4.1, which needs Java 17. Spark tells
// apart columns whose names differ only in case if `spark.sql.caseSensitive` is set.
package schema

// Package codec is the vocabulary of reading and writing records. With its subpackages, it turns
// files into records, records into a job's values, and results back into files. None of them
// knows of batches or storage.
//
// Reading has three steps. Package detect makes a [Layout] from the head of a file. Package scan
// finds where each [Record] begins and ends; a fault that hides those boundaries is a [DataError].
// Package bind then reads one record into a Go value, by way of packages fields and spelling. Its
// error concerns that record alone, which becomes a [Reject].
//
// To write, bind encodes values as JSON Lines, schema finds their columns and types, and outfile
// makes tables and files of rejects.
//
// Packages csv, rawjson, fixed, parquet and xlsx each know one format.
package codec

import (
	"cmp"
	"slices"

	"github.com/slicelane/slicelane/internal/codec/csv"
	"github.com/slicelane/slicelane/internal/codec/schema"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// The formats of a Layout.
const (
	CSV       = "csv" // with any delimiter
	JSONLines = "jsonl"
	JSONArray = "json"
	Lines     = "lines"
	Fixed     = "fixed" // a line of columns with widths
	// Parquet is read elsewhere. Its records, like those of a nil Layout, are JSON texts.
	Parquet = "parquet"
)

// Limits on input.
const (
	MaxRecord  = 32 << 20 // bytes, without the line ending
	MaxColumns = csv.MaxColumns
)

// Layout is all that is needed to read any record of one file. It is stored as
// JSON, and must not be changed once records refer to it.
type Layout struct {
	Format string `json:"format"`
	// Compression and Encoding are those of the file. The caller undoes both and fills them in.
	Compression string `json:"compression,omitempty"`
	Encoding    string `json:"encoding,omitempty"`
	// BOM says that the text begins with a byte order mark.
	BOM bool `json:"byte_order_mark,omitempty"`

	Delimiter string `json:"delimiter,omitempty"`
	// Dialect is empty unless it was given or is known. Quoted says that its writer was told to put values in quotes.
	Dialect string `json:"dialect,omitempty"`
	Quoted  bool   `json:"quoted,omitempty"`
	// Backslashes and BareQuotes say that the first rows of a table without a Dialect have such as text.
	Backslashes bool `json:"backslashes_as_text,omitempty"`
	BareQuotes  bool `json:"quotes_as_text,omitempty"`
	// WebLog says that lines which begin with # are directives.
	WebLog bool    `json:"web_log,omitempty"`
	Widths []Width `json:"widths,omitempty"`
	// Counts is the unit of Widths, if the first lines have shown it: see package fixed.
	Counts string `json:"widths_count,omitempty"`
	// Sheet names the one that a table was made from. The caller fills it in.
	Sheet string `json:"sheet,omitempty"`
	// Joined says that a line of JSON may hold several objects.
	Joined bool `json:"joined,omitempty"`
	// Pointer is --records, for which scan.Picked finds the records. Wraps is one that may have been meant.
	Pointer string `json:"records,omitempty"`
	Wraps   string `json:"wraps,omitempty"`
	// Spaced says that a space follows each delimiter, and is no part of the value.
	Spaced bool `json:"space_after_delimiter,omitempty"`
	// CR says that lines end in a carriage return alone, not in LF or CRLF.
	CR bool `json:"cr_line_endings,omitempty"`
	// SkipLines counts the lines above the header, or above the first record if there is none.
	SkipLines int `json:"skip_lines,omitempty"`
	// Trailer counts the lines, other than blank ones, that follow the records. The caller cuts them off.
	Trailer int `json:"trailer,omitempty"`
	// Columns are the names of a record's fields, none empty and no two the same.
	Columns []string `json:"columns,omitempty"`
	// Types is the schema of a Parquet file.
	Types []schema.Field `json:"types,omitempty"`
	// Header is how the file spells Columns, if that is different.
	Header []string `json:"header,omitempty"`
	// Folders holds the values of the last of Columns, which are not in the file.
	Folders []Folder `json:"folders,omitempty"`
	// Spare names the unnamed columns that end the header and seem to be empty.
	// A row has one only if it has a value there.
	Spare []string `json:"spare_columns,omitempty"`
	// Margin counts the empty fields before Columns, in a table that does not start in a sheet's first column.
	Margin int `json:"leading_delimiters,omitempty"`
	// Trailing counts the empty fields that most rows have after Columns.
	Trailing int `json:"trailing_delimiters,omitempty"`
	// DecimalCommas says that numbers such as 1,50 were seen or declared.
	DecimalCommas bool `json:"decimal_commas,omitempty"`
	// Currencies holds, by column or key in lower case, the currency sign that its first amounts mostly have. It
	// is empty for a draw.
	Currencies map[string]string `json:"currencies,omitempty"`
	// Dates holds, in the same way, "dmy" or "mdy" if the first rows of a column have shown which it is.
	Dates map[string]string `json:"dates,omitempty"`
	// RejectColumns come before Columns in a resubmitted rejects file, and are dropped.
	RejectColumns []string `json:"reject_columns,omitempty"`
	// RejectsReport says that the file is rejects as JSON Lines, whose records are text within its own.
	RejectsReport bool `json:"rejects_report,omitempty"`
	// Digest stands for the file's whole text, and Before counts the batch's records in the files before it.
	// The caller fills them in if records are known by their place.
	Digest string `json:"digest,omitempty"`
	Before int64  `json:"records_before,omitempty"`
	// SameIDs says that a sheet has been read through, and gives its records the IDs that it gave them in format 2.
	SameIDs bool `json:"same_ids,omitempty"`

	// Start is the first record boundary: past any byte order mark, titles and header.
	Start Position `json:"start,omitzero"`
}

// Tabular reports whether records are cells under Columns, rather than JSON.
func (l *Layout) Tabular() bool {
	return l != nil && (l.Format == CSV || l.Format == Lines || l.Format == Fixed)
}

// HasNulls reports whether a row's cell can be null, which a standard table cannot say.
func (l *Layout) HasNulls() bool {
	return l.Dialect != "" && l.Dialect != csv.Standard && l.Dialect != csv.Plain
}

// SharesLines reports whether two records can begin on one line.
func (l *Layout) SharesLines() bool { return l.Format == JSONArray || l.Joined }

// PlainTable reports whether a row's cells are just what its delimiters and quotes say.
func (l *Layout) PlainTable() bool {
	return l != nil && l.Format == CSV && l.Delimiter != " " && !l.Spaced &&
		len(l.RejectColumns)+len(l.Folders)+l.Margin == 0 && (l.Dialect == "" || l.Dialect == csv.Standard)
}

// Spelled returns the columns' names as the file has them.
func (l *Layout) Spelled() []string {
	if l.Header != nil {
		return l.Header
	}
	return l.Columns
}

// HasIDs reports whether the file is a table of rejects that carries its records' IDs.
func (l *Layout) HasIDs() bool { return l != nil && slices.Contains(l.RejectColumns, IDColumn) }

// ReadsAsJSON reports whether the records mean the same once they are JSON, where a point is always a decimal point.
func (l *Layout) ReadsAsJSON() bool { return !l.PointInDoubt() && (l == nil || l.Dates == nil) }

// PointInDoubt reports whether 1.500 may well be fifteen hundred.
func (l *Layout) PointInDoubt() bool { return l.Tabular() && (l.Delimiter == ";" || l.DecimalCommas) }

// DelimiterByte returns Delimiter, or a comma if there is none.
func (l *Layout) DelimiterByte() byte { return cmp.Or(l.Delimiter, ",")[0] }

// Newline is the byte that ends a line.
func (l *Layout) Newline() byte {
	if l.CR {
		return '\r'
	}
	return '\n'
}

// Column names field i of a row.
func (l *Layout) Column(i int) string {
	if i < len(l.Columns) {
		return l.Columns[i]
	}
	return l.Spare[i-len(l.Columns)]
}

// TextColumns returns what schema.Describe would of a table's rows, or nil if that depends on the rows.
func (l *Layout) TextColumns() (columns []schema.Column) {
	if !l.PlainTable() || len(l.Spare) > 0 {
		return nil
	}
	for _, name := range l.Columns {
		columns = append(columns, schema.TextColumn(name))
	}
	return columns
}

// Schema returns the types that the file gives its columns. l may be nil.
func (l *Layout) Schema() []schema.Field {
	if l == nil {
		return nil
	}
	return l.Types
}

// ByteOrderMark is that of UTF-8.
const ByteOrderMark = "\xef\xbb\xbf"

// Grammar returns the zero value for a standard table.
func (l *Layout) Grammar() csv.Grammar {
	if l.Dialect == "" || l.Dialect == csv.Standard || l.Dialect == csv.PostgresCSV {
		return csv.Grammar{}
	}
	return csv.Grammar{
		Dialect: l.Dialect, Delimiter: l.DelimiterByte(), Newline: l.Newline(),
		Quoted: l.Quoted || l.Dialect == csv.Spark,
	}
}

// Width is one column of a fixed-width record.
type Width struct {
	// Size counts characters or bytes. With Implied, the last Scale digits come after a decimal point that is not written.
	Size    int  `json:"size"`
	Scale   int  `json:"scale,omitempty"`
	Implied bool `json:"implied,omitempty"`
	// Filler says that it is no column.
	Filler bool `json:"filler,omitempty"`
	// Looks says how the column's first values begin and end, if that is needed to tell the unit.
	Looks uint16 `json:"looks,omitempty"`
}

// Options overrides what would otherwise be detected. The zero value detects everything.
type Options = settings.Reading

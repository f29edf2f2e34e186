// Package format turns files into records, records into a job's values, and
// results back into files. It knows nothing of batches or storage.
package format

// Options overrides what would otherwise be detected. The zero value detects everything.
type Options struct {
	Format    string   `json:"format,omitempty"`
	Delimiter string   `json:"delimiter,omitempty"`
	Encoding  string   `json:"encoding,omitempty"`
	SkipLines *int     `json:"skip_lines,omitempty"`
	Columns   []string `json:"columns,omitempty"`
	// Dates is the order of an ambiguous date's fields: dmy or mdy.
	Dates string `json:"dates,omitempty"`
	// Decimal is the decimal mark: point or comma.
	Decimal string `json:"decimal,omitempty"`
}

// Layout is all that is needed to read any record of one file. It is stored as JSON.
type Layout struct {
	Format  string   `json:"format"`
	Columns []string `json:"columns,omitempty"`
}

// Record is one record, not yet decoded.
type Record struct {
	Raw    []byte // without its line ending
	Number int64  // place in the batch, from 1
	Line   int64  // line of its file on which it starts, from 1
	File   string // set only when the batch reads several files
	Layout *Layout
}

// Reject is a record that was set aside: one line of a JSON Lines rejects file.
type Reject struct {
	File   string `json:"file,omitempty"`
	Line   int64  `json:"line"`
	Record int64  `json:"record"`
	Raw    string `json:"raw"`
	Error  string `json:"error"`
}

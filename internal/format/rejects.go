package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Reject is a record that was set aside: one line of a JSON Lines rejects file.
type Reject struct {
	File   string `json:"file,omitempty"`
	Line   int64  `json:"line"`
	Record int64  `json:"record"`
	Raw    string `json:"raw"`
	Error  string `json:"error"`
	// Layout says how to read Raw. It is set with File, since a batch's files may differ.
	Layout *Layout `json:"layout,omitempty"`
}

// Reject sets the record aside.
func (r Record) Reject(reason string) Reject {
	reject := Reject{File: r.File, Line: r.Line, Record: r.Number, Raw: string(r.Raw), Error: reason}
	if l := r.Layout; r.File != "" {
		reject.Layout = &Layout{Format: JSONLines}
		if l.tabular() {
			reject.Layout = &Layout{
				Format: l.Format, Delimiter: l.Delimiter, Spaced: l.Spaced, Columns: l.Columns,
				Spare: l.Spare, Trailing: l.Trailing, RejectColumns: l.RejectColumns,
			}
		}
	}
	return reject
}

// AppendRejects appends rejects as JSON Lines.
func AppendRejects(dst []byte, rejects []Reject) []byte {
	for i := range rejects {
		dst, _ = appendJSON(dst, &rejects[i]) // strings and integers cannot fail
		dst = append(dst, '\n')
	}
	return dst
}

// ParseRejects reads what AppendRejects wrote.
func ParseRejects(jsonl []byte) ([]Reject, error) {
	var rejects []Reject
	for line := range bytes.Lines(jsonl) {
		var reject Reject
		if err := json.Unmarshal(line, &reject); err != nil {
			return nil, fmt.Errorf("read reject %d: %w", len(rejects)+1, err)
		}
		rejects = append(rejects, reject)
	}
	return rejects, nil
}

// The columns that a rejects table adds. They come first, so that a row with too
// few or too many fields can follow them as it was: it is neither padded nor cut,
// and is rejected again until someone corrects it.
const (
	fileColumn  = "slicelane_file"
	lineColumn  = "slicelane_line"
	errorColumn = "slicelane_error"
	// jsonColumn holds a record that does not fit under the header: one read as
	// JSON, or from a file with other columns.
	jsonColumn = "slicelane_json"
)

var rejectColumns = []string{fileColumn, lineColumn, errorColumn, jsonColumn}

func isRejectColumn(name string) bool {
	return slices.ContainsFunc(rejectColumns, func(added string) bool { return sameName(name, added) })
}

// rejectsTable is the shape of a table of rejects.
type rejectsTable struct {
	Output
	layout      *Layout // empty unless the input is tabular
	files, json bool
}

func (o Output) rejectsTable(l *Layout, files bool) rejectsTable {
	if !l.tabular() {
		l = &Layout{}
	}
	if l.Format == CSV && o.Delimiter != '\t' {
		o.Delimiter = l.delimiter()
	}
	json := files || len(l.Columns) == 0 || slices.Contains(l.RejectColumns, jsonColumn)
	return rejectsTable{Output: o, layout: l, files: files, json: json}
}

// RejectsHeader returns the header line of a rejects file, or nothing for JSON
// Lines. The input's layout l may be nil; files says that it has several files.
// A .csv file takes the input's delimiter.
func (o Output) RejectsHeader(l *Layout, files bool) []byte {
	if o.Delimiter == 0 {
		return nil
	}
	t := o.rejectsTable(l, files)
	names := slices.Clone(t.layout.Columns)
	for i, spelled := range t.layout.Header {
		if strings.TrimSpace(spelled) != "" {
			names[i] = spelled
		}
	}
	return t.appendRow(nil, fileColumn, lineColumn, errorColumn, []byte(jsonColumn), toCells(names))
}

// RejectRows returns the lines that follow RejectsHeader, given the same l and files.
func (o Output) RejectRows(l *Layout, files bool, rejects []Reject) []byte {
	if o.Delimiter == 0 {
		return AppendRejects(nil, rejects)
	}
	t := o.rejectsTable(l, files)
	var rows []byte
	var w rowWriter
	for _, r := range rejects {
		own := r.Layout
		if own == nil {
			own = l
		}
		cells, json := t.place(&w, []byte(r.Raw), own)
		if json != nil {
			cells = make([][]byte, len(t.layout.Columns))
		}
		rows = t.appendRow(rows, r.File, strconv.FormatInt(r.Line, 10), r.Error, json, cells)
	}
	return rows
}

// place returns a record as cells under the table's header, or else as JSON.
func (t rejectsTable) place(w *rowWriter, raw []byte, own *Layout) (cells [][]byte, json []byte) {
	cells, json, err := w.open(raw, own)
	switch {
	case !own.tabular():
		return nil, raw
	case json != nil:
		return nil, json
	case t.json && !slices.EqualFunc(own.Columns, t.layout.Columns, sameName):
		if err == nil {
			return nil, w.appendObject(nil, cells, own)
		}
		if checkJSON(raw) == nil {
			raw = append(raw, own.delimiter()) // a row such as 4 must not pass for JSON
		}
		return nil, raw
	case err != nil:
		// Without its trailing delimiters, a short row still looks short.
		cells, _ = w.fields(raw, own)
		return trimEmpty(cells, len(cells)-min(own.Trailing, len(cells))), nil
	}
	return cells, nil
}

func (t rejectsTable) appendRow(dst []byte, file, line, reason string, json []byte, record [][]byte) []byte {
	var cells [][]byte
	if t.files {
		cells = append(cells, []byte(file))
	}
	cells = append(cells, []byte(line), []byte(reason))
	if t.json {
		cells = append(cells, json)
	}
	cells = append(cells, record...)
	for i, cell := range cells {
		// The reader cannot know that the guard was off, and would take this apostrophe.
		if t.RawCells && at(cell, 0) == '\'' {
			cells[i] = guard(cell)
		}
	}
	return t.Output.appendRow(dst, cells)
}

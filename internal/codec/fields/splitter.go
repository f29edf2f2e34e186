// Package fields splits one record into its named values, whatever its format, and writes a row as a JSON object.
package fields

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/csv"
	"github.com/slicelane/slicelane/internal/codec/fixed"
	"github.com/slicelane/slicelane/internal/codec/internal/chars"
	"github.com/slicelane/slicelane/internal/codec/spelling"
)

// Splitter splits the records of any tabular layout, reusing its memory. The cells are valid until its next use.
type Splitter struct {
	csv.Splitter
	fixed fixed.Cutter
	fault error // what is wrong with a fixed-width record, or with a margin
}

// SplitRecord splits a record of a tabular layout, and drops what a rejects file added.
// If that file holds the record as JSON, it returns that instead.
func (s *Splitter) SplitRecord(raw []byte, l *codec.Layout) (cells [][]byte, json []byte) {
	s.Spaced, s.Nulls, s.fault = l.Spaced, l.Dialect == csv.PostgresCSV, nil
	switch {
	case l.Format == codec.Lines:
		s.Cells, s.Misquoted = append(s.Cells[:0], raw), 0
		cells = s.Cells
	case l.Format == codec.Fixed:
		s.Misquoted = 0
		cells, s.fault = s.fixed.Cut(raw, l)
	case l.Dialect != "" && l.Grammar() != csv.Grammar{}:
		cells = s.SplitBy(l.Grammar(), raw)
	default:
		cells = s.Split(raw, l.DelimiterByte())
	}
	if l.Margin > 0 {
		cells, s.fault = withoutMargin(l, cells)
	}
	if len(l.RejectColumns) == 0 {
		return withFolders(l, cells), nil
	}
	for i := range cells {
		cells[i] = csv.Unguard(cells[i])
	}
	if i := slices.Index(l.RejectColumns, codec.JSONColumn); i >= 0 && i < len(cells) && len(cells[i]) > 0 {
		return nil, cells[i]
	}
	return cells[min(len(l.RejectColumns), len(cells)):], nil
}

// Open returns a record either as JSON, not yet checked, or as one cell for
// each of its columns, up to the last spare one that has a value.
func (s *Splitter) Open(raw []byte, l *codec.Layout) (cells [][]byte, json []byte, err error) {
	if !l.Tabular() {
		if raw == nil {
			return nil, nil, ErrEmptyRecord
		}
		return nil, raw, nil
	}
	cells, json = s.SplitRecord(raw, l)
	if json != nil {
		return nil, json, nil
	}
	switch {
	case s.fault != nil:
		return nil, nil, s.fault
	case s.Misquoted > 0 && l.Grammar().Quoted:
		return nil, nil, fmt.Errorf("field %d has a quote inside its quotes with no backslash before it; check --dialect", s.Misquoted)
	case s.Misquoted > 0:
		return nil, nil, fmt.Errorf(`field %d has a lone quote inside its quotes; write it as ""`, s.Misquoted)
	case l.Dialect == csv.Postgres && slices.ContainsFunc(cells, func(cell []byte) bool { return !utf8.Valid(cell) }):
		return nil, nil, errors.New("an escape in it stands for a byte that is not UTF-8")
	}
	if len(l.RejectColumns) > 0 {
		if err := uncorrected(l, s.Cells); err != nil {
			return nil, nil, err
		}
	}
	want, got := len(l.Columns), len(cells)
	switch {
	case got >= want && repeatsHeader(l, cells):
		return nil, nil, ErrRepeatsHeader
	case l.OwnColumns() == 1 && l.Format == codec.CSV && !l.HasNulls() && len(l.RejectColumns) == 0 &&
		bytes.ContainsAny(raw, "\r\n") && !bytes.Contains(raw, []byte{'"'}):
		// With more columns, rows that run together have too many fields.
		return nil, nil, errors.New("the row has a line break outside quotes; save the file with one kind of line ending")
	case got == want && l.Trailing == 0:
		return cells, nil, nil
	case got > csv.MaxFields:
		return nil, nil, fmt.Errorf("too many fields: the limit is %d columns", codec.MaxColumns)
	}
	values := csv.TrimEmpty(cells, want)
	// Where rows end in a delimiter, an empty last field is that and not a value.
	short := got < want || got == want && want > 0 && len(cells[want-1]) == 0
	if short || got > want+max(l.Trailing, len(l.Spare)) || len(values) > want+len(l.Spare) {
		return nil, nil, wrongLength(l, cells)
	}
	return values, nil, nil
}

// UsualRow reports that a row is sound if it has one cell for each column, as it cannot be the header again.
func UsualRow(l *codec.Layout, row []byte) bool {
	if !l.PlainTable() || l.Trailing > 0 || len(l.Columns) < 2 {
		return false
	}
	last := l.Spelled()[len(l.Columns)-1]
	row = bytes.TrimSuffix(row, []byte{'"'})
	return len(row) < len(last) || string(row[len(row)-len(last):]) != last
}

// SurelyWhole is the fast path before Open, for a row whose cells are not needed
// yet. It counts them without splitting, and gives up on anything unusual.
func SurelyWhole(l *codec.Layout, row []byte) bool {
	if !UsualRow(l, row) {
		return false
	}
	delimiter := []byte{l.DelimiterByte()}
	fields := 1 + bytes.Count(row, delimiter)
	for open := chars.IndexFrom(row, 0, '"'); open < len(row); {
		end := chars.IndexNear(row, open+1, '"') + 1
		if end > len(row) || open > 0 && row[open-1] != delimiter[0] || end < len(row) && row[end] != delimiter[0] {
			return false
		}
		fields -= bytes.Count(row[open:end], delimiter)
		open = chars.IndexFrom(row, end, '"')
	}
	return fields == len(l.Columns)
}

// repeatsHeader reports the row that is left where files were joined end to end.
// Under numbered columns it could as well be data. So could a single word, which is therefore accepted from a file of rejects.
func repeatsHeader(l *codec.Layout, cells [][]byte) bool {
	names := l.Spelled()[:l.OwnColumns()]
	if len(names) == 0 || len(names) == 1 && (l.Format != codec.CSV || len(l.RejectColumns) > 0) {
		return false
	}
	// Backwards, since the first cell may hold the second file's byte order mark.
	for i := len(names) - 1; i > 0; i-- {
		if string(cells[i]) != names[i] {
			return false
		}
	}
	return string(bytes.Trim(cells[0], codec.ByteOrderMark+`"`)) == names[0] &&
		spelling.KindOf(names[len(names)-1]) <= spelling.TextKind
}

// wrongLength is the reason to reject a short or long row. LengthReason reads it back.
func wrongLength(l *codec.Layout, cells [][]byte) error {
	if len(cells) <= len(l.Columns) {
		return fmt.Errorf("too few fields: found %s, expected %d", lengthOf(cells), len(l.Columns)+l.Trailing)
	}
	return fmt.Errorf("too many fields: found %s, expected %d; quote a value that holds %q", lengthOf(cells), len(l.Columns), l.Delimiter)
}

func lengthOf(cells [][]byte) string {
	found := strconv.Itoa(len(cells))
	if width := len(csv.TrimEmpty(cells, 0)); width < len(cells) {
		found += fmt.Sprintf(" (%d up to the last value)", width)
	}
	return found
}

// withoutMargin leaves a row that has a value there whole, as one that is too long.
func withoutMargin(l *codec.Layout, cells [][]byte) ([][]byte, error) {
	margin := min(l.Margin, len(cells))
	if len(csv.TrimEmpty(cells[:margin], 0)) > 0 {
		return cells, fmt.Errorf("too many fields: found %s, expected %d; it has a value to the left of the table, under no name", lengthOf(cells), len(l.Columns))
	}
	return cells[margin:], nil
}

// ErrRepeatsHeader is the reason to reject the row that is left where files were joined.
var ErrRepeatsHeader = errors.New("the row repeats the header; remove it")

// ErrEmptyRecord is the reason to reject a record with nothing in it.
var ErrEmptyRecord = errors.New("the record is empty")

// withFolders puts their values after a row's own. One that is too short stays so.
func withFolders(l *codec.Layout, cells [][]byte) [][]byte {
	for i := 0; i < len(l.Folders) && len(cells) >= l.OwnColumns(); i++ {
		var cell []byte
		if value := l.Folders[i].Value; value != nil {
			cell = append([]byte{}, *value...)
		}
		cells = slices.Insert(cells, l.OwnColumns()+i, cell)
	}
	return cells
}

package fields

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/internal/chars"
	"github.com/slicelane/slicelane/internal/codec/internal/naming"
	"github.com/slicelane/slicelane/internal/codec/rawjson"
	"github.com/slicelane/slicelane/internal/codec/schema"
	"github.com/slicelane/slicelane/internal/codec/spelling"
)

// Field is one of a record's values, without surrounding space. A nested value is JSON.
type Field struct {
	Name  string
	Value []byte
	// Literal says that the value is no text, but a number or the like in JSON.
	Literal bool
}

// Reader reads records as names and values, whatever their format and the job's type. It is for one goroutine.
type Reader struct {
	splitter Splitter
	parser   spelling.Parser
	layout   *codec.Layout
	// All holds the values of the record that was read last, and ID the ID that it has brought from
	// an earlier batch, if any. They are valid until the next Read.
	All []Field
	ID  []byte
}

// NewReader returns a reader with valid options.
func NewReader(o codec.Options) *Reader {
	return &Reader{parser: spelling.NewParser(o)}
}

// Read reads a record. After an error there are no values, but there may be an ID.
func (f *Reader) Read(r *codec.Record) error {
	f.All, f.ID, f.layout = f.All[:0], nil, r.Layout
	cells, text, err := f.splitter.Open(r.Raw, r.Layout)
	if r.Layout.Tabular() {
		if i := slices.Index(r.Layout.RejectColumns, codec.IDColumn); i >= 0 && i < len(f.splitter.Cells) {
			f.ID = bytes.TrimSpace(f.splitter.Cells[i])
		}
	}
	if err == nil && text != nil {
		err = rawjson.Check(text)
	}
	switch {
	case err != nil:
	case text == nil:
		for i, cell := range cells {
			f.All = append(f.All, Field{Name: r.Layout.Column(i), Value: bytes.TrimSpace(cell)})
		}
	case !rawjson.IsObject(text):
		f.addJSON(schema.ValueColumn, bytes.TrimSpace(text))
	default:
		for name, value := range rawjson.Members(text) {
			f.addJSON(string(name), value)
		}
	}
	return err
}

func (f *Reader) addJSON(name string, value []byte) {
	switch {
	case name == codec.IDColumn:
		f.ID = rawjson.TextOf(value)
	case value[0] == '{' || value[0] == '[':
		f.All = append(f.All, Field{name, rawjson.AppendCompact(nil, value), true})
	default:
		f.All = append(f.All, Field{name, bytes.TrimSpace(rawjson.TextOf(value)), value[0] != '"'})
	}
}

// Get returns the first of the fields whose names are most like this one. One that is missing is empty.
func (f *Reader) Get(name string) Field {
	if i := f.find(name); i >= 0 {
		return f.All[i]
	}
	return Field{Name: name}
}

// Has reports whether the record has a field, even an empty one.
func (f *Reader) Has(name string) bool { return f.find(name) >= 0 }

func (f *Reader) find(name string) int {
	i := slices.IndexFunc(f.All, func(field Field) bool { return field.Name == name })
	for like := naming.ByLetters; i < 0 && like > naming.Unlike; like-- {
		i = slices.IndexFunc(f.All, func(field Field) bool { return naming.Likeness(field.Name, name) == like })
	}
	return i
}

// Places returns the numbers of the table's columns that Get would take for some names.
func Places(l *codec.Layout, names []string) (places []int) {
	var header Reader
	for _, name := range slices.Concat(l.Columns, l.Spare) {
		header.All = append(header.All, Field{Name: name})
	}
	for _, name := range names {
		if i := header.find(strings.TrimSpace(name)); i >= 0 {
			places = append(places, i)
		}
	}
	return places
}

// Amount reads a field as a job would read it into a decimal. An empty one is zero.
func (f *Reader) Amount(name string) (amount decimal.Decimal, err error) {
	field := f.Get(name)
	if len(field.Value) == 0 {
		return amount, nil
	}
	p := &f.parser
	p.Literal = field.Literal
	p.Enter(f.layout, field.Name)
	amount, err = p.Decimal(field.Value)
	if err != nil {
		err = fmt.Errorf("%s: %s %w", field.Name, chars.Excerpt(field.Value), err)
	}
	return amount, err
}

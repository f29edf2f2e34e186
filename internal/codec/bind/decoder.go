package bind

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/csv"
	"github.com/slicelane/slicelane/internal/codec/detect"
	"github.com/slicelane/slicelane/internal/codec/fields"
	"github.com/slicelane/slicelane/internal/codec/internal/chars"
	"github.com/slicelane/slicelane/internal/codec/rawjson"
	"github.com/slicelane/slicelane/internal/codec/spelling"
)

// Decoder reads records into values of type T. It is for one goroutine.
//
// A struct's fields are matched to columns or JSON keys by their json tag or
// name, whatever the letter case, spaces, hyphens and underscores. A field is required unless it is a pointer or
// is tagged omitempty or omitzero. A string, number or other single value takes
// a record of one column. Any other type takes the record as JSON.
type Decoder[T any] struct {
	value *T // scratch, so that no record's value moves to the heap
	filler
}

// filler reads records into a target, by its shape.
type filler struct {
	target reflect.Value
	shape  *shape
	parser parser
	writer fields.Writer

	layout  *codec.Layout // the one that columns is for
	columns []int         // each field's column, or -1
	values  [][]byte
	ranks   []int
}

// NewDecoder returns a Decoder, or an error if o is wrong or no record can fill a T.
func NewDecoder[T any](o codec.Options) (*Decoder[T], error) {
	if err := detect.Validate(o); err != nil {
		return nil, err
	}
	shape, err := shapeOf(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	value := new(T)
	return &Decoder[T]{value, newFiller(reflect.ValueOf(value).Elem(), shape, o)}, nil
}

func newFiller(target reflect.Value, s *shape, o codec.Options) filler {
	return filler{
		target: target, shape: s, parser: parser{Parser: spelling.NewParser(o)},
		values: make([][]byte, len(s.fields)), ranks: make([]int, len(s.fields)),
	}
}

// Check reports a table that lacks a required column, and lists the columns
// found. A layout with no columns passes: its records are checked one by one.
func (d *filler) Check(l *codec.Layout) error {
	if l == nil || len(l.Columns) == 0 {
		return nil
	}
	if d.shape.single != nil && l.Tabular() && len(l.Columns) > 1 {
		return fmt.Errorf("the job takes one value a record, and the columns found are %s; for whole lines, give --format lines",
			chars.QuoteAll(l.Columns))
	}
	columns := make([]int, len(d.shape.fields))
	var missing []string
	for i, f := range d.shape.fields {
		column, err := l.Find(f.name)
		if column < 0 && err == nil && f.alias != "" {
			column, err = l.Find(f.alias)
		}
		if err != nil {
			return err
		}
		columns[i] = column
		if column < 0 && f.required {
			missing = append(missing, f.name)
		}
	}
	if missing != nil {
		return l.Missing(missing...)
	}
	d.layout, d.columns = l, columns
	return nil
}

// Decode reads one record. An error is the reason to reject it.
// A Row shares the record's memory; any other value does not.
func (d *Decoder[T]) Decode(r codec.Record) (T, error) {
	var zero T
	*d.value = zero
	if err := d.decode(r); err != nil {
		return zero, err
	}
	return *d.value, nil
}

// DecodeCells reads an object that outfile.Format.Objects has made of a row, as that row would be read.
func (d *Decoder[T]) DecodeCells(object []byte) (T, error) {
	if !rawjson.IsObject(object) { // from a slice that is not done, which is no table yet
		return d.Decode(codec.Record{Raw: object})
	}
	var cells [][]byte
	var columns []string
	for name, value := range rawjson.Members(object) {
		columns, cells = append(columns, string(name)), append(cells, rawjson.TextOf(value))
	}
	l := d.layout
	if l == nil || !slices.Equal(l.Columns, columns) {
		l = &codec.Layout{Format: codec.CSV, Columns: columns}
	}
	row := csv.AppendRow(nil, cells, ',', false)
	return d.Decode(codec.Record{Raw: row[:len(row)-1], Layout: l})
}

func (d *Decoder[T]) decode(r codec.Record) error {
	if row, ok := any(d.value).(*Row); ok && fields.SurelyWhole(r.Layout, r.Raw) {
		row.text, row.layout = r.Raw, r.Layout
		return nil
	}
	cells, text, err := d.writer.Open(r.Raw, r.Layout)
	var compact bool
	if err == nil && text != nil {
		compact, err = rawjson.Inspect(text)
	}
	if err != nil {
		return err
	}
	switch v := any(d.value).(type) {
	case *Row:
		switch {
		case text == nil:
			*v = Row{text: r.Raw, layout: r.Layout}
		case r.Layout.Tabular():
			*v = Row{text: bytes.Clone(text)} // it may lie in the splitter's memory
		default:
			*v = Row{text: text, compact: compact}
		}
		return nil
	case *json.RawMessage:
		if text == nil {
			*v = d.writer.AppendObject(make([]byte, 0, 2*len(r.Raw)+16), cells, r.Layout)
		} else {
			*v = rawjson.AppendCompact(make([]byte, 0, len(text)), text)
		}
		return nil
	}
	d.parser.enter(r.Layout)
	switch {
	case text != nil:
		return d.fromJSON(text)
	case d.shape.fields == nil && d.shape.single == nil:
		return rawjson.Unmarshal(d.writer.AppendObject(nil, cells, r.Layout), d.value)
	}
	return d.fromCells(cells, r.Layout)
}

func (d *filler) fromCells(cells [][]byte, l *codec.Layout) error {
	if d.layout != l {
		if err := d.Check(l); err != nil {
			return err
		}
	}
	if len(l.Columns) == 0 {
		return fields.ErrEmptyRecord
	}
	if d.shape.single != nil {
		d.parser.Column = l.Columns[0]
		return d.shape.single.setCell(&d.parser, d.target, cells[0])
	}
	for i, column := range d.columns {
		if column < 0 {
			continue
		}
		f := &d.shape.fields[i]
		d.parser.Column = l.Columns[column]
		if cells[column] == nil && f.required && f.in(d.target).Kind() == reflect.String {
			return fmt.Errorf("%s: the value is null", l.Columns[column])
		}
		if err := f.setCell(&d.parser, f.in(d.target), cells[column]); err != nil {
			return fmt.Errorf("%s: %w", l.Columns[column], err)
		}
	}
	return nil
}

func (d *filler) fromJSON(text []byte) error {
	switch {
	case d.shape.single != nil:
		return d.shape.single.setJSON(&d.parser, d.target, bytes.TrimSpace(text))
	case d.shape.fields == nil:
		return rawjson.Unmarshal(text, d.target.Addr().Interface())
	case !rawjson.IsObject(text):
		return errors.New("the record is not a JSON object")
	}
	if len(d.shape.fields) == 0 {
		return nil
	}
	clear(d.ranks)
	for name, value := range rawjson.Members(text) {
		i, rank := d.shape.match(name)
		if rank > d.ranks[i] {
			d.values[i], d.ranks[i] = value, rank
		} else if rank > 0 && rank == d.ranks[i] {
			d.values[i] = nil
		}
	}
	for i := range d.shape.fields {
		switch f := &d.shape.fields[i]; {
		case d.ranks[i] == 0 && f.required:
			return fmt.Errorf("%s: the key is missing", f.name)
		case d.ranks[i] == 0:
		case d.values[i] == nil:
			return fmt.Errorf("%s: the key appears twice", f.name)
		default:
			d.parser.Column = f.name
			if err := f.setJSON(&d.parser, f.in(d.target), d.values[i]); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
		}
	}
	return nil
}

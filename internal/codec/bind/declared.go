package bind

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/rawjson"
	"github.com/slicelane/slicelane/internal/codec/schema"
)

// Declared reads records for a handler in another language, which has declared its fields. It fills a struct as a Decoder
// does, whose fields are strings that each get their value as JSON, in the one spelling that internal/transport/process/doc.go gives its type.
// It is for one goroutine.
type Declared struct{ filler }

// NewDeclared returns one for fields and options that have been checked.
func NewDeclared(declared []schema.Field, o codec.Options) *Declared {
	s, members := &shape{fields: make([]field, len(declared))}, make([]reflect.StructField, len(declared))
	for i, f := range declared {
		members[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: reflect.TypeFor[string]()}
		s.fields[i] = declaredField(f, o)
		s.fields[i].path = []int{i}
	}
	s.index()
	return &Declared{newFiller(reflect.New(reflect.StructOf(members)).Elem(), s, o)}
}

// Append appends a record as an object with the declared names. An error is the reason to reject it.
func (d *Declared) Append(dst []byte, r *codec.Record) ([]byte, error) {
	cells, text, err := d.writer.Open(r.Raw, r.Layout)
	if err == nil && text != nil {
		err = rawjson.Check(text)
	}
	if err != nil {
		return dst, err
	}
	d.parser.enter(r.Layout)
	if text != nil {
		return d.appendObject(dst, text)
	}
	d.target.SetZero()
	clear(d.ranks)
	if err := d.fromCells(cells, r.Layout); err != nil {
		return dst, err
	}
	return d.appendFilled(dst), nil
}

func (d *Declared) appendObject(dst, text []byte) ([]byte, error) {
	d.target.SetZero()
	if err := d.fromJSON(text); err != nil {
		return dst, err
	}
	return d.appendFilled(dst), nil
}

// appendFilled leaves out a field that is missing or empty, so that it gets its default. One that is null stays so.
func (d *Declared) appendFilled(dst []byte) []byte {
	dst = append(dst, '{')
	for i := range d.shape.fields {
		value := d.target.Field(i).String()
		if value == "" && d.ranks[i] > 0 && d.values[i][0] == 'n' {
			value = "null"
		}
		if value != "" {
			dst = append(append(append(rawjson.AppendString(dst, d.shape.fields[i].name), ':'), value...), ',')
		}
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), '}')
}

// A speller appends a value as JSON.
type speller func(p *parser, dst, text []byte) ([]byte, error)

func (spell speller) set(p *parser, v reflect.Value, text []byte) error {
	var buffer [64]byte
	spelt, err := spell(p, buffer[:0], text)
	v.SetString(string(spelt))
	return err
}

func declaredField(f schema.Field, o codec.Options) field {
	made := field{name: f.Name, required: !f.Optional}
	switch f.Type.Kind {
	case schema.String, schema.JSONText:
		made.setter = setter{text: speller(spellString).set, verbatim: true}
	case schema.List:
		made.setter = setter{json: true, nested: spellList(declaredField(f.Of[0], o)).set}
	case schema.Map:
		made.setter = setter{json: true, nested: spellMap(declaredField(f.Of[0], o), declaredField(f.Of[1], o)).set}
	case schema.Struct:
		made.setter = setter{json: true, nested: spellStruct(NewDeclared(f.Of, o)).set}
	case schema.JSON, "":
		made.setter = setter{text: speller(spellString).set, verbatim: true, json: true, nested: speller(spellJSON).set}
	default:
		made.setter = setter{text: scalarSpeller(f.Type).set, verbatim: f.Type.Kind == schema.Bytes}
	}
	return made
}

// appendInner appends an element of a list or a map.
func (f *field) appendInner(p *parser, dst, value []byte) ([]byte, error) {
	var spelt string
	err := f.setJSON(p, reflect.ValueOf(&spelt).Elem(), value)
	return append(dst, cmp.Or(spelt, "null")...), err
}

func spellList(element field) speller {
	return func(p *parser, dst, text []byte) (_ []byte, err error) {
		if text[0] != '[' {
			return dst, errors.New("the value is not a list; write it as JSON, like [1, 2]")
		}
		dst = append(dst, '[')
		n := 0
		for value := range rawjson.Elements(text) {
			n++
			dst, err = element.appendInner(p, dst, value)
			if err != nil {
				return dst, fmt.Errorf("element %d: %w", n, err)
			}
			dst = append(dst, ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), ']'), nil
	}
}

var errNoObject = errors.New("the value is not a JSON object")

func spellMap(keys, values field) speller {
	return func(p *parser, dst, text []byte) ([]byte, error) {
		if !rawjson.IsObject(text) {
			return dst, errNoObject
		}
		dst = append(dst, '{')
		for name, value := range rawjson.Members(text) {
			key, err := keys.appendInner(p, nil, rawjson.AppendString(nil, name))
			if err == nil {
				dst, err = values.appendInner(p, append(rawjson.AppendString(dst, rawjson.TextOf(key)), ':'), value)
			}
			if err != nil {
				return dst, fmt.Errorf("%s: %w", name, err)
			}
			dst = append(dst, ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), '}'), nil
	}
}

func spellStruct(inner *Declared) speller {
	return func(p *parser, dst, text []byte) ([]byte, error) {
		if !rawjson.IsObject(text) {
			return dst, errNoObject
		}
		inner.parser.Parser, inner.parser.types = p.Parser, p.types
		if column := schema.Find(p.types, p.Column); column.Type.Kind == schema.Struct {
			inner.parser.types = column.Of
		}
		return inner.appendObject(dst, text)
	}
}

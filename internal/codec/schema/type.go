package schema

import (
	"fmt"
	"strings"
	"time"
)

// Kind is a type without its size.
type Kind string

// The kinds. In JSON, those from Bytes to Interval are strings.
const (
	Boolean Kind = "boolean"
	Integer Kind = "integer"
	Double  Kind = "double"
	Decimal Kind = "decimal"
	// Number is for a language that has one type for all of those three.
	Number Kind = "number"
	String Kind = "string"

	Bytes     Kind = "bytes" // in base64
	Date      Kind = "date"
	Time      Kind = "time"
	Timestamp Kind = "timestamp"
	UUID      Kind = "uuid"
	// JSONText is a string that holds JSON, and Interval is Parquet's 12 bytes of months, days and milliseconds.
	JSONText Kind = "json_text"
	Interval Kind = "interval"

	List   Kind = "list"
	Struct Kind = "struct"
	Map    Kind = "map"
	// JSON is a value's own text, and so can hold any.
	JSON Kind = "json"
)

// Type is that of a value, but for what a list, a struct or a map holds. The zero Type is not known.
type Type struct {
	Kind Kind
	// Size is the bits of a small Integer or Double, the digits of a Decimal, or the fixed length of Bytes. 0 leaves it open.
	Size int
	// Scale is the digits after the point, of a Decimal with a Size.
	Scale    int
	Unsigned bool
	// Unit is what a Time or a Timestamp counts, or 0 if that is open. Local says that it has no time zone.
	Unit  time.Duration
	Local bool
}

// Limits on a Decimal's digits: most readers take no more than DecimalDigits, and Arrow no more than MaxDecimalDigits.
const (
	DecimalDigits    = 38
	MaxDecimalDigits = 76
)

// named holds the types whose names have no numbers in brackets.
var named = func() map[string]Type {
	all := map[string]Type{
		"": {}, "float": {Kind: Double, Size: 32}, "uint64": {Kind: Integer, Unsigned: true},
	}
	for _, kind := range []Kind{Boolean, Integer, Double, Decimal, Number, String, Bytes, Date, UUID, JSONText, Interval, List, Struct, Map, JSON} {
		all[string(kind)] = Type{Kind: kind}
	}
	for _, bits := range []int{8, 16, 32} {
		all[fmt.Sprint("int", bits)] = Type{Kind: Integer, Size: bits}
		all[fmt.Sprint("uint", bits)] = Type{Kind: Integer, Size: bits, Unsigned: true}
	}
	for suffix, unit := range map[string]time.Duration{"": 0, "(ms)": time.Millisecond, "(us)": time.Microsecond, "(ns)": time.Nanosecond} {
		all["timestamp"+suffix], all["local_timestamp"+suffix] = Type{Kind: Timestamp, Unit: unit}, Type{Kind: Timestamp, Unit: unit, Local: true}
		all["utc_time"+suffix], all["time"+suffix] = Type{Kind: Time, Unit: unit}, Type{Kind: Time, Unit: unit, Local: true}
	}
	return all
}()

func (t Type) String() string {
	switch {
	case t.Kind == Decimal && t.Size > 0:
		return fmt.Sprintf("decimal(%d,%d)", t.Size, t.Scale)
	case t.Kind == Bytes && t.Size > 0:
		return fmt.Sprintf("bytes(%d)", t.Size)
	}
	for name, other := range named {
		if other == t {
			return name
		}
	}
	return string(t.Kind)
}

// MarshalText gives the name that internal/transport/process/doc.go lists.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Type) UnmarshalText(text []byte) error {
	name := strings.ReplaceAll(string(text), " ", "")
	if known, ok := named[name]; ok {
		*t = known
		return nil
	}
	*t = Type{Kind: Decimal}
	if _, err := fmt.Sscanf(name, "decimal(%d,%d)", &t.Size, &t.Scale); err == nil && t.Size > 0 && t.Size <= MaxDecimalDigits && t.Scale >= 0 && t.Scale <= t.Size {
		return nil
	}
	*t = Type{Kind: Bytes}
	if _, err := fmt.Sscanf(name, "bytes(%d)", &t.Size); err == nil && t.Size > 0 {
		return nil
	}
	return fmt.Errorf("%q is no type: give one such as string, integer, double, decimal, decimal(12,2), boolean, date or timestamp", text)
}

func (t Type) isNumeric() bool { return t.Kind == Integer || t.Kind == Double || t.Kind == Decimal }

// Field is a column, or a part of one, with its type.
type Field struct {
	Name string `json:"name,omitempty"`
	Type Type   `json:"type,omitzero"`
	// Of holds a list's element, a map's key and value, or a struct's fields.
	Of []Field `json:"of,omitempty"`
	// Optional says that a record may lack it. Any column of an output may be null.
	Optional bool `json:"optional,omitempty"`
}

// Check reports a field that lacks what its kind must hold.
func (f *Field) Check() error {
	if want, has := map[Kind]int{List: 1, Map: 2}[f.Type.Kind]; has && len(f.Of) != want {
		return fmt.Errorf("%s: a %s is of %d types, and not of %d", f.Name, f.Type, want, len(f.Of))
	}
	for i := range f.Of {
		if err := f.Of[i].Check(); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return nil
}

// TextFields returns columns of strings.
func TextFields(names []string) []Field {
	fields := make([]Field, len(names))
	for i, name := range names {
		fields[i] = Field{Name: name, Type: Type{Kind: String}}
	}
	return fields
}

// Find returns the field with exactly that name, or the zero Field.
func Find(fields []Field, name string) Field {
	for _, f := range fields {
		if f.Name == name {
			return f
		}
	}
	return Field{}
}

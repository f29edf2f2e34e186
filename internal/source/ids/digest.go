package ids

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/spelling"
	"github.com/slicelane/slicelane/internal/state"
)

// Digester makes the digests by which the check for repeats knows records. It is for one goroutine.
//
// They stay the same when a file is converted, or opened and saved in a spreadsheet. That errs on the side
// of taking two records for one, which only makes a batch ask. So they would not do as IDs or as keys.
type Digester struct {
	*maker
	dates [2]spelling.Parser
}

// Digests are a record's. Either is enough to know it again.
type Digests struct {
	// All is of all its values. Taken is of those that the job reads and of its --id, or the same if there are none.
	All, Taken uint64
}

// NewDigester returns one for a batch's records. takes may be nil.
func NewDigester(b *state.Batch, takes func(column string) bool) *Digester {
	d := &Digester{maker: newMaker(b, takes)}
	d.dates[0], d.dates[1] = spelling.NewParser(codec.Options{Dates: "dmy"}), spelling.NewParser(codec.Options{Dates: "mdy"})
	return d
}

// Digest adds up those of the values, so that their order does not matter.
func (d *Digester) Digest(r *codec.Record) (sums Digests) {
	if d.fields.Read(r) != nil {
		sum := xxhash.Sum64(r.Raw)
		return Digests{sum, sum}
	}
	for _, field := range d.fields.All {
		if len(field.Value) == 0 {
			continue
		}
		d.text = append(append(d.text[:0], strings.ToLower(field.Name)...), 0)
		d.text = d.appendLoosely(d.text, field.Value)
		sum := xxhash.Sum64(d.text)
		sums.All += sum
		if d.isRead(field.Name) || d.isInID(field.Name) {
			sums.Taken += sum
		}
	}
	sums.Taken = cmp.Or(sums.Taken, sums.All)
	return sums
}

// BringsID reports whether the last record has one from an earlier batch, as a row in a file of rejects does.
func (d *Digester) BringsID() bool { return len(d.fields.ID) > 0 }

// appendLoosely drops what a spreadsheet may change: letter case, a number's plus sign and zeros, how a date is spelled, and its seconds.
func (d *Digester) appendLoosely(dst, value []byte) []byte {
	if t, isDate := d.dateOf(value); isDate {
		year, month, day := t.Date()
		a, b := byte(month), byte(day) // either may come first
		return append(dst, byte(year%100), min(a, b), max(a, b), byte(t.Hour()), byte(t.Minute()), 0)
	}
	for _, c := range bytes.TrimLeft(plainly(bytes.TrimPrefix(value, []byte("+"))), "0") {
		if c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

func (d *Digester) dateOf(value []byte) (t time.Time, isDate bool) {
	if !mayBeDate(value) {
		return t, false
	}
	t, err := d.dates[0].Time(value)
	if err != nil {
		t, err = d.dates[1].Time(value)
	}
	return t, err == nil
}

// mayBeDate spares most values the parser.
func mayBeDate(value []byte) bool {
	const longest = len("2026-12-31T23:59:59.123456789+01:00")
	if len(value) > longest || value[0] < '0' || value[0] > '9' {
		return false
	}
	return bytes.Count(value, []byte("-"))+bytes.Count(value, []byte("/"))+bytes.Count(value, []byte(".")) >= 2
}

// Memory names what --once knows a batch's records by, if that is their values.
func Memory(s *state.Settings) string {
	if !s.Once {
		return ""
	}
	return strings.ToLower(strings.Join(namesOf(s), "\n"))
}

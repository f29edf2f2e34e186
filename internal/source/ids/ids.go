package ids

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/fields"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/state"
)

// Identity is what a record is known by.
type Identity struct {
	// ID is empty if the record has none that can be trusted.
	ID string
	// Contents is set under --once.
	Contents state.Contents
	// Err is the reason to reject a record that cannot be identified.
	Err error
}

// Of returns the identity of each of a batch's records. takes may be nil, and only matters to their Contents.
func Of(b *state.Batch, records []codec.Record, takes func(column string) bool) []Identity {
	all := make([]Identity, len(records))
	if !b.Settings.Identified() {
		numberAll(all, b.ID, records)
		return all
	}
	m := newMaker(b, takes)
	for i := range records {
		all[i] = m.identify(&records[i])
	}
	return all
}

// Numbered returns the ID of a record in a batch without --id or --once.
func Numbered(b *state.Batch, number int64) string { return b.ID + "." + strconv.FormatInt(number, 10) }

// numberAll makes the IDs share one string, which saves an allocation a record.
func numberAll(all []Identity, batchID string, records []codec.Record) {
	text, ends := make([]byte, 0, len(records)*(len(batchID)+10)), make([]int, len(records))
	for i := range records {
		text = strconv.AppendInt(append(append(text, batchID...), '.'), records[i].Number, 10)
		ends[i] = len(text)
	}
	shared, start := string(text), 0
	for i, end := range ends {
		all[i].ID, start = shared[start:end], end
	}
}

// Columns returns the names in --id that are no parameters.
func Columns(s *state.Settings) []string {
	return slices.DeleteFunc(slices.Clone(s.ID), func(name string) bool {
		_, isParam := s.Params[strings.TrimSpace(name)]
		return isParam
	})
}

// ShareMemory reports whether two batches of a job skip each other's records.
func ShareMemory(a, b *state.Settings) bool {
	return a.Once && b.Once && SameNames(a, b)
}

// SameNames reports whether two batches have the same --id.
func SameNames(a, b *state.Settings) bool {
	return slices.EqualFunc(namesOf(a), namesOf(b), strings.EqualFold)
}

// namesOf returns those of --id, sorted so that their order on a command line does not matter.
func namesOf(s *state.Settings) (names []string) {
	for _, name := range s.ID {
		names = append(names, strings.TrimSpace(name))
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return slices.CompactFunc(names, strings.EqualFold)
}

// FromValues returns the ID of the batch's record that has these values in its Columns.
func FromValues(b *state.Batch, values []string) (string, error) {
	m, columns := newMaker(b, nil), Columns(&b.Settings)
	if len(values) != len(columns) {
		return "", fault.Usagef("the IDs of batch %s come from %s: give a value for each, with commas between", b.ID, strings.Join(columns, ", "))
	}
	for i, column := range columns {
		m.fields.All = append(m.fields.All, fields.Field{Name: column, Value: bytes.TrimSpace([]byte(values[i]))})
	}
	return m.fromColumns()
}

// hashLength is that of the text after the job's name and a dot.
const hashLength = 26

// IsOf reports whether text is an ID that the job's records have in every batch.
func IsOf(job, text string) bool {
	hash, ok := strings.CutPrefix(text, job+".")
	if !ok || len(hash) != hashLength {
		return false
	}
	_, err := phrase.Alphabet.DecodeString(hash)
	return err == nil
}

type maker struct {
	job      string
	settings *state.Settings
	names    []string
	fields   *fields.Reader
	text     []byte
	// takes is the job's, isTaken has its answers, and some is room for the values that it takes.
	takes   func(column string) bool
	isTaken map[string]bool
	some    []fields.Field
}

func newMaker(b *state.Batch, takes func(column string) bool) *maker {
	return &maker{
		job: b.Job, settings: &b.Settings, names: namesOf(&b.Settings), fields: fields.NewReader(b.Settings.Reading),
		takes: takes, isTaken: map[string]bool{},
	}
}

func (m *maker) identify(r *codec.Record) (is Identity) {
	switch is.Err = m.fields.Read(r); {
	case IsOf(m.job, string(m.fields.ID)):
		is.ID = string(m.fields.ID)
		if own, err := m.fromColumns(); len(m.names) > 0 && is.Err == nil && err == nil && own != is.ID {
			is.Err = errors.New("its --id values do not fit its slicelane_id: put them back as they were or, if they were wrong, empty the slicelane_id")
		}
	case len(m.names) > 0 && is.Err == nil: // in a broken row, a column may hold its neighbour's value
		is.ID, is.Err = m.fromColumns()
	case len(m.names) > 0:
	case len(m.fields.ID) > 0: // another job's
		is.ID = m.hash(append([]byte("i"), m.fields.ID...), 0)
	default:
		is.ID = m.fromPlace(r)
	}
	if m.settings.Once && is.Err == nil {
		is.Contents = m.contents(m.taken())
	}
	return is
}

func (m *maker) fromColumns() (string, error) {
	m.text = append(m.text[:0], 'v')
	for _, name := range m.names {
		value := m.fields.Get(name).Value
		if param, ok := m.settings.Params[name]; ok {
			value = bytes.TrimSpace([]byte(param))
		}
		if len(value) == 0 {
			return "", fmt.Errorf("%s: the record's ID comes from this value, and it is empty or missing", name)
		}
		m.text = appendSized(m.text, value)
	}
	return m.hash(m.text, 2), nil
}

// fromPlace goes by the line, which no input flag can shift. Only JSON can have several records on one.
func (m *maker) fromPlace(r *codec.Record) string {
	place := r.Line
	if r.Layout.SharesLines() {
		place = r.Number - r.Layout.Before
	}
	m.text = binary.BigEndian.AppendUint64(appendSized(append(m.text[:0], 'p'), []byte(r.Layout.Digest)), uint64(place))
	return m.hash(m.text, 1)
}

// hash begins with a hash of text without its last bytes. So the IDs of references that follow
// each other sort together, and an index of them is written a page at a time and not all over.
func (m *maker) hash(text []byte, last int) string {
	named := append(appendSized(make([]byte, 0, 128), []byte(m.job)), text...)
	near, own := sha256.Sum256(named[:len(named)-last]), sha256.Sum256(named)
	return m.job + "." + phrase.Alphabet.EncodeToString(append(near[:4:4], own[4:16]...))
}

// plainly spells 10.50 and 10,5 alike, as a spreadsheet may turn one into the other. Three digits after the mark may be thousands, and stay.
func plainly(value []byte) []byte {
	const digits = "0123456789"
	mark := bytes.TrimLeft(bytes.TrimPrefix(value, []byte("-")), digits)
	if len(mark) < 2 || len(mark) == 4 || mark[0] != '.' && mark[0] != ',' || len(bytes.TrimLeft(mark[1:], digits)) > 0 {
		return value
	}
	whole, fraction := value[:len(value)-len(mark)], bytes.TrimRight(mark[1:], "0")
	if len(fraction) == 0 {
		return whole
	}
	return slices.Concat(whole, []byte("."), fraction)
}

func appendSized(dst, value []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

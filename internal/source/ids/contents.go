package ids

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/fields"
	"github.com/slicelane/slicelane/internal/codec/rawjson"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/state"
)

// What --once keeps of a record that it has done, to tell a repeat from another record with the same ID.

const (
	digestLength = 16
	// maxExcerpt is what the column in sqltx's table holds.
	maxExcerpt = 255
	// An excerpt has a value itself if that is as short as a currency's code, or is a number that is too short for a card's.
	maxCode, maxNumber = 3, 14
)

// contents is the same for a record in any format, with its columns in any order and letter case.
// The digest of all its values comes first, which is all that earlier releases have stored.
func (m *maker) contents(taken []fields.Field) (c state.Contents) {
	c.Digest = m.digest(m.fields.All)
	if len(taken) < len(m.fields.All) {
		c.Digest += m.digest(taken)
	}
	c.Excerpt = m.excerpt(taken)
	return c
}

// taken returns the values that the job reads, or else all.
func (m *maker) taken() []fields.Field {
	if m.takes == nil {
		return m.fields.All
	}
	m.some = m.some[:0]
	for _, field := range m.fields.All {
		if m.isRead(field.Name) {
			m.some = append(m.some, field)
		}
	}
	return m.some
}

// isRead reports a column whose value the job gets, or that is added up.
func (m *maker) isRead(column string) bool {
	if m.takes == nil {
		return true
	}
	isTaken, known := m.isTaken[column]
	if !known {
		isTaken = m.takes(column) || m.isSummed(column)
		m.isTaken[column] = isTaken
	}
	return isTaken
}

func (m *maker) isInID(column string) bool {
	return slices.ContainsFunc(m.names, func(name string) bool { return strings.EqualFold(name, column) })
}

func (m *maker) isSummed(column string) bool {
	for _, c := range m.settings.Summed() {
		if m.fields.Get(c.Column).Name == column || c.By != "" && m.fields.Get(c.By).Name == column {
			return true
		}
	}
	return false
}

func (m *maker) digest(values []fields.Field) string {
	var pairs [][]byte
	m.text = m.text[:0]
	for _, field := range values {
		if start := len(m.text); len(field.Value) > 0 {
			m.text = appendSized(appendSized(m.text, []byte(strings.ToLower(field.Name))), plainly(field.Value))
			pairs = append(pairs, m.text[start:])
		}
	}
	slices.SortFunc(pairs, bytes.Compare)
	sum := sha256.Sum256(bytes.Join(pairs, nil))
	return phrase.Alphabet.EncodeToString(sum[:10])
}

// excerpt is a JSON list of names and values, as many as fit, with those that can be read first. It leaves out those of --id.
func (m *maker) excerpt(values []fields.Field) string {
	m.text = append(m.text[:0], '[')
	for _, readable := range []bool{true, false} {
		for _, field := range values {
			if m.isInID(field.Name) || isReadable(field.Value) != readable {
				continue
			}
			before := len(m.text)
			m.text = append(rawjson.AppendString(m.text, field.Name), ',')
			m.text = append(rawjson.AppendString(m.text, kept(field.Value)), ',')
			if len(m.text) > maxExcerpt {
				m.text = m.text[:before]
			}
		}
	}
	return strings.ToValidUTF8(string(bytes.TrimSuffix(m.text, []byte(","))), "?") + "]" // or a database would refuse it
}

func isReadable(value []byte) bool {
	return len(value) <= maxCode || len(value) <= maxNumber && !bytes.ContainsFunc(value, unicode.IsLetter)
}

// kept returns a value as an excerpt has it. An ID is remembered for over a year, so names and accounts are only digests.
func kept(value []byte) string {
	if isReadable(value) {
		return string(value)
	}
	sum := sha256.Sum256(plainly(value))
	return digestMark + phrase.Alphabet.EncodeToString(sum[:5])[:5]
}

// digestMark has a letter, and so begins no value that is kept itself.
const digestMark = "h:"

// Repeats reports whether a record has the contents of an earlier one: in all their values, or in those that the job reads.
func (is *Identity) Repeats(earlier state.Contents) bool {
	for mine := range slices.Chunk([]byte(is.Contents.Digest), digestLength) {
		for theirs := range slices.Chunk([]byte(earlier.Digest), digestLength) {
			if bytes.Equal(mine, theirs) {
				return true
			}
		}
	}
	return false
}

// Changes says how a record differs from an earlier one with its ID, as far as that is known.
func Changes(s *state.Settings, r *codec.Record, earlier state.Contents) string {
	var excerpt, changes []string
	if earlier.Excerpt == "" && r.Layout != nil && r.Layout.Sheet != "" {
		return "if that was before the upgrade, only the spelling of the workbook's dates or numbers may have changed"
	}
	row := fields.NewReader(s.Reading)
	if json.Unmarshal([]byte(earlier.Excerpt), &excerpt) != nil || row.Read(r) != nil {
		return ""
	}
	for i := 0; i+1 < len(excerpt); i += 2 {
		name, was := excerpt[i], excerpt[i+1]
		switch is := row.Get(name).Value; {
		case bytes.Equal(plainly([]byte(was)), plainly([]byte(kept(is)))):
		case isReadable([]byte(was)):
			changes = append(changes, fmt.Sprintf("%s was %q, and is %.60q", name, was, is))
		default:
			changes = append(changes, fmt.Sprintf("%s had another value, and is %.60q", name, is))
		}
	}
	return strings.Join(changes, "; ")
}

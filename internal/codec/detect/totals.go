package detect

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/fields"
	"github.com/slicelane/slicelane/internal/codec/scan"
	"github.com/slicelane/slicelane/internal/codec/spelling"
)

// TailSize is how much of the end of a file's text FindTotals needs.
const TailSize = 256 << 10

// maxNotes is the most lines under a row of totals, such as its source and its date.
const maxNotes = 20

// Totals is a row at the end of a table that sums it up, and whatever else was found there that is no record.
type Totals struct {
	Row string
	// Lines counts those from it to the end, as --trailer does. It is 0 if there is no such row.
	Lines int
	// Among is such a row with records under it, as a subtotal has, so that no trailer can set it aside.
	Among string
	// Header is that of a second table.
	Header string
}

const totalWords = `((grand|sub)[ -]?)?(totals?|sum)|trailer|eof|totale|totaal|totalt|total g[eé]n[eé]ral|total general|total geral|` +
	`(gesamt|end)?summe|(ins)?gesamt|gesamtergebnis|итого|всего|合計|合计|总计|総計|합계`

var (
	// totalLabel says by itself that a row is no record. mentionsTotal might be a name, as Total Energies is.
	totalLabel    = regexp.MustCompile(`(?i)^[ *=-]*(` + totalWords + `)[ *=:-]*$`)
	mentionsTotal = regexp.MustCompile(`(?i)(^|\PL)(` + totalWords + `)(\PL|$)`)
	figureLabel   = regexp.MustCompile(`(?i)^(average|avg|mean|median|count|min(imum)?|max(imum)?|vat|tax|mwst)\.?:?( [(\d].*)?$`)
)

// LabelsTotals reports whether a row's first value is a label such as Total.
func LabelsTotals(row []fields.Field) bool {
	first := slices.IndexFunc(row, func(f fields.Field) bool { return len(f.Value) > 0 })
	return first >= 0 && totalLabel.Match(row[first].Value)
}

// FindTotals looks for a row of totals in the end of a table's text, trailer included. tail begins at an offset of that text.
func FindTotals(tail []byte, offset int64, l *codec.Layout, o codec.Options) Totals {
	if l.Format != codec.CSV && l.Format != codec.Fixed || l.RejectColumns != nil || l.OwnColumns() == 0 {
		return Totals{}
	}
	whole := offset <= l.Start.Offset
	if whole {
		tail = tail[min(l.Start.Offset-offset, int64(len(tail))):]
	}
	rows := lastRows(tail, whole, l)
	readCells(rows, l, o)
	last, among := findSummaries(rows, l.OwnColumns(), whole)
	if among < 0 && whole && len(rows) > 2 && rows[0].mentions() { // it may sum up those below
		turned := append(slices.Clone(rows[1:]), rows[0], rows[1])
		if _, i := findSummaries(turned, l.OwnColumns(), whole); i == len(rows)-1 {
			among = 0
		}
	}
	var found Totals
	if last >= 0 {
		found.Row, found.Lines = string(rows[last].raw), countLines(rows[last:])
	}
	if among >= 0 && countLines(rows[among:]) > l.Trailer {
		found.Among = string(rows[among].raw)
	}
	if i := findSecondHeader(rows, l); i >= 0 && countLines(rows[i:]) > max(l.Trailer, found.Lines) {
		found.Header = string(rows[i].raw)
	}
	return found
}

// findSummaries returns the row of totals that has only notes and other totals under it, and the first that has records.
// Either is -1 if there is none.
func findSummaries(rows []tableRow, width int, whole bool) (last, among int) {
	above := tally{columns: make([]columnTally, width), whole: whole}
	last, among = -1, -1
	proven := -1 // the first from last on
	for i, row := range rows {
		verdict := above.judge(row)
		isNote := last >= 0 && verdict == noTotals && above.takesForNote(row)
		if last >= 0 && (verdict == noTotals && !isNote || i-last > maxNotes) {
			if among < 0 {
				among = proven
			}
			last, proven = -1, -1
		}
		if last < 0 && verdict != noTotals {
			last = i
		}
		if proven < 0 && verdict == provenTotals {
			proven = i
		}
		above.add(row, verdict, isNote)
	}
	return last, among
}

func countLines(rows []tableRow) (lines int) {
	for _, row := range rows {
		lines += len(slices.DeleteFunc(bytes.FieldsFunc(row.raw, func(r rune) bool { return r == '\r' || r == '\n' }), BlankLine))
	}
	return lines
}

// lastRows splits the end of a text. Unless that is whole it may begin inside quotes, and then a later line is tried.
func lastRows(tail []byte, whole bool, l *codec.Layout) (rows []tableRow) {
	const tries = 20
	for range tries {
		if !whole {
			_, tail, _ = bytes.Cut(tail, []byte{l.Newline()})
		}
		s := scan.OfHead(tail, l, codec.Position{}, nil)
		rows = rows[:0]
		for next := int64(0); s.Scan(); next = s.End().Line {
			rows = append(rows, tableRow{raw: s.Raw(), afterGap: s.Start().Line > next})
		}
		if s.Err() == nil {
			return rows
		}
		if whole {
			break
		}
	}
	return nil
}

// tableRow has no cells if it is a rule of dashes or does not fit the table.
type tableRow struct {
	raw   []byte
	cells []tableCell
	// afterGap says that a blank line is above it.
	afterGap, repeatsHeader bool
}

type tableCell struct {
	text string
	kind spelling.Kind
	// value is that of a number, and decimals its precision.
	value    float64
	decimals int
}

func readCells(rows []tableRow, l *codec.Layout, o codec.Options) {
	reader, parser := fields.NewReader(o), spelling.NewParser(o)
	for i, row := range rows {
		isRule := !bytes.ContainsFunc(row.raw, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
		if isRule {
			continue
		}
		if err := reader.Read(&codec.Record{Raw: row.raw, Layout: l}); err != nil {
			rows[i].repeatsHeader = errors.Is(err, fields.ErrRepeatsHeader)
			continue
		}
		rows[i].cells = make([]tableCell, l.OwnColumns())
		for j, field := range reader.All[:l.OwnColumns()] {
			parser.Enter(l, field.Name)
			rows[i].cells[j] = readCell(field.Value, &parser)
		}
	}
}

// readCell takes a number in doubt, such as 1,234, as its file's other numbers suggest. No record is read so.
func readCell(value []byte, parser *spelling.Parser) tableCell {
	c := tableCell{text: string(value), kind: spelling.TextKind}
	if len(value) == 0 {
		return tableCell{}
	}
	if len(value) > 64 || !hasDigit(c.text) || value[0]|' ' >= 'a' && value[0]|' ' <= 'z' {
		return c
	}
	number, err := parser.Likeliest(value)
	if err != nil {
		c.kind = max(spelling.KindOf(c.text), spelling.TextKind)
		return c
	}
	_, fraction, _ := strings.Cut(string(number), ".")
	c.kind, c.decimals = spelling.NumberKind, len(fraction)
	c.value, _ = strconv.ParseFloat(string(number), 64) // one out of range equals no sum
	return c
}

// first returns the first cell that has a value.
func (r tableRow) first() tableCell {
	for _, c := range r.cells {
		if c.kind != spelling.EmptyKind {
			return c
		}
	}
	return tableCell{}
}

func (r tableRow) mentions() bool { return r.matches(mentionsTotal) }

func (r tableRow) matches(label *regexp.Regexp) bool {
	return slices.ContainsFunc(r.cells, func(c tableCell) bool { return c.kind == spelling.TextKind && label.MatchString(c.text) })
}

// digits counts the significant ones of a number.
func (c tableCell) digits() int {
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(c.value), 'e', -1, 64), "e")
	return len(strings.Replace(mantissa, ".", "", 1))
}

package detect

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/spelling"
)

// The rows of a second table would be read by the first one's columns. Files that were joined end to end are no such case,
// if their headers are the same: each repeat is a reject, and the records are sound.

// findSecondHeader returns the first row that heads other rows, or -1.
func findSecondHeader(rows []tableRow, l *codec.Layout) int {
	if l.Format != codec.CSV || l.OwnColumns() < 2 {
		return -1
	}
	h := headings{tally: tally{columns: make([]columnTally, l.OwnColumns())}, layout: l, names: map[string]bool{}}
	for _, name := range l.Spelled() {
		h.names[lettersOf(name)] = true
	}
	for i := 0; i+1 < len(rows); i++ {
		h.afterGap = rows[i].afterGap || h.titled && h.afterGap
		if h.records > 0 && h.isHeader(rows[i]) {
			return i
		}
		h.titled = rows[i].isTitle(l)
		h.add(rows[i], noTotals, h.titled)
	}
	return -1
}

// headings is what is known above a row that may be a header.
type headings struct {
	tally
	layout *codec.Layout
	// names holds the letters of each column's.
	names map[string]bool
	// titled says that a title is right above the row, and afterGap that a blank line is above either.
	titled, afterGap bool
}

// isHeader reports whether a row has the header's names in another order or spelling, or else is set apart and has names above numbers.
func (h *headings) isHeader(row tableRow) bool {
	if row.cells == nil {
		return h.titled && row.repeatsHeader
	}
	var names []string
	aboveNumbers := false
	for i, cell := range row.cells {
		if cell.kind == spelling.EmptyKind {
			continue
		}
		if cell.kind != spelling.TextKind || isData(cell.text) || isNothing(cell.text) {
			return false
		}
		kinds := h.columns[i].kinds
		aboveNumbers = aboveNumbers || kinds[spelling.TextKind] == 0 && kinds[spelling.EmptyKind] < h.records
		names = append(names, cell.text)
	}
	if len(names) < 2 || names[0] == names[1] {
		return false
	}
	isColumn := func(name string) bool { return h.names[lettersOf(name)] }
	isFamiliar := slices.ContainsFunc(names, isColumn) || slices.ContainsFunc(names, isUsualName)
	return all(names, isColumn) || aboveNumbers && (h.titled && h.afterGap || isFamiliar && (h.titled || h.afterGap))
}

// isTitle reports whether a row is a lone text, with or without empty cells around it.
func (r tableRow) isTitle(l *codec.Layout) bool {
	text := bytes.Trim(r.raw, l.Delimiter+" ")
	return !bytes.Contains(text, []byte(l.Delimiter)) && bytes.ContainsFunc(text, unicode.IsLetter) && !isData(string(text))
}

// lettersOf spells Unit Price and unit_price alike.
func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

package format

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

const (
	// likelyDelimiters are in order of preference: a comma is the likeliest to be mere text.
	likelyDelimiters = "\t;|,"
	sampleRows       = 200
	sampleCells      = 1 << 17
	maxTitles        = 40
)

// sample is the first rows of a file as one delimiter splits them.
type sample struct {
	delimiter byte
	rows      []sampleRow
	header    int   // index in rows
	rival     int   // a later row that is as likely to be the header, or 0
	err       error // why there are no more rows
}

type sampleRow struct {
	cells      []string
	width      int  // cells up to the last with a value
	filled     int  // cells with a value
	afterGap   bool // an empty row is above it
	start, end Position
}

func (h *fileHead) sample(delimiter byte, o Options) *sample {
	t := &sample{delimiter: delimiter}
	s := newScanner(h.rest(), &Layout{Format: CSV, Delimiter: string(delimiter), CR: h.cr}, h.at)
	s.checked = true // the scan proper reports it
	if !h.whole {
		s.readErr = badData(h.at.Line, "the first row does not end within 1 MiB, the limit for a header; check --format, the line endings and the quotes")
	}
	var split splitter
	for above, cells := h.at, 0; len(t.rows) < sampleRows && cells < sampleCells && s.Scan(); above = s.End() {
		row := sampleRow{start: s.Start(), end: s.End(), afterGap: s.Start() != above}
		for i, cell := range split.split(s.Raw(), delimiter) {
			if row.cells = append(row.cells, string(cell)); len(bytes.TrimSpace(cell)) > 0 {
				row.width = i + 1
				row.filled++
			}
		}
		t.rows = append(t.rows, row)
		cells += len(row.cells)
	}
	t.err = s.Err()
	if o.SkipLines == nil && o.Columns == nil {
		t.findHeader()
	}
	return t
}

// bestSample tries each likely delimiter.
func (h *fileHead) bestSample(extension string, o Options) *sample {
	fallback := byte(',')
	if extension == "tsv" || extension == "tab" {
		fallback = '\t'
	}
	var best, doubtful *sample
	for _, delimiter := range []byte(likelyDelimiters) {
		t := h.sample(delimiter, o)
		switch {
		case len(t.rows) == 0:
		case len(t.rows[t.header].cells) < 2:
			if t.rival > 0 && fallback == ',' {
				doubtful = t
			}
		case len(o.Columns) == 1 || o.Columns != nil && t.usualCount(0) < len(o.Columns):
		case fallback == '\t' && delimiter == '\t':
			return t
		case fallback == '\t' && t.header > 0:
		case best == nil || slices.Compare(t.score(), best.score()) > 0:
			best = t
		}
	}
	if best = cmp.Or(best, doubtful); best == nil {
		return h.sample(fallback, o)
	}
	return best
}

// score ranks delimiters: by the rows that agree with the header, then by the
// values that come out as numbers or dates, then by width.
func (t *sample) score() []int {
	typed := 0
	for _, row := range t.rows[:min(len(t.rows), t.header+10)] {
		for _, cell := range row.cells {
			if kindOf(cell) > textKind {
				typed += len(cell)
			}
		}
	}
	// A share, since the wrong delimiter can also end the sample early.
	body := len(t.rows) - t.header
	return []int{100 * (body - t.misfits()) / body, typed, t.columns()}
}

func (t *sample) columns() int {
	if len(t.rows) == 0 {
		return 0
	}
	return t.rows[t.header].width
}

// misfits counts the rows that do not fit the header.
func (t *sample) misfits() (n int) {
	header := t.rows[t.header]
	for _, row := range t.rows[t.header:] {
		if len(row.cells) < header.width || row.width > len(header.cells) {
			n++
		}
	}
	return n
}

// usualCount returns the commonest number of cells from a row on. Of equals, the first wins.
func (t *sample) usualCount(from int) (usual int) {
	seen := map[int]int{}
	for _, row := range t.rows[from:] {
		seen[len(row.cells)]++
	}
	for _, row := range t.rows[from:] {
		if seen[len(row.cells)] > seen[usual] {
			usual = len(row.cells)
		}
	}
	return usual
}

// findHeader looks past titles. To take the header for a title would lose a
// record in silence, so the first row stands unless there is evidence against it.
func (t *sample) findHeader() {
	if len(t.rows) == 0 || isRejectColumn(t.rows[0].cells[0]) {
		return
	}
	// Of the rows above: the widest, the most values in one, and how many have three or more.
	widest, fullest, full := 0, 0, 0
	for i, row := range t.rows[:min(len(t.rows), maxTitles)] {
		if i > 0 && row.named() && t.headsTable(i) {
			wider := row.width > widest || fullest == 1 && row.filled > 1
			contrast := t.contrast(i, wider)
			afterTitle := fullest == 1 && i <= 3 && !slices.ContainsFunc(row.cells, proseLike)
			switch {
			case wider && contrast && i == 1 && !row.afterGap && t.rows[0].identifiers():
				t.rival = i
			case wider && (row.afterGap || contrast) && (full < 2 || t.header == 0 && row.width > 2*widest):
				t.header, t.rival = i, 0
			case wider && afterTitle && !isIdentifier(t.rows[0].cells[0]):
				t.header, t.rival = i, 0
			case t.rival == 0 && (wider && (afterTitle || row.afterGap) || row.afterGap && contrast):
				t.rival = i
			}
		}
		if widest, fullest = max(widest, row.width), max(fullest, row.filled); row.filled > 2 {
			full++
		}
	}
}

// headsTable reports whether the rows below row i mostly fit it.
func (t *sample) headsTable(i int) bool {
	if i+1 == len(t.rows) {
		// With nothing below, it may as well be the only record, and too long.
		return t.rows[i].afterGap && t.rows[i-1].filled == 1
	}
	below := sample{rows: t.rows, header: i}
	return below.misfits()*2 <= len(t.rows)-i-1
}

// contrast reports whether row i has text above a column of numbers or dates.
// Unless the row is wider than those above, a column that has such values above
// it too does not count: the text is then a stray value such as n/a.
func (t *sample) contrast(i int, wider bool) bool {
	for column, cell := range t.rows[i].cells {
		below := t.kindBelow(i, column)
		same := func(row sampleRow) bool { return column < len(row.cells) && kindOf(row.cells[column]) == below }
		if kindOf(cell) == textKind && below > textKind && (wider || !slices.ContainsFunc(t.rows[:i], same)) {
			return true
		}
	}
	return false
}

// kindBelow returns the kind that most values have in the next rows of a column.
func (t *sample) kindBelow(i, column int) kind {
	var seen [dateKind + 1]int
	for _, row := range t.rows[i+1 : min(len(t.rows), i+11)] {
		if column < len(row.cells) {
			seen[kindOf(row.cells[column])]++
		}
	}
	seen[emptyKind] = 0
	return kind(slices.Index(seen[:], slices.Max(seen[:])))
}

// headless reports whether the header is a row of data: it has values such as
// numbers or dates, and no text above a column of them.
func (t *sample) headless() bool {
	header, next := t.rows[t.header].cells, []string(nil)
	if t.header+1 < len(t.rows) {
		next = t.rows[t.header+1].cells
	}
	from, numbered := countsFrom(header)
	if _, alike := countsFrom(next); numbered && from <= 1 && !alike {
		return false // columns are sometimes numbered
	}
	data := false
	for column, cell := range header {
		own, below, under := kindOf(cell), t.kindBelow(t.header, column), ""
		if column < len(next) {
			under = next[column]
		}
		switch {
		case own == textKind && below > textKind:
			return false
		case own == textKind:
			data = data || isValue(cell) && (next == nil || isValue(under)) || isCode(cell) && isCode(under)
		case own == emptyKind || isYear(cell) && !isYear(under):
		default:
			data = data || own == below || next == nil || own == numberKind && below == emptyKind
		}
	}
	return data
}

// named reports whether the row could be a header: mostly filled, with text or years.
func (r sampleRow) named() bool {
	return r.filled*2 > r.width && !slices.ContainsFunc(r.cells, func(cell string) bool {
		return kindOf(cell) > textKind && !isYear(cell)
	})
}

// identifiers reports whether the row is several names as programs write them, which no title is.
func (r sampleRow) identifiers() bool {
	return r.width > 1 && !slices.ContainsFunc(r.cells[:r.width], func(cell string) bool { return !isIdentifier(cell) })
}

// proseLike reports whether a cell looks like a piece of a sentence that was split by mistake.
func proseLike(cell string) bool {
	return strings.HasPrefix(cell, " ") || strings.ContainsAny(cell, likelyDelimiters)
}

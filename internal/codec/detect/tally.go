package detect

import (
	"math"
	"regexp"

	"github.com/slicelane/slicelane/internal/codec/spelling"
)

// tally is what is known of the rows above the one that is judged.
type tally struct {
	columns []columnTally
	// whole says that they begin with the table's first.
	whole bool
	// previous is the latest record, and records counts them.
	previous tableRow
	records  int
	// named holds the statistics that a row has had as its label.
	named [statistics]bool
}

type columnTally struct {
	// kinds counts the records' cells.
	kinds [spelling.DateKind + 1]int
	// A total may be of all the rows, of all but the totals, or of those since the last of these.
	all, plain, section sum
	// These are of the records' numbers.
	ofRecords, least, most float64
	subtotals              subtotals
}

// sum is of numbers that are not zero.
type sum struct {
	value, unsigned float64
	terms           int
}

type verdict int

const (
	noTotals verdict = iota
	// likelyTotals are taken for such only at the end of a table, and provenTotals anywhere.
	likelyTotals
	provenTotals
)

func (t *tally) add(row tableRow, v verdict, isNote bool) {
	isRecord := v == noTotals && !isNote && row.cells != nil
	if isRecord {
		t.previous = row
		t.records++
	}
	t.named[row.statistic()] = true
	for i, cell := range row.cells {
		c := &t.columns[i]
		if isRecord {
			c.kinds[cell.kind]++
		}
		if isRecord && cell.kind == spelling.NumberKind {
			c.addNumber(cell.value)
		}
		if isRecord && i < dividingColumns {
			c.subtotals.add(row, cell)
		}
		c.all.add(cell.value)
		if v == noTotals {
			c.plain.add(cell.value)
			c.section.add(cell.value)
		} else {
			c.section = sum{}
		}
	}
}

// judge weighs a row's sums, its label and its shape. Since 1, 2 and 3 may well be records, a sum takes a second
// sign, and the more so the likelier it is to be chance.
func (t *tally) judge(row tableRow) verdict {
	if row.cells == nil {
		return noTotals
	}
	if t.isStatistic(row) {
		return likelyTotals
	}
	sums, lacks, first := t.sumsIn(row, nil), t.lacks(row), row.first()
	unlabelled := row.cells[0].kind == spelling.EmptyKind && t.columns[0].kinds[spelling.EmptyKind] == 0
	// With so many more sums to be equal to, one of those counts only in a row that looks like totals.
	if wider := t.sumsIn(row, t.subtotalsFor(row)); wider != sums && (unlabelled || row.mentions()) {
		sums = wider
	}
	labelled := len(row.cells) > 1 && !hasDigit(first.text) && totalLabel.MatchString(first.text)
	if !labelled && !lacks && sums.count == 0 {
		return noTotals
	}
	bare, mentions := row.matches(totalLabel), row.mentions()
	if mentions && !bare && t.previous.matches(mentionsTotal) { // it is a word of this table's records
		mentions = false
	}
	plainly := (bare || mentions && lacks) && (sums.notable || sums.several && sums.ofAll)
	switch {
	case plainly && sums.exact, (mentions && (sums.ofAll || t.unlike(row)) || unlabelled) && sums.telling > 0:
		return provenTotals
	case t.continues(row) && !lacks:
		if sums.telling > 1 || mentions && sums.telling > 0 || bare && sums.count > 0 {
			return likelyTotals
		}
	case labelled, lacks && mentionsTotal.MatchString(first.text) && !t.continues(row),
		mentions && sums.count > 0 && (bare || lacks || sums.ofAll || sums.notable || t.unlike(row)),
		unlabelled && sums.several, sums.notable && t.unlike(row),
		sums.telling > 1, sums.telling == 1 && sums.ofAll:
		return likelyTotals
	}
	return noTotals
}

// rowSums describes those of a row's numbers that are the sum of their column.
type rowSums struct {
	// telling counts those that could hardly be chance.
	count, telling int
	// several says that one has more than one term, and notable that it also has many, or is long.
	several, notable bool
	// exact says that all the terms of one are known, and ofAll that the row has no other number.
	exact, ofAll bool
}

// sumsIn also compares the row with the sums of some parts of the table.
func (t *tally) sumsIn(row tableRow, parts [][]sum) rowSums {
	found := rowSums{ofAll: true}
	for i, cell := range row.cells {
		terms, exact := t.columns[i].termsOf(cell, t.whole)
		for _, part := range parts {
			if terms == 0 {
				terms, exact = (&columnTally{plain: part[i]}).termsOf(cell, t.whole)
			}
		}
		if terms > 0 {
			found.count++
			found.exact = found.exact || exact
		} else if cell.kind == spelling.NumberKind {
			found.ofAll = false
		}
		if terms < 2 {
			continue
		}
		long := cell.digits() > 2
		found.several = true
		found.notable = found.notable || long || terms > 2 && math.Abs(cell.value) >= 10
		if exact && terms > 2 && long {
			found.telling++
		}
	}
	return found
}

// termsOf returns how many numbers a cell is the sum of. If only the last rows are known, it is enough to be past theirs.
func (c *columnTally) termsOf(cell tableCell, whole bool) (terms int, exact bool) {
	if cell.value == 0 {
		return 0, false
	}
	for _, s := range []sum{c.all, c.plain, c.section} {
		if (whole || s.terms < c.plain.terms) && s.is(cell) {
			return s.terms, true
		}
	}
	if !whole && c.plain.terms > 10 && math.Abs(cell.value) >= c.plain.unsigned {
		return c.plain.terms, false
	}
	return 0, false
}

// unlike reports whether a row has a kind of cell that no record has there.
func (t *tally) unlike(row tableRow) bool {
	for i, cell := range row.cells {
		if t.columns[i].kinds[cell.kind] == 0 {
			return true
		}
	}
	return false
}

// lacks reports whether a row is without a value that every record has, or has text in place of their numbers or dates.
func (t *tally) lacks(row tableRow) bool {
	for i, cell := range row.cells {
		kinds := t.columns[i].kinds
		if t.records > 0 && cell.kind <= spelling.TextKind && kinds[spelling.EmptyKind]+kinds[cell.kind] == 0 {
			return true
		}
	}
	return false
}

// continues reports whether a row has a code of its own that is like the previous record's, as P10 is like P9.
func (t *tally) continues(row tableRow) bool {
	for i, before := range t.previous.cells {
		own := row.cells[i].text
		if own != before.text && serial.MatchString(own) && digitRun.ReplaceAllString(own, "0") == digitRun.ReplaceAllString(before.text, "0") {
			return true
		}
	}
	return false
}

var (
	// serial leaves out a quantity such as 12 kg or 38:30, which a row of totals has too.
	serial   = regexp.MustCompile(`^[\pL#][\pL_/-]*\d[\w/-]*$`)
	digitRun = regexp.MustCompile(`\d+`)
)

// takesForNote reports whether a row under totals is of a kind that comes with them: a lone text, a figure such as
// their average, or anything else that is less than a record.
func (t *tally) takesForNote(row tableRow) bool {
	if row.cells == nil {
		return true
	}
	if len(row.cells) == 1 || t.continues(row) {
		return false
	}
	first, filled := row.first(), 0
	for _, cell := range row.cells {
		filled += min(len(cell.text), 1)
	}
	// A row that begins with a number or a date is a record with a gap.
	return filled == 1 && first.kind != spelling.NumberKind || figureLabel.MatchString(first.text) || mentionsTotal.MatchString(first.text) ||
		first.kind == spelling.TextKind && t.lacks(row)
}

func (s *sum) add(value float64) {
	if value != 0 {
		s.value += value
		s.unsigned += math.Abs(value)
		s.terms++
	}
}

// is allows for a sum that was rounded, or made before its terms were.
func (s *sum) is(cell tableCell) bool {
	slack := math.Abs(s.value) * 1e-12
	if cell.decimals > 0 {
		slack += min(math.Pow10(-cell.decimals)*math.Sqrt(float64(s.terms)), math.Abs(s.value)*1e-4)
	}
	return math.Abs(cell.value-s.value) <= slack
}

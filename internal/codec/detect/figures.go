package detect

import (
	"math"
	"regexp"
	"strings"

	"github.com/slicelane/slicelane/internal/codec/spelling"
)

// A table may end in its average or its count, with no total. Those words are also ratings and names,
// so such a row needs a second sign.

var statisticLabel = regexp.MustCompile(`(?i)^[ *=-]*(?:(average|avg|mean|mittelwert|durchschnitt|moyenne|promedio)|(median)|(count|anzahl)|(min(?:imum)?)|(max(?:imum)?))[ *=:.-]*$`)

type statistic int

// These are in the order of statisticLabel's groups.
const (
	noStatistic statistic = iota
	mean
	median
	count
	minimum
	maximum
	statistics
)

// statistic returns the one that the row's first value names.
func (r tableRow) statistic() statistic {
	if first := r.first(); len(r.cells) > 1 && len(first.text) < 32 {
		for i, group := range statisticLabel.FindStringSubmatch(first.text) {
			if i > 0 && group != "" {
				return statistic(i)
			}
		}
	}
	return noStatistic
}

// isStatistic reports whether a row has such a label, which no row above has, and the figure or the shape to go with it.
func (t *tally) isStatistic(row tableRow) bool {
	named := row.statistic()
	if named == noStatistic || t.named[named] || t.records < 2 {
		return false
	}
	hasNumber := false
	for i, cell := range row.cells {
		if cell.kind != spelling.NumberKind {
			continue
		}
		hasNumber = true
		if t.columns[i].has(named, cell, t.records) && !t.continues(row) {
			return true
		}
	}
	label := row.first().text
	mayBeName := strings.EqualFold(label, "max") || strings.EqualFold(label, "min")
	// Of a long file only the end is known, in which the label is unique.
	return hasNumber && !mayBeName && (t.lacks(row) || !t.whole)
}

// has reports whether a cell is that statistic of the column's records.
func (c *columnTally) has(named statistic, cell tableCell, records int) bool {
	numbers := c.kinds[spelling.NumberKind]
	switch {
	case named == count:
		return cell.value == float64(records) || numbers > 0 && cell.value == float64(numbers)
	case numbers == 0:
		return false
	case named == minimum:
		return cell.value == c.least
	case named == maximum:
		return cell.value == c.most
	case named == median:
		return cell.value >= c.least && cell.value <= c.most
	}
	rounding := math.Pow10(-cell.decimals)/2 + math.Abs(cell.value)*1e-12
	return math.Abs(cell.value-c.ofRecords/float64(numbers)) <= rounding
}

// addNumber takes a record's, after it has been counted.
func (c *columnTally) addNumber(value float64) {
	if c.kinds[spelling.NumberKind] == 1 {
		c.least, c.most = value, value
	}
	c.least, c.most, c.ofRecords = min(c.least, value), max(c.most, value), c.ofRecords+value
}

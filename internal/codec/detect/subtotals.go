package detect

import "github.com/slicelane/slicelane/internal/codec/spelling"

// A table may have a row of totals for each currency, or for each value of another such column.

// Only the first columns are taken to divide a table, and only while they have few values.
const dividingColumns, dividingValues = 64, 32

// subtotals holds, for each value of one column, the sums of its records in every column.
type subtotals struct {
	byValue map[string][]sum
	tooMany bool
}

// add takes a record, and its cell in that column.
func (s *subtotals) add(row tableRow, by tableCell) {
	if by.kind != spelling.TextKind || s.tooMany {
		return
	}
	if s.byValue == nil {
		s.byValue = map[string][]sum{}
	}
	if s.byValue[by.text] == nil {
		s.byValue[by.text] = make([]sum, len(row.cells))
	}
	for i, cell := range row.cells {
		s.byValue[by.text][i].add(cell.value)
	}
	if len(s.byValue) > dividingValues {
		*s = subtotals{tooMany: true}
	}
}

// subtotalsFor returns the sums of the records that share a value with a row, for each such value.
func (t *tally) subtotalsFor(row tableRow) (all [][]sum) {
	for i, cell := range row.cells[:min(len(row.cells), dividingColumns)] {
		if sums := t.columns[i].subtotals.byValue[cell.text]; sums != nil {
			all = append(all, sums)
		}
	}
	return all
}

package format

import "regexp"

// guard puts an apostrophe before a cell that a spreadsheet would run as a formula.
func guard(cell []byte) []byte {
	if !needsGuard(cell) {
		return cell
	}
	return append([]byte{'\''}, cell...)
}

// unguard undoes guard.
func unguard(cell []byte) []byte {
	if at(cell, 0) == '\'' && needsGuard(cell) {
		return cell[1:]
	}
	return cell
}

var signedNumber = regexp.MustCompile(`^[-+]([$€£]?[.,]?\d[\d.,' \x{a0}\x{202f}]*([eE][-+]?\d+)?[%€]?)?$`)

// needsGuard looks past apostrophes that are there already, so that a cell that
// merely looks guarded gets one more, and unguard is exact.
func needsGuard(cell []byte) bool {
	for i, c := range cell {
		switch c {
		case '\'', ' ':
		case '=', '@', '\t', '\r', '\n':
			return true
		case '+', '-':
			return skipNumber(cell, i) != len(cell) && !signedNumber.Match(cell[i:])
		default:
			return false
		}
	}
	return false
}

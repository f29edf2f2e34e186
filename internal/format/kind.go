package format

import (
	"regexp"
	"strings"
)

// kind is what a cell looks like. It guides detection, and never the reading of a value.
type kind int

const (
	emptyKind kind = iota
	textKind
	numberKind
	dateKind
)

var (
	numberShape  = regexp.MustCompile(`^[-+(]?[$€£]?\d[\d.,']*([eE][-+]?\d+)?[)%]?$`)
	dateShape    = regexp.MustCompile(`^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T]\d.*)?$`)
	isYear       = regexp.MustCompile(`^\s*(19|20)\d\d\s*$`).MatchString
	isIdentifier = regexp.MustCompile(`^[a-z][a-z0-9_]*$`).MatchString
	decimalComma = regexp.MustCompile(`^\s*-?\d+(\.\d{3})*,\d\d?\s*$`).MatchString
)

func kindOf(cell string) kind {
	switch cell = strings.TrimSpace(cell); {
	case cell == "":
		return emptyKind
	case len(cell) > 64 || cell[0] >= 'A' && cell[0] <= 'z':
		return textKind
	case dateShape.MatchString(cell):
		return dateKind
	case numberShape.MatchString(cell):
		return numberKind
	}
	return textKind
}

// follows reports whether b is the whole number after a.
func follows(a, b string) bool {
	x, okA := smallNumber([]byte(a))
	y, okB := smallNumber([]byte(b))
	return okA && okB && y == x+1
}

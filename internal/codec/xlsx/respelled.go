package xlsx

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/codec/internal/chars"
)

// Format 2 read a sheet through a library, which gave many numbers as their formats show them. --once remembers IDs
// that were made of that text. This file tells which cells are sure to have had their present spelling: in doubt, none is.

// showing is what format 2 did with the numbers in a format.
type showing uint8

const (
	asStored showing = iota
	asISODate
	withZeros
	otherwise
)

var (
	// These three are format 2's own. It dropped a format that had neither a date nor leading zeros outside its literals.
	earlierLiteral = regexp.MustCompile(`"[^"]*"|\\.|[_*].|\[[^\]hms][^\]]*\]|\[Magenta\]|(?i:general)`)
	earlierDate    = regexp.MustCompile(`(?i)[ymdhs]`)
	earlierPadding = regexp.MustCompile(`^[^#,.%;]*0[^#,.%;]*0[^#,.%;E]*(;|$)`)

	isoCode   = regexp.MustCompile(`(?i)^yyyy\\?-mm\\?-dd(;@)?$`)
	zerosCode = regexp.MustCompile(`^0+(\\?-0+)*$`)
)

func showingOf(code string) showing {
	bare := earlierLiteral.ReplaceAllString(code, "")
	switch {
	case !earlierDate.MatchString(bare) && !earlierPadding.MatchString(bare):
		return asStored
	case isoCode.MatchString(code):
		return asISODate
	case zerosCode.MatchString(code):
		return withZeros
	}
	return otherwise
}

func builtInShowing(id string) showing {
	if slices.Contains([]string{"15", "16", "17", "55", "56"}, id) { // it gave these the month's name, or only the time
		return otherwise
	}
	return showingOf(builtInCode(id))
}

// gave reports whether format 2 is sure to have spelled a stored number as it is now.
func (s showing) gave(spelled, stored []byte) bool {
	switch s {
	case asStored:
		isPlain := len(stored) <= shownDigits && stored[0] != '0' && bytes.Equal(spelled, stored) && !bytes.ContainsAny(stored, "Ee")
		return isPlain || string(spelled) == earlierNumber(string(stored)) // the first saves the work
	case asISODate:
		const firstSureDay = "1904-01-02" // calendars differ before it
		return len(spelled) == len(time.DateOnly) && spelled[4] == '-' && string(spelled) >= firstSureDay && !hasFraction(stored)
	case withZeros:
		return len(stored) <= shownDigits && chars.AllDigits(string(stored))
	default:
		return false
	}
}

func hasFraction(stored []byte) bool {
	_, fraction, _ := bytes.Cut(stored, []byte("."))
	return len(bytes.TrimRight(fraction, "0")) > 0
}

// earlierNumber is format 2's spelling of a number without a format.
func earlierNumber(stored string) string {
	n, err := strconv.ParseFloat(stored, 64)
	digits := strings.TrimPrefix(stored, "-")
	if err != nil || len(digits) > shownDigits && digits[0] != '0' && chars.AllDigits(digits) {
		return stored
	}
	plain := strconv.FormatFloat(n, 'f', -1, 64)
	if len(plain)-strings.Count(plain, ".") > shownDigits {
		return strconv.FormatFloat(n, 'G', shownDigits, 64)
	}
	return plain
}

// noteRespelled takes the present cell.
func (s *sheet) noteRespelled() {
	for len(s.respelled) < s.column {
		s.respelled = append(s.respelled, 0)
	}
	s.respelled[s.column-1] = s.row
}

// Respelled is that of a codec.Sheet.
func (t *table) Respelled() (lastRows []int, differs bool) {
	s, texts := t.sheet, t.sheet.book.texts.unread
	isOdd := s.markup.source.odd || texts != nil && texts.source.odd
	return s.respelled, len(s.respelled) > 0 || s.hasEmptyResult || s.widest > t.width || isOdd
}

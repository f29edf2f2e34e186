package xlsx

import (
	"regexp"
	"strconv"
	"strings"
)

// format is what a number format says of its cell's type. A workbook stores dates, times and codes as plain
// numbers, so nothing else tells.
type format struct {
	// date, clock and elapsed say that it shows a day, hours or minutes, and hours past 24.
	date, clock, elapsed bool
	// seconds and fraction say that it shows these even if they are zero.
	seconds, fraction bool
	// around holds the text before, between and after the digits of a code with leading zeros, such as 000-00-0000.
	around []string
	// least is how many of those digits are shown even if they are zero.
	least int
	// longer is the format of a longer number, if the code has a condition.
	longer *format
}

// style is what a cell's style says of a number, now and to format 2.
type style struct {
	*format
	showing
	currency string
}

var general format

// maxCodeBytes is four times what a spreadsheet allows. A longer code would make each of its cells as long.
const maxCodeBytes = 1 << 10

var (
	// piece matches a literal, a space as wide as a character, something in brackets, a word, or one character.
	piece          = regexp.MustCompile(`(?is)"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|.`)
	elapsedPiece   = regexp.MustCompile(`^\[(h+|m+|s+)\]$`)
	secondFraction = regexp.MustCompile(`s[.,]0+`)
)

// parseFormat goes by the first of a code's sections, which is for positive numbers.
func parseFormat(code string) *format {
	if len(code) > maxCodeBytes {
		return &general
	}
	f, symbols, around := &format{}, "", []string{""}
	pieces := piece.FindAllString(code, -1)
	for i, p := range pieces {
		if p == ";" {
			if f.longer != nil && strings.Count(code, ";") == 1 {
				f.longer = parseFormat(strings.Join(pieces[i+1:], ""))
			}
			break
		}
		lower, literal := strings.ToLower(p), ""
		switch {
		case elapsedPiece.MatchString(lower):
			f.elapsed = true
			symbols += lower[1:2]
		case p[0] == '[':
			if strings.ContainsAny(p, "<=>") {
				f.longer = &general
			}
		case p[0] == '"':
			literal = strings.Trim(p, `"`)
		case p[0] == '\\':
			literal = p[1:]
		case p == "0", p == "#":
			symbols += p
			around = append(around, "")
		case len(p) == 1 && strings.ContainsAny(lower, "ymdhse?.,%/@"):
			symbols += lower
		case len(p) == 1 && strings.ContainsAny(p, "-+(): "):
			literal = p
		}
		around[len(around)-1] += literal
	}
	if least := len(strings.TrimLeft(symbols, "#")); least > 1 && strings.Trim(symbols, "0#") == "" {
		f.around, f.least = around, least
		return f
	}
	f.fraction = secondFraction.MatchString(symbols)
	if strings.ContainsAny(secondFraction.ReplaceAllString(symbols, ""), "0#?") { // its letters are a unit, as in 0.0 kms
		return &general
	}
	f.seconds = strings.Contains(symbols, "s")
	f.clock = f.elapsed || strings.ContainsAny(symbols, "hs")
	f.date = strings.ContainsAny(symbols, "yd") || strings.Contains(symbols, "m") && !f.clock
	return f
}

// builtInCode returns a code of the same type as one of the formats that a workbook need not spell out.
// Those from 27 to 36 and from 50 on differ from one Asian language to another.
func builtInCode(id string) string {
	n, _ := strconv.Atoi(id)
	switch {
	case n == 22, n == 77:
		return "yyyy-mm-dd h:mm:ss"
	case n == 18, n == 20, n == 32, n == 75:
		return "h:mm"
	case n == 19, n == 21, n >= 33 && n <= 35, n == 45, n == 76, n == 78:
		return "h:mm:ss"
	case n == 46, n == 79:
		return "[h]:mm:ss"
	case n == 47, n == 80:
		return "mm:ss.0"
	case n >= 14 && n <= 17, n >= 27 && n <= 36, n >= 50 && n <= 58, n >= 71 && n <= 81:
		return "yyyy-mm-dd"
	}
	return ""
}

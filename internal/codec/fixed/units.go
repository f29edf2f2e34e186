package fixed

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/internal/chars"
)

// Some programs pad a field to a number of characters, and others to a number of bytes. After a letter such as é,
// the two put the next fields in different places.

// What a layout's Widths count, as far as the first lines have shown.
const (
	Characters = "characters"
	Bytes      = "bytes"
	// FullLines says only that lines have their full width, so each shows its own unit.
	FullLines = "full_lines"
)

// Signs is what one line shows of the unit.
type Signs struct {
	// FitsChars and FitsBytes say that the line has just its full width in that unit.
	FitsChars, FitsBytes bool
	// OnlyChars says that it cannot be cut by bytes, and Differs that it can, with other values.
	OnlyChars, Differs bool
}

// Weigh cuts a line in both ways.
func (c *Cutter) Weigh(row []byte, l *codec.Layout) Signs {
	byChars, byBytes := &c.byChars, &c.byBytes
	byChars.cut(row, l.Widths, oneEach)
	signs := Signs{FitsChars: byChars.fits()}
	bytesOf := bytesIn(l.Encoding)
	if bytesOf == nil || utf8.RuneCount(row) == len(row) {
		return signs
	}
	byBytes.cut(row, l.Widths, bytesOf)
	if byBytes.splitsLetter || len(bytes.TrimSpace(byBytes.rest)) > 0 {
		signs.OnlyChars = len(bytes.TrimSpace(byChars.rest)) == 0
		return signs
	}
	signs.FitsBytes, signs.Differs = byBytes.fits(), !byBytes.agrees(byChars)
	return signs
}

var errUnits = errors.New("its fields differ by whether --widths counts characters or bytes; pad the line with spaces to its full width")

// choose returns the way in which a line is meant to be cut.
func (c *Cutter) choose(row []byte, l *codec.Layout) (*cutting, error) {
	signs := c.Weigh(row, l)
	untrimmed := l.Counts == FullLines || bytes.HasSuffix(row, []byte(" "))
	switch {
	case signs.FitsBytes && untrimmed, signs.Differs && l.Counts == Bytes:
		return &c.byBytes, nil
	case !signs.Differs, signs.FitsChars, l.Counts == Characters:
		return &c.byChars, nil
	}
	switch c.Likelier(l.Widths) {
	case Characters:
		return &c.byChars, nil
	case Bytes:
		return &c.byBytes, nil
	}
	return &c.byChars, errUnits
}

// ShiftedByBytes returns the numbers of the columns in which a line would have other values if its widths counted characters.
func ShiftedByBytes(row []byte, l *codec.Layout) (columns []int) {
	if utf8.RuneCount(row) == len(row) {
		return nil
	}
	var c Cutter
	chosen, _ := c.choose(row, l) // a line in doubt is cut by characters
	column := 0
	for i, w := range l.Widths {
		if w.Filler {
			continue
		}
		if !bytes.Equal(bytes.TrimSpace(chosen.fields[i]), bytes.TrimSpace(c.byChars.fields[i])) {
			columns = append(columns, column)
		}
		column++
	}
	return columns
}

// Likelier returns the unit by which the line that Weigh has cut looks more like the file's first lines, or "".
func (c *Cutter) Likelier(widths []codec.Width) string {
	byChars, byBytes := c.byChars.oddness(widths), c.byBytes.oddness(widths)
	switch {
	case byChars < byBytes && byChars < garbled:
		return Characters
	case byBytes < garbled && byChars >= garbled, byBytes == 0 && byChars > 1: // the rarer unit needs more to show for it
		return Bytes
	}
	return ""
}

func oneEach(rune) int { return 1 }

// bytesIn returns the size of a character in a file's encoding, or nil if widths in bytes would be no different.
func bytesIn(encoding string) func(rune) int {
	switch encoding {
	case "":
		return utf8.RuneLen
	case "shift_jis", "euc-jp", "euc-kr", "gbk", "gb18030", "big5":
		return func(r rune) int {
			halfWidthKana := r >= 0xff61 && r <= 0xff9f
			if r < utf8.RuneSelf || halfWidthKana && encoding == "shift_jis" {
				return 1
			}
			return 2
		}
	}
	return nil
}

// cutting is a line in fields, with their padding.
type cutting struct {
	fields [][]byte
	rest   []byte
	// whole counts the fields that have their full width.
	whole        int
	splitsLetter bool
}

func (c *cutting) cut(row []byte, widths []codec.Width, sizeOf func(rune) int) {
	*c = cutting{fields: c.fields[:0], rest: row}
	for _, w := range widths {
		end, size := 0, 0
		for size < w.Size && end < len(c.rest) {
			r, n := utf8.DecodeRune(c.rest[end:])
			end, size = end+n, size+sizeOf(r)
		}
		c.fields, c.rest = append(c.fields, c.rest[:end]), c.rest[end:]
		c.splitsLetter = c.splitsLetter || size > w.Size
		if size >= w.Size {
			c.whole++
		}
	}
}

// fits reports whether the line has just the length of its fields.
func (c *cutting) fits() bool { return c.whole == len(c.fields) && len(c.rest) == 0 }

func (c *cutting) agrees(other *cutting) bool {
	return slices.EqualFunc(c.fields, other.fields, func(a, b []byte) bool { return bytes.Equal(bytes.TrimSpace(a), bytes.TrimSpace(b)) })
}

// Learn adds the looks of the fields to widths, after Weigh has found that a line's unit makes no difference.
func (c *Cutter) Learn(widths []codec.Width) {
	for i, field := range c.byChars.fields {
		widths[i].Looks |= lookOf(field, widths[i].Size)
	}
}

// The kinds of character at the ends of a field.
const (
	space = iota
	digit
	letter
	kinds
)

// gapped is the look of a field with two values in it, or with padding on both sides.
const gapped = 1 << (kinds * kinds)

// lookOf returns a bit that stands for a field's first and last characters. A shift changes those.
func lookOf(field []byte, size int) uint16 {
	value := bytes.Trim(field, " ")
	if len(value) == 0 {
		return 1
	}
	first, last := kindOf(field[0]), kindOf(field[len(field)-1])
	if len(field) < size { // its padding has been trimmed
		last = space
	}
	if first == space && last == space || bytes.Contains(value, []byte("  ")) {
		return gapped
	}
	return 1 << (first*kinds + last)
}

func kindOf(c byte) int {
	switch {
	case c == ' ':
		return space
	case chars.IsDigit(c):
		return digit
	}
	return letter
}

// garbled is the oddness of a field that no padding gives.
const garbled = 100

// oddness weighs the fields that look like none in the first lines of their column.
func (c *cutting) oddness(widths []codec.Width) (n int) {
	for i, w := range widths {
		switch look := lookOf(c.fields[i], w.Size); {
		case look&w.Looks != 0:
		case look == gapped:
			n += garbled
		case w.Looks != 0:
			n++
		}
	}
	return n
}

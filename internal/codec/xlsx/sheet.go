package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/slicelane/slicelane/internal/codec"
)

// sheet reads the rows of a sheet in order.
type sheet struct {
	book   *book
	name   string
	markup *markup
	// declaredWidth is what the sheet says of itself. Writers get that wrong in both directions.
	declaredWidth int
	hasData       bool

	// row and column are where reading has got to. Both count from 1.
	row, column int
	// cells holds the row's values up to its last, until the next call. They point into values.
	cells  [][]byte
	values []byte
	stored []byte

	// widest is the most cells that a row has had.
	widest     int
	currencies currencies
	// respelled holds, for each column, the last row with a cell that format 2 may have spelled otherwise.
	respelled []int
	// hasEmptyResult says that a formula has given no text. Format 2 counted its cell as filled.
	hasEmptyResult bool
}

var errUncalculated = errors.New("its formula has never been calculated")

func (b *book) openSheet(entry sheetEntry) (*sheet, error) {
	if b.parts[entry.part] == nil {
		return nil, damaged(fmt.Sprintf("the sheet %q", entry.name), errors.New("its part is missing"))
	}
	m, err := b.open(entry.part, maxUnpackedBytes)
	return &sheet{book: b, name: entry.name, markup: m}, err
}

// next moves to the next row that has a value. It returns io.EOF at the end of a whole sheet.
func (s *sheet) next() error {
	for s.cells = s.cells[:0]; len(s.cells) == 0; {
		err := s.step()
		switch {
		case err == io.EOF && s.hasData: //nolint:errorlint // a wrapped EOF is damage, not the end
			return io.EOF
		case err == io.EOF: //nolint:errorlint // as above
			return damaged(s.place(), errors.New("it has no list of rows"))
		case errors.Is(err, errUncalculated):
			return fmt.Errorf("%s: %w, so the file lacks its result: have a spreadsheet recalculate the workbook, and save it again; "+
				"LibreOffice keeps a stored 0 unless you choose Recalculate Hard", s.place(), err)
		case err != nil:
			return damaged(s.place(), err)
		}
	}
	s.widest = max(s.widest, len(s.cells))
	return nil
}

// step moves past one tag, or one row.
func (s *sheet) step() error {
	parent := s.markup.inside()
	e, err := s.markup.next()
	switch {
	case e.name == "dimension":
		ref := e.attribute("ref")
		s.declaredWidth = columnOf(ref[strings.IndexByte(ref, ':')+1:])
	case e.name == "sheetData":
		s.hasData = true
	case parent == "sheetData" && e.name == "row":
		return s.readRow(e)
	case parent == "sheetData" && e.name != "", parent == "worksheet" && e.name == "row":
		return misplaced(e)
	}
	return err
}

// misplaced is the error for an element that may hold values, where none is looked for.
func misplaced(e element) error { return fmt.Errorf("its XML has <%.40s> out of place", e.name) }

func (s *sheet) readRow(e element) error {
	number := s.row + 1
	if given := e.attribute("r"); given != "" {
		number, _ = strconv.Atoi(given) // what is no number is out of order
	}
	if number <= s.row {
		return fmt.Errorf("the row %.20q is out of order", e.attribute("r"))
	}
	if number > maxRows {
		return fmt.Errorf("it has more rows than the limit of %d", maxRows)
	}
	s.row, s.values = number, s.values[:0]
	err := s.markup.children(s.readCell)
	if err == nil {
		s.column = 0
	}
	return err
}

func (s *sheet) readCell(e element) (err error) {
	if e.name == "extLst" {
		return nil
	}
	if e.name != "c" {
		return misplaced(e)
	}
	column := s.column + 1
	if ref := e.attribute("r"); ref != "" {
		column = columnOf(ref)
	}
	if column < 1 || column > codec.MaxColumns {
		return fmt.Errorf("the cell %.20q is in none of the %d columns", e.attribute("r"), codec.MaxColumns)
	}
	s.column = column
	start := len(s.values)
	s.values, err = s.appendValue(s.values, e)
	if err != nil || len(s.values) == start {
		return err
	}
	if len(s.values) > codec.MaxRecord {
		return fmt.Errorf("the row is longer than the limit of %d MiB", codec.MaxRecord>>20)
	}
	for len(s.cells) < column {
		s.cells = append(s.cells, nil)
	}
	if s.cells[column-1] != nil {
		return errors.New("it has two values")
	}
	s.cells[column-1] = s.values[start:]
	return nil
}

// contents says what a cell holds.
type contents struct{ formula, value, inline bool }

// readContents reads the rest of a cell, and leaves its value in stored.
func (s *sheet) readContents() (has contents, _ error) {
	s.stored = s.stored[:0]
	err := s.markup.children(func(e element) (err error) {
		switch {
		case e.name == "f":
			has.formula = true
		case e.name == "is":
			has.value, has.inline = true, true
			s.stored, err = s.markup.appendRichText(s.stored[:0])
		case e.name == "v" && !has.inline:
			has.value = true
			s.stored, err = s.markup.appendText(s.stored)
		case e.name != "v" && e.name != "extLst":
			err = misplaced(e)
		}
		return err
	})
	return has, err
}

// appendValue reads the cell that has just begun.
func (s *sheet) appendValue(dst []byte, cell element) ([]byte, error) {
	has, err := s.readContents()
	if err != nil {
		return nil, err
	}
	kind, value := cell.attribute("t"), bytes.TrimSpace(s.stored)
	isText := has.inline || kind == "str" || kind == "inlineStr"
	if has.formula {
		// A program that cannot calculate stores nothing, or else a placeholder, and asks the spreadsheet to do it.
		missing := !has.value || len(value) == 0 && !isText
		placeholder := s.book.uncalculated && (len(s.stored) == 0 || kind != "s" && kind != "b" && isZero(value))
		if missing || placeholder {
			return nil, errUncalculated
		}
		s.hasEmptyResult = s.hasEmptyResult || len(s.stored) == 0
	}
	switch {
	case isText:
		return append(dst, s.stored...), nil
	case len(value) == 0:
		return dst, nil
	case kind == "s":
		index, err := strconv.Atoi(string(value))
		if err != nil || index < 0 {
			return nil, fmt.Errorf("%.20q is not the number of a shared text", value)
		}
		return s.book.texts.appendText(dst, index)
	case kind == "b":
		truth, err := strconv.ParseBool(string(value))
		if err != nil {
			return nil, fmt.Errorf("%.20q is neither true nor false", value)
		}
		return append(dst, strings.ToUpper(strconv.FormatBool(truth))...), nil
	case kind == "e":
		return append(dst, value...), nil
	case kind != "" && kind != "n" && kind != "d":
		return nil, fmt.Errorf("its type %.20q is not known", kind)
	}
	f, err := s.book.styleOf(cell.attribute("s"))
	if err != nil {
		return nil, err
	}
	if kind == "d" {
		s.noteRespelled()
		return f.appendISO(dst, value), nil
	}
	spelled := dst
	if f.currency != "" && s.currencies.meet(s.column, f.currency) {
		spelled = append(spelled, f.currency...)
	}
	spelled = f.appendStored(spelled, value, s.book.calendar)
	if !f.gave(spelled[len(dst):], value) {
		s.noteRespelled()
	}
	return spelled, nil
}

func isZero(value []byte) bool { return string(value) == "0" || string(value) == "0.0" }

// styleOf refuses a style that the workbook lacks, since only that would tell a date from a number.
func (b *book) styleOf(number string) (style, error) {
	index, err := 0, error(nil)
	if number != "" {
		index, err = strconv.Atoi(number)
	}
	switch {
	case err == nil && index >= 0 && index < len(b.styles):
		return b.styles[index], nil
	case err == nil && index == 0:
		return style{format: &general}, nil
	}
	return style{}, fmt.Errorf("its style %.20q is not among the workbook's", number)
}

// columnOf returns 28 for AB7, and 0 if no letter comes first. Past the last column it stops counting.
func columnOf(ref string) (column int) {
	for _, c := range []byte(strings.TrimPrefix(ref, "$")) {
		letter := c | ('a' - 'A')
		if letter < 'a' || letter > 'z' || column > codec.MaxColumns {
			break
		}
		column = column*26 + int(letter-'a') + 1
	}
	return column
}

// place says where reading has got to.
func (s *sheet) place() string {
	letters := ""
	for n := s.column; n > 0; n = (n - 1) / 26 {
		letters = string(rune('A'+(n-1)%26)) + letters
	}
	switch {
	case letters != "":
		return fmt.Sprintf("cell %s%d of the sheet %q", letters, s.row, s.name)
	case s.row > 0:
		return fmt.Sprintf("the sheet %q, near row %d", s.name, s.row)
	}
	return fmt.Sprintf("the sheet %q", s.name)
}

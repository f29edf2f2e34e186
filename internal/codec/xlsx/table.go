package xlsx

import (
	"bytes"
	"io"
	"slices"
	"unicode"
	"unicode/utf8"
)

// headBytes is as much of a table as is read to learn its width.
const headBytes = 256 << 10

// table is a sheet as CSV. Its rows end in CR, so that a line break in a cell does not count, and a record's
// line is its row. Under --once the digest of this text stands for the file, so its spelling must not change.
type table struct {
	sheet *sheet
	// width is the number of cells to which a row is padded.
	width int
	// head holds the rows that were read to learn that, and are not yet in text.
	head []row

	text    bytes.Buffer
	row     int // the latest in text
	written int64
	err     error
}

// row is one that has a value, without its padding.
type row struct {
	number, width int
	text          []byte
}

func newTable(b *book, entry sheetEntry) (*table, error) {
	s, err := b.openSheet(entry)
	if err != nil {
		return nil, err
	}
	if s.currencies, err = b.currenciesIn(entry); err != nil {
		return nil, err
	}
	t := &table{sheet: s}
	for size := 0; size < headBytes; {
		r, err := t.readRow(nil)
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is damage, not the end
			return t, nil
		}
		if err != nil {
			return nil, err
		}
		t.head, t.width = append(t.head, r), max(t.width, r.width)
		size += len(r.text)
	}
	if s.declaredWidth <= t.width {
		return t, nil
	}
	whole, err := b.readThrough(entry) // either a later row is wider, or empty cells have a style
	if err != nil {
		return nil, err
	}
	t.width = whole.widest
	return t, nil
}

// readThrough returns a sheet that has been read to its end, for what it has noted.
func (b *book) readThrough(entry sheetEntry) (*sheet, error) {
	s, err := b.openSheet(entry)
	for err == nil {
		err = s.next()
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is damage, not the end
		return s, nil
	}
	return nil, err
}

func (t *table) readRow(buffer []byte) (row, error) {
	if err := t.sheet.next(); err != nil {
		return row{}, err
	}
	for i, cell := range t.sheet.cells {
		if i > 0 {
			buffer = append(buffer, ',')
		}
		buffer = appendCell(buffer, cell)
	}
	return row{number: t.sheet.row, width: len(t.sheet.cells), text: buffer}, nil
}

func appendCell(dst, cell []byte) []byte {
	first, _ := utf8.DecodeRune(cell)
	if !unicode.IsSpace(first) && !bytes.ContainsAny(cell, ",\"\r\n") && string(cell) != `\.` {
		return append(dst, cell...)
	}
	dst = append(dst, '"')
	dst = append(dst, bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`))...)
	return append(dst, '"')
}

func (t *table) Read(p []byte) (int, error) {
	var r row
	for t.text.Len() < len(p) && t.err == nil {
		if len(t.head) > 0 {
			r, t.head = t.head[0], t.head[1:]
		} else {
			r, t.err = t.readRow(r.text[:0])
		}
		if t.err == nil {
			t.err = t.write(r)
		}
		if t.err == io.EOF { //nolint:errorlint // a wrapped EOF is damage, not the end
			t.err = t.end()
		}
	}
	if t.text.Len() == 0 {
		return 0, t.err
	}
	return t.text.Read(p)
}

func (t *table) write(r row) error {
	before := t.text.Len()
	t.text.Write(slices.Repeat([]byte{'\r'}, r.number-t.row-1))
	t.text.Write(r.text)
	t.text.Write(slices.Repeat([]byte{','}, max(t.width-r.width, 0)))
	t.text.WriteByte('\r')
	t.row = r.number
	t.written += int64(t.text.Len() - before)
	if t.written > maxUnpackedBytes {
		return tooLarge("the sheet", maxUnpackedBytes)
	}
	return nil
}

func (t *table) end() error {
	if err := t.sheet.book.texts.verify(); err != nil {
		return damaged("its shared texts", err)
	}
	return io.EOF
}

func (t *table) Close() error {
	t.sheet.book.close()
	return nil
}

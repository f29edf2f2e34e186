package xlsx

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/slicelane/slicelane/internal/codec"
)

// Use lets package source read workbooks.
func Use() { codec.OpenSheet = open }

// The limits on a workbook. They keep a pass over a sheet within one invocation of a function, since a slicer
// that resumes has to read its way back to its row.
const (
	maxFileBytes = 256 << 20
	// maxUnpackedBytes bounds the XML that is read, and the table that comes of it.
	maxUnpackedBytes = 1 << 30
	// maxIndexBytes bounds the XML of a part that is kept in memory, such as the styles.
	maxIndexBytes = 64 << 20
	// maxRows is well past a spreadsheet's, which some programs ignore.
	maxRows    = 1 << 24
	maxNesting = 64
)

func open(file io.Reader, name string) (_ codec.Sheet, sheet string, _ error) {
	b, err := openBook(file)
	if err != nil {
		return nil, "", err
	}
	chosen, err := b.choose(name)
	if err != nil {
		b.close()
		return nil, "", err
	}
	t, err := newTable(b, chosen)
	if err != nil {
		b.close()
		return nil, "", err
	}
	return t, chosen.name, nil
}

// choose returns the sheet with a name, or else the only visible one that has a value.
func (b *book) choose(name string) (sheetEntry, error) {
	named := func(s sheetEntry) bool { return strings.EqualFold(strings.TrimSpace(s.name), strings.TrimSpace(name)) }
	i := slices.IndexFunc(b.sheets, named)
	switch {
	case i >= 0:
		return b.sheets[i], nil
	case len(b.sheets) == 0:
		return sheetEntry{}, fmt.Errorf("it is a workbook with no sheet of cells: %s", saveAgain)
	case name != "":
		return sheetEntry{}, fmt.Errorf("it has no sheet %q: give --sheet one of %q", name, namesOf(b.sheets))
	}
	var visible, hidden []sheetEntry
	empty := map[string]bool{} // by part, which a file could name any number of times
	for _, s := range b.sheets {
		if _, known := empty[s.part]; !known {
			empty[s.part] = b.isEmpty(s)
		}
		switch {
		case empty[s.part]:
		case s.hidden:
			hidden = append(hidden, s)
		default:
			visible = append(visible, s)
		}
	}
	switch {
	case len(visible) == 1:
		return visible[0], nil
	case len(visible)+len(hidden) == 0:
		return b.sheets[0], nil
	}
	return sheetEntry{}, fmt.Errorf("it has the sheets %q: name one with --sheet", namesOf(append(visible, hidden...)))
}

// isEmpty reports whether a sheet is known to have no value. One that cannot be read may have some.
func (b *book) isEmpty(entry sheetEntry) bool {
	s, err := b.openSheet(entry)
	if err == nil {
		err = s.next()
	}
	return err == io.EOF //nolint:errorlint // a wrapped EOF is damage, not the end
}

func namesOf(sheets []sheetEntry) (names []string) {
	for _, s := range sheets {
		names = append(names, s.name)
	}
	return names
}

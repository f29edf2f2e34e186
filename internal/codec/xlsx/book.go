package xlsx

import (
	"io"
	"path"
	"strings"

	"github.com/slicelane/slicelane/internal/codec"
)

// book is what the sheets of a workbook share.
type book struct {
	archive
	sheets   []sheetEntry
	calendar calendar
	// uncalculated says that the writer asks for all formulas to be calculated when the file is opened.
	uncalculated bool
	styles       []style
	texts        sharedTexts
}

// sheetEntry is a sheet as the workbook lists it.
type sheetEntry struct {
	name, part string
	hidden     bool
}

func openBook(file io.Reader) (*book, error) {
	b := &book{}
	err := b.load(file)
	if err == nil {
		err = b.readIndex()
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// readIndex reads all but the sheets and their texts.
func (b *book) readIndex() error {
	links, err := b.links("/")
	if err != nil {
		return err
	}
	main := b.find(links, "officeDocument", "/xl/workbook.xml")
	if path.Ext(main) != ".xml" {
		return codec.ErrNoWorkbook
	}
	links, err = b.links(main)
	if err != nil {
		return err
	}
	if err := b.readWorkbook(main, links); err != nil {
		return err
	}
	if part := b.find(links, "sharedStrings", "/xl/sharedstrings.xml"); part != "" {
		b.texts.unread, err = b.open(part, maxUnpackedBytes)
		if err != nil {
			return err
		}
	}
	if part := b.find(links, "styles", "/xl/styles.xml"); part != "" {
		return b.readStyles(part)
	}
	return nil
}

func (b *book) readWorkbook(part string, links map[string]link) error {
	isWorkbook := false
	err := b.walk(part, func(parent string, e element) {
		switch parent + "/" + e.name {
		case "/workbook":
			isWorkbook = true
		case "workbook/fileVersion":
			b.calendar.fromCalc = e.attribute("appName") == "Calc"
		case "workbook/workbookPr":
			b.calendar.from1904 = isTrue(e.attribute("date1904"))
		case "workbook/calcPr":
			b.uncalculated = isTrue(e.attribute("fullCalcOnLoad"))
		case "sheets/sheet":
			to, state := links[e.attribute("id")], strings.ToLower(e.attribute("state"))
			if to.kind == "worksheet" || to.kind == "" { // the others hold charts or macros
				b.sheets = append(b.sheets, sheetEntry{name: e.attribute("name"), part: to.part, hidden: strings.HasSuffix(state, "hidden")})
			}
		}
	})
	if err == nil && !isWorkbook {
		return codec.ErrNoWorkbook
	}
	return err
}

func (b *book) readStyles(part string) error {
	var ids []string
	styles := map[string]style{}
	err := b.walk(part, func(parent string, e element) {
		switch parent + "/" + e.name {
		case "numFmts/numFmt":
			code := e.attribute("formatCode")
			styles[e.attribute("numFmtId")] = style{parseFormat(code), showingOf(code), currencyOf(code)}
		case "cellXfs/xf":
			ids = append(ids, e.attribute("numFmtId"))
		}
	})
	for _, id := range ids {
		if styles[id].format == nil {
			styles[id] = style{parseFormat(builtInCode(id)), builtInShowing(id), builtInCurrency(id)}
		}
		b.styles = append(b.styles, styles[id])
	}
	return err
}

func isTrue(value string) bool { return value == "1" || strings.EqualFold(value, "true") }

func (b *book) close() {
	b.file.close()
	b.texts.close()
}

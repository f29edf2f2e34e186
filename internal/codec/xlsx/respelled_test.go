package xlsx

import (
	"io"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/codec/xlsx/xlsxtest"
)

func TestASheetTellsWhatFormat2MayHaveSpelledOtherwise(t *testing.T) {
	text := func(xml string) xlsxtest.Book { return oneCell(`<c t="inlineStr"><is><t>`+xml+`</t></is></c>`, 0) }
	for want, books := range map[string][]xlsxtest.Book{
		"nothing": {
			number("46347", 14), number("46347", `yyyy\-mm\-dd`), number("1234.5599999999999", `"$"#,##0.00`), number("0.125", 9),
			number("12345678", "000-00-0000"), number("12345678901234567891", 0), text("21.11.2026"), text("A &amp; B"),
		},
		"the cell": {
			number("46347", "dd.mm.yyyy"), number("46347", 15), number("46347.75", 14), number("0.375", 20), number("7.5", "000"),
			number("7", "#000"), number("0.33333333333333331", 0), oneCell(`<c t="d"><v>2026-11-21T00:00:00</v></c>`, 0),
		},
		"the text": {
			text("A & B"), text("A\x01B"), oneCell(`<c><v>1</v></c><c t="str"><f>""</f><v></v></c>`, 0),
			xlsxtest.New(xlsxtest.Rows(strings.Repeat(strings.Repeat("a", 1000)+"\n", headBytes/1000+1) + "a,b")),
		},
	} {
		for _, book := range books {
			table, _, err := open(strings.NewReader(book.Zip()), "")
			if err == nil {
				_, err = io.Copy(io.Discard, table)
			}
			if err != nil {
				t.Fatal(err)
			}
			got := "nothing"
			if lastRows, differs := table.Respelled(); differs && len(lastRows) > 0 {
				got = "the cell"
			} else if differs {
				got = "the text"
			}
			if got != want {
				t.Errorf("got %s, want %s, for %.200s with %s", got, want, book[xlsxtest.Sheet], book[xlsxtest.Styles])
			}
		}
	}
}

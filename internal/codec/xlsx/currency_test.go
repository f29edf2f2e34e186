package xlsx

import (
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/codec/xlsx/xlsxtest"
)

func TestAColumnWithSeveralCurrenciesSpellsThem(t *testing.T) {
	const dollars = `"$"#,##0.00`
	for other, want := range map[string]string{
		`#,##0.00\ [$€-407]`: "$5,1|€7.5,2|",
		`#,##0.00\ "€"`:      "$5,1|€7.5,2|",
		`[$CHF]\ 0.00`:       "$5,1|CHF7.5,2|",
		`"R$"0.00`:           "$5,1|R$7.5,2|",
		`[$$-409]#,##0`:      "5,1|7.5,2|",
		`_($* #,##0_)`:       "5,1|7.5,2|",
		`#,##0.00\ _€`:       "5,1|7.5,2|",
		`[$-409]0.0 "kg"`:    "5,1|7.5,2|",
	} {
		// The second column has one currency of its own.
		book := xlsxtest.New(xlsxtest.Rows("5,1\n7.5,2")).Formats(dollars, other, "£0").Styled("5", 1).Styled("7.5", 2).Styled("1", 3).Styled("2", 3)
		if got := read(book.Zip(), ""); got != want {
			t.Errorf("%s: got %q, want %q", other, got, want)
		}
	}
}

func TestASecondCurrencyCountsHoweverLateItComes(t *testing.T) {
	rows := xlsxtest.Rows("5\n" + strings.Repeat(strings.Repeat("a", 1000)+"\n", headBytes/500) + "7")
	got := read(xlsxtest.New(rows).Formats("$0", "€0").Styled("5", 1).Styled("7", 2).Zip(), "")
	if !strings.HasPrefix(got, "$5|") || !strings.HasSuffix(got, "|€7|") {
		t.Errorf("got %.9q and %q", got, got[max(len(got)-9, 0):])
	}
}

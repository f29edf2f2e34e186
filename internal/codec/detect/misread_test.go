package detect_test

import (
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/detect"
	"github.com/slicelane/slicelane/internal/codec/internal/codectest"
)

type reading struct {
	name, text string
	options    codec.Options
	want       string
}

func check(t *testing.T, readings []reading) {
	t.Helper()
	for _, c := range readings {
		t.Run(c.name, func(t *testing.T) { codectest.Match(t, codectest.Convert(c.name, c.text, c.options), c.want) })
	}
}

var none codec.Options

func TestAFileWhoseRowsHardlyFitIsStopped(t *testing.T) {
	const misread = "fault: line …of the first…misread: …"
	check(t, []reading{
		{"short rows.csv", "id,name,city\n1,a,b\n" + strings.Repeat("2,c\n", 9), none, "fault: line 3: too few fields…9 of the first 10 records…--skip-lines…"},
		{"other delimiter.csv", "id;name\n" + strings.Repeat("1,a\n", 3), codec.Options{Delimiter: ";"}, misread + "--delimiter…"},
		{"too few names.csv", strings.Repeat("1,a,b\n", 3), codec.Options{Columns: []string{"id", "name"}}, misread + "--columns…"},
		{"title kept.csv", "Sales\nid,name\n1,a\n2,b\n", codec.Options{SkipLines: new(0)}, misread},
		{"python.jsonl", strings.Repeat("{'a': 1}\n", 3), none, misread + "--format…"},
		{"wrong widths.dat", strings.Repeat("12345\n", 3), codec.Options{Widths: []string{"a:3"}}, misread + "--widths…"},
		{"two bad rows.csv", "id,name\n1\n2\n", none, "line 2: too few…\nline 3: too few…"},
		{"half are bad.csv", "id,name\n" + strings.Repeat("1\n2,b\n", 9), none, "line 2: too few…"},
		{"bad start.csv", "id,name\n" + strings.Repeat("1\n", detect.SampleRows) + strings.Repeat("2,b\n", 99), none, "line 2: too few…"},
		{"rejects.csv", "slicelane_line,slicelane_error,id,name\n" + strings.Repeat("2,no,1\n", 9), none, "line 2: too few…"},
	})
}

func TestContentThatGivesNoRecordsIsAnError(t *testing.T) {
	widths := []string{"id:3", "sum:4.2"}
	check(t, []reading{
		{"skipped.csv", "id,name\n1,a\n2,b\n", codec.Options{SkipLines: new(2)}, "fault: the file has no records…--skip-lines"},
		{"skipped.jsonl", "{\"a\":\"b\"}\n{\"a\":\"c\"}\n", codec.Options{SkipLines: new(2)}, "fault: the file has no records…"},
		{"skipped.dat", "0010125\n0020250\n", codec.Options{SkipLines: new(2), Widths: widths}, "fault: the file has no records…"},
		{"one quote.csv", "name,\"city\nAnn,Rome\nBo,Oslo\"\n", none, "fault: line 1: the file has no records…quotes…"},
		{"other line ends.csv", "name,city\u0085Ann,Rome\u0085Bo,Oslo", none, "fault: line 1: …line endings…"},
		{"no line breaks.dat", "001012500202500030375\n", codec.Options{Widths: widths}, "fault: the records have no line breaks…fold -b -w 7…"},
		{"one line skipped.dat", "001012500202500030375", codec.Options{Widths: widths, SkipLines: new(1)}, "fault: the records have no line breaks…"},
		{"bars for line ends.csv", "name,city|Ann,Rome|Bo,Oslo", none, "fault: line 1: the file has no records…"},
		{"failed export.csv", "Error: access denied\n", none, "fault: line 1: the file has no records…--skip-lines 0…"},
		{"markup.csv", "<rows><row>a</row></rows>", none, "fault: line 1: the file has no records…"},
		{"objects.csv", `{"a":"b","c":"d"}`, none, "fault: line 1: …--format jsonl…"},
		{"question.csv", "What is your favourite fruit\n", codec.Options{SkipLines: new(0)}, ""},
		{"quiet day.csv", "Account,123\nPeriod,March\n\ndate,sum\n", codec.Options{SkipLines: new(3)}, ""},
		{"quiet day.dat", "H20260304\n", codec.Options{SkipLines: new(1), Widths: widths}, ""},
		{"wrapped names.csv", "\"net\nsum\",\"a,\nb\"\n", none, ""},
	})
}

func TestATitleIsNeverAHeaderOrARecord(t *testing.T) {
	const rows = "2020;0510;North;9000;6,0\n2021;0511;South;9037;7,1\n2022;0512;East;9074;8,2\n"
	const heads = ";;;Wheat;Yield\n;;;t;t/ha\n"
	const asked = "fault: line 1: either this line or line 2…"
	check(t, []reading{
		{"bare.csv", "Table 7\nHarvest;;;;\n" + heads + rows, none, "fault: line 1: …too few of the columns…--skip-lines 4 and…--columns…"},
		{"padded.csv", "Table 7;;;;\nHarvest;;;;\n" + heads + rows, none, "fault: line 1: …--skip-lines 4 and…"},
		{"no commas.csv", "Table 7\n" + heads + strings.ReplaceAll(rows, ",", "."), none, "fault: line 1: …--skip-lines 3 and…"},
		{"title with a comma.csv", "Harvest, in tonnes\n" + rows, none, "fault: line 1: …--skip-lines 1 and…"},
		{"two columns.csv", "Harvest;\n2020;5\n2021;6\n", none, "fault: line 1: …--columns…"},
		{"told.csv", "Table 7\n" + heads + rows, codec.Options{SkipLines: new(3), Columns: strings.Split("y,c,d,w,h", ",")}, `{"y":"2020","c":"0510","d":"North","w":"9000","h":"6,0"}…`},
		{"index.csv", ",price\n0,5\n1,6\n", none, `{"column_1":"0","price":"5"}…`},

		{"above a name.csv", "Guest list\nguest\nAnn\nBo\n", none, asked},
		{"above numbers.csv", "Open orders\nBestellung\n1001\n1002\n", none, asked},
		{"above addresses.csv", "recipients\nemail\nann@example.com\nbo@example.org\n", none, asked},
		{"dated.csv", "Export of March 2026\nFruit\nApple\nPear\n", none, asked},
		{"two titles.csv", "Shop\nOpen orders\norder\nSO-1001\nSO-1002\n", none, "fault: line 1: either this line or line 3…"},
		{"above codes.csv", "Wanted parts\nTeil\nAB-1\nAB-2\nAB-3\n", none, asked},
		{"above a list.csv", "Our partners\nCompany\nAcme Ltd\nBolt Inc\n", none, asked},
		{"above a short header.csv", "Survey,,\nname,,\nAnn,x,y\nBo,x,y\n", none, "fault: line 1: either…"},
		{"names.csv", "Guest\nAnn\nBo\n", none, `{"Guest":"Ann"}…`},
		{"a bad first value.csv", "amount\nabc\n1\n2\n", none, `{"amount":"abc"}…`},
		{"a missing first value.csv", "Betrag\nn/a\n1\n2\n", none, `{"Betrag":"n/a"}…`},
	})
}

func TestATableMayStartInAnyColumn(t *testing.T) {
	const want = `{"id":"1","name":"Ann"}` + "\n" + `{"id":"2","name":"Bo"}`
	check(t, []reading{
		{"in B.csv", ",id,name\n,1,Ann\n,2,Bo\n", none, want},
		{"in D.csv", ";;;id;name;\n;;;1;Ann;\n;;;2;Bo;\n", none, want},
		{"title in A.csv", "Staff,,\n,,\n,id,name\n,1,Ann\n,2,Bo\n", none, want},
		{"title in B.csv", ",Staff,\n,id,name\n,1,Ann\n,2,Bo\n", none, want},
		{"named.csv", ",1,Ann\n,2,Bo\n", codec.Options{Columns: []string{"id", "name"}}, want},
		{"all named.csv", ",1,Ann\n,2,Bo\n", codec.Options{Columns: []string{"x", "id", "name"}}, `{"x":"","id":"1","name":"Ann"}…`},
		{"one column.csv", ";id\n;1\n", none, `{"id":"1"}`},
		{"a note.csv", ",id,name\n,1,Ann\nnew,2,Bo\n", none, `{"column_1":"","id":"1"…{"column_1":"new"…`},
		{"a late note.csv", ",id,name\n" + strings.Repeat(",1,Ann\n", detect.SampleRows) + "new,2,\n", none, "{…line 202: too many fields: found 3 (2 up to the last value), expected 2; …to the left…"},
	})
}

func TestQuotesAroundValuesAreNeverKept(t *testing.T) {
	const quoted = "\"id\"\t\"note\"\n\"1\"\t\"a\"\n\"2\"\t\"b \"\"c\"\"\"\n"
	const want = `{"id":"1","note":"a"}` + "\n" + `{"id":"2","note":"b \"c\""}`
	postgres := codec.Options{Dialect: "postgres"}
	check(t, []reading{
		{"all.tsv", quoted, postgres, want},
		{"all.psv", strings.ReplaceAll(quoted, "\t", "|"), postgres, want},
		{"one column.tsv", "id\tnote\n1\t\"a\"\n2\t\"b\"\n", postgres, `{"id":"1","note":"a"}…`},
		{"where needed.tsv", "id\tnote\n1\ta\n2\t\"b \"\"c\"\"\"\n", postgres, want},
		{"text.tsv", "id\tnote\n1\t\"a\"\n2\tb\n", postgres, `{"id":"1","note":"\"a\""}…`},
		{"text with a null.tsv", "id\tnote\n1\t\"a\"\n\\N\t\"b\"\n", postgres, `{"id":"1","note":"\"a\""}…`},
		{"mysql.tsv", quoted, codec.Options{Dialect: "mysql"}, "fault: …give --dialect csv"},
	})
}

// FuzzLayout also has the end of each file searched for totals.
func FuzzLayout(f *testing.F) {
	f.Add("Title;;\n;id;sum\n;a;1,5\n;\"b\";2\n;Total;3,5\nSource;;\n", uint8(0))
	f.Add("\"a\"\t\"b\"\n1\t\\N\n", uint8(2))
	f.Add(" \t\n ", uint8(2))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		o := []codec.Options{{}, {SkipLines: new(1)}, {Dialect: "postgres"}, {Dialect: "mysql"}, {Columns: []string{"a", "b"}}}[size%5]
		codectest.ReadsAlike(t, "a.csv", text, o, size)
		if l, err := detect.Layout([]byte(text), "a.csv", o); err == nil {
			from := min(int(size), len(text))
			if totals := detect.FindTotals([]byte(text[from:]), int64(from), l, o); !strings.Contains(text, totals.Row) || !strings.Contains(text, totals.Among) || !strings.Contains(text, totals.Header) {
				t.Fatalf("%+v has no row of the file", totals)
			}
		}
	})
}

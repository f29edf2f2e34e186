package detect_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/detect"
	"github.com/slicelane/slicelane/internal/codec/internal/codectest"
)

func TestSavedFormsReadLikeTheCleanFile(t *testing.T) {
	const want = `{"id":"1","name":"Ann","total":"5"}` + "\n" + `{"id":"2","name":"Bo","total":"7"}`
	const clean = "id,name,total\n1,Ann,5\n2,Bo,7\n"
	with := strings.NewReplacer
	for name, text := range map[string]string{
		"clean.CSV.GZ":          clean,
		"no extension":          clean,
		"semicolon.csv":         with(",", ";").Replace(clean),
		"pipe.csv":              with(",", "|").Replace(clean),
		"tab.csv":               with(",", "\t").Replace(clean),
		"tab.tsv":               with(",", "\t").Replace(clean),
		"tab.txt":               with(",", "\t").Replace(clean),
		"commas.tsv":            clean,
		"sep.csv":               "\ufeffsep=~\r\n" + with(",", "~").Replace(clean),
		"bom and quotes.csv":    "\ufeff\"id\",\"name\",\"total\"\r\n1, \"Ann\" ,5\r\n\"2\",Bo,7",
		"cr.csv":                with("\n", "\r").Replace(clean),
		"double spaced.csv":     "\n" + with("\n", "\n\n").Replace(clean),
		"spaced.csv":            with(",", ", ").Replace(clean),
		"spaced names.csv":      with("name", " name ").Replace(clean),
		"trailing.csv":          with("\n", ",,\n").Replace(clean),
		"trailing header.csv":   with("total", "total,").Replace(clean),
		"trailing rows.csv":     with("5", "5,", "7", "7,").Replace(clean),
		"title.csv":             "Orders\n" + clean,
		"padded titles.csv":     "Orders,,\nMade on,2026-03-04,\n,,\n" + clean,
		"title with comma.csv":  "Orders, March\n" + with(",", ";").Replace(clean),
		"account details.csv":   "Account,Main\nNumber,123\nBalance,12.50\n\n" + clean,
		"comment above all.csv": "# exported\n# by the shop\n" + clean,
	} {
		t.Run(name, func(t *testing.T) { codectest.Match(t, codectest.Convert(name, text, codec.Options{}), want) })
	}
}

func TestDetection(t *testing.T) {
	for _, c := range []struct {
		name, text string
		options    codec.Options
		want       string
	}{
		{"decimal commas.csv", "name;net, EUR\na;1,5\n", codec.Options{}, `{"name":"a","net, EUR":"1,5"}`},
		{"lists in cells.csv", "id,tags\n1,a;b;c\n2,d;e;f,g\n3,h;i;j\n", codec.Options{}, `{"id":"1","tags":"a;b;c"}` + "\nline 3: too many…\n{…"},
		{"title above text.csv", "Staff\nname,city\nAnn,Rome\n", codec.Options{}, `{"name":"Ann","city":"Rome"}`},
		{"one column.csv", "name\nSmith, Jo\nDoe, Al\n", codec.Options{}, "line 2: too many fields…\nline 3: too many…"},
		{"one column or a title.csv", "tags\na|b\nc|d\n", codec.Options{}, "fault: line 1: either…--skip-lines 0…--skip-lines 1…"},
		{"all rows long.csv", "id,v\n1,a,x\n2,b,y\n", codec.Options{}, "line 2: too many fields: found 3, expected 2…\nline 3…"},
		{"ragged.csv", "a,b,c\n1,x\n2,x,y\n3,x,y,\n4,x,y\n", codec.Options{}, "line 2: too few fields: found 2, expected 3\n{…}\nline 4: too many…\n{…"},
		{"short among trailing.csv", "a,b,\n1,x,\n2,\n3,,\n", codec.Options{}, "{…}\nline 3: too few…\n" + `{"a":"3","b":""}`},
		{"names.csv", ",a,a,a_2,\nv,w,x,y,z\n", codec.Options{}, `{"column_1":"v","a":"w","a_3":"x","a_2":"y","column_5":"z"}`},
		{"late value.csv", "a,b,\n" + strings.Repeat("1,x,\n", 300) + "2,y,z\n", codec.Options{}, `{"a":"1","b":"x"}…{"a":"2","b":"y","column_3":"z"}`},
		{"years.csv", "land,2024,2025\nFR,1,2\n", codec.Options{}, `{"land":"FR","2024":"1","2025":"2"}`},
		{"numbered.csv", "0,1,2\n7,4,9\n", codec.Options{}, `{"0":"7","1":"4","2":"9"}`},
		{"text after a gap.csv", "name,n\nAnn,1\n\nBo,none\nCy,3\n", codec.Options{}, `{"name":"Ann"…"none"…"3"}`},
		{"two tables.csv", "a,b,c\n1,2,3\n\nw,x,y,z\n1,2,3,4\n", codec.Options{}, "fault: line 1: either this line or line 4…"},
		{"title as wide.csv", "Account,Main\n\ndate,sum\n2026-03-04,5\n", codec.Options{}, "fault: …--skip-lines 2…"},
		{"told.csv", "Account,Main\n\ndate,sum\n2026-03-04,5\n", codec.Options{SkipLines: new(2)}, `{"date":"2026-03-04","sum":"5"}`},
		{"no header.csv", "1,Ann\n2,Bo\n", codec.Options{}, "fault: line 1: …--columns…--skip-lines 0…"},
		{"one record.csv", "1,Ann,5\n", codec.Options{}, "fault: …looks like a record…"},
		{"counting.csv", "1,2,3\n4,5,6\n", codec.Options{}, "fault: …looks like a record…"},
		{"addresses.csv", "ann@example.com\nbo@example.org\n", codec.Options{}, "fault: …looks like a record…"},
		{"codes.csv", "SO-1001,Ann\nSO-1002,Bo\n", codec.Options{}, "fault: …looks like a record…"},
		{"named months.csv", "Ann,24 Mar 2026\nBo,1 May 2026\n", codec.Options{}, "fault: …looks like a record…"},
		{"code as a name.csv", "ISO3166,col1\nFR,val1\n", codec.Options{}, `{"ISO3166":"FR","col1":"val1"}`},
		{"years and no rows.csv", "ISO3166,2024,2025\n", codec.Options{}, ""},
		{"header too short.csv", "id,name\nBo,Li,x\nCy,Doe,7\nDi,Doe,7\n", codec.Options{}, "fault: line 1: either…"},
		{"names with commas.csv", "Full Name\nSmith,John\nDoe,Jane\n", codec.Options{}, "fault: line 1: either…"},
		{"decimals split.csv", "Item,Price\nTea,call us, please\nBun,5,50\nJam,2,10\n", codec.Options{}, "fault: line 1: either…"},
		{"unnamed columns.csv", "Name,,\nAnn,Rome,x\nBo,Oslo,y\nCy,Bern,z\n", codec.Options{}, "fault: line 1: either…"},
		{"a name short.csv", "First name,Score\nAnn,absent,retake\nBo,5,yes\nCy,7,no\n", codec.Options{}, "fault: line 1: either…"},
		{"title above names.csv", "Staff\nName,City\nAnn,Rome\n", codec.Options{}, `{"Name":"Ann","City":"Rome"}`},
		{"title and print date.csv", "Sales report,,Printed 24/03/2026\nid,name,price\n1,a,2\n2,b,3\n", codec.Options{}, "fault: line 1: either…"},
		{"full title.csv", "Konto,Giro,EUR\nTag,Zweck,Betrag\n2026-01-02,Miete,-5\n", codec.Options{}, "fault: line 1: either…"},
		{"comments.csv", "# one\n# two, three\nid,name\n1,a\n2,b\n", codec.Options{}, "fault: line 2: either this line or line 3…"},
		{"stray texts.csv", "Wer,Links,Rechts\nAnn,n/a,n/a\nBo,1,2\n", codec.Options{}, `{"Wer":"Ann"…"2"}`},
		{"joined lists.csv", "email\na@x.org\nemail\nb@x.org\n", codec.Options{}, "{…}\nline 3: the row repeats the header…\n{…"},
		{"joined.csv", "id,v\n1,a\n\ufeff\"id\",v\n2,b\n", codec.Options{}, "{…}\nline 3: the row repeats the header…\n{…"},
		{"progress.log", "10%\r20%\nb\nc\n", codec.Options{}, `{"line":"10%\r20%"}` + "\n" + `{"line":"b"}` + "\n" + `{"line":"c"}`},
		{"first ending differs.csv", "id\r1\n2\n3\n", codec.Options{}, "fault: line 1: …one kind of line ending"},
		{"later ending differs.csv", "id\n1\r2\n3\n", codec.Options{}, "line 2: …one kind of line ending\n" + `{"id":"3"}`},
		{"all skipped.csv", "id\n1\n", codec.Options{SkipLines: new(3)}, "fault: --skip-lines 3 goes past the end…"},
		{"header skipped.csv", "id\n", codec.Options{SkipLines: new(1), Columns: []string{"n"}}, ""},
		{"columns.csv", "1;A,n\n2;Bo\n", codec.Options{Columns: []string{"id", "v"}}, `{"id":"1","v":"A,n"}` + "\n{…"},
		{"columns repeated.csv", "ID,V\n1,a\n", codec.Options{Columns: []string{"id", "v"}}, `{"id":"1","v":"a"}`},
		{"delimiter.dat", "a:b,c\n1:2,3\n", codec.Options{Delimiter: ":"}, `{"a":"1","b,c":"2,3"}`},
		{"quoted word.csv", "id,t\n1,\"Jaws\" poster\n2,\"a \"b\" c\"\n", codec.Options{}, `{"id":"1","t":"\"Jaws\" poster"}` + "\nline 3: field 2 has a lone quote…"},
		{"latin header.csv", "\ncaf\xe9,b\n", codec.Options{}, "fault: line 2: …--encoding…"},
		{"wide.csv", strings.Repeat("a,", codec.MaxColumns) + "a\n", codec.Options{}, "fault: …limit of 16384…"},
		{"no newline.csv", strings.Repeat("a", detect.HeadSize), codec.Options{}, "fault: line 1: …1 MiB…"},
		{"lines.json", "{\"a\":1}\n{\"a\":\n{\"a\":3}", codec.Options{}, `{"a":1}` + "\nline 2: not valid JSON…\n" + `{"a":3}`},
		{"array.jsonl", "[\n{\"a\":1}\n]", codec.Options{}, `{"a":1}`},
		{"bad element.json", `[{"a":x},2]`, codec.Options{}, "line 1: not valid JSON at byte 6…\n2"},
		{"object.json", "{\n \"rows\": []\n}", codec.Options{}, "fault: line 1: a JSON object is spread…"},
		{"deep.jsonl", strings.Repeat("[", 100_000) + "\n1", codec.Options{}, "line 1: …limit of 1000 levels\n1"},
		{"as lines.csv", "a,b\n", codec.Options{Format: "LINES"}, `{"line":"a,b"}`},
		{"unknown.dat", "hello\n", codec.Options{}, "fault: …--format…"},
		{"unsuited.jsonl", "{}", codec.Options{Delimiter: ";"}, "fault: --delimiter is for tables…"},
		{"workbook.csv", "PK\x03\x04\x14\x00xl/workbook.xml", codec.Options{}, "fault: the file is an Excel workbook; save…"},
		{"archive.zip", "PK\x03\x04\x14\x00orders.csv", codec.Options{}, "fault: the file is a zip archive…"},
		{"parquet.csv", "PAR1\x15\x04", codec.Options{}, "fault: the file is a Parquet file…"},
		{"program.csv", "\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 50), codec.Options{}, "fault: the file is binary…"},
		{"wide characters.csv", "i\x00d\x00\n\x00", codec.Options{}, "fault: …--encoding utf-16le"},
	} {
		t.Run(c.name, func(t *testing.T) { codectest.Match(t, codectest.Convert(c.name, c.text, c.options), c.want) })
	}
}

func TestEvidenceOfDecimalCommas(t *testing.T) {
	for cell, want := range map[string]bool{
		"1,5": true, "0,125": true, "1.234,567": true, "1 234,50": true, "(12,50 €)": true, "1.234.000": true,
		"1,234": false, "1,234.50": false, "1,234,567": false, "1.5": false, "24.03.2026": false, "Doe, Al": false,
	} {
		if got := codectest.Detect(t, "a.tsv", "id\tsum\n1\t"+cell+"\n", codec.Options{}).DecimalCommas; got != want {
			t.Errorf("%q: got %t, want %t", cell, got, want)
		}
	}
}

func TestLayoutIsStoredReadably(t *testing.T) {
	stored, err := json.Marshal(codectest.Detect(t, "a.csv", "Sales\r\rid; net ;\r1;2,50;\r", codec.Options{}))
	if err != nil {
		t.Fatal(err)
	}
	codectest.Match(t, string(stored), `{"format":"csv","delimiter":";","space_after_delimiter":true,"cr_line_endings":true,"skip_lines":2,"columns":["id","net"],`+
		`"header":["id"," net "],"spare_columns":["column_3"],"trailing_delimiters":1,"decimal_commas":true,"start":{"offset":17,"line":4}}`)
}

func TestValidateNamesTheFlag(t *testing.T) {
	for want, o := range map[string]codec.Options{
		"<nil>":               {Format: "TSV", Delimiter: `\t`, Dates: "DMY", Decimal: "comma"},
		"--format…":           {Format: "xlsx"},
		`--delimiter is "x"…`: {Delimiter: "x"},
		"--delimiter is for…": {Delimiter: ";", Format: "jsonl"},
		"--skip-lines…":       {SkipLines: new(-1)},
		"--columns…":          {Columns: []string{"a", " "}},
		"--dates…":            {Dates: "ymd"},
		"--decimal…":          {Decimal: "dot"},
	} {
		codectest.Match(t, fmt.Sprint(detect.Validate(o)), want)
	}
}

func TestHeadersAsOfficesWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"\"item\", \"qty\"\n\"nut, small\", 15\n":                       `{"item":"nut, small","qty":"15"}`,
		"colour\nred\n\"\"\n\nblue\n":                                   `{"colour":"red"}` + "\n" + `{"colour":""}` + "\n" + `{"colour":"blue"}`,
		"Returns this week\nid,name,amount\n":                           "",
		"Guest list\n\nguest\nAnn\nBo\n":                                "fault: …--skip-lines 2 for that",
		"media,a/fern.png\nmedia,a/moss.png\n":                          "fault: …--columns…",
		"Land;Fläche;Anteil\n;km²;Prozent\nNord;1,5;2,5\nSüd;3,5;4,5\n": "fault: line 1: the header seems to have two lines, of which line 2…--skip-lines 2…",
		"Tabelle 4\nBevölkerung, nach Jahr\n\n;Männer;;Frauen;\nJahr;Zahl;%;Zahl;%\n2020;5;1,5;6;2,5\n2021;7;3,5;8;4,5\n": "fault: …--skip-lines…",
		",Sales,,Costs,\nRegion,2025,2026,2025,2026\nN,1,2,3,4\nS,5,6,7,8\n":                                              "fault: …two lines…",
		"name,amount\n,$\nBo,1\nCy,3\n":                                              "fault: …two lines…",
		"name,amount\n,EUR\nBo,1\nCy,3\n":                                            "fault: …two lines…",
		"Account:,12345\nPeriod:,March\n\nDate,Amount\n2026-01-01,5\n2026-01-02,6\n": "fault: …--skip-lines 3 for that",
		"name,math,art\nAnn,absent,absent\nBo,1,2\nCy,3,4\n":                         `{"name":"Ann"…`,
		"name,a,b\nAnn,n/a,n/a\nBo,1,2\nCy,3,4\n":                                    `{"name":"Ann"…`,
	} {
		codectest.Match(t, codectest.AtEveryCut(t, "a.csv", text, codec.Options{}), want)
	}
}

package format

import (
	"fmt"
	"strings"
	"testing"
)

var csvOutput = Output{Delimiter: ','}

func TestOutputOf(t *testing.T) {
	for name, want := range map[string]string{"a.CSV": "44 <nil>", "s3://b/a.tsv": "9 <nil>", "a.ndjson": "0 <nil>", "a.xlsx": "0 …a.xlsx….jsonl…"} {
		o, err := OutputOf(name)
		match(t, fmt.Sprint(o.Delimiter, err), want)
	}
}

func TestTable(t *testing.T) {
	for jsonl, want := range map[string]string{
		"": "|",
		`{"z":9007199254740993,"a":"x,\"y\"\r\n","n":null,"o":{"k":[1]}}`: "z,a,n,o\n|9007199254740993,\"x,\"\"y\"\"\r\n\",,\"{\"\"k\"\":[1]}\"\n",
		"{\"a\":\"\"}\n{\"b\":\"=2\",\"a\":3}\n{}":                        "a,b\n|,\n3,'=2\n,\n",
		"\"text\"\n\"\"\n":         "value\n|text\n\"\"\n",
		`{"=a":"-5","b":"-5+cmd"}`: "'=a,b\n|-5,'-5+cmd\n",
		"{}\n{\"a\":1}":            "a\n|\"\"\n1\n",
		"{}":                       "\n|\n",
		"{}\nplain text":           "|output line 2…not valid JSON…",
		`{"a":1,"a":2}`:            `|…"a" twice…`,
	} {
		table, header, err := csvOutput.Table([]byte(jsonl))
		got := string(table[:header]) + "|" + string(table[header:])
		if err != nil {
			got += err.Error()
		}
		match(t, got, want)
	}
}

func TestWiden(t *testing.T) {
	table, header, err := csvOutput.Table([]byte(`{"=b":"@x","a\n":"1\n2"}`))
	if err != nil {
		t.Fatal(err)
	}
	columns, err := csvOutput.Columns(table[:header])
	match(t, fmt.Sprintf("%q %v", columns, err), `["=b" "a\n"] <nil>`)
	rows, err := csvOutput.Widen(table, []string{"a\n", "c", "=b"})
	match(t, fmt.Sprintf("%s%v", rows, err), "\"1\n2\",,'@x\n<nil>")
	_, err = csvOutput.Widen(table, []string{"c"})
	match(t, fmt.Sprint(err), `column "=b" is not among…`)
}

func TestGuard(t *testing.T) {
	for _, cell := range []string{"=1+1", "@SUM(A1)", "+cmd", "-2+3", "\t=1", "\r=1", " =1", "'=1", "-A1"} {
		if guarded := guard([]byte(cell)); string(guarded) != "'"+cell || string(unguard(guarded)) != cell {
			t.Errorf("%q is guarded as %q", cell, guarded)
		}
	}
	for _, cell := range []string{"", "-", "-5", "+1.5e-3", "-1,234.50", "-1 234,5", "-5%", "a=b", "'tis", "'-5"} {
		if string(guard([]byte(cell))) != cell || string(unguard([]byte(cell))) != cell {
			t.Errorf("%q is changed", cell)
		}
	}
	table, _, _ := Output{Delimiter: ',', RawCells: true}.Table([]byte(`{"a":"=1"}`))
	match(t, string(table), "a\n=1\n")
}

// rejectAll writes a rejects file of all the records, by way of their stored form.
func rejectAll(tb testing.TB, o Output, records []Record) string {
	tb.Helper()
	var rejects []Reject
	for _, r := range records {
		rejects = append(rejects, r.Reject("no"))
	}
	rejects, err := ParseRejects(AppendRejects(nil, rejects))
	if err != nil {
		tb.Fatal(err)
	}
	l, files := records[0].Layout, records[0].File != ""
	return string(o.RejectsHeader(l, files)) + string(o.RejectRows(l, files, rejects))
}

func TestRejectsCanBeResubmitted(t *testing.T) {
	for _, c := range []struct {
		name, text string
		options    Options
		want       string
	}{
		{"a.csv", "Title\nid; v ;\n1;=2;\n2;'=3;\n", Options{SkipLines: new(1)}, "slicelane_line;slicelane_error;id; v \n3;no;1;'=2\n4;no;2;''=3\n"},
		{"b.csv", "a,a,\n1,2,3\n", Options{}, "slicelane_line,slicelane_error,a,a,column_3\n2,no,1,2,3\n"},
		{"c.csv", "1,x\n", Options{Columns: []string{"id", "v"}}, "slicelane_line,slicelane_error,id,v\n1,no,1,x\n"},
		{"a.txt", "a,b\n", Options{}, "slicelane_line,slicelane_error,line\n1,no,\"a,b\"\n"},
		{"a.json", "[{\"id\":\n9007199254740993}]", Options{}, "slicelane_line,slicelane_error,slicelane_json\n1,no,\"{\"\"id\"\":\n9007199254740993}\"\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			records := recordsOf(t, c.name, c.text, c.options)
			file, want := rejectAll(t, csvOutput, records), describe[Row](records, Options{})
			match(t, file, c.want)
			match(t, convert("bad.csv", file, c.options), want)
			again := rejectAll(t, Output{Delimiter: '\t', RawCells: true}, recordsOf(t, "bad.csv", file, Options{}))
			match(t, convert("again.tsv", again, Options{}), want)
		})
	}
}

func TestRaggedRejectsStayRejectedUntilCorrected(t *testing.T) {
	file := rejectAll(t, csvOutput, recordsOf(t, "a.csv", "id,name\n1\n2,Smith,Jo\n3,a,\n4,b\n", Options{}))
	match(t, convert("bad.csv", file, Options{}), "line 2: too few…\nline 3: too many…\nline 4: too many…\n{…")
	corrected := strings.NewReplacer("no,1", "no,1,Ann", "Smith,Jo", "Jo", "a,\n", "a\n").Replace(file)
	const want = `{"id":"1","name":"Ann"}` + "\n" + `{"id":"2","name":"Jo"}` + "\n" + `{"id":"3","name":"a"}` + "\n" + `{"id":"4","name":"b"}`
	match(t, convert("bad.csv", corrected, Options{}), want)

	// A spreadsheet pads the header to the longest row.
	const saved = "slicelane_line,slicelane_error,id,name,\n2,no,1,Ann,\n3,no,2,Smith,Jo\n"
	match(t, convert("bad.csv", saved, Options{}), `{"id":"1","name":"Ann"}`+"\nline 3: too many…")
}

func TestRejectsOfFilesThatDiffer(t *testing.T) {
	var records []Record
	for _, file := range [][2]string{{"a.csv", "id,v\n1,x\n"}, {"b.csv", "ID;V\n2;y\n"}, {"c.csv", "v,w\nz,3\n4\n"}, {"d.jsonl", `{"n":5}`}} {
		for _, r := range recordsOf(t, file[0], file[1], Options{}) {
			r.File = file[0]
			records = append(records, r)
		}
	}
	file := rejectAll(t, csvOutput, records)
	match(t, file, "slicelane_file,slicelane_line,slicelane_error,slicelane_json,id,v\na.csv,2,no,,1,x\nb.csv,2,no,,2,y\nc.csv…")
	match(t, convert("bad.csv", file, Options{}),
		`{"id":"1","v":"x"}`+"\n"+`{"id":"2","v":"y"}`+"\n"+`{"v":"z","w":"3"}`+"\nline 5: not valid JSON…\n"+`{"n":5}`)
}

func TestRejectsAsJSONLines(t *testing.T) {
	file := rejectAll(t, Output{}, recordsOf(t, "a.jsonl", "\n{\"id\":9007199254740993}", Options{}))
	match(t, file, `{"line":2,"record":1,"raw":"{\"id\":9007199254740993}","error":"no"}`+"\n")
}

package format

import (
	"fmt"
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

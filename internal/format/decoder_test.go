package format

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/shopspring/decimal"
)

type Contact struct {
	Host netip.Addr `json:"host,omitzero"`
}

type order struct {
	ID    string          `json:"id"`
	Total decimal.Decimal `json:"net_total"`
	Count *int            `json:"count"`
	Paid  bool            `json:"paid,omitempty"`
	Tags  []string        `json:"tags,omitempty"`
	Skip  chan int        `json:"-"`
	Contact
}

func TestTypedRecords(t *testing.T) {
	const full = `{"id":"007","net_total":"9007199254740993.01","count":2,"paid":true,"tags":["a"],"host":"10.0.0.1"}`
	const least = `{"id":"1","net_total":"5","count":null}`
	for _, c := range []struct{ name, text, want string }{
		{"full.csv", " ID ,x,Net_Total,count,PAID,tags,host\n007,y,9007199254740993.01, 2 ,Yes,\"[\"\"a\"\"]\",10.0.0.1\n", full},
		{"full.jsonl", `{" ID ":"007","x":{},"Net_Total":9007199254740993.01,"count":"2","PAID":true,"tags":["a"],"host":"10.0.0.1"}`, full},
		{"field name.csv", "id,total,count\n1,5,\n", least},
		{"field name.jsonl", `{"id":1,"total":"5","count":null}`, least},
		{"exact wins.csv", "ID,id,total\n2,1,5\n", least},
		{"exact wins.jsonl", `{"ID":2,"id":1,"Total":6,"net_total":5}`, least},
		{"empty.csv", "id,total\n1,\n1,5\n", "line 2: total: the value is empty\n" + least},
		{"bad.csv", "id,total,host\n1,x,\n1,5,y\n", `line 2: total: "x" is not a number` + "\n" + `line 3: host: "y" is not valid…`},
		{"missing.jsonl", "{\"id\":1}\n{\"id\":1,\"total\":5}", "line 1: net_total: the key is missing\n" + least},
		{"null.jsonl", `{"id":null,"total":5}`, "line 1: id: the value is null"},
		{"twice.jsonl", `{"id":1,"id":2,"total":5}`, "line 1: id: the key appears twice"},
		{"nested.jsonl", `{"id":[1],"total":5}`, `line 1: id: "[1]" is not a single value`},
		{"scalar.jsonl", `5`, "line 1: the record is not a JSON object"},
		{"semicolons.csv", "id;total\n1;1.500\n", "line 2: …ambiguous…--decimal…"},
		{"commas elsewhere.tsv", "id\ttotal\n1\t1.500\n2\t2,50\n", "line 2: …ambiguous…\n…2.5…"},
	} {
		t.Run(c.name, func(t *testing.T) {
			match(t, describe[order](recordsOf(t, c.name, c.text, Options{}), Options{}), c.want)
		})
	}
}

func TestCheck(t *testing.T) {
	d, err := NewDecoder[order](Options{})
	if err != nil {
		t.Fatal(err)
	}
	for header, want := range map[string]string{
		"":               "<nil>",
		"id,total":       "<nil>",
		"key,sum":        `columns "id", "net_total" are missing; the columns found are "key", "sum"…`,
		"id,total,total": `columns 2 and 3 are both named…`,
	} {
		match(t, fmt.Sprint(d.Check(detect(t, "a.csv", header, Options{}))), want)
	}
	_, err = NewDecoder[struct{ Done func() }](Options{})
	match(t, fmt.Sprint(err), "field Done…func()…")
}

func TestOtherTypes(t *testing.T) {
	var o Options
	table, object := recordsOf(t, "a.csv", "b,a\n01,x\n", o), recordsOf(t, "a.jsonl", `{"n": 9007199254740993}`, o)
	mixed := slices.Concat(table, recordsOf(t, "b.csv", "a,b\ny,2\n", o))
	match(t, describe[map[string]string](table, o), `{"a":"x","b":"01"}`)
	match(t, describe[map[string]any](object, o), `{"n":9007199254740993}`)
	match(t, describe[any](append(object, table...), o), `{"n":9007199254740993}`+"\n"+`{"a":"x","b":"01"}`)
	match(t, describe[json.RawMessage](append(object, table...), o), `{"n":9007199254740993}`+"\n"+`{"b":"01","a":"x"}`)
	match(t, describe[*struct{ B int }](mixed, o), `{"B":1}`+"\n"+`{"B":2}`)
	match(t, describe[*Row](table, o), `{"b":"01","a":"x"}`)
	match(t, describe[struct{}](append(object, table...), o), "{}\n{}")
	match(t, describe[string](recordsOf(t, "a.txt", " a,b\n", o), o), `" a,b"`)
	match(t, describe[int](recordsOf(t, "a.json", "[4]", o), o), `4`)
	match(t, describe[string](table, o), "line 2: the job takes one value…")
	match(t, describe[struct{ A, B decimal.NullDecimal }](recordsOf(t, "a.csv", "a,b\n,2\n", o), o), `{"A":null,"B":"2"}`)
}

func spellings[T any](t *testing.T, o Options, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		got := describe[T]([]Record{{Raw: []byte(text), Layout: &Layout{Format: Lines, Columns: []string{"v"}}}}, o)
		if want[0] >= 'a' && want != "true" && want != "false" {
			want = "line 0: …" + want + "…"
		}
		t.Run(text, func(t *testing.T) { match(t, got, want) })
	}
}

func TestNumbers(t *testing.T) {
	spellings[json.Number](t, Options{}, map[string]string{
		"1.234": "1.234", "1,234": "ambiguous", "-12,345": "ambiguous", "0,234": "0.234", "1234,567": "1234.567", "1,5": "1.5",
		"1,234.50": "1234.50", "1.234,50": "1234.50", "1,234,567": "1234567", "1.234.567": "1234567", "12,34,567": "1234567",
		"1 234,5": "1234.5", "1\u00a0234": "1234", "1'234.5": "1234.5", "+007": "7", ".5": "0.5", "1,5E3": "1.5E3",
		"(5.00)": "-5.00", "$ (5.00)": "-5.00", "$(1,234.50)": "-1234.50", "5-": "-5", "\u22125": "-5", "-$5": "-5", "5,10 €": "5.10",
		"1,23,4": "not a number", "1.2.3": "not a number", "1 2": "not a number", "5%": "not a number", "NaN": "not a number",
		"--5": "not a number", "(5": "not a number", ".": "not a number", "0x10": "not a number", "1,2.5": "not a number",
	})
	spellings[json.Number](t, Options{Decimal: "comma"}, map[string]string{"1,234": "1.234", "1.234": "1234", "1.5": "decimal mark"})
	spellings[json.Number](t, Options{Decimal: "point"}, map[string]string{"1,234": "1234", "1.234": "1.234", "1,5": "decimal mark"})
	spellings[int64](t, Options{}, map[string]string{
		"9007199254740993": "9007199254740993", "-12.0": "-12", "1.000": "ambiguous", "1.5": "not a whole",
		"1.23457E+15": "exponent", "9223372036854775808": "out of range",
	})
	spellings[int8](t, Options{}, map[string]string{"127": "127", "128": "out of range"})
	spellings[uint](t, Options{}, map[string]string{"1": "1", "-1": "out of range"})
	spellings[float64](t, Options{}, map[string]string{"2,5": "2.5", "1e999": "out of range"})
	spellings[decimal.Decimal](t, Options{}, map[string]string{"1e3": `"1000"`, "1e999999999": "limit of 1000"})
	spellings[bool](t, Options{}, map[string]string{"TRUE": "true", "n": "false", "2": "not true or false"})
	literal := recordsOf(t, "a.jsonl", "1.234", Options{})
	match(t, describe[float64](literal, Options{Decimal: "comma"}), "1.234")
}

func TestDates(t *testing.T) {
	const day = `"2026-03-24T00:00:00Z"`
	spellings[time.Time](t, Options{}, map[string]string{
		"2026-03-24": day, "2026/3/24": day, "20260324": day, "24.03.2026": day, "3/24/2026": day,
		"24-Mar-2026": day, "March 24, 2026": day, "Tue, 24th March 2026": day, "3/24/2026 12:00 AM": day,
		"03/03/2026":                      `"2026-03-03T00:00:00Z"`,
		"2026-03-24 15:04":                `"2026-03-24T15:04:00Z"`,
		"2026-03-24T15:04:05.25Z":         `"2026-03-24T15:04:05.25Z"`,
		"2026-03-24 15:04:05-05":          `"2026-03-24T15:04:05-05:00"`,
		"Tue, 24 Mar 2026 15:04:05 +0530": `"2026-03-24T15:04:05+05:30"`,
		"03/04/2026":                      "ambiguous…--dates", "24/03/26": "two digits", "2026-02-30": "not a date",
		"13/13/2026": "not a date", "2026-03-24 25:00": "not a date", "2026-03-24 10:00 CST": "not a date", "46105": "not a date",
		"24 Foo 2026": "not a date", "1112026": "not a date", "1/132026": "not a date",
	})
	spellings[time.Time](t, Options{Dates: "dmy"}, map[string]string{
		"03/04/2026": `"2026-04-03T00:00:00Z"`, "24/03/26": day, "1/2/69": `"1969-02-01T00:00:00Z"`, "03/24/2026": "not a date",
	})
	spellings[time.Time](t, Options{Dates: "mdy"}, map[string]string{"03/04/2026": `"2026-03-04T00:00:00Z"`, "24/03/2026": "not a date"})
}

func TestKeyer(t *testing.T) {
	k := NewKeyer(" Land")
	var got []string
	for _, r := range append(
		recordsOf(t, "a.csv", "id,land,v\n1,\"F\"\"R\",x\n2, DE \n3\n4,IT,x\n5,IT,x\n", Options{}),
		recordsOf(t, "a.jsonl", "{\"LAND\":\"\\u0041\"}\n{\"land\":7}\n{}\n{", Options{})...,
	) {
		key, err := k.Key(r)
		got = append(got, fmt.Sprintf("%s/%t", key, err == nil))
	}
	match(t, fmt.Sprint(got), `[F"R/true DE/true /false IT/true IT/true A/true 7/true /false /false]`)
	match(t, fmt.Sprint(k.Check(detect(t, "a.csv", "a,b", Options{}))), `column " Land" is missing; the columns found are "a", "b"…`)
}

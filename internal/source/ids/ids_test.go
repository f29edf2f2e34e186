package ids_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/detect"
	"github.com/slicelane/slicelane/internal/codec/scan"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/state"
)

// sample is a file, and the batch that reads it under --once.
type sample struct {
	// job is "pay" and name is "in.csv" unless they are set. id is the argument of --id.
	job, name, id, text string
	// month is a parameter, digest stands for the file's text, and before counts the records of earlier files.
	month, digest string
	before        int64
}

func (s sample) batch() *state.Batch {
	b := &state.Batch{ID: "b", Job: cmp.Or(s.job, "pay"), Settings: state.Settings{Once: true, Params: map[string]string{"month": s.month}}}
	if s.id != "" {
		b.Settings.ID = strings.Split(s.id, ",")
	}
	return b
}

// last returns the identity of the file's last record.
func (s sample) last(t *testing.T) ids.Identity {
	t.Helper()
	records := s.records(t)
	return ids.Of(s.batch(), records, nil)[len(records)-1]
}

func (s sample) records(t *testing.T) []codec.Record {
	t.Helper()
	layout, err := detect.Layout([]byte(s.text), cmp.Or(s.name, "in.csv"), codec.Options{})
	if err != nil {
		t.Fatal(err)
	}
	layout.Digest, layout.Before = s.digest, s.before
	records, err := scan.Split([]byte(s.text[layout.Start.Offset:]), layout, layout.Start.Line, s.before+1)
	if err != nil {
		t.Fatal(err)
	}
	return records
}

const (
	payment = "ref,amount\np1,10.50\n"
	// p1 is its ID under --id ref, and p1Contents its digest.
	p1, p1Contents = "pay.9a32j2w69j40ydpvvfmjjnx1km", "gdv5f0xvkjzeym47"
)

// These are stored, by slicelane and downstream. If one changes, records that are done are done again or rejected.
func TestIDsAndDigestsNeverChange(t *testing.T) {
	for name, c := range map[string]struct {
		sample
		id, contents string
	}{
		"a column":          {sample{id: "ref", text: payment}, p1, p1Contents},
		"two columns":       {sample{id: "ref,amount", text: payment}, "pay.73dwgtsq28amhpjts8pxe14a6g", p1Contents},
		"and a parameter":   {sample{id: "ref,month", month: "2026-03", text: payment}, "pay.bsakj62kx60k8m1pee7gprber0", p1Contents},
		"a line":            {sample{digest: "d", text: payment}, "pay.5qaxhp5tby2zrnec36knrrcr4c", p1Contents},
		"within an array":   {sample{digest: "d", name: "in.json", before: 7, text: `[1,2,{"a": [1, null], "Zoë": true}]`}, "pay.5qaxhp7c8951f442q1qgg22stc", "1zf1n81y311txsc9"},
		"another job's row": {sample{name: "in.jsonl", text: `{"ref":"p1","amount":10.5,"slicelane_id":"bill.1"}`}, "pay.6ztwtygjye5br3s4ytyyw2jesr", p1Contents},
	} {
		if got := c.last(t); got != (ids.Identity{ID: c.id, Contents: state.Contents{Digest: c.contents, Excerpt: got.Contents.Excerpt}}) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWhatMakesARecordAnother(t *testing.T) {
	const same, otherID, otherContents = 0, 1, 2
	for name, c := range map[string]struct {
		sample
		want int
	}{
		"a byte order mark and CRLF": {sample{text: "\xef\xbb\xbfref,amount\r\np1,10.50\r\n"}, same},
		"CR alone":                   {sample{text: "ref,amount\rp1,10.50\r"}, same},
		"the columns' order":         {sample{text: "amount,ref\n10.50,p1\n"}, same},
		"the columns' case":          {sample{text: "REF,Amount\np1,10.50\n"}, same},
		"space and quotes":           {sample{text: "ref,amount\n\" p1 \", 10.50\n"}, same},
		"a column that is empty":     {sample{text: "ref,note,amount\np1,,10.50\n"}, same},
		"a spreadsheet's spelling":   {sample{text: "ref;amount\np1;10,5\n"}, same},
		"the format":                 {sample{name: "in.jsonl", text: `{"amount":10.5,"ref":"p1"}`}, same},
		"its file and place":         {sample{digest: "d", before: 3, text: "ref,amount\np0,1\np1,10.50\n"}, same},
		"a parameter":                {sample{month: "2", text: payment}, same},
		"a table of rejects":         {sample{text: "slicelane_line,slicelane_error,slicelane_id,ref,amount\n2,no,,p1,10.50\n"}, same},
		"the job":                    {sample{job: "bill", text: payment}, otherID},
		"the amount":                 {sample{text: "ref,amount\np1,10.51\n"}, otherContents},
		"the sign":                   {sample{text: "ref,amount\np1,-10.50\n"}, otherContents},
		"what may be thousands":      {sample{text: "ref,amount\np1,10.500\n"}, otherContents},
		"a column's name":            {sample{text: "ref,fee\np1,10.50\n"}, otherContents},
		"the reference's case":       {sample{text: "ref,amount\nP1,10.50\n"}, otherID + otherContents},
	} {
		c.id = "ref"
		if got := c.last(t); got.Err != nil || (got.ID != p1) != (c.want&otherID > 0) || (got.Contents.Digest != p1Contents) != (c.want&otherContents > 0) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWhichRecordsShareAnID(t *testing.T) {
	const array = `[{"n":1},{"n":1}]`
	for name, c := range map[string]struct {
		a, b  sample
		share bool
	}{
		"--id in another order":    {sample{id: "ref,amount", text: payment}, sample{id: "AMOUNT, ref,ref", text: payment}, true},
		"values that run together": {sample{id: "a,b", text: "a,b\nxy,z\n"}, sample{id: "a,b", text: "a,b\nx,yz\n"}, false},
		"another month":            {sample{id: "ref,month", month: "1", text: payment}, sample{id: "ref,month", month: "2", text: payment}, false},
		"another file":             {sample{digest: "d", text: payment}, sample{digest: "e", text: payment}, false},
		"another line":             {sample{text: payment}, sample{text: payment + "p1,10.50\n"}, false},
		"a line, after others":     {sample{text: payment}, sample{before: 9, text: payment}, true},
		"an array's next element":  {sample{name: "in.json", text: `[{"n":1}]`}, sample{name: "in.json", text: array}, false},
		"an element, after others": {sample{name: "in.json", text: array}, sample{name: "in.json", before: 9, text: array}, true},
		"a corrected reject":       {sample{id: "ref", text: payment}, sample{text: "slicelane_line,slicelane_error,slicelane_id,ref,amount\n2,no," + p1 + ",p1,3\n"}, true},
	} {
		if a, b := c.a.last(t), c.b.last(t); !ids.IsOf("pay", a.ID) || !ids.IsOf("pay", b.ID) || (a.ID == b.ID) != c.share {
			t.Errorf("%s: got %+v and %+v", name, a, b)
		}
	}
}

func TestARecordThatCannotBeIdentifiedHasNoID(t *testing.T) {
	for text, want := range map[string]string{
		payment + " ,1\n":     "ref: the record's ID comes from this value",
		payment + "p2,1,50\n": "too many fields",
	} {
		if got := (sample{id: "ref", text: text}).last(t); got.ID != "" || got.Contents.Digest != "" || !strings.Contains(fmt.Sprint(got.Err), want) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestFromValuesGivesTheRecordsID(t *testing.T) {
	s := sample{id: "ref,month,amount", month: "3", text: payment}
	if got, err := ids.FromValues(s.batch(), []string{" p1", "10.50"}); got != s.last(t).ID {
		t.Errorf("got %q and %v", got, err)
	}
	if _, err := ids.FromValues(s.batch(), []string{"p1"}); !fault.Is[*fault.UsageError](err) {
		t.Errorf("too few values gave %v", err)
	}
}

func TestByDefaultAnIDIsTheBatchAndTheNumber(t *testing.T) {
	got := ids.Of(&state.Batch{ID: "b"}, []codec.Record{{Number: 9}, {Number: 10}}, nil)
	if got[0] != (ids.Identity{ID: "b.9"}) || got[1] != (ids.Identity{ID: "b.10"}) {
		t.Errorf("got %+v", got)
	}
}

func TestIsOf(t *testing.T) {
	for text, want := range map[string]bool{p1: true, p1[:len(p1)-1]: false, p1[:len(p1)-1] + "!": false, "re" + p1: false, "pay.1": false, "": false} {
		if ids.IsOf("pay", text) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}

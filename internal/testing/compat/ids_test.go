package compat

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slicelane/slicelane/internal/backend/memory"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/xlsx"
	"github.com/slicelane/slicelane/internal/codec/xlsx/xlsxtest"
	"github.com/slicelane/slicelane/internal/state"
)

// Format 2 has left the job post with IDs that come of its column amount.

func init() { xlsx.Use() }

// sheetWith returns a record of which one number is in a format that pads it. Format 2 rounded such a number.
func sheetWith(padded string) string {
	return xlsxtest.New(xlsxtest.Rows("id,account,amount,note\n101,a,77.5,8.5")).Formats("000").Styled(padded, 1).Zip()
}

// send starts a batch of post under --once. It returns its question, or "" if it has called its one record.
func (w *world) send(name, contents string, s state.Settings) string {
	w.t.Helper()
	w.put("/in/"+name, []byte(contents))
	s.Once = true
	req := postRequest(name, s)
	req.Input = "/in/" + strings.TrimSuffix(name, "b.xlsx")
	id := w.start(req)
	w.drain()
	b := w.batch(req)
	if b.Asks() != (w.handled[id] == 0) {
		w.t.Fatalf("%s made %d calls, and has %+v", name, w.handled[id], b.Summary())
	}
	return b.Throttle.Question.Reason
}

func onFormat2(t *testing.T, name string, test func(*world)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Hour)
			w := newWorld(t, folderOf(2), openDynamoDB(t, folderOf(2)))
			w.restore()
			w.drain()
			test(w)
		})
	})
}

var byAmount = state.Settings{ID: []string{"amount"}}

func TestARecordThatFormat2MayHaveDoneUnderAnotherIDWaitsForAPerson(t *testing.T) {
	widths := codec.Options{Widths: []string{"id:3", "account:6", "amount:5", "note:4"}}
	for name, c := range map[string]struct {
		contents string
		reading  codec.Options
		asks     bool
	}{
		"in its ID.xlsx":        {contents: sheetWith("77.5"), asks: true},
		"beside its ID.xlsx":    {contents: sheetWith("8.5")},
		"quoted.tsv":            {"id\taccount\tamount\n\"101\"\t\"a\"\t\"77.5\"\n", codec.Options{Dialect: "postgres"}, true},
		"bare.tsv":              {"id\taccount\tamount\n101\ta\t77.5\n", codec.Options{Dialect: "postgres"}, false},
		"padded to bytes.txt":   {"101Zoë  177.5x   \n", widths, true},
		"padded to letters.txt": {"101Zoë   177.5x   \n", widths, false},
	} {
		onFormat2(t, name, func(w *world) {
			s := byAmount
			s.Reading = c.reading
			if got := w.send(name, c.contents, s); strings.Contains(got, "before the upgrade") != c.asks {
				w.t.Errorf("it asks %q", got)
			}
		})
	}
	onFormat2(t, "in a folder's second file", func(w *world) {
		w.put("/in/two/a.csv", table(500))
		if w.send("two/b.xlsx", sheetWith("77.5"), byAmount) == "" {
			w.t.Error("it does not ask")
		}
	})
	onFormat2(t, "resumed", func(w *world) {
		w.send("a.xlsx", sheetWith("77.5"), byAmount)
		req := postRequest("a.xlsx", byAmount)
		req.Once, req.Input = true, "/in/a.xlsx"
		b, err := w.Resume(w.t.Context(), w.batch(req).ID)
		w.check(err)
		w.drain()
		if w.handled[b.ID] != 1 {
			w.t.Errorf("it made %d calls", w.handled[b.ID])
		}
	})
}

func TestTheQuestionLastsAsLongAsFormat2sIDs(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		after time.Duration
		asks  bool
	}{"pruned": {0, true}, "swept": {300 * day, true}, "forgotten": {500 * day, false}} {
		onFormat2(t, name, func(w *world) {
			for _, req := range []state.Request{remembered, scattered} {
				w.check(w.Remove(w.t.Context(), w.batch(req)))
			}
			time.Sleep(c.after)
			w.check(w.Finalizer.Sweep(w.t.Context()))
			w.drain()
			// Without --id, any cell counts.
			if got := w.send("a.xlsx", sheetWith("8.5"), state.Settings{}); (got != "") != c.asks {
				w.t.Errorf("it asks %q", got)
			}
		})
	}
}

func TestAJobWithOnlyThisFormatsIDsIsNotAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, folderOf(2), memory.NewTable())
		w.start(scattered)
		w.drain()
		kept := w.send("a.xlsx", sheetWith("77.5"), byAmount)
		w.check(w.Remove(t.Context(), w.batch(scattered)))
		time.Sleep(100 * 24 * time.Hour)
		w.check(w.Finalizer.Sweep(w.t.Context()))
		if swept := w.send("c.xlsx", sheetWith("8.5"), state.Settings{}); kept+swept != "" {
			t.Errorf("it asks %q and %q", kept, swept)
		}
	})
}

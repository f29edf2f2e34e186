package ui

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

func (r *rig) get(path string) string {
	r.Helper()
	response := r.send(httptest.NewRequest(http.MethodGet, address+"/api/"+path, nil))
	if response.Code != http.StatusOK {
		r.Fatalf("%s: %d %s", path, response.Code, response.Body)
	}
	return response.Body.String()
}

func getJSON[T any](r *rig, path string) (answer T) {
	r.Helper()
	r.must(json.Unmarshal([]byte(r.get(path)), &answer))
	return answer
}

// browse turns all the pages of a search.
func (r *rig) browse(id, query string) (all []recordView) {
	r.Helper()
	for next := (&control.Position{}); next != nil; {
		page := getJSON[recordsView](r, fmt.Sprintf("batches/%s/records?%s&slice=%d&index=%d", id, query, next.Slice, next.Index))
		all, next = append(all, page.Records...), page.Next
	}
	return all
}

// sides sums a record up as its first cell, its outcome and the first cell of each output.
func sides(all []recordView) (lines []string) {
	for _, one := range all {
		words := []string{"?", one.Outcome}
		if one.Input != nil {
			words[0] = one.Input[0].Value
		}
		for _, output := range one.Results {
			words = append(words, output[0].Value)
		}
		lines = append(lines, strings.TrimSpace(strings.Join(append(words, one.Reason, one.Paired), " ")))
	}
	return lines
}

func labelled(count int) (lines []string) {
	for n := 1; n <= count; n++ {
		format := map[int]string{0: "%d rejected ticket %[1]d is empty", 5: "%d skipped", 7: "%d done", 3: "%d done for-%[1]d for-%[1]d", 8: "%d done for-%[1]d for-%[1]d"}[n%10]
		if format == "" {
			format = "%d done for-%[1]d"
		}
		lines = append(lines, fmt.Sprintf(format, n))
	}
	return lines
}

func TestEachRecordIsShownWithItsOwnOutputs(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, tickets(1, 120))
	if err := packer.Close(); err != nil {
		t.Fatal(err)
	}
	for name, s := range map[string]state.Settings{
		"from its parts":               {Input: "/in.csv"},
		"with calls side by side":      {Input: "/in.csv", Controls: state.Controls{Concurrency: 4}},
		"under reuse":                  {Input: "/in.csv", Reuse: true, Version: "1"},
		"when only the output is left": {Input: "/in.csv", Repeatable: true, Output: "/out.jsonl"},
		"when the spool is gone":       {Input: "/in.csv.gz"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, nil).perRecord(label)
				input := tickets(1, 120)
				if strings.HasSuffix(s.Input, ".gz") {
					input = packed.String()
				}
				s.SliceSize = 17
				id := r.complete(input, s)
				r.same("records", sides(r.browse(id, "")), labelled(120))
				r.same("search", sides(r.browse(id, "search=FOR-118")), labelled(120)[117:118])
				r.same("rejects", len(r.browse(id, "show=rejected")), 12)
				r.same("trace", sides(getJSON[[]chapterView](r, "batches/"+id+"/trace?line=104")[0].Records), labelled(120)[102:103])
			})
		})
	}
}

func TestRecordsOfASliceThatRunsKeepTheirOwnOutputs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil).perRecord(func(ctx context.Context, record codec.Record, answer *transport.Answer) error {
			time.Sleep(time.Duration(5-record.Number) * time.Second) // so the last ends first
			return label(ctx, record, answer)
		})
		b := r.create(tickets(1, 4), state.Settings{Input: "/in.csv", SliceSize: 4, Controls: state.Controls{Concurrency: 4}})
		r.must(r.Run(b))
		time.Sleep(2500 * time.Millisecond)
		r.same("records", sides(r.browse(b.ID, "show=done")), labelled(4)[2:])
	})
}

func TestOutputsThatTheJobHasNotTiedToRecordsSaySo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(_ context.Context, w *transport.Work, answer *transport.Answer) error {
			answer.Output = append(answer.Output, []string{"1\n2\n", "3\n"}[w.Slice]...)
			return nil
		})
		id := r.complete(tickets(1, 4), state.Settings{Input: "/in.csv", SliceSize: 2})
		r.same("records", sides(r.browse(id, "")), []string{"1 done 1  position", "2 done 2  position", "3 done 3  call", "4 done  call"})
	})
}

func TestRecordsAreShownWithoutAnInputThatHasChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil).perRecord(label)
		id := r.complete(tickets(9, 10), state.Settings{Input: "/in.csv", SliceSize: 2})
		r.must(r.config.Objects.Put(r.Context(), "/in.csv", []byte(tickets(21, 22))))
		page := getJSON[recordsView](r, "batches/"+id+"/records")
		r.same("records", sides(page.Records), []string{"? done for-9", "10 rejected ticket 10 is empty"})
		r.same("why", page.NoInput, "the batch's input has changed or is gone")
	})
}

func TestALaterStepShowsWhatItWasGiven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, id := withFlow(t)
		v := r.view(id)
		r.same("records", sides(r.browse(v.Steps[1].Batch, "search=for-3")), []string{"for-3 done [4,3]", "for-3 done [4,4]"})
		r.same("bottlenecks", []bool{v.Flow[0].Bottleneck, v.Flow[1].Bottleneck, v.Flow[2].Bottleneck}, []bool{false, true, false})
	})
}

func TestASearchOfALargeBatchReturnsAPageAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil).perRecord(label)
		id := r.complete(tickets(1, 20_000), state.Settings{Input: "/in.csv", SliceSize: 20})
		before := r.items.Load()
		page := getJSON[recordsView](r, "batches/"+id+"/records?slice=500")
		if read := r.items.Load() - before; len(page.Records) != recordsOnPage || page.Searched != 10_025 || read > 130 {
			t.Errorf("%d records up to %d took %d of 1,000 slices", len(page.Records), page.Searched, read)
		}
	})
}

func TestEachGroupOfRejectsIsDownloadedAsItIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, id := withReturns(t)
		groups := getJSON[control.RejectPage](r, "batches/"+id+"/rejects").Groups
		var counts []int64
		for _, group := range groups {
			counts = append(counts, group.Count)
			saved, err := codec.ParseRejects([]byte(r.get("batches/" + id + "/files/rejects.jsonl?kind=" + url.QueryEscape(group.Kind))))
			r.must(err)
			r.same(group.Kind, int64(len(saved)), group.Count)
		}
		r.same("groups", counts, []int64{91, 5, 4, 2, 1})
	})
}

var longReason = "the bank's gateway has refused this payment" + strings.Repeat(", as was explained before", 12)

// withReturns rejects 103 payments, for five reasons.
func withReturns(t *testing.T) (*rig, string) {
	t.Helper()
	r := newRig(t, nil).perRecord(func(_ context.Context, record codec.Record, _ *transport.Answer) error {
		n := record.Number
		reason := fmt.Sprintf("customer %c%cn Smith has no mandate", 'A'+n%26, 'a'+n/26)
		switch {
		case n <= 5:
			reason = fmt.Sprintf("payment %d was returned with AC04", 1000+n)
		case n <= 9:
			reason = fmt.Sprintf("payment %d was returned with MD07", 1000+n)
		case n <= 11:
			reason = longReason + ": it is frozen"
		case n == 12:
			reason = longReason + ": it is closed"
		}
		return &transport.RejectError{Err: fmt.Errorf("%s", reason)}
	})
	return r, r.complete(tickets(1, 101)+"102,\"O\"\"Neil\"\n103,=1+1\n", state.Settings{Input: "/payments.csv", SliceSize: 50})
}

//go:build browser

package ui

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

func TestBrowserJudgesATrialByItsRecords(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil).perRecord(label)
	id := r.complete(tickets(1, 200), state.Settings{Input: "/tickets.csv", SliceSize: 40, Controls: state.Controls{PauseAfter: new(60)}})
	page := r.open("/#" + id)
	page.Shows("#question", "Paused after its first 60 records")
	page.Click("#choices .primary")
	page.Shows("#outcomes", "All 200", "Done 48", "Skipped 6", "Rejected 6", "Unprocessed 140")
	page.Shows("#records .record:nth-child(2) .input", "id 2 text Ticket 2")
	page.Shows("#records .record:nth-child(2) .output", "label for-2 score 12345678901234567.890")
	page.Lacks("#records", "rejected")
	page.Click("#record-pages [data-turn=on]")
	page.Shows("#record-pages", "Page 2")
	r.same("the last on the last page", page.texts("#records .record:last-child [data-line]"), []string{"line 60"})

	page.Click("#outcomes [data-show='']")
	page.Shows("#records", "ticket 10 is empty", "needs no work", "No output of its own")
	page.Fits("records")
	page.Type("#record-search", "FOR-44")
	page.Shows("#record-pages", "1 record")
	page.Do(chromedp.Reload())
	page.Shows("#records", "Ticket 44")
	page.Shows("#record-pages", "1 record")
}

func TestBrowserShowsWhatReuseHasSaved(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil).perRecord(func(_ context.Context, record codec.Record, answer *transport.Answer) error {
		answer.Output = fmt.Appendf(answer.Output, "%q\n", record.Raw)
		answer.AddTotal("dollars", decimal.RequireFromString("0.25"))
		return nil
	})
	s := state.Settings{Input: "/monday.csv", Reuse: true, Version: "1", SliceSize: 10}
	monday := r.complete(tickets(1, 8), s)
	s.Input = "/tuesday.csv"
	page := r.open("/#" + r.complete(tickets(1, 10), s))
	page.Shows("#saved", "8 records of the 10 done needed no call", "dollars about 2.00")
	page.Shows("#details", "Code 1")
	page.Fits("reuse")
	page.Click("[data-tab=records]")
	page.Click("#outcomes [data-show=reused]")
	page.Shows("#record-pages", "8 records")
	page.Shows("#records .record:last-child .output", "No call was made", monday, "8,Ticket 8")
}

func TestBrowserTracesFromTheListAndKeepsATraceLive(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil).perRecord(label)
	s := state.Settings{Input: "/monday.csv", ID: []string{"id"}, Once: true}
	monday := r.complete(tickets(1, 2), s)
	s.Input, s.PauseAfter = "/tuesday.csv", new(0)
	tuesday := r.complete("id,text\n2,Ticket 2\n4,\"Ticket 4,\nwhich goes on\"\n", s)

	page := r.open("/#" + tuesday)
	page.Type("#ask-trace input", "4\r")
	page.Shows("#trace", "Line 3 unprocessed", "which goes on")
	page.Click("#choices .primary")
	page.Shows("#trace", "Line 3 done", "label for-4", "When "+time.Now().Format("Jan 2, "))
	page.Fits("trace")

	page.Click(".brand")
	page.Type("#record-id", "2\r")
	page.Shows("#trace", monday+" monday.csv", "label for-2", tuesday+" tuesday.csv", "Skipped, as the job has done it before, in "+monday)
	page.Fits("story")
	page.Type("#record-id", "99\r")
	page.Shows("#trace", "No batch of that job has read a record with that ID")
}

func TestBrowserOpensASliceInEveryWay(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(_ context.Context, w *transport.Work, _ *transport.Answer) error {
		time.Sleep(30 * time.Millisecond)
		if w.Slice == 2 && w.Attempt == 1 {
			return fmt.Errorf("the bank is busy%s and so is its twin", strings.Repeat(", very busy", 20))
		}
		return nil
	})
	page := r.open("/#" + r.complete(records(5), state.Settings{Controls: state.Controls{Lanes: 1, Backoff: state.Duration(time.Millisecond)}}))
	page.Shows("#legend", "With an error 1")
	bar := page.find(kindFailed)
	bar.X, bar.Y = bar.X+4, bar.Y+4
	page.Do(chromedp.MouseClickXY(bar.X, bar.Y))
	page.Shows("#slice", "Slice 2 done", "Attempt 1 error", "and so is its twin", "Attempt 2 committed")
	page.Fits("slice")

	page.Do(chromedp.SendKeys(chromedp.CSS("#highway"), kb.ArrowRight))
	page.Shows("#slice", "Slice 3")
	page.Type("#ask-slice input", "7\r")
	page.Shows("#slice", "There is no slice 7")

	bar = page.find(kindFailed)
	page.touch(input.DispatchTouchEventTypeTouchStart, &input.TouchPoint{X: bar.X + 4, Y: bar.Y + 4})
	page.touch(input.DispatchTouchEventTypeTouchEnd)
	page.Shows("#slice", "Slice 2")
	page.Type("#ask-slice input", "4\r")
	page.Shows("#slice", "Slice 4")
	page.Click("#slice a")
	page.Shows("#records", "line 5")
	page.Shows("#record-pages", "1 record")
}

func TestBrowserFollowsASlowSliceRecordByRecord(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil).perRecord(func(context.Context, codec.Record, *transport.Answer) error {
		time.Sleep(100 * time.Millisecond)
		return nil
	})
	b := r.create(records(5000), state.Settings{SliceSize: 5000, Controls: state.Controls{Lanes: 1}})
	r.must(r.Run(b))
	page := r.open("/#" + b.ID)
	page.Shows("#figures", "Slices done 0", "/s held by its 1 lane")
	page.Until(`/Rate (10|[5-9](\.\d)?)\/s/.test(document.getElementById("figures").innerText.replace(/\s+/g, " "))`)
}

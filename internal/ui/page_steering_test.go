//go:build browser

package ui

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
	"github.com/slicelane/slicelane/internal/transport"
)

func quick(context.Context, *transport.Work, *transport.Answer) error { return nil }

func (r *rig) history(id string) (did []string) {
	for _, action := range r.view(id).History {
		did = append(did, action.Did)
	}
	return did
}

func TestBrowserDoubleClickOnPauseLeavesItPaused(t *testing.T) {
	t.Parallel()
	r := newRig(t, tenASecond)
	id := r.start(5000, state.Controls{Lanes: 1})
	page := r.open("/#" + id)
	page.Shows("#state", "running")
	at := page.middleOf("#pause")
	click := func(count int) {
		page.Do(chromedp.MouseClickXY(at.X, at.Y, chromedp.ButtonType(input.MouseButtonLeft), chromedp.ClickCount(count)))
	}
	click(1)
	page.Shows("#state", "paused")
	click(2) // the slowest of double clicks
	click(1)

	// Controls are sent in order, so this one comes after any that those clicks sent.
	page.Type("#lane-count", "2\r")
	page.Shows("#details", "Lanes 2")
	r.same("state", r.view(id).State, "paused")

	page.Type("#lane-count", "7")
	page.Click("#resume")
	page.Shows("#state", "running")
	page.Shows("#details", "Lanes 7")
	r.same("history", r.history(id), []string{"pause", "set --lanes 2", "set --lanes 7", "resume"})
}

func TestBrowserOneBatchWaitsForResumeAndAnotherForIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, quick)
	first := r.create(records(3), state.Settings{Input: "/first.jsonl", Serial: "batches", Controls: state.Controls{PauseAfter: new(0)}})
	second := r.create(records(3), state.Settings{Input: "/second.jsonl", Serial: "batches", Recurring: true})
	r.must(r.Run(first))
	r.must(r.Run(second))

	page := r.open("/#" + second.ID)
	page.Shows("#notice", "Waits for "+first.ID)
	page.Fits("waits")
	page.Click("#notice a")
	page.Shows("#phase", "waiting for resume")
	r.same("done before the resume", r.view(first.ID).Records.Done, int64(0))
	page.Click("#choices .primary")
	page.Shows("#state", "succeeded")
	page.Do(chromedp.Evaluate[chromedp.Void]("history.back()"))
	page.Shows("#id", second.ID)
	page.Shows("#state", "succeeded")
}

func TestBrowserOutageShowsItsProbes(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	r := newRig(t, func(_ context.Context, w *transport.Work, _ *transport.Answer) error {
		if w.Slice >= 5 && down.Load() {
			return errors.New("connection refused")
		}
		return nil
	})
	down.Store(true)
	page := r.open("/#" + r.start(100, state.Controls{Lanes: 1, Backoff: state.Duration(200 * time.Millisecond)}))
	page.Shows("#notice", "Every call has failed since", "connection refused", "calls so far to see if it is over")
	page.Shows("#figures", "Rate – held by the outage")
	page.Fits("outage")
	down.Store(false)
	page.Shows("#state", "succeeded")
	page.Lacks("#notice", "")
}

func TestBrowserRateNamesWhatHoldsIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, quick)
	page := r.open("/#" + r.start(5000, state.Controls{Rate: 10}))
	page.Shows("#figures", "held by its rate of 10 a second")
}

func TestBrowserRetryLiftsTheLimitThatFailedTheBatch(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(_ context.Context, _ *transport.Work, answer *transport.Answer) error {
		answer.Reject(0, "bad")
		return nil
	})
	var limit settings.RejectLimit
	r.must(limit.UnmarshalText([]byte("2")))
	page := r.open("/#" + r.start(30, state.Controls{Lanes: 1, MaxRejects: limit}))
	page.Shows("#state", "failed")
	page.Click("#retry")
	page.Shows("#lifted", "limit on rejects would fail it again")
	page.Click("#ask-retry [value=yes]")
	page.Shows("#state", "partial")
}

func TestBrowserAnApproverSeesTheSumsTheChecksAndTheSkips(t *testing.T) {
	t.Parallel()
	r := newRig(t, quick)
	s := state.Settings{Input: "/monday.csv", ID: []string{"ref"}, Once: true, Sum: []string{"amount:currency"}}
	r.must(r.Run(r.create("ref,amount,currency\na,1000.50,EUR\n", s)))
	r.runs.Wait()
	s.Input, s.ExpectCount, s.ApproveOver = "/tuesday.csv", new(3), settings.Sums{"amount": "100"}
	b := r.create("ref,amount,currency\na,1000.50,EUR\nb,2000.25,EUR\nc,7,<b>USD\n", s)
	r.must(r.Run(b))
	r.runs.Wait()

	page := r.open("/")
	page.Shows("#rows .decides", "Waits for approval")
	page.Click("#rows .decides a")
	shown := []string{"amount EUR 3,000.75 2,000.25 1,000.50 0.00", "<b>USD", "line 2, done by job-", "It has 3 records, as expected"}
	page.Shows("#decision", append(shown, "Approve…")...)
	page.Lacks("button", "Resume")
	page.Fits("approval")
	page.Click("[data-choice=approve]")
	page.Shows("#approved", shown...)
	page.Do(chromedp.Evaluate[chromedp.Void](`document.querySelector("#ask-approve [name=why]").value = "as advised"`))
	page.Click("#ask-approve [value=yes]")
	page.Shows("#state", "succeeded")
	page.Shows("#sums", "amount EUR 3,000.75 2,000.25 1,000.50 0.00 0.00")
	page.Shows("#history", "approve", "by bob", "as advised")
}

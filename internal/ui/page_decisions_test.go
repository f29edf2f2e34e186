//go:build browser

package ui

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/engine/runner"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
	"github.com/slicelane/slicelane/internal/testing/jobtest"
	"github.com/slicelane/slicelane/internal/transport"
)

func TestBrowserRaisesABudgetFirst(t *testing.T) {
	t.Parallel()
	r := newRig(t, costsAThousand)
	r.start(12, state.Controls{Lanes: 1, Budget: settings.Amounts{"cents": 2000}})
	r.runs.Wait()
	page := r.open("/")
	page.Shows("#rows .decides", "Stopped at its budget for cents")
	page.Click("#rows .standing a")
	page.Shows("#review", "cents is at 2,000, and its budget is 2,000")
	page.Shows("#choices .primary", "Raise the budget")
	page.Shows("#choices", "Resume without budget")
	page.Lacks("#resume", "")
	page.Fits("budget")

	page.Click("[data-choice=raise]")
	page.Type("#budgets input", "1,000\r")
	page.Shows("#ask-raise .refusal", "cents is at 2000 already: give a budget above that")
	page.Fits("raise")
	page.Type("#budgets input", "5,000\r")
	page.Shows("#review", "cents is at 5,000, and its budget is 5,000")
	r.runs.Wait()

	page.Click("#settings")
	page.Type("#set-fields [name=budget]", "cents=lots\r")
	page.Shows("#ask-set .refusal", "Budget cannot be")
	page.Fits("settings")
	page.Type("#set-fields [name=budget]", "cents=90,000\r")
	page.Shows("#question", "has been raised")
	page.Lacks("#choices", "without budget")
	page.Click("#choices .primary")
	page.Shows("#state", "succeeded")
	page.Shows("#totals", "cents 12,000 of a budget of 90,000")
}

func TestBrowserRaisesAStepsOwnBudget(t *testing.T) {
	t.Parallel()
	r := newRig(t, costsAThousand)
	first := jobtest.PerSlice("first", func(ctx context.Context, records []codec.Record, answer *transport.Answer) error {
		answer.AddTotal("cents", decimal.NewFromInt(60_000))
		return jobtest.Copy(ctx, records, answer)
	})
	r.config.Jobs[0].Defaults = state.Settings{SliceSize: 1, Controls: state.Controls{Lanes: 1, Budget: settings.Amounts{"cents": 2000}}}
	r.config.Jobs = append(r.config.Jobs, first, &handler.Job{Name: "flow", Steps: []string{"first", "job"}})
	r.must(r.config.Objects.Put(t.Context(), "/in.csv", []byte(tickets(1, 12))))
	b, _, err := runner.New(r.config).Start(t.Context(), state.Request{Job: "flow", Settings: state.Settings{Input: "/in.csv"}})
	r.must(err)
	r.must(r.Run(b))
	r.runs.Wait()
	if next := r.view(b.ID).Next; !strings.Contains(next, "--budget cents=4000 --step job") {
		t.Errorf("the advice is %q", next)
	}

	page := r.open("/#" + b.ID)
	page.Shows("#review", "In step job, cents is at 2,000, and its budget is 2,000")
	page.Click("[data-choice=raise]")
	page.Shows("#budgets", "cents in job")
	page.Type("#budgets input", "5,000\r")
	page.Shows("#review", "In step job, cents is at 5,000, and its budget is 5,000")
}

func TestBrowserThatIsOutOfDateRemovesNoBudget(t *testing.T) {
	t.Parallel()
	r := newRig(t, costsAThousand)
	id := r.start(12, state.Controls{Lanes: 1, PauseAfter: new(0), Budget: settings.Amounts{"cents": 2000}})
	r.runs.Wait()
	page := r.open("/#" + id)
	page.Shows("#choices .primary", "Start")

	// A page that is hidden stops asking.
	hide := func(hidden string) {
		page.Do(chromedp.Evaluate[chromedp.Void](`Object.defineProperty(document, "hidden", {value: ` + hidden + `, configurable: true});
			document.dispatchEvent(new Event("visibilitychange"))`))
	}
	hide("true")
	r.steer(id, resume, "{}")
	r.runs.Wait()
	page.Shows("#choices .primary", "Start")
	page.Click("#choices .primary")
	page.Shows("#refusal", "has changed since you looked at it, so this was not done")
	hide("false")
	page.Shows("#question", "At its budget")
	r.same("budget", r.view(id).Controls.Budget, settings.Amounts{"cents": 2000})

	page.Click("#choices [data-choice=resume]")
	page.Shows("#state", "succeeded")
}

func TestBrowserAsksAboutARepeat(t *testing.T) {
	t.Parallel()
	r := newRig(t, quick)
	input := "{\"n\":1}\n{\"n\":2}\n"
	first := r.create(input, state.Settings{Input: "/monday.jsonl"})
	r.must(r.Run(first))
	r.runs.Wait()
	second := r.create(input, state.Settings{Input: "/tuesday.jsonl"})
	r.must(r.Run(second))
	r.runs.Wait()

	page := r.open("/")
	page.Shows("#rows .decides", second.ID, "Waits for a decision")
	page.Fits("list")
	page.Click("#rows .decides a")
	page.Shows("#decision", "It would do records again", "The other batch is "+first.ID)
	page.Shows("#choices .primary", "Give this batch up")
	page.Fits("repeat")
	page.Click("#choices [data-choice=resume]")
	page.Shows("#state", "succeeded")
}

func TestBrowserAsksAboutAMistypedBudget(t *testing.T) {
	t.Parallel()
	r := newRig(t, costsAThousand)
	id := r.start(2*state.CallsWithoutTotal, state.Controls{Lanes: 1, Budget: settings.Amounts{"cent": 2000}})
	r.runs.Wait()
	page := r.open("/#" + id)
	page.Shows("#decision", "No call adds to the total that is limited", "they have added to cents")
	page.Shows("#choices .primary", "Correct it")
	page.Fits("total")
	page.Click("#choices [data-choice=resume]")
	page.Shows("#state", "succeeded")
}

// The engine's own tests lead to these questions.
func TestBrowserHasButtonsForTheRarerQuestions(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		question    state.Question
		title, main string
	}{
		"upgrade":    {state.Question{BeforeUpgrade: "job-earlier"}, "from before the upgrade", "Give this batch up"},
		"unfinished": {state.Question{Unfinished: "flow-earlier"}, "An earlier flow is unfinished", "Open that flow"},
		"outside":    {state.Question{Unfinished: "outside"}, "done outside this flow", "Give this batch up"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, quick)
			b, err := runner.New(r.config).Store.UpdateBatch(t.Context(), r.create(records(2), state.Settings{}), func(b *state.Batch) error {
				b.State, b.Throttle.Question = state.Paused, c.question
				b.Throttle.Question.Reason = "line 2 may have been done"
				return nil
			})
			r.must(err)
			page := r.open("/#" + b.ID)
			page.Shows("#decision", c.title, "Line 2 may have been done")
			page.Shows("#choices .primary", c.main)
			page.Fits(name)
			page.Click("#choices [data-choice=resume]")
			page.Shows("#state", "succeeded")
		})
	}
}

func TestBrowserShowsWhichAnswersAreAwaited(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(context.Context, *transport.Work, *transport.Answer) error {
		return transport.HandedFor("msgbatch_01", 3600)
	})
	r.must(r.Run(r.create(records(3), state.Settings{SliceSize: 3})))
	page := r.open("/")
	page.Shows("#rows", "Waits for the answers to 3 records")
	page.Click("#rows a")
	page.Shows("#answers", "msgbatch_01", "from line 1", "asks again in ")
	page.Fits("answers")
	page.Click("#answers a")
	page.Shows("#records", "its answer is still out")
	page.Shows("#record-pages", "3 records")
}

func TestBrowserTellsOfADownstreamThatOnlyAsksForWaits(t *testing.T) {
	t.Parallel()
	var busy atomic.Bool
	busy.Store(true)
	r := newRig(t, nil).perRecord(func(context.Context, codec.Record, *transport.Answer) error {
		if busy.Load() {
			return &transport.BusyError{After: 100 * time.Millisecond, Err: errors.New("HTTP 429")}
		}
		return nil
	})
	r.start(5, state.Controls{Lanes: 1})
	page := r.open("/")
	page.Shows("#rows", "The downstream is turning its calls away")
	page.Click("#rows a")
	page.Shows("#notice", "no record gets through", "--rate")
	page.Shows("#figures", "Rate – held by the downstream")
	page.Fits("busy")
	busy.Store(false)
	page.Shows("#state", "succeeded")
	page.Lacks("#notice", "")
}

func TestBrowserSaysThatAPausedBatchStillRunsASlice(t *testing.T) {
	t.Parallel()
	began, proceed := make(chan struct{}, 3), make(chan struct{})
	r := newRig(t, func(context.Context, *transport.Work, *transport.Answer) error {
		began <- struct{}{}
		select {
		case <-proceed:
		case <-t.Context().Done():
		}
		return nil
	})
	id := r.start(3, state.Controls{Lanes: 1})
	<-began
	r.steer(id, pause, "{}")
	page := r.open("/")
	page.Shows("#rows", "pausing", "1 slice still running")
	page.Click("#rows a")
	page.Shows("#notice", "1 slice still running")
	close(proceed)
	page.Shows("#state", "paused")
}

func TestBrowserDoesNotTakePartOfAnInputForAll(t *testing.T) {
	t.Parallel()
	r := newRig(t, quick)
	b := r.create(records(900), state.Settings{Lot: 100})
	// The slicer is cancelled after it has stored its first slices.
	config := r.config
	config.Table = afterSlices{r.config.Table, func() { r.steer(b.ID, cancel, "{}") }, new(atomic.Int64)}
	r.attended.Store(b.ID, make(chan struct{}))
	_, err := runner.New(config).Run(r.Context(), b, nil)
	r.must(err)

	page := r.open("/")
	page.Shows("#rows", "cancelled", "Read only part of its input", "+")
	page.Click("#rows a")
	page.Shows("#figures", "Progress –", "read; the rest of the input was not")
	page.Shows("#notice", "its counts are those of a part")
	page.Fits("part")
}

func TestBrowserMarksLanesThatAreNotSetAndKeepsTheConcurrency(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil).perRecord(func(context.Context, codec.Record, *transport.Answer) error {
		time.Sleep(450 * time.Millisecond)
		return nil
	})
	id := r.start(5000, state.Controls{Rate: 20})
	page := r.open("/#" + id)
	page.Shows("#details", "Lanes 2, found by itself")
	page.Type("#lane-count", "1")
	page.Shows("#lanes-note", "Not set yet: it has 2 lanes.", "Each lane keeps its ")
	page.Fits("lanes")
	page.Click("#lanes button")
	page.Lacks("#lanes-note", "")
	if c := r.view(id).Controls; c.Lanes != 1 || c.Concurrency < 5 {
		t.Errorf("%d lanes of %d calls, where each of two had five", c.Lanes, c.Concurrency)
	}
}

// afterSlices is a table that does something once, as a slicer comes to the third block of slices.
type afterSlices struct {
	backend.Table
	do     func()
	writes *atomic.Int64
}

func (a afterSlices) Swap(ctx context.Context, writes ...backend.Write) ([]backend.Item, error) {
	if strings.HasPrefix(writes[0].Partition, "slices#") && strings.HasSuffix(writes[0].Partition, "2") && a.writes.Add(1) == 1 {
		a.do()
	}
	return a.Table.Swap(ctx, writes...)
}

//go:build browser

package ui

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

func TestBrowserFollowsAndSteersABatch(t *testing.T) {
	t.Parallel()
	var hurry atomic.Bool
	r := newRig(t, func(ctx context.Context, w *transport.Work, answer *transport.Answer) error {
		if w.Slice == 1 && w.Attempt == 1 {
			return errors.New("the bank is busy")
		}
		answer.AddTotal("paid", decimal.RequireFromString("12345678901234567.89"))
		if hurry.Load() {
			return nil
		}
		return tenASecond(ctx, w, answer)
	})
	page := r.open("/")
	page.Shows("#list-note", "There are no batches yet", "run JOB INPUT")
	id := r.create(records(1500), state.Settings{Controls: state.Controls{Lanes: 1}}).ID
	page.Shows("#rows", id)
	page.Click("#rows a")

	page.Shows("#notice", "No process is running this batch")
	page.Click("#resume")
	page.Shows("#state", "running")
	page.Shows("#figures", "of 1,500", "/s", " min", "held by its 1 lane")
	page.Shows("#errors", "1 ×", "the bank is busy")
	page.Fits("running")

	page.Type("#lane-count", "5000\r")
	page.Shows("#refusal", "Lanes is 5000: give 1 to 1000")
	page.Type("#lane-count", "1e30\r")
	page.Shows("#refusal", `Lanes cannot be "1e30": give a whole number from 1`)
	page.Type("#lane-count", "3\r")
	page.Shows("#details", "Lanes 3")

	page.Click("#pause")
	page.Shows("#state", "paused")
	page.Click("#resume")
	page.Shows("#state", "running")

	page.Click("#cancel")
	page.Click("#ask-cancel [value=no]")
	r.same("offers after going back", r.view(id).Offers, []button{set, pause, cancel})
	page.Click("#cancel")
	page.Click("#ask-cancel [value=yes]")
	page.Shows("#notice", "cancelled by an operator")

	hurry.Store(true)
	page.Click("#retry")
	page.Fits("dialog")
	page.Click("#ask-retry [value=yes]")
	page.Shows("#state", "succeeded")
	page.Shows("#figures", "100%")
	page.Shows("#history", "set --lanes 3", "pause", "resume", "cancel", "retry")
	page.Shows("#totals", "18,518,518,351,851,851,835")
}

func TestBrowserSaysThatTheServerDoesNotAnswerUntilItDoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, quick)
	var gone atomic.Bool
	served := r.handler
	r.handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if gone.Load() {
			panic(http.ErrAbortHandler)
		}
		served.ServeHTTP(w, request)
	})
	page := r.open("/#" + r.create(records(1), state.Settings{}).ID)
	page.Shows("#state", "stopped")
	gone.Store(true)
	page.Click("#resume")
	page.Shows("#problem", "does not answer")
	page.Shows("#refusal", "does not answer")
	gone.Store(false)
	page.Lacks("main", "does not answer")
}

func TestBrowserRecordsAndErrorsStayText(t *testing.T) {
	t.Parallel()
	const markup = "<img src=x onerror=document.title=1><script>document.title=1</script><marquee>&amp; `a` ${1}"
	r := newRig(t, func(_ context.Context, w *transport.Work, answer *transport.Answer) error {
		time.Sleep(100 * time.Millisecond)
		if w.Slice == 1 {
			return errors.New(markup + "\u202e\x1b[2J\n" + strings.Repeat("W", 1500))
		}
		answer.Reject(0, markup)
		answer.AddTotal(markup, decimal.NewFromInt(1))
		return nil
	})
	line := `{"note": "` + markup + strings.Repeat("W", 5000) + "\"}\n"
	b := r.create(line+line, state.Settings{Input: "/<marquee>.jsonl", Key: markup, Controls: state.Controls{Attempts: 1}})
	r.must(r.Run(b))
	page := r.open("/#" + b.ID)
	inert := func() {
		t.Helper()
		r.same("elements made of text", evaluate[int](page, `document.querySelectorAll("body script, marquee, [onerror]").length`), 0)
	}

	page.Shows("#state", "failed")
	for _, place := range []string{"#notice", "#errors", "#totals", "#details"} {
		page.Shows(place, markup)
	}
	page.Shows("#errors", `\u202e\u001b[2J`)
	page.Click("#errors summary")
	page.Fits("text")
	bar := page.find(kindFailed)
	page.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, bar.X, bar.Y))
	page.Shows("#tip", "Slice 1, attempt 1: error", markup)
	page.Click("[data-tab=rejects]")
	for _, place := range []string{"#rejects .entry div div", "#reasons", "#rejects pre"} {
		page.Shows(place, markup)
	}
	page.Click("#rejects [data-line]")
	page.Click("[data-tab=records]")
	for _, place := range []string{"#records .input", "#records .output", "#trace"} {
		page.Shows(place, markup)
	}
	page.Fits("text-records")
	inert()

	page.Click(".brand")
	page.Shows("#rows", "<marquee>.jsonl")
	page.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(page.server.URL+"/#<marquee>"))
	page.Shows("#problem", "There is no batch", "marquee")
	inert()
}

func TestBrowserShowsOneStragglerAmongManySlices(t *testing.T) {
	t.Parallel()
	const slices = slicesARefresh + 616 // so that the page must ask for the rest
	r := newRig(t, func(_ context.Context, w *transport.Work, _ *transport.Answer) error {
		time.Sleep(time.Duration(20+w.Slice%17) * time.Millisecond)
		if w.Slice == 11_234 {
			time.Sleep(30 * time.Second)
		} else if w.Slice%97 == 0 && w.Slice%10_000 < 4000 && w.Attempt == 1 {
			return errors.New("busy")
		}
		return nil
	})
	var id string
	present := time.Now()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(present.Add(-time.Hour))) // within the retention
		past := &rig{T: t, config: r.config}
		id = past.start(slices, state.Controls{Lanes: 16})
		past.runs.Wait()
	})
	var looks atomic.Int64
	served := r.handler
	r.handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		looks.Add(1)
		served.ServeHTTP(w, request)
	})
	page := r.open("/#" + id)
	page.Shows("#highway-note", "drag to zoom")
	page.Shows("#legend", "Done 16,916", "Straggler 1", "With an error 83", "Done on a retry 83")
	page.Fits("large")
	bar := page.find(kindStraggler)
	page.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, bar.X, bar.Y))
	page.Shows("#tip", "Slice 11234, attempt 1")

	page.Do(chromedp.DragAndDropXY(bar.X-10, bar.Y, bar.X+10, bar.Y))
	page.Until(`!document.getElementById("legend").textContent.includes("16,916")`)
	page.Shows("#legend", "Straggler 1")
	page.Fits("zoomed")
	if read := r.items.Load(); read > slices+looks.Load() {
		t.Errorf("the page read %d items", read)
	}
}

func TestBrowserAnotherSiteCannotReadSteerOrFrameThePage(t *testing.T) {
	t.Parallel()
	r := newRig(t, tenASecond)
	id := r.create(records(1), state.Settings{}).ID
	var asked atomic.Int64
	guarded := r.handler
	r.handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasPrefix(request.URL.Path, "/api/") {
			asked.Add(1)
		}
		guarded.ServeHTTP(w, request)
	})
	page := r.open("/icon.svg")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><iframe src="%s/#%s"></iframe>`, page.server.URL, id)
	}))
	defer other.Close()
	page.Do(chromedp.Navigate(other.URL))
	page.Do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(
		`fetch("%s/api/batches/%s/pause", {method: "POST", mode: "no-cors", body: "{}"}).catch(() => {})`, page.server.URL, id), chromedp.EvalAwaitPromise))
	page.Do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`fetch("%s/api/batches").catch(() => {})`, page.server.URL), chromedp.EvalAwaitPromise))
	if asked.Load() != 2 || r.items.Load() != 0 {
		t.Errorf("%d requests from another site read %d items", asked.Load(), r.items.Load())
	}

	if faults := page.TakeFaults(); !strings.Contains(faults, "frame-ancestors") {
		t.Errorf("Chromium did not refuse the frame:\n%s", faults)
	}
}

//go:build browser

package ui

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// withRejects runs 500 orders. The first 400 are rejected, for two reasons, and of the rest every other one is skipped.
func withRejects(t *testing.T) (*rig, string) {
	t.Helper()
	r := newRig(t, func(_ context.Context, w *transport.Work, answer *transport.Answer) error {
		for i, record := range w.Records {
			switch n := w.Slice*100 + i + 1; {
			case n <= 300:
				answer.Reject(i, fmt.Sprintf("account A-%d is closed", n))
			case n <= 400:
				answer.Reject(i, fmt.Sprintf("the amount %d.50 is too high", n))
			case n%2 == 0:
				answer.Skip(i)
			default:
				answer.Output = append(append(answer.Output, record.Raw...), '\n')
			}
		}
		return nil
	})
	var orders strings.Builder
	for n := 1; n <= 500; n++ {
		fmt.Fprintf(&orders, `{"ref":"R%d","note":"%s end%[1]d."}`+"\n", n, strings.Repeat("long ", 200))
	}
	b := r.create(orders.String(), state.Settings{SliceSize: 100, ID: []string{"ref"}})
	r.must(r.Run(b))
	r.runs.Wait()
	return r, b.ID
}

func TestBrowserAllRejectsCanBeReadSearchedAndSaved(t *testing.T) {
	t.Parallel()
	r, id := withRejects(t)
	page := r.open("/#" + id)
	page.Click("[data-tab=rejects]")
	page.Shows("#save-rejects", "Download all 400")
	page.Shows("#reasons", "300 × such as account A-1 is closed", "100 × such as the amount 301.50 is too high")
	page.Fits("rejects")

	page.Shows("#pages", "1 to 25 of 400")
	page.Click("#reasons button:last-child")
	var want, read []string
	for from := 1; from <= 100; from += recordsOnPage {
		page.Shows("#pages", fmt.Sprintf("%d to %d of 100", from, from+recordsOnPage-1))
		read = append(read, page.texts("#rejects [data-line]")...)
		if len(read) < 100 {
			page.Click("#pages [data-turn=on]")
		}
	}
	for n := 301; n <= 400; n++ {
		want = append(want, fmt.Sprint("line ", n))
	}
	r.same("rejects on all pages", read, want)

	page.Type("#reject-search", "CLOSED end277.")
	page.Shows("#pages", "1 reject found")
	page.Lacks("#rejects", "end277.")
	page.Click("#rejects summary")
	page.Shows("#rejects", `end277."}`)

	page.Click("[data-tab=overview]")
	saved := page.Download(`#files [href$="rejects.jsonl"]`)
	r.same("rejects saved", strings.Count(saved, "\n"), 400)
	r.same("rows saved", strings.Count(page.Download(`#files [href$="rejects.csv"]`), "\n"), 1+400)
	r.same("output saved", strings.Count(page.Download(`#files [href$="output.jsonl"]`), "\n"), 50)
}

func TestBrowserTellsReasonsApartAndDownloadsThoseShown(t *testing.T) {
	t.Parallel()
	r, id := withReturns(t)
	page := r.open("/#" + id + "?tab=rejects")
	page.Shows("#reasons", "91 × such as customer", "5 × such as payment 1001 was returned with AC04", "4 × such as payment 1006 was returned with MD07")
	page.Shows("#reasons", "before: it is frozen", "before: it is closed")
	r.same("reasons that are cut", evaluate[int](page, `[...document.querySelectorAll("#reasons span")].filter((e) => e.scrollWidth > e.clientWidth + 1).length`), 0)

	page.Click("#reasons button:nth-child(3)")
	page.Shows("#save-rejects", "the 4 found, of 103")
	page.Do(chromedp.Reload())
	page.Shows("#save-rejects", "the 4 found, of 103")
	page.Fits("reasons")
	for format, lines := range map[string]int{"csv": 1 + 4, "jsonl": 4} {
		saved := page.Download(`#save-rejects [href*="rejects.` + format + `"]`)
		r.same(format, []int{strings.Count(saved, "\n"), strings.Count(saved, "MD07")}, []int{lines, 4})
	}

	page.Type("#reject-search", `o"neil`)
	page.Shows("#save-rejects", "the 1 found, of 103")
	r.same("rows with the name", strings.Count(page.Download(`#save-rejects [href*="rejects.csv"]`), `"O""Neil"`), 1)
	page.Type("#reject-search", "=1+1")
	page.Shows("#rejects", "line 104")
	if saved := page.Download(`#save-rejects [href*="rejects.csv"]`); !strings.Contains(saved, "'=1+1") {
		t.Errorf("a spreadsheet would run a cell of:\n%s", saved)
	}
}

func TestBrowserTraceAndSkippedRecords(t *testing.T) {
	t.Parallel()
	r, id := withRejects(t)
	page := r.open("/#" + id)
	page.Shows("#figures", "50 skipped")
	page.Click("[data-tab=rejects]")
	page.Click(`#rejects [data-line="7"]`)
	page.Shows("#trace", "Line 7 rejected", "account A-7 is closed")
	page.Type("#ask-trace input", "402\r")
	page.Shows("#trace", "Line 402 skipped", "The job found that it needs no work")
	page.Type("#ask-trace input", "9999\r")
	page.Shows("#trace", "no record on that line")
	page.Do(chromedp.SendKeys(chromedp.CSS("#ask-trace select"), "I"))
	page.Type("#ask-trace input", "R401\r")
	page.Shows("#trace", "Line 401 done")
}

func TestBrowserErrorsStandApartByCauseNewestFirst(t *testing.T) {
	t.Parallel()
	traceback := func(cause string) string {
		return "python3: exit status 1: Traceback (most recent call last):\n  File \"job.py\", line 3, in <module>\n    pay(row)\n" + cause
	}
	failures := []string{
		traceback("KeyError: 'iban'"), traceback("ZeroDivisionError: division by zero"),
		"pay order 17: HTTP 503", "pay order 18: HTTP 503", "pay order 19: HTTP 401",
	}
	r := newRig(t, func(_ context.Context, w *transport.Work, _ *transport.Answer) error {
		time.Sleep(5 * time.Millisecond) // times are kept in milliseconds
		if w.Slice%2 == 1 {
			return errors.New(failures[w.Slice/2])
		}
		return nil
	})
	page := r.open("/#" + r.start(2*len(failures)+1, state.Controls{Lanes: 1, Attempts: 1}))
	page.Shows("#state", "failed")
	page.Shows("#notice", "KeyError: 'iban'")
	page.Shows("#errors-note", "4 causes")
	r.same("counts", page.texts("#errors b"), []string{"1 ×", "2 ×", "1 ×", "1 ×"})
	r.same("causes", page.texts("#errors .entry > div > pre"), []string{
		failures[4], failures[3], "python3: exit status 1: ZeroDivisionError: division by zero", "python3: exit status 1: KeyError: 'iban'",
	})
	page.Fits("errors")
	r.same("unprocessed records saved", page.Download(`#files [href$="unprocessed.jsonl"]`), records(len(failures)))
}

func TestBrowserRefreshKeepsScrollFocusAndOpenFolds(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(ctx context.Context, w *transport.Work, answer *transport.Answer) error {
		answer.Reject(0, "bad\nfor a long reason")
		return tenASecond(ctx, w, answer)
	})
	page := r.open("/#" + r.start(5000, state.Controls{Lanes: 1}) + "?tab=rejects")
	page.Shows("#pages", "1 to 25 of")
	page.Click("#rejects .entry:nth-child(20) summary")
	const place = `JSON.stringify([scrollY, document.activeElement.closest(".entry")?.dataset.key,
		document.activeElement.parentElement.open])`
	before, pages := evaluate[string](page, place), page.texts("#pages span")[0]
	if strings.HasPrefix(before, "[0,") || !strings.HasSuffix(before, ",true]") {
		t.Fatalf("the click has left nothing to keep: %s", before)
	}
	page.Until(fmt.Sprintf(`document.querySelector("#pages span").textContent !== %q`, pages))
	r.same("after new rejects came", evaluate[string](page, place), before)

	page.Do(chromedp.Evaluate[chromedp.Void]("scrollTo(0, 300)"))
	page.Until("history.state?.scrolled === 300")
	page.Do(chromedp.Reload())
	page.Until("scrollY === 300")
}

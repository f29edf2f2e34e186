//go:build browser

package ui

import (
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/slicelane/slicelane/internal/state"
)

func TestBrowserListIsFilteredAndDatedInANarrowWindow(t *testing.T) {
	t.Parallel()
	r := newRig(t, quick)
	stopped := r.create(records(1), state.Settings{Input: "/north/june.jsonl"})
	ended := r.create(records(1), state.Settings{Input: "/north/july.jsonl"})
	r.create(records(1), state.Settings{Input: "/south/june.jsonl"})
	r.must(r.Run(ended))
	r.runs.Wait()

	page := r.open("/")
	listed := func(ids ...string) {
		t.Helper()
		page.Until(`document.querySelectorAll("#rows a").length === ` + strconv.Itoa(len(ids)))
		page.Shows("#rows", ids...)
	}
	page.Shows("#rows", ended.ID)
	page.Fits("filters")
	page.Do(chromedp.EmulateViewport(380, 800))
	page.Shows("#rows", time.Now().Format("Jan 2, "))

	page.Type("#filters [name=search]", "June north")
	listed(stopped.ID)
	page.Do(chromedp.Reload())
	listed(stopped.ID)

	page.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(page.server.URL+"/#?job=job&since=1h"))
	page.Shows("#rows", ended.ID)
	page.Do(chromedp.SendKeys(chromedp.CSS("#filters [name=outcome]"), "su"))
	listed(ended.ID)
	page.Type("#filters [name=since]", "soon\r")
	page.Shows("#problem", "neither an age nor a date")
	page.Type("#filters [name=since]", "2999-01-01\r")
	page.Shows("#list-note", "No batch matches")
}

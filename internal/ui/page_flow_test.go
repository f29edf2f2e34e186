//go:build browser

package ui

import (
	"testing"
)

func TestBrowserDrawsAFlowAsItsSteps(t *testing.T) {
	t.Parallel()
	r, id := withFlow(t)
	page := r.open("/")
	page.Shows("#rows", "3 steps")
	r.same("records and rejects in the list", page.texts("#rows .number")[:2], []string{"20", "3"})
	page.Click("#rows a")

	page.Shows("#figures", "Steps done 3 of 3", "Input 20 records", "Output 17 from index", "Rejected 3 in 2 steps")
	page.Shows(".step:nth-child(1)", "job partial 20 in → 18 out", "Skipped 2")
	page.Shows(".step:nth-child(2)", "embed partial 18 in → 17 out")
	r.same("bottlenecks", page.texts(".bottleneck .name a"), []string{"embed"})
	page.Fits("flow")

	page.Click(".step:nth-child(2) [href*='show=done']")
	page.Shows("#records .record:first-child .input", "label for-1")
	page.Shows("#records .record:first-child .output", "vector [2,1]")
	page.Click("[data-tab=rejects]")
	page.Shows("#rejects", "in embed", "too long to embed")
	page.Type("#ask-trace input", "2\r")
	page.Shows("#trace", "in job", "in embed", "in index")
	page.Fits("flow-trace")

	page.Click("[data-tab=overview]")
	page.Click(".bottleneck .name a")
	page.Shows("#phase", "A step of "+id)
}

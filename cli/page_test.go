//go:build unix && browser

package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/testing/browsertest"
)

// These tests of the page need real processes and files. The others are in internal/ui.

func (p page) open(id string) *browsertest.Tab {
	p.Helper()
	return browsertest.Open(p.T, strings.TrimSuffix(p.url, "/"), "/#"+id)
}

func TestBrowserShowsAKilledBatchAsStoppedWithTrueCounts(t *testing.T) {
	d := newDesk(t)
	want := d.numbered(5)
	run := d.start("run", "gated", "in.jsonl", "--out", "out.jsonl")
	run.await("began 0")
	p := d.page()
	tab := p.open(d.status("gated").Batch)
	tab.Shows("#state", "running")

	for range 3 {
		run.release()
	}
	run.await("began 3")
	d.must(run.cmd.Process.Kill())
	run.wait(killed)
	tab.Shows("#state", "stopped")
	tab.Shows("#figures", "3 of 5")
	tab.Shows("#doubts", "may have acted without reporting back, for 1 record")
	tab.Fits("stopped")
	tab.Click("#doubts a")
	tab.Shows("#records", "line 4", "in doubt", "Look it up downstream")
	tab.Shows("#record-pages", "1 record")
	tab.Fits("doubt")
	tab.Click("[data-tab=overview]")

	p.release()
	p.release()
	tab.Click("#resume")
	tab.Shows("#state", "succeeded")
	d.holds("out.jsonl", want)
	tab.Shows("#history", "resume")
	p.open("").Shows("#rows", "succeeded", "1 record in doubt")

	d.must(os.Remove(d.path("out.jsonl")))
	tab.Shows("#notice", "out.jsonl", "is no longer there")
	tab.Lacks("#details", "out.jsonl")
	tab.Shows("#files", "Output") // the batch still has its results
	d.must(os.RemoveAll(d.path(".slicelane")))
	tab.Shows("#problem", ".slicelane is gone")
	tab.Lacks("#batch", "")
}

func TestBrowserSaysWhatDiffersBeforeItRunsACommand(t *testing.T) {
	d := newDesk(t)
	d.numbered(2)
	const script = `[ "$SLICELANE_SLICE" = 0 ] || [ -e mended ] || exit 1; echo "$REGION"`
	d.spawn("env", "REGION=north", "slicelane", "run", "exec", "in.jsonl", "--out", "out.jsonl", "--slice-size", "1", "--attempts", "1", "--", "sh", "-c", script).wait(1)
	d.must(os.WriteFile(d.path("mended"), nil, 0o600))
	tab := d.page("REGION=south").open(d.status("exec").Batch)
	tab.Shows("#details", "sh -c '"+script+"'")

	retry := func() {
		tab.Click("#retry")
		tab.Click("#ask-retry [value=yes]")
		tab.Shows("#changes", "have other values: REGION")
	}
	retry()
	tab.Fits("environment")
	tab.Click("#ask-anyway [value=no]")
	if status := d.status("exec"); status.Round != 1 {
		t.Errorf("going back left the batch %s in round %d", status.State, status.Round)
	}
	retry()
	tab.Click("#ask-anyway [value=yes]")
	tab.Shows("#state", "succeeded")
	d.holds("out.jsonl", "\"north\"\n\"south\"\n")
}

func TestBrowserOffersNoRetryForAnUnreadableInput(t *testing.T) {
	d := newDesk(t)
	d.unreadable()
	tab := d.page().open(d.status("convert").Batch)
	tab.Shows("#notice", "correct the input")
	tab.Lacks("#notice", "retry")
	tab.Lacks("#retry", "")
	tab.Fits("unreadable")
}

func TestBrowserShowsWhatHasBeenStaged(t *testing.T) {
	d := newDesk(t)
	for _, records := range []int{3, 4} {
		d.numbered(records)
		d.run(0, "stage", "convert", "in.jsonl", "--key", "june")
	}
	tab := d.page().open("")
	tab.Shows("#rows .number", "7")
	tab.Click("#rows a")
	tab.Shows("#figures", "7 records, in 2 additions")
	tab.Lacks("#figures", "0 of 0")
	tab.Fits("staged")
}

const mendable = `import os, time, slicelane

@slicelane.per_record()
def pay(record):
    time.sleep(0.05)
    BODY
`

func (d desk) writeHandler(body string) {
	d.must(os.WriteFile(d.path("pay.py"), []byte(strings.Replace(mendable, "BODY", body, 1)), 0o600))
}

func TestBrowserRetriesAndResumesWithTheFileAsItIsNow(t *testing.T) {
	d := newDesk(t)
	d.numbered(2000)
	d.writeHandler(`raise slicelane.Fatal("no password")`)
	d.run(1, "run", "pay.py", "in.jsonl", "--lanes", "1")
	tab := d.page().open(d.status("pay").Batch)

	// The refusal comes after the handler has been loaded.
	tab.Click("#retry")
	tab.Click("#ask-retry summary")
	tab.Type("#retry-fields [name=lanes]", "5000\r")
	tab.Shows("#ask-retry .refusal", "Lanes is 5000")
	d.writeHandler(`return "second"`)
	tab.Type("#retry-fields [name=lanes]", "1\r")
	tab.Shows("#figures", "held by its 1 lane")

	tab.Click("#pause")
	tab.Shows("#state", "paused")
	d.writeHandler(`return "third"`)
	tab.Click("#resume")
	tab.Until(`document.querySelectorAll("#details dd div").length === 3`)
	tab.Lacks("#details", "(devel)")
	tab.Click("[data-tab=records]")
	tab.Shows("#records", "second")
	tab.Type("#record-search", "third")
	tab.Shows("#records", "third")
}

func TestBrowserDoesNotResumeAnotherProcessWithOldCode(t *testing.T) {
	d := newDesk(t)
	d.numbered(2000)
	d.writeHandler(`print("called", file=__import__("sys").stderr, flush=True)`)
	d.start("run", "pay.py", "in.jsonl", "--lanes", "1").await("called")
	tab := d.page().open(d.status("pay").Batch)
	tab.Click("#pause")
	tab.Shows("#state", "paused")
	d.writeHandler(`return "mended"`)
	tab.Click("#resume")
	tab.Shows("#refusal", "Job pay has changed", "would go on with the old code")
}

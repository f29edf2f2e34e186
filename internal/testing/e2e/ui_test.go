//go:build emulator

package e2e

import (
	"bufio"
	"regexp"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/testing/browsertest"
)

// page opens the web page in Chromium, over the stack and with the operator's rights.
func (d *deployment) page(address string) *browsertest.Tab {
	d.Helper()
	command := d.command("ui", "--port", "0")
	stderr, err := command.StderrPipe()
	check(d.T, err)
	check(d.T, command.Start())
	d.Cleanup(func() { _ = command.Wait() }) // the end of the test has killed it
	greeting, err := bufio.NewReader(stderr).ReadString('\n')
	check(d.T, err)
	return browsertest.Open(d.T, regexp.MustCompile(`http://[\d.:]+`).FindString(greeting), "/#"+address)
}

func testPage(t *testing.T) {
	t.Parallel()
	d := deploy(t, options{testJobs: true})
	id := d.start("poison", d.put("in.csv", "id\n1\n2,spare\n3\n4\n"), "--slice-size", "1", "--attempts", "1", "--param", "heals=2")
	d.awaitBatch(id, "closed", (*state.Batch).Closed)

	tab := d.page("?outcome=failed")
	tab.Shows("#backend", "stack "+d.stack)
	tab.Click(`#rows [href="#` + id + `"]`)
	tab.Shows("#state", "failed")
	tab.Shows("#errors", "the ledger is locked")
	tab.Shows("#sums", "Records 4 2 0 1 1")
	tab.Type("#ask-slice input", "0\r")
	tab.Shows("#slice", "Slice 0", "Attempt 1")
	if left := tab.Download(`#files [href$="unprocessed.csv"]`); strings.Count(left, "\n") != 2 {
		t.Errorf("want a header and one unprocessed record, got:\n%s", left)
	}
	tab.Fits("stack")

	tab.Click("[data-tab=rejects]")
	tab.Click("#reasons button")
	tab.Shows("#save-rejects", "the 1 found")
	if saved := tab.Download(`#save-rejects [href*="rejects.jsonl"]`); !strings.Contains(saved, "2,spare") {
		t.Errorf("want the reject, got:\n%s", saved)
	}
	tab.Click("#rejects [data-line]")
	tab.Shows("#trace", "Line 3 rejected")
	tab.Click("[data-tab=records]")
	tab.Shows("#records", "the ledger is locked")
	tab.Shows("#records .record:last-child .input", "id 4")
	tab.Shows("#records .record:last-child .output", "4")
	tab.Click("[data-tab=overview]")

	tab.Click("#retry")
	tab.Click("#ask-retry [value=yes]")
	d.endedRound(id, 2)
	tab.Shows("#state", "partial")
	tab.Shows("#history", "retry by ")
	for name, lines := range map[string]int{"output.jsonl": 3, "rejects.csv": 2} {
		if text := tab.Download(`#files [href$="` + name + `"]`); strings.Count(text, "\n") != lines {
			t.Errorf("want %d lines in %s, got:\n%s", lines, name, text)
		}
	}
}

// testPageDecides judges a trial on a stack, from a page that has missed another operator's command.
func testPageDecides(t *testing.T) {
	t.Parallel()
	d := deploy(t, options{testJobs: true})
	tab := d.page("")
	id := d.start("poison", d.put("in.csv", "id\n1\n2\n3\n4\n"), "--slice-size", "1", "--pause-after", "2", "--param", "heals=0")
	tab.Shows("#rows .decides", "Waits after its first 2 records")
	tab.Click("#rows .decides a")
	tab.Click("#choices .primary")
	tab.Shows("#record-pages", "2 records")
	tab.Shows("#records .record:last-child", "id 2")

	tab.Click("#choices [data-choice=cancel]")
	d.slicelane("set", id, "--lanes", "1").want(0)
	tab.Click("#ask-cancel [value=yes]")
	tab.Shows("#refusal", "has changed since you looked at it")
	tab.Until(`document.getElementById("lane-count").value === "1"`)
	tab.Click("#choices [data-choice=resume]")
	tab.Shows("#state", "succeeded")
}

// showsFlow looks at the second day of examples/tickets.
func (d *deployment) showsFlow(id string) {
	tab := d.page(id)
	tab.Shows("#steps", "classify", "embed", "Bottleneck")
	tab.Shows("#saved", "needed no call")
	tab.Fits("stack-flow")
	tab.Click(".step:last-child [href*='show=reused']")
	tab.Shows("#records .input", "text")
	tab.Shows("#records .output", "No call was made", "embedding")
}

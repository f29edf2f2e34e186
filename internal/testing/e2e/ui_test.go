//go:build emulator

package e2e

import (
	"bufio"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/testing/browsertest"
)

// testPage uses the web page in Chromium, over a stack and with the operator's rights.
func testPage(t *testing.T) {
	t.Parallel()
	d := deploy(t, options{testJobs: true})
	id := d.start("poison", d.put("in.csv", "id\n1\n2,spare\n3\n4\n"), "--slice-size", "1", "--attempts", "1", "--param", "heals=2")
	d.awaitBatch(id, "closed", (*state.Batch).Closed)

	command := d.command("ui", "--port", "0")
	stderr, err := command.StderrPipe()
	check(t, err)
	check(t, command.Start())
	defer func() {
		check(t, command.Process.Signal(os.Interrupt))
		check(t, command.Wait())
	}()
	greeting, err := bufio.NewReader(stderr).ReadString('\n')
	check(t, err)

	tab := browsertest.Open(t, regexp.MustCompile(`http://[\d.:]+`).FindString(greeting), "/#?outcome=failed")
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

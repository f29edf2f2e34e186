//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func (d desk) onlyReject(input string, line int) {
	d.Helper()
	lines := strings.SplitAfter(input, "\n")
	d.holds("out.jsonl", strings.Join(slices.Delete(lines, line-1, line), ""))
	if rejects := d.read("bad.jsonl"); strings.Count(rejects, "\n") != 1 || !strings.Contains(rejects, fmt.Sprintf(`"line":%d,`, line)) {
		d.Errorf("want line %d as the only reject, got:\n%s", line, rejects)
	}
}

var rejecting = []string{"in.jsonl", "--out", "out.jsonl", "--rejects", "bad.jsonl", "--on-failure", "reject", "--backoff", "1ms"}

func TestARecordThatFailsIsTheOnlyReject(t *testing.T) {
	d := newDesk(t)
	input := d.numbered(1000)
	said := d.spawn(append([]string{"env", "FAIL_AT=137", "slicelane", "run", "priced"}, rejecting...)...).wait(3)
	d.contains(said, "line 137: no")
	d.contains(said, "Errors   3, listed by `slicelane errors priced-")
	d.onlyReject(input, 137)
}

func TestARecordThatFailsACommandIsTheOnlyReject(t *testing.T) {
	d := newDesk(t)
	input := d.numbered(1000)
	d.run(3, slices.Concat([]string{"run", "exec"}, rejecting, []string{"--", "awk", "/:136}/ { exit 1 } { print }"})...)
	d.onlyReject(input, 137)
}

func TestARecordThatEndsItsProcessIsTheOnlyReject(t *testing.T) {
	for _, c := range []struct{ line, flags string }{{"137", ""}, {"1000", "--concurrency 16"}, {"555", "--slice-size 100 --lanes 4"}} {
		t.Run(c.line, func(t *testing.T) {
			d := newDesk(t)
			input, restarts := d.numbered(1000), 0
			for ; restarts <= 3; restarts++ {
				p := d.spawn(slices.Concat([]string{"env", "EXIT_AT=" + c.line, "slicelane", "run", "priced"}, rejecting, strings.Fields(c.flags))...)
				if said := p.end(); p.cmd.ProcessState.ExitCode() != 42 {
					d.contains(said, "999 done, 1 rejected", "the process ended while this ran alone")
					break
				}
			}
			line, _ := strconv.Atoi(c.line)
			d.Logf("%d restarts", restarts)
			d.onlyReject(input, line)
		})
	}
}

func TestABudgetPausesUntilTheLineChanges(t *testing.T) {
	d := newDesk(t)
	input := d.numbered(200)
	line := []string{"run", "priced", "in.jsonl", "--out", "out.jsonl"}
	spent := func() int64 { return d.status("priced").Totals["tokens"].IntPart() }
	for _, budget := range []int64{30, 30, 300} {
		d.contains(d.run(4, append(line, "--budget", fmt.Sprint("tokens=", budget))...), "tokens has reached its budget", "resume")
		if got := spent(); got < budget || got > budget+9 {
			t.Errorf("%d tokens were spent of %d", got, budget)
		}
	}
	d.run(0, line...)
	if d.holds("out.jsonl", input); spent() != 600 {
		t.Errorf("%d tokens were spent on 200 records", spent())
	}
}

func TestARowThatCannotBeWrittenAsCSVIsTheOnlyReject(t *testing.T) {
	d := newDesk(t)
	d.must(os.WriteFile(d.path("in.jsonl"), []byte(`{"a":1,"a":2}`+"\n"+strings.Repeat(`{"a":3}`+"\n", 29)), 0o600))
	for _, job := range []string{"convert", "priced"} {
		said := d.run(3, "run", job, "in.jsonl", "--out", job+".csv", "--rate", "100", "--lanes", "1", "--slice-size", "30", "--slice-timeout", "1s")
		d.contains(said, "29 done, 1 rejected")
		d.holds(job+".csv", "a\n"+strings.Repeat("3\n", 29))
	}
}

func TestExecWaitsForAFilterThatOutlivesItsCommand(t *testing.T) {
	d := newDesk(t)
	input := d.numbered(100)
	d.must(syscall.Mkfifo(d.path("gate"), 0o600))
	p := d.start("run", "exec", "in.jsonl", "--out", "out.jsonl", "--", "sh", "-c", "cat >kept; (cat gate kept) &")
	p.await("still holds its output")
	d.must(os.WriteFile(d.path("gate"), nil, 0o600))
	p.wait(0)
	d.holds("out.jsonl", input)
}

//go:build unix

package cli_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/state"
)

// listed returns the IDs that list gives, newest first.
func (d desk) listed(flags ...string) (ids []string) {
	d.Helper()
	var all []state.Status
	d.must(json.Unmarshal([]byte(d.run(0, append([]string{"list", "--json"}, flags...)...)), &all))
	for _, b := range all {
		ids = append(ids, b.Batch)
	}
	return ids
}

func (d desk) lists(flags, wantJobs string) {
	d.Helper()
	var jobs []string
	for _, id := range d.listed(strings.Fields(flags)...) {
		jobs = append(jobs, strings.Split(id, "-")[0])
	}
	if !slices.Equal(jobs, strings.Fields(wantJobs)) {
		d.Errorf("list %s gives batches of %v, want %s", flags, jobs, wantJobs)
	}
}

func TestListFilters(t *testing.T) {
	d := newDesk(t)
	d.numbered(3)
	d.run(0, "run", "convert", "in.jsonl")
	d.write("in.csv", "ref,amount\np1,-1\n")
	d.run(3, "run", "pays", "in.csv")
	d.shell(1, "FAIL_AT=2 slicelane run priced in.jsonl")
	d.abandon()
	for flags, want := range map[string]string{
		"":                               "gated priced pays convert",
		"--job Convert":                  "convert",
		"--outcome failed,PARTIAL":       "priced pays",
		"--outcome stopped":              "gated",
		"--outcome open --since 1h":      "gated",
		"--job convert --outcome failed": "",
		"--since 2999-01-01":             "",
	} {
		d.lists(flags, want)
	}
	d.contains(d.run(0, "list", "--job", "other"), "No batch matches")
	d.contains(d.run(2, "list", "--outcome", "broken"), "succeeded, partial")
	d.contains(d.run(2, "list", "--since", "03/04/2026"), "neither an age nor a date")
}

func TestPruneAsksFirstAndLeavesWhatOnceRemembers(t *testing.T) {
	d := newDesk(t)
	d.numbered(3)
	d.write("in.csv", "ref,amount\np1,1\np2,2\n")
	pay := func(flags ...string) {
		d.run(0, append([]string{"run", "pays", "in.csv", "--id", "ref", "--once", "--out", "paid.csv"}, flags...)...)
	}
	paid := func(want int) {
		t.Helper()
		if calls := strings.Count(d.read("calls.log"), "\n"); calls != want {
			t.Errorf("%d calls, want %d", calls, want)
		}
	}
	pay()
	d.run(0, "run", "convert", "in.jsonl")
	output := d.status("convert").Output
	d.abandon()

	d.contains(d.run(0, "prune", "--yes"), "Nothing to remove")
	d.contains(d.run(0, "prune", "--older-than", "2999-01-01"), "Nothing was removed")
	d.lists("", "gated convert pays")

	d.contains(d.run(0, "prune", "--older-than", "2999-01-01", "--job", "convert", "--yes"), "Removed 1 of 1")
	if _, err := os.Stat(output); !os.IsNotExist(err) {
		t.Errorf("looking for %s gave %v", output, err)
	}
	d.contains(d.run(2, "run", "pays", "in.csv", "--id", "ref", "--once", "--out", "paid.csv", "--again"), "move that away first")
	d.must(os.Rename(d.path("paid.csv"), d.path("first.csv")))
	pay("--again")
	paid(2)

	d.contains(d.run(0, "prune", "--older-than", "2999-01-01", "--yes"), "Removed 2 of 2")
	d.lists("", "gated")
	d.must(os.Remove(d.path("paid.csv")))
	pay()
	paid(2)
	d.run(0, "resume", "gated", "--wait")
}

func TestPruneLeavesWhatIsStillNeeded(t *testing.T) {
	d := newDesk(t)
	d.write("a.csv", "ref,amount\np1,1\np2,2\n")
	d.write("b.csv", "ref,amount\np1,1\np2,2\np3,3\n")
	d.run(0, "run", "pays", "a.csv", "--id", "ref", "--once")
	d.run(4, "run", "pays", "b.csv", "--id", "ref", "--once", "--pause-after", "0")
	waiting := d.listed()[0]
	d.run(0, "run", "convert", "a.csv")
	d.run(4, "run", "priced", d.status("convert").Output, "--pause-after", "0")
	d.run(0, "run", "exec", "a.csv", "--keep", "90d", "--", "cat")
	for folder, summary := range map[string]string{"thesis/run1": `{"loss": 1}`, "old/old-1": `{"batch": "old-1", "job": "old", "ended": "2020-01-01T00:00:00Z"}`} {
		d.must(os.MkdirAll(d.path(".slicelane/results/"+folder), 0o700))
		d.write(".slicelane/results/"+folder+"/summary.json", summary)
	}

	d.contains(d.run(0, "prune", "--older-than", "2999-01-01", "--yes"), "are the input of", "its --keep lasts", "old-1", "Removed 2 of 2")
	d.lists("", "exec priced convert pays")
	d.read(".slicelane/results/thesis/run1/summary.json")
	d.run(0, "resume", "priced", "--wait")
	d.run(0, "resume", waiting, "--wait")
	if calls := strings.Count(d.read("calls.log"), "\n"); calls != 3 {
		t.Errorf("%d calls for 3 records", calls)
	}
}

func TestRetryWarnsOfAnotherEnvironment(t *testing.T) {
	d := newDesk(t)
	d.numbered(3)
	d.shell(1, "FAIL_AT=2 TOKEN=hunter2 slicelane run priced in.jsonl")
	said := d.shell(0, "TOKEN=other slicelane retry priced")
	d.contains(said, "no longer set: FAIL_AT", "other values: TOKEN")
	if strings.Contains(said, "hunter2") {
		t.Errorf("a value is shown:\n%s", said)
	}
}

//go:build release && unix

package compat

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/internal/codec/xlsx/xlsxtest"
)

// TestRelease has this code's command finish the local batches that each released one began.
func TestRelease(t *testing.T) {
	releases := filepath.SplitList(os.Getenv("SLICELANE_RELEASES"))
	if len(releases) != released {
		t.Fatalf("SLICELANE_RELEASES names %d of %d releases: run make test-release", len(releases), released)
	}
	current := filepath.Join(t.TempDir(), "slicelane")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", current, "../../../cmd/slicelane").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for i, release := range releases {
		t.Run(fmt.Sprint("format ", i+1), func(t *testing.T) {
			testRelease(t, programs{released: filepath.Join(release, "slicelane"), current: current, format: i + 1})
		})
	}
}

func testRelease(t *testing.T, p programs) {
	t.Run("same IDs", func(t *testing.T) { newDesk(t, p).testSameIDs() })
	t.Run("going back", func(t *testing.T) { newDesk(t, p).testGoingBack() })
	if p.format > 1 {
		t.Run("damaged", func(t *testing.T) { newDesk(t, p).testDamaged() })
		t.Run("once", func(t *testing.T) { newDesk(t, p).testOnce() })
		for name, id := range map[string][]string{"by date": {"--id", "day"}, "by place": nil} {
			t.Run("workbook "+name, func(t *testing.T) { newDesk(t, p).testWorkbook(id) })
		}
		t.Run("workbook by reference", func(t *testing.T) { newDesk(t, p).testWorkbookByReference() })
	}
	for out, flags := range map[string][]string{"out.jsonl": nil, "out.csv": {"--lanes", "4"}} {
		for name, test := range map[string]func(desk, string, []string){
			"killed": desk.testKilled, "paused": desk.testPaused, "staged": desk.testStaged,
			"retried": desk.testRetried, "reject failed": desk.testRejectFailed,
		} {
			t.Run(name+", "+out, func(t *testing.T) { test(newDesk(t, p), out, slices.Concat(flags, []string{"--out", out})) })
		}
	}
}

// testGoingBack has the released command meet state that this code has opened.
func (d desk) testGoingBack() {
	d.run(d.released, 0, execLine("run", "in.csv")...)
	d.run(d.current, 0, execLine("run", "in.csv", "--key", "second")...)
	calls := len(d.calls())
	command := d.command(d.released, execLine("run", "in.csv", "--key", "third"))
	if err := command.Run(); err == nil || !strings.Contains(fmt.Sprint(command.Stderr), "upgrade") || len(d.calls()) != calls {
		d.Errorf("got %v after %d more calls:\n%s", err, len(d.calls())-calls, command.Stderr)
	}
}

// testDamaged rejects a slice whose part the released command has found damaged. Its records have been acted on.
func (d desk) testDamaged() {
	id, _ := d.fail([]string{"--out", "out.jsonl"})
	parts, err := filepath.Glob(d.path(".slicelane/scratch/*/parts/0-1"))
	d.check(err)
	d.check(os.WriteFile(parts[0], nil, 0o600))
	d.write("broken", "")
	d.run(d.released, 1, "retry", id, "--attempts", "3")
	d.run(d.current, 3, "retry", id, "--reject-failed")
	d.wantRows("out.jsonl", slicesFrom(1, sliceCount))
	d.wantCalledOnce([]int{0})
}

// testOnce sends a file again whose batch the released command has left with two slices undone.
func (d desk) testOnce() {
	once := []string{"--once", "--id", "id"}
	_, committed := d.fail(once)
	d.write("broken", "")
	d.write("calls", "")
	ended := d.run(d.current, 0, execLine("run", append(once, "in.csv", "--key", "second", "--out", "out.csv")...)...)
	if calls := d.calls(); ended.Records.Skipped != int64(len(committed)*sliceSize) || len(calls) != 2 {
		d.Errorf("the slices %v were called, and the batch ended as %+v", calls, ended)
	}
	d.wantRows("out.csv", []int{3, 17})
}

// sendWorkbook has the released command do a workbook whose date it reads as the sheet shows it. It returns the line for another batch of it.
func (d desk) sendWorkbook(id []string) []string {
	d.write("in.xlsx", xlsxtest.New(xlsxtest.Rows("ref,day\nR1,46347")).Formats("dd.mm.yyyy").Styled("46347", 1).Namespaced().Zip())
	d.run(d.released, 0, execLine("run", append(id, "in.xlsx", "--once")...)...)
	return execLine("run", append(id, "in.xlsx", "--once", "--key", "second")...)
}

func (d desk) testWorkbook(id []string) {
	line := d.sendWorkbook(id)
	for _, when := range []string{"kept", "pruned"} {
		command := d.command(d.current, line)
		if err := command.Run(); command.ProcessState.ExitCode() != 2 || !strings.Contains(fmt.Sprint(command.Stderr), "before the upgrade") || len(d.calls()) != 1 {
			d.Fatalf("%s: got %v after %d calls:\n%s", when, err, len(d.calls()), command.Stderr)
		}
		d.check(d.command(d.current, []string{"prune", "--older-than", "0s", "--yes"}).Run())
	}
	d.run(d.current, 0, slices.Insert(line, 2, "--again")...)
	if len(d.calls()) != 2 {
		d.Errorf("--again has brought the calls to %d", len(d.calls()))
	}
}

// testWorkbookByReference meets the same ID with other contents.
func (d desk) testWorkbookByReference() {
	d.run(d.current, 3, slices.Insert(d.sendWorkbook([]string{"--id", "ref"}), 2, "--rejects", "bad.csv")...)
	if rejects := d.read("bad.csv"); len(d.calls()) != 1 || !strings.Contains(rejects, "only the spelling") {
		d.Errorf("%d calls, and the rejects:\n%s", len(d.calls()), rejects)
	}
}

// testSameIDs gives each flag that is part of a batch's identity. Another ID would run an ended batch again.
func (d desk) testSameIDs() {
	d.write("plain.txt", "title\n1;a\n2;b\n")
	ids := map[string]string{}
	for _, line := range []string{
		"in.csv", "in.csv --key may", "*.csv --keys", "in.csv --limit 7", "in.csv --out o.tsv --raw-cells",
		"in.csv --group-by id", "in.csv --group-by text --regroup", "in.csv --param envelope=true", "in.csv --dates dmy --decimal comma",
		"plain.txt --format csv --delimiter ; --encoding windows-1252 --skip-lines 1 --columns n,x",
	} {
		ids[line] = d.run(d.released, 0, execLine("run", strings.Fields(line)...)...).Batch
	}
	calls := len(d.calls())
	for line, want := range ids {
		if got := d.run(d.current, 0, execLine("run", strings.Fields(line)...)...).Batch; got != want || len(d.calls()) != calls {
			d.Errorf("%s: batch %s became %s, with %d more calls", line, want, got, len(d.calls())-calls)
		}
	}
}

func (d desk) testKilled(out string, flags []string) {
	line := execLine("run", append(flags, "in.csv")...)
	id, committed, kill := d.hold(line...)
	kill()
	d.wantFinished(d.run(d.current, 0, line...), id, out, committed)
}

func (d desk) testPaused(out string, flags []string) {
	line := execLine("run", append(flags, "in.csv")...)
	id, committed, kill := d.hold(line...)
	d.run(d.released, 0, "pause", id)
	kill()
	if status := d.run(d.current, 0, "status", id); status.State != "paused" || status.Slices.Done != len(committed) {
		d.Errorf("the paused batch is %+v", status)
	}
	d.run(d.current, 0, "resume", id)
	d.wantFinished(d.run(d.current, 0, line...), id, out, committed)
}

func (d desk) testStaged(out string, flags []string) {
	d.write("north.csv", d.rows(".csv", slicesFrom(0, 10)))
	d.write("south.jsonl", d.rows(".jsonl", slicesFrom(10, 20)))
	d.write("west.csv", d.rows(".csv", slicesFrom(20, sliceCount)))
	line := func(verb string, args ...string) []string {
		return execLine(verb, slices.Concat(flags, []string{"--key", "may"}, args)...)
	}
	var id string
	// This code must know both additions again: one by its contents, and one by its name.
	for _, program := range []string{d.released, d.current} {
		if first := d.run(program, 0, line("stage", "north.csv")...); id == "" {
			id = first.Batch
		}
		d.run(program, 0, line("stage", "south.jsonl", "--part", "south")...)
	}
	d.run(d.current, 0, line("stage", "west.csv", "--seal")...)
	d.wantFinished(d.run(d.current, 0, line("run", "--staged")...), id, out, slicesFrom(0, sliceCount))
}

// fail has the released command commit all slices but 3 and 17.
func (d desk) fail(flags []string) (id string, committed []int) {
	d.write("broken", "3\n17\n")
	committed = slicesFrom(0, sliceCount, 3, 17)
	failed := d.run(d.released, 1, execLine("run", append(flags, "in.csv", "--attempts", "1", "--rejects", "bad.csv")...)...)
	if d.startOver(failed.Error) {
		return d.fail(flags)
	}
	if failed.State != "failed" || failed.Slices.Done != len(committed) {
		d.Fatalf("the batch ended as %+v", failed)
	}
	return failed.Batch, committed
}

func (d desk) testRetried(out string, flags []string) {
	id, committed := d.fail(flags)
	d.write("broken", "")
	d.wantFinished(d.run(d.current, 0, "retry", id), id, out, committed)
}

func (d desk) testRejectFailed(out string, flags []string) {
	id, committed := d.fail(flags)
	ended := d.run(d.current, 3, "retry", id, "--reject-failed")
	if ended.Records.Done != int64(len(committed)*sliceSize) || ended.Records.Rejected != 2*sliceSize {
		d.Errorf("the batch ended as %+v", ended)
	}
	d.wantRows(out, committed)
	d.wantCalledOnce(committed)

	// A table of rejects is read as the records that it holds.
	d.run(d.current, 0, "run", "convert", "bad.csv", "--out", "rejected.jsonl")
	d.wantRows("rejected.jsonl", []int{3, 17})
}

func (d desk) wantFinished(ended slicelane.Summary, id, out string, committed []int) {
	d.Helper()
	if ended.Batch != id || ended.Records.Done != sliceCount*sliceSize {
		d.Errorf("batch %s ended as %+v", id, ended)
	}
	d.wantRows(out, slicesFrom(0, sliceCount))
	d.wantCalledOnce(committed)
}

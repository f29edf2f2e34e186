//go:build mutants

package sim_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestMutants builds the engine with one rule broken at a time, and demands that TestSeeds notices.
func TestMutants(t *testing.T) {
	for _, m := range []struct{ name, file, rule, broken, report string }{
		{
			"commit without the token", "slice.go",
			"if !holds(s, claim) {", "if s.State != batch.SliceRunning {", "promise [27]",
		},
		{
			"acknowledging a locked slice", "worker.go",
			"case s.State == batch.SliceDone ||", "case s.State == batch.SliceDone || s.State == batch.SliceRunning ||", "promise 6",
		},
		{
			"a slicer that overwrites", "slicer.go",
			"> mine.Epoch {\n\t\t\t\treturn errSuperseded\n\t\t\t} else if stored[i].Epoch < mine.Epoch", "!= mine.Epoch", "promise [12]",
		},
		{
			"completion before the totals are sealed", "verdict.go",
			"settled && sliced.Sealed", "settled", "promise [13]",
		},
		{
			"a lane without its claim", "lane.go",
			"if place.Claim != l.claim {", "if false {", "promise 5",
		},
	} {
		t.Run(m.name, func(t *testing.T) {
			said, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay(t, m.file, m.rule, m.broken),
				"-run", "TestSeeds$", ".", "-seeds", "3000").CombinedOutput()
			caught := regexp.MustCompile(`(` + m.report + `:.{0,80})(?s:.*?)-seed (\d+)`).FindSubmatch(said)
			if caught == nil {
				t.Fatalf("no report of %s in:\n%s", m.report, said)
			}
			t.Logf("caught at seed %s: %s", caught[2], caught[1])
		})
	}
}

// overlay returns a file that makes the go command see one of the engine's files changed.
func overlay(t *testing.T, file, rule, broken string) string {
	t.Helper()
	original, err := filepath.Abs(filepath.Join("..", "engine", file))
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(original)
	if n := strings.Count(string(source), rule); err != nil || n != 1 {
		t.Fatalf("%s has the rule %q %d times: %v", file, rule, n, err)
	}
	changed, list := filepath.Join(t.TempDir(), file), filepath.Join(t.TempDir(), "overlay.json")
	replace, _ := json.Marshal(map[string]map[string]string{"Replace": {original: changed}})
	for name, data := range map[string][]byte{changed: []byte(strings.Replace(string(source), rule, broken, 1)), list: replace} {
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return list
}

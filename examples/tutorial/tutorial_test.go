//go:build languages

package tutorial

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/cli"
	"github.com/slicelane/slicelane/internal/testing/manual"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "slicelane" {
		cli.Main()
	}
	m.Run()
}

// TestTutorial follows the page up to its stack, which make test-deployed goes on with.
func TestTutorial(t *testing.T) {
	clone := filepath.Join(t.TempDir(), "slicelane")
	check(t, os.CopyFS(filepath.Join(clone, "examples/tutorial"), os.DirFS(".")))
	shell := manual.NewShell(t, clone, "PATH="+install(t)+":"+os.Getenv("PATH"))

	var printed strings.Builder
	for _, step := range manual.Steps(t, "../../docs/tutorial.md") {
		if !strings.Contains(step.Commands, "pip install") && step.Heading != "A stack" {
			printed.WriteString(shell.Run(step))
		}
	}

	// The page cannot say how many calls the kill cuts off, but only those may have come twice.
	inDoubt := 0
	if found := regexp.MustCompile(`(\d+) in doubt`).FindStringSubmatch(printed.String()); found != nil {
		inDoubt, _ = strconv.Atoi(found[1])
	}
	var charged, repeats int
	_, err := fmt.Sscanf(shell.Run(manual.Step{Commands: "cat bill.txt"}), "%d calls charged, %d repeats", &charged, &repeats)
	check(t, err)
	if charged != 252 || repeats > inDoubt {
		t.Errorf("the mock has charged %d calls and seen %d repeats, with %d records in doubt", charged, repeats, inDoubt)
	}
}

// install stands in for pip, which takes minutes and has its own test. It returns a folder with the command and what init copies.
func install(t *testing.T) (folder string) {
	t.Helper()
	folder = t.TempDir()
	if said, err := exec.CommandContext(t.Context(), "make", "-C", "../..", "stack-template", "DIST="+folder).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	program, err := os.ReadFile(os.Args[0])
	check(t, err)
	check(t, os.WriteFile(filepath.Join(folder, "slicelane"), program, 0o755))
	return folder
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

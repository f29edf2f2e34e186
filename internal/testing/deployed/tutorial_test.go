//go:build deployed

package deployed

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slicelane/slicelane/internal/testing/manual"
)

// tutorial is the end of docs/tutorial.md, on a stack that is deployed for other tests too.
type tutorial struct {
	*stack
	shell *manual.Shell
	// params are those of the page's deploy, and last is the step that follows it.
	params string
	last   manual.Step
}

// addTutorial brings a project in Python to where the page deploys it. The crash has its test in examples/tutorial.
func (s *stack) addTutorial() *tutorial {
	s.Helper()
	if *account {
		s.Log("not run: the tutorial, since AWS cannot reach its mock")
		return &tutorial{}
	}
	steps := manual.Steps(s.T, filepath.Join(root, "docs/tutorial.md"))
	with := func(words string) manual.Step {
		i := slices.IndexFunc(steps, func(step manual.Step) bool { return strings.Contains(step.Commands, words) })
		if i < 0 {
			s.Fatalf("no step of the tutorial has %q", words)
		}
		return steps[i]
	}
	// from leaves out what a step prints, which counts on the batches of earlier steps.
	from := func(words string) manual.Step {
		_, rest, _ := strings.Cut(with(words).Commands, words)
		return manual.Step{Commands: words + rest}
	}
	check(s.T, os.CopyFS(s.dir, os.DirFS(filepath.Join(root, "examples/tutorial"))))
	shell := manual.NewShell(s.T, s.dir, "PATH="+dist+":"+os.Getenv("PATH"))
	shell.Run(from("export API_URL"))
	tomorrow, _, _ := strings.Cut(from("sed ").Commands, "slicelane run")
	shell.Run(manual.Step{Commands: tomorrow})
	shell.Run(from("cat >> slicelane.toml"))

	_, params, _ := strings.Cut(with("make stack-local").Commands, "PARAMS=")
	return &tutorial{s, shell, shell.Localize(strings.TrimSpace(params)), with("slicelane submit")}
}

func (t *tutorial) finish() {
	if t.shell == nil {
		return
	}
	t.Helper()
	// The test's variables already lead to the emulator.
	t.last.Commands = strings.NewReplacer(". .tools/local.sh\n", "", "--stack support", "--stack "+t.name).Replace(t.last.Commands)
	t.shell.Run(t.last)
	t.shell.Run(manual.Step{Commands: "cat bill.txt", Prints: "504 calls charged, 0 repeats not charged"}) // 252 here, and 252 on the stack
}

package manual

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// pageAddress is where the manual has its reader start a server.
const pageAddress = "127.0.0.1:8123"

// Shell is a reader's terminal: its folder, variables and background jobs last from one step to the next.
type Shell struct {
	t       *testing.T
	typed   io.Writer
	prompts *bufio.Scanner
	// printed is the file that gets the output of a step.
	printed string
	// address is a free one, in place of pageAddress.
	address string
}

// NewShell starts one in dir, with further variables. It ends with the test, and so do its background jobs.
func NewShell(t *testing.T, dir string, env ...string) *Shell {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	check(listener.Close())

	bash := exec.Command("bash", "-e")
	bash.Dir = dir
	bash.Env = append(append(os.Environ(), "no_proxy=127.0.0.1", "XDG_STATE_HOME="+t.TempDir()), env...)
	typed, err := bash.StdinPipe()
	check(err)
	prompts, err := bash.StdoutPipe()
	check(err)
	check(bash.Start())
	t.Cleanup(func() {
		_ = typed.Close()
		_ = bash.Wait() // Run has reported any failure
	})
	_, err = fmt.Fprintln(typed, `trap 'jobs -p | xargs -r kill' EXIT`)
	check(err)
	return &Shell{t, typed, bufio.NewScanner(prompts), filepath.Join(t.TempDir(), "printed"), listener.Addr().String()}
}

// Localize returns a page's text with the address that this shell uses for the reader's server.
func (s *Shell) Localize(text string) string { return strings.ReplaceAll(text, pageAddress, s.address) }

var exits = regexp.MustCompile(`(?m)^(.*\S) +# exits (\d+).*$`)

// Run types a step's commands, checks their exit codes and what they print, and returns that.
func (s *Shell) Run(step Step) string {
	s.t.Helper()
	commands := exits.ReplaceAllString(s.Localize(step.Commands), `code=0; $1 || code=$$?; [ $$code = $2 ] || { echo "it exited $$code"; exit; }`)
	_, err := fmt.Fprintf(s.typed, "{\n%s\n} </dev/null >'%s' 2>&1\necho\n", commands, s.printed)
	finished := err == nil && s.prompts.Scan()
	output := read(s.t, s.printed)
	if !finished {
		s.t.Fatalf("one of these commands has failed:\n%s\n%s", step.Commands, output)
	}
	if line := step.missing(output); line != "" {
		s.t.Fatalf("these commands:\n%s\ndo not print:\n%s\nbut:\n%s", step.Commands, line, output)
	}
	return output
}

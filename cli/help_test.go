//go:build unix

package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/state/settings"
)

func TestHelpOfARequestFitsOneScreen(t *testing.T) {
	const rows, columns = 40, 100
	d := newDesk(t)
	for _, command := range []string{"run", "submit", "stage", "plan"} {
		help := d.shell(0, "slicelane "+command+" --help")
		d.contains(help, "--out file", "--rate N", "--reuse", "help TOPIC")
		if lines := strings.Count(help, "\n"); lines > rows {
			t.Errorf("the help of %s has %d lines", command, lines)
		}
		for line := range strings.SplitSeq(help, "\n") {
			if len(line) > columns {
				t.Errorf("the help of %s has a line of %d columns: %s", command, len(line), line)
			}
		}
	}
}

func TestEachFlagIsUnderATopicThatRunNames(t *testing.T) {
	d := newDesk(t)
	topics := regexp.MustCompile(`help TOPIC":\n +(.*)`).FindStringSubmatch(d.run(0, "run", "--help"))
	if topics == nil {
		t.Fatal("run names no topics")
	}
	var all strings.Builder
	for topic := range strings.SplitSeq(topics[1], ", ") {
		all.WriteString(d.run(0, "help", topic))
	}
	d.contains(all.String(), "  --again ")
	for _, e := range settings.All {
		if e.Help != "" {
			d.contains(all.String(), "  --"+e.Flag+" ")
		}
	}
}

package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/slicelane/slicelane/internal/state"
)

// follow shows six seconds of a resumed batch that does 100 records a second.
func follow(t *testing.T, width func() int) string {
	t.Helper()
	var screen strings.Builder
	synctest.Test(t, func(*testing.T) {
		all := state.Mark{Slices: 10, Records: 10_000}
		b := &state.Batch{ID: "b", State: state.Running, Slicer: state.Slicer{Written: all, Released: all, Sealed: true}}
		b.Ledger.Settled = state.Tally{Done: 4998, Rejected: 2, Failures: 220}
		p := progress{console: &console{stderr: &screen, width: width}}
		for range 6 {
			p.show(b)
			time.Sleep(time.Second)
			b.Ledger.Settled.Done += 100
		}
	})
	return screen.String()
}

func TestPlainProgress(t *testing.T) {
	if got, want := follow(t, nil), "b: 5,500 of 10,000, 100/s, 46s left, 220 errors, 2 rejected\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBarStaysOnOneLine(t *testing.T) {
	for width, want := range map[int]string{90: "100/s, 46s left, 220 errors, 2 rejected", 40: "55% ████████░"} {
		screen := follow(t, func() int { return width })
		for frame := range strings.SplitSeq(strings.ReplaceAll(screen, "\x1b[0K", ""), "\r") {
			if utf8.RuneCountInString(frame) >= width || strings.Contains(frame, "\n") {
				t.Errorf("%q does not fit in %d columns", frame, width)
			}
		}
		if !strings.Contains(screen, want) {
			t.Errorf("want %q in %q", want, screen)
		}
	}
}

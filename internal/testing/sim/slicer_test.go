package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/slicelane/slicelane/internal/engine"
	"github.com/slicelane/slicelane/internal/testing/sim"
)

// The first slicer hangs while it fingerprints the input, and wakes up after a second has cut all of it.
func TestASlicerThatWakesUpLateWritesNoSpoolOfItsSuccessor(t *testing.T) {
	inBothModes(t, func(t *testing.T, s scenario) {
		s.Input, s.Once, s.Requests[0].Once = "folder", true, true
		var first *sim.Invocation
		hangs := make(chan struct{})
		r := start(t, s, func(c *sim.Call) {
			switch {
			case first == nil && c.By.Function == "slicer" && c.Op == "read":
				first, c.Hang = c.By, time.Second
				close(hangs)
			case c.By == first && c.Op == "put" && !strings.Contains(c.Key, "/spool/1-"):
				t.Errorf("promise 2: the first slicer has written %s", c.Key)
			}
		})
		id := r.begin()
		<-hangs
		r.operate(id, (*engine.Engine).Pause)
		r.operate(id, (*engine.Engine).Resume)
		r.completes(id)
	})
}

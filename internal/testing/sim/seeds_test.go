package sim_test

import (
	"flag"
	"fmt"
	"runtime/debug"
	"testing"
	"testing/synctest"

	"github.com/slicelane/slicelane/internal/testing/sim"
)

var (
	seeds     = flag.Uint64("seeds", 300, "how many seeds to run")
	firstSeed = flag.Uint64("from", 1, "the first seed")
	oneSeed   = flag.Uint64("seed", 0, "run only this seed, and print its writes and calls")
)

// eachSeed plays so many runs from the first seed on, or else the one that -seed names. It returns how many that were.
func eachSeed(t *testing.T, count uint64, play func(t *testing.T, seed uint64)) uint64 {
	t.Helper()
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // the heap is tiny, and collecting it took a fifth of the time
	from := *firstSeed
	if *oneSeed != 0 {
		from, count = *oneSeed, 1
	}
	for seed := from; seed < from+count && !t.Failed(); seed++ {
		synctest.Test(t, func(t *testing.T) { play(t, seed) })
	}
	return count
}

func TestSeeds(t *testing.T) {
	eachSeed(t, *seeds, func(t *testing.T, seed uint64) {
		t.Helper()
		start(t, newScenario(seed), nil).play()
	})
}

// These reach cases that the first few thousand do not.
func TestRareCases(t *testing.T) {
	for name, seed := range map[string]uint64{
		"a probe that is cut in two":                 36932,
		"a group's timeout on a worker that dies":    85586,
		"a timeout of a call that has acted, shared": 15019,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { start(t, newScenario(seed), nil).play() })
		})
	}
}

func TestASeedReplays(t *testing.T) {
	for seed := range uint64(30) {
		var traces [2]uint64
		for i := range traces {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, newScenario(seed+1), nil)
				r.play()
				traces[i] = r.world.Trace()
			})
		}
		if traces[0] != traces[1] {
			t.Errorf("seed %d made different port calls on its second run", seed+1)
		}
	}
}

// One fault must not need an operator: the batch completes in its first round.
func TestAFaultAtEveryPortCall(t *testing.T) {
	faults := map[string]func(*sim.Call){
		"crash before": func(c *sim.Call) { c.Fate = sim.CrashBefore },
		"crash after":  func(c *sim.Call) { c.Fate = sim.CrashAfter },
		"lost answer":  func(c *sim.Call) { c.Fate = sim.Ambiguous },
		"hang":         func(c *sim.Call) { c.Hang = 20 * sliceTimeout },
	}
	for _, s := range []scenario{calm("plain", 0), calm("source", 2)} {
		for name, fault := range faults {
			t.Run(fmt.Sprintf("%s/%s", s.Input, name), func(t *testing.T) {
				t.Parallel()
				hit := map[string]bool{}
				for target, reached := 0, true; reached && !t.Failed(); target++ {
					reached = false
					synctest.Test(t, func(t *testing.T) {
						calls := 0
						r := start(t, s, func(c *sim.Call) {
							if c.By.Function == "operator" {
								return
							}
							if calls++; calls == target+1 {
								fault(c)
								reached, hit[c.By.Function] = true, true
								t.Logf("at call %d: %s %s by the %s", calls, c.Op, c.Key, c.By.Function)
							}
						})
						if b := r.batch(r.play()[0]); b.Round != 1 {
							t.Errorf("the batch needed a retry: %+v", r.batches[b.ID].announced[1])
						}
					})
				}
				if len(hit) != 3 {
					t.Errorf("only these functions were hit: %v", hit)
				}
			})
		}
	}
}

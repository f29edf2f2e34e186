package ui

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/state"
)

// traffic is n attempts on lanes that are never idle. One in 50 fails, and the middle one straggles.
func traffic(n, lanes int, shared bool) []*attempt {
	random := rand.New(rand.NewPCG(1, 2))
	free := slices.Repeat([]clock.Time{1000}, lanes)
	attempts := make([]*attempt, n)
	for i := range attempts {
		lane := i % lanes
		a := state.Attempt{N: 1, Lane: lane + 1, Started: free[lane], Ended: free[lane] + 100 + clock.Time(random.IntN(100)), Result: state.Committed}
		if i == n/2 {
			a.Ended += 5000
		} else if random.IntN(50) == 0 {
			a.Result, a.Error = state.Errored, "busy"
		}
		if shared {
			a.Lane = 0
		}
		attempts[i], free[lane] = &attempt{Attempt: a, slice: i}, a.Ended
	}
	return attempts
}

func whole(t *timeline) period { return zoom{}.within(t.first, t.last) }

func TestSharedAttemptsArePackedIntoAsManyRowsAsRanAtOnce(t *testing.T) {
	line := layOut(traffic(5000, 7, true))
	if line.shared != 7 || line.lanes != 0 {
		t.Fatalf("%d shared rows and %d lanes", line.shared, line.lanes)
	}
	free := make([]clock.Time, 7)
	for _, a := range line.attempts {
		if a.Started < free[a.row] {
			t.Fatalf("slice %d starts before row %d is free", a.slice, a.row)
		}
		free[a.row] = a.Ended
	}
}

func TestHighwayOfALargeBatchIsSmallAndLosesNothing(t *testing.T) {
	const n = 100_000
	for _, lanes := range []int{1, 16, 1000} {
		line := layOut(traffic(n, lanes, false))
		h := line.highway(whole(&line), line.last, false)
		drawn := 0
		for _, b := range h.Bars {
			drawn += b.Count
		}
		straggler := slices.IndexFunc(h.Bars, func(b bar) bool { return b.Kind == kindStraggler })
		if drawn != n || len(h.Bars) > n/40 || len(h.Rows) != min(lanes, maxRows) || straggler < 0 || h.Bars[straggler].Slice != n/2 {
			t.Errorf("%d lanes: %d attempts in %d bars and %d rows, and the straggler at %d", lanes, drawn, len(h.Bars), len(h.Rows), straggler)
		}
	}
}

func TestZoomTellsAttemptsApart(t *testing.T) {
	line := layOut(traffic(100_000, 4, false))
	h := line.highway(zoom{from: 60_000, to: 70_000}.within(line.first, line.last), line.last, false)
	if len(h.Bars) < 4*50 || len(h.Bars) > 4*101 || slices.ContainsFunc(h.Bars, func(b bar) bool { return b.Count > 1 }) {
		t.Errorf("ten seconds have %d bars: %+v", len(h.Bars), h.Bars)
	}
}

func TestOpenAttemptRunsUntilNowOrIsLost(t *testing.T) {
	line := layOut(append(traffic(1, 1, false), &attempt{Attempt: state.Attempt{N: 1, Lane: 2, Started: 2000}}))
	for _, c := range []struct {
		now        clock.Time
		unattended bool
		want       kind
	}{{3000, false, kindRunning}, {60_000, false, kindStraggler}, {3000, true, kindLost}} {
		bars := line.highway(zoom{}.within(line.first, c.now), c.now, c.unattended).Bars
		if last := bars[len(bars)-1]; last.Kind != c.want || last.To != c.now {
			t.Errorf("%+v: %+v", c, last)
		}
	}
}

// BenchmarkCharts is the work of one look at a batch that has moved, apart from reading.
func BenchmarkCharts(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			attempts := traffic(n, 16, true)
			var text []byte
			for b.Loop() {
				line := layOut(attempts)
				text, _ = json.Marshal(batchView{Highway: line.highway(whole(&line), line.last, false), Throughput: line.throughput(whole(&line), line.last)})
			}
			b.ReportMetric(float64(len(text)), "bytes")
		})
	}
}

package ui

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/state"
)

// timeline is a batch's attempts in order of their start, each given a row.
type timeline struct {
	attempts []*attempt
	// The first lanes rows are the dedicated lanes. The shared ones follow.
	lanes, shared int
	// typical is the median length of the attempts that committed.
	typical time.Duration
	// first and last are the earliest and the latest time that any attempt records.
	first, last clock.Time
	running     bool
	// stretches are in order of their ends, the last of which is lastOutcome.
	stretches   []stretch
	lastOutcome clock.Time
}

// layOut sorts attempts and sets their rows. A shared lane has no number, so
// each of those attempts takes the first row that is free when it starts.
func layOut(attempts []*attempt) timeline {
	slices.SortFunc(attempts, func(a, b *attempt) int {
		return cmp.Or(cmp.Compare(a.Started, b.Started), cmp.Compare(a.freed(), b.freed()), cmp.Compare(a.slice, b.slice))
	})
	t := timeline{attempts: attempts}
	var lengths []time.Duration
	for _, a := range attempts {
		t.lanes = max(t.lanes, a.Lane)
		t.first, t.last = cmp.Or(t.first, a.Started), max(t.last, a.Started, a.Ended)
		t.running = t.running || a.Result == ""
		if a.Result == state.Committed || a.Result == state.Continued || a.Result == state.Awaiting {
			lengths = append(lengths, a.Ended.Sub(a.Started))
		}
	}
	slices.Sort(lengths)
	if len(lengths) > 0 {
		t.typical = max(lengths[len(lengths)/2], time.Millisecond)
	}

	var freed []clock.Time
	for _, a := range attempts {
		a.row = a.Lane - 1
		if a.Lane > 0 {
			continue
		}
		i := slices.IndexFunc(freed, func(at clock.Time) bool { return at <= a.Started })
		if i < 0 {
			i, freed = len(freed), append(freed, 0)
		}
		a.row, freed[i] = t.lanes+i, a.freed()
	}
	t.shared = len(freed)
	return t
}

// addOutcomes takes in when each slice's records got theirs.
func (t *timeline) addOutcomes(traces []trace) {
	for i := range traces {
		t.stretches = append(t.stretches, traces[i].stretches...)
	}
	slices.SortFunc(t.stretches, func(a, b stretch) int { return cmp.Compare(a.to, b.to) })
	if n := len(t.stretches); n > 0 {
		t.lastOutcome = t.stretches[n-1].to
		t.last = max(t.last, t.lastOutcome)
	}
}

// end is where the charts do. Time stands still while nothing can happen, or a pause would squeeze the bars away.
func (t *timeline) end(b *state.Batch, unattended bool, now clock.Time) clock.Time {
	if !unattended && (b.Active() || t.running) {
		return max(t.last, now)
	}
	return t.last
}

// busy is the time, up to end, for which some attempt has been running.
func (t *timeline) busy(end clock.Time) (sum time.Duration) {
	var counted clock.Time
	for _, a := range t.attempts {
		until := min(a.freed(), end)
		sum += max(until.Sub(max(a.Started, counted)), 0)
		counted = max(counted, until)
	}
	return sum
}

// freed is when an attempt gave up its lane: never, if it is running.
func (a *attempt) freed() clock.Time {
	if a.Result == "" {
		return math.MaxInt64
	}
	return a.Ended
}

// straggles reports an attempt that takes three times as long as is typical, and at least a second more.
func (t *timeline) straggles(length time.Duration) bool {
	return t.typical > 0 && length > max(3*t.typical, t.typical+time.Second)
}

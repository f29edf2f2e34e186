package ui

import (
	"cmp"
	"slices"
	"time"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/state"
)

// The rate and the throughput chart go by when records got their outcomes, and not by when their slices ended.

const (
	// An attempt that has ended keeps about stretchesInAttempt stretches, and none is made shorter than leastStretch.
	stretchesInAttempt = 32
	leastStretch       = 250 * time.Millisecond
	// logGrain is how long the calls may have taken that share one entry of a log.
	logGrain = time.Second
)

// stretch is some records whose calls ran between two times.
type stretch struct {
	from, to clock.Time
	records  int
}

// within is the number of its records that fall in a period, if they are spread evenly.
func (s stretch) within(from, to float64) float64 {
	begin, end := float64(min(s.from, s.to-1)), float64(s.to) // one that took no time counts in the millisecond before its end
	return float64(s.records) * max(min(end, to)-max(begin, from), 0) / (end - begin)
}

// stretchesIn returns those of all the outcomes in a log. It returns none for a log of an earlier format, which has no times.
func stretchesIn(logged []control.OutcomeTime, attempts []state.Attempt) (all []stretch) {
	byAttempt := map[int][]control.OutcomeTime{}
	for _, e := range logged {
		if e.Ended == 0 {
			return nil
		}
		byAttempt[e.Attempt] = append(byAttempt[e.Attempt], e)
	}
	started := map[int]clock.Time{}
	for _, a := range attempts {
		started[a.N] = a.Started
	}
	for n, entries := range byAttempt {
		slices.SortFunc(entries, func(a, b control.OutcomeTime) int { return cmp.Compare(a.Ended, b.Ended) })
		var own []stretch
		previous := started[n]
		for _, e := range entries {
			from := cmp.Or(e.Began, e.Ended)
			if e.Records > 1 { // it has only the times of its last call
				from = min(from, max(previous, from.Add(-logGrain)))
			}
			own, previous = append(own, stretch{from, e.Ended, e.Records}), e.Ended
		}
		all = append(all, coarsen(own)...)
	}
	slices.SortFunc(all, func(a, b stretch) int { return cmp.Compare(a.to, b.to) })
	return all
}

// coarsen joins neighbours, so that memory does not grow with the records. They must be in order of their ends.
func coarsen(fine []stretch) (coarse []stretch) {
	if len(fine) < 2 {
		return fine
	}
	grain := max(fine[len(fine)-1].to.Sub(fine[0].from)/stretchesInAttempt, leastStretch)
	var opened clock.Time
	for _, s := range fine {
		if len(coarse) == 0 || s.to.Sub(opened) > grain {
			coarse, opened = append(coarse, s), s.to
			continue
		}
		last := &coarse[len(coarse)-1]
		last.from, last.to, last.records = min(last.from, s.from), s.to, last.records+s.records
	}
	return coarse
}

// latestStretch returns that of the records which a slice's item counts beyond those known. That reads no log.
func latestStretch(s *state.Slice, records int, known, now clock.Time) stretch {
	a := s.Last()
	latest := stretch{from: max(known, a.Started), to: cmp.Or(a.Ended, now), records: records}
	if success := s.Signs.Success.Ended; success > latest.from && a.Result != state.Committed {
		latest.to = success
	}
	return latest
}

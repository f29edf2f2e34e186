package ui

import (
	"math"
	"slices"
	"time"

	"github.com/slicelane/slicelane/internal/clock"
)

const (
	// columnsInStep is the width of one step of the throughput chart.
	columnsInStep = 3
	// The current rate looks back for rateWindow if it can, and needs leastWindow to say anything.
	rateWindow  = 10 * time.Second
	leastWindow = 500 * time.Millisecond
	// leastPatience is how long records may fail to come before the batch is taken to stand still.
	leastPatience = 3 * time.Second
)

// throughput is outcomes a second, in equal steps across a period.
type throughput struct {
	Rates []float64 `json:"rates"`
	// Rising is the time from which running attempts will add to the rates.
	Rising clock.Time `json:"rising,omitempty"`
}

func (t *timeline) throughput(w period, now clock.Time) throughput {
	steps := max(min(w.columns/columnsInStep, int(w.To-w.From)), 1)
	step := float64(w.To-w.From) / float64(steps)
	chart := throughput{Rates: make([]float64, steps)}
	if t.running {
		chart.Rising = t.reportedUntil(now)
	}
	for _, s := range t.stretches {
		first := int(max(float64(s.from-1-w.From)/step, 0))
		for i := first; i < steps; i++ {
			from := float64(w.From) + float64(i)*step
			if from >= float64(s.to) {
				break
			}
			chart.Rates[i] += s.within(from, from+step) * 1000 / step
		}
	}
	for i, rate := range chart.Rates {
		chart.Rates[i] = math.Round(rate*1000) / 1000
	}
	return chart
}

// usualStretch is how long a slice has lately taken from one report of outcomes to the next.
func (t *timeline) usualStretch() time.Duration {
	const sample = 64
	var lengths []time.Duration
	for _, s := range t.stretches[max(len(t.stretches)-sample, 0):] {
		lengths = append(lengths, s.to.Sub(s.from))
	}
	if len(lengths) == 0 {
		return 0
	}
	slices.Sort(lengths)
	return lengths[len(lengths)/2]
}

func (t *timeline) patience() time.Duration { return max(3*t.usualStretch(), leastPatience) }

// reportedUntil is the time up to which the running attempts have all told of their outcomes. One that is stuck is not waited for.
func (t *timeline) reportedUntil(now clock.Time) clock.Time {
	until, patience := t.lastOutcome, t.patience()
	for _, a := range t.attempts {
		reported := max(a.Started, a.reported)
		if a.Result == "" && now.Sub(reported) <= patience {
			until = min(until, reported)
		}
	}
	return until
}

// rate is outcomes a second, of late and not before since. It is 0 if none has come for a while. lag is how old the news may be.
func (t *timeline) rate(since, now clock.Time, lag time.Duration) float64 {
	if now.Sub(t.lastOutcome) > t.patience()+lag {
		return 0
	}
	to := t.reportedUntil(now)
	from := max(to.Add(-max(rateWindow, 2*t.usualStretch())), since, t.first)
	if to.Sub(from) < leastWindow {
		return 0
	}
	records := 0.0
	for _, s := range slices.Backward(t.stretches) {
		if s.to <= from {
			break
		}
		records += s.within(float64(from), float64(to))
	}
	return records / to.Sub(from).Seconds()
}

package engine

import (
	"context"
	"math"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
)

// Overhead is how much longer than its timeout a slice's claim lasts: time for
// a cancelled handler to return, for the part and the commit, and for clocks that differ.
const Overhead = time.Minute

const (
	// grace is how long a cancelled handler has to return.
	grace = 5 * time.Second
	// skew is how far two clocks may differ.
	skew = 10 * time.Second
	// maxWait bounds every back-off.
	maxWait = batch.MaxDelay
	// maxSurveyGap bounds the time between two surveys of a quiet batch.
	maxSurveyGap = 30 * time.Second
	// gapPerSpan spaces surveys out, so that they read at most 500 spans a second.
	gapPerSpan = 2 * time.Millisecond
	// patience is how long a batch keeps its turn in the line for a lane without being heard from.
	patience = time.Minute
	// maxStall is how long a batch may make no progress before it fails. The
	// functions send themselves messages, and nothing else would end that loop.
	maxStall = 24 * time.Hour
	// maxStaging is how long a staged batch may wait for its next addition.
	maxStaging = 7 * 24 * time.Hour
	// maxTries bounds the slicer's or finalizer's claims in a row that achieve nothing.
	maxTries = 8
	// forever outlasts any process whose death the backend can see.
	forever = 365 * 24 * time.Hour
)

// Timing holds the intervals that depend on what a message and a read cost.
type Timing struct {
	// Tick is the time between two looks of the finalizer, or of a lane that waits for its place.
	Tick time.Duration
	// View is how old a worker's view of a batch may be.
	View time.Duration
	// Turn is how long a lane goes on picking before it hands itself on.
	Turn time.Duration
	// Stall is how long nothing must happen before messages are taken to be lost.
	Stall time.Duration
	// Drain is how long a handler may go on after an interrupt.
	Drain time.Duration
	// MaxSliceTimeout is the longest slice timeout that a worker can honour.
	MaxSliceTimeout time.Duration
	// Pool is the most workers that run at once, or 0 if every lane gets one.
	Pool int
}

// Lambda is the timing on AWS. The worker's timeout must be at least Turn + maxSliceTimeout + Overhead.
func Lambda(maxSliceTimeout time.Duration, pool int) Timing {
	return Timing{
		Tick: 2 * time.Second, View: 2 * time.Second, Turn: 30 * time.Second,
		Stall: 20 * time.Second, MaxSliceTimeout: maxSliceTimeout, Pool: pool,
	}
}

// Local is the timing in one process.
func Local() Timing {
	return Timing{
		Tick: 100 * time.Millisecond, View: 100 * time.Millisecond, Turn: 5 * time.Second,
		Stall: 2 * time.Second, Drain: 2 * time.Second, MaxSliceTimeout: 12 * time.Hour,
	}
}

// timeLeft is the time until the invocation ends.
func timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return forever
}

// budget returns a function that reports when it is time to save and continue
// in another invocation: after three quarters of this one.
func budget(ctx context.Context) (spent func() bool) {
	reserve := timeLeft(ctx) / 4
	return func() bool { return timeLeft(ctx) <= reserve }
}

// backoff doubles first for each failure after the first, and adds up to a
// quarter so that slices that failed together do not come back together.
func (e *Engine) backoff(first time.Duration, failures int) time.Duration {
	limit := max(maxWait, first)
	wait := min(float64(first)*math.Pow(2, float64(max(failures, 1)-1)), float64(limit))
	return min(time.Duration(wait*(1+float64(e.rand()%256)/1024)), limit)
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

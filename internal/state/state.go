package state

import (
	"math"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/clock"
)

// Now is the moment at which a rule is applied.
type Now struct {
	clock.Time
	// Orphaned reports whether a claim is known to have nobody behind it. It may be nil.
	Orphaned func(Claim) bool
}

const (
	// maxWait bounds every back-off.
	maxWait = backend.MaxDelay
	// MaxTries bounds the slicer's or finalizer's claims in a row that achieve nothing.
	MaxTries = 8
)

// Backoff returns the wait after a number of failures: first, and then twice as long each time.
// luck, a random number, adds up to a quarter, so that those that failed together do not come back together.
func Backoff(first time.Duration, failures int, luck uint64) time.Duration {
	limit := max(maxWait, first)
	wait := min(float64(first)*math.Pow(2, float64(max(failures, 1)-1)), float64(limit))
	return min(time.Duration(wait*(1+float64(luck%256)/1024)), limit)
}

// LastTrouble says why the slicer or the finalizer has used up its tries.
func LastTrouble(b *Batch) string {
	if b.Trouble == "" {
		return "it died or ran out of time each time; see its logs"
	}
	return b.Trouble
}

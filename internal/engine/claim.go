package engine

import (
	"context"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
)

func (e *Engine) newClaim(length time.Duration) batch.Claim {
	return batch.Claim{Token: e.token(), Expires: e.now().Add(length), Owner: e.config.Owner}
}

// invocationClaim lasts as long as its holder can, so it needs no renewing.
func (e *Engine) invocationClaim(ctx context.Context) batch.Claim {
	return e.newClaim(timeLeft(ctx) + skew)
}

// live reports whether a claim still locks.
func (e *Engine) live(c batch.Claim) bool { return e.now() < c.Expires && !e.orphaned(c) }

// orphaned reports whether a claim's holder is known to have died.
func (e *Engine) orphaned(c batch.Claim) bool {
	return c.Owner != "" && c.Owner != e.config.Owner && e.config.Gone != nil && e.config.Gone(c.Owner)
}

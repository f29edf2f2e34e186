package control

import (
	"context"
	"errors"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

// ErrStale is a command for a batch that no longer stands as its operator has seen it.
var ErrStale = errors.New("has changed since you looked at it")

type seenKey struct{}

// AsSeen returns a context under which a batch is steered only if it still stands so, at the very write that steers it.
func AsSeen(ctx context.Context, seen state.Situation) context.Context {
	return context.WithValue(ctx, seenKey{}, seen)
}

// CheckSeen refuses a batch that stands otherwise than the context expects.
func CheckSeen(ctx context.Context, b *state.Batch) error {
	seen, expects := ctx.Value(seenKey{}).(state.Situation)
	if expects && seen != b.Situation() {
		return fault.Usagef("batch %s %w, so this was not done: see how it stands now, and choose again", b.ID, ErrStale)
	}
	return nil
}

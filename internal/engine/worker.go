package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
)

// ErrStuck says that a handler ignored its cancelled context and is still
// running. Only the end of the process stops it.
var ErrStuck = errors.New("a handler ignored its cancelled context: make it return when ctx is done")

// Work is the worker. It runs one slice, or takes one turn in a dedicated lane.
func (e *Engine) Work(ctx context.Context, m batch.Message) error {
	switch m.Kind {
	case batch.KindSlice:
		return acknowledge(e.workSlice(ctx, m))
	case batch.KindLane:
		return acknowledge(e.workLane(ctx, m))
	}
	return fmt.Errorf("a worker cannot handle a %q message", m.Kind)
}

// viewFor returns a view of the batch that wants the message, or errSuperseded.
// A message is only dropped on a fresh read, since it may be newer than the view.
func (e *Engine) viewFor(ctx context.Context, m batch.Message) (*batch.Batch, error) {
	b, err := e.view(ctx, m.Batch)
	if err != nil || wants(b, m) {
		return b, err
	}
	if b, err = e.fresh(ctx, m.Batch); err == nil && !wants(b, m) {
		err = errSuperseded
	}
	return b, err
}

func wants(b *batch.Batch, m batch.Message) bool {
	if m.Kind == batch.KindLane {
		return b.Active() && m.N < b.Settings.Lanes
	}
	return b.Active() && b.Settings.Lanes == 0 && m.N < b.Slicer.Released.Slices
}

// workSlice serves shared lanes. The message stays in the queue for as long as its slice is unsettled.
func (e *Engine) workSlice(ctx context.Context, m batch.Message) error {
	b, err := e.viewFor(ctx, m)
	if err != nil {
		return err
	}
	if ctx.Err() != nil || timeLeft(ctx) < e.claimLength(b) {
		return &batch.LaterError{After: e.timing.Tick}
	}
	seen, err := e.store.Slice(ctx, b.Serial, m.N, batch.Eventual)
	if err != nil {
		return err
	}
	s, ran, err := e.attempt(ctx, b, seen, nil)
	if err != nil {
		return err
	}
	switch {
	case s.State == batch.SliceDone || s.Settled() && ran:
		if ran && b.Slicer.Sealed && m.N == b.Slicer.Released.Slices-1 {
			e.hint(ctx, b, batch.KindReconcile) // this may have been the last
		}
		return nil
	case s.Settled():
		// Failed or closed, but perhaps in a round that has since been retried.
		if latest, err := e.fresh(ctx, b.ID); err != nil || latest.Round == s.Round {
			return err
		}
	}
	return &batch.LaterError{After: max(blockedUntil(s).Sub(e.now()), 0)}
}

// sliceTimeout is the batch's, unless a deploy has since left the workers less time.
func (e *Engine) sliceTimeout(b *batch.Batch) time.Duration {
	return min(b.Settings.SliceTimeout.Std(), cmp.Or(e.timing.MaxSliceTimeout, forever))
}

func (e *Engine) claimLength(b *batch.Batch) time.Duration { return e.sliceTimeout(b) + Overhead }

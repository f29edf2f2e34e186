package finalizer

import (
	"context"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

// follow looks whether a batch that waits under --serial has come first in its job's sequence, and starts it if so.
func (f *Finalizer) follow(ctx context.Context, b *state.Batch) (*state.Batch, error) {
	first, err := f.firstPlace(ctx, b)
	rule := func(b *state.Batch) error { return state.Follow(b, first, f.Host.Now()) }
	if fault.Is[*fault.FatalError](err) {
		rule = func(b *state.Batch) error { return state.Fail(b, err) }
	} else if err != nil {
		return nil, err
	}
	b, updateErr := f.Store.UpdateBatch(ctx, b, rule)
	if updateErr == nil && state.NeedsSlicer(b) {
		f.Host.Wake(ctx, b, backend.KindCut)
	}
	return b, updateErr
}

// firstPlace sees that the batch has a place, and removes those before it that hold up no other.
func (f *Finalizer) firstPlace(ctx context.Context, b *state.Batch) (state.Place, error) {
	for {
		q, err := f.Store.UpdateSequence(ctx, b.Job, func(q *state.Sequence) error { return state.JoinSequence(q, b) })
		if err != nil {
			return state.Place{}, err
		}
		first := q.Places[0]
		if first.Instance == b.Instance {
			return first, nil
		}
		if other, err := f.Store.Batch(ctx, first.Batch); fault.Acknowledge(err) != nil || err == nil && other.Instance == first.Instance && other.Blocks() {
			return first, err
		}
		if _, err := f.Store.UpdateSequence(ctx, b.Job, func(q *state.Sequence) error { return state.LeaveSequence(q, first) }); err != nil {
			return first, err
		}
	}
}

// wakeNext only saves the next batch from waiting for the sweep.
func (f *Finalizer) wakeNext(ctx context.Context, b *state.Batch) {
	if b.Settings.Serial != "" && !b.Blocks() {
		f.Host.WakeNext(ctx, b, f.Store.Sequence)
	}
}

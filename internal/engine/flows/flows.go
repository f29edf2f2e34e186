package flows

import (
	"context"
	"errors"
	"reflect"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/store"
)

// Keeper is safe for concurrent use.
type Keeper struct {
	Host  *host.Host
	Store *store.Store
}

// Follow has a flow's steps obey it, feeds them, and enters them in it. It returns the flow as it then is.
func (k Keeper) Follow(ctx context.Context, flow *state.Batch) (*state.Batch, error) {
	for {
		steps, err := k.Steer(ctx, flow)
		if err == nil && !flow.Decided() {
			err = k.feed(ctx, flow, steps)
		}
		if err != nil {
			return flow, err
		}
		command := flow.Flow.Command.N
		flow, err = k.Store.UpdateBatch(ctx, flow, func(b *state.Batch) error {
			was := *b
			if err := state.EnterSteps(b, steps, command, k.Host.Now()); err != nil || !reflect.DeepEqual(&was, b) {
				return err
			}
			return fault.ErrNoChange
		})
		if err != nil || flow.Flow.Command.N == command {
			return flow, err
		}
	}
}

// Steer returns a flow's steps, once each is stored and has obeyed the flow's command.
// It returns fault.ErrSuperseded if there has been another command since.
func (k Keeper) Steer(ctx context.Context, flow *state.Batch) ([]*state.Batch, error) {
	steps, err := k.Store.Steps(ctx, flow)
	for i := 0; err == nil && i < len(steps); i++ {
		if steps[i].Version == 0 {
			steps[i], err = k.create(ctx, steps[i])
		}
	}
	for i := 0; err == nil && i < len(steps); i++ {
		steps[i], err = k.obey(ctx, flow, steps[i])
	}
	return steps, err
}

func (k Keeper) create(ctx context.Context, planned *state.Batch) (*state.Batch, error) {
	if err := k.Store.RemindOpen(ctx, planned, planned.Round); err != nil {
		return nil, err
	}
	step, err := k.Store.PutBatch(ctx, new(*planned))
	if err != nil {
		return nil, err
	}
	k.Store.TakePlace(ctx, step)
	k.Host.WakeAll(ctx, step)
	return step, nil
}

func (k Keeper) obey(ctx context.Context, flow, seen *state.Batch) (step *state.Batch, err error) {
	if state.BeginsRound(seen, flow) {
		if err := k.Store.RemindOpen(ctx, seen, seen.Round+1); err != nil {
			return nil, err
		}
	}
	step, err = k.Store.UpdateBatch(ctx, seen, func(b *state.Batch) error {
		err := state.Obey(b, flow, k.Host.InPool(b.PoolSize), k.Host.Now())
		if fault.Is[*fault.UsageError](err) { // it suited the step when it was given
			return nil
		}
		return err
	})
	if errors.Is(err, fault.ErrSuperseded) { // its next round has begun
		step, err = k.Store.Batch(ctx, seen.ID)
	}
	switch {
	case err != nil:
		return nil, err
	case step.Step.Obeyed != flow.Flow.Command.N:
		return nil, fault.ErrSuperseded
	case step.Step.Obeyed != seen.Step.Obeyed:
		k.wake(ctx, step)
	}
	return step, nil
}

func (k Keeper) wake(ctx context.Context, step *state.Batch) {
	if !step.Closed() {
		k.Host.WakeAll(ctx, step)
	} else if step.Order.Dismissed {
		k.Host.WakeNext(ctx, step, k.Store.Sequence)
	}
}

func (k Keeper) feed(ctx context.Context, flow *state.Batch, steps []*state.Batch) error {
	for i, seen := range steps {
		step, err := k.Store.UpdateBatch(ctx, seen, func(b *state.Batch) error { return state.FeedStep(b, flow, steps, k.Host.Now()) })
		if err != nil {
			return err
		} else if step.Step.Obeyed != flow.Flow.Command.N {
			return fault.ErrSuperseded
		}
		steps[i] = step
		if step.Stopping() && !seen.Stopping() || step.Asks() && !seen.Asks() {
			k.Host.Wake(ctx, step, backend.KindReconcile)
		} else if step.Step.Feed != seen.Step.Feed && state.NeedsSlicer(step) {
			k.Host.Wake(ctx, step, backend.KindCut)
		}
	}
	return nil
}

// Close begins the retention of the steps of a flow that has ended.
func (k Keeper) Close(ctx context.Context, flow *state.Batch) error {
	steps, err := k.Steer(ctx, flow)
	if errors.Is(err, fault.ErrNoBatch) {
		return nil
	}
	for i := 0; err == nil && i < len(steps); i++ {
		ended := *steps[i]
		ended.Step.FlowEnded = flow.KeptFrom()
		if err = k.Store.Remind(ctx, store.Expiry, store.ExpiryOf(&ended)); err == nil {
			_, err = k.Store.UpdateBatch(ctx, steps[i], func(b *state.Batch) error { return state.EndWithFlow(b, flow) })
		}
	}
	return err
}

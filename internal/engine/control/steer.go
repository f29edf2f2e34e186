package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// Pause lets running slices commit and starts no others.
func (c *Control) Pause(ctx context.Context, id string) (*state.Batch, error) {
	return c.steerWhole(ctx, id, "pause", state.Pause)
}

// Resume lets a paused batch go on, and sends its messages again.
func (c *Control) Resume(ctx context.Context, id string) (*state.Batch, error) {
	return c.steerWhole(ctx, id, "resume", func(b *state.Batch) error { return state.Resume(b, c.Host.Now()) })
}

// TakeUp is Resume for a caller that will run the batch, if it is local and no process does. So it also
// takes a batch whose process died while ending it, and refuses one that the caller could only fail.
func (c *Control) TakeUp(ctx context.Context, b *state.Batch) (*state.Batch, error) {
	if b.InFlow() || !c.Unattended(b) {
		return c.Resume(ctx, b.ID)
	}
	ending := b.Decided() || b.Stopping()
	if !ending && c.InputLost(ctx, b) {
		return nil, fault.Usagef("batch %s cannot go on, as its input has changed or is gone: put the original back, or cancel the batch", b.ID)
	}
	if err := c.Machine.CanRun(b); err != nil {
		return b, err
	}
	if err := c.takeDestinations(ctx, b); err != nil || ending {
		return b, err
	}
	return c.steerWhole(ctx, b.ID, "resume", func(b *state.Batch) error {
		err := state.Resume(b, c.Host.Now())
		if errors.Is(err, fault.ErrNoChange) { // it was not paused, but its history should say who has set it going
			return nil
		}
		return err
	})
}

// ResumeWithin lets a batch that a limit has paused go on, if the request
// that has come to it no longer asks for that limit, or has raised it.
func (c *Control) ResumeWithin(ctx context.Context, b *state.Batch, req state.Request) (*state.Batch, error) {
	if lifted, err := c.limitLifted(ctx, b, req); !lifted {
		return b, err
	}
	return c.Resume(ctx, b.ID)
}

// Cancel stops a batch. It ends once its running slices have, or at once if it is local and nobody runs it.
func (c *Control) Cancel(ctx context.Context, id string) (*state.Batch, error) {
	b, err := c.steerWhole(ctx, id, "cancel", state.Cancel)
	if err == nil && b.Order.Dismissed {
		c.Host.WakeNext(ctx, b, c.Store.Sequence)
	}
	if err == nil && c.Unattended(b) {
		return c.Machine.Close(ctx, b)
	}
	return b, err
}

// Set gives a batch the controls that have a value, and turns off those named in off.
func (c *Control) Set(ctx context.Context, id string, controls state.Controls, off ...string) (*state.Batch, error) {
	change := state.Change{Controls: controls, Off: off}
	return c.steer(ctx, id, spell("set", change), func(b *state.Batch) error {
		if err := checkChange(b, change); err != nil {
			return err
		}
		if b.InFlow() && (controls.Keep > 0 || slices.Contains(off, "keep")) {
			return fault.Usagef("a step is kept for as long as its flow: give --keep to %s itself", b.Step.Flow)
		}
		change.Workers = c.Host.InPool(b.PoolSize)
		return state.Set(b, change, c.Host.Now())
	})
}

// steerWhole is steer for a change that no step of a flow takes by itself.
func (c *Control) steerWhole(ctx context.Context, id, action string, rule func(*state.Batch) error) (*state.Batch, error) {
	return c.steer(ctx, id, action, func(b *state.Batch) error {
		if err := checkWhole(b); err != nil {
			return err
		}
		return rule(b)
	})
}

// steer applies an operator's change, and tells the roles to look.
func (c *Control) steer(ctx context.Context, id, action string, rule func(*state.Batch) error) (*state.Batch, error) {
	b, err := c.Batch(ctx, id)
	if err != nil {
		return nil, err
	}
	if b, err = c.act(ctx, b, action, rule); errors.Is(err, fault.ErrSuperseded) {
		return nil, fault.Usagef("batch %s was retried meanwhile: check its status, and ask again", b.ID)
	} else if err == nil {
		c.Host.WakeAll(ctx, b)
	}
	return b, err
}

// act applies an operator's rule, and notes in the same write who has asked for what.
func (c *Control) act(ctx context.Context, b *state.Batch, did string, rule func(*state.Batch) error) (*state.Batch, error) {
	asSeen := func(b *state.Batch) error {
		if err := CheckSeen(ctx, b); err != nil {
			return err
		}
		return rule(b)
	}
	if b.IsFlow() {
		return c.actOnFlow(ctx, b, c.action(ctx, did), asSeen)
	}
	return c.Store.Act(ctx, b, c.action(ctx, did), asSeen)
}

// spell writes a change as the command that asks for it.
func spell(command string, change state.Change) string {
	words := []string{command}
	for _, e := range settings.All {
		words = append(words, e.Words(&state.Settings{Controls: change.Controls}, change.Off)...)
	}
	return strings.Join(words, " ")
}

// ResendAll sends a batch's messages again, for a backend whose queue died with its process.
func (c *Control) ResendAll(ctx context.Context, id string) error {
	b, err := c.Batch(ctx, id)
	if err != nil {
		return err
	}
	return c.stepsFirst(ctx, b, c.resendAll)
}

func (c *Control) resendAll(ctx context.Context, b *state.Batch) error {
	if b.Closed() {
		return nil
	}
	b, err := c.Store.UpdateBatch(ctx, b, func(b *state.Batch) error {
		state.ResendAll(b, c.Host.Now())
		return nil
	})
	if err == nil {
		err = c.Lanes.Forget(ctx, b)
	}
	if err == nil {
		c.Host.WakeAll(ctx, b)
	}
	return err
}

// Retry starts a new round of a failed or cancelled batch, in which only the records that did
// not commit run. With rejectFailed, those that ran out of attempts become rejects instead.
// It changes the controls as Set does. Of a complete batch, it calls a Finish hook that was given up.
func (c *Control) Retry(ctx context.Context, id string, rejectFailed bool, controls state.Controls, off ...string) (*state.Batch, error) {
	b, err := c.awaitClosed(ctx, id)
	if err != nil {
		return nil, err
	}
	if b.State.Complete() {
		return c.retryHook(ctx, b)
	}
	if err := checkChange(b, state.Change{Controls: controls, Off: off}); err != nil {
		return nil, err
	}
	if err := c.takeDestinations(ctx, b); err != nil {
		return nil, err
	}
	staging, err := c.neverSealed(ctx, b)
	if err == nil {
		err = c.Store.RemindOpen(ctx, b, b.Round+1)
	}
	if err != nil {
		return nil, err
	}
	change := state.Change{Controls: controls, Off: off, Workers: c.Host.InPool(b.PoolSize)}
	action := spell("retry", change)
	if rejectFailed {
		action += " --reject-failed"
	}
	b, err = c.act(ctx, b, action, func(b *state.Batch) error { return state.Retry(b, change, rejectFailed, staging, c.Host.Now()) })
	if fault.Acknowledge(err) != nil { // superseded: the round has begun, by this write or by another operator's
		return nil, err
	}
	c.Host.WakeAll(ctx, b)
	return b, nil
}

// retryHook reminds the sweep last, since that would dismiss a reminder for a batch that is still closed.
func (c *Control) retryHook(ctx context.Context, b *state.Batch) (*state.Batch, error) {
	b, err := c.act(ctx, b, "retry", state.RetryHook)
	if err != nil {
		return nil, err
	}
	c.Host.Wake(ctx, b, backend.KindReconcile)
	return b, c.Store.RemindOpen(ctx, b, b.Round)
}

// awaitClosed returns a batch that may be retried, once its last round is closed. That follows its end within moments.
func (c *Control) awaitClosed(ctx context.Context, id string) (*state.Batch, error) {
	for try := 0; ; try++ {
		b, err := c.Batch(ctx, id)
		if err == nil {
			err = cmp.Or(checkWhole(b), state.MayRetry(b))
		}
		if err == nil && c.Machine != nil {
			err = c.Machine.CanRun(b)
		}
		if err == nil && c.Unattended(b) { // its process died before closing it
			b, err = c.Machine.Close(ctx, b)
		}
		switch {
		case err != nil || b.Closed():
			return b, err
		case try == 20:
			return nil, fault.Usagef("batch %s is still %s: retry when that is done", b.ID, cmp.Or(b.Trouble, b.Ending.Chore.Describe()))
		}
		if err := host.Sleep(ctx, 250*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// neverSealed reports a staged batch that still takes additions.
func (c *Control) neverSealed(ctx context.Context, b *state.Batch) (bool, error) {
	if !b.Settings.Staged {
		return false, nil
	}
	log, err := c.Store.Additions(ctx, b.Instance, 0)
	return len(log) == 0 || !log[len(log)-1].Seal, err
}

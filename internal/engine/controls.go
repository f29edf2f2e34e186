package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/store"
)

// Pause lets running slices commit and starts no others. Their messages are dropped.
func (e *Engine) Pause(ctx context.Context, id string) (*batch.Batch, error) {
	return e.steer(ctx, id, "paused", func(b *batch.Batch) error {
		if b.State == batch.Staging {
			return batch.Usagef("batch %s is still being staged, so nothing runs yet", b.ID)
		}
		b.State = batch.Paused
		return nil
	})
}

// Resume lets a paused batch go on, and sends its messages again.
func (e *Engine) Resume(ctx context.Context, id string) (*batch.Batch, error) {
	return e.steer(ctx, id, "resumed", func(b *batch.Batch) error {
		if b.State != batch.Paused {
			return store.ErrNoChange
		}
		b.State = b.Phase()
		e.rewind(b)
		return nil
	})
}

// Cancel stops a batch. It ends once its running slices have.
func (e *Engine) Cancel(ctx context.Context, id string) (*batch.Batch, error) {
	b, err := e.steer(ctx, id, "cancelled", func(b *batch.Batch) error {
		stop(b, batch.Cancelled, "cancelled by an operator")
		return nil
	})
	if b != nil && b.Stop.State == batch.Cancelled {
		return b, nil
	}
	return b, err
}

// Set changes the controls that are not zero.
func (e *Engine) Set(ctx context.Context, id string, controls batch.Controls) (*batch.Batch, error) {
	return e.steer(ctx, id, "changed", func(b *batch.Batch) error { return e.control(b, controls) })
}

func (e *Engine) control(b *batch.Batch, controls batch.Controls) error {
	b.Settings.Controls = e.resolveControls(controls.Or(b.Settings.Controls))
	if err := e.checkControls(b.Settings.Controls); err != nil {
		return err
	}
	return checkPace(b.PerRecord, &b.Settings)
}

// Wake sends a batch's messages again, for a backend whose queue died with its process.
func (e *Engine) Wake(ctx context.Context, id string) error {
	b, err := e.Batch(ctx, id)
	if err != nil || b.Closed() {
		return err
	}
	b, err = e.update(ctx, b, func(b *batch.Batch) error {
		e.rewind(b)
		return nil
	})
	// A batch that is in line is taken to have a lane message on its way.
	for n := 0; err == nil && n < b.Settings.Lanes; n++ {
		err = e.withdraw(ctx, b, n)
	}
	if err == nil {
		e.rouse(ctx, b)
	}
	return err
}

// steer applies an operator's change to a batch whose outcome is still open.
func (e *Engine) steer(ctx context.Context, id, verb string, change func(*batch.Batch) error) (*batch.Batch, error) {
	b, err := e.Batch(ctx, id)
	if err != nil {
		return nil, err
	}
	b, err = e.update(ctx, b, func(b *batch.Batch) error {
		switch {
		case b.State == batch.Failed || b.State == batch.Cancelled:
			return batch.Usagef("batch %s cannot be %s: it has ended as %s, and retry starts it again", b.ID, verb, b.State)
		case b.Decided():
			return batch.Usagef("batch %s cannot be %s: it is already %s", b.ID, verb, b.State)
		case b.Stopping():
			return batch.Usagef("batch %s cannot be %s: it is stopping (%s)", b.ID, verb, b.Stop.Reason)
		}
		return change(b)
	})
	if errors.Is(err, errSuperseded) {
		return nil, batch.Usagef("batch %s was retried meanwhile: check its status, and ask again", b.ID)
	} else if err == nil {
		e.rouse(ctx, b)
	}
	return b, err
}

// rewind takes every message to be lost. The slicer loses its claim, so that it cannot move the sent mark back up.
func (e *Engine) rewind(b *batch.Batch) {
	sent := b.Ledger.Seen
	if len(b.Ledger.Open) > 0 {
		sent = b.Ledger.Open[0].From
	}
	b.Slicer.Claim, b.Slicer.Tries, b.Slicer.Called = batch.Claim{}, 0, 0
	b.Slicer.Sent, b.Slicer.Resend = sent, b.Slicer.Released.Slices
	b.Watch = batch.Watch{Progress: e.now()}
}

func (e *Engine) rouse(ctx context.Context, b *batch.Batch) {
	if needsSlicer(b) {
		e.hint(ctx, b, batch.KindCut)
	}
	e.hint(ctx, b, batch.KindReconcile)
}

// Retry starts a new round of a failed or cancelled batch, in which only the
// slices that did not commit run. With rejectFailed, the records of those
// that ran out of attempts become rejects instead.
func (e *Engine) Retry(ctx context.Context, id string, rejectFailed bool, controls batch.Controls) (*batch.Batch, error) {
	b, err := e.awaitClosed(ctx, id)
	if err != nil {
		return nil, err
	}
	round := b.Round + 1
	if err := e.remindOpen(ctx, b, round); err != nil {
		return nil, err
	}
	state, err := e.stateAfterRetry(ctx, b)
	if err != nil {
		return nil, err
	}
	b, err = e.update(ctx, b, func(b *batch.Batch) error {
		b.State, b.Round, b.RejectFailed, b.RoundStarted, b.Ended = state, round, rejectFailed, e.now(), 0
		b.Stop, b.Ending, b.Trouble = batch.Verdict{}, batch.Ending{}, ""
		// The round is counted afresh. A begun span is read whole, and sorted out by the first survey.
		released := b.Slicer.Released.Slices
		b.Ledger = batch.Ledger{Seen: released, LastCommit: b.Ledger.LastCommit}
		if released > 0 {
			b.Ledger.Open = batch.Spans{{From: 0, To: released, Kind: batch.SpanHeld}}
		}
		e.rewind(b)
		return e.control(b, controls)
	})
	if acknowledge(err) != nil { // superseded: the round has begun, by this write or by another operator's
		return nil, err
	}
	e.rouse(ctx, b)
	return b, nil
}

// awaitClosed returns the batch once its last round is closed, which follows its end within moments.
func (e *Engine) awaitClosed(ctx context.Context, id string) (*batch.Batch, error) {
	for try := 0; ; try++ {
		b, err := e.Batch(ctx, id)
		switch {
		case err != nil:
			return nil, err
		case b.State.Complete():
			return nil, batch.Usagef("batch %s has no slice to retry, as all of them committed: correct its rejects and run those, or run it anew with --again", b.ID)
		case !b.State.Ended():
			return nil, batch.Usagef("batch %s is %s: only a failed or cancelled batch can be retried", b.ID, b.State)
		case b.Closed():
			return b, nil
		case try == 20:
			return nil, batch.Usagef("batch %s is still %s: retry when that is done", b.ID, cmp.Or(b.Trouble, describe(b.Ending.Step)))
		}
		if err := sleep(ctx, 250*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// stateAfterRetry reopens a staged batch that was never sealed.
func (e *Engine) stateAfterRetry(ctx context.Context, b *batch.Batch) (batch.State, error) {
	if !b.Settings.Staged {
		return b.Phase(), nil
	}
	log, err := e.store.Log(ctx, b.Serial, 0)
	if len(log) == 0 || !log[len(log)-1].Seal {
		return batch.Staging, err
	}
	return b.Phase(), err
}

package engine

import (
	"context"
	"errors"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/store"
)

// settleTime is long enough for any write that was under way to have landed.
const settleTime = time.Hour

// Poke asks the finalizer to look at a batch.
func (e *Engine) Poke(ctx context.Context, id string) error {
	return e.send(ctx, batch.Message{Kind: batch.KindReconcile, Batch: id})
}

// Sweep pokes every batch that is not closed, and purges those past their
// retention. It needs no message to have survived, which is why every batch ends.
func (e *Engine) Sweep(ctx context.Context) error {
	open, err := e.openBatches(ctx)
	pokes := make([]batch.Message, len(open))
	for i, id := range open {
		pokes[i] = batch.Message{Kind: batch.KindReconcile, Batch: id}
	}
	return errors.Join(err, e.send(ctx, pokes...), e.purgeExpired(ctx))
}

// Purge is the sweep without the pokes, for a backend on which batches only run when asked to.
func (e *Engine) Purge(ctx context.Context) error {
	_, err := e.openBatches(ctx)
	return errors.Join(err, e.purgeExpired(ctx))
}

// openBatches returns the batches that are not closed, and dismisses the reminders of the others.
func (e *Engine) openBatches(ctx context.Context) (ids []string, err error) {
	reminders, err := e.store.Reminders(ctx, store.Open, e.now().Add(settleTime))
	errs := []error{err}
	for _, r := range reminders {
		b, err := e.fresh(ctx, r.Batch)
		switch {
		case acknowledge(err) != nil:
		case err != nil || b.Serial != r.Serial || b.Round < r.Round:
			// The round has not begun, and after an hour it never will.
			if err = nil; e.now().Sub(r.Time) > settleTime {
				err = e.store.Dismiss(ctx, store.Open, r)
			}
		case b.Round > r.Round || b.Closed():
			err = e.store.Dismiss(ctx, store.Open, r)
		default:
			ids = append(ids, b.ID)
		}
		errs = append(errs, err)
	}
	return ids, errors.Join(errs...)
}

func (e *Engine) remindExpiry(ctx context.Context, b *batch.Batch) error {
	return e.store.Remind(ctx, store.Expiry, store.Reminder{
		Time:  b.Ended.Add(batch.Retention + settleTime),
		Batch: b.ID, Serial: b.Serial, Round: b.Round, Slices: b.Slicer.Written.Slices,
	})
}

// purgeExpired removes slices and scratch data. A time to live on them would
// have to be set while the batch runs, and could not wait for it to end.
func (e *Engine) purgeExpired(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeLeft(ctx)*3/4)
	defer cancel()
	due, err := e.store.Reminders(ctx, store.Expiry, e.now())
	errs := []error{err}
	for _, r := range due {
		if err := e.purge(ctx, r); ctx.Err() == nil { // out of time is no fault: the next sweep goes on
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (e *Engine) purge(ctx context.Context, r *store.Reminder) error {
	b, err := e.fresh(ctx, r.Batch)
	if acknowledge(err) != nil {
		return err
	}
	if err == nil && b.Serial == r.Serial {
		if b.Round == r.Round {
			return nil
		}
		return e.store.Dismiss(ctx, store.Expiry, r) // it was retried, and that round leaves its own
	}
	if err := e.config.Objects.Remove(ctx, e.scratch(r.Serial)); err != nil {
		return err
	}
	if err := e.store.Erase(ctx, r); err != nil {
		return err
	}
	return e.store.Dismiss(ctx, store.Expiry, r)
}

package slicer

import (
	"context"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/source/pin"
	"github.com/slicelane/slicelane/internal/state"
)

// EarlierIDs knows the IDs that an earlier release has given to records.
type EarlierIDs interface {
	// MayDiffer reports whether it may have given one another ID, and MayDifferIn whether a file can have such a record.
	MayDiffer(*state.Settings, *codec.Record) bool
	MayDifferIn(*state.Settings, *codec.Layout) bool
	// Remembered returns another batch of the job that it has begun, and whose IDs are still in the table, or "".
	Remembered(context.Context, *state.Batch, clock.Time) (string, error)
}

// checkChangedIDs pauses the batch if some slices have a record that an earlier release may have done under another ID.
// The job's memory is asked last, since it may be the user's own database, which slicing needs for nothing else.
func (r *run) checkChangedIDs(ctx context.Context, b *state.Batch, cut []*state.Slice) error {
	if !b.Settings.Once || b.Again || b.TakesChangedIDs || r.hasNoEarlierIDs {
		return nil
	}
	place, err := r.findChangedID(ctx, b, cut)
	if err != nil || place == "" {
		return err
	}
	earlier, err := r.earlierBatch(ctx, b)
	if err != nil {
		return err
	}
	if earlier == "" {
		r.hasNoEarlierIDs = true
		return nil
	}
	return r.ask(ctx, func(b *state.Batch) error { return state.AskAboutChangedID(b, earlier, place) })
}

// findChangedID returns the place of the first record that an earlier release may have given another ID, or "".
func (r *run) findChangedID(ctx context.Context, b *state.Batch, cut []*state.Slice) (string, error) {
	hasOtherLayouts := pin.IsListing(b.Input) || b.Settings.Staged
	if !hasOtherLayouts && !r.EarlierIDs.MayDifferIn(&b.Settings, b.Layout) {
		return "", nil
	}
	for _, slice := range cut {
		records, err := source.Load(ctx, r.Files.Objects, b, r.Files.ScratchOf(b.Instance), slice.Cut)
		if err != nil {
			return "", err
		}
		for i := range records {
			if r.EarlierIDs.MayDiffer(&b.Settings, &records[i]) {
				return fault.LineOf(&records[i]), nil
			}
		}
	}
	return "", nil
}

// earlierBatch returns one whose IDs an earlier release has put in the job's memory, or "".
func (r *run) earlierBatch(ctx context.Context, b *state.Batch) (id string, _ error) {
	job, err := r.Jobs.Named(b.Job)
	switch {
	case err != nil || job.Harmless(&b.Settings):
		return "", err
	case job.EarlierBatch == nil:
		return r.EarlierIDs.Remembered(ctx, b, r.Host.Clock())
	}
	err = handler.Guard(func() (err error) {
		id, err = job.EarlierBatch(ctx, b)
		return err
	})
	return id, err
}

package slicer

import (
	"context"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/state"
)

// fingerprint notes which bytes a batch with safeguards is about to read. That costs a pass over them, which other batches are spared.
// It comes before the first cut, so that an input which is refused is on record too.
func (r *run) fingerprint(ctx context.Context) error {
	b := r.batch
	job, err := r.Jobs.Named(b.Job)
	if err != nil || b.InputSHA256 != "" || b.Slicer.Cursor != nil || b.Slicer.Sealed {
		return err
	}
	if !b.Settings.Identified() && !b.Settings.Expects() && b.Settings.Summed() == nil && job.Verify == nil {
		return nil
	}
	sum, err := source.SHA256(ctx, r.Files.Objects, &b.Settings, b.Input)
	if fault.Permanent(err) { // the cutter meets that too, and says it better
		return nil
	} else if sum == "" {
		return err
	}
	return r.update(ctx, func(b *state.Batch) error { return state.NoteSHA256(b, sum) })
}

package slicer

import (
	"context"
	"errors"
	"iter"

	"github.com/slicelane/slicelane/internal/codec/schema"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/state"
)

// before is the step of a flow whose outputs the slicer reads, as far as its batch has been fed.
type before struct{ *run }

func (b before) Job() string { return state.JobOf(b.batch.Step.Before) }

func (b before) Declared() []schema.Field {
	job, err := b.Jobs.Named(b.Job())
	if err != nil { // a deploy has removed it, and its outputs are still there
		return nil
	}
	return job.Output
}

func (b before) Outputs(ctx context.Context, from int) iter.Seq2[source.Outputs, error] {
	return func(yield func(source.Outputs, error) bool) {
		b.fed = b.batch.Step.Feed
		step, err := b.Store.Batch(ctx, b.batch.Step.Before)
		if err != nil {
			yield(source.Outputs{}, b.explain(err))
			return
		}
		for outputs, err := range b.Files.Passed(ctx, step, state.Span{From: from, To: b.fed.Slices}, b.Declared()) {
			if !yield(outputs, b.explain(err)) || err != nil {
				return
			}
		}
		if !b.fed.Whole {
			yield(source.Outputs{}, source.ErrStarved)
		}
	}
}

func (b before) explain(err error) error {
	if errors.Is(err, fault.ErrDamaged) || errors.Is(err, fault.ErrNoBatch) || b.fed.Whole && errors.Is(err, source.ErrStarved) {
		return fault.BadLedger.Fatalf("the outputs of step %s are lost: %s", b.Job(), err.Error())
	}
	return err
}

// recut gives a step that is being retried its job's present groups and IDs.
func (r *run) recut(ctx context.Context) error {
	job, err := r.Jobs.Named(r.batch.Job)
	if err != nil || r.batch.Round == 1 {
		return err
	}
	return r.update(ctx, func(b *state.Batch) error { return state.Recut(b, &job.Defaults) })
}

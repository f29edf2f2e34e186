package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
)

// Batch returns the batch with the given ID, or the only one whose ID starts with it.
func (e *Engine) Batch(ctx context.Context, id string) (*batch.Batch, error) {
	if id == "" {
		return nil, batch.Usagef("name a batch: list shows them")
	}
	b, err := e.fresh(ctx, id)
	if !errors.Is(err, errNoBatch) {
		return b, err
	}
	found, err := e.batches(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, batch.Usagef("there is no batch %q: list shows them, for %d days after they end", id, int(batch.Retention.Hours()/24))
	case len(found) > 1:
		return nil, batch.Usagef("%d batches start with %q, such as %s and %s: give more of the ID", len(found), id, found[0].ID, found[1].ID)
	}
	return found[0], nil
}

func (e *Engine) batches(ctx context.Context, prefix string) ([]*batch.Batch, error) {
	all, err := e.store.Batches(ctx, prefix)
	all = slices.DeleteFunc(all, e.expired)
	slices.SortStableFunc(all, func(a, b *batch.Batch) int { return cmp.Compare(b.Created, a.Created) })
	return all, err
}

// List returns every batch within its retention, newest first.
func (e *Engine) List(ctx context.Context) ([]batch.Status, error) {
	all, err := e.batches(ctx, "")
	list := make([]batch.Status, len(all))
	for i, b := range all {
		list[i] = b.Status()
	}
	return list, err
}

// Slices yields the released slices from from up to to, as they are stored.
func (e *Engine) Slices(ctx context.Context, b *batch.Batch, from, to int) iter.Seq2[*batch.Slice, error] {
	return func(yield func(*batch.Slice, error) bool) {
		to := min(to, b.Slicer.Released.Slices)
		for at, size := from, 128; at < to; at, size = at+size, min(size*4, maxPage) {
			page, err := e.store.Slices(ctx, b.Serial, at, min(at+size, to), batch.Consistent)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, s := range page {
				if !yield(s, nil) {
					return
				}
			}
		}
	}
}

// CheckOutput reports an ended batch whose output is no longer what it wrote.
func (e *Engine) CheckOutput(ctx context.Context, b *batch.Batch) error {
	written := b.Ending.Output
	if written.Location == "" {
		return nil
	}
	found, err := e.config.Objects.Pin(ctx, written.Location, "")
	switch {
	case errors.Is(err, batch.ErrNotFound):
		return fmt.Errorf("batch %s has already run, but its output %s is no longer there: --again runs every record anew", b.ID, written.Location)
	case err == nil && found.Version != written.Version:
		return fmt.Errorf("batch %s has already run, but its output %s has changed since: --again runs every record anew", b.ID, written.Location)
	}
	return err
}

// Attempts returns all of a slice's attempts, including those that its item no longer holds.
func (e *Engine) Attempts(ctx context.Context, b *batch.Batch, s *batch.Slice) ([]batch.Attempt, error) {
	return e.store.History(ctx, b.Serial, s)
}

// SliceRejects returns the rejects that one slice has committed. A complete batch has no parts left to read them from.
func (e *Engine) SliceRejects(ctx context.Context, b *batch.Batch, s *batch.Slice) ([]format.Reject, error) {
	p := s.Commit.Part
	text, err := e.readRange(ctx, e.partLocation(b, s.N, p.Attempt), p.Output, p.Output+p.Rejects)
	if err != nil {
		return nil, err
	}
	return format.ParseRejects(text)
}

package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/state"
)

// ErrMissing is an ID that names no batch.
var ErrMissing = errors.New("there is no batch")

// Batch returns the batch with the given ID, or the only one whose ID starts with it.
func (c *Control) Batch(ctx context.Context, id string) (*state.Batch, error) {
	if id == "" {
		return nil, fault.Usagef("name a batch: list shows them")
	}
	b, err := c.Store.Batch(ctx, id)
	if !errors.Is(err, fault.ErrNoBatch) {
		return b, err
	}
	found, err := c.batches(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fault.Usagef("%w %q: list shows them, for 30 days after they end unless --keep says otherwise", ErrMissing, id)
	case len(found) > 1:
		return nil, fault.Usagef("%d batches start with %q, such as %s and %s: give more of the ID", len(found), id, found[0].ID, found[1].ID)
	}
	return found[0], nil
}

// Current is Batch with true counts, even if the process that ran it has been killed.
func (c *Control) Current(ctx context.Context, id string) (*state.Batch, error) {
	b, err := c.Batch(ctx, id)
	if err == nil && c.Unattended(b) {
		b = c.Machine.Recount(ctx, b)
	}
	return b, err
}

func (c *Control) batches(ctx context.Context, prefix string) ([]*state.Batch, error) {
	all, err := c.Store.Batches(ctx, prefix)
	all = slices.DeleteFunc(all, c.Store.Expired)
	slices.SortStableFunc(all, func(a, b *state.Batch) int { return cmp.Compare(b.Created, a.Created) })
	return all, err
}

// Slices yields the released slices from from up to to, as they are stored.
func (c *Control) Slices(ctx context.Context, b *state.Batch, from, to int) iter.Seq2[*state.Slice, error] {
	return c.Store.Released(ctx, b, from, to)
}

// CheckOutput reports an ended batch whose output is no longer what it wrote.
func (c *Control) CheckOutput(ctx context.Context, b *state.Batch) error {
	written := b.Ending.Output
	if written.Location == "" {
		return nil
	}
	found, err := c.Files.Objects.Pin(ctx, written.Location, "")
	if err == nil && found.Version == written.Version {
		_, err = c.Files.OutputFiles(ctx, b)
	}
	again := "--again runs every record anew"
	if KeepsResults(b) {
		again = fmt.Sprintf("export %s --out FILE writes its results again, and calls nothing", b.ID)
	} else if b.Settings.Once {
		again = "--once skips its records, so only a copy can bring it back"
	}
	switch {
	case errors.Is(err, fault.ErrChanged):
		return fmt.Errorf("batch %s has already run, but %w: %s", b.ID, err, again)
	case errors.Is(err, fault.ErrNotFound):
		return fmt.Errorf("batch %s has already run, but its output %s is no longer there: %s", b.ID, written.Location, again)
	case err == nil && found.Version != written.Version:
		return fmt.Errorf("batch %s has already run, but its output %s has changed since: %s", b.ID, written.Location, again)
	}
	return err
}

// KeepsResults reports whether export can write a batch's results, whatever becomes of its output.
func KeepsResults(b *state.Batch) bool { return sink.KeepsParts(b) }

// CheckReadable is CheckOutput for a batch whose results are nowhere else.
func (c *Control) CheckReadable(ctx context.Context, b *state.Batch) error {
	if !sink.NeedsOutput(b) {
		return nil
	}
	return c.CheckOutput(ctx, b)
}

// CheckResults takes the files that are gone out of an ended batch's diagnosis, with a warning for each. It reports whether the output is as it was written.
func (c *Control) CheckResults(ctx context.Context, b *state.Batch, d *Diagnosis) bool {
	warn := func(text string) { d.Warnings = append(slices.Clip(d.Warnings), text) }
	if d.Rejects != "" {
		found, err := c.Files.Objects.Pin(ctx, d.Rejects, "")
		gone := errors.Is(err, fault.ErrNotFound)
		changed := err == nil && d.Rejects == b.Ending.Rejects && b.Ending.RejectsVersion != "" && found.Version != b.Ending.RejectsVersion
		if gone {
			warn(d.Rejects + " is no longer there")
			d.Rejects = ""
		} else if changed {
			warn(d.Rejects + " has been written again since this batch ended")
		}
		if (gone || changed) && b.State == state.Partial && !state.HookFailed(b) {
			d.Next = ""
			if _, err := c.Files.Objects.Pin(ctx, c.Files.RejectsOf(b), ""); err == nil { // it was only a copy
				d.Next = AdviseOnRejects(b, "")
			}
		}
	}
	switch err := c.CheckOutput(ctx, b); {
	case c.Machine == nil && errors.Is(err, fault.ErrDenied): // the stack may write where its operator may not read
		warn("you may not read the output, so it was not checked")
	case err != nil:
		warn(err.Error())
		d.Output = ""
		return false
	}
	return true
}

// Attempts returns all of a slice's attempts, including those that its item no longer holds.
func (c *Control) Attempts(ctx context.Context, b *state.Batch, s *state.Slice) ([]state.Attempt, error) {
	return c.Store.History(ctx, b.Instance, s)
}

// OutcomeTime is some records of a slice that got theirs in one attempt, with the times of the last of their calls.
type OutcomeTime struct {
	Attempt, Records int
	state.Call
}

// OutcomeTimes reads those from a slice's log.
func (c *Control) OutcomeTimes(ctx context.Context, b *state.Batch, s *state.Slice) (all []OutcomeTime, _ error) {
	log, err := c.Files.Logs.Read(ctx, b, s)
	if err != nil {
		return nil, err
	}
	for e := range log.Outcomes() {
		all = append(all, OutcomeTime{e.Attempt, e.Len(), e.Call})
	}
	return all, nil
}

// Rejects returns the first limit rejects that have been committed, or all if limit is 0.
func (c *Control) Rejects(ctx context.Context, id string, limit int) ([]codec.Reject, error) {
	b, err := c.Batch(ctx, id)
	if err != nil {
		return nil, err
	}
	return c.Files.Rejects(ctx, b, limit)
}

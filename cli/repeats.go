package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/state"
)

// askAboutRepeat ends a line whose batch has stopped before records that another has done.
func askAboutRepeat(ctx context.Context, s *workspace, b *state.Batch) error {
	repeat := b.Throttle.Question.Repeat
	cause, again := paused(b)
	if repeat.Later {
		return fault.Ask(cause, fmt.Sprintf("To leave them to that batch: `cancel %s`", b.ID), "To do them here all the same: "+again)
	}
	step, err := s.Limiting(ctx, b)
	if err != nil {
		return err
	}
	if step.Step.N > 1 { // --again would have the earlier steps reuse nothing
		return fault.Ask(cause, fmt.Sprintf("To leave it at that: `cancel %s`", b.ID),
			fmt.Sprintf("To go on, and make the calls of step %s for all records: %s (the option recurring says that it should each time)", step.Job, again))
	}
	cause, again, err = discardIfUnbegun(ctx, s, b)
	if err != nil {
		return err
	}
	return fault.Ask(cause, spareThem(step, repeat), "To do them again this time: "+again+" (--recurring says that each batch should, as in a payroll)")
}

// askAboutUpgrade ends a line whose batch has stopped before records that an earlier release may have done.
func askAboutUpgrade(ctx context.Context, s *workspace, b *state.Batch) error {
	cause, again, err := discardIfUnbegun(ctx, s, b)
	if err != nil {
		return err
	}
	return fault.Ask(cause, "If none of this input was run before the upgrade: "+again,
		"Otherwise run a file without the records that were, with --again: any that it still has are done twice")
}

// paused returns why a batch asks, and the command that lets it go on.
func paused(b *state.Batch) (cause, goOn string) {
	return fmt.Sprintf("batch %s has paused, as %s", b.ID, b.Throttle.Question.Reason), fmt.Sprintf("`resume %s --wait`", b.ID)
}

// discardIfUnbegun is paused, but removes a local batch that has begun nothing, since the next line may well be another batch.
func discardIfUnbegun(ctx context.Context, s *workspace, b *state.Batch) (cause, goOn string, _ error) {
	if !s.local() || b.HasReleased() || b.Settings.Staged {
		cause, goOn = paused(b)
		return cause, goOn, nil
	}
	return "nothing was run, as " + b.Throttle.Question.Reason, "`... --again`", s.Discard(ctx, b)
}

// spareThem returns the way on that calls only the other records, or else the one that will from now on.
func spareThem(b *state.Batch, r *state.Repeat) string {
	const fromNowOn = "--reuse (for lookups and models) or --once --id COLUMN (for payments)"
	id := phrase.ShellLine("--id", strings.Join(r.ID, ","))
	once := "--once " + id
	switch {
	case r.Reuse && !b.Settings.Once:
		return "To take over its results, and call only the rest: `... --reuse`"
	case r.Once && len(r.ID) > 0 && b.Settings.KnownByPlace():
		return "To skip them: `... " + id + "`"
	case r.Once && len(r.ID) > 0 && len(b.Settings.ID) == 0:
		return "To skip them: `... " + once + "`"
	case r.Once && len(r.ID) > 0 && !ids.SameNames(&b.Settings, &state.Settings{ID: r.ID}):
		return "To skip them, give the flags that it had in place of these: " + once
	case r.Once && len(r.ID) > 0:
		return "To skip them: `... --once`"
	case r.Once && !b.Settings.Identified():
		return "To skip them, if the file has not changed: `... --once`"
	case r.State == state.Partial && b.Settings.Once:
		return fmt.Sprintf("To do only its rejects, correct and run the file that this writes: `export %s --rejects rejects.csv`", r.Batch)
	case !r.State.Ended() && r.Edited:
		return fmt.Sprintf("To do only what it has left, `cancel %s`, then copy those rows to a new file and run that; `export %[1]s --out done.csv` writes the results that it has", r.Batch)
	case !r.State.Complete() && r.Edited:
		return fmt.Sprintf("To do only what it has left, copy those rows to a new file and run that; `export %s --out done.csv` writes the results that it has, "+
			"and `errors %[1]s` names any lines that failed (or use %s from now on)", r.Batch, fromNowOn)
	case !r.State.Ended():
		return fmt.Sprintf("To do only what it has left, go on with that batch: `resume %s --wait` (or use %s from now on)", r.Batch, fromNowOn)
	case !r.State.Complete():
		return fmt.Sprintf("To do only what it has left, correct and run the file that this writes: `export %s --unprocessed rest.csv` (or use %s from now on)", r.Batch, fromNowOn)
	case b.Settings.Once:
		return "To do only new records, run a file that has only those; --once --id COLUMN then skips whatever is done from there on"
	}
	return "To do only new records, run a file that has only those; with " + fromNowOn + ", whatever is done from there on is not paid again"
}

// describeReuse is empty for a batch of which nothing is known.
func describeReuse(r *control.Reuse) string {
	switch {
	case r == nil:
		return ""
	case r.Records == 0:
		return "No earlier result will be reused: " + r.Why
	case r.Exact:
		return fmt.Sprintf("%s of %s will be reused", comma(r.Records), count(r.Of, "record"))
	}
	return fmt.Sprintf("By a sample, about %s of %s will be reused", comma(roughly(r.Records)), count(roughly(r.Of), "record"))
}

// roughly keeps three digits.
func roughly(n int64) int64 {
	unit := int64(1)
	for n/unit >= 1000 {
		unit *= 10
	}
	return (n + unit/2) / unit * unit
}

// foreseeReuse returns a sentence for a new batch's first line. Whatever keeps it from one, the batch will meet and report.
func foreseeReuse(ctx context.Context, s *workspace, b *state.Batch) string {
	r, err := s.ForeseeReuse(ctx, b)
	if err != nil || r == nil {
		return ""
	}
	return " " + describeReuse(r) + "."
}

package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/store"
)

const (
	// maxStreak is the number of slices that may run out of attempts, with no commit between, before the batch stops.
	maxStreak = 20
	// maxTotals bounds the names of a batch's control totals.
	maxTotals = 100
)

var errTooManyTotals = fmt.Errorf("the job has more than %d control totals: put per-account sums in its output instead", maxTotals)

// judge stops a batch that should not go on, and decides the outcome of one whose slices have all settled.
func (e *Engine) judge(b *batch.Batch) {
	l, sliced := &b.Ledger, &b.Slicer
	settled := len(l.Open) == 0 && l.Seen == sliced.Released.Slices
	complete := settled && sliced.Sealed

	if len(l.Settled.Totals.Plus(l.Unsettled.Totals)) > maxTotals {
		stop(b, batch.Failed, errTooManyTotals.Error())
		l.Settled.Totals, l.Unsettled.Totals = firstTotals(l.Settled.Totals), nil
	}
	if b.Settings.MaxRejects.Exceeded(l.Rejected(), sliced.Released.Records, sliced.Sealed) {
		stop(b, batch.Failed, fmt.Sprintf("more records were rejected than --max-rejects %s allows", b.Settings.MaxRejects))
	}
	if reason := e.hopeless(b); reason != "" && !complete {
		stop(b, batch.Failed, reason)
	}

	switch {
	case settled && b.Stopping():
		decide(b, audit(b, b.Stop))
	case complete && l.Settled.SlicesFailed > 0:
		reason := fmt.Sprintf("%s ran out of attempts; %s", plural(l.Settled.SlicesFailed, "slice"), l.Failure)
		decide(b, audit(b, batch.Verdict{State: batch.Failed, Reason: reason}))
	case complete && l.Settled.Rejected > 0:
		decide(b, audit(b, batch.Verdict{State: batch.Partial}))
	case complete:
		decide(b, audit(b, batch.Verdict{State: batch.Succeeded}))
	}
}

// hopeless returns the reason why an unfinished batch should stop, if there is one.
func (e *Engine) hopeless(b *batch.Batch) string {
	quiet, deadline := e.now().Sub(b.Watch.Progress), b.Settings.Deadline.Std()
	unstarted := !b.Slicer.Sealed || slices.ContainsFunc(b.Ledger.Open, func(s batch.Span) bool { return !s.Begun() })
	switch {
	case deadline > 0 && e.now().Sub(b.RoundStarted) >= deadline:
		return fmt.Sprintf("the batch passed its --deadline of %s", deadline)
	case b.Ledger.Streak >= maxStreak && (unstarted || b.Ledger.Settled.SlicesDone == 0):
		return fmt.Sprintf("stopped early, as %d slices in a row ran out of attempts; %s", b.Ledger.Streak, b.Ledger.Failure)
	case b.State == batch.Staging && quiet > maxStaging:
		return fmt.Sprintf("nothing was staged for %s, and the batch was never sealed", maxStaging)
	case b.Active() && quiet > maxStall+2*b.Settings.SliceTimeout.Std():
		return fmt.Sprintf("the batch made no progress for %s", maxStall)
	}
	return ""
}

// audit checks that the slices account for every record that was released, before an outcome says so.
func audit(b *batch.Batch, verdict batch.Verdict) batch.Verdict {
	t, released := &b.Ledger.Settled, b.Slicer.Released
	if t.Done+t.Rejected+t.Unprocessed == released.Records &&
		(!verdict.State.Complete() || t.Unprocessed == 0 && t.SlicesDone == released.Slices) {
		return verdict
	}
	return batch.Verdict{State: batch.Failed, Reason: fmt.Sprintf(
		"the slices do not add up: %d done, %d rejected and %d unprocessed of %d read; was the table edited?",
		t.Done, t.Rejected, t.Unprocessed, released.Records)}
}

func decide(b *batch.Batch, verdict batch.Verdict) {
	b.State, b.Trouble = batch.Finishing, ""
	b.Ending = batch.Ending{Verdict: verdict, Step: batch.StepRejects}
}

// stop tells a batch to end early. The first reason stands.
func stop(b *batch.Batch, outcome batch.State, reason string) {
	if !b.Stopping() && !b.Decided() {
		b.Stop = batch.Verdict{State: outcome, Reason: clip(reason)}
	}
}

func (e *Engine) stopBatch(ctx context.Context, b *batch.Batch, outcome batch.State, reason string) error {
	b, err := e.update(ctx, b, func(b *batch.Batch) error {
		if b.Stopping() || b.Decided() {
			return store.ErrNoChange
		}
		stop(b, outcome, reason)
		return nil
	})
	if err == nil {
		e.hint(ctx, b, batch.KindReconcile)
	}
	return err
}

func firstTotals(all batch.Totals) batch.Totals {
	kept := batch.Totals{}
	for _, name := range slices.Sorted(maps.Keys(all))[:min(len(all), maxTotals)] {
		kept[name] = all[name]
	}
	return kept
}

package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// failures turns an attempt's errors into entries of the log. What those cost a record is for outcome.Trouble to say.
type failures struct{ *session }

// logError logs the error of a task's call, and whether that is the fault of its records. overtook says that the call before it still runs.
func (f *failures) logError(ctx context.Context, t *task, overtook bool) {
	call, err := t.call(), t.err
	e := f.entry(outcome.Failed, call)
	e.Began, e.Result = t.shared.beganAt.Add(t.began), state.Errored
	crash, crashed := errors.AsType[*transport.CrashError](err)
	switch cause := context.Cause(f.calls); {
	case errors.Is(cause, errTimedOut):
		timeout := f.host.SliceTimeout(f.batch)
		e.Result, err = state.TimedOut, fmt.Errorf("%w after %s (raise --slice-timeout or lower --slice-size): %w", cause, timeout, err)
		// One that began late has not had its chance, unless its group's writes commit together and so would begin anew.
		hadItsChance := t.first && t.calls <= 1 || t.shared.elapsed()-t.began >= timeout/2 || len(t.group.effects) > 0 && !f.madeProgress
		if !hadItsChance {
			e.Flags |= outcome.Free
		}
	case cause != nil:
		e.Result, err = state.Lost, fmt.Errorf("%w, so the call was cut off: %w", cause, err)
		e.Flags |= outcome.Free
	case crashed:
		f.gate.stop() // the next attempt has a new process
		f.madeProgress, e.Result = true, state.Lost
		if errors.Is(crash, transport.ErrUnstarted) {
			return
		} else if crash.Shared && state.Retryable(f.batch) {
			e.Flags |= outcome.Free | outcome.Alone
			err = fmt.Errorf("%w\nOther calls were running in it, so this one uses no attempt and is repeated alone.", err) //nolint:revive,staticcheck // it is for people
		}
	case fault.Is[*fault.PanicError](err):
		e.Result = state.Panicked
	}
	e.Text = f.explain(call, err)
	// With calls side by side, quick errors overtake slow successes. Only one that follows another error counts towards an outage.
	streak := &f.health.calls
	if e.Is(outcome.Free) || overtook {
		streak = nil
	}
	f.logFailure(ctx, e, streak)
}

// logFailure logs one. Unless its records are known to be bad it adds to the streak, if there is one, and may so show an outage.
func (f *failures) logFailure(ctx context.Context, e outcome.Entry, s *streak) {
	b, t := f.gate.latest, f.troubleOf(e.Range)
	e.Flags |= f.flagsOf(e.Range) & outcome.Piece
	known := t.In(b) != nil && t.Known(b) && !e.Is(outcome.Piece)
	if !known && (t != nil && b.RejectFailed || f.failedInEarlierBatch(ctx, e.Range)) {
		known = true
		e.Flags |= outcome.Expected
	}
	if s != nil && s.followsRejects() {
		e.Flags |= outcome.Expected
	}
	if f.probe != nil {
		f.failProbe(e.Text)
		e.Flags |= outcome.Free
	}
	f.writer.add([]outcome.Entry{e}, false)
	f.failEquals(e)
	f.lastFailure, f.madeProgress = &e, true
	if b.Settings.Ordered() {
		f.gate.stop()
	}
	if !known && s != nil && f.probe == nil {
		f.addToStreak(ctx, s, e.Text)
	}
}

// takeNews takes what has come of the commits that had effects, and reports whether that has added to the log.
func (f *failures) takeNews(ctx context.Context, n news) (logged bool) {
	if n.succeeded {
		f.health.commits.succeed(f.host.Clock())
	}
	if n.refused != nil {
		f.commitRefused(ctx, n.refused, n.cause)
	}
	return n.refused != nil
}

// commitRefused takes calls whose writes were refused together, and so were not made.
// A single call's is that call's failure. Otherwise they are made again one at a time, so that only the one at fault fails.
func (f *failures) commitRefused(ctx context.Context, calls []outcome.Range, cause error) {
	f.gate.stop()
	if f.probe != nil {
		f.probe.Succeeded = false
	}
	for _, call := range calls {
		switch {
		case fault.Is[*fault.FatalError](cause):
			f.stopBatchFor(cause)
			f.writer.add([]outcome.Entry{f.entry(outcome.Withdrawn, call)}, false)
		case len(calls) > 1 && state.Retryable(f.batch):
			e := f.entry(outcome.Waiting, call)
			e.Flags, f.note = outcome.Alone, cause.Error()
			f.writer.add([]outcome.Entry{e}, false)
		default:
			e := f.entry(outcome.Failed, call)
			e.Result, e.Text = state.Errored, f.explain(call, cause)
			f.logFailure(ctx, e, &f.health.commits)
		}
	}
}

// dropGroup deals with a group whose writes commit together, and that the attempt has stopped in the middle of.
func (f *failures) dropGroup(ctx context.Context, t *task) {
	switch {
	case len(t.group.effects) == 0:
	case !state.Retryable(f.batch):
		t.commitGroup()
	case !f.madeProgress && f.gate.timeToStart(&request{allTheTime: true}) <= f.gate.comeBack:
		// The next attempt would begin the group anew, and get no further.
		e := f.entry(outcome.Failed, outcome.Range{From: t.group.records.From, To: min(f.groups.end(t.group.records.From), t.To)})
		e.Result, e.Flags = state.TimedOut, outcome.Expected // its calls have succeeded, so this is no sign of an outage
		e.Text = f.explain(e.Range, fmt.Errorf("%w after %s in the middle of this group, whose writes commit together: raise --slice-timeout",
			errTimedOut, f.host.SliceTimeout(f.batch)))
		f.logFailure(ctx, e, nil)
	}
}

package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/store"
)

// end stores what the attempt's calls have left, and releases the slice.
func (a *attempt) end(ctx context.Context, l *loop) error {
	log, err := l.writer.close()
	if errors.Is(err, backend.ErrTaken) {
		return fault.ErrSuperseded
	}
	var r state.Report
	switch {
	case err != nil:
	case log.Complete() && !l.stuck:
		r, err = a.compact(ctx, l, log)
	default:
		r, err = a.planNext(ctx, l, log)
	}
	if err != nil {
		r = a.cutShort(err)
		r.Progress = new(l.writer.salvage(l.work.Attempt))
		if r.Progress.Log.Unfenced == l.work.Attempt && errors.Is(err, fault.ErrFull) { // other faults may pass by themselves
			err = &fault.UnloggedError{Err: err}
		}
	}
	a.cannotStore.Store(err != nil)
	r.Stuck = l.stuck
	r.Progress.BelowRate, r.Progress.TableHeld = l.belowRate(), l.tableHeld()
	if err := a.release(ctx, r, cmp.Or(err, l.fatal, l.gate.err)); err != nil {
		return err
	}
	a.host.Count(a.batch, host.RecordsDone, r.Progress.Counts.Done-l.countsBefore.Done)
	a.host.Count(a.batch, host.RecordsRejected, r.Progress.Counts.Rejected-l.countsBefore.Rejected)
	return nil
}

// compact puts the results of a slice whose records all have an outcome into its parts, in their order.
func (a *attempt) compact(ctx context.Context, l *loop, log *outcome.Log) (state.Report, error) {
	expected, err := a.expected(ctx, l.records)
	if err != nil {
		return state.Report{}, err
	}
	parts, err := a.files.WriteParts(ctx, a.batch, l.job, l.work, expected, log.Results(ctx))
	if err != nil {
		return state.Report{}, err
	}
	progress := log.Progress()
	progress.Log, err = a.files.Logs.Compact(ctx, log, l.work.Attempt)
	return state.Report{Result: state.Committed, Done: true, Parts: parts, Progress: &progress}, err
}

// planNext says when a slice with records left is to run again, or that it has failed.
func (a *attempt) planNext(ctx context.Context, l *loop, log *outcome.Log) (state.Report, error) {
	s := a.planAnew(ctx, l, log)
	r := l.lastWord()
	r.Wait = l.gate.comeBack
	switch {
	case l.fatal != nil || l.gate.err != nil:
		r = a.cutShort(cmp.Or(l.fatal, l.gate.err))
	case len(s.due)+len(s.toReject) > 0:
	case s.nextDue != 0:
		r.Wait = max(r.Wait, s.nextDue.Sub(a.host.Clock()))
	case s.pastPause:
		r.Wait, r.Reached = 0, l.gate.latest.Settings.PauseAt()
	case s.undecided != 0:
		r.Undecided = s.undecided
	case len(s.toFail) > 0:
		first := log.Trouble(s.toFail[0].From)
		r.Blame = reasonOf(first)
		if first.Voided {
			r.Result, r.Error, r.Logged = state.Damaged, first.Error, false
		}
		if err := l.noteGivenUp(ctx, s.toFail); err != nil {
			return r, err
		}
	}
	if r.Result == state.Continued && r.Wait > 0 && (log.Counts.Waiting > 0 || l.gate.awaits) {
		r.Result = state.Awaiting
	}
	r.Progress = new(log.Progress())
	r.Progress.Counts.Unsought = s.unsought
	r.Progress.Signs = log.Signs(l.gate.latest)
	r.Progress.Signs.AllFailed = s.allFailed
	return r, nil
}

// planAnew goes by the batch as it is now: an outage may have begun, or --attempts been raised. If that cannot be read, the last view will do.
func (a *attempt) planAnew(ctx context.Context, l *loop, log *outcome.Log) schedule {
	_, _, _ = l.gate.refresh(ctx)
	s := l.plan(&log.Fold)
	if s.undecided == 0 {
		return s
	}
	// The finalizer may have decided just now, and would free the slice again and again until a view shows that.
	_, _ = a.store.Batch(ctx, a.batch.ID)
	_, _, _ = l.gate.refresh(ctx)
	return l.plan(&log.Fold)
}

// cutShort is the report of an attempt that has met an error which is no record's.
func (a *attempt) cutShort(cause error) state.Report {
	r := state.Report{Result: state.Errored, Error: cause.Error()}
	if !fault.Permanent(cause) {
		r.Wait = a.storageBackoff()
	}
	return r
}

func (a *attempt) storageBackoff() time.Duration {
	return min(a.host.Backoff(a.host.Tick, a.slice.Load().Last().N), a.host.Stall)
}

// release ends the attempt. cause, if set, either stops the batch or goes on to whoever delivered the message.
func (a *attempt) release(ctx context.Context, r state.Report, cause error) error {
	if cause != nil && fault.Permanent(cause) {
		a.stopBatch(ctx, cause)
		r.Wait, cause = a.host.Tick, nil
	}
	r.Error = a.batch.Mask(r.Error)
	patient := store.Patiently(ctx, a.host.Patience)
	if err := a.write(patient, func(s *state.Slice) error { return state.Release(s, a.lease().Claim, r, a.host.Now()) }); err != nil {
		return err
	}
	if r.Undecided != 0 {
		a.host.Wake(ctx, a.batch, backend.KindReconcile)
	}
	switch r.Result {
	case state.Committed:
		a.host.Count(a.batch, host.SlicesDone, 1)
	case state.Continued, state.Awaiting, state.Interrupted:
	default:
		a.logOnStack(ctx, slog.LevelWarn, "attempt failed", "outcome", r.Result) // its error may quote a record, which a stack's log must not
		if a.host.Local && !r.Logged {
			a.logger().WarnContext(ctx, "attempt failed", "error", fault.Headline(fault.Clip(r.Error)))
		}
		a.host.Count(a.batch, host.AttemptsFailed, 1)
	}
	return cause
}

// logOnStack logs what a terminal's progress line says better.
func (a *attempt) logOnStack(ctx context.Context, level slog.Level, message string, args ...any) {
	if !a.host.Local {
		a.logger().Log(ctx, level, message, args...)
	}
}

// stopBatch fails the batch. If that cannot be written, the slice's next attempt meets the error again.
func (a *attempt) stopBatch(ctx context.Context, cause error) {
	b, err := a.store.UpdateBatch(ctx, a.batch, func(b *state.Batch) error {
		return state.Fail(b, fmt.Errorf("slice %d: %w", a.slice.Load().N, cause))
	})
	if err == nil {
		a.host.Wake(ctx, b, backend.KindReconcile)
	} else if fault.Acknowledge(err) != nil {
		a.logger().WarnContext(ctx, "the batch could not be stopped", "error", err)
	}
}

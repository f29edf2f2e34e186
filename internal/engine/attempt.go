package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
	"github.com/slicelane/slicelane/internal/input"
)

// attempt is one claim of one slice: the one way to run a slice, in either kind of lane.
type attempt struct {
	*Engine
	batch *batch.Batch
	slice *batch.Slice
	// deadline is fixed before the claim is written, so the claim outlasts it however late that write returns.
	deadline batch.Time
	pacer    *pacer
	logger   *slog.Logger
}

// report is how an attempt ended.
type report struct {
	outcome batch.Outcome
	err     error
	// commit is all that the slice has committed with this attempt, if that is more than before.
	commit  *batch.Commit
	effects []batch.Effect
	// wait is how long the rest of the slice is held back.
	wait time.Duration
	// free attempts do not count against the limit, and fatal ones stop the batch.
	free, fatal, stuck bool
	// portErr says that err came from storage, and goes to whoever delivered the message.
	portErr bool
}

func (r *report) text() string {
	if r.err == nil {
		return ""
	}
	return r.err.Error()
}

// attempt runs a slice if it can be claimed, and returns it as it then stands. lane is nil in shared lanes.
func (e *Engine) attempt(ctx context.Context, b *batch.Batch, seen *batch.Slice, lane *lane) (s *batch.Slice, ran bool, err error) {
	a := &attempt{Engine: e, batch: b}
	claim, number := e.newClaim(e.claimLength(b)), 0
	if lane != nil {
		a.pacer, number = lane.pacer, lane.n+1
		claim.Expires = min(claim.Expires, lane.claim.Expires)
	}
	a.deadline = claim.Expires.Add(-Overhead)

	// Once a claim may have been written, an interrupt must not keep it from being released.
	sure := context.WithoutCancel(ctx)
	if a.slice, err = e.claimSlice(sure, b, seen, claim, number); err != nil || !holds(a.slice, claim) {
		return a.slice, false, err
	}
	a.logger = e.config.Log.With("job", b.Job, "batch", b.ID, "slice", a.slice.N, "attempt", a.slice.Last().N)
	r := a.run(ctx)
	if s, err = a.end(sure, claim, r); batch.Is[*batch.RefusedError](err) || batch.Is[*batch.FatalError](err) && r.effects != nil {
		r = a.failure(err)
		s, err = a.end(sure, claim, r)
	}
	switch {
	case r.stuck:
		return s, true, fmt.Errorf("slice %d: %w", a.slice.N, ErrStuck)
	case errors.Is(err, errSuperseded):
		a.logger.WarnContext(ctx, "the claim was taken over, so this attempt's result is dropped")
		return s, true, nil
	case err == nil && r.portErr && !r.fatal:
		return s, true, r.err
	}
	return s, true, err
}

// end stores the report.
func (a *attempt) end(ctx context.Context, claim batch.Claim, r report) (*batch.Slice, error) {
	if r.fatal {
		if err := a.stopBatch(ctx, a.batch, batch.Failed, fmt.Sprintf("slice %d: %v", a.slice.N, r.err)); acknowledge(err) != nil {
			return a.slice, err
		}
	}
	// The limit on attempts may have been raised while this one ran.
	b := a.batch
	if r.err != nil {
		if latest, err := a.view(ctx, b.ID); err == nil && latest.Serial == b.Serial {
			b = latest
		}
	}
	s, err := a.release(ctx, b, a.slice, claim, r)
	if err != nil {
		return s, err
	}
	// An error may quote a record, so its text is kept on the slice and not logged.
	if r.outcome == batch.Committed || r.outcome == batch.Continued {
		a.logger.DebugContext(ctx, "attempt ended", "outcome", r.outcome)
	} else if r.outcome != batch.Interrupted {
		a.logger.WarnContext(ctx, "attempt failed", "outcome", r.outcome)
		a.count(b, AttemptsFailed, 1)
	}
	if r.commit != nil {
		a.count(b, RecordsDone, r.commit.Done-a.slice.Commit.Done)
		a.count(b, RecordsRejected, r.commit.Rejected-a.slice.Commit.Rejected)
	}
	if r.outcome == batch.Committed {
		a.count(b, SlicesDone, 1)
	}
	return s, nil
}

func (a *attempt) run(ctx context.Context) report {
	sure := context.WithoutCancel(ctx)
	job, err := a.job(a.batch.Job)
	if err != nil {
		return a.storageFailure(err, true)
	}
	records, err := input.Load(sure, a.config.Objects, a.batch, a.scratch(a.batch.Serial), a.slice.Cut)
	if err != nil {
		return a.storageFailure(err, true)
	}
	before, err := a.readPart(sure)
	if err != nil {
		return a.storageFailure(err, true)
	}
	records = records[a.slice.Commit.Handled():]

	var result batch.Result
	if a.slice.Forfeit && job.Forfeit == nil {
		result = forfeit(a.slice, records)
	} else if result, err = a.call(ctx, job, records); err != nil {
		return a.handlerFailure(err)
	}
	return a.success(sure, before, result, len(records))
}

// success stores the part for a result that covers some or all of the records that were left.
func (a *attempt) success(ctx context.Context, before part, result batch.Result, left int) report {
	r := report{outcome: batch.Committed}
	if result.Failed {
		r = a.handlerFailure(result.Cause)
	} else if result.Handled < left {
		r = report{outcome: batch.Continued, err: result.Cause, wait: result.Wait, free: !result.Repeats || retryable(a.batch)}
	}
	if result.Handled == 0 {
		return r
	}
	contents, err := a.extend(before, result, r.outcome == batch.Committed)
	if err != nil {
		return a.failure(err)
	}
	commit := a.slice.Commit
	commit.Done += result.Handled - len(result.Rejects)
	commit.Rejected += len(result.Rejects)
	if commit.Totals = commit.Totals.Plus(result.Totals); len(commit.Totals) > maxTotals {
		return a.failure(&batch.FatalError{Err: errTooManyTotals})
	}
	if commit.Part, err = a.writePart(ctx, contents); err != nil {
		return a.storageFailure(err, false)
	}
	r.commit, r.effects = &commit, result.Effects
	return r
}

func (a *attempt) failure(err error) report {
	return report{
		outcome: batch.Errored, err: err, fatal: batch.Is[*batch.FatalError](err),
		wait: a.backoff(a.batch.Settings.Backoff.Std(), a.slice.Spent),
	}
}

// storageFailure costs no attempt if the handler has not seen the records.
func (a *attempt) storageFailure(err error, unseen bool) report {
	r := a.failure(err)
	r.portErr, r.fatal, r.free = true, batch.Permanent(err), unseen
	if unseen {
		r.wait = a.backoff(a.timing.Tick, a.slice.Last().N)
	}
	return r
}

func (a *attempt) handlerFailure(err error) report {
	r := a.failure(err)
	switch {
	case errors.Is(err, errNotBegun):
		return report{outcome: batch.Interrupted, free: true}
	case errors.Is(err, errInterrupted):
		r = report{outcome: batch.Interrupted, free: true}
	case errors.Is(err, errTimedOut):
		r.outcome = batch.TimedOut
	case batch.Is[*batch.PanicError](err):
		r.outcome = batch.Panicked
	}
	r.stuck = errors.Is(err, ErrStuck)
	return r
}

// forfeit rejects the records of a slice that the operator has given up on.
func forfeit(s *batch.Slice, records []format.Record) batch.Result {
	reason := fmt.Sprintf("slice %d failed, perhaps after acting on this record: %s", s.N, firstLine(lastError(s)))
	result := batch.Result{Handled: len(records)}
	for _, record := range records {
		result.Rejects = append(result.Rejects, record.Reject(reason))
	}
	return result
}

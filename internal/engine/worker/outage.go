package worker

import (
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
	"github.com/slicelane/slicelane/internal/transport"
)

// A worker that sees enough failures in a row begins an outage at once. Otherwise the finalizer finds it: see state.Signs.

func (f *failures) addToStreak(ctx context.Context, s *streak, cause string) {
	inARow := s.fail(f.gate.latest, f.host.Clock())
	if inARow >= state.OutageStreak {
		f.beginOutage(ctx, s, cause)
	}
}

// beginOutage stops the attempt, and tells the other lanes through the batch. If that write fails, the next failure tries again.
func (f *failures) beginOutage(ctx context.Context, s *streak, cause string) {
	f.gate.stop()
	e := state.Evidence{
		LastSuccess: s.lastSuccess(), FirstFailure: s.firstFailure(f.host.Clock()), Error: cause,
		Proven: f.health.commits.lastSuccess() != 0 || f.health.answered.Load(),
	}
	began := false
	b, err := f.store.UpdateBatch(context.WithoutCancel(ctx), f.gate.latest, func(b *state.Batch) error {
		err := state.BeginOutage(b, e, f.host.Now())
		began = err == nil
		return err
	})
	if err != nil {
		return
	}
	s.end()
	f.gate.latest = b
	if began {
		f.logOnStack(ctx, slog.LevelWarn, "every call fails, so the batch waits and probes")
		f.host.Count(b, host.Outages, 1)
		f.host.Wake(ctx, b, backend.KindReconcile)
	}
}

// unreachable takes a transaction that could not begin, or a handler that could not get ready.
// No record is to blame, so that is an outage at once.
func (f *failures) unreachable(ctx context.Context, err error) {
	f.gate.stop()
	busy, isBusy := errors.AsType[*transport.BusyError](err)
	switch {
	case fault.Is[*fault.FatalError](err):
		f.stopBatchFor(err)
	case isBusy:
		f.gate.stopFor(max(busy.After, minWait))
		f.note = err.Error()
	case f.job.Begin != nil && f.batch.RejectFailed && f.wouldReject():
		f.stopBatchFor(fmt.Errorf("its records cannot be rejected until the database says whether they committed: %w", err))
	default:
		e := f.entry(outcome.Failed, outcome.Range{})
		e.Result, e.Text = state.Errored, fault.Clip(f.batch.Mask(err.Error()))
		f.writer.add([]outcome.Entry{e}, false)
		f.lastFailure = &e
		if f.probe != nil {
			f.failProbe(e.Text)
			return
		}
		f.gate.stopFor(f.host.Tick)
		f.beginOutage(ctx, &f.health.calls, e.Text)
	}
}

// failProbe ends one. More calls may be due, if a record that cannot be called has cut a per-slice call in two.
func (f *failures) failProbe(cause string) {
	f.probe.Error = cause
	f.gate.stop()
}

func (f *failures) wouldReject() (would bool) {
	f.writer.read(func(log *outcome.Log) { would = len(f.plan(&log.Fold).toReject) > 0 })
	return would
}

// So many calls in a row whose results cannot be stored stop a batch, since each is paid for and lost.
const (
	unfitAtFirst = 5
	unfitInARow  = 100
)

// noteAnswers takes the calls of a task that did not fail as signs of life. One that has yet to commit its writes is half a sign.
func (f *failures) noteAnswers(t *task) {
	if (t.err == nil || t.answered) && t.calls > 0 && f.perRecord {
		f.health.timeCalls(t.callTime / time.Duration(t.called))
	}
	if t.succeeded == 0 && !t.answered {
		f.health.calls.reject(t.rejected)
		unfit := f.health.unfit.Add(int64(t.unfit))
		if t.unfit > 0 && (unfit >= unfitInARow || unfit >= unfitAtFirst && f.neverWorked()) {
			f.stopBatchFor(fmt.Errorf("stopped, as %d calls in a row have given a result that cannot be stored; the last: %s", unfit, t.lastUnfit))
		}
		return
	}
	f.health.unfit.Store(int64(t.unfit))
	began := t.lastSuccess.Began // a slow call may have begun before an outage, and returned after its first failures
	f.health.calls.succeed(began)
	if t.tx != nil {
		t.tx.succeeded = true
	} else if !t.wrote {
		f.health.commits.succeed(began)
	}
	if f.probe != nil {
		f.probe.Succeeded = true
		f.gate.stop()
	}
}

// runAsProbe makes one call in the slice, if this worker wins the right to, and tells the batch what came of it.
func (a *attempt) runAsProbe(ctx context.Context, seen *state.Slice) (s *state.Slice, ran bool, err error) {
	sure, lease := context.WithoutCancel(ctx), a.host.Lease()
	defer func() { lease.End(errors.Is(err, fault.ErrStuck)) }()
	b, err := a.store.UpdateBatch(lease.Claiming(ctx), a.batch, func(b *state.Batch) error { return state.TakeProbe(b, lease.Claim, a.host.Now()) })
	if err != nil || !b.Throttle.Outage.Probe.Is(lease.Claim) {
		return seen, false, err
	}
	a.batch, a.probe = b, &state.Probe{Wait: a.host.Tick}
	a.leases = append(a.leases, lease)
	a.leased = lease.Keep(a.leased, a.host.Renewal, func(ctx context.Context, renewed state.Claim) error {
		_, err := a.store.UpdateBatch(ctx, b, func(b *state.Batch) error { return state.RenewProbe(b, renewed) })
		return err
	})
	if s, ran, err = a.claim(ctx, seen); ran {
		s, err = a.run(ctx)
		if s.Undecided == 0 && !a.probe.Succeeded {
			a.probe.Wait = max(a.probe.Wait, min(s.NotBefore.Sub(a.host.Clock()), state.MaxProbeWait))
		}
	}
	ended, endErr := a.store.UpdateBatch(store.Patiently(sure, a.host.Stall), b, func(b *state.Batch) error {
		return state.EndProbe(b, lease.Claim, *a.probe, a.host.Now())
	})
	if endErr != nil {
		return s, ran, err // the probe's lease will expire
	}
	if a.probe.Succeeded {
		a.logOnStack(ctx, slog.LevelInfo, "a probe has succeeded, so the batch goes on")
	} else if a.probe.Error != "" {
		a.host.Count(ended, host.Outages, 1)
	}
	a.host.Wake(ctx, ended, backend.KindReconcile)
	return s, ran, err
}

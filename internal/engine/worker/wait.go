package worker

import (
	"context"
	"log/slog"
	"time"

	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/state"
)

const (
	// loggedWait is the shortest RetryAfter that is logged when the lane waits it out. A restart would outlast a shorter one.
	loggedWait = time.Second
	// longWait is a RetryAfter that an operator would take for a stall.
	longWait = 10 * time.Second
	// minWait keeps a tiny RetryAfter from spinning.
	minWait = 10 * time.Millisecond
)

// waitAsAsked takes a call that the downstream was too busy for, and reports whether the task will repeat it.
// A whole slice waits outside its lane, and so does a transaction, which must not keep its locks meanwhile.
func (f *failures) waitAsAsked(ctx context.Context, t *task, wait time.Duration) (again bool) {
	f.madeProgress = true
	call := t.call()
	inLane := f.perRecord && t.tx == nil && f.probe == nil
	if inLane || f.batch.Throttle.Auto {
		f.pacer.pause(wait, call.Len())
	}
	again = inLane && wait < f.gate.timeToStart(&request{})
	if !again || wait >= loggedWait {
		e := f.entry(outcome.Waiting, call)
		e.Flags, e.Due = outcome.Busy, e.Ended.Add(wait)
		f.writer.add([]outcome.Entry{e}, false)
		f.announcer.set(call, 0)
	}
	if inLane && wait >= longWait {
		f.logOnStack(ctx, slog.LevelWarn, "the downstream is busy, so the lane waits", "wait", wait)
		until := f.host.Clock().Add(wait)
		// If this fails, only this slice keeps the wait over a restart.
		_, _ = f.store.UpdateBatch(context.WithoutCancel(ctx), f.gate.latest, func(b *state.Batch) error { return state.NoteBusy(b, until) })
	}
	f.noteRefusal(ctx)
	if !again {
		f.gate.stopFor(wait)
		f.note = f.explain(call, t.err)
	}
	return again
}

// noteRefusal tells operators of a batch that gets nothing but waits, which are no errors and would not show otherwise.
func (f *failures) noteRefusal(ctx context.Context) {
	quiet := 2*f.host.Renewal + f.host.Stall // the batch hears of a success only when a lease is renewed
	note := func(b *state.Batch) error { return state.NoteRefusal(b, quiet, f.host.Now()) }
	_, _ = f.store.UpdateBatch(ctx, f.gate.latest, note) // the next refusal tries again
}

// backOff takes a call that the downstream was too busy for, without saying for how long. That uses no attempt
// either, but each wait is longer than the last, and several refusals in a row are an outage.
func (f *failures) backOff(ctx context.Context, t *task) {
	call, b := t.call(), f.gate.latest
	waits := 0
	if trouble := f.troubleOf(call).In(b); trouble != nil {
		waits = trouble.Waits
	}
	e := f.entry(outcome.Waiting, call)
	e.Due = e.Ended.Add(min(f.host.Backoff(max(b.Settings.Backoff.Std()/4, minWait), waits+1), state.MaxProbeWait))
	f.writer.add([]outcome.Entry{e}, false)
	f.madeProgress, f.note = true, f.explain(call, t.err)
	f.health.answered.Store(true)
	if b.Settings.Ordered() {
		f.gate.stop()
	}
	if f.probe != nil {
		f.failProbe(f.note)
	} else {
		f.addToStreak(ctx, &f.health.calls, f.note)
	}
}

package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/store"
)

const (
	// hookTimeout bounds one call of a job's Finish hook, and hookTries the calls.
	hookTimeout = time.Minute
	hookTries   = 5
)

var steps = []batch.Step{
	batch.StepRejects, batch.StepRejectsCopy, batch.StepOutput, batch.StepSummary,
	batch.StepHook, batch.StepAnnounce, batch.StepClean, batch.StepClosed,
}

// errOutOfTime ends an invocation whose work goes on in the next.
var errOutOfTime = errors.New("out of time")

// finisher is one invocation's hold on a batch whose round is being ended.
// Each step may be repeated, and is recorded before the next begins.
type finisher struct {
	*Engine
	batch *batch.Batch
	claim batch.Claim
	spent func() bool
}

func (e *Engine) finish(ctx context.Context, b *batch.Batch) (err error) {
	f := &finisher{Engine: e, claim: e.invocationClaim(ctx), spent: budget(ctx)}
	f.batch, err = e.update(ctx, b, func(b *batch.Batch) error {
		switch {
		case b.Ending.Claim == f.claim:
			return store.ErrNoChange
		case b.Closed() || e.live(b.Ending.Claim) || e.now() < b.Ending.NotBefore:
			return errSuperseded
		case !e.orphaned(b.Ending.Claim):
			b.Ending.Tries++
		}
		b.Ending.Claim = f.claim
		return nil
	})
	if err != nil {
		return err
	}
	for err == nil && !f.batch.Closed() {
		if err = f.step(ctx); err == nil && f.spent() && !f.batch.Closed() {
			err = errOutOfTime
		}
	}
	if err == nil || errors.Is(err, errSuperseded) {
		return err
	}
	return f.suspend(ctx, err)
}

// step does the batch's next step and moves on, also if it has to be given up.
func (f *finisher) step(ctx context.Context) error {
	step, tries := f.batch.Ending.Step, f.batch.Ending.Tries
	limit := maxTries
	if step == batch.StepHook {
		limit = hookTries
	}
	// An announcement is never given up: whoever waits for it would wait for ever.
	giveUp := func(err error) bool {
		return step != batch.StepAnnounce && (tries >= limit || step != batch.StepHook && batch.Permanent(err))
	}
	note, err := func(*batch.Ending) {}, errors.New(lastTrouble(f.batch))
	if tries <= limit || step == batch.StepAnnounce {
		err = f.do(ctx, step, &note)
	}
	if err != nil && (ctx.Err() != nil || errors.Is(err, errSuperseded) || errors.Is(err, errOutOfTime) ||
		errors.Is(err, ErrStuck) || !giveUp(err)) {
		return err
	}
	next := steps[slices.Index(steps, step)+1]
	if next == batch.StepClosed {
		if err := f.remindExpiry(ctx, f.batch); err != nil {
			return err
		}
	}
	return f.save(ctx, func(b *batch.Batch) {
		if b.Ending.Step != step {
			return
		}
		if err == nil {
			note(&b.Ending)
		} else {
			concede(&b.Ending, err)
		}
		b.Ending.Step, b.Ending.Tries, b.Trouble = next, 1, ""
		b.Ending.Join, b.Ending.Furthest = batch.JoinProgress{}, 0
		switch next {
		case batch.StepSummary:
			b.Ended = f.now()
		case batch.StepAnnounce:
			b.State = b.Ending.Verdict.State
		}
	})
}

// concede gives a step up. Without its rejects or output a batch has failed, and keeps its parts for a retry.
func concede(end *batch.Ending, cause error) {
	text := clip(fmt.Sprintf("%s: %v", describe(end.Step), cause))
	if end.Verdict.State.Complete() && slices.Index(steps, end.Step) <= slices.Index(steps, batch.StepOutput) {
		end.Verdict = batch.Verdict{State: batch.Failed, Reason: text}
	} else {
		end.Warnings = append(end.Warnings, text)
	}
}

func describe(step batch.Step) string {
	switch step {
	case batch.StepRejects, batch.StepRejectsCopy:
		return "writing the rejects"
	case batch.StepOutput:
		return "joining the output"
	case batch.StepSummary:
		return "writing the summary"
	case batch.StepHook:
		return "calling the job's Finish hook"
	case batch.StepAnnounce:
		return "announcing the outcome"
	}
	return "removing scratch data"
}

// do does one step, and sets note to what the batch should record of it.
func (f *finisher) do(ctx context.Context, step batch.Step, note *func(*batch.Ending)) error {
	b := f.batch
	complete := b.Ending.Verdict.State.Complete()
	switch {
	case step == batch.StepRejects && b.Ledger.Settled.RejectBytes > 0:
		written, err := f.join(ctx, f.result(b, rejectsName), b.Ledger.Settled.RejectBytes, f.rejectPieces(ctx, b))
		*note = func(end *batch.Ending) { end.Rejects = written.Location }
		return err
	case step == batch.StepRejectsCopy && b.Settings.Rejects != "":
		_, err := f.join(ctx, b.Settings.Rejects, b.Ledger.Settled.RejectBytes, f.copyPieces(ctx, b, b.Settings.Rejects))
		*note = func(end *batch.Ending) { end.Rejects = b.Settings.Rejects }
		return err
	case step == batch.StepOutput && complete:
		written, err := f.joinOutput(ctx)
		*note = func(end *batch.Ending) { end.Output = written }
		return err
	case step == batch.StepSummary:
		return f.writeSummary(ctx)
	case step == batch.StepHook:
		return f.callHook(ctx)
	case step == batch.StepAnnounce:
		return f.announce(ctx)
	case step == batch.StepClean && complete:
		return f.config.Objects.Remove(ctx, f.scratch(b.Serial))
	}
	return nil
}

// outcome is the batch as it will be once its state says what has been decided.
func (f *finisher) outcome() *batch.Batch {
	b := *f.batch
	b.State = b.Ending.Verdict.State
	return &b
}

func (f *finisher) writeSummary(ctx context.Context) error {
	text, err := json.MarshalIndent(f.outcome().Status(), "", "  ")
	if err != nil {
		return err
	}
	// A join, unlike a put, cannot overwrite what a later round has written.
	_, err = f.join(ctx, f.result(f.batch, summaryName), int64(len(text)), onePiece(append(text, '\n')))
	return err
}

func (f *finisher) callHook(ctx context.Context) error {
	job, err := f.job(f.batch.Job)
	if err != nil || job.Finish == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, min(hookTimeout, timeLeft(ctx)-2*grace))
	defer cancel()
	return supervise(ctx, func() error { return job.Finish(ctx, f.outcome().Summary()) })
}

func (f *finisher) announce(ctx context.Context) error {
	b := f.batch
	if f.config.Announcer != nil {
		if err := f.config.Announcer.Announce(ctx, b.Summary()); err != nil {
			return err
		}
	}
	f.log(b).InfoContext(ctx, "batch ended", "state", b.State, "round", b.Round)
	if f.count(b, BatchesEnded, 1); b.State == batch.Failed {
		f.count(b, BatchesFailed, 1)
	}
	return nil
}

// save changes the batch, if this is still its finalizer.
func (f *finisher) save(ctx context.Context, change func(*batch.Batch)) (err error) {
	f.batch, err = f.update(ctx, f.batch, func(b *batch.Batch) error {
		if b.Ending.Claim != f.claim {
			return errSuperseded
		}
		change(b)
		return nil
	})
	return err
}

// suspend gives up the claim and sends the message that goes on, after a back-off if a step failed.
func (f *finisher) suspend(ctx context.Context, cause error) error {
	interrupted := errors.Is(ctx.Err(), context.Canceled)
	ctx = context.WithoutCancel(ctx)
	var wait time.Duration
	failed := !interrupted && !errors.Is(cause, errOutOfTime)
	if failed {
		wait = f.backoff(f.timing.Tick, f.batch.Ending.Tries)
		f.log(f.batch).WarnContext(ctx, "the finalizer will try again", "step", f.batch.Ending.Step, "error", cause)
		if b := f.batch; b.Ending.Step == batch.StepAnnounce && f.now().Sub(b.Ended) > stallAlarm {
			f.count(b, BatchesStalled, 1) // this step is never given up, so nothing else would tell
		}
	}
	err := f.save(ctx, func(b *batch.Batch) {
		b.Ending.Claim, b.Ending.NotBefore = batch.Claim{}, f.now().Add(wait/2) // the other half allows for clocks
		if failed {
			b.Trouble = clip(fmt.Sprintf("%s: %v", describe(b.Ending.Step), cause))
		} else {
			b.Ending.Tries--
		}
	})
	switch {
	case errors.Is(cause, ErrStuck):
		return cause
	case err != nil || interrupted:
		return err
	}
	return f.send(ctx, batch.Message{Kind: batch.KindReconcile, Batch: f.batch.ID, Delay: wait})
}

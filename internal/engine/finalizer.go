package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/store"
)

// Reconcile is the finalizer. Whatever woke it, it compares the batch with its
// slices, repairs what has stalled, and ends the round once all have settled.
//
// While a batch moves, one chain of delayed messages keeps it watched. Each
// survey by the chain gives it a new token, which ends any copy that the queue made.
func (e *Engine) Reconcile(ctx context.Context, m batch.Message) error {
	b, err := e.fresh(ctx, m.Batch)
	switch {
	case err != nil || b.Closed():
		return acknowledge(err)
	case b.Decided():
		return acknowledge(e.finish(ctx, b))
	case m.Watch != "" && m.Watch != b.Watch.Token:
		return nil
	case m.Watch != "" && e.now() < b.Watch.Next:
		if open, err := e.surelyOpen(ctx, b); err != nil {
			return err
		} else if open {
			return e.watchAgain(ctx, b)
		}
	}
	chained := m.Watch != "" || b.Watch.Token == "" || e.now().Sub(b.Watch.Next) > maxSurveyGap || idle(b)
	return acknowledge(e.reconcile(ctx, b, chained))
}

// surelyOpen reads the one slice that is likely to settle last. While it has
// not, the batch is not complete, so the end is seen promptly without a survey at every tick.
func (e *Engine) surelyOpen(ctx context.Context, b *batch.Batch) (bool, error) {
	if len(b.Ledger.Open) == 0 {
		return !b.Slicer.Sealed, nil
	}
	longest := slices.MaxFunc(b.Ledger.Open, func(x, y batch.Span) int { return cmp.Compare(x.Len(), y.Len()) })
	s, err := e.store.Slice(ctx, b.Serial, longest.To-1, batch.Consistent)
	if err != nil {
		return false, err
	}
	reopen(s, b)
	return !s.Settled(), nil
}

// idle reports a batch that only waits for workers. Many may, so its chain
// sleeps until the next survey, and any other wake-up takes the chain over.
func idle(b *batch.Batch) bool {
	return b.Slicer.Sealed && len(b.Ledger.Open) > 0 && !slices.ContainsFunc(b.Ledger.Open, batch.Span.Begun)
}

func (e *Engine) watchAgain(ctx context.Context, b *batch.Batch) error {
	delay := e.timing.Tick
	if idle(b) {
		delay = max(delay, b.Watch.Next.Sub(e.now()))
	}
	return e.send(ctx, batch.Message{Kind: batch.KindReconcile, Batch: b.ID, Watch: b.Watch.Token, Delay: delay})
}

func (e *Engine) reconcile(ctx context.Context, seen *batch.Batch, chained bool) error {
	f, cutShort, err := e.survey(ctx, seen, e.nudgeDue(seen))
	if errors.Is(err, batch.ErrNotFound) {
		return e.abandon(ctx, seen, err)
	} else if err != nil {
		return err
	}
	token, kept := e.token(), false
	var repairs repairs
	b, err := e.update(ctx, seen, func(b *batch.Batch) error {
		if b.Decided() {
			return store.ErrNoChange
		}
		// Of two surveys from one ledger only the first counts. The other still carries the chain on.
		if kept = b.Ledger.Surveys == seen.Ledger.Surveys; kept {
			e.post(b, &f, seen.Slicer.Released.Slices)
			e.judge(b)
			repairs = e.planRepairs(b, &f)
			b.Watch.Next = e.nextSurvey(b, &f, cutShort || b.Stopping())
		} else if !chained {
			return store.ErrNoChange
		}
		if chained {
			b.Watch.Token = token
			if b.Decided() || kept && !b.Active() && !b.Stopping() && f.running == 0 {
				b.Watch.Token = "" // nothing moves until an operator acts; the sweep still looks
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case b.Decided():
		return e.finish(ctx, b)
	case b.Watch.Token == token:
		err = e.watchAgain(ctx, b)
	}
	if b.Stopping() && !seen.Stopping() {
		e.hint(ctx, b, batch.KindReconcile)
	}
	if kept {
		err = errors.Join(err, e.repair(ctx, b, &f, repairs))
	}
	return err
}

// Recount brings the counts of a batch that nobody is running up to date, and decides nothing.
func (e *Engine) Recount(ctx context.Context, seen *batch.Batch) (*batch.Batch, error) {
	if seen.Decided() {
		return seen, nil
	}
	f, _, err := e.survey(ctx, seen, true)
	if err != nil {
		return nil, err
	}
	return e.update(ctx, seen, func(b *batch.Batch) error {
		if b.Decided() || b.Ledger.Surveys != seen.Ledger.Surveys {
			return store.ErrNoChange
		}
		e.post(b, &f, seen.Slicer.Released.Slices)
		return nil
	})
}

// post enters a survey of the slices below seen in the ledger.
func (e *Engine) post(b *batch.Batch, f *findings, seen int) {
	l := &b.Ledger
	handled := l.Done() + l.Rejected()
	l.Surveys++
	l.Seen, l.Open, l.Unsettled = seen, f.open, f.unsettled
	l.Settled.Merge(&f.settled)
	l.LastCommit = max(l.LastCommit, f.lastCommit)
	l.Failure = cmp.Or(l.Failure, f.failure)
	if l.Streak += f.settled.SlicesFailed; f.settled.SlicesDone > 0 {
		l.Streak = 0
	}
	if l.Done()+l.Rejected() > handled || f.settled.SlicesFailed > 0 {
		b.Watch.Progress = e.now()
	}
}

// nextSurvey comes later the more spans there are to read and the longer nothing has changed.
func (e *Engine) nextSurvey(b *batch.Batch, f *findings, urgent bool) batch.Time {
	now := e.now()
	if urgent {
		return now
	}
	soonest := now.Add(min(e.timing.Tick/2+time.Duration(len(f.open))*gapPerSpan, maxSurveyGap))
	quiet := now.Add(min(now.Sub(b.Watch.Progress)/4, maxSurveyGap))
	return max(soonest, earliest(quiet, f.nextDue))
}

// abandon fails a batch whose slices have been deleted from under it. It can be neither counted nor retried.
func (e *Engine) abandon(ctx context.Context, b *batch.Batch, cause error) error {
	b, err := e.update(ctx, b, func(b *batch.Batch) error {
		if b.Decided() {
			return store.ErrNoChange
		}
		b.Ledger.Settled.RejectBytes = 0
		decide(b, batch.Verdict{State: batch.Failed, Reason: clip(cause.Error())})
		return nil
	})
	if err != nil {
		return err
	}
	return e.finish(ctx, b)
}

package engine

import (
	"context"
	"errors"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
)

// restAfter is the number of slices in a row that a lane may fail to finish
// before it rests, rather than throw the whole batch at a downstream that is down.
const restAfter = 3

// lane is one turn of a dedicated lane.
type lane struct {
	*Engine
	n     int
	claim batch.Claim
	pacer *pacer
	// batch is the latest view.
	batch *batch.Batch
	// next is the slice at which the lane's run goes on in its next turn, or zero.
	next int
	// setbacks counts the slices in a row that were left waiting, and rest is the last one's wait.
	setbacks int
	rest     time.Duration
	ran      bool
}

// errTurnOver ends a turn with work left.
var errTurnOver = errors.New("the turn is over")

// workLane takes one turn, and hands the lane on through the queue if there is
// more to do. A lane that finds nothing free ends; the finalizer starts it again.
func (e *Engine) workLane(ctx context.Context, m batch.Message) error {
	b, err := e.viewFor(ctx, m)
	if errors.Is(err, errSuperseded) {
		return e.withdraw(ctx, b, m.N)
	} else if err != nil {
		return err
	}
	length := min(e.timing.Turn+e.claimLength(b), timeLeft(ctx))
	if ctx.Err() != nil || length < e.claimLength(b) {
		return &batch.LaterError{After: e.timing.Tick}
	}
	sure := context.WithoutCancel(ctx)
	l := &lane{Engine: e, n: m.N, claim: e.newClaim(length), batch: b, next: m.Next}
	place, err := e.takePlace(sure, b, m.N, l.claim)
	if err != nil {
		return err
	}
	if place.Claim != l.claim {
		m.Delay = e.timing.Tick
		return e.send(ctx, m)
	}

	l.pacer = newPacer(b, m.N)
	cause := l.pick(ctx)
	if errors.Is(cause, ErrStuck) {
		return cause // the handler still fills the place
	}
	back := errors.Is(cause, errTurnOver) && ctx.Err() == nil
	if m.Next, m.Delay = l.next, 0; l.setbacks >= restAfter {
		m.Delay = min(l.rest, batch.MaxDelay)
	}
	if err := e.leavePlace(sure, b, place, back, m.Delay); err != nil {
		return err
	}
	switch {
	case back:
		return e.send(ctx, m)
	case ctx.Err() != nil:
		return nil
	case cause == nil && l.ran && l.batch.Settings.Lanes <= fewLanes:
		e.hint(ctx, b, batch.KindReconcile) // this may have been the last
	}
	return cause
}

// fewLanes is the most lanes that each wake the finalizer as they end. More would only keep it busy.
const fewLanes = 16

// run attempts one slice, and reports whether it could be claimed.
func (l *lane) run(ctx context.Context, seen *batch.Slice) (ran bool, err error) {
	if err := l.look(ctx); err != nil {
		return false, err
	}
	s, ran, err := l.attempt(ctx, l.batch, seen, l)
	if !ran {
		return false, err
	}
	l.ran = true
	if wait := s.NotBefore.Sub(l.now()); s.State == batch.SliceFailed {
		l.setbacks, l.rest = l.setbacks+1, l.batch.Settings.Backoff.Std()
	} else if s.State == batch.SlicePending && wait > 0 {
		l.setbacks, l.rest = l.setbacks+1, wait
	} else {
		l.setbacks = 0
	}
	if err == nil && l.claimable(s) {
		_, err = l.run(ctx, s) // it yielded before its timeout, and goes straight on
	}
	return true, err
}

// look refreshes the view, and ends the turn unless another slice may start.
func (l *lane) look(ctx context.Context) error {
	b, err := l.view(ctx, l.batch.ID)
	if err != nil {
		return err
	}
	if b.Serial != l.batch.Serial || !wants(b, batch.Message{Kind: batch.KindLane, N: l.n}) {
		return errTurnOver // the next turn makes sure, on a fresh read
	}
	l.batch = b
	l.pacer.follow(b)
	if ctx.Err() != nil || l.setbacks >= restAfter || l.claim.Expires.Sub(l.now()) < l.claimLength(b) {
		return errTurnOver
	}
	return nil
}

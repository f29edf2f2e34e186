package finalizer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/engine/approval"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/store"
)

// stallAlarm is how long a batch may be idle before the metrics count it as stalled.
const stallAlarm = 15 * time.Minute

// Finalizer is safe for concurrent use.
type Finalizer struct {
	Host  *host.Host
	Store *store.Store
	Files *sink.Files
	Jobs  handler.Jobs
	Lanes Lanes
	// Announcer may be nil.
	Announcer host.Announcer
}

// Lanes is what the finalizer asks of package dispatch, where the methods are described.
type Lanes interface {
	MayBeSkipped(*state.Batch) bool
	Arrange(*state.Batch, state.Spans) state.Spans
	Restart(ctx context.Context, b *state.Batch, freed []int, stalled bool) error
	Resend(context.Context, *state.Batch, backend.Message) error
}

// Reconcile compares a batch with its slices, and does whatever follows. It does not
// matter what woke it or how often: a worker, an operator, a dead letter or the sweep.
//
// While a batch moves, one chain of delayed messages keeps it watched. Each
// scan by the chain gives it a new token, which ends any copy that the queue has made.
func (f *Finalizer) Reconcile(ctx context.Context, m backend.Message) error {
	b, err := f.Store.Batch(ctx, m.Batch)
	if err == nil && b.IsFlow() {
		return fault.Acknowledge(f.followFlow(ctx, b))
	}
	if err == nil && b.Waiting() {
		b, err = f.follow(ctx, b)
	}
	if err == nil && b.AwaitsApproval() {
		b, err = f.takeApproval(ctx, b)
	}
	switch {
	case err != nil || b.Closed():
		return fault.Acknowledge(err)
	case b.Decided():
		return errors.Join(fault.Acknowledge(f.end(ctx, b)), f.tellFlow(ctx, b))
	case b.Asks() && !b.Throttle.Question.Announced && !b.InFlow():
		b, err = f.announceQuestion(ctx, b)
		return errors.Join(fault.Acknowledge(err), fault.Acknowledge(f.look(ctx, b, true)))
	case m.Chain != "" && m.Chain != b.Looks.Token:
		return nil
	case m.Chain != "" && f.Host.Clock() < b.Looks.Next:
		if open, err := f.surelyOpen(ctx, b); err != nil {
			return err
		} else if open {
			return f.watchAgain(ctx, b)
		}
	}
	err = f.look(ctx, b, m.Chain != "" || state.NeedsChain(b, f.Host.Now()))
	return errors.Join(fault.Acknowledge(err), f.tellFlow(ctx, b))
}

// announceQuestion tells of a batch that waits for an answer, since nobody may be watching it.
func (f *Finalizer) announceQuestion(ctx context.Context, b *state.Batch) (_ *state.Batch, err error) {
	asked := b.Throttle.Question
	if f.Announcer != nil {
		err = f.Announcer.Announce(ctx, b.Summary())
	}
	if err == nil {
		b, err = f.Store.UpdateBatch(ctx, b, func(b *state.Batch) error { return state.NoteAsked(b, asked) })
	}
	if err == nil {
		f.Host.Log(b).InfoContext(ctx, "batch paused to ask")
	}
	if err == nil && !asked.Approval { // which is routine, and no cause for an alarm
		f.Host.Count(b, host.BatchesStalled, 1)
	}
	return b, err
}

// takeApproval starts a batch whose approval has come. An approver only stores that, and wakes the finalizer.
func (f *Finalizer) takeApproval(ctx context.Context, b *state.Batch) (*state.Batch, error) {
	b, err := approval.Take(ctx, f.Files, b, f.Host.Now())
	if err == nil && state.NeedsSlicer(b) {
		f.Host.Wake(ctx, b, backend.KindCut)
	}
	return b, err
}

// surelyOpen reads the one slice that is likely to settle last. While it has
// not, the batch is not complete, so the end is seen promptly without a scan at every tick.
func (f *Finalizer) surelyOpen(ctx context.Context, b *state.Batch) (bool, error) {
	if len(b.Ledger.Open) == 0 {
		return !b.Slicer.Sealed, nil
	}
	longest := slices.MaxFunc(b.Ledger.Open, func(x, y state.Span) int { return cmp.Compare(x.Len(), y.Len()) })
	s, err := f.Store.Slice(ctx, b.Instance, longest.To-1, backend.Consistent)
	if err != nil {
		return false, err
	}
	state.Reopen(s, b)
	return !s.Settled(), nil
}

// watchAgain sends the chain's next message.
func (f *Finalizer) watchAgain(ctx context.Context, b *state.Batch) error {
	delay := f.Host.Tick
	if state.Idle(b) {
		delay = max(delay, b.Looks.Next.Sub(f.Host.Clock()))
	}
	return f.Host.Send(ctx, backend.Message{Kind: backend.KindReconcile, Batch: b.ID, Chain: b.Looks.Token, Delay: delay})
}

// look scans the batch and acts on what it finds. If chained, it also carries the chain on.
func (f *Finalizer) look(ctx context.Context, seen *state.Batch, chained bool) error {
	began := f.Host.Now()
	scan, err := f.scan(ctx, seen, state.Stalled(seen, f.Host.Stall, began))
	if errors.Is(err, fault.ErrNotFound) {
		return f.abandon(ctx, seen, err)
	} else if err != nil {
		return err
	}
	look := state.Look{
		Scan: scan, Scans: seen.Ledger.Scans, Began: began.Time, Throttle: seen.Throttle, PauseAt: seen.Settings.PauseAt(),
		Tick: f.Host.Tick, Stall: f.Host.Stall, Lag: f.Host.Lag(), Renewal: f.Host.Renewal,
	}
	if chained {
		look.Token = f.Host.Token()
	}
	var repairs state.Repairs
	b, err := f.Store.UpdateBatch(ctx, seen, func(b *state.Batch) (err error) {
		repairs, err = state.EnterLook(b, look, f.Host.Now())
		return err
	})
	switch {
	case err != nil:
		return err
	case b.Decided():
		return f.end(ctx, b)
	case chained && b.Looks.Token == look.Token:
		err = f.watchAgain(ctx, b)
	}
	if b.Stopping() && !seen.Stopping() {
		f.Host.Wake(ctx, b, backend.KindReconcile) // the next scan closes the slices
	}
	if repairs.Counted && b.Active() {
		err = errors.Join(err, f.repair(ctx, b, scan, repairs))
	}
	return err
}

func (f *Finalizer) repair(ctx context.Context, b *state.Batch, scan *state.Scan, r state.Repairs) error {
	if len(scan.Running)+scan.Unsettled.SlicesAsleep == 0 && !b.Unfed() && !b.Throttle.Outage.Lasts() && f.Host.Clock().Sub(b.Looks.Progress) > stallAlarm {
		f.Host.Count(b, host.BatchesStalled, 1)
	}
	if r.Slicer {
		if err := f.Host.Send(ctx, backend.Message{Kind: backend.KindCut, Batch: b.ID}); err != nil {
			return err
		}
	}
	return f.Lanes.Restart(ctx, b, slices.Concat(scan.Freed, r.Offer), r.Slices)
}

func (f *Finalizer) abandon(ctx context.Context, b *state.Batch, cause error) error {
	b, err := f.Store.UpdateBatch(ctx, b, func(b *state.Batch) error { return state.Abandon(b, cause) })
	if err != nil {
		return err
	}
	return f.end(ctx, b)
}

// Recount brings the counts of a batch that nobody is running up to date, and decides nothing.
func (f *Finalizer) Recount(ctx context.Context, seen *state.Batch) (*state.Batch, error) {
	if seen.Decided() {
		return seen, nil
	} else if seen.IsFlow() {
		return f.recountFlow(ctx, seen)
	}
	scan, err := f.scan(ctx, seen, true)
	if err != nil {
		return nil, err
	}
	return f.Store.UpdateBatch(ctx, seen, func(b *state.Batch) error { return state.EnterScan(b, scan, seen.Ledger.Scans, f.Host.Now()) })
}

// DeadLetter takes a message that its queue has given up on.
func (f *Finalizer) DeadLetter(ctx context.Context, m backend.Message) error {
	b, err := f.Store.Batch(ctx, m.Batch)
	if err != nil || b.Closed() {
		return fault.Acknowledge(err)
	}
	f.Host.Count(b, host.DeadLetters, 1)
	f.Host.Log(b).WarnContext(ctx, "dead letter", "kind", m.Kind, "n", m.N)
	if m.Kind == backend.KindReconcile {
		return nil // sending it again could loop for ever; the sweep takes over
	}
	return f.Lanes.Resend(ctx, b, m)
}

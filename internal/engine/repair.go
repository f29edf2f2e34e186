package engine

import (
	"context"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
)

const (
	// nudgeWindow bounds the messages sent again at once.
	nudgeWindow = 2000
	// stallAlarm is how long a batch may be idle before it counts as stalled.
	stallAlarm = 15 * time.Minute
)

// repairs are the messages that a survey sends again. A lost message cannot be
// told from a queued one, so that waits for a stall, and longer each time.
type repairs struct{ slicer, slices bool }

// planRepairs notes the repairs in the batch, so that they are not made again too soon.
func (e *Engine) planRepairs(b *batch.Batch, f *findings) (r repairs) {
	now := e.now()
	if needsSlicer(b) && !e.live(b.Slicer.Claim) && now.Sub(b.Slicer.Called) >= e.stallWait(b, b.Slicer.Called) {
		r.slicer, b.Slicer.Called = true, now
	}
	if b.Active() && b.Settings.Lanes == 0 && f.running == 0 && waiting(b) > 0 && e.nudgeDue(b) {
		r.slices, b.Watch.Nudged = true, now
	}
	return r
}

// stallWait doubles with each repair since the last progress.
func (e *Engine) stallWait(b *batch.Batch, lastRepair batch.Time) time.Duration {
	return min(max(lastRepair.Sub(b.Watch.Progress), e.timing.Stall), maxWait)
}

func (e *Engine) nudgeDue(b *batch.Batch) bool {
	return e.now().Sub(max(b.Watch.Progress, b.Watch.Nudged)) >= e.stallWait(b, b.Watch.Nudged)
}

// waiting counts the slices that could be claimed at the last survey.
func waiting(b *batch.Batch) (n int) {
	for _, span := range b.Ledger.Open {
		if span.Kind != batch.SpanHeld {
			n += span.Len()
		}
	}
	return n
}

func (e *Engine) repair(ctx context.Context, b *batch.Batch, f *findings, r repairs) error {
	if !b.Active() {
		return nil
	}
	if f.running == 0 && e.now().Sub(b.Watch.Progress) > stallAlarm {
		e.count(b, BatchesStalled, 1)
	}
	var messages []batch.Message
	if r.slicer {
		messages = append(messages, batch.Message{Kind: batch.KindCut, Batch: b.ID})
	}
	if b.Settings.Lanes > 0 {
		if err := e.send(ctx, messages...); err != nil || waiting(b) == 0 {
			return err
		}
		return e.wakeLanes(ctx, b, waiting(b))
	}
	// A dead worker's message stays hidden for the queue's visibility timeout, which is far longer.
	resend := f.rescued
	if r.slices {
		resend = firstWaiting(b, nudgeWindow)
		e.log(b).InfoContext(ctx, "no progress; sending messages again", "messages", len(resend))
	}
	for _, n := range resend {
		messages = append(messages, batch.Message{Kind: batch.KindSlice, Batch: b.ID, N: n})
	}
	return e.send(ctx, messages...)
}

func firstWaiting(b *batch.Batch, limit int) (slices []int) {
	for _, span := range b.Ledger.Open {
		for n := span.From; n < span.To && span.Kind != batch.SpanHeld && len(slices) < limit; n++ {
			slices = append(slices, n)
		}
	}
	return slices
}

// DeadLetter takes a message that its queue gave up on. Throttling and locked
// slices use up receives too, so that says nothing about the slice: one that
// is unsettled is sent again. For other messages the finalizer's own repairs do.
func (e *Engine) DeadLetter(ctx context.Context, m batch.Message) error {
	b, err := e.fresh(ctx, m.Batch)
	if err != nil || b.Closed() {
		return acknowledge(err)
	}
	e.count(b, DeadLetters, 1)
	e.log(b).WarnContext(ctx, "dead letter", "kind", m.Kind, "n", m.N)
	if m.Kind == batch.KindReconcile {
		return nil // sending it again could loop for ever; the sweep takes over
	}
	if m.Kind != batch.KindSlice || !wants(b, m) {
		return e.Poke(ctx, b.ID)
	}
	s, err := e.store.Slice(ctx, b.Serial, m.N, batch.Consistent)
	if err != nil {
		return err
	}
	if reopen(s, b); s.Settled() {
		return nil
	}
	m.Delay = min(max(blockedUntil(s).Sub(e.now()), 0), batch.MaxDelay)
	return e.send(ctx, m)
}

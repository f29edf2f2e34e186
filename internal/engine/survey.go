package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slicelane/slicelane/internal/batch"
)

const (
	// A survey reads an unstarted span until it meets lookahead unstarted slices
	// in a row. A batch that seems stalled is read further, in case they were only skipped.
	lookahead        = 16
	stalledLookahead = 2048
	// maxPage bounds the slices read at once, and spansAtOnce the spans.
	maxPage     = 2048
	spansAtOnce = 32
	// maxSpans bounds the ledger. At the bound, spans are worked off from their start.
	maxSpans = 8192
	// surveyTime bounds one survey. The next goes on with what it left.
	surveyTime = 10 * time.Second
)

// findings is what a survey learnt about some of the ledger's open spans.
type findings struct {
	open               batch.Spans
	settled, unsettled batch.Tally
	// running counts the live claims.
	running    int
	lastCommit batch.Time
	// nextDue is when the first claim expires or back-off ends.
	nextDue batch.Time
	// rescued are the slices whose dead holder's claim was taken away.
	rescued []int
	failure string
}

// survey is one reading of the open slices. It takes expired claims away, and closes the slices of a batch that is stopping.
type survey struct {
	*Engine
	batch     *batch.Batch
	lookahead int
	until     batch.Time
	room      atomic.Int64 // spans that may yet be added
	cutShort  atomic.Bool
}

// survey returns the findings for the whole ledger, and whether it ran out of time.
func (e *Engine) survey(ctx context.Context, b *batch.Batch, stalled bool) (f findings, cutShort bool, err error) {
	s := &survey{Engine: e, batch: b, lookahead: lookahead, until: e.now().Add(min(surveyTime, timeLeft(ctx)/2))}
	if b.Settings.Lanes == 0 && stalled {
		s.lookahead = stalledLookahead
	}
	open := openSpans(b)
	s.room.Store(int64(maxSpans - len(open)))

	each := make([]findings, len(open))
	var group errgroup.Group
	group.SetLimit(spansAtOnce)
	for i, span := range open {
		group.Go(func() error { return s.read(ctx, span, &each[i]) })
	}
	if err := group.Wait(); err != nil {
		return f, false, err
	}
	for i := range each {
		f.merge(&each[i])
	}
	if b.Settings.Lanes > 0 {
		f.open = spread(f.open, b.Settings.Lanes)
	}
	return f, s.cutShort.Load(), nil
}

// openSpans returns the ledger's spans with the slices released since.
func openSpans(b *batch.Batch) batch.Spans {
	open, released := slices.Clone(b.Ledger.Open), b.Slicer.Released.Slices
	if n := len(open); n > 0 && open[n-1].To == b.Ledger.Seen && !open[n-1].Begun() {
		open[n-1].To = released
	} else if b.Ledger.Seen < released {
		open = append(open, batch.Span{From: b.Ledger.Seen, To: released})
	}
	return open
}

// read surveys one span. What it does not read stays open.
func (s *survey) read(ctx context.Context, span batch.Span, f *findings) error {
	whole := span.Begun() || s.batch.Stopping()
	unstarted := 0
	for at, size := span.From, lookahead; at < span.To; size = min(size*4, maxPage) {
		if !whole && unstarted >= s.lookahead {
			f.add(batch.Span{From: at, To: span.To})
			return nil
		}
		if s.now() > s.until {
			s.cutShort.Store(true)
			f.add(batch.Span{From: at, To: span.To, Kind: span.Kind})
			return nil
		}
		page, rescued, err := s.page(ctx, at, min(at+size, span.To))
		if err != nil {
			return err
		}
		f.rescued = append(f.rescued, rescued...)
		for _, slice := range page {
			if !s.note(slice, span, f) {
				return nil
			}
			if unstarted++; slice.State != batch.SlicePending || len(slice.Attempts) > 0 {
				unstarted = 0
			}
		}
		at += len(page)
	}
	return nil
}

// page reads slices and stores what has become of them. Each write is
// conditional on the slice as read, so a holder that commits meanwhile wins.
func (s *survey) page(ctx context.Context, from, to int) (page []*batch.Slice, rescued []int, err error) {
	if page, err = s.store.Slices(ctx, s.batch.Serial, from, to, batch.Consistent); err != nil {
		return nil, nil, err
	}
	var writes []*batch.Slice
	for _, slice := range page {
		if slice.Round > s.batch.Round {
			return nil, nil, errSuperseded
		}
		changed := s.age(slice, s.batch)
		if slice.State == batch.SlicePending && s.batch.Stopping() {
			slice.State, slice.Round, changed = batch.SliceClosed, s.batch.Round, true
		}
		if changed {
			writes = append(writes, slice)
		}
	}
	stored, err := s.store.PutSlices(ctx, s.batch.Serial, writes)
	for _, slice := range stored {
		reopen(slice, s.batch)
		if page[slice.N-from] = slice; s.claimable(slice) {
			rescued = append(rescued, slice.N)
		}
	}
	return page, rescued, err
}

// note counts a slice or keeps it open. If the ledger has no room for another
// span, it keeps the whole rest of the span open and returns false.
func (s *survey) note(slice *batch.Slice, span batch.Span, f *findings) bool {
	if n := len(f.open); n > 0 && s.room.Load() <= 0 && f.open[n-1].To == slice.N {
		last := &f.open[n-1]
		if last.To = span.To; last.Kind == batch.SpanFree {
			last.Kind = batch.SpanDue
		}
		return false
	}
	if slice.Settled() {
		f.settled.Add(slice)
		if slice.State == batch.SliceDone {
			f.lastCommit = max(f.lastCommit, slice.Last().Ended)
		} else if slice.State == batch.SliceFailed && f.failure == "" {
			f.failure = fmt.Sprintf("slice %d: %s", slice.N, firstLine(lastError(slice)))
		}
		return true
	}
	one := batch.Span{From: slice.N, To: slice.N + 1}
	switch {
	case !s.claimable(slice):
		one.Kind = batch.SpanHeld
		f.nextDue = earliest(f.nextDue, blockedUntil(slice))
		if slice.State == batch.SliceRunning {
			f.running++
		}
	case len(slice.Attempts) > 0:
		one.Kind = batch.SpanDue
	}
	f.unsettled.Add(slice)
	if len(f.open) > 0 && !f.extends(one) {
		s.room.Add(-1)
	}
	f.add(one)
	return true
}

func (f *findings) extends(span batch.Span) bool {
	n := len(f.open)
	return n > 0 && f.open[n-1].To == span.From && f.open[n-1].Kind == span.Kind
}

func (f *findings) add(span batch.Span) {
	if span.Kind == batch.SpanAhead {
		span.Kind = batch.SpanFree
	}
	if f.extends(span) {
		f.open[len(f.open)-1].To = span.To
	} else {
		f.open = append(f.open, span)
	}
}

// merge appends the findings for the next span. Unstarted spans stay apart, because a lane may have entered at any start.
func (f *findings) merge(next *findings) {
	for _, span := range next.open {
		if span.Begun() {
			f.add(span)
		} else {
			f.open = append(f.open, span)
		}
	}
	f.settled.Merge(&next.settled)
	f.unsettled.Merge(&next.unsettled)
	f.running += next.running
	f.lastCommit = max(f.lastCommit, next.lastCommit)
	f.nextDue = earliest(f.nextDue, next.nextDue)
	f.rescued = append(f.rescued, next.rescued...)
	f.failure = cmp.Or(f.failure, next.failure)
}

// earliest returns the earlier of two times that may be unset.
func earliest(a, b batch.Time) batch.Time {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

package finalizer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/store"
)

const (
	// A scan reads an unstarted span until it meets lookahead unstarted slices in a row.
	// A batch that seems stalled is read further, in case they were only skipped.
	lookahead        = 16
	stalledLookahead = 2048
	// atOnce bounds the spans, or the parts, that are read side by side.
	atOnce = 32
	// scanTime bounds one scan. The next goes on with what it left.
	scanTime = 10 * time.Second
)

// scanner makes one reading of a batch's open slices. There is no counter that workers
// share, so this is how progress is known. On its way it takes expired leases away,
// and closes the slices of a batch that is stopping.
type scanner struct {
	*Finalizer
	batch     *state.Batch
	lookahead int
	until     clock.Time
	room      atomic.Int64 // spans that may yet be added to the ledger
}

func (f *Finalizer) scan(ctx context.Context, b *state.Batch, stalled bool) (*state.Scan, error) {
	s := &scanner{Finalizer: f, batch: b, lookahead: lookahead, until: f.Host.Clock().Add(min(scanTime, host.TimeLeft(ctx)/2))}
	if stalled && f.Lanes.MayBeSkipped(b) || b.Throttle.Narrowing.Active { // no running slice may be missed then
		s.lookahead = stalledLookahead
	}
	open := b.OpenSpans()
	s.room.Store(int64(state.MaxSpans - len(open)))

	each := make([]findings, len(open))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, span := range open {
		group.Go(func() error { return s.read(ctx, span, &each[i]) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	all := findings{state.Scan{Seen: b.Slicer.Released.Slices}}
	for i := range each {
		all.merge(&each[i])
	}
	all.Open = f.Lanes.Arrange(b, all.Open)
	return &all.Scan, nil
}

// read scans one span. What it does not read stays open.
func (s *scanner) read(ctx context.Context, span state.Span, found *findings) error {
	whole := span.Begun() || s.batch.Stopping()
	unstarted := 0
	for at, size := span.From, lookahead; at < span.To; size = min(size*4, store.MaxPage) {
		if !whole && unstarted >= s.lookahead {
			found.add(state.Span{From: at, To: span.To})
			return nil
		}
		found.CutShort = s.Host.Clock() > s.until
		if found.CutShort {
			found.add(state.Span{From: at, To: span.To, Kind: span.Kind})
			return nil
		}
		page, freed, err := s.page(ctx, at, min(at+size, span.To))
		if err != nil {
			return err
		}
		found.Freed = append(found.Freed, freed...)
		for _, slice := range page {
			if !s.note(slice, span, found) {
				return nil
			}
			unstarted++
			if slice.State != state.SlicePending || len(slice.Attempts) > 0 {
				unstarted = 0
			}
		}
		at += len(page)
	}
	return nil
}

// page reads slices and stores what has become of them. Each write is
// conditional on the slice as it was read, so a worker that commits meanwhile wins.
func (s *scanner) page(ctx context.Context, from, to int) (page []*state.Slice, freed []int, err error) {
	b := s.batch
	if page, err = s.Store.Slices(ctx, b.Instance, from, to, backend.Consistent); err != nil {
		return nil, nil, err
	}
	damage, err := s.checkParts(ctx, page)
	if err != nil {
		return nil, nil, err
	}
	var writes []*state.Slice
	now := s.Host.Now()
	for i, slice := range page {
		if slice.Round > b.Round {
			return nil, nil, fault.ErrSuperseded
		}
		changed := state.CatchUp(slice, b, now)
		if damage[i] != nil {
			state.LoseResults(slice, b, damage[i], s.Jobs.Repeatable(b), now)
			changed = true
		}
		closed := state.CloseSlice(slice, b)
		if closed || changed {
			writes = append(writes, slice)
		}
	}
	stored, err := s.Store.PutSlices(ctx, b.Instance, writes)
	if err != nil {
		return nil, nil, err
	}
	for _, slice := range stored {
		state.Reopen(slice, b)
		page[slice.N-from] = slice
		if slice.Claimable(s.Host.Clock()) {
			freed = append(freed, slice.N)
		}
	}
	return page, freed, s.fence(ctx, page)
}

// fence brings the counts of slices whose worker has died up to date with their logs.
func (s *scanner) fence(ctx context.Context, page []*state.Slice) error {
	var group errgroup.Group
	group.SetLimit(atOnce / 4)
	for i, slice := range page {
		if slice.State != state.SlicePending || slice.Log.Unfenced == 0 {
			continue
		}
		group.Go(func() (err error) {
			page[i], err = s.Files.Logs.Fence(ctx, s.batch, slice, s.Host.Clock())
			return err
		})
	}
	return group.Wait()
}

// checkParts returns what is wrong with the parts of each slice that is done. It looks only once a join has met one that is damaged.
func (s *scanner) checkParts(ctx context.Context, page []*state.Slice) ([]error, error) {
	damage := make([]error, len(page))
	if s.batch.Ledger.Rechecks == 0 {
		return damage, nil
	}
	var group errgroup.Group
	group.SetLimit(atOnce / 4) // each holds a whole part in memory
	for i, slice := range page {
		if slice.State != state.SliceDone {
			continue
		}
		group.Go(func() error {
			err := s.Files.Check(ctx, s.batch, slice)
			if errors.Is(err, fault.ErrDamaged) {
				damage[i], err = err, nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil || errors.Join(damage...) == nil {
		return damage, err
	}
	// This scan may be late, and the parts missing only because another has ended the batch and cleaned up.
	latest, err := s.Store.Batch(ctx, s.batch.ID)
	if err == nil && (latest.Decided() || latest.Instance != s.batch.Instance || latest.Round != s.batch.Round) {
		err = fault.ErrSuperseded
	}
	return damage, err
}

// note counts a slice or keeps it open. If the ledger has no room for another
// span, it keeps the whole rest of the span open and returns false.
func (s *scanner) note(slice *state.Slice, span state.Span, found *findings) bool {
	if n := len(found.Open); n > 0 && s.room.Load() <= 0 && found.Open[n-1].To == slice.N {
		last := &found.Open[n-1]
		found.Runnable = found.Runnable || !state.PastPause(slice, s.batch)
		found.Hopeful, found.Untried, last.To = true, true, span.To
		if last.Kind == state.SpanFree {
			last.Kind = state.SpanDue
		}
		return false
	}
	if slice.BelowRate {
		found.BelowRate++
	} else if slice.Counts.Done > 0 {
		found.AtRate++
	}
	if slice.TableHeld {
		found.TableHeld++
	} else if slice.Counts.Done > 0 {
		found.NotTableHeld++
	}
	found.addSigns(slice.Signs, slice.LastError())
	found.LastCommit = max(found.LastCommit, slice.Signs.Success.Ended)
	if slice.Settled() {
		found.Settled.Add(slice)
		if slice.State == state.SliceDone {
			found.LastCommit = max(found.LastCommit, slice.Last().Ended)
		} else if slice.State == state.SliceFailed && found.Failure == "" {
			found.Failure = fmt.Sprintf("slice %d: %s", slice.N, fault.Headline(cmp.Or(slice.Blame, slice.LastError())))
		}
		return true
	}
	one := state.Span{From: slice.N, To: slice.N + 1}
	switch {
	case !slice.Claimable(s.Host.Clock()):
		one.Kind = state.SpanBusy
		found.NextDue = clock.Earliest(found.NextDue, slice.BlockedUntil())
		if slice.State == state.SliceRunning {
			found.Running = append(found.Running, slice.Last().Lane)
		}
	case len(slice.Attempts) > 0:
		one.Kind = state.SpanDue
	}
	found.Unsettled.Add(slice)
	runnable := !state.PastPause(slice, s.batch)
	found.Runnable = found.Runnable || runnable
	found.Hopeful = found.Hopeful || runnable && slice.Undecided == 0
	found.Untried = found.Untried || !slice.Signs.AllFailed
	found.Undecided = max(found.Undecided, slice.Undecided)
	if len(found.Open) > 0 && !found.extends(one) {
		s.room.Add(-1)
	}
	found.add(one)
	return true
}

// findings is a scan of some of the spans.
type findings struct{ state.Scan }

func (f *findings) addSigns(signs state.Signs, lastError string) {
	f.Signs.Add(signs)
	if len(signs.Failures) > 0 {
		f.LastError = lastError
	}
}

func (f *findings) extends(span state.Span) bool {
	n := len(f.Open)
	return n > 0 && f.Open[n-1].To == span.From && f.Open[n-1].Kind == span.Kind
}

func (f *findings) add(span state.Span) {
	if span.Kind == state.SpanAhead {
		span.Kind = state.SpanFree
	}
	if f.extends(span) {
		f.Open[len(f.Open)-1].To = span.To
	} else {
		f.Open = append(f.Open, span)
	}
}

// merge appends the findings for the next span. Unstarted spans stay apart, because a lane may have entered at any start.
func (f *findings) merge(next *findings) {
	for _, span := range next.Open {
		if span.Begun() {
			f.add(span)
		} else {
			f.Open = append(f.Open, span)
		}
	}
	f.Settled.Merge(&next.Settled)
	f.Unsettled.Merge(&next.Unsettled)
	f.Running = append(f.Running, next.Running...)
	f.BelowRate, f.AtRate = f.BelowRate+next.BelowRate, f.AtRate+next.AtRate
	f.TableHeld, f.NotTableHeld = f.TableHeld+next.TableHeld, f.NotTableHeld+next.NotTableHeld
	f.LastCommit = max(f.LastCommit, next.LastCommit)
	f.NextDue = clock.Earliest(f.NextDue, next.NextDue)
	f.Freed = append(f.Freed, next.Freed...)
	f.Failure = cmp.Or(f.Failure, next.Failure)
	f.CutShort, f.Runnable = f.CutShort || next.CutShort, f.Runnable || next.Runnable
	f.Hopeful, f.Untried = f.Hopeful || next.Hopeful, f.Untried || next.Untried
	f.Undecided = max(f.Undecided, next.Undecided)
	f.addSigns(next.Signs, next.LastError)
}

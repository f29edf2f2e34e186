package ui

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/state"
)

const (
	// One refresh reads up to runsAtOnce runs of slices at a time, and
	// slicesARefresh in all, so that a large batch appears while it is being read.
	slicesARefresh = 16384
	longestRun     = 256
	runsAtOnce     = 8
	// The log of a slice with one attempt is read only if that took longAttempt or more. If it is an object, the batch must
	// also have no more than fewSlices, beyond which one slice is too small a part of the charts to be worth a request.
	longAttempt = 2 * time.Second
	fewSlices   = 2048
	// errorRunes is how much of its error an attempt keeps for its bar.
	errorRunes = 160
)

// mirror is a copy of one batch's attempts. It follows the ledger: after a
// scan it reads the slices that have settled since the last one and those
// that are under way. It never reads a settled slice twice, or an unstarted one.
type mirror struct {
	round, scans int
	traces       []trace
	// unread is what is left to read of that scan.
	unread state.Spans

	attempts []*attempt
	changed  bool
	errors   control.ErrorGroups
}

// trace is what the mirror knows of one slice.
type trace struct {
	last *attempt
	// stretches has the times of handled records, and has them from the log for logged of those.
	stretches       []stretch
	handled, logged int
	failed          bool // an attempt has ended in an error
	done            bool
	// errors counts those that have been read, and failures is the slice's own count of them at that time.
	errors, failures int
	// settled is the round in which the ledger had settled the slice when it was read.
	settled int
}

// attempt is a state.Attempt with what the charts need.
type attempt struct {
	state.Attempt
	slice int
	// reported is the time of its latest outcome that is known.
	reported clock.Time
	// repeats says that an earlier attempt at the slice failed.
	repeats bool
	row     int
}

func (m *mirror) refresh(ctx context.Context, e *control.Control, b *state.Batch) error {
	if b.Round != m.round || len(m.unread) == 0 && b.Ledger.Scans != m.scans {
		m.plan(b)
	}
	runs := 0
	for total := 0; runs < len(m.unread) && total < slicesARefresh; runs++ {
		total += m.unread[runs].Len()
	}
	pages := make([]page, runs)
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(runsAtOnce)
	for i, run := range m.unread[:runs] {
		group.Go(func() (err error) {
			pages[i], err = m.read(reading, e, b, run)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, page := range pages {
		for _, failure := range page.errors {
			m.errors.Add(failure)
			m.traces[failure.Slice].errors++
		}
		for _, s := range page.slices {
			m.note(s)
			m.noteOutcomes(s, page.stretches[s.N], e.Host.Clock())
			if !m.unread[i].Begun() {
				m.traces[s.N].settled = m.round
			}
		}
	}
	m.unread = m.unread[runs:]
	return nil
}

// plan lists the runs of slices that may have moved. A run that is still open has its span's kind.
func (m *mirror) plan(b *state.Batch) {
	m.round, m.scans, m.unread = b.Round, b.Ledger.Scans, nil
	m.traces = append(m.traces, make([]trace, max(b.Ledger.Seen-len(m.traces), 0))...)
	at := 0
	for _, span := range b.Ledger.Open {
		m.want(state.Span{From: at, To: span.From})
		at = span.To
		if span.Begun() {
			m.want(span)
		}
	}
	m.want(state.Span{From: at, To: b.Ledger.Seen})
}

func (m *mirror) want(span state.Span) {
	for n := span.From; n < span.To; n++ {
		if t := m.traces[n]; t.done || t.settled == m.round {
			continue
		}
		if last := len(m.unread) - 1; n > span.From && last >= 0 && m.unread[last].To == n && m.unread[last].Len() < longestRun {
			m.unread[last].To++
		} else {
			m.unread = append(m.unread, state.Span{From: n, To: n + 1, Kind: span.Kind})
		}
	}
}

// page is a run of slices, each with at least the attempts whose end the mirror has not seen, and their new errors.
type page struct {
	slices []*state.Slice
	errors []control.AttemptError
	// stretches holds those of the slices whose logs were read.
	stretches map[int][]stretch
}

func (m *mirror) read(ctx context.Context, e *control.Control, b *state.Batch, run state.Span) (p page, _ error) {
	p.stretches = map[int][]stretch{}
	for s, err := range e.Slices(ctx, b, run.From, run.To) {
		if err == nil && len(s.Attempts) > 0 && s.Attempts[0].N > m.traces[s.N].ended()+1 {
			s.Attempts, err = e.Attempts(ctx, b, s)
		}
		if err != nil {
			return p, err
		}
		failures, err := m.newErrors(ctx, e, b, s)
		if err != nil {
			return p, err
		}
		if m.needsLog(b, s) {
			logged, err := e.OutcomeTimes(ctx, b, s)
			if err != nil {
				return p, err
			}
			p.stretches[s.N] = stretchesIn(logged, s.Attempts)
		}
		p.errors = append(p.errors, failures...)
		p.slices = append(p.slices, s)
	}
	return p, nil
}

// needsLog reports a slice whose item says too little of when its outcomes came. That is asked once for each attempt that ends.
func (m *mirror) needsLog(b *state.Batch, s *state.Slice) bool {
	t, last := &m.traces[s.N], s.Last()
	ended := last.N
	if last.Result == "" {
		ended--
	}
	if ended <= t.ended() || s.Counts.Handled() <= t.logged {
		return false
	}
	isCheap := s.Log.Inline != nil || b.Slicer.Written.Slices <= fewSlices
	return last.N > 1 || isCheap && last.Ended.Sub(last.Started) >= longAttempt
}

// newErrors returns those that a slice has met since the mirror last read it, also in an attempt that still runs.
func (m *mirror) newErrors(ctx context.Context, e *control.Control, b *state.Batch, s *state.Slice) (fresh []control.AttemptError, _ error) {
	t := &m.traces[s.N]
	hasEndedBadly := func(a state.Attempt) bool { return a.N > t.ended() && a.Result != "" && a.Error != "" }
	if s.Counts.Failures <= t.failures && !slices.ContainsFunc(s.Attempts, hasEndedBadly) {
		return nil, nil
	}
	all, err := e.SliceErrors(ctx, b, s)
	for _, failure := range all[min(t.errors, len(all)):] {
		failure.Fate = "" // it may yet change, and the mirror reads each error once
		fresh = append(fresh, failure)
	}
	return fresh, err
}

// ended is the number of attempts that are known to have ended.
func (t *trace) ended() int {
	switch {
	case t.last == nil:
		return 0
	case t.last.Result == "":
		return t.last.N - 1
	}
	return t.last.N
}

// note enters what is new about a slice.
func (m *mirror) note(s *state.Slice) {
	t := &m.traces[s.N]
	for _, a := range s.Attempts {
		if a.N <= t.ended() {
			continue
		}
		if t.last == nil || t.last.N != a.N {
			t.last = &attempt{slice: s.N, repeats: t.failed}
			m.attempts = append(m.attempts, t.last)
		} else if a.Result == "" {
			continue
		}
		t.last.Attempt, m.changed = a, true
		if a.Error != "" {
			t.last.Error, t.failed = clip(a.Error, errorRunes), true
		}
	}
	t.done, t.failures = s.State == state.SliceDone, s.Counts.Failures
}

// noteOutcomes enters when a slice's records got theirs. logged is what its log has said, if that was read.
func (m *mirror) noteOutcomes(s *state.Slice, logged []stretch, now clock.Time) {
	t := &m.traces[s.N]
	if t.last == nil {
		return
	}
	before := t.handled
	if logged != nil {
		t.stretches, t.handled = logged, 0
		for _, one := range logged {
			t.handled += one.records
		}
		t.logged, t.last.reported = t.handled, logged[len(logged)-1].to
	}
	if more := s.Counts.Handled() - t.handled; more > 0 {
		latest := latestStretch(s, more, t.last.reported, now)
		t.stretches = append(t.stretches, latest)
		t.handled, t.last.reported = s.Counts.Handled(), latest.to
	}
	if t.done && logged == nil {
		t.stretches = coarsen(t.stretches)
	}
	m.changed = m.changed || t.handled != before
}

// backlog is the number of slices that are still to be read.
func (m *mirror) backlog() (n int) {
	for _, run := range m.unread {
		n += run.Len()
	}
	return n
}

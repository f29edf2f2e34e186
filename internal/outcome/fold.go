package outcome

import (
	"iter"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/state"
)

// Fold is the state of a slice's records after some entries. It depends on nothing but those and their order.
type Fold struct {
	records []record
	// troubles is nil until a record has one.
	troubles []*Trouble

	Counts state.Counts
	// Attempt is the latest that has written an entry, and CutOff the latest that is known to have been cut off.
	Attempt, CutOff int
	// BusyUntil is when the downstream may be called again.
	BusyUntil clock.Time
	// Success has the latest times of the calls that succeeded.
	Success state.Call
}

type record struct {
	outcome Kind
	// starting says that its call has been announced, with the flags announced.
	starting       bool
	announced      Flags
	acted, inDoubt bool
	reused         bool
}

// NewFold returns the state of a slice whose log is empty.
func NewFold(records int) Fold { return Fold{records: make([]record, records)} }

// Apply takes in the next entry.
func (f *Fold) Apply(e *Entry) {
	f.Attempt = max(f.Attempt, e.Attempt)
	switch e.Kind {
	case Starting:
		f.announce(e.Range, true, e.Flags)
	case Withdrawn:
		f.announce(e.Range, false, 0)
	case Done, Rejected, Skipped:
		f.conclude(e)
	case Crashed:
		f.CutOff = e.Attempt
		f.addTrouble(e)
	case Failed:
		f.Counts.Failures++
		f.addTrouble(e)
	case Waiting, GivenUp, Doubted:
		f.addTrouble(e)
	case Handed:
		f.hand(e)
	case Voided:
		f.void(e)
	case Spent:
		f.Counts.Wasted = f.Counts.Wasted.Plus(e.Totals)
	}
}

func (f *Fold) announce(some Range, starting bool, flags Flags) {
	for i := some.From; i < some.To; i++ {
		r := &f.records[i]
		r.starting, r.announced = starting && r.outcome == 0, flags
	}
}

func (f *Fold) conclude(e *Entry) {
	acted := e.Kind == Done || e.Is(Acted)
	for i := e.From; i < e.To; i++ {
		if f.Token(i) != nil {
			f.Counts.Waiting--
		}
		r := &f.records[i]
		r.outcome, r.starting, r.acted, r.reused = e.Kind, false, r.acted || acted, e.Is(Reused)
		if r.inDoubt && e.Is(Transacted) {
			r.inDoubt = false
			f.Counts.InDoubt--
		}
	}
	switch {
	case e.Kind == Rejected:
		f.Counts.Rejected += e.Len()
		f.Counts.RejectBytes += int64(len(e.Data))
	case e.Kind == Skipped:
		f.Counts.Done += e.Len()
		f.Counts.Skipped += e.Len()
	case e.Is(Reused):
		f.Counts.Done += e.Len()
		f.Counts.Reused += e.Len()
	default:
		f.Counts.Done += e.Len()
		f.Success = f.Success.Latest(e.Call)
	}
	if e.Kind != Rejected && e.Version > 1 {
		f.Counts.ByLaterVersion = f.Counts.ByLaterVersion.Plus(state.VersionCounts{e.Version: int64(e.Len())})
	}
	f.Counts.Totals = f.Counts.Totals.Plus(e.Totals)
	for _, y := range e.Yields {
		f.Counts.Outputs += y.Total()
	}
}

// hand takes the call for a success, since the downstream has answered it.
func (f *Fold) hand(e *Entry) {
	for i := e.From; i < e.To; i++ {
		if f.records[i].outcome == 0 && f.Token(i) == nil {
			f.Counts.Waiting++
		}
	}
	f.Success = f.Success.Latest(e.Call)
	f.addTrouble(e)
}

// addTrouble gives the entry's records a new trouble. Those that have shared one go on to share the next.
func (f *Fold) addTrouble(e *Entry) {
	if f.troubles == nil {
		f.troubles = make([]*Trouble, len(f.records))
	}
	if e.Is(Busy) {
		f.BusyUntil = max(f.BusyUntil, e.Due)
	}
	var before, after *Trouble
	for i := e.From; i < e.To; i++ {
		r := &f.records[i]
		if r.outcome != 0 {
			continue
		}
		if after == nil || f.troubles[i] != before {
			before, after = f.troubles[i], f.troubles[i].with(e)
		}
		f.troubles[i], r.starting = after, r.starting && e.Kind == Doubted
		if e.Result == state.Lost && !r.inDoubt {
			r.inDoubt = true
			f.Counts.InDoubt++
		}
	}
}

// void keeps only what is still true: that the job has acted, or may have.
func (f *Fold) void(e *Entry) {
	for i, r := range f.records {
		f.records[i] = record{acted: r.acted, inDoubt: r.inDoubt}
	}
	was := f.Counts
	f.Counts = state.Counts{InDoubt: was.InDoubt, Failures: was.Failures, Wasted: was.Wasted.Plus(was.Totals)}
	f.troubles = nil
	if e.Text != "" {
		f.addTrouble(e)
	}
}

// Len is the number of records.
func (f *Fold) Len() int { return len(f.records) }

// Complete reports whether every record has an outcome.
func (f *Fold) Complete() bool { return f.Counts.Handled() == len(f.records) }

// Outcome returns a record's, or 0 if it has none yet.
func (f *Fold) Outcome(i int) Kind { return f.records[i].outcome }

// Acted reports whether the job has done a record, whatever became of the result.
func (f *Fold) Acted(i int) bool { return f.records[i].acted }

// Reused reports whether a record has its outcome from another's call.
func (f *Fold) Reused(i int) bool { return f.records[i].reused }

// InDoubt reports whether a call may have been made for a record, and left no trace.
func (f *Fold) InDoubt(i int) bool { return f.records[i].inDoubt }

// IsStarting reports whether a record's call has been announced, and has not ended.
func (f *Fold) IsStarting(i int) bool { return f.records[i].starting }

// Trouble returns what has kept a record from having an outcome, or nil.
func (f *Fold) Trouble(i int) *Trouble {
	if f.troubles == nil {
		return nil
	}
	return f.troubles[i]
}

// Ranges yields the longest ranges, within some records, in which each is wanted.
func Ranges(within Range, wanted func(i int) bool) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		for at := within.From; at < within.To; at++ {
			from := at
			for at < within.To && wanted(at) {
				at++
			}
			if at > from && !yield(Range{from, at}) {
				return
			}
		}
	}
}

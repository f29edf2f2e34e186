package outcome

import (
	"slices"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/state"
)

// Range is the records from From up to, but not including, To. They are indexes among those of one slice.
type Range struct{ From, To int }

// One is the range of one record.
func One(record int) Range { return Range{record, record + 1} }

// Len is the number of records.
func (r Range) Len() int { return r.To - r.From }

// Has reports whether a record is among them.
func (r Range) Has(record int) bool { return r.From <= record && record < r.To }

// Kind is what has happened. The numbers are stored.
type Kind uint8

// The kinds of entry. Done, Rejected and Skipped are outcomes, after which a record is not called again.
const (
	// Starting announces calls. Each is announced before it starts, so a crash can cut off no other.
	Starting Kind = iota + 1
	// Withdrawn takes that back, for calls that have not started after all.
	Withdrawn
	Done
	Rejected
	Skipped
	// Failed is a call's error. Without records, it is one that kept any call from being made.
	Failed
	// Waiting is a call that did not act, and is to be made again.
	Waiting
	// Crashed says that an attempt was cut off while these records were starting. It may name none.
	Crashed
	// GivenUp says that records have failed their slice, by running out of attempts.
	GivenUp
	// Voided takes back all of the slice's outcomes, because their results have been damaged.
	Voided
	// Doubted says that these records may have had calls which the log lacks: segments before it are
	// lost, or an earlier batch has left them in doubt. With a text, the operator decides about them.
	Doubted
	// Spent has the totals of a call that gave no result. It names no records.
	Spent
	// Handed is a call that has handed its records to a service which answers later. Its text is the token.
	Handed
)

// IsOutcome reports whether the kind is one.
func (k Kind) IsOutcome() bool { return k == Done || k == Rejected || k == Skipped }

// Entry is one event of one call. Calls that follow each other with the same outcome share an entry.
type Entry struct {
	Kind Kind
	Range
	Flags
	Origin
	// Call has the times of the entry's last call.
	state.Call
	// Text is the error of a failure, or the batch that had done a record which is skipped or reused.
	Text string
	// Result says how a call has failed.
	Result state.Result
	// Due is when records that are waiting may be called.
	Due clock.Time

	// Data is JSON Lines: the outputs of records that are done, or the rejects.
	Data   []byte
	Totals state.Totals
	// Stamps has, under --reuse, one for each record that is done or skipped. See AppendStamp.
	Stamps []byte
	// Yields says which records the outputs in Data are of.
	Yields []Yield
}

// Origin says who has written an entry.
type Origin struct {
	Attempt, Round int
	// Version is the place of the job's version in the batch's Versions, from 1, or 0 if that is not known.
	Version int
}

// Flags qualify an entry. The numbers are stored.
type Flags uint16

// The flags.
const (
	// Acted marks a reject whose call was made, and gave a result that cannot be stored.
	Acted Flags = 1 << iota
	// Transacted marks an outcome that was committed together with its call's writes, so no earlier call can have made those.
	Transacted
	// Free marks a failure that uses no attempt.
	Free
	// Alone marks records that run one call at a time, so that a crash or a refused commit can be blamed on one.
	Alone
	// Piece marks the failure of some records of a per-slice call. It is another call, with attempts of its own.
	Piece
	// Expected marks a failure that is no sign of an outage: its record is known to be bad
	// from an earlier round or batch, the job has just answered many calls with rejects, or no call has failed.
	Expected
	// Busy marks a wait that holds back the whole slice.
	Busy
	// Reused marks an outcome that was taken from another record's call.
	Reused
	// Renewed marks such a one to which the index now leads, so that it is kept for as long as this batch.
	Renewed
)

// Is reports whether any of some flags is set.
func (f Flags) Is(some Flags) bool { return f&some != 0 }

// continues reports whether next is the same outcome for the records that follow.
func (e *Entry) continues(next *Entry) bool {
	return e.To == next.From && e.Kind == next.Kind && e.Kind.IsOutcome() &&
		e.Flags == next.Flags && e.Origin == next.Origin && e.Text == next.Text
}

// Append adds an entry to a list, as part of the last if it continues that.
// The entry's data, stamps and totals must not be used again, unless they are borrowed: those are copied.
func Append(list []Entry, e *Entry, borrowed bool) []Entry {
	if n := len(list); n > 0 && list[n-1].continues(e) {
		last := &list[n-1]
		last.To, last.Call = e.To, last.Latest(e.Call)
		last.Data, last.Stamps = append(last.Data, e.Data...), append(last.Stamps, e.Stamps...)
		last.Totals.Add(e.Totals)
		for _, y := range e.Yields {
			last.Yields = AppendYield(last.Yields, y)
		}
		return list
	}
	list = append(list, *e)
	last := &list[len(list)-1]
	last.Yields = slices.Clone(e.Yields)
	if borrowed {
		last.Data, last.Stamps, last.Totals = append([]byte(nil), e.Data...), append([]byte(nil), e.Stamps...), nil
		last.Totals.Add(e.Totals)
	}
	return list
}

package worker

import (
	"context"
	"slices"
	"time"

	"github.com/slicelane/slicelane/internal/state"
)

// --once and --reuse share one index, which leads from an ID or a key to a record in a slice's log.

// reserveTries bounds the writes for one ID. If others keep coming first, it is busy.
const reserveTries = 3

// recalled is what the index says of an ID. If that is done, by is its reservation and in the slice of that.
type recalled struct {
	state.Recalled
	by *state.Reservation
	in *owner
}

// policy says what counts of the log that a stored reservation leads to.
type policy func(mine, stored *state.Reservation, in *owner) state.Remembered

// timedFirst is how many IDs are taken to see how fast the table is. That may not last, so the number only grows by steps.
const timedFirst, fastestGrowth = 32, 8

var busy = []recalled{{Recalled: state.Recalled{Busy: true}}}

// reserve takes IDs in the table. If that is throttled, it leaves half of the attempt's time for the calls, and counts the IDs that it has not got to as busy.
func (s *session) reserve(ctx context.Context, wanted []*state.Reservation, likelyNew bool, counts policy) (found []recalled, _ error) {
	began, allowed := time.Now(), s.gate.timeToStart(&request{})/2
	for n := timedFirst; n >= timedFirst && len(found) < len(wanted); {
		left := wanted[len(found):]
		more, err := s.reserveAll(ctx, left[:min(n, len(left))], likelyNew, counts)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
		took := time.Since(began)
		each := max(took/time.Duration(len(found)), time.Microsecond)
		n = int(min((allowed-took)/each, time.Duration(fastestGrowth*len(found))))
	}
	return append(found, slices.Repeat(busy, len(wanted)-len(found))...), nil
}

// reserveAll writes before it reads if the IDs are likely to be new, and otherwise not, since a write that is refused costs more than a read.
func (a *attempt) reserveAll(ctx context.Context, wanted []*state.Reservation, likelyNew bool, counts policy) (found []recalled, err error) {
	found = slices.Repeat(busy, len(wanted))
	place, names := make(map[*state.Reservation]int, len(wanted)), make([]string, len(wanted))
	for i, r := range wanted {
		place[r], names[i] = i, r.ID
	}
	stored := make([]*state.Reservation, len(wanted))
	if !likelyNew {
		stored, err = a.store.Reservations(ctx, names...)
	}
	for try := 0; err == nil && len(wanted) > 0; try++ {
		var asked, theirs []*state.Reservation
		for i, mine := range wanted {
			if stored[i] == mine {
				found[place[mine]].Busy = false
			} else {
				asked, theirs = append(asked, mine), append(theirs, stored[i])
			}
		}
		var owners map[sliceName]*owner // each is read after all these reservations were
		if owners, err = a.ownersOf(ctx, theirs); err != nil {
			return nil, err
		}
		wanted = nil
		for i, mine := range asked {
			is := a.askIndex(mine, theirs[i], owners, counts)
			if is.Busy || is.Kept || is.DoneBy != "" || is.DisputedBy != "" {
				found[place[mine]] = is
			} else if try < reserveTries {
				found[place[mine]].DoubtedBy = is.DoubtedBy
				wanted = append(wanted, mine)
			}
		}
		stored, err = a.store.Reserve(ctx, wanted)
	}
	return found, err
}

// askIndex says whether mine may take the place of a reservation, which may be nil, and readies it for that.
func (a *attempt) askIndex(mine, stored *state.Reservation, owners map[sliceName]*owner, counts policy) recalled {
	if stored == nil {
		mine.Version = 0
		return recalled{}
	}
	mine.Version = stored.Version
	in := owners[nameOf(stored)]
	var log state.Remembered
	if in.Slice != nil {
		log = counts(mine, stored, in)
	}
	return recalled{state.Recall(mine, stored, in.Slice, log, a.host.Now()), stored, in}
}

// reservation returns the attempt's for a record.
func (s *session) reservation(id string, record int, life time.Duration) *state.Reservation {
	return &state.Reservation{
		ID: id, Expires: s.host.Clock().Add(s.host.AttemptLength(s.batch) + life),
		Batch: s.batch.ID, Instance: s.batch.Instance, Slice: s.work.Slice, Attempt: s.work.Attempt, Index: record,
	}
}

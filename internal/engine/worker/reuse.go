package worker

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/state"
)

// Under --reuse, each group that is due gets an earlier result, or the attempt reserves its key and calls it.
// Without --group-by, each record is a group.

// reuser does that for one attempt.
type reuser struct {
	*recaller
	// strikes counts the times that a slice's results could not be read. Once may be a slice that has just been compacted.
	strikes map[sliceName]int
	// left holds the groups that the index is still to be asked about, in order. likelyNew says that it knew none of a sample.
	left      []outcome.Range
	likelyNew bool
}

// hit is a group, and where its results are.
type hit struct {
	outcome.Range
	// by leads to its slice, in which its first result has the number at.
	by *state.Reservation
	in *owner
	at int
	// renewal, if set, is to replace by, which would not last for --keep.
	renewal *state.Reservation
}

// begin finds the groups that are equal, and takes the results that need no lookup of their own.
func (r *reuser) begin(ctx context.Context) {
	r.memories = make([]memory, len(r.ids))
	if r.concluded == nil {
		r.concluded = make([]bool, len(r.ids))
	}
	hits, err := r.findNeighbours(r.firstOfEach(r.dueGroups()))
	var unread []outcome.Range
	if err == nil {
		unread, err = r.adopt(hits)
	}
	if err != nil {
		r.cannotRecall(ctx, err)
	}
	r.left = append(r.left, unread...)
	slices.SortFunc(r.left, func(a, b outcome.Range) int { return a.From - b.From })
}

// reuse looks up the other groups of a portion, and returns the calls that it still needs.
func (r *reuser) reuse(ctx context.Context, portion []outcome.Range) []outcome.Range {
	end := portion[len(portion)-1].To
	n, _ := slices.BinarySearchFunc(r.left, end, func(group outcome.Range, end int) int { return group.From - end })
	groups := r.left[:n]
	r.left = r.left[n:]
	for left := groups; len(left) > 0; {
		hits, err := r.find(left)
		if err == nil {
			left, err = r.adopt(hits)
		}
		if err != nil {
			r.cannotRecall(ctx, err)
			return nil
		}
	}
	return r.narrowed(portion, groups)
}

// dueGroups returns those that have a key.
func (r *reuser) dueGroups() (groups []outcome.Range) {
	for _, some := range r.schedule.due {
		for i := some.From; i < some.To; i = r.groups.end(i) {
			if group := r.groups.around(i); r.keys[i] != (outcome.Key{}) && slices.Contains(r.concluded[group.From:group.To], false) {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

// find returns the groups that have a result. Each of the others is then reserved, or busy.
func (r *reuser) find(groups []outcome.Range) (hits []hit, _ error) {
	wanted := make([]*state.Reservation, len(groups))
	for i, group := range groups {
		wanted[i] = r.reservationOf(group)
	}
	found, err := r.reserve(r.calls, wanted, r.likelyNew, func(mine, stored *state.Reservation, in *owner) state.Remembered {
		is := state.Remembered{Acted: r.hasResult(r.groups.around(mine.Index), in, stored.Index)}
		for n := 0; n < r.groups.around(mine.Index).Len() && is.Held.Due == 0 && r.mayTakeFrom(in); n++ {
			is.Held, _ = r.heldIn(in, min(stored.Index+n, in.Slice.Records-1))
		}
		return is
	})
	for i, is := range found {
		h := hit{Range: groups[i], by: is.by, in: is.in}
		if is.Busy {
			r.markBusy(groups[i])
			r.memories[h.From].held = is.Held
		}
		if is.DoneBy == "" {
			continue
		}
		h.at = is.by.Index
		if !r.lasts(is.by) {
			h.renewal = wanted[i]
		}
		hits = append(hits, h)
	}
	return hits, err
}

func (r *reuser) reservationOf(group outcome.Range) *state.Reservation {
	return r.reservation(ids.OfKey(r.job.Name, r.keys[group.From]), group.From, r.batch.Settings.ResultLife())
}

func (r *reuser) lasts(by *state.Reservation) bool {
	return by.Expires >= r.host.Clock().Add(r.batch.Settings.Retention())
}

func (r *reuser) markBusy(group outcome.Range) {
	for i := group.From; i < group.To; i++ {
		r.memories[i].busy = true
	}
}

// mayTakeFrom is false for another batch's slice under --again.
func (r *reuser) mayTakeFrom(in *owner) bool {
	return !r.batch.Again || in.Instance == r.batch.Instance
}

// hasResult reports whether a slice has one for each record of a group, from at on. The
// keys are compared again, since a deploy may have come between a reservation and its call.
func (r *reuser) hasResult(group outcome.Range, in *owner, at int) bool {
	if !r.mayTakeFrom(in) || r.strikes[sliceName{in.Instance, in.Slice.N}] > 1 || at+group.Len() > len(in.results) {
		return false
	}
	return !slices.ContainsFunc(in.results[at:at+group.Len()], func(result outcome.Result) bool { return result.Key != r.keys[group.From] })
}

// A look in the index for one group pays if it leads to the results of so many. After so many that do not, the rest are looked up one by one.
const fewNeighbours, maxMisses = 8, 3

// findNeighbours spares the index. An input mostly comes again in the same order, so the slice that has one group's result has those of many.
// It keeps the groups that it has not found in left.
func (r *reuser) findNeighbours(groups []outcome.Range) (hits []hit, _ error) {
	r.left, r.likelyNew = groups, len(groups) >= fewNeighbours && r.work.Attempt == 1
	for misses := 0; misses < maxMisses && len(r.left) >= fewNeighbours; {
		before := len(hits)
		asked := r.reservationOf(r.left[len(r.left)*(2*misses+1)/(2*maxMisses)])
		stored, err := r.store.Reservations(r.calls, asked.ID)
		if err != nil {
			return nil, err
		}
		if by := stored[0]; by != nil {
			r.likelyNew = false
			hits, r.left, err = r.takeNeighbours(by, hits, r.left)
		}
		if err != nil {
			return nil, err
		}
		if len(hits)-before < fewNeighbours {
			misses++
		}
	}
	return hits, nil
}

// takeNeighbours moves the groups to hits whose results were indexed along with by, and so last as long.
func (r *reuser) takeNeighbours(by *state.Reservation, hits []hit, groups []outcome.Range) (_ []hit, left []outcome.Range, _ error) {
	if !r.lasts(by) {
		return hits, groups, nil
	}
	in, err := r.readOwner(r.calls, by)
	if err != nil {
		return nil, nil, err
	}
	// Some of an older slice's results may have been replaced, which only the index knows.
	author, err := r.store.Author(r.calls, r.job.Name)
	if err != nil || in.Slice == nil || in.Slice.Attempts[0].Started < author.Redone {
		return hits, groups, err
	}
	places := make(map[outcome.Key]int, len(in.results))
	for i, result := range slices.Backward(in.results) {
		if result.Indexed && int(result.Attempt) == by.Attempt {
			places[result.Key] = i
		}
	}
	for _, group := range groups {
		if at, known := places[r.keys[group.From]]; known && r.hasResult(group, &in, at) {
			hits = append(hits, hit{Range: group, by: by, in: &in, at: at})
		} else {
			left = append(left, group)
		}
	}
	return hits, left, nil
}

// adopt copies results to the attempt's log, a few megabytes at a time. It returns the groups whose results could not be read.
func (r *reuser) adopt(hits []hit) (unread []outcome.Range, _ error) {
	slices.SortFunc(hits, func(a, b hit) int { return a.From - b.From })
	if err := r.adoptTypes(hits); err != nil {
		return nil, err
	}
	var renewals []*state.Reservation
	for len(hits) > 0 {
		some := hits[:fitting(hits)]
		hits = hits[len(some):]
		outputs, damaged, err := r.readOutputs(some)
		if err != nil {
			return nil, err
		}
		for i, h := range some {
			if damaged[h.in] {
				unread = append(unread, h.Range)
				continue
			}
			r.logReused(h, outputs[i])
			if h.renewal != nil {
				renewals = append(renewals, h.renewal)
			}
		}
		if len(hits)+len(renewals) == 0 {
			break
		}
		if err := r.writer.flush(); err != nil { // the index must not lead here before the results are
			return nil, err
		}
	}
	_, err := r.store.Reserve(r.calls, renewals)
	return unread, err
}

// adoptTypes takes those of the batches that some results are from.
func (r *reuser) adoptTypes(hits []hit) error {
	read := map[string]bool{}
	for _, h := range hits {
		if read[h.in.Instance] {
			continue
		}
		read[h.in.Instance] = true
		if err := r.learnTypes(r.calls, h.in.Instance); err != nil {
			return err
		}
	}
	return nil
}

// fitting returns how many of the first hits may be in memory together.
func fitting(hits []hit) (n int) {
	for size := 0; n < len(hits) && size < maxUnwritten; n++ {
		for _, result := range hits[n].results() {
			size += int(result.Size)
		}
	}
	return n
}

func (h *hit) results() []outcome.Result { return h.in.results[h.at : h.at+h.Len()] }

// readOutputs returns those of each hit, and the slices in which they were damaged.
func (r *reuser) readOutputs(hits []hit) (outputs [][]sink.Wanted, damaged map[*owner]bool, _ error) {
	var owners []*owner
	wanted := map[*owner][]*sink.Wanted{}
	outputs = make([][]sink.Wanted, len(hits))
	for i, h := range hits {
		if wanted[h.in] == nil {
			owners = append(owners, h.in)
		}
		outputs[i] = make([]sink.Wanted, h.Len())
		for n := range outputs[i] {
			outputs[i][n].Result = &h.results()[n]
			wanted[h.in] = append(wanted[h.in], &outputs[i][n])
		}
	}
	errs := make([]error, len(owners))
	var group errgroup.Group
	group.SetLimit(ownersAtOnce)
	for i, in := range owners {
		group.Go(func() error {
			errs[i] = r.files.ReadOutputs(r.calls, in.Stored, wanted[in])
			return nil
		})
	}
	_ = group.Wait() // each has its own error
	damaged = map[*owner]bool{}
	for i, in := range owners {
		if errors.Is(errs[i], fault.ErrDamaged) {
			damaged[in] = true
			r.strike(sliceName{in.Instance, in.Slice.N})
		} else if errs[i] != nil {
			return nil, nil, errs[i]
		}
	}
	return outputs, damaged, nil
}

func (r *reuser) strike(name sliceName) {
	if r.strikes == nil {
		r.strikes = map[sliceName]int{}
	}
	r.strikes[name]++
	r.doneOwners.forget(name)
}

// logReused gives a group's records, and those of the groups that equal it, the outcomes that have been read.
func (r *reuser) logReused(h hit, outputs []sink.Wanted) {
	e := r.entry(outcome.Done, outcome.Range{})
	var stamp [32]byte
	for n, result := range outputs {
		record := h.From + n
		e.Kind, e.Flags, e.Data, e.Text = result.Kind, outcome.Reused, result.Output, h.by.Batch
		e.Stamps = outcome.AppendStamp(stamp[:0], result.Key, result.Output)
		if result.Kind == outcome.Skipped {
			e.Text = "" // no batch has done it
		}
		if h.renewal != nil {
			e.Flags |= outcome.Renewed
		}
		r.concludeAs(e, record)
		e.Flags = outcome.Reused
		for _, equal := range r.equals[record] {
			r.concludeAs(e, equal)
		}
	}
}

func (r *reuser) concludeAs(e outcome.Entry, record int) {
	if !r.concluded[record] {
		e.Range, e.Yields = outcome.One(record), ownYields(record, e.Data)
		r.writer.add([]outcome.Entry{e}, true)
		r.concluded[record], r.madeProgress = true, true
	}
}

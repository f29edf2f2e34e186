package sim_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/testing/sim"
)

// The witness's account of the logs: promises 1, 2 and 8. It decodes each segment, and folds none.

const (
	// storedWithin is the log's delay and the longest that one write takes here: that of a part, a compacted log and an item.
	storedWithin = 100*time.Millisecond + 130*time.Millisecond
	// lagLimit is the age of an outcome at which no call may start until that is stored.
	lagLimit = 201 * time.Millisecond
)

func (r *run) idsOf(s *state.Slice, some outcome.Range) []int {
	return r.order[s.First-1:][some.From:some.To]
}

func (r *run) wroteSegment(by *sim.Invocation, a *account, w backend.Write) {
	n, _ := strconv.Atoi(w.Partition[strings.LastIndex(w.Partition, "#")+1:])
	s, item := a.slices[n], parse[struct {
		Data   []byte
		Object string
	}](r, w.Body)
	if item.Object != "" {
		item.Data = r.contents(r.parts.Logs.SegmentsOf(a.latest.Instance) + item.Object)
	}
	segment, err := outcome.Decode(item.Data, s.Records)
	if err != nil {
		r.broken("promise 2: slice %d has logged: %v", n, err)
	}
	var posted []backend.Effect
	for _, e := range segment.Entries {
		ids := r.idsOf(s, e.Range)
		r.tracef(by, "logs kind %d, flags %06b, attempt %d for %v in %s: %s", e.Kind, e.Flags, e.Attempt, ids, a.latest.ID, fault.FirstLine(e.Text))
		if e.Kind.IsOutcome() && (s.Settled() || a.latest.Decided()) {
			r.broken("promise 1: slice %d has logged an outcome after it was counted", n)
		}
		for _, id := range ids {
			a.announcedRecords[id] = e.Kind == outcome.Starting || e.Kind == outcome.Doubted && a.announcedRecords[id]
			if e.Kind != outcome.Starting && e.Kind != outcome.Withdrawn {
				delete(a.unaccounted, id)
			}
			a.failed[id] = a.failed[id] || e.Kind == outcome.Failed
			if e.Kind == outcome.Doubted {
				r.checkInherited(a, id)
			}
			if e.Result == state.Lost && !a.committed[id] {
				a.inDoubt[id] = true
			}
		}
		posted = append(posted, r.noteOutcome(by, a, s, &e)...)
	}
	if !r.Direct && !slices.Equal(w.With, posted) {
		r.broken("promise 2: slice %d has logged %v with the writes %v", n, posted, w.With)
	}
}

func (r *run) checkInherited(a *account, id int) {
	a.inherited[id] = true
	for _, other := range r.batches {
		if other != a && (other.inDoubt[id] || a.everOnce && other.failed[id]) {
			return
		}
	}
	r.broken("promise 8: record %d is in doubt for no crash of any batch", id)
}

// noteOutcome compares one with the calls that were made, and returns the writes that belong to it.
func (r *run) noteOutcome(by *sim.Invocation, a *account, s *state.Slice, e *outcome.Entry) (posted []backend.Effect) {
	if !e.Kind.IsOutcome() {
		return nil
	}
	for _, id := range r.idsOf(s, e.Range) {
		r.conclude(by, a, id)
		if e.Is(outcome.Transacted) {
			delete(a.inDoubt, id)
		}
		if e.Kind == outcome.Skipped {
			r.noteSkip(a, id, e.Text)
		}
	}
	if e.Kind == outcome.Rejected {
		r.noteRejects(a, s, e.Data)
		return nil
	}
	for _, output := range r.receipts(e.Data) {
		r.notePosted(a, output)
		posted = append(posted, posting{output})
	}
	return posted
}

func (r *run) notePosted(a *account, output receipt) {
	if by := r.postedBy(output.ID); by != "" && by != a.latest.ID {
		r.broken("promise 10: record %d was committed in %s and in %s", output.ID, by, a.latest.ID)
	}
	if known, ok := a.posted[output.ID]; ok && known != output {
		r.broken("promise 2: record %d was committed as %+v and as %+v", output.ID, known, output)
	}
	a.posted[output.ID] = output
}

func (r *run) noteRejects(a *account, s *state.Slice, lines []byte) {
	rejects, err := codec.ParseRejects(lines)
	if err != nil {
		r.broken("promise 1: %v", err)
	}
	for _, reject := range rejects {
		id := int(reject.Record)
		if !a.rejected[id] && reject.Error != "no such account" && !r.mayReject(a, s, id) {
			r.broken("promise 8: record %d was rejected for no fault of its own: %s", id, reject.Error)
		}
		a.rejected[id] = true
	}
}

// conclude notes that a record's outcome has been stored.
func (r *run) conclude(by *sim.Invocation, a *account, id int) {
	c := a.returned[id]
	switch {
	case a.committed[id]:
		r.broken("promise 2: record %d was committed twice", id)
	case c != nil && c.by == by && c.storedBefore && time.Since(c.ended) > storedWithin && !r.cutShort(by) && !r.waitsForItsGroup(a):
		r.broken("promise 8: record %d was stored %s after its call had returned", id, time.Since(c.ended))
	}
	a.committed[id] = true
	delete(a.unaccounted, id)
	if c != nil && !r.rejects(id) {
		r.hasStored[by] = true
	}
}

// noteCompaction reads what a slice that is done has stored. That is all there is of one that wrote no segment.
func (r *run) noteCompaction(by *sim.Invocation, a *account, s *state.Slice) {
	ctx := context.Background()
	log, err := r.parts.Logs.Read(ctx, a.latest, s)
	if err != nil || log.Damage != nil || !log.Complete() {
		r.broken("promise 2: slice %d is done, and its log is not: %v", s.N, err)
		return
	}
	for e := range log.Outcomes() {
		if s.Log.End == 0 {
			r.noteOutcome(by, a, s, e)
		}
	}
	var got, want []receipt
	for _, p := range s.Parts {
		part, err := r.parts.ReadPart(ctx, a.latest, s.N, p)
		if err != nil {
			r.broken("promise 2: slice %d is done, but: %v", s.N, err)
		}
		got = append(got, r.receipts(part.Lines(a.latest))...)
		r.noteRejects(a, s, part.Rejects)
	}
	for i := 0; i < len(got) && s.Log.End == 0; i++ {
		if r.notePosted(a, got[i]); !r.Direct {
			r.broken("promise 2: record %d was committed without its write", got[i].ID)
		}
	}
	for i, id := range r.idsOf(s, outcome.Range{To: s.Records}) {
		if posted, ok := a.posted[id]; ok {
			want = append(want, posted)
		}
		if log.InDoubt(i) != a.inDoubt[id] {
			r.broken("promise 8: once its slice is done, that record %d is in doubt is %v", id, log.InDoubt(i))
		}
	}
	if !slices.Equal(got, want) {
		r.broken("promise 3: the parts of slice %d have %v, and its log had %v", s.N, got, want)
	}
}

// checkSliceCounts compares the item of a slice that nobody has with what has been logged.
func (r *run) checkSliceCounts(a *account, s *state.Slice) {
	var want state.Counts
	count := func(n *int, is bool) {
		if is {
			*n++
		}
	}
	for _, id := range r.idsOf(s, outcome.Range{To: s.Records}) {
		_, posted := a.posted[id]
		count(&want.Done, posted || a.skipped[id])
		count(&want.Skipped, a.skipped[id])
		count(&want.Rejected, a.rejected[id])
		count(&want.InDoubt, a.inDoubt[id])
	}
	if got := s.Counts; got.Done != want.Done || got.Skipped != want.Skipped || got.Rejected != want.Rejected || got.InDoubt != want.InDoubt {
		r.broken("promise 1: slice %d counts %+v, and its log has %+v", s.N, got, want)
	}
}

// checkLog demands of a call that the log has announced it, has named any earlier call that left no trace, and does not lag.
func (r *run) checkLog(a *account, c *call) {
	for _, id := range c.ids {
		switch {
		case !a.announcedRecords[id]:
			r.broken("promise 8: record %d was called before the log had announced it", id)
		case a.unaccounted[id] && r.Direct:
			r.broken("promise 8: record %d was called again, and the log says nothing of its last call", id)
		}
		a.unaccounted[id] = true
	}
	for _, id := range r.idsOf(a.slices[c.attempt[0]], outcome.Range{To: a.slices[c.attempt[0]].Records}) {
		earlier := a.returned[id]
		if earlier == nil || earlier.attempt != c.attempt || a.committed[id] || !earlier.storedBefore || r.waitsForItsGroup(a) {
			continue
		}
		slow := earlier.ended.Sub(earlier.began) > r.world.Timing.LogDelay
		if lag := time.Since(earlier.ended); lag > lagLimit || slow && a.latest.Settings.Concurrency == 1 && !a.everAuto && !a.everConcurrent {
			r.broken("promise 8: a call began while the log lacked record %d, whose call had returned %s before", id, lag)
		}
	}
}

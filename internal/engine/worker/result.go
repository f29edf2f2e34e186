package worker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// result is what has come of one call that did not fail. Its buffers serve all of a task's calls.
type result struct {
	// inCall holds the records that the job was given, and added what it has added to its answer.
	inCall []int
	added  *transport.Added
	// admitted says that the batch has room for the totals among that.
	admitted bool
	// exceptions are the records among or around those that are not simply done.
	exceptions []exception
	totals     state.Totals
	effects    []backend.Effect

	// The rest of a group is held back, up to heldUntil, after its record heldBy has been rejected.
	heldBy, heldUntil int

	entries         []outcome.Entry
	rejects, stamps []byte
	yields          []outcome.Yield
}

// exception is a record that is rejected or skipped. text is the reason, or the batch that has done it.
type exception struct {
	record int
	kind   outcome.Kind
	text   string
	acted  bool
}

var nothingAdded transport.Added

func (r *result) reset() {
	r.inCall, r.exceptions, r.added, r.effects = r.inCall[:0], r.exceptions[:0], &nothingAdded, nil
	if len(r.totals) > 0 {
		clear(r.totals)
	}
}

// withhold rejects or skips a record if there is a reason to before it is decoded, and reports whether there was.
func (t *task) withhold(i int) bool {
	switch doneBy, reason := t.barred(i); {
	case doneBy != "":
		t.skip(i, doneBy)
	case reason != nil:
		t.reject(i, reason.Error(), false)
	case i < t.result.heldUntil:
		t.reject(i, t.heldBack(t.result.heldBy), false)
	default:
		return false
	}
	return true
}

func (t *task) skip(record int, doneBy string) {
	t.result.exceptions = append(t.result.exceptions, exception{record: record, kind: outcome.Skipped, text: doneBy})
}

func (t *task) reject(record int, reason string, acted bool) {
	r := &t.result
	if t.job.HoldGroup && record >= r.heldUntil {
		r.heldBy, r.heldUntil = record, t.groups.end(record)
	}
	r.exceptions = append(r.exceptions, exception{record: record, kind: outcome.Rejected, text: t.mask(reason), acted: acted})
}

// emittedFor returns what a per-slice call has given for the nth of its records, unless it has set that aside.
func (r *result) emittedFor(n int) []byte {
	if _, rejected := r.added.Rejects[n]; rejected || r.added.Skips[n] {
		return nil
	}
	return r.added.Emitted[n]
}

// gatherEmitted puts what a per-slice call has given for single records before its other output, in the records' order.
func (t *task) gatherEmitted(added *transport.Added) {
	if added.Emitted == nil {
		return
	}
	var output []byte
	for n := range t.result.inCall {
		output = append(output, t.result.emittedFor(n)...)
	}
	t.answer.Output = slices.Concat(output, t.answer.Output)
}

// interpret gives each record of the call its outcome. err is nil, or an answer.
func (t *task) interpret(err error) {
	r, added := &t.result, t.result.added
	if err == nil && len(added.Effects) > 0 && t.acted != nil && t.acted[r.inCall[0]] {
		err = &transport.RejectError{Err: fmt.Errorf("slice %d lost its results after it had committed, so its writes for this record may have been made", t.work.Slice)}
	}
	if err != nil || added.Rejects != nil || added.Skips != nil {
		t.makeExceptions(err)
	}
	if err != nil {
		t.answer.Output = t.answer.Output[:0]
		t.rejected++
		t.waste()
		return
	}
	t.succeeded += max(len(r.inCall)-len(added.Rejects)-len(added.Skips), 0)
	r.effects = added.Effects
	t.wrote = t.wrote || len(r.effects) > 0
	for _, a := range added.Amounts {
		r.totals.AddTo(a.Total, a.Value)
	}
	if t.single {
		t.spent.Add(r.totals)
	}
}

// waste logs what a call that has given no result has added to the totals.
func (t *task) waste() {
	var totals state.Totals
	for _, a := range t.result.added.Amounts {
		totals.AddTo(a.Total, a.Value)
	}
	if totals != nil && t.result.admitted {
		t.spent.Add(totals)
		t.spenders++
		t.shared.writer.add([]outcome.Entry{{Kind: outcome.Spent, Origin: t.shared.origin, Totals: totals}}, false)
	}
}

// wasteOf returns the entry, if one is needed, for calls whose writes were undone. What they have spent is not.
func wasteOf(outcomes []outcome.Entry) []outcome.Entry {
	e := outcome.Entry{Kind: outcome.Spent}
	for _, o := range outcomes {
		e.Origin = o.Origin
		e.Totals.Add(o.Totals)
	}
	if e.Totals == nil {
		return nil
	}
	return []outcome.Entry{e}
}

func (t *task) makeExceptions(err error) {
	added := t.result.added
	reason, acted := "", false
	if err != nil {
		reason = err.Error()
	}
	if fault.Is[*transport.UnfitError](err) && !fault.Is[*transport.RejectError](err) {
		// In a transaction its writes are undone, so the call has not acted after all.
		acted = t.tx == nil && len(added.Effects) == 0 && !t.harmless
		if acted {
			reason = codec.ActedReason + reason
		}
		if !errors.Is(err, state.ErrTooManyTotals) { // the records with other totals may still come
			t.unfit, t.lastUnfit = t.unfit+1, reason
		}
	}
	for n, record := range t.result.inCall {
		own, rejected := added.Rejects[n]
		switch {
		case rejected:
			t.reject(record, own, false)
		case added.Skips[n], errors.Is(err, transport.ErrSkip) && !fault.Is[*transport.RejectError](err):
			t.skip(record, "")
		case err != nil:
			t.reject(record, reason, acted)
		}
	}
}

// conclude logs the outcomes of a call, and moves past its records.
func (t *task) conclude(call outcome.Range) {
	for ; call.To < min(t.result.heldUntil, t.To); call.To++ { // at once, since the next attempt would not know
		if !t.isConcluded(call.To) {
			t.withhold(call.To)
		}
	}
	if t.work.Settings.Once && !t.perRecord {
		t.follow()
	}
	times := t.clock()
	if t.succeeded > 0 {
		t.lastSuccess = times
	}
	t.moveTo(call.To)
	t.log(call, t.entriesOf(call, times))
}

// clock returns the times of the call that has just ended, and takes the next to begin now.
func (t *task) clock() state.Call {
	now := t.shared.elapsed()
	took := now - t.began
	times := state.Call{Began: t.shared.beganAt.Add(t.began), Ended: t.shared.beganAt.Add(now)}
	t.longest, t.callTime, t.began = max(t.longest, took), t.callTime+took, now
	return times
}

// entriesOf returns the outcomes of a call. Its output and totals go with the first that is done.
func (t *task) entriesOf(call outcome.Range, times state.Call) []outcome.Entry {
	if t.keys != nil {
		return t.stampedEntries(call, times)
	}
	r := &t.result
	done := outcome.Entry{Kind: outcome.Done, Range: call, Origin: t.shared.origin, Call: times, Data: t.answer.Output, Totals: r.totals, Yields: t.yields()}
	if len(r.exceptions) == 0 {
		r.entries = append(r.entries[:0], done)
		return r.entries
	}
	slices.SortFunc(r.exceptions, func(a, b exception) int { return a.record - b.record })
	r.entries, r.rejects = slices.Grow(r.entries[:0], len(r.exceptions)+1), r.rejects[:0]
	addDone := func(some outcome.Range) {
		done.Range = some
		r.entries = append(r.entries, done)
		done.Data, done.Totals, done.Yields = nil, nil, nil
	}
	at := call.From
	for _, x := range r.exceptions {
		if at < x.record && !t.isConcluded(at) {
			addDone(outcome.Range{From: at, To: x.record})
		}
		at = x.record + 1
		r.entries = append(r.entries, t.entryOf(x, times))
	}
	if t.isConcluded(min(at, call.To-1)) {
		at = call.To
	}
	if at < call.To || len(done.Data) > 0 || len(done.Totals) > 0 { // a per-slice job may give output for records that it has all set aside
		addDone(outcome.Range{From: at, To: call.To})
	}
	return r.entries
}

func (t *task) entryOf(x exception, times state.Call) outcome.Entry {
	r := &t.result
	e := outcome.Entry{Kind: x.kind, Range: outcome.One(x.record), Origin: t.shared.origin, Call: times}
	if x.acted {
		e.Flags = outcome.Acted
	}
	if x.kind == outcome.Rejected {
		before := len(r.rejects)
		r.rejects = t.appendReject(r.rejects, x.record, x.text, x.acted)
		e.Data = slices.Clip(r.rejects[before:])
	} else {
		e.Text = x.text
	}
	return e
}

// log passes a call's outcomes on. Those of a group with effects wait until the group is through.
func (t *task) log(call outcome.Range, entries []outcome.Entry) {
	effects := t.result.effects
	switch {
	case t.tx != nil:
		t.tx.add(call, entries, effects)
	case len(effects) > 0 || len(t.group.effects) > 0:
		t.group.add(call, entries, effects)
		if at := t.position(); at == t.To || at >= t.groups.end(call.From) {
			t.commitGroup()
		}
	case len(entries) == 1 && call.Len() > 1: // too large to copy, and the task's last
		t.ticket = t.shared.writer.add(entries, false)
		t.answer.Output, t.result = nil, result{}
	default:
		t.ticket = t.shared.writer.add(entries, true)
	}
}

func (t *task) commitGroup() {
	if len(t.group.effects) > 0 {
		t.ticket = t.shared.writer.addCommit(t.group)
		t.group = commit{}
	}
}

// add copies the outcomes of a further call.
func (c *commit) add(call outcome.Range, entries []outcome.Entry, effects []backend.Effect) {
	if c.entries == nil {
		c.records = call
	}
	c.records.To, c.effects = call.To, append(c.effects, effects...)
	c.entries = appendTransacted(c.entries, entries)
}

// appendTransacted copies a call's outcomes to those that count only together with their writes.
func appendTransacted(list, entries []outcome.Entry) []outcome.Entry {
	for _, e := range entries {
		e.Flags |= outcome.Transacted
		list = outcome.Append(list, &e, true)
	}
	return list
}

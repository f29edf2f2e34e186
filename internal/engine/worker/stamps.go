package worker

import (
	"slices"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// stampedEntries is entriesOf under --reuse, where each record's result must be told from the next.
func (t *task) stampedEntries(call outcome.Range, times state.Call) []outcome.Entry {
	r := &t.result
	r.entries, r.rejects, r.stamps = r.entries[:0], r.rejects[:0], r.stamps[:0]
	slices.SortFunc(r.exceptions, func(a, b exception) int { return a.record - b.record })
	exceptions := r.exceptions
	for i := call.From; i < call.To; i++ {
		if t.isConcluded(i) {
			continue
		}
		x := exception{record: i, kind: outcome.Done}
		if len(exceptions) > 0 && exceptions[0].record == i {
			x, exceptions = exceptions[0], exceptions[1:]
		}
		output := t.outputOf(x)
		t.addStamped(x, output, 0, times)
		for _, equal := range t.equals[i] {
			x.record = equal
			t.addStamped(x, output, outcome.Reused, times)
		}
	}
	if len(r.totals) == 0 {
		return r.entries
	}
	if i := slices.IndexFunc(r.entries, func(e outcome.Entry) bool { return e.Kind == outcome.Done }); i >= 0 {
		r.entries[i].Totals = r.totals
		return r.entries
	}
	return append(r.entries, outcome.Entry{Kind: outcome.Done, Range: outcome.Range{From: call.To, To: call.To}, Origin: t.shared.origin, Call: times, Totals: r.totals})
}

func (t *task) outputOf(x exception) []byte {
	switch {
	case x.kind != outcome.Done:
		return nil
	case t.perRecord:
		return t.answer.Output
	}
	n, _ := slices.BinarySearch(t.result.inCall, x.record)
	return t.result.added.Emitted[n]
}

func (t *task) addStamped(x exception, output []byte, flags outcome.Flags, times state.Call) {
	r := &t.result
	e := t.entryOf(x, times)
	e.Flags |= flags
	if x.kind != outcome.Rejected {
		before := len(r.stamps)
		r.stamps = outcome.AppendStamp(r.stamps, t.keys[x.record], output)
		e.Data, e.Stamps, e.Yields = output, slices.Clip(r.stamps[before:]), ownYields(x.record, output)
	}
	if x.kind == outcome.Done && flags.Is(outcome.Reused) {
		e.Text = t.work.Batch
	}
	r.entries = append(r.entries, e)
}

// checkReusable stops a batch under --reuse whose call has given what no later batch could take over.
func (t *task) checkReusable(added *transport.Added) error {
	switch {
	case t.keys == nil:
	case len(added.Effects) > 0:
		return fault.Fatalf("--reuse is only for calls without effects, and this one writes to %s: use --once instead", added.Effects[0].Target())
	case !t.perRecord && len(t.answer.Output) > 0:
		return fault.Fatalf("--reuse must know which record each output is for: give each with the slice's emit(record, value), " +
			"or from a command as {\"slicelane_output\": ID, \"output\": VALUE} with --param envelope=true, and return none")
	}
	return nil
}

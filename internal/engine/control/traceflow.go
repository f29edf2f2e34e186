package control

import (
	"slices"
	"strings"

	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/state"
)

// A step numbers its records in the order in which the step before has given them. So that one's log says which to trace next.

// passed is what the records that have been found in a step have given the next.
type passed struct {
	numbers []int64
	// before counts the outputs of the slices that have been left behind. unsure says that some of those may give more.
	before int64
	unsure bool
}

func (p *passed) leave(b *state.Batch, s *state.Slice) {
	p.before += outputsIn(b, s)
	p.unsure = p.unsure || s.State != state.SliceDone
}

// cannotHave spares reading the log of a slice whose records are known by their numbers.
func (t *tracer) cannotHave(s *state.Slice) bool {
	return t.numbers != nil && !t.batch.Settings.Regroup &&
		!slices.ContainsFunc(t.numbers, func(n int64) bool { return n >= s.First && n < s.First+int64(s.Records) })
}

// passOn notes the numbers of a record's outputs, if a next step can have read them.
func (t *tracer) passOn(r *sliceRecords, record int) {
	p := &t.passed
	if !t.batch.InFlow() || t.batch.Step.Last || p.unsure || r.slice.State != state.SliceDone {
		return
	}
	number := p.before
	for of := range outcome.Origins(r.Yields()) {
		number++
		if of.Has(record) && len(p.numbers) < maxTraces && !slices.Contains(p.numbers, number) {
			p.numbers = append(p.numbers, number)
		}
	}
}

// knowsID reports a step that an ID, or the values for one, may be meant for.
func knowsID(step *state.Batch, text string) bool {
	return strings.HasPrefix(text, step.ID+".") || ids.IsOf(step.Job, text) || len(step.Settings.ID) > 0
}

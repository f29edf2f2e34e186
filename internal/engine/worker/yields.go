package worker

import (
	"bytes"

	"github.com/slicelane/slicelane/internal/outcome"
)

// yieldOf returns that of one record's output.
func yieldOf(record int, output []byte) outcome.Yield {
	return outcome.Yield{Range: outcome.One(record), Outputs: bytes.Count(output, []byte("\n")), Each: true}
}

// yields says which records the output of the task's last call is of. Of a job that copies its records, only a next step needs to be told.
func (t *task) yields() []outcome.Yield {
	r := &t.result
	if t.copies && !t.inFlow || len(t.answer.Output) == 0 {
		return nil
	}
	r.yields = r.yields[:0]
	left := bytes.Count(t.answer.Output, []byte("\n"))
	for n, record := range r.inCall {
		own := yieldOf(record, r.emittedFor(n))
		if t.caller.takesMany { // it only copies its records
			own.Outputs = 1
		}
		r.yields, left = outcome.AppendYield(r.yields, own), left-own.Outputs
	}
	all := outcome.Range{From: r.inCall[0], To: r.inCall[len(r.inCall)-1] + 1}
	r.yields = outcome.AppendYield(r.yields, outcome.Yield{Range: all, Outputs: left, Each: all.Len() == 1})
	return r.yields
}

// ownYields is yields for an output that is known to be one record's.
func ownYields(record int, output []byte) []outcome.Yield {
	return outcome.AppendYield(nil, yieldOf(record, output))
}

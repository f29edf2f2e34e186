package ui

import (
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/state"
)

// stepView is what a flow's page adds to the diagnosis of one of its steps.
type stepView struct {
	pace
	ReadAll bool     `json:"read_all"`
	Ran     []string `json:"ran,omitempty"`
	// BusyMS is the time for which it has had a slice running. The bottleneck is the step with the most.
	BusyMS     int64 `json:"busy_ms"`
	Bottleneck bool  `json:"bottleneck,omitempty"`
}

// addSteps follows each step as its own page would.
func (v *batchView) addSteps(ctx context.Context, c *control.Control, w *follower, steps []*state.Batch) error {
	if w.steps == nil {
		w.steps = make([]follower, len(steps))
	}
	busiest := 0
	for i, step := range steps {
		own := &w.steps[i]
		if err := own.refresh(ctx, c, step); err != nil {
			return err
		}
		t := &own.timeline
		view := stepView{ReadAll: step.ReadAll(), Ran: step.Versions, BusyMS: t.busy(t.end(step, v.Unattended, v.Now)).Milliseconds()}
		if i < len(v.Steps) {
			view.pace = own.pace(c, step, &v.Steps[i], v.Now)
		}
		v.Flow = append(v.Flow, view)
		v.Backlog += own.mirror.backlog()
		v.Errors = append(v.Errors, own.mirror.errors.List()...)
		if view.BusyMS > v.Flow[busiest].BusyMS {
			busiest = i
		}
	}
	v.Flow[busiest].Bottleneck = len(steps) > 1 && v.Flow[busiest].BusyMS > 0 && v.Backlog == 0
	slices.SortStableFunc(v.Errors, func(a, b control.ErrorGroup) int { return b.Latest.At.Compare(a.Latest.At) })
	return nil
}

// saving is what --reuse has spared a batch.
type saving struct {
	Records int64 `json:"records"`
	// Totals is what those would have added, at the average of the records that were called. With none of those, it is empty.
	Totals state.Totals `json:"totals,omitempty"`
}

func savingOf(steps []*state.Batch) (saved saving) {
	for _, b := range steps {
		reused, called := b.Ledger.Reused(), b.Ledger.Acted()
		saved.Records += reused
		if reused == 0 || called == 0 {
			continue
		}
		for name, total := range b.Ledger.Totals() {
			estimate := total.Mul(decimal.NewFromInt(reused)).DivRound(decimal.NewFromInt(called), max(-total.Exponent(), 0))
			saved.Totals.AddTo(name, estimate)
		}
	}
	return saved
}

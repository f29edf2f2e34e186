package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

// onStep is onBatch for a subcommand that also takes one step of a flow.
func (a *app) onStep(cmd *cobra.Command, do func(context.Context, *workspace, *state.Batch) error) *cobra.Command {
	name := cmd.Flags().String("step", "", "of a flow, take only the step with this `name`")
	return a.onBatch(cmd, func(ctx context.Context, s *workspace, b *state.Batch) error {
		b, err := s.Step(ctx, b, *name)
		if err != nil {
			return err
		}
		return do(ctx, s, b)
	})
}

// steeredFlow reports the controls of a flow's steps, after a change.
func (a *app) steeredFlow(ctx context.Context, s *workspace, b *state.Batch) error {
	steps, err := s.Store.Steps(ctx, b)
	if err != nil {
		return err
	}
	lines := []string{"Flow " + b.ID + " is changed."}
	for _, step := range steps {
		if !step.Decided() {
			lines = append(lines, fmt.Sprintf("  Step %s now has %s.", step.Job, describeControls(step.Status())))
		}
	}
	return a.steered(b, "%s", strings.Join(lines, "\n"))
}

// stepRows says how far each step of a flow has come.
func stepRows(d control.Diagnosis) (rows [][]string) {
	for _, step := range d.Steps {
		phase := step.Phase
		if step.Round > 1 && !state.State(step.State).Complete() {
			phase += fmt.Sprintf(", in round %d", step.Round)
		}
		rows = append(rows, []string{"Step " + step.Job, fmt.Sprintf("%s; %s; %s", phase, recordCounts(step.Summary), count(step.Outputs, "output"))})
		for _, sum := range step.Sums {
			rows = append(rows, []string{"", describeSum(sum)})
		}
		if step.Outage != nil {
			rows = append(rows, []string{"", "an outage " + describeOutage(step.Outage)})
		}
		if step.Trouble != "" {
			rows = append(rows, []string{"", step.Trouble})
		}
		if !state.State(step.State).Ended() {
			rows = append(rows, []string{"", describeControls(step.Status)})
		}
	}
	return rows
}

// flowLimits describes the controls that hold over all steps.
func flowLimits(c state.Controls) string {
	var parts []string
	if len(c.Budget) > 0 {
		parts = append(parts, "budget "+c.Budget.String())
	}
	if c.Deadline > 0 {
		parts = append(parts, "deadline "+c.Deadline.String())
	}
	return strings.Join(parts, ", ")
}

// stepsProgress names each step that has begun and not ended, with how far it is. share is that of the whole flow.
func stepsProgress(steps []state.Summary) (share float64, parts []string) {
	for i, step := range steps {
		r := step.Records
		switch handled := r.Done + r.Rejected; {
		case state.State(step.State).Complete():
			share++
		case r.Read > 0 || parts == nil:
			parts = append(parts, fmt.Sprintf("%s (%d/%d) %s of %s", step.Job, i+1, len(steps), comma(handled), comma(r.Read)))
			if step.State == string(state.Running) {
				share += float64(handled) / float64(max(r.Read, 1))
			}
		}
	}
	return share / float64(len(steps)), parts
}

func plannedRows(steps []control.PlannedStep) (rows [][2]string) {
	for i, step := range steps {
		var parts []string
		note := func(applies bool, text string) {
			if applies {
				parts = append(parts, text)
			}
		}
		note(i == 0, "reads the input")
		note(step.Streams, "reads the step before as that goes")
		note(i > 0 && !step.Streams, "waits for all of the step before")
		note(step.GroupBy != "", "grouped by "+step.GroupBy)
		note(step.Once, "once")
		note(step.Reuse, "reuse")
		note(step.Repeatable, "repeatable")
		rows = append(rows, [2]string{"Step " + step.Job, strings.Join(parts, ", ") + "; " + describeControls(state.Status{Controls: step.Controls, AutoPace: step.AutoPace})})
	}
	return rows
}

// askAboutUnfinished ends a line whose flow would skip records that another has not taken to its end.
func askAboutUnfinished(ctx context.Context, s *workspace, b *state.Batch) error {
	q := b.Throttle.Question
	finish := fmt.Sprintf("`resume %s --wait`", q.Unfinished)
	if other, err := s.Batch(ctx, q.Unfinished); err == nil && other.State.Ended() {
		finish = fmt.Sprintf("`retry %s`", q.Unfinished)
	}
	other := "To take those records through the later steps: " + finish + ", and then this line again"
	if q.Outside() {
		other = fmt.Sprintf("To give this batch up: `cancel %s`", b.ID)
	}
	cause, goOn := paused(b)
	return fault.Ask(cause, other, "To go on without them: "+goOn)
}

// handledSoFar counts a batch's records, or those of a flow's present steps.
func handledSoFar(b *state.Batch) string {
	if _, parts := stepsProgress(b.Flow.Steps); parts != nil {
		return strings.Join(parts, " and ")
	}
	records := b.Summary().Records
	return comma(records.Done+records.Rejected) + " of " + count(records.Read, "record")
}

// nameOfBatch is what a sentence calls a batch or a step.
func nameOfBatch(b *state.Batch) string {
	if b.InFlow() {
		return "Step " + b.Job + " of " + b.Step.Flow
	}
	return "Batch " + b.ID
}

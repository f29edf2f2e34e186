package control

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

// rejectedPrefix begins the name of the input that RejectsAgain writes.
const rejectedPrefix = "rejected-"

// RejectsAgain returns the request for a batch that takes the rejects of a partial one, as they are and in their order.
// That is a batch of its own, so the first one's account stands, and the job's checks and approval apply afresh.
// It is the same batch each time.
func (c *Control) RejectsAgain(ctx context.Context, b *state.Batch, change state.Request) (state.Request, error) {
	if b.State != state.Partial {
		return state.Request{}, fault.Usagef("batch %s is %s, and --rejected is for one that has finished with rejects: status %[1]s says how to go on", b.ID, b.State)
	}
	was, err := c.settingsForRejects(ctx, b)
	if err != nil {
		return state.Request{}, err
	}
	was.PauseAfter, was.MaxRejects, was.Deadline = nil, "", 0
	req := state.Request{Job: b.Job, Attended: true, Off: slices.Concat(change.Off, b.Off)}
	req.Settings = change.Over(state.Settings{
		Input:   c.Files.FolderOf(b) + rejectedPrefix + b.Instance + ".csv",
		Command: was.Command, Handler: was.Handler, Params: was.Params, Version: was.Version, Depends: was.Depends,
		SliceSize: was.SliceSize, GroupBy: was.GroupBy, Regroup: was.Regroup,
		ID: was.ID, Once: was.Once, Reuse: was.Reuse, Serial: was.Serial, Sum: was.Sum, ApproveOver: was.ApproveOver,
		Controls: was.Controls, Reading: was.OfValues(),
	}, change.Off)
	req.Why, _ = ctx.Value(reasonKey{}).(string)
	_, err = c.Files.Objects.Pin(ctx, req.Input, "")
	if !errors.Is(err, fault.ErrNotFound) {
		return req, err
	}
	if err := c.checkNotCorrected(ctx, b, &was); err != nil {
		return req, err
	}
	return req, c.Export(ctx, b, Export{Rejects: req.Input})
}

// checkNotCorrected refuses rejects that may since have been corrected and run. Their values have
// changed then, so the check for repeats would not know them. --once does, by the IDs in the table.
func (c *Control) checkNotCorrected(ctx context.Context, b *state.Batch, was *state.Settings) error {
	if was.Once || was.Reuse || !b.KeepsParts {
		return nil
	}
	all, err := c.wholeBatches(ctx)
	for _, other := range all {
		isByHand := other.Layout != nil && other.Layout.RejectColumns != nil && !strings.HasPrefix(path.Base(other.Input.Location), rejectedPrefix)
		if isByHand && other.Job == b.Job && other.Created > b.Created && other.HasReleased() {
			return fault.Usagef("batch %s has since run a table of rejects, which may have been these, corrected: "+
				"run export %s --rejects left.csv, take out the rows that are done, and run that file", other.ID, b.ID)
		}
	}
	return err
}

// settingsForRejects returns the batch's. For a flow they are those of the step that has rejected, with what was asked of all steps.
func (c *Control) settingsForRejects(ctx context.Context, b *state.Batch) (state.Settings, error) {
	was := state.Asked(b)
	names := stepsWithRejects(b)
	switch {
	case !b.IsFlow():
		return was, checkWhole(b)
	case len(names) > 1:
		return was, fault.Usagef("flow %s has rejects in the steps %s, and each goes on from its own: run the table that export %[1]s --step %[3]s --rejects FILE.csv writes, and so on",
			b.ID, strings.Join(names, " and "), names[0])
	}
	step, err := c.Step(ctx, b, names[0])
	if err != nil {
		return was, err
	}
	own := step.Settings
	own.Params, own.Serial, own.Reuse = was.Params, "", false
	own.Controls = state.Controls{Lanes: was.Lanes, Rate: was.Rate, Quota: was.Quota, Budget: was.Budget, Keep: was.Keep}
	if !state.Retryable(b) {
		own.Controls = state.Settings{Controls: state.Controls{Attempts: 1}}.Over(own, nil).Controls
	}
	return own, nil
}

package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/slicelane/slicelane/internal/engine/flows"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

// What is asked of a flow is passed on to its steps, or answered by one of them.

func (c *Control) keeper() flows.Keeper { return flows.Keeper{Host: c.Host, Store: c.Store} }

// Step returns the step of a flow that has a name. Without a name, it returns the batch itself.
func (c *Control) Step(ctx context.Context, b *state.Batch, name string) (*state.Batch, error) {
	if name == "" {
		return b, nil
	} else if !b.IsFlow() {
		return nil, fault.Usagef("batch %s is no flow: leave --step out", b.ID)
	}
	steps, err := c.Store.Steps(ctx, b)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(steps, func(step *state.Batch) bool { return step.Job == name }); i >= 0 {
		return steps[i], nil
	}
	return nil, fault.Usagef("flow %s has no step %q: its steps are %s", b.ID, name, namesOf(steps))
}

// stepAt returns a flow's step with that number, from 1. For 0, or a batch that is no flow, it returns the batch itself.
func (c *Control) stepAt(ctx context.Context, b *state.Batch, n int) (*state.Batch, error) {
	if n == 0 || !b.IsFlow() {
		return b, nil
	}
	steps, err := c.Store.Steps(ctx, b)
	if err != nil {
		return nil, err
	}
	return steps[n-1], nil
}

// Limiting returns the step whose limit or question has paused a flow, or else the batch itself.
func (c *Control) Limiting(ctx context.Context, b *state.Batch) (*state.Batch, error) {
	return c.stepAt(ctx, b, b.Flow.Limiting)
}

// firstStep returns the one that reads a flow's input, and lastStep the one that writes its output. Any other batch does both itself.
func (c *Control) firstStep(ctx context.Context, b *state.Batch) (*state.Batch, error) {
	return c.stepAt(ctx, b, 1)
}

func (c *Control) lastStep(ctx context.Context, b *state.Batch) (*state.Batch, error) {
	return c.stepAt(ctx, b, len(b.Flow.Steps))
}

// stepsFirst does something to each step of a flow, and then to the batch itself.
func (c *Control) stepsFirst(ctx context.Context, b *state.Batch, do func(context.Context, *state.Batch) error) error {
	for _, seen := range b.Flow.Steps {
		step, err := c.Store.Batch(ctx, seen.Batch)
		if err == nil {
			err = do(ctx, step)
		}
		if err != nil && !errors.Is(err, fault.ErrNoBatch) {
			return err
		}
	}
	return do(ctx, b)
}

func stepsWithRejects(b *state.Batch) (names []string) {
	for _, step := range b.Flow.Steps {
		if step.Records.Rejected > 0 {
			names = append(names, step.Job)
		}
	}
	return names
}

// checkWhole refuses a step for a command that takes its flow.
func checkWhole(b *state.Batch) error {
	if b.InFlow() {
		return fault.Usagef("batch %s is a step, and this takes its whole flow: name %s", b.ID, b.Step.Flow)
	}
	return nil
}

var errOtherCommand = errors.New("the flow has had another command meanwhile")

// actOnFlow is act for a flow. Its steps have obeyed the last command before it is given the next.
func (c *Control) actOnFlow(ctx context.Context, flow *state.Batch, action state.Action, rule func(*state.Batch) error) (*state.Batch, error) {
	for {
		steps, err := c.keeper().Steer(ctx, flow)
		if errors.Is(err, fault.ErrSuperseded) {
			err = errOtherCommand
		}
		next := flow
		if err == nil {
			next, err = c.Store.Act(ctx, flow, action, func(b *state.Batch) error {
				if b.Flow.Command.N != flow.Flow.Command.N {
					return errOtherCommand
				}
				return cmp.Or(rule(b), c.checkSteps(b, steps))
			})
		}
		if err == nil {
			return c.follow(ctx, next)
		} else if !errors.Is(err, errOtherCommand) {
			return next, err
		}
		if next, err = c.Store.Batch(ctx, flow.ID); err == nil && next.Round != flow.Round {
			err = fault.ErrSuperseded
		}
		if err != nil {
			return next, err
		}
		flow = next
	}
}

// checkSteps refuses a command that does not suit one of a flow's steps.
func (c *Control) checkSteps(flow *state.Batch, steps []*state.Batch) error {
	change := flow.Flow.Command.Change
	for _, step := range steps {
		if step.State.Complete() || step.Step.Obeyed == flow.Flow.Command.N {
			continue
		}
		own, off := state.ForStep(state.Settings{Controls: change.Controls}, change.Off, &step.Step, step.JobLimits)
		err := cmp.Or(checkChange(step, state.Change{Controls: own.Controls, Off: off}), state.Obey(new(*step), flow, c.Host.InPool(step.PoolSize), c.Host.Now()))
		if fault.Is[*fault.UsageError](err) {
			return fmt.Errorf("step %s: %w", step.Job, err)
		}
	}
	return nil
}

// follow brings a flow's steps into line with it. If another command has come meanwhile, whoever gave that does so.
func (c *Control) follow(ctx context.Context, b *state.Batch) (*state.Batch, error) {
	if !b.IsFlow() {
		return b, nil
	}
	b, err := c.keeper().Follow(ctx, b)
	return b, fault.Acknowledge(err)
}

// limitLifted is state.LimitLifted, also for a flow.
func (c *Control) limitLifted(ctx context.Context, b *state.Batch, req state.Request) (bool, error) {
	step, err := c.Limiting(ctx, b)
	if err != nil || !b.Limited() {
		return false, err
	}
	if id := step.Throttle.Question.Unfinished; id != "" {
		other, err := c.Store.Batch(ctx, id)
		return err == nil && other.State.Complete(), fault.Acknowledge(err)
	}
	if step != b {
		asked := req.Over(state.Settings{Controls: b.JobLimits}, req.Off)
		req.Settings, req.Off = state.ForStep(asked, req.Off, &step.Step, step.JobLimits)
		req.Budget = asked.Budget
		return state.LimitLifted(step, req), nil
	}
	// A flow's budget stands in for its steps' own, so a line that leaves it out still asks for theirs.
	steps, err := c.Store.Steps(ctx, b)
	if err != nil {
		return false, err
	}
	for _, step := range steps {
		req.Settings = req.Over(state.Settings{Controls: state.Controls{Budget: step.JobLimits.Budget}}, req.Off)
	}
	return state.LimitLifted(b, req), nil
}

// diagnoseSteps adds those of a flow to its diagnosis.
func (c *Control) diagnoseSteps(ctx context.Context, b *state.Batch, d *Diagnosis) error {
	steps, err := c.Store.Steps(ctx, b)
	if errors.Is(err, fault.ErrNoBatch) { // the flow says so, once it has been looked at
		return nil
	}
	for i := 0; err == nil && i < len(steps); i++ {
		var own Diagnosis
		own, err = c.diagnose(ctx, steps[i])
		own.Key, own.Params, own.History, own.Tokens = "", nil, nil, nil // the flow has those
		d.Steps = append(d.Steps, own)
	}
	return err
}

// explainFlow says what the first step is doing that has not ended.
func explainFlow(d *Diagnosis) (phase, next string) {
	for _, step := range d.Steps {
		if !state.State(step.State).Ended() {
			return "at step " + step.Job + ", " + step.Phase, step.Next
		}
	}
	return "about to end", ""
}

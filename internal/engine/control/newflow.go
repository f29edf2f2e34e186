package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/source/pin"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// A request for a flow comes to a request for each of its steps, which is admitted as any other is.

// newFlow returns the flow that a request would create, without its input and its ID.
func (c *Control) newFlow(ctx context.Context, job *handler.Job, req state.Request) (*state.Batch, error) {
	jobs, err := c.Jobs.StepsOf(job)
	if err != nil {
		return nil, err
	}
	asked := req.Over(job.Defaults, req.Off)
	if err := cmp.Or(checkFlowRequest(job, jobs, &asked), checkSafeguards(job.Name, &asked, &job.Defaults)); err != nil {
		return nil, err
	}
	from, err := c.firstToRun(ctx, job, jobs, asked.Over(jobs[0].Defaults, req.Off))
	if err != nil {
		return nil, err
	}
	own := req
	own.Settings = asked
	if from > 0 { // what the flow says of its input is not for this one
		forAll, _ := job.Defaults.OfStep(nil, false, true)
		own.Settings = req.Over(forAll, req.Off)
	}
	steps, err := c.newSteps(jobs[from:], own, asked.Budget)
	if err != nil {
		return nil, err
	}
	return c.flowOf(job, req, asked, steps)
}

func checkFlowRequest(flow *handler.Job, steps handler.Jobs, asked *state.Settings) error {
	if asked.Staged {
		return fault.Usagef("%s is a flow, which cannot be staged: write the records to files, and give it their folder", flow.Name)
	}
	all := &handler.Job{Name: flow.Name}
	for _, step := range steps {
		if asked.Limit > 0 && len(step.Defaults.ApproveOver) > 0 {
			return fault.Usagef("step %s may need an approval, which is for a whole input: leave --limit out", step.Name)
		}
		for _, param := range step.Params {
			all.Params = append(all.Params, handler.Param{Name: param.Name})
		}
	}
	_, err := resolveParams(all, asked.Params)
	return err
}

// firstToRun returns the index of the step that a table of rejects names, and 0 for any other input.
func (c *Control) firstToRun(ctx context.Context, flow *handler.Job, steps handler.Jobs, s state.Settings) (int, error) {
	if s.Input == "" {
		return 0, nil
	}
	input, err := pin.Peek(ctx, c.Files.Objects, &s)
	if fault.Is[*fault.UsageError](err) || isLost(err) { // that is said later, unless a key stands in for the input
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	named, err := source.StepsInRejects(ctx, c.Files.Objects, &s, input)
	if err != nil || len(named) == 0 {
		return 0, err
	}
	for _, name := range named {
		if !slices.Contains(flow.Steps, name) {
			return 0, fault.Usagef("%s has %q in its column %s, and the steps of %s are %s: correct that cell",
				s.Input, name, codec.StepColumn, flow.Name, strings.Join(flow.Steps, ", "))
		}
	}
	if len(named) > 1 {
		return 0, fault.Usagef("%s has the rejects of the steps %s, and each goes on from its own: give the rows of each step a file of their own, "+
			"as export FLOW --step %s --rejects FILE does", s.Input, strings.Join(named, " and "), named[0])
	}
	return slices.IndexFunc(steps, func(step *handler.Job) bool { return step.Name == named[0] }), nil
}

// newSteps plans them. budget is the flow's.
func (c *Control) newSteps(jobs handler.Jobs, req state.Request, budget settings.Amounts) ([]*state.Batch, error) {
	steps := make([]*state.Batch, len(jobs))
	for i, job := range jobs {
		place := state.FlowStep{N: i + 1, Last: i == len(jobs)-1, Starved: i > 0}
		step, err := c.newStep(job, req, place)
		if err != nil {
			return nil, fmt.Errorf("step %s: %w", job.Name, err)
		}
		step.Settings.Budget = state.WithoutNames(step.Settings.Budget, budget)
		if steps[i] = step; i == 0 {
			continue
		}
		steps[i-1].Step.Awaited = state.Streams(&step.Settings)
		if err := source.CheckStep(jobs[i-1].Name, jobs[i-1].Output, job, &step.Settings); err != nil {
			return nil, &fault.UsageError{Err: err}
		}
	}
	for i, step := range steps {
		step.Step.LastToSpend = !slices.ContainsFunc(steps[i+1:], func(later *state.Batch) bool { return later.KeepsParts })
	}
	guard(steps)
	return steps, nil
}

// guard has the first step scout for the first that would pay for a repeat, if that is a later one.
func guard(steps []*state.Batch) {
	i := slices.IndexFunc(steps, func(step *state.Batch) bool { return step.KeepsParts && !step.Settings.Reuse })
	if i > 0 && isPlain(steps[i]) {
		steps[i].Step.Guarded = true
		steps[0].Step.Scouts = fmt.Sprint(steps[i].Job, steps[i].MaskedParams())
	}
}

// isPlain reports a batch that does not say what to do about repeats, and so asks.
func isPlain(b *state.Batch) bool {
	s := &b.Settings
	return b.KeepsParts && !s.Reuse && !s.Once && !s.Recurring
}

func (c *Control) newStep(job *handler.Job, req state.Request, place state.FlowStep) (*state.Batch, error) {
	req.Job = job.Name
	req.Settings, req.Off = state.ForStep(req.Settings, req.Off, &place, limitsOf(job))
	req.Params = maps.Clone(req.Params)
	maps.DeleteFunc(req.Params, func(name, _ string) bool {
		return !slices.ContainsFunc(job.Params, func(p handler.Param) bool { return p.Name == name })
	})
	req.Reuse = req.Reuse && !job.Harmless(&job.Defaults)
	if whole := req.Over(job.Defaults, req.Off); !job.Transport.PerRecord(&whole) {
		req.Concurrency = 0
	}
	if place.N > 1 {
		job = fedByStep(job)
	}
	s, err := c.admit(job, req)
	if err != nil {
		return nil, err
	}
	if place.N > 1 && job.Verify != nil {
		s.Lot = settings.LotAll
	}
	version, err := versionOf(job, &s)
	step := c.newBatch(job, s, req, version.Name)
	step.Step = place
	return step, err
}

// fedByStep returns a job as it is admitted when the step before takes the place of its input.
func fedByStep(job *handler.Job) *handler.Job {
	fed := job.Copy()
	fed.Defaults, fed.Partitions = job.Defaults.WithoutFiles(), nil
	fed.Source = func(context.Context, handler.Feed) error { return nil } // never called
	return fed
}

// flowOf returns the flow of some steps. It has the first one's input, and the controls that were asked of it.
func (c *Control) flowOf(job *handler.Job, req state.Request, asked state.Settings, steps []*state.Batch) (*state.Batch, error) {
	b := &state.Batch{
		Job: job.Name, PerRecord: true, Hookless: true, Settings: steps[0].Settings, Again: req.Again, KeepsParts: true, Values: state.ValuesOfJob,
		Off: slices.Concat(req.Off.Overriding(&job.Defaults), steps[0].Off), Code: steps[0].Code,
		JobLimits: limitsOf(job),
	}
	s, last := &b.Settings, &steps[len(steps)-1].Settings
	if err := state.BeginFlow(b, asked, c.Host.InPool(0), c.Host.Now()); err != nil {
		return nil, err
	}
	s.Serial, s.Params = "", map[string]string{}
	s.Output, s.RawCells, s.Rejects = last.Output, last.RawCells, asked.Rejects
	for _, step := range slices.Backward(steps) {
		maps.Copy(s.Params, step.Settings.Params)
		s.Once, s.Keep = s.Once || step.Settings.Once, max(s.Keep, step.Settings.Keep)
		b.SecretParams = append(b.SecretParams, step.SecretParams...)
	}
	for _, step := range steps {
		step.Settings.Keep = s.Keep
		b.Flow.Steps = append(b.Flow.Steps, state.Summary{Job: step.Job})
	}
	b.Flow.Planned, b.Defaulted = steps, settings.Defaulted(&req.Settings, s)
	return b, checkResults(s)
}

// plannedSteps returns those of a flow that is about to be created, or else the batch itself.
func plannedSteps(b *state.Batch) []*state.Batch {
	if b.IsFlow() {
		return b.Flow.Planned
	}
	return []*state.Batch{b}
}

// nameSteps gives a new flow's steps IDs that no request leads to.
func nameSteps(b *state.Batch) {
	state.PlanFlow(b, func(step *state.Batch) string {
		return identify(step.Job, state.Settings{Key: b.ID + " " + step.Instance}, nil, "")
	})
}

package state

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// A flow is a batch without slices. Its steps are batches of their own, and each reads the outputs of the one before.
// The flow sums them up, passes commands on to them, and ends once for all of them.
//
//	flow.go      what a flow makes of its steps
//	step.go      what a step is told of the others
//	command.go   how a flow steers them

// MaxSteps bounds those of a flow, whose item holds a summary of each.
const MaxSteps = 16

// Flow is what such a batch knows of its steps.
type Flow struct {
	// Steps has them as they were last seen. Planned has them whole, until they are known to be stored.
	Steps   []Summary `json:"steps"`
	Planned []*Batch  `json:"planned,omitempty"`
	Command Command   `json:"command,omitzero"`
	// Limiting is the number of the step whose limit or question has paused the flow, or 0.
	Limiting int `json:"limiting,omitempty"`
	// Released says that a step has released slices.
	Released bool `json:"released,omitempty"`
	// Blocks says that a step has failed, and holds its job's later batches up under --serial.
	Blocks bool `json:"blocks,omitempty"`
	// Owes says that it has stopped short with records that --once will skip in later flows. It is then kept for as long as those are remembered.
	Owes bool `json:"owes,omitempty"`
	// Approval is that of the last step to have asked for one.
	Approval *ApprovalStatus `json:"approval,omitempty"`
	// ReadWhole says that the first step has cut all of the input, and Notice is that of the first step to have one.
	ReadWhole bool   `json:"read_whole,omitempty"`
	Notice    string `json:"notice,omitempty"`
	// TriesOnce says that a step with a single attempt has had a call fail.
	TriesOnce bool `json:"tries_once,omitempty"`
	// RejectsHaveIDs says that a step with rejects has --id or --once.
	RejectsHaveIDs bool `json:"rejects_have_ids,omitempty"`
}

// IsFlow reports whether the batch has steps in place of slices.
func (b *Batch) IsFlow() bool { return len(b.Flow.Steps) > 0 }

// BeginFlow is Begin for a flow, which has nothing of its own to cut.
func BeginFlow(b *Batch, asked Settings, workers settings.Workers, now Now) error {
	Begin(b, asked, now)
	b.State, b.Slicer = Running, Slicer{Sealed: true}
	return setFlowControls(b, asked.Controls, workers)
}

// PlanFlow makes a flow of a new batch that has its ID and its instance, and steps of those that it has planned.
func PlanFlow(b *Batch, idOf func(step *Batch) string) {
	before := ""
	for i, step := range b.Flow.Planned {
		step.Instance = fmt.Sprint(b.Instance, i+1)
		step.ID, step.Created, step.Submitters = idOf(step), b.Created, b.Submitters
		step.Settings.Columns = nil // the flow has them
		step.Step.Flow, step.Step.Before = b.ID, before
		b.Flow.Steps[i], before = stepSummary(step), step.ID
	}
}

func stepSummary(step *Batch) Summary {
	s := step.Summary()
	s.Key, s.Params, s.Input, s.Output, s.Warnings = "", nil, "", "", nil // those are the flow's
	s.Error = fault.Headline(s.Error)
	return s
}

// SumSteps enters a flow's steps in it, and decides nothing. They must have been read after they obeyed the command with that number.
func SumSteps(b *Batch, steps []*Batch, command int) error {
	if b.Decided() || b.Flow.Command.N != command {
		return fault.ErrNoChange
	}
	f := &b.Flow
	f.Steps, f.Planned, f.RejectsHaveIDs = nil, nil, false
	f.ReadWhole, f.Notice = steps[0].ReadWhole(), ""
	b.Ledger, b.Code = Ledger{}, steps[0].Code[:min(len(steps[0].Code), 1)]
	for _, step := range steps {
		f.Steps = append(f.Steps, stepSummary(step))
		f.RejectsHaveIDs = f.RejectsHaveIDs || step.Settings.Identified() && step.Ledger.Rejected() > 0
		f.Approval = cmp.Or(step.approvalStatus(), f.Approval)
		if f.Notice == "" && step.Active() && step.Notice() != "" {
			f.Notice = inStep(step, step.Notice())
		}
		f.TriesOnce = f.TriesOnce || !Retryable(step) && step.Ledger.Failures() > 0
		f.Released = f.Released || step.HasReleased()
		b.Ledger.Settled.Merge(&step.Ledger.Settled)
		b.Ledger.Unsettled.Merge(&step.Ledger.Unsettled)
		b.Ledger.LastCommit = max(b.Ledger.LastCommit, step.Ledger.LastCommit)
	}
	for _, t := range []*Tally{&b.Ledger.Settled, &b.Ledger.Unsettled} {
		t.Sums, t.ByLaterVersion = nil, nil // those mean nothing outside their step
	}
	if i := slices.IndexFunc(steps, func(step *Batch) bool { return !step.Closed() }); i >= 0 {
		b.Order.WaitsFor = steps[i].WaitsFor()
	}
	b.Layout, b.InputSHA256 = steps[0].Layout, steps[0].InputSHA256
	return nil
}

// EnterSteps is SumSteps that also pauses, stops or decides the flow if it is time to.
func EnterSteps(b *Batch, steps []*Batch, command int, now Now) error {
	if err := SumSteps(b, steps, command); err != nil {
		return err
	}
	deadline := b.Settings.Deadline.Std()
	switch {
	case !slices.ContainsFunc(steps, func(step *Batch) bool { return !step.Closed() }):
		decideFlow(b, steps)
	case b.Stopping():
	case deadline > 0 && now.Sub(b.RoundStarted) >= deadline:
		fail(b, fault.PastDeadline, fmt.Sprintf("the flow passed its --deadline of %s", deadline))
	case b.AwaitsApproval() && !steps[b.Flow.Limiting-1].AwaitsApproval():
		b.Throttle.Question = Question{}
		return Resume(b, now)
	case b.Limited():
		b.Throttle.Drained = !slices.ContainsFunc(steps, isBusy)
	default:
		pauseWithSteps(b, steps)
	}
	return nil
}

func isBusy(step *Batch) bool {
	return !step.Closed() && (step.State != Paused || !step.Throttle.Drained)
}

// pauseWithSteps pauses a whole flow at its own budget, or along with a step that has paused itself.
func pauseWithSteps(b *Batch, steps []*Batch) {
	t := &b.Throttle
	switch i, reached := slices.IndexFunc(steps, (*Batch).Limited), ReachedBudgets(b); {
	case i >= 0:
		own := &steps[i].Throttle
		t.Budget, t.After, t.Question = own.Budget, own.After, own.Question
		if t.Question.Reason != "" {
			t.Question.Reason = inStep(steps[i], t.Question.Reason)
		}
		b.Flow.Limiting = i + 1
	case len(reached) > 0 && b.Active():
		t.Budget, b.Flow.Limiting = reached[0], 0
	default:
		return
	}
	b.State, t.Drained = Paused, false
	b.tell(Command{Verb: verbPause})
}

func inStep(step *Batch, text string) string { return fault.Clip("in step " + step.Job + ", " + text) }

func decideFlow(b *Batch, steps []*Batch) {
	verdict := verdictOf(b, steps)
	decide(b, verdict)
	b.Flow.Blocks = slices.ContainsFunc(steps, (*Batch).Blocks)
	b.Flow.Owes = !verdict.State.Complete() && slices.ContainsFunc(steps, func(step *Batch) bool {
		return step.Settings.Once && !step.Step.Last && step.Ledger.Acted() > 0
	})
	for _, step := range steps {
		for _, warning := range step.Ending.Warnings {
			b.Ending.Warnings = append(b.Ending.Warnings, inStep(step, warning))
		}
	}
}

// verdictOf is the first failure, if there is one. A flow is complete only if each step has read all that the one before it has given.
func verdictOf(b *Batch, steps []*Batch) Verdict {
	verdict := Verdict{State: Succeeded}
	for i, step := range steps {
		own := step.Ending.Verdict
		switch {
		case !own.State.Complete():
			own.Reason = inStep(step, own.Reason)
			if i > 0 && own.Obstacle == fault.BadInput { // it is a step that must be mended, and no input
				own.Obstacle = ""
			}
			return cmp.Or(b.Stop, own)
		case i > 0 && step.Slicer.Released.Records != steps[i-1].Ledger.Settled.Outputs:
			return Verdict{State: Failed, Obstacle: fault.BadLedger, Reason: fmt.Sprintf("the steps do not add up: %s has given %d outputs, and %s has read %d",
				steps[i-1].Job, steps[i-1].Ledger.Settled.Outputs, step.Job, step.Slicer.Released.Records)}
		case own.State == Partial:
			verdict.State = Partial
		}
	}
	return verdict
}

// addSteps completes a flow's summary, whose counts are the sums of its steps'.
func (s *Summary) addSteps(steps []Summary) {
	s.Steps, s.Outputs = steps, steps[len(steps)-1].Outputs
	for _, step := range steps {
		s.Records.Read += step.Records.Read
		s.Slices.Total += step.Slices.Total
	}
	s.Records.Unprocessed = s.Records.Read - s.Records.Done - s.Records.Rejected
	s.Sums = steps[0].Sums
}

// HasReleased reports whether a worker may have called any of the batch's records.
func (b *Batch) HasReleased() bool {
	return b.Slicer.Released.Slices > 0 || b.Flow.Released
}

// RejectsHaveIDs reports whether a table of the batch's rejects needs a column for those.
func (b *Batch) RejectsHaveIDs() bool {
	if b.IsFlow() {
		return b.Flow.RejectsHaveIDs
	}
	return b.Settings.Identified()
}

// LeavesToOther reports a chore that is a batch's flow's business, or its steps'.
func LeavesToOther(b *Batch, chore Chore) bool {
	switch chore {
	case ChoreJournal:
		return b.IsFlow()
	case ChoreOutput:
		return b.InFlow() && !b.Step.Last
	case ChoreHook, ChoreAnnounce:
		return b.InFlow()
	}
	return false
}

// Owes reports such a flow, unless an operator has given it up.
func (b *Batch) Owes() bool { return b.Flow.Owes && !b.Order.Dismissed }

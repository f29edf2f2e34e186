package state

import (
	"maps"
	"slices"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// Command is the last thing that a flow has told its steps. One write to the flow decides it, and whoever then finds a step that has
// not obeyed sees to that. So an operator who is cut off leaves nothing half done. The next comes only once all have obeyed.
type Command struct {
	N    int  `json:"n"`
	Verb verb `json:"verb"`
	// Change is for set and retry, and RejectFailed for the latter.
	Change       Change `json:"change,omitzero"`
	RejectFailed bool   `json:"reject_failed,omitempty"`
	// Answers is, for resume, the number of the step whose limit is lifted.
	Answers int `json:"answers,omitempty"`
}

type verb string

const (
	verbPause   verb = "pause"
	verbResume  verb = "resume"
	verbStop    verb = "stop"
	verbDismiss verb = "dismiss"
	verbSet     verb = "set"
	verbRetry   verb = "retry"
)

// tell passes what has been done to a flow on to its steps. For any other batch it does nothing.
func (b *Batch) tell(c Command) {
	if b.IsFlow() {
		c.N = b.Flow.Command.N + 1
		b.Flow.Command = c
	}
}

// Obey applies a flow's command to one of its steps. With a usage error, the step has obeyed as far as it can without the change.
func Obey(b, flow *Batch, workers settings.Workers, now Now) error {
	c := flow.Flow.Command
	if b.Step.Obeyed >= c.N {
		return fault.ErrNoChange
	}
	b.Step.Obeyed, b.Settings.Keep = c.N, flow.Settings.Keep
	free := steerable(b, "") == nil
	switch {
	case c.Verb == verbPause && free && b.State != Paused:
		b.State, b.Throttle.Drained = Paused, false
	case c.Verb == verbResume && free && b.State == Paused && (!b.Limited() || c.Answers == b.Step.N && !b.AwaitsApproval()):
		return Resume(b, now)
	case c.Verb == verbStop:
		stop(b, flow.Stop)
	case c.Verb == verbDismiss && b.Blocks():
		b.Order.Dismissed = true
	case c.Verb == verbSet && free:
		return applyChange(b, changeFor(b, c.Change, workers), now)
	case c.Verb == verbRetry:
		b.Step.FlowEnded = 0
		if !b.State.Complete() {
			return Retry(b, changeFor(b, c.Change, workers), c.RejectFailed, false, now)
		}
	}
	return nil
}

// BeginsRound reports whether a step will start a new round when it obeys its flow.
func BeginsRound(b, flow *Batch) bool {
	return b.Step.Obeyed < flow.Flow.Command.N && flow.Flow.Command.Verb == verbRetry && !b.State.Complete()
}

// changeFor returns a step's part in a change to its flow. It drops those of the step's own budgets that the flow now has.
func changeFor(b *Batch, c Change, workers settings.Workers) Change {
	b.Settings.Budget = WithoutNames(b.Settings.Budget, c.Budget)
	if !b.PerRecord {
		c.Concurrency = 0
	}
	s, off := ForStep(Settings{Controls: c.Controls}, c.Off, &b.Step, b.JobLimits)
	return Change{Controls: s.Controls, Off: off, Workers: workers}
}

// WithoutNames returns a step's own budget less the totals that its flow has one for.
func WithoutNames(own, flows settings.Amounts) settings.Amounts {
	own = maps.Clone(own)
	maps.DeleteFunc(own, func(name string, _ float64) bool { return flows[name] > 0 })
	return own
}

// ForStep returns what a request for a flow asks of one step. That can be no more than own, the limits of the step's job.
func ForStep(asked Settings, off settings.Off, step *FlowStep, own Controls) (Settings, settings.Off) {
	s, off := asked.OfStep(off, step.N == 1, step.Last)
	keep := func(name string, has bool) {
		off = slices.DeleteFunc(off, func(other string) bool { return has && other == name })
	}
	keep("lanes", own.Lanes > 0)
	keep("rate", own.Rate > 0)
	keep("quota", len(own.Quota) > 0)
	s.Lanes, s.Rate, s.Concurrency = atMost(s.Lanes, own.Lanes), atMost(s.Rate, own.Rate), atMost(s.Concurrency, own.Concurrency)
	s.Quota = maps.Clone(s.Quota)
	for name, quota := range s.Quota {
		if limit, has := own.Quota[name]; has && quota.PerSecond() > limit.PerSecond() {
			s.Quota[name] = limit
		}
	}
	if own.Attempts == 1 { // which says that no record may be started twice
		s.Attempts = min(s.Attempts, 1)
	}
	return s, off
}

// atMost takes a limit of 0 for none.
func atMost[N int | float64](asked, limit N) N {
	if limit > 0 {
		return min(asked, limit)
	}
	return asked
}

// setFlowControls checks them by themselves, since a flow's other settings are a mixture of its steps'. It runs no call, so most only show what was asked.
func setFlowControls(b *Batch, asked Controls, workers settings.Workers) error {
	resolved, err := Settings{Controls: asked}.Resolve(true, workers)
	if err != nil {
		return &fault.UsageError{Err: err}
	}
	resolved.Lanes, resolved.Concurrency = asked.Lanes, asked.Concurrency
	b.Settings.Controls, b.Throttle.Auto = resolved.Controls, false
	return nil
}

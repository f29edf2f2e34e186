package state

import (
	"strings"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/phrase"
)

// Situation is all about a batch that decides what an operator's command will do. It does not change as records are done.
type Situation struct {
	Instance string `json:"instance"`
	Round    int    `json:"round"`
	// Actions counts what operators have done.
	Actions  int   `json:"actions"`
	State    State `json:"state"`
	Stopping bool  `json:"stopping"`
	// Limit is the limit or question that has paused the batch, and Lifts names the budgets that resume would remove.
	Limit string `json:"limit"`
	Lifts string `json:"lifts"`
}

// Situation returns the batch's.
func (b *Batch) Situation() Situation {
	s := Situation{Instance: b.Instance, Round: b.Round, Actions: b.Action.N, State: b.State, Stopping: b.Stopping()}
	if b.State == Slicing {
		s.State = Running
	}
	if b.Limited() {
		s.Limit = b.Notice() + " " + b.Throttle.Question.Reason
	}
	if b.Limited() && b.Throttle.Budget != "" {
		s.Lifts = strings.Join(ReachedBudgets(b), ", ")
	}
	s.Limit = fault.Clip(s.Limit)
	return s
}

// Notice says in a few words what the batch's state leaves out, and an operator should know. It is usually empty.
func (b *Batch) Notice() string {
	open, t := &b.Ledger.Unsettled, &b.Throttle
	switch {
	case b.AwaitsApproval():
		return "waits for approval"
	case b.Asks():
		return "waits for a decision"
	case b.Limited() && t.Budget != "":
		return "stopped at its budget for " + t.Budget
	case b.Limited() && *t.After == 0:
		return "checked, and waits to be started"
	case b.Limited():
		return "waits after its first " + phrase.Plural(*t.After, "record")
	case b.State.Ended() && !b.ReadAll():
		return "read only part of its input"
	case b.Decided():
		return ""
	case b.Pausing() || b.Stopping() && open.SlicesRunning > 0:
		return phrase.Plural(open.SlicesRunning, "slice") + " still running"
	case b.Waiting():
		return "waits for an earlier batch"
	case !b.Active():
		return ""
	case b.IsFlow():
		return b.Flow.Notice
	case t.Outage.Lasts():
		return "waits out an outage"
	case b.TurnedAway():
		return "the downstream is turning its calls away"
	case open.Waiting > 0:
		return "waits for the answers to " + phrase.Plural(open.Waiting, "record")
	}
	return ""
}

// Pausing reports a batch that is paused, while slices that had begun still run.
func (b *Batch) Pausing() bool { return b.State == Paused && b.Ledger.Unsettled.SlicesRunning > 0 }

// ReadAll is ReadWhole, also for a flow. Until then, the number of records that have been read is not that of the input.
func (b *Batch) ReadAll() bool {
	if b.IsFlow() {
		return b.Flow.ReadWhole || b.State.Complete()
	}
	return b.ReadWhole() || b.State.Complete()
}

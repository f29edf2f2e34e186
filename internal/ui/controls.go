package ui

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// button is one of the page's buttons.
type button string

const (
	pause   button = "pause"
	resume  button = "resume"
	approve button = "approve"
	cancel  button = "cancel"
	retry   button = "retry"
	set     button = "set"
)

// offers returns the buttons that can work. Package control has the last word on each.
func offers(b *state.Batch, d *control.Diagnosis) []button {
	offered := []button{}
	offer := func(c button, works bool) {
		if works {
			offered = append(offered, c)
		}
	}
	open := !b.Decided() && !b.Stopping()
	offer(set, open && !d.Blocked)
	if b.InFlow() { // the others take its flow
		return offered
	}
	offer(pause, open && !d.Unattended && b.State != state.Paused && b.State != state.Staging)
	offer(approve, b.AwaitsApproval() && !d.Blocked)
	offer(resume, !d.Blocked && !b.AwaitsApproval() && (d.Unattended && b.State != state.Staging || open && b.State == state.Paused))
	offer(retry, b.Closed() && !d.Blocked)
	offer(cancel, open || b.Closed() && b.Blocks())
	return offered
}

// choices are what goes with a button.
type choices struct {
	// Seen is how the batch stood on the page. The button acts on no other.
	Seen state.Situation `json:"seen"`
	// Set holds the fields that have been edited.
	Set          map[string]string `json:"set"`
	RejectFailed bool              `json:"reject_failed"`
	// StepBudget is a field for the step whose own budget has paused a flow.
	StepBudget string `json:"step_budget"`
	// Subject is that of the approval which the page has shown, and Why a reason for the history.
	Subject string `json:"subject"`
	Why     string `json:"why"`
	// Anyway says that the operator has seen the changes of an earlier answer.
	Anyway bool `json:"anyway"`
}

// steered is the answer to a button. If it has changes, nothing was done.
type steered struct {
	Changes []string `json:"changes,omitempty"`
}

func (s *server) steer(r *http.Request) (steered, error) {
	var with choices
	body := json.NewDecoder(io.LimitReader(r.Body, 64<<10))
	body.DisallowUnknownFields()
	if err := body.Decode(&with); err != nil {
		return steered{}, fault.Usagef("read the request: %w", err)
	}
	// A page that is closed meanwhile must not leave a batch retried and not run.
	ctx := control.WithReason(context.WithoutCancel(r.Context()), with.Why)
	b, err := s.Batch(ctx, r.PathValue("id"))
	if err != nil {
		return steered{}, err
	}
	c, unseen := button(r.PathValue("button")), ctx
	if c != pause { // which does no harm, and must not fail in a hurry
		ctx = control.AsSeen(ctx, with.Seen)
	}
	change, err := parseFields(with.Set, b)
	err = cmp.Or(control.CheckSeen(ctx, b), err)
	if err == nil && c == resume {
		err = checkRaised(b, change.Budget)
	}
	if err == nil && c == resume && with.StepBudget != "" {
		err = s.raiseStep(unseen, b, with.StepBudget)
	}
	if err == nil && s.Runner != nil && b.State == state.Paused && (c == resume || c == approve) {
		err = s.Runner.LetGo(b)
	}
	if err != nil {
		return steered{}, err
	}
	runsHere := s.Runner != nil && (c == retry || (c == resume || c == approve) && s.Unattended(b))
	if runsHere && !with.Anyway {
		if changes := s.Runner.Changes(b); len(changes) > 0 {
			return steered{changes}, nil
		}
	}
	defer s.listing.forget()
	b, err = s.apply(ctx, b, c, change, with)
	if err == nil && runsHere {
		err = s.Runner.Run(b)
	}
	return steered{}, err
}

// raiseStep changes the budget of the step that has paused a flow. The page has seen the flow, and not the step.
func (s *server) raiseStep(ctx context.Context, flow *state.Batch, budget string) error {
	step, err := s.Limiting(ctx, flow)
	if err != nil {
		return err
	}
	change, err := parseFields(map[string]string{"budget": budget}, step)
	if err := cmp.Or(err, checkRaised(step, change.Budget)); err != nil {
		return err
	}
	_, err = s.Set(ctx, step.ID, change.Controls)
	return inFormsWords(err)
}

// checkRaised refuses to resume with a budget that is used up as well, since resuming would remove that.
func checkRaised(b *state.Batch, budgets settings.Amounts) error {
	for _, name := range slices.Sorted(maps.Keys(budgets)) {
		if spent := b.Ledger.Spent()[name]; spent.InexactFloat64() >= budgets[name] {
			return fault.Usagef("the total %s is at %s already: give a budget above that", name, state.Spell(spent))
		}
	}
	return nil
}

func (s *server) apply(ctx context.Context, b *state.Batch, c button, change state.Request, with choices) (_ *state.Batch, err error) {
	changes := !change.Equal(state.Settings{}) || len(change.Off) > 0
	switch c {
	case pause:
		return s.Pause(ctx, b.ID)
	case approve:
		return s.Approve(ctx, b.ID, with.Subject)
	case cancel:
		return s.Cancel(ctx, b.ID)
	case retry:
		b, err = s.Retry(ctx, b.ID, with.RejectFailed, change.Controls, change.Off...)
		if changes {
			err = inFormsWords(err)
		}
		return b, err
	case set:
		if !changes {
			return b, nil
		}
		b, err = s.Set(ctx, b.ID, change.Controls, change.Off...)
		return b, inFormsWords(err)
	case resume:
		if !changes {
			return s.TakeUp(ctx, b)
		}
		// The change comes first, so that no call starts under the old settings.
		b, err = s.apply(ctx, b, set, change, with)
		if err != nil {
			return nil, err
		}
		changed := with.Seen
		changed.Actions++
		if change.Budget != nil {
			changed.Lifts = ""
		}
		return s.TakeUp(control.AsSeen(ctx, changed), b)
	}
	return nil, fault.Usagef("there is no control %q", c)
}

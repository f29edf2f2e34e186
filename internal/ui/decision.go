package ui

import (
	"maps"
	"slices"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// decision is what a batch that has paused itself wants of a person. The page has the buttons for each kind.
type decision struct {
	Kind string `json:"kind"`
	// About is another batch that it concerns.
	About string `json:"about,omitempty"`
	// Budgets holds all of the batch's, if it is at one.
	Budgets []budget `json:"budgets,omitempty"`
}

type budget struct {
	Name    string  `json:"name"`
	Limit   float64 `json:"limit"`
	Spent   string  `json:"spent"`
	Reached bool    `json:"reached"`
}

// decisionOf returns nil if there is none to make. limiting is the step that has paused a flow, or else the batch itself.
func decisionOf(b, limiting *state.Batch) *decision {
	switch t := &b.Throttle; {
	case !b.Limited():
		return nil
	case t.Question.Approval:
		return &decision{Kind: "approval"}
	case t.Question.Repeat != nil:
		return &decision{Kind: "repeat", About: t.Question.Repeat.Batch}
	case t.Question.BeforeUpgrade != "":
		return &decision{Kind: "upgrade", About: t.Question.BeforeUpgrade}
	case t.Question.Outside():
		return &decision{Kind: "outside"}
	case t.Question.Unfinished != "":
		return &decision{Kind: "unfinished", About: t.Question.Unfinished}
	case t.Question.Total != "":
		return &decision{Kind: "total"}
	case control.BudgetSpent(limiting) || len(state.ReachedBudgets(b)) > 0 && t.Budget != "":
		return &decision{Kind: "budget", Budgets: budgetsOf(b, limiting)}
	case t.Budget != "":
		return &decision{Kind: "raised"}
	case *t.After == 0:
		return &decision{Kind: "start"}
	}
	return &decision{Kind: "trial"}
}

func budgetsOf(b, limiting *state.Batch) (all []budget) {
	limits := settings.Amounts{}
	maps.Copy(limits, b.Settings.Budget)
	maps.Copy(limits, limiting.Settings.Budget)
	reached := slices.Concat(state.ReachedBudgets(b), state.ReachedBudgets(limiting))
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		all = append(all, budget{Name: name, Limit: limits[name], Spent: state.Spell(b.Ledger.Spent()[name]), Reached: slices.Contains(reached, name)})
	}
	return all
}

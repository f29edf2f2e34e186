package ui

import (
	"maps"
	"slices"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/state"
)

// decision is what a batch that has paused itself wants of a person. The page has the buttons for each kind.
type decision struct {
	Kind string `json:"kind"`
	// About is another batch that it concerns.
	About string `json:"about,omitempty"`
	// Budgets holds all of the batch's, and of the step that has paused it, if it is at one.
	Budgets []budgetView `json:"budgets,omitempty"`
}

type budgetView struct {
	// Step is set if it is one step's own, and Spent is then that step's.
	Step    string  `json:"step,omitempty"`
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

func budgetsOf(b, limiting *state.Batch) (all []budgetView) {
	for _, owner := range slices.Compact([]*state.Batch{b, limiting}) {
		limits, spent, reached := owner.Settings.Budget, owner.Ledger.Spent(), state.ReachedBudgets(owner)
		for _, name := range slices.Sorted(maps.Keys(limits)) {
			all = append(all, budgetView{Step: owner.StepName(), Name: name, Limit: limits[name], Spent: state.Spell(spent[name]), Reached: slices.Contains(reached, name)})
		}
	}
	return all
}

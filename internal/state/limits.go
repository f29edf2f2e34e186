package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/slicelane/slicelane/internal/state/settings"
)

// The rules for the limits at which a batch pauses by itself: --budget and --pause-after.

// PastPause reports whether a slice has nothing left to run before the batch's --pause-after.
func PastPause(s *Slice, b *Batch) bool {
	return s.State == SlicePending && b.Settings.PauseAt() <= max(s.First-1, s.Reached)
}

// pauseAtLimit pauses a batch that a scan has found at one of its limits.
func pauseAtLimit(b *Batch, look Look) {
	t, scan := &b.Throttle, look.Scan
	allParked := !scan.Runnable && !scan.CutShort && look.PauseAt == b.Settings.PauseAt() && b.Slicer.Sealed && scan.Seen == b.Slicer.Released.Slices
	calls := b.Ledger.Acted()
	if !b.PerRecord {
		calls /= int64(max(b.Settings.SliceSize, 1))
	}
	if len(b.Ledger.Open) > 0 {
		_ = AskAboutTotal(b, calls) // many workers may each have seen too few calls to ask
	}
	switch reached := ReachedBudgets(b); {
	case b.Active() && len(reached) > 0:
		b.State, t.Budget = Paused, reached[0]
	case b.Active() && b.Settings.PauseAfter != nil && allParked:
		b.State, t.After, t.Drained = Paused, b.Settings.PauseAfter, true
	case (t.Budget != "" || b.Asks() || b.InFlow() && b.State == Paused) && !scan.CutShort:
		t.Drained = len(scan.Running) == 0
	}
}

// Budgets returns the most that the batch may spend of each total. For a step, that is no more than the others have left.
func (b *Batch) Budgets() settings.Amounts {
	if len(b.Step.Budget) == 0 {
		return b.Settings.Budget
	}
	budgets := maps.Clone(b.Step.Budget)
	for name, own := range b.Settings.Budget {
		if left, shared := budgets[name]; !shared || own < left {
			budgets[name] = own
		}
	}
	return budgets
}

// ReachedBudgets returns the totals that are at their budget or above, in order.
func ReachedBudgets(b *Batch) []string {
	totals := b.Ledger.Spent()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.Settings.Budget)), func(name string) bool {
		return totals[name].InexactFloat64() < b.Settings.Budget[name]
	})
}

// LimitLifted reports whether a batch is paused at a limit, and would not be under the limits that a request asks for.
func LimitLifted(b *Batch, req Request) bool {
	asked := req.Over(Settings{Controls: b.JobLimits}, req.Off)
	switch {
	case !b.Limited() || b.AwaitsApproval():
		return false
	case b.Throttle.Question.BeforeUpgrade != "":
		return req.Again
	case b.Throttle.Question.Repeat != nil:
		return req.Again || req.Recurring || req.Repeatable
	case b.Throttle.Question.Unfinished != "":
		return false
	case b.Asks():
		name := b.Throttle.Question.Total
		return asked.Budget[name] == 0 && asked.Quota[name].Amount == 0
	case b.Throttle.After != nil:
		return *b.Throttle.After > 0 && asked.PauseAt() > int64(*b.Throttle.After) // at 0 it waits for a person, and a line may be cron's
	}
	return !slices.ContainsFunc(ReachedBudgets(b), func(name string) bool { return asked.Budget[name] > 0 })
}

// liftLimit removes the limit that has paused the batch, unless that has been raised. After an operator's pause, all stay.
func liftLimit(b *Batch) {
	t := &b.Throttle
	if t.After != nil && b.Settings.PauseAt() <= int64(*t.After) {
		b.Settings.PauseAfter = nil
		if b.JobLimits.PauseAt() > int64(*t.After) { // a flag has only paused it sooner
			b.Settings.PauseAfter = b.JobLimits.PauseAfter
		}
	}
	b.Passed = cmp.Or(t.After, b.Passed)
	if t.Budget != "" {
		budget := maps.Clone(b.Settings.Budget)
		for _, name := range ReachedBudgets(b) {
			delete(budget, name)
		}
		b.Settings.Budget = budget
	}
	answer(b)
	t.Budget, t.After, t.Drained = "", nil, false
}

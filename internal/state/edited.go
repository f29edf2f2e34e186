package state

import (
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// A job's limits are no part of its version, so a batch may go on with a job whose limits have been edited.

// EditedLimits returns those of a job's present limits that a batch should take up.
// One that a flag or an operator has replaced is taken only if it is stricter, and one that has been deleted stays.
func EditedLimits(b *Batch, own Controls) Controls {
	was, has := &b.JobLimits, Asked(b)
	edited := Controls{
		Lanes:       editedLimit(was.Lanes, own.Lanes, has.Lanes),
		Rate:        editedLimit(was.Rate, own.Rate, has.Rate),
		Concurrency: editedLimit(was.Concurrency, own.Concurrency, has.Concurrency),
		Budget:      settings.Amounts{},
		Quota:       settings.Quotas{},
	}
	for name, budget := range own.Budget {
		if editedLimit(was.Budget[name], budget, has.Budget[name]) > 0 {
			edited.Budget[name] = budget
		}
	}
	for name, quota := range own.Quota {
		if editedLimit(was.Quota[name].PerSecond(), quota.PerSecond(), has.Quota[name].PerSecond()) > 0 {
			edited.Quota[name] = quota
		}
	}
	return edited
}

// editedLimit takes the job's limit as it was and is, and the one that the batch has. Zero is none, and as a result no change.
func editedLimit[N int | float64](was, is, has N) N {
	if is == was || is == has || has != was && has != 0 && has < is {
		return 0
	}
	return is
}

// TakeEditedLimits sets what EditedLimits has returned, and notes the job's limits so that no edit is taken twice.
func TakeEditedLimits(b *Batch, change Change, own Controls, now Now) error {
	if b.Decided() || b.Stopping() {
		return fault.ErrNoChange
	}
	limits := &b.JobLimits
	limits.Lanes, limits.Rate, limits.Concurrency = own.Lanes, own.Rate, own.Concurrency
	limits.Quota, limits.Budget = own.Quota, own.Budget
	return Set(b, change, now)
}

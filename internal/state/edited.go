package state

import (
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// A job's limits are no part of its version, so a batch may go on with a job whose limits have been edited.

// EditedLimits returns those of a job's present limits that a batch should take up. One that has been deleted stays.
// A looser one is taken only with mayLoosen, and only if no flag or operator has replaced the one before it.
func EditedLimits(b *Batch, own Controls, mayLoosen bool) Controls {
	was, has := &b.JobLimits, Asked(b)
	edited := Controls{
		Lanes:       editedLimit(was.Lanes, own.Lanes, has.Lanes, mayLoosen),
		Rate:        editedLimit(was.Rate, own.Rate, has.Rate, mayLoosen),
		Concurrency: editedLimit(was.Concurrency, own.Concurrency, has.Concurrency, mayLoosen),
		Attempts:    editedLimit(was.Attempts, own.Attempts, has.Attempts, mayLoosen),
		Budget:      settings.Amounts{},
		Quota:       settings.Quotas{},
	}
	for name, budget := range own.Budget {
		if editedLimit(was.Budget[name], budget, has.Budget[name], mayLoosen) > 0 {
			edited.Budget[name] = budget
		}
	}
	for name, quota := range own.Quota {
		if editedLimit(was.Quota[name].PerSecond(), quota.PerSecond(), has.Quota[name].PerSecond(), mayLoosen) > 0 {
			edited.Quota[name] = quota
		}
	}
	return edited
}

// editedLimit takes the job's limit as it was and is, and the one that the batch has. Zero is none, and as a result no change.
func editedLimit[N int | float64](was, is, has N, mayLoosen bool) N {
	isStricter := has == 0 || is < has
	if is != was && (isStricter || mayLoosen && has == was) {
		return is
	}
	return 0
}

// NoteLimits stores the job's present limits, so that no edit is taken up twice, or later than a flag that overrides it.
func NoteLimits(b *Batch, own Controls) error {
	noted := b.JobLimits
	noted.Lanes, noted.Rate, noted.Concurrency = own.Lanes, own.Rate, own.Concurrency
	noted.Attempts, noted.Quota, noted.Budget = own.Attempts, own.Quota, own.Budget
	if noted.Equal(b.JobLimits) {
		return fault.ErrNoChange
	}
	b.JobLimits = noted
	return nil
}

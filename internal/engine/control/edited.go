package control

import (
	"context"
	"strings"

	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
)

// TakeEditedLimits gives a batch, or each step of a flow, the limits that have been edited in its job since it began.
// It returns the batch as it then is, and those limits as flags.
func (c *Control) TakeEditedLimits(ctx context.Context, b *state.Batch, jobs handler.Jobs) (_ *state.Batch, taken []string, _ error) {
	steps, err := c.Store.Steps(ctx, b)
	if err != nil {
		return b, nil, err
	}
	for _, step := range steps {
		job := jobs.Find(step.Job)
		if job == nil || step.Decided() || step.Stopping() {
			continue
		}
		own := limitsOf(job)
		change := state.Change{Controls: state.EditedLimits(step, own), Workers: c.Host.InPool(step.PoolSize)}
		flags := strings.TrimSpace(spell("", change))
		if flags == "" {
			continue
		}
		_, err := c.steer(ctx, step.ID, spell("set", change), func(b *state.Batch) error { return state.TakeEditedLimits(b, change, own, c.Host.Now()) })
		if err != nil {
			return b, nil, err
		}
		taken = append(taken, flags+" from job "+step.Job)
	}
	if taken != nil {
		b, err = c.Batch(ctx, b.ID)
	}
	return b, taken, err
}

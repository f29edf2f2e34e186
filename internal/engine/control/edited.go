package control

import (
	"cmp"
	"context"
	"strings"

	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
)

// TakeEditedLimits gives a batch, or each step of a flow, the limits that have been edited in its job since it last ran.
// It returns the batch as it then is, and those limits as flags. Only a caller whose own flags are still to come may loosen one.
func (c *Control) TakeEditedLimits(ctx context.Context, b *state.Batch, jobs handler.Jobs, mayLoosen bool) (*state.Batch, []string, error) {
	steps, err := c.Store.Steps(ctx, b)
	if err != nil {
		return b, nil, err
	}
	var taken []string
	for _, step := range steps {
		job := jobs.Find(step.Job)
		if job == nil || step.Decided() || step.Stopping() {
			continue
		}
		own := limitsOf(job)
		edited := state.EditedLimits(step, own, mayLoosen)
		if flags := strings.TrimSpace(spell("", state.Change{Controls: edited})); flags != "" {
			taken = append(taken, flags+" from job "+step.Job)
			if step, err = c.setEdited(ctx, step, edited); err != nil {
				return b, nil, err
			}
		}
		if _, err := c.Store.UpdateBatch(ctx, step, func(b *state.Batch) error { return state.NoteLimits(b, own) }); err != nil {
			return b, nil, err
		}
	}
	if taken != nil {
		latest, err := c.Batch(ctx, b.ID)
		return cmp.Or(latest, b), taken, err
	}
	return b, nil, nil
}

// setEdited is Set without the check of the job's safeguards, since it is the job that has changed them.
func (c *Control) setEdited(ctx context.Context, b *state.Batch, edited state.Controls) (*state.Batch, error) {
	change := state.Change{Controls: edited, Workers: c.Host.InPool(b.PoolSize)}
	return c.steer(ctx, b.ID, spell("set", change), func(b *state.Batch) error { return state.Set(b, change, c.Host.Now()) })
}

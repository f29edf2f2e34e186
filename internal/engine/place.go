package engine

import (
	"context"
	"slices"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/store"
)

// A job has one place for each dedicated lane, whatever the number of batches
// or messages. Batches that want the same place take turns, in line.

// maxLine bounds a line, since each batch in it polls. The finalizers of the others let them in as there is room.
const maxLine = 8

// takePlace claims the place if it is free and the batch is first in line, and
// otherwise keeps the batch in line. A message for a lane that already runs, or a line that is full, is superseded.
func (e *Engine) takePlace(ctx context.Context, b *batch.Batch, n int, claim batch.Claim) (*batch.Place, error) {
	place, err := e.store.Place(ctx, b.Job, n)
	if err != nil {
		return nil, err
	}
	return e.store.UpdatePlace(ctx, b.Job, place, func(p *batch.Place) error {
		e.dropLapsed(p)
		switch held := e.live(p.Claim); {
		case p.Claim == claim:
			return store.ErrNoChange
		case held && p.Batch == b.ID:
			return errSuperseded
		case !held && (len(p.Line) == 0 || p.Line[0].Batch == b.ID):
			p.Claim, p.Batch = claim, b.ID
			leaveLine(p, b.ID)
		case len(p.Line) >= maxLine && inLine(p, b.ID) < 0:
			return errSuperseded
		default:
			if i := inLine(p, b.ID); i >= 0 && p.Line[i].Claim.Expires.Sub(e.now()) > patience/2 {
				return store.ErrNoChange
			}
			e.joinLine(p, b.ID, 0)
		}
		return nil
	})
}

// leavePlace gives the place up. A lane that will be back after delay joins the line in the same write.
func (e *Engine) leavePlace(ctx context.Context, b *batch.Batch, place *batch.Place, back bool, delay time.Duration) error {
	_, err := e.store.UpdatePlace(ctx, b.Job, place, func(p *batch.Place) error {
		if p.Claim != place.Claim {
			return store.ErrNoChange
		}
		p.Claim, p.Batch = batch.Claim{}, ""
		if back && len(p.Line) < maxLine {
			e.joinLine(p, b.ID, delay)
		}
		return nil
	})
	return err
}

// withdraw takes a batch that no longer wants a place out of its line, so that others need not wait for it to lapse.
func (e *Engine) withdraw(ctx context.Context, b *batch.Batch, n int) error {
	place, err := e.store.Place(ctx, b.Job, n)
	if err != nil {
		return err
	}
	_, err = e.store.UpdatePlace(ctx, b.Job, place, func(p *batch.Place) error {
		if inLine(p, b.ID) < 0 {
			return store.ErrNoChange
		}
		leaveLine(p, b.ID)
		return nil
	})
	return err
}

// wakeLanes starts a lane for each of the slices that wait, as far as the batch has lanes that are not under way.
func (e *Engine) wakeLanes(ctx context.Context, b *batch.Batch, waiting int) error {
	places, err := e.store.Places(ctx, b.Job, b.Settings.Lanes)
	if err != nil {
		return err
	}
	var idle, contested []*batch.Place
	for _, p := range places {
		e.dropLapsed(p)
		switch held := e.live(p.Claim); {
		case held && p.Batch == b.ID:
		case inLine(p, b.ID) >= 0:
			waiting--
		case len(p.Line) >= maxLine:
		case held || len(p.Line) > 0:
			contested = append(contested, p)
		default:
			idle = append(idle, p)
		}
	}
	wake := slices.Concat(idle, contested)
	wake = wake[:min(len(wake), max(waiting, 0))]
	messages := make([]batch.Message, len(wake))
	for i, p := range wake {
		e.joinLine(p, b.ID, 0)
		messages[i] = batch.Message{Kind: batch.KindLane, Batch: b.ID, N: p.N}
	}
	if err := e.store.PutPlaces(ctx, b.Job, wake); err != nil {
		return err
	}
	return e.send(ctx, messages...)
}

func inLine(p *batch.Place, id string) int {
	return slices.IndexFunc(p.Line, func(w batch.Waiter) bool { return w.Batch == id })
}

func (e *Engine) joinLine(p *batch.Place, id string, delay time.Duration) {
	waiter := batch.Waiter{Batch: id, Claim: batch.Claim{Expires: e.now().Add(delay + patience), Owner: e.config.Owner}}
	if i := inLine(p, id); i >= 0 {
		p.Line[i] = waiter
	} else {
		p.Line = append(p.Line, waiter)
	}
}

func leaveLine(p *batch.Place, id string) {
	p.Line = slices.DeleteFunc(p.Line, func(w batch.Waiter) bool { return w.Batch == id })
}

func (e *Engine) dropLapsed(p *batch.Place) {
	p.Line = slices.DeleteFunc(p.Line, func(w batch.Waiter) bool { return !e.live(w.Claim) })
}

package engine

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/slicelane/slicelane/internal/batch"
)

// errNoBatch is a batch that never existed or has expired.
var errNoBatch = errors.New("no such batch")

// views spares workers a read of the batch for every slice. A *batch.Batch is never edited once read.
type views struct {
	mu   sync.Mutex
	byID map[string]view
}

type view struct {
	batch   *batch.Batch
	expires batch.Time
}

// view returns the batch as it was a moment ago.
func (e *Engine) view(ctx context.Context, id string) (*batch.Batch, error) {
	e.views.mu.Lock()
	v := e.views.byID[id]
	e.views.mu.Unlock()
	if e.now() < v.expires {
		return v.batch, nil
	}
	b, err := e.read(ctx, id, batch.Eventual)
	if errors.Is(err, errNoBatch) {
		return e.fresh(ctx, id)
	}
	return b, err
}

// fresh returns the batch as it is.
func (e *Engine) fresh(ctx context.Context, id string) (*batch.Batch, error) {
	return e.read(ctx, id, batch.Consistent)
}

func (e *Engine) read(ctx context.Context, id string, read batch.Read) (*batch.Batch, error) {
	asked := e.now()
	b, err := e.store.Batch(ctx, id, read)
	if errors.Is(err, batch.ErrNotFound) || err == nil && e.expired(b) {
		return nil, errNoBatch
	} else if err != nil {
		return nil, err
	}
	e.remember(b, asked)
	return b, nil
}

func (e *Engine) remember(b *batch.Batch, asOf batch.Time) {
	e.views.mu.Lock()
	defer e.views.mu.Unlock()
	if e.views.byID == nil {
		e.views.byID = map[string]view{}
	}
	maps.DeleteFunc(e.views.byID, func(_ string, v view) bool { return v.expires <= asOf })
	e.views.byID[b.ID] = view{b, asOf.Add(e.timing.View)}
}

// expired reports whether b is past its retention. A table may be days late in deleting it.
func (e *Engine) expired(b *batch.Batch) bool { return b.Closed() && e.now() >= b.Expires() }

// update applies an idempotent change to the round of the batch that b shows.
func (e *Engine) update(ctx context.Context, b *batch.Batch, change func(*batch.Batch) error) (*batch.Batch, error) {
	asked := e.now()
	latest, err := e.store.UpdateBatch(ctx, b, func(next *batch.Batch) error {
		if next.Serial != b.Serial || next.Round != b.Round {
			return errSuperseded
		}
		return change(next)
	})
	if latest != b {
		e.remember(latest, asked)
	}
	return latest, err
}

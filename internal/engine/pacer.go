package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
)

// catchUp is how far a lane may run ahead to make up for timers that fire late.
const catchUp = 10 * time.Millisecond

// pacer holds one lane to its share of the rate. Records are paid for before
// they start, so a new turn or a new process begins with no burst in hand.
// A nil pacer never waits.
type pacer struct {
	interval atomic.Int64 // nanoseconds a record; 0 is no limit

	mu   sync.Mutex
	last time.Time
}

// newPacer staggers lanes that start together over one interval.
func newPacer(b *batch.Batch, lane int) *pacer {
	p := &pacer{}
	p.follow(b)
	p.last = time.Now().Add(time.Duration(p.interval.Load()) / time.Duration(b.Settings.Lanes) * time.Duration(lane))
	return p
}

// follow takes up the batch's present rate and lanes, between two attempts.
func (p *pacer) follow(b *batch.Batch) {
	if b.Settings.Rate > 0 {
		p.interval.Store(int64(float64(b.Settings.Lanes) / b.Settings.Rate * float64(time.Second)))
	}
}

func (p *pacer) wait(ctx context.Context, records int) error {
	if p == nil || p.interval.Load() == 0 {
		return nil
	}
	p.mu.Lock()
	start := p.last.Add(time.Duration(p.interval.Load()) * time.Duration(records))
	if earliest := time.Now().Add(-catchUp); start.Before(earliest) {
		start = earliest
	}
	p.last = start
	p.mu.Unlock()
	return sleep(ctx, time.Until(start))
}

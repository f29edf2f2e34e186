package dispatch

import (
	"context"
	"fmt"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/store"
)

// Worker returns a runner for one turn in a lane, or for one message in the shared lanes. slowdown is what the lane's last turn handed over.
type Worker func(slowdown float64) host.SliceRunner

// scheduler is one way to get a batch's slices to the workers.
type scheduler interface {
	// wants reports whether the batch, which is free to work, has a use for a message of this scheduler's kind.
	wants(b *state.Batch, m backend.Message) bool
	// work handles a message that the batch wants, and drop one that it does not.
	work(ctx context.Context, b *state.Batch, m backend.Message) error
	drop(ctx context.Context, b *state.Batch, m backend.Message) error

	// The others are described at the Dispatcher's methods of the same names.
	offer(ctx context.Context, b *state.Batch, from int) (next int, err error)
	mayBeSkipped() bool
	arrange(b *state.Batch, open state.Spans) state.Spans
	restart(ctx context.Context, b *state.Batch, freed []int, stalled bool) error
	resend(ctx context.Context, b *state.Batch, m backend.Message) error
	forget(ctx context.Context, b *state.Batch) error
	ahead(ctx context.Context, b *state.Batch) (id string, err error)
}

// Dispatcher is safe for concurrent use.
type Dispatcher struct {
	Host   *host.Host
	Store  *store.Store
	Worker Worker
}

// of returns the batch's scheduler, and the kind of message that it takes.
func (d *Dispatcher) of(b *state.Batch) (scheduler, backend.Kind) {
	if b.Settings.Dedicated() {
		return dedicated{d}, backend.KindLane
	}
	return shared{d}, backend.KindSlice
}

func (d *Dispatcher) scheduler(b *state.Batch) scheduler {
	s, _ := d.of(b)
	return s
}

// wants reports whether a message is still of use. It is not once its batch is paused, or has changed its lanes.
func (d *Dispatcher) wants(b *state.Batch, m backend.Message) bool {
	s, kind := d.of(b)
	return b.Active() && m.Kind == kind && s.wants(b, m)
}

// Work takes a message from the workers' queue: it runs one slice, or one turn of a dedicated lane.
func (d *Dispatcher) Work(ctx context.Context, m backend.Message) error {
	s, known := map[backend.Kind]scheduler{backend.KindSlice: shared{d}, backend.KindLane: dedicated{d}}[m.Kind]
	if !known {
		return fmt.Errorf("a worker cannot handle a %q message", m.Kind)
	}
	b, err := d.Store.View(ctx, m.Batch)
	if err == nil && !d.wants(b, m) { // the message may be newer than the view
		b, err = d.Store.Batch(ctx, m.Batch)
	}
	switch {
	case err != nil:
	case !d.wants(b, m):
		err = s.drop(ctx, b, m)
	case ctx.Err() != nil || host.TimeLeft(ctx) < d.Host.AttemptLength(b):
		err = &fault.LaterError{After: d.Host.Tick}
	default:
		err = s.work(ctx, b, m)
	}
	return fault.Acknowledge(err)
}

// Offer tells the lanes of released slices, from the one numbered from on. It returns the first that it has not got to.
func (d *Dispatcher) Offer(ctx context.Context, b *state.Batch, from int) (next int, err error) {
	return d.scheduler(b).offer(ctx, b, from)
}

// MayBeSkipped reports whether slices can have run far beyond some that have not started, because messages were lost.
func (d *Dispatcher) MayBeSkipped(b *state.Batch) bool { return d.scheduler(b).mayBeSkipped() }

// Arrange returns the open spans in the form in which the ledger should keep them for the lanes.
func (d *Dispatcher) Arrange(b *state.Batch, open state.Spans) state.Spans {
	return d.scheduler(b).arrange(b, open)
}

// Restart sees that slices that are ready get a worker. freed are those that a scan has just
// made ready or moved the window on to, and stalled says that the messages for the others may be lost.
func (d *Dispatcher) Restart(ctx context.Context, b *state.Batch, freed []int, stalled bool) error {
	return d.scheduler(b).restart(ctx, b, freed, stalled)
}

// Resend makes up for a message that its queue has given up on.
func (d *Dispatcher) Resend(ctx context.Context, b *state.Batch, m backend.Message) error {
	if !d.wants(b, m) {
		return d.Host.Send(ctx, backend.Message{Kind: backend.KindReconcile, Batch: b.ID})
	}
	return d.scheduler(b).resend(ctx, b, m)
}

// Forget stops counting on the batch's messages, which were lost with their queue.
func (d *Dispatcher) Forget(ctx context.Context, b *state.Batch) error {
	return d.scheduler(b).forget(ctx, b)
}

// Ahead returns another batch that holds a lane that this one wants, if there is one.
func (d *Dispatcher) Ahead(ctx context.Context, b *state.Batch) (id string, err error) {
	return d.scheduler(b).ahead(ctx, b)
}

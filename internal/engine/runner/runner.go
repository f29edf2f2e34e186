package runner

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/engine"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

const (
	// tick is the time between two looks at the batch.
	tick = 100 * time.Millisecond
	// sweepTicks is how many ticks the finalizer may be left alone.
	sweepTicks = 5
	// lastLook bounds the scan after an interrupt, which may find a batch to finish.
	lastLook = time.Second
	ballast  = 24 << 20
)

// Runner is an engine with its queue. It runs one batch at a time.
type Runner struct {
	*engine.Engine
	queue *Queue
}

// New returns a runner. It sets the config's Queue and Timing.
func New(config engine.Config) *Runner {
	queue := NewQueue()
	config.Queue, config.Timing = queue, host.Local()
	return &Runner{engine.New(config), queue}
}

// Run works on a batch until it is closed or a limit has paused it, and waits while an operator has, or it is
// staging or behind another. No other runner may have the batch. progress, which may be nil, is called regularly.
//
// Run returns the batch as last seen. With an error, the batch can be run
// again: ctx was cancelled, a handler is stuck, or storage keeps failing.
func (r *Runner) Run(ctx context.Context, b *state.Batch, progress func(*state.Batch)) (*state.Batch, error) {
	if b.Closed() {
		return b, nil
	}
	// A slicer has been at work before, so messages were lost with an earlier queue.
	if b.Slicer.Epoch > 0 || b.IsFlow() {
		if err := r.ResendAll(ctx, b.ID); err != nil {
			return b, err
		}
	}
	// A run keeps little and allocates much, so the collector would run every few
	// slices. These bytes are never touched and take no memory, but they pace it.
	defer runtime.KeepAlive(make([]byte, ballast))

	s := &session{Runner: r, id: b.ID, reconciled: make(chan struct{}, 1)}
	for _, step := range b.Flow.Steps {
		s.all = append(s.all, step.Batch)
	}
	s.all = append(s.all, b.ID)
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.stop = stop

	for range max(len(b.Flow.Steps), 1) {
		s.serve(running, backend.KindCut)
	}
	for range r.Host.Helpers {
		s.serve(running, backend.KindPartition)
	}
	s.serve(running, backend.KindReconcile)
	for range max(runtime.GOMAXPROCS(0), 2) {
		s.serve(running, backend.KindSlice)
	}
	s.serve(running, backend.KindLane)
	s.wake(running, backend.KindCut)

	b = s.sweep(running, b, progress)
	cause := context.Cause(running)
	stop(nil)
	s.functions.Wait()
	if !b.Closed() {
		b = s.countLast(ctx, b)
	}
	if b.Closed() || b.AtLimit() {
		return b, nil
	}
	return b, cause
}

// session is one call of Run.
type session struct {
	*Runner
	id string
	// all has the IDs of its steps, if it is a flow, and then its own.
	all       []string
	stop      context.CancelCauseFunc
	functions sync.WaitGroup
	// working counts the slicer's and workers' messages that are being handled.
	working    atomic.Int64
	reconciled chan struct{}
	faults     faults
}

// serve starts a function that takes one kind of message. Lanes limit
// themselves, so each of their messages gets a goroutine of its own.
func (s *session) serve(ctx context.Context, kind backend.Kind) {
	s.functions.Go(func() {
		for {
			m, err := s.queue.receive(ctx, kind)
			switch {
			case err != nil:
				return
			case !slices.Contains(s.all, m.Batch):
			case kind == backend.KindLane:
				s.functions.Go(func() { s.deliver(ctx, m) })
			default:
				s.deliver(ctx, m)
			}
		}
	})
}

func (s *session) deliver(ctx context.Context, m backend.Message) {
	if m.Kind == backend.KindReconcile {
		defer signal(s.reconciled)
	} else {
		s.working.Add(1)
		defer s.pokeIfIdle(ctx)
	}
	err := s.Deliver(ctx, m)
	if later, ok := errors.AsType[*fault.LaterError](err); ok {
		s.queue.later(m, later.After)
	} else if errors.Is(err, fault.ErrStuck) || fault.Is[*fault.UnloggedError](err) { // another attempt would only lose more calls
		s.stop(err)
	} else if err != nil && ctx.Err() == nil {
		s.queue.later(m, s.fault(m.Kind, err))
	}
}

// pokeIfIdle lets a batch end the moment its last slice has committed.
func (s *session) pokeIfIdle(ctx context.Context) {
	if s.working.Add(-1) == 0 && !s.queue.holds(backend.KindCut, backend.KindSlice, backend.KindLane) {
		s.wake(ctx, backend.KindReconcile)
	}
}

func (s *session) wake(ctx context.Context, kind backend.Kind) {
	for _, id := range s.all {
		_ = s.queue.Send(ctx, backend.Message{Kind: kind, Batch: id}) // this queue cannot fail
	}
}

// fault returns the back-off for an error from a port, and ends the run if those persist.
func (s *session) fault(kind backend.Kind, err error) time.Duration {
	wait, hopeless := s.faults.add(kind)
	if hopeless {
		s.stop(err)
	}
	return wait
}

// sweep plays the sweep until the batch is closed or ctx ends. A control from
// another process arrives through the table alone, since its message went to another queue.
func (s *session) sweep(ctx context.Context, b *state.Batch, progress func(*state.Batch)) *state.Batch {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	s.wake(ctx, backend.KindReconcile)
	for ticks := 0; !b.Closed() && !b.AtLimit(); {
		ticked := false
		select {
		case <-ctx.Done():
			return b
		case <-s.reconciled:
		case <-ticker.C:
			ticked = true
			ticks++
		}
		next, err := s.Batch(ctx, s.id)
		if err != nil {
			s.fault(backend.KindReconcile, err)
			continue
		}
		if moved(b, next) {
			s.faults.clear()
		}
		if steered(b, next) || ticked && ticks%sweepTicks == 0 {
			s.wake(ctx, backend.KindReconcile)
		}
		b = next
		if ticked && progress != nil {
			progress(b)
		}
	}
	return b
}

func moved(was, is *state.Batch) bool {
	return is.Ledger.Done()+is.Ledger.Rejected() != was.Ledger.Done()+was.Ledger.Rejected() || is.Slicer.Written != was.Slicer.Written || is.Ending.Chore != was.Ending.Chore
}

func steered(was, is *state.Batch) bool {
	return is.State != was.State || is.Stop != was.Stop || is.Flow.Command.N != was.Flow.Command.N || !is.Settings.Controls.Equal(was.Settings.Controls)
}

// countLast counts what committed while the run was stopping. If it cannot, the next run does.
func (s *session) countLast(ctx context.Context, b *state.Batch) *state.Batch {
	ctx = context.WithoutCancel(ctx)
	if !b.Decided() {
		brief, cancel := context.WithCancel(ctx)
		defer cancel()
		// To the engine a cancellation is an interrupt, while a deadline would be a failed try.
		defer time.AfterFunc(lastLook, cancel).Stop()
		for _, id := range s.all {
			_ = s.Deliver(brief, backend.Message{Kind: backend.KindReconcile, Batch: id})
		}
	}
	if latest, err := s.Batch(ctx, s.id); err == nil {
		return latest
	}
	return b
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

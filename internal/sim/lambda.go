package sim

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/engine"
)

// Invocation is one run of a function.
type Invocation struct {
	ID       uint64
	Function string
	Message  batch.Message
	Started  time.Time

	timeout      time.Duration
	dead, frozen atomic.Bool
}

type invocationKey struct{}

// From returns the invocation that ctx belongs to.
func From(ctx context.Context) *Invocation { return ctx.Value(invocationKey{}).(*Invocation) }

// Dead reports whether the invocation has crashed or timed out. Its goroutines run on, but reach no port.
func (i *Invocation) Dead() bool {
	return i.dead.Load() || i.timeout > 0 && !i.frozen.Load() && time.Since(i.Started) > i.timeout
}

func (i *Invocation) kill() { i.dead.Store(true) }

func (i *Invocation) context() context.Context {
	return context.WithValue(context.Background(), invocationKey{}, i)
}

// function is a Lambda function with its queue and its event source mapping.
type function struct {
	name    string
	timeout time.Duration
	pool    int
	ramp    bool

	ready    fairQueue
	busy     int
	warm     []*engine.Engine
	rampFrom time.Time
	ramping  bool
}

// concurrency is how many invocations the mapping allows now.
func (f *function) concurrency() int {
	if !f.ramp {
		return f.pool
	}
	if f.rampFrom.IsZero() {
		f.rampFrom = time.Now()
	}
	return min(f.pool, 5+int(300*time.Since(f.rampFrom).Minutes()))
}

func (w *World) newInvocation(function string) *Invocation {
	w.invocations++
	return &Invocation{ID: w.invocations, Function: function, Started: time.Now()}
}

// pump starts invocations for the messages that are ready. It needs the lock.
func (w *World) pump(f *function) {
	for !f.ready.empty() && f.busy < f.concurrency() {
		d := f.ready.pop()
		if d.receives++; d.receives > maxReceives || w.chance(w.Faults.DeadLetter) {
			w.deadLetter(d.Message)
			continue
		}
		w.invoke(f, d.Message, func(ctx context.Context, e *engine.Engine) error {
			switch d.Kind {
			case batch.KindCut:
				return e.Cut(ctx, d.Message)
			case batch.KindReconcile:
				return e.Reconcile(ctx, d.Message)
			}
			return e.Work(ctx, d.Message)
		}, func(by *Invocation, err error) { w.settle(f, d, by, err) })
	}
	if !f.ready.empty() && f.concurrency() < f.pool && !f.ramping {
		f.ramping = true
		w.after(200*time.Millisecond, func() {
			f.ramping = false
			w.pump(f)
		})
	}
}

// invoke runs handle in a container, and then done with the lock. It needs the lock.
func (w *World) invoke(f *function, m batch.Message, handle func(context.Context, *engine.Engine) error, done func(*Invocation, error)) {
	by := w.newInvocation(f.name)
	by.Message, by.timeout = m, f.timeout
	var container *engine.Engine
	if n := len(f.warm); n > 0 {
		container, f.warm = f.warm[n-1], f.warm[:n-1]
	} else {
		container = w.newContainer()
	}
	f.busy++
	start := invokeLatency/2 + time.Duration(w.rand.Int64N(int64(invokeLatency)))
	w.running.Go(func() {
		time.Sleep(start)
		ctx, cancel := context.WithDeadline(by.context(), by.Started.Add(f.timeout))
		err := handle(ctx, container)
		cancel()
		if errors.Is(err, engine.ErrStuck) {
			by.kill()
		}
		time.Sleep(start / 1000) // an instant of its own, also if no port was called
		w.mu.Lock()
		defer w.mu.Unlock()
		if f.busy--; by.Dead() {
			err = errDead
		} else {
			f.warm = append(f.warm, container)
		}
		by.kill()
		if !w.stopped {
			done(by, err)
			w.pump(f)
		}
	})
}

func (w *World) deadLetter(m batch.Message) {
	w.Usage.DeadLetters++
	w.invoke(w.functions[batch.KindReconcile], batch.Message{}, func(ctx context.Context, e *engine.Engine) error {
		return e.DeadLetter(ctx, m)
	}, func(*Invocation, error) {}) // one that fails is lost
}

func (w *World) sweepLater() {
	w.after(time.Minute, func() {
		w.invoke(w.functions[batch.KindReconcile], batch.Message{}, func(ctx context.Context, e *engine.Engine) error {
			return e.Sweep(ctx)
		}, func(*Invocation, error) {})
		w.sweepLater()
	})
}

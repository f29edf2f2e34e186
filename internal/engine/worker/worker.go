package worker

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/store"
)

// Worker is safe for concurrent use.
type Worker struct {
	host  *host.Host
	store *store.Store
	files *sink.Files
	jobs  handler.Jobs

	healths    healths
	doneOwners doneOwners
	// process is shared by the attempts that run, but taken whole by one that
	// may be blamed for the process's death, so that no other can be the cause.
	process *semaphore.Weighted
	// cannotStore says that the last attempt could not store its outcomes. No claim announces a call then.
	cannotStore atomic.Bool
}

const wholeProcess = 1 << 30

// New returns a worker.
func New(h *host.Host, s *store.Store, files *sink.Files, jobs handler.Jobs) *Worker {
	return &Worker{host: h, store: s, files: files, jobs: jobs, process: semaphore.NewWeighted(wholeProcess)}
}

// Runner returns one for a turn in a lane, or for one message in the shared lanes.
func (w *Worker) Runner(slowdown float64) host.SliceRunner {
	return &runner{Worker: w, pacer: pacer{slowdown: slowdown}}
}

type runner struct {
	*Worker
	pacer pacer
	// overlapping counts the slices that go on by themselves, which each report to ended.
	overlapping int
	ended       chan error
	background  sync.WaitGroup
}

// Attempt implements host.SliceRunner.
func (r *runner) Attempt(ctx context.Context, b *state.Batch, seen *state.Slice, lane *host.Lane) (*state.Slice, bool, error) {
	a := &attempt{Worker: r.Worker, batch: b, pacer: &r.pacer, health: r.healths.of(b), leased: context.WithoutCancel(ctx)}
	if lane != nil {
		a.lane, a.leases, a.leased = lane.N+1, []*host.Lease{lane.Lease}, lane.Leased
		r.pacer.follow(b.Settings.Controls, lane)
	}
	if ready, err := a.mayFollow(ctx, seen); !ready {
		return seen, false, err
	}
	if b.Throttle.Outage.Lasts() {
		return a.runAsProbe(ctx, seen)
	}
	s, claimed, err := a.claim(ctx, seen)
	if !claimed {
		return s, false, err
	}
	if b.Throttle.Auto {
		return r.overlap(ctx, a, s)
	}
	s, err = a.run(ctx)
	return s, true, err
}

// overlap returns as soon as the attempt has started its last call, so that the lane can use its share of the rate on the next slice.
func (r *runner) overlap(ctx context.Context, a *attempt, claimed *state.Slice) (*state.Slice, bool, error) {
	if r.ended == nil {
		r.ended = make(chan error, maxOverlap)
	}
	started, done := make(chan struct{}), make(chan error, 1)
	a.allStarted = started
	var released *state.Slice
	r.background.Go(func() {
		s, err := a.run(ctx)
		if a.allStarted == nil {
			r.ended <- err
			return
		}
		released = s
		done <- err
	})
	select {
	case err := <-done:
		return released, true, err
	case <-started:
		r.overlapping++
	}
	return claimed, true, r.awaitRoom(r.pacer.slicesAtOnce(a.batch.Settings.SliceSize) - 1)
}

// awaitRoom waits until at most n slices go on by themselves, and returns the errors of those that have ended.
func (r *runner) awaitRoom(n int) (err error) {
	for r.overlapping > n || len(r.ended) > 0 {
		err = errors.Join(err, <-r.ended)
		r.overlapping--
	}
	return err
}

// Leave implements host.SliceRunner.
func (r *runner) Leave() (host.Handover, error) {
	err := r.awaitRoom(0)
	r.background.Wait()
	return r.pacer.handover(), err
}

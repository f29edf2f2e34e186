package handler

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
)

// askEvery is how often the engine is asked whether to yield. Asking costs as much as a quick record does.
const askEvery = time.Millisecond

// longWait is a RetryAfter that an operator would take for a stall.
const longWait = 10 * time.Second

// dealer hands an attempt's groups out in order. Because each group that is
// begun is finished, a yield leaves a leading run of records to commit.
type dealer struct {
	work   *batch.Work
	groups groups
	began  time.Time
	// busyUntil, counted from began, holds back every record of the lane after a RetryAfter.
	busyUntil atomic.Int64
	// turn, under a rate, lets one caller at a time wait for a group. If each were
	// dealt its group first, a yield would have to wait for them all.
	turn chan struct{}

	mu      sync.Mutex
	next    int
	longest time.Duration
	asked   time.Duration
	// err ends the dealing, and wait goes with it if it is a *BusyError.
	err  error
	wait time.Duration
}

func newDealer(w *batch.Work) *dealer {
	d := &dealer{work: w, groups: findGroups(w), began: time.Now()}
	if w.Settings.Rate > 0 {
		d.turn = make(chan struct{}, 1)
	}
	return d
}

// errYield stops a record that has not been begun.
var errYield = errors.New("yield")

// deal returns the next group, to a caller whose last one was dealt at the time since.
// Under a rate it first waits until the group may start, unless that has been paid for.
func (d *dealer) deal(ctx context.Context, since time.Duration, paid bool) (from, to int, now time.Duration) {
	now = time.Since(d.began)
	took := now - since
	if d.turn != nil && !paid {
		d.turn <- struct{}{}
		defer func() { <-d.turn }()
		if d.dealing() {
			d.stop(d.await(ctx))
		}
		now = time.Since(d.began)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.longest = max(d.longest, took)
	// The first group always runs, or a slice could yield for ever.
	if d.next > 0 && d.next < len(d.work.Records) && now-d.asked >= askEvery {
		d.asked = now
		d.ask(d.longest)
	}
	if d.err != nil || d.next == len(d.work.Records) {
		return 0, 0, now
	}
	from, d.next = d.next, d.groups.end(d.next)
	return from, d.next, now
}

func (d *dealer) dealing() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.err == nil && d.next < len(d.work.Records)
}

// ask stops the dealing if there is no time for need. It may read the table, so it lets go of the lock meanwhile.
func (d *dealer) ask(need time.Duration) {
	d.mu.Unlock()
	defer d.mu.Lock()
	// The time that is left is checked last, since a read can take any time.
	if d.work.Repaced() || d.work.Yield(need) {
		d.stop(errYield)
	}
}

// stop ends the dealing, and keeps the gravest reason.
func (d *dealer) stop(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if weigh(err) > weigh(d.err) {
		d.err = err
	}
	_, wait := outcome(err)
	d.wait = max(d.wait, wait)
}

// gravity ranks the reasons to stop dealing.
type gravity int

const (
	finished gravity = iota
	yielded
	refused // the downstream is busy
	failed
	fatal
)

func weigh(err error) gravity {
	switch _, wait := outcome(err); {
	case err == nil:
		return finished
	case errors.Is(err, errYield):
		return yielded
	case wait > 0:
		return refused
	case batch.Is[*batch.FatalError](err):
		return fatal
	}
	return failed
}

// busy holds the lane back for wait, and reports whether the attempt has the time for it.
func (d *dealer) busy(wait time.Duration) bool {
	if d.work.Yield(wait) {
		return false
	}
	if wait >= longWait {
		d.work.Log.Warn("the downstream is busy, so the lane waits", "wait", wait)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.busyUntil.Store(max(d.busyUntil.Load(), int64(time.Since(d.began)+wait)))
	return true
}

// await returns once a call may start.
func (d *dealer) await(ctx context.Context) error {
	for d.busyUntil.Load() > 0 {
		left := time.Duration(d.busyUntil.Load()) - time.Since(d.began)
		if left <= 0 {
			break
		}
		select {
		case <-time.After(min(left, time.Second)):
		case <-ctx.Done():
			return errYield
		}
		if left > time.Second && d.work.Yield(0) {
			return errYield
		}
	}
	if d.work.Pace(ctx, 1) != nil {
		return errYield
	}
	return nil
}

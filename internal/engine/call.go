package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
)

var (
	errTimedOut    = errors.New("the slice timed out")
	errInterrupted = errors.New("interrupted")
	errNotBegun    = errors.New("there was no time to begin")
)

// call runs the job's handler under the slice timeout. When ctx ends, the
// handler is asked to yield, and cancelled only after the drain time.
func (a *attempt) call(ctx context.Context, job *batch.Job, records []format.Record) (batch.Result, error) {
	left := a.deadline.Sub(a.now())
	if left <= 0 || ctx.Err() != nil {
		return batch.Result{}, errNotBegun
	}
	timed, cancelTimer := context.WithTimeoutCause(context.WithoutCancel(ctx), left, errTimedOut)
	defer cancelTimer()
	handlerCtx, cancel := context.WithCancelCause(timed)
	defer cancel(nil)
	// Cancelling would fail a slice that may not start twice, so that one is waited for.
	if retryable(a.batch) {
		defer context.AfterFunc(ctx, func() {
			if sleep(handlerCtx, a.timing.Drain) == nil {
				cancel(errInterrupted)
			}
		})()
	}

	work := &batch.Work{
		Batch: a.batch.ID, Slice: a.slice.N, Attempt: a.slice.Last().N,
		Settings: &a.batch.Settings, Log: a.logger, Records: records,
		Origin:  cmp.Or(a.batch.Input.Version, a.batch.Serial),
		Pace:    a.pacer.wait,
		Yield:   func(need time.Duration) bool { return ctx.Err() != nil || a.mustYield(handlerCtx, need) },
		Repaced: func() bool { return a.repaced(handlerCtx) },
	}
	var result batch.Result
	err := supervise(handlerCtx, func() (err error) {
		if a.slice.Forfeit {
			result, err = job.Forfeit(handlerCtx, work, forfeit(a.slice, records))
			return err
		}
		if !job.PerRecord {
			if err := work.Pace(handlerCtx, len(records)); err != nil {
				return err
			}
		}
		result, err = job.Run(handlerCtx, work)
		return err
	})
	switch cause := context.Cause(handlerCtx); {
	case err == nil:
		return result, checkResult(result, len(records))
	case errors.Is(cause, errTimedOut):
		err = fmt.Errorf("%w after %s (raise --slice-timeout or lower --slice-size): %w", cause, batch.Duration(a.sliceTimeout(a.batch)), err)
	case cause != nil:
		err = fmt.Errorf("%w: %w", cause, err)
	}
	return batch.Result{}, err
}

// mustYield reports whether the batch has been paused or stopped, or need
// would take the slice into the last fifth of its time.
func (a *attempt) mustYield(ctx context.Context, need time.Duration) bool {
	if b, err := a.view(ctx, a.batch.ID); err == nil && !b.Active() {
		return true
	}
	return need+a.sliceTimeout(a.batch)/5 > a.deadline.Sub(a.now())
}

func (a *attempt) repaced(ctx context.Context) bool {
	b, err := a.view(ctx, a.batch.ID)
	if err != nil {
		return false
	}
	is, was := &b.Settings, &a.batch.Settings
	return is.Lanes != was.Lanes || is.Rate != was.Rate || is.Concurrency != was.Concurrency
}

// supervise runs a job's code, and stops waiting for it soon after ctx has ended.
func supervise(ctx context.Context, call func() error) error {
	done := make(chan error, 1)
	go func() {
		err := errors.New("the handler ended its goroutine without returning")
		defer func() { done <- err }()
		err = batch.Guard(call)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(grace):
		return ErrStuck
	}
}

// checkResult refuses counts that could not add up, before they are committed.
func checkResult(r batch.Result, records int) error {
	if r.Handled < len(r.Rejects) || r.Handled > records {
		return batch.Fatalf("the job reported %d handled and %d rejected of %s", r.Handled, len(r.Rejects), plural(records, "record"))
	}
	return nil
}

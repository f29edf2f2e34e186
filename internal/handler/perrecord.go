package handler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
)

// RecordFunc handles one record.
type RecordFunc[In, Out any] func(context.Context, Record[In]) (Out, error)

// PerRecord returns the attempt that calls handle for each record, on as many
// goroutines as the batch's concurrency. If it fails or runs short of time it returns
// the leading groups that are finished.
func PerRecord[In, Out any](handle RecordFunc[In, Out], holdGroup bool) func(context.Context, *batch.Work) (batch.Result, error) {
	return func(ctx context.Context, w *batch.Work) (batch.Result, error) {
		d, ids := newDealer(w), IDs(w)
		callers := make([]*caller[In, Out], max(min(w.Settings.Concurrency, len(w.Records)), 1))
		for i := range callers {
			reader, err := newReader[In](w, ids, d.groups, holdGroup)
			if err != nil {
				return batch.Result{}, err
			}
			callers[i] = &caller[In, Out]{dealer: d, handle: handle, reader: reader, encoder: newEncoder[Out](), lastCalled: -1}
		}
		var wg sync.WaitGroup
		for _, c := range callers[1:] {
			wg.Go(func() { c.serve(ctx) })
		}
		callers[0].serve(ctx)
		wg.Wait()

		result := gather(callers)
		switch g := weigh(d.err); {
		case g == finished || g == yielded && (result.Handled > 0 || ctx.Err() == nil):
		case g == refused:
			result.Wait, result.Cause = d.wait, d.err
		case g == yielded:
			return batch.Result{}, context.Cause(ctx)
		case g == failed && ctx.Err() != nil && result.Handled > 0:
			result.Cause = fmt.Errorf("%w: %w", context.Cause(ctx), d.err) // cut off, but what came before stands
		case result.Handled > 0:
			result.Cause, result.Failed = d.err, true
		default:
			return batch.Result{}, d.err
		}
		return result, nil
	}
}

// caller is one goroutine's share of an attempt.
type caller[In, Out any] struct {
	*dealer
	handle  RecordFunc[In, Out]
	reader  *reader[In]
	encoder encoder[Out]
	scope   *scope

	output  []byte
	rejects []format.Reject
	runs    []run
	// lastCalled is the last record on which the handler may have acted.
	lastCalled int
	// paid says that the next call has already waited for its turn.
	paid bool
}

// run is consecutive finished records, and where their results lie in their caller.
type run struct {
	caller     int
	start, end position
}

type position struct {
	record, output, rejects int
	added                   added
}

func (c *caller[In, Out]) at(record int) position {
	return position{record, len(c.output), len(c.rejects), c.scope.mark()}
}

func (c *caller[In, Out]) serve(ctx context.Context) {
	ctx, c.scope = newScope(ctx, c.work)
	err := errors.New("the handler ended its goroutine without returning")
	defer func() { c.stop(err) }()
	err = batch.Guard(func() error {
		for end, since := c.at(0), time.Since(c.began); ; {
			var from, to int
			if from, to, since = c.deal(ctx, since, c.paid); from == to {
				return nil
			}
			c.paid = c.turn != nil
			start := end
			for i := from; i < to; i++ {
				if err := c.record(ctx, i, end.added); err != nil {
					return err
				}
				end = c.at(i + 1)
			}
			if n := len(c.runs); n > 0 && c.runs[n-1].end.record == from {
				c.runs[n-1].end = end
			} else {
				start.record = from
				c.runs = append(c.runs, run{start: start, end: end})
			}
		}
	})
	if batch.Is[*batch.PanicError](err) {
		err = fmt.Errorf("%s: %w", place(&c.work.Records[max(c.lastCalled, 0)]), err)
	}
}

// record handles record i. before is what the scope held when it began.
func (c *caller[In, Out]) record(ctx context.Context, i int, before added) error {
	record, err := c.reader.read(i)
	if err != nil {
		c.rejects = append(c.rejects, c.reader.reject(i, err))
		return nil
	}
	for previous := c.lastCalled; ; {
		if !c.paid {
			if err := c.await(ctx); err != nil {
				return err
			}
		}
		c.paid, c.lastCalled = false, i
		out, err := c.handle(ctx, record)
		if err == nil {
			if c.output == nil && !c.encoder.never {
				c.output = make([]byte, 0, c.expectedOutput())
			}
			if c.output, err = c.encoder.append(c.output, out); err == nil {
				return nil
			}
		}
		c.scope.rollBack(before)
		rejected, wait := outcome(err)
		if rejected {
			c.rejects = append(c.rejects, c.reader.reject(i, err))
			return nil
		}
		if wait > 0 {
			c.lastCalled = previous // the downstream refused it, so it has not been acted on
		}
		if wait == 0 || !c.busy(wait) {
			return fmt.Errorf("%s: %w", place(&c.work.Records[i]), err)
		}
	}
}

// expectedOutput guesses this caller's output from its input, to save growing the buffer.
func (c *caller[In, Out]) expectedOutput() (size int) {
	for i := range c.work.Records {
		size += len(c.work.Records[i].Raw)
	}
	return (2*size + 32*len(c.work.Records)) / max(c.work.Settings.Concurrency, 1)
}

// gather puts the callers' runs in order, up to the first record that is not finished.
func gather[In, Out any](callers []*caller[In, Out]) (result batch.Result) {
	var runs []run
	lastCalled := -1
	for i, c := range callers {
		for _, r := range c.runs {
			r.caller = i
			runs = append(runs, r)
		}
		lastCalled = max(lastCalled, c.lastCalled)
	}
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.start.record, b.start.record) })
	for _, r := range runs {
		if r.start.record != result.Handled {
			break
		}
		c := callers[r.caller]
		if output := c.output[r.start.output:r.end.output]; len(runs) == 1 {
			result.Output = output
		} else {
			result.Output = append(result.Output, output...)
		}
		result.Rejects = append(result.Rejects, c.rejects[r.start.rejects:r.end.rejects]...)
		c.scope.collect(r.start.added, r.end.added, &result)
		result.Handled = r.end.record
	}
	result.Repeats = lastCalled >= result.Handled
	return result
}

package handler

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
)

// SliceFunc handles the records that could be decoded, and may reject some by their number.
type SliceFunc[In, Out any] func(ctx context.Context, records []Record[In], reject func(number int64, reason error)) ([]Out, error)

// PerSlice returns the attempt that calls handle once.
func PerSlice[In, Out any](handle SliceFunc[In, Out], holdGroup bool) func(context.Context, *batch.Work) (batch.Result, error) {
	return func(ctx context.Context, w *batch.Work) (batch.Result, error) {
		reader, err := newReader[In](w, IDs(w), findGroups(w), holdGroup)
		if err != nil {
			return batch.Result{}, err
		}
		records, index := make([]Record[In], 0, len(w.Records)), make(map[int64]int, len(w.Records))
		rejects := map[int]format.Reject{}
		for i := range w.Records {
			if record, err := reader.read(i); err != nil {
				rejects[i] = reader.reject(i, err)
			} else {
				records, index[record.Number] = append(records, record), i
			}
		}

		ctx, scope := newScope(ctx, w)
		reject := func(number int64, reason error) {
			scope.mu.Lock()
			defer scope.mu.Unlock()
			i, ok := index[number]
			if !ok {
				panic(fmt.Sprintf("record %d is not in slice %d, so it cannot be rejected there", number, w.Slice))
			}
			rejects[i] = cmp.Or(rejects[i], w.Records[i].Reject(reason.Error()))
		}
		var outputs []Out
		if len(records) > 0 {
			outputs, err = handle(ctx, records, reject)
		}

		result := batch.Result{Handled: len(w.Records)}
		switch rejected, wait := outcome(err); {
		case wait > 0:
			return batch.Result{Wait: wait, Cause: err}, nil
		case rejected:
			for number := range index {
				reject(number, err)
			}
		case err != nil:
			return batch.Result{}, err
		default:
			scope.collect(added{}, scope.mark(), &result)
			encoder := newEncoder[Out]()
			for _, out := range outputs {
				if result.Output, err = encoder.append(result.Output, out); err != nil {
					return batch.Result{}, err
				}
			}
		}
		for _, i := range slices.Sorted(maps.Keys(rejects)) {
			result.Rejects = append(result.Rejects, rejects[i])
		}
		return result, nil
	}
}

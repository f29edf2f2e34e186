package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"testing"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
)

// joins notes when each join of the output began, and breaks the first if told to.
type joins struct {
	batch.Objects
	output     string
	breakFirst bool
	began      []time.Time
}

func (j *joins) Join(ctx context.Context, join batch.Join) (batch.Object, error) {
	if join.To == j.output {
		if j.began = append(j.began, time.Now()); j.breakFirst && len(j.began) == 1 {
			join.Pieces = func(int) iter.Seq2[batch.Piece, error] {
				return func(yield func(batch.Piece, error) bool) { yield(batch.Piece{}, errFull) }
			}
		}
	}
	return j.Objects.Join(ctx, join)
}

func TestAnEarlyJoinChangesNoResult(t *testing.T) {
	for name, c := range map[string]struct {
		breakFirst bool
		poison     int
		joins      int
	}{
		"taken over":       {poison: -1, joins: 1},
		"broken":           {poison: -1, breakFirst: true, joins: 2},
		"the batch failed": {poison: slicesInRig - 1, joins: 1},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, nil, func(r *rig) {
				var want []byte
				for n := range slicesInRig {
					want = fmt.Appendln(want, n)
				}
				r.config.Jobs[0].Run = func(_ context.Context, w *batch.Work) (batch.Result, error) {
					if time.Sleep(time.Duration(1+w.Slice%3) * time.Second); w.Slice == c.poison {
						return batch.Result{}, errors.New("poison")
					}
					return batch.Result{Handled: 1, Output: fmt.Appendln(nil, w.Slice)}, nil
				}
				seen := &joins{Objects: r.disk, output: "/r/job/" + r.batch.ID + "/output.jsonl", breakFirst: c.breakFirst}
				r.config.Objects = seen
				runner := r.runner()
				runner.objects.least = 1
				b, err := runner.Run(r.t.Context(), r.batch, nil)
				must(r.t, err)

				if len(seen.began) != c.joins || batch.At(seen.began[0]) >= b.Ledger.LastCommit {
					r.t.Errorf("joins began at %v, and the last commit was at %v", seen.began, b.Ledger.LastCommit.UTC())
				}
				object, err := r.disk.Pin(r.t.Context(), seen.output, "")
				if c.poison >= 0 {
					if !errors.Is(err, batch.ErrNotFound) {
						r.t.Errorf("a batch that is %s has an output (%v)", b.State, err)
					}
					return
				}
				must(r.t, err)
				body, err := r.disk.Read(r.t.Context(), object, 0, object.Size)
				must(r.t, err)
				if got, _ := io.ReadAll(body); string(got) != string(want) {
					r.t.Errorf("the output is %q, want %q", got, want)
				}
			})
		})
	}
}

package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
)

// On many cores, a kill can find many workers that have a message and no claim yet.
func TestRecountReadsPastSlicesThatWereNeverClaimed(t *testing.T) {
	withRig(t, func(r *rig) {
		r.put("/in.jsonl", strings.Repeat("{}\n", 300))
		b := r.start(request(batch.Settings{Input: "/in.jsonl", SliceSize: 1}))
		e, ctx := r.onLambda(time.Minute, 8), r.t.Context()
		r.check(e.Cut(ctx, batch.Message{Kind: batch.KindCut, Batch: b.ID}))
		for _, n := range []int{0, 256} {
			r.check(e.Work(ctx, batch.Message{Kind: batch.KindSlice, Batch: b.ID, N: n}))
		}
		b, err := e.Batch(ctx, b.ID)
		r.check(err)
		b, err = e.Recount(ctx, b)
		if r.check(err); b.Ledger.Done() != 2 {
			r.t.Errorf("%d records are counted, want 2", b.Ledger.Done())
		}
	})
}

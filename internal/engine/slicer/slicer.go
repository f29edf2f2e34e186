package slicer

import (
	"context"
	"errors"
	"fmt"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/engine/slicer/repeats"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/store"
)

// Slicer is safe for concurrent use.
type Slicer struct {
	Host       *host.Host
	Store      *store.Store
	Files      *sink.Files
	Jobs       handler.Jobs
	EarlierIDs EarlierIDs
	// Offer tells the lanes of released slices, from the one numbered from on, and returns the first that it has not got to.
	Offer func(ctx context.Context, b *state.Batch, from int) (next int, err error)
}

// Cut goes on from the batch's cursor, until the input is used up or the invocation nears its end.
func (s *Slicer) Cut(ctx context.Context, m backend.Message) error {
	b, err := s.Store.Batch(ctx, m.Batch)
	if err != nil {
		return fault.Acknowledge(err)
	}
	if m.Kind == backend.KindPartition {
		return fault.Acknowledge(s.help(ctx, b, m))
	}
	r := &run{Slicer: s, claim: s.Host.InvocationClaim(ctx), handOver: host.HandOver(ctx)}
	r.batch, err = s.Store.UpdateBatch(ctx, b, func(b *state.Batch) error { return state.BeginSlicing(b, r.claim, s.Host.Now()) })
	if err != nil {
		return fault.Acknowledge(err)
	}
	r.sent = r.batch.Slicer.Sent
	return fault.Acknowledge(r.end(ctx, r.work(ctx)))
}

// run is one invocation's hold on a batch.
type run struct {
	*Slicer
	batch    *state.Batch
	claim    state.Claim
	handOver func() bool
	// sent runs ahead of the stored mark, and is saved along with the next write.
	sent    int
	cutter  *source.Cutter
	repeats *repeats.Check
	// hasNoEarlierIDs says that the job's memory has been searched for those of an earlier release.
	hasNoEarlierIDs bool
	// fed is what a step had been fed when it last began to read, and starved says that it has used that up.
	fed     state.Feed
	starved bool
}

func (r *run) work(ctx context.Context) error {
	if r.batch.Slicer.Tries > state.MaxTries {
		return fault.Fatalf("the slicer got no further in %d tries: %s", state.MaxTries, state.LastTrouble(r.batch))
	}
	defer func() {
		if r.cutter != nil {
			r.cutter.Close()
		}
	}()
	for {
		if err := r.offer(ctx); err != nil || r.batch.Slicer.Sealed || r.batch.Step.Starved || r.starved || r.handOver() {
			return err
		}
		if err := r.stretch(ctx); err != nil {
			return err
		}
	}
}

// offer tells the lanes of every released slice, and saves its progress if that takes long.
func (r *run) offer(ctx context.Context) error {
	for r.sent < state.SlicerSends(r.batch) {
		next, err := r.Offer(ctx, r.batch, r.sent)
		if err != nil {
			return err
		}
		if r.sent = next; next >= state.SlicerSends(r.batch) {
			break
		}
		if err := r.save(ctx, nil); err != nil || r.handOver() {
			return err
		}
	}
	return nil
}

func (r *run) save(ctx context.Context, stretch *state.Stretch) error {
	return r.update(ctx, func(b *state.Batch) error { return state.SaveSlicing(b, r.sent, stretch, r.Host.Now()) })
}

// update changes the batch, unless the run has lost its claim.
func (r *run) update(ctx context.Context, rule func(*state.Batch) error) (err error) {
	r.batch, err = r.Store.UpdateBatch(ctx, r.batch, state.AsSlicer(r.claim, rule))
	return err
}

// end gives up the claim, and arranges what follows from how the run ended.
func (r *run) end(ctx context.Context, cause error) error {
	signalled := errors.Is(ctx.Err(), context.Canceled)
	interrupted := cause != nil && (signalled || errors.Is(cause, fault.ErrSuperseded))
	ctx = context.WithoutCancel(ctx)
	err := r.update(ctx, func(b *state.Batch) error { return state.EndSlicing(b, r.sent, cause, interrupted, r.Host.Now()) })
	b := r.batch
	switch {
	case err != nil:
		return err
	case b.Stopping():
		r.Host.Wake(ctx, b, backend.KindReconcile)
	case cause != nil && !interrupted:
		return fmt.Errorf("slice the input of batch %s: %w", b.ID, b.MaskError(cause))
	case state.NeedsSlicer(b) && !signalled:
		if !r.starved {
			r.Host.Log(b).InfoContext(ctx, "slicer continues in a new invocation", "slices", b.Slicer.Written.Slices)
		}
		return r.Host.Send(ctx, backend.Message{Kind: backend.KindCut, Batch: b.ID})
	}
	return nil
}

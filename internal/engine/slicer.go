package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/input"
	"github.com/slicelane/slicelane/internal/store"
)

const (
	// A slicer saves its place after this many slices or this long, whatever the lot.
	stretchSlices = 1024
	stretchTime   = 5 * time.Second
)

// Cut is the slicer. It cuts the input from its cursor on, releases lots and
// sends their messages, until that is done or the invocation nears its end.
func (e *Engine) Cut(ctx context.Context, m batch.Message) error {
	b, err := e.fresh(ctx, m.Batch)
	if err != nil {
		return acknowledge(err)
	}
	s := &slicer{Engine: e, batch: b, claim: e.invocationClaim(ctx), spent: budget(ctx)}
	if err := s.begin(ctx); err != nil {
		return acknowledge(err)
	}
	return acknowledge(s.end(ctx, s.run(ctx)))
}

// needsSlicer reports whether there is input to cut or there are messages to send.
func needsSlicer(b *batch.Batch) bool {
	return b.Active() && (!b.Slicer.Sealed || b.Settings.Lanes == 0 && b.Slicer.Sent < b.Slicer.Released.Slices)
}

// slicer is one invocation's hold on a batch.
type slicer struct {
	*Engine
	batch *batch.Batch
	claim batch.Claim
	spent func() bool
	// sent runs ahead of the stored mark, and is saved along with the next write.
	sent   int
	cutter *input.Cutter
}

func (s *slicer) begin(ctx context.Context) (err error) {
	s.batch, err = s.update(ctx, s.batch, func(b *batch.Batch) error {
		switch {
		case b.Slicer.Claim == s.claim:
			return store.ErrNoChange
		case !needsSlicer(b) || s.live(b.Slicer.Claim):
			return errSuperseded
		case !s.orphaned(b.Slicer.Claim):
			b.Slicer.Tries++
		}
		b.Slicer.Claim = s.claim
		b.Slicer.Epoch++
		return nil
	})
	s.sent = s.batch.Slicer.Sent
	return err
}

func (s *slicer) run(ctx context.Context) error {
	if s.batch.Slicer.Tries > maxTries {
		return batch.Fatalf("the slicer got no further in %d tries: %s", maxTries, lastTrouble(s.batch))
	}
	defer func() {
		if s.cutter != nil {
			s.cutter.Close()
		}
	}()
	for {
		if err := s.dispatch(ctx); err != nil || s.batch.Slicer.Sealed || s.spent() {
			return err
		}
		if err := s.stretch(ctx); err != nil {
			return err
		}
	}
}

// stretch cuts some slices, writes them, and then moves the marks and the cursor in one write.
func (s *slicer) stretch(ctx context.Context) error {
	if err := s.open(ctx); err != nil {
		return err
	}
	written, lot := s.batch.Slicer.Written, int(s.batch.Settings.Lot)
	var slices []*batch.Slice
	var sealed, lotFull bool
	for until := s.now().Add(stretchTime); !lotFull && len(slices) < stretchSlices; {
		cut, err := s.cutter.Next(ctx)
		if sealed = errors.Is(err, io.EOF); sealed {
			break
		} else if err == nil {
			slices = append(slices, &batch.Slice{N: written.Slices, Epoch: s.batch.Slicer.Epoch, Cut: cut})
			written = batch.Mark{Slices: written.Slices + 1, Records: written.Records + int64(cut.Records)}
			lotFull = lot > 0 && written.Slices%lot == 0
		} else if !errors.Is(err, input.ErrBusy) {
			return err
		}
		if s.now() >= until || s.spent() {
			break
		}
	}
	cursor, err := s.cutter.Save(ctx)
	if err != nil {
		return err
	}
	if err := s.write(ctx, slices); err != nil {
		return err
	}
	first := s.batch.Slicer.Released.Slices == 0
	err = s.advance(ctx, func(b *batch.Batch) {
		b.Slicer.Written, b.Slicer.Cursor, b.Slicer.Sealed = written, cursor, sealed
		if b.Layout == nil {
			b.Layout = s.cutter.Layout()
		}
		if sealed || lotFull {
			b.Slicer.Released = written
			b.Watch.Next = min(b.Watch.Next, s.now())
		}
		if sealed {
			b.Slicer.Cursor = nil
		}
		b.State = b.Phase()
	})
	if err == nil && (sealed || first && lotFull) {
		s.hint(ctx, s.batch, batch.KindReconcile)
	}
	return err
}

func (s *slicer) open(ctx context.Context) error {
	if s.cutter != nil {
		return nil
	}
	job, err := s.job(s.batch.Job)
	if err != nil {
		return err
	}
	s.cutter, err = input.Open(ctx, input.Source{
		Objects: s.config.Objects, Job: job, Batch: s.batch,
		Scratch: s.scratch(s.batch.Serial), Staged: s.additions(s.batch.Serial),
	})
	return err
}

// write stores slices above the written mark. One that an earlier slicer left
// there was never released, and is replaced. One from a later slicer may
// already have run, and shows that this slicer is stale.
func (s *slicer) write(ctx context.Context, slices []*batch.Slice) error {
	for len(slices) > 0 {
		stored, err := s.store.PutSlices(ctx, s.batch.Serial, slices)
		if err != nil {
			return err
		}
		var again []*batch.Slice
		for i, mine := range slices {
			if stored[i].Epoch > mine.Epoch {
				return errSuperseded
			} else if stored[i].Epoch < mine.Epoch {
				mine.Version = stored[i].Version
				again = append(again, mine)
			}
		}
		slices = again
	}
	return nil
}

// dispatch sends a message for each released slice that has had none. Dedicated lanes need none.
func (s *slicer) dispatch(ctx context.Context) error {
	for s.batch.Settings.Lanes == 0 && s.sent < s.batch.Slicer.Released.Slices {
		to := min(s.sent+stretchSlices, s.batch.Slicer.Released.Slices)
		messages, err := s.messages(ctx, s.sent, to)
		if err != nil {
			return err
		}
		if err := s.send(ctx, messages...); err != nil {
			return err
		}
		if s.sent = to; to == s.batch.Slicer.Released.Slices {
			break
		}
		if err := s.advance(ctx, func(*batch.Batch) {}); err != nil || s.spent() {
			return err
		}
	}
	return nil
}

func (s *slicer) messages(ctx context.Context, from, to int) ([]batch.Message, error) {
	earlier, err := s.store.Slices(ctx, s.batch.Serial, from, min(to, s.batch.Slicer.Resend), batch.Eventual)
	var messages []batch.Message
	for n := from; n < to; n++ {
		if n-from >= len(earlier) || earlier[n-from].State != batch.SliceDone {
			messages = append(messages, batch.Message{Kind: batch.KindSlice, Batch: s.batch.ID, N: n})
		}
	}
	return messages, err
}

// advance saves the slicer's place, if this is still the batch's slicer. Only a
// place that has moved is progress, so a source that never delivers fails in the end.
func (s *slicer) advance(ctx context.Context, change func(*batch.Batch)) (err error) {
	s.batch, err = s.update(ctx, s.batch, func(b *batch.Batch) error {
		if b.Slicer.Claim != s.claim || !b.Active() {
			return errSuperseded
		}
		before := b.Slicer
		b.Slicer.Sent = s.sent
		change(b)
		if b.Slicer.Sent != before.Sent || b.Slicer.Sealed != before.Sealed || !bytes.Equal(b.Slicer.Cursor, before.Cursor) {
			b.Slicer.Tries, b.Trouble, b.Watch.Progress = 0, "", s.now()
		}
		return nil
	})
	return err
}

// end gives up the claim, and arranges what follows from how the run ended.
func (s *slicer) end(ctx context.Context, cause error) error {
	interrupted := errors.Is(ctx.Err(), context.Canceled)
	failed := cause != nil && !interrupted && !errors.Is(cause, errSuperseded)
	ctx = context.WithoutCancel(ctx)
	b, err := s.update(ctx, s.batch, func(b *batch.Batch) error {
		if b.Slicer.Claim != s.claim {
			return errSuperseded
		}
		b.Slicer.Claim, b.Slicer.Called, b.Slicer.Sent = batch.Claim{}, s.now(), s.sent
		switch {
		case failed && batch.Permanent(cause):
			stop(b, batch.Failed, cause.Error())
		case failed:
			b.Trouble = clip("slicer: " + cause.Error())
		case cause != nil:
			b.Slicer.Tries = max(b.Slicer.Tries-1, 0)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case b.Stopping():
		s.hint(ctx, b, batch.KindReconcile)
	case failed:
		return fmt.Errorf("slice the input of batch %s: %w", b.ID, cause)
	case needsSlicer(b) && !interrupted:
		s.log(b).InfoContext(ctx, "slicer continues in a new invocation", "slices", b.Slicer.Written.Slices)
		return s.send(ctx, batch.Message{Kind: batch.KindCut, Batch: b.ID})
	}
	return nil
}

func lastTrouble(b *batch.Batch) string {
	if b.Trouble == "" {
		return "it died or ran out of time each time; see its logs"
	}
	return b.Trouble
}

package slicer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/engine/slicer/repeats"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/state"
)

// A slicer saves its position after this many slices or this long, whatever the lot.
const (
	stretchSlices = 1024
	stretchTime   = 5 * time.Second
)

// stretch cuts some slices and writes them. Then one write moves the cursor and releases the lots that are full.
func (r *run) stretch(ctx context.Context) error {
	if err := r.open(ctx); err != nil {
		return err
	}
	slices, stretch, err := r.cut(ctx)
	if err != nil {
		return err
	}
	if stretch.Cursor, err = r.cutter.Save(ctx); err != nil {
		return err
	}
	stretch.Layout, stretch.Sums = r.cutter.Layout(), r.cutter.Sums()
	if err := r.checkRepeats(ctx, slices, &stretch); err != nil {
		return err
	}
	if err := r.write(ctx, slices); err != nil {
		return err
	}
	held, err := r.holdBack(ctx, &stretch)
	if err != nil {
		return err
	}
	unwatched := r.batch.Slicer.Released.Slices == 0 || r.batch.InFlow() // a step that waits to be fed has no chain
	if err = r.save(ctx, &stretch); err == nil && (stretch.Sealed || unwatched && stretch.Lots.Slices > 0) {
		r.Host.Wake(ctx, r.batch, backend.KindReconcile)
	}
	if err == nil && held {
		return r.review(ctx)
	}
	return err
}

// checkRepeats pauses the batch if a stretch must not be released. The stretch is then cut again after a resume.
func (r *run) checkRepeats(ctx context.Context, slices []*state.Slice, s *state.Stretch) error {
	b := *r.batch
	b.Layout = cmp.Or(b.Layout, s.Layout)
	if r.repeats == nil {
		job, err := r.Jobs.Named(b.Job)
		if err != nil {
			return err
		}
		r.repeats = repeats.New(r.Files, &b, job.Takes)
	}
	if err := r.checkChangedIDs(ctx, &b, slices); err != nil {
		return err
	}
	found, err := r.repeats.Add(ctx, repeats.Stretch{Batch: &b, Slices: slices, Releases: s.Sealed || s.Lots.Slices > 0, Last: s.Sealed})
	if err != nil || found == nil {
		return err
	}
	if b.Step.Scouts != "" {
		return r.update(ctx, func(b *state.Batch) error { return state.NoteRepeat(b, *found) })
	}
	return r.ask(ctx, func(b *state.Batch) error { return state.AskAboutRepeat(b, *found) })
}

// ask pauses the batch with a question, and returns the error that ends the run.
func (r *run) ask(ctx context.Context, question func(*state.Batch) error) error {
	err := r.update(ctx, question)
	if r.batch.Asks() {
		r.Host.Wake(ctx, r.batch, backend.KindReconcile)
	}
	return cmp.Or(err, fault.ErrSuperseded)
}

func (r *run) open(ctx context.Context) error {
	if r.cutter != nil {
		return nil
	}
	if err := r.recut(ctx); err != nil {
		return err
	}
	if err := r.fingerprint(ctx); err != nil {
		return err
	}
	config, err := r.configOf(r.batch)
	if err != nil {
		return err
	}
	config.Staged, config.Helpers = r.additions, helpers{r}
	if r.batch.Step.Before != "" {
		config.Before = before{r}
	}
	r.cutter, err = source.Open(ctx, config)
	return err
}

func (s *Slicer) configOf(b *state.Batch) (source.Config, error) {
	job, err := s.Jobs.Named(b.Job)
	return source.Config{Objects: s.Files.Objects, Job: job, Batch: b, Scratch: s.Files.ScratchOf(b.Instance)}, err
}

func (r *run) cut(ctx context.Context) (slices []*state.Slice, s state.Stretch, _ error) {
	s.Written = r.batch.Slicer.Written
	lot := int(r.batch.Settings.Lot)
	for until := r.Host.Clock().Add(stretchTime); (s.Lots.Slices == 0 || r.cutter.HasReady()) && len(slices) < stretchSlices; {
		cut, err := r.cutter.Next(ctx)
		s.Sealed, r.starved = errors.Is(err, io.EOF), errors.Is(err, source.ErrStarved)
		if r.starved {
			s.Starved = new(r.fed)
		}
		if s.Sealed || r.starved {
			break
		}
		if err == nil {
			slices = append(slices, &state.Slice{N: s.Written.Slices, Epoch: r.batch.Slicer.Epoch, Cut: cut})
			s.Written = state.Mark{Slices: s.Written.Slices + 1, Records: s.Written.Records + int64(cut.Records)}
			if lot > 0 && s.Written.Slices%lot == 0 {
				s.Lots = s.Written
			}
		} else if !errors.Is(err, source.ErrBusy) {
			return nil, s, err
		}
		if r.Host.Clock() >= until || r.handOver() || r.cutter.WantsSave() {
			break
		}
	}
	return slices, s, nil
}

// write stores slices beyond the written mark, where another slicer may have left its own.
func (r *run) write(ctx context.Context, slices []*state.Slice) error {
	for len(slices) > 0 {
		stored, err := r.Store.PutSlices(ctx, r.batch.Instance, slices)
		if err != nil {
			return err
		}
		var left []*state.Slice
		for i, mine := range slices {
			if again, err := state.Overwrite(mine, stored[i]); err != nil {
				return err
			} else if again {
				left = append(left, mine)
			}
		}
		slices = left
	}
	return nil
}

// additions reads those of a staged batch that has been sealed.
func (r *run) additions(ctx context.Context, from int) iter.Seq2[source.Addition, error] {
	return func(yield func(source.Addition, error) bool) {
		log, err := r.Store.Additions(ctx, r.batch.Instance, from)
		if err != nil {
			yield(source.Addition{}, err)
		}
		for _, entry := range log {
			if entry.Seal || !yield(source.Addition{Part: entry.Name, Spool: entry.Spool, Size: entry.Size, Records: entry.Records}, nil) {
				return
			}
		}
	}
}

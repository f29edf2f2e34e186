package repeats

import (
	"context"
	"crypto/sha256"

	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/state"
)

// Check is that of one batch, for one run of its slicer.
type Check struct {
	files *sink.Files
	takes func(column string) bool
	own   *state.Sample
	// earlier is nil until the first stretch, and stays empty for a batch that says what to do about repeats.
	earlier *earlier
}

// New returns the check for a batch whose slicer has just begun. takes is its job's.
func New(files *sink.Files, b *state.Batch, takes func(column string) bool) *Check {
	return &Check{files: files, takes: takes, own: &state.Sample{Batch: b.ID, Job: b.Job, Instance: b.Instance, Created: b.Created}}
}

// Stretch is consecutive slices that have been cut, and whose records can be loaded.
type Stretch struct {
	// Batch is as it was before them, but has their layout.
	Batch  *state.Batch
	Slices []*state.Slice
	// Releases says that workers may start on them next, and Last that no others follow.
	Releases, Last bool
}

// Add takes in the next slices. If they must not be released, it returns why.
func (c *Check) Add(ctx context.Context, s Stretch) (*state.Repeat, error) {
	b := s.Batch
	if !b.IsSampled() { // its job is harmless, or an earlier release has begun it
		return nil, nil
	}
	if c.earlier == nil {
		c.earlier = newEarlier(c.files.Store, b)
		if err := c.earlier.load(ctx); err != nil {
			return nil, err
		}
	}
	found, err := c.read(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := c.save(ctx, found, b); err != nil || !s.Releases {
		return nil, err
	}
	// Of two batches that start together, each saves before it looks, so at least one sees the other.
	if _, err := c.earlier.loadPage(ctx, nil); err != nil {
		return nil, err
	}
	return c.judge(ctx, s, found.Files)
}

func (c *Check) save(ctx context.Context, found *state.Sample, b *state.Batch) error {
	found.Epoch, found.Purpose, found.Met = b.Slicer.Epoch, purposeOf(b), c.earlier.met
	if c.own.Version != 0 && len(found.Slices)+len(found.Files)+len(c.earlier.lately) == 0 {
		return nil
	}
	saved, err := c.files.Store.UpdateSample(ctx, c.own, func(s *state.Sample) error { return state.Extend(s, found, b.Slicer.Written.Slices) })
	if err == nil {
		c.own = saved
	}
	return err
}

// isChecked is false for a batch that is meant to meet records again. Under --once it is true, for the batches that that knows nothing of.
// Under --again it is too: such a batch asks nothing, but may overtake another.
func isChecked(b *state.Batch) bool {
	s := &b.Settings
	return !s.Reuse && !s.Recurring && !s.Repeatable || b.Step.Scouts != ""
}

func purposeOf(b *state.Batch) state.Purpose {
	s := &b.Settings
	p := state.Purpose{Command: digestOf(b.Mask(phrase.ShellLine(s.Command...))), Params: map[string]string{}, IDs: ids.Memory(s), Again: b.Again}
	for name, value := range b.MaskedParams() {
		p.Params[name] = digestOf(value)
	}
	if b.Step.Scouts != "" {
		p.Params[" for"] = digestOf(b.Step.Scouts) // no parameter has this name
	}
	if s.Key != "" {
		p.Key = digestOf(s.Key)
	}
	return p
}

func digestOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return phrase.Alphabet.EncodeToString(sum[:10])
}

package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/fields"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/source/fetch"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/source/unpack"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// examine reads a whole file before its first record is cut, if --once needs its digest or its sheet's spelling, or the job verifies it.
// That cannot be resumed, so it must fit into one invocation of the slicer. t is the file, opened at a position.
func (r *reading) examine(ctx context.Context, input backend.Object, t *textStream, at position) error {
	verifies := r.job.Verify != nil && at.Offset == 0 && at.Line == 0
	comparesSheet := r.settings.Once && t.layout.Sheet != ""
	if !verifies && !comparesSheet && !r.settings.KnownByPlace() {
		return nil
	}
	whole, err := r.readThrough(ctx, t.file, t.layout.Trailer)
	if err != nil {
		return err
	}
	if r.settings.KnownByPlace() {
		t.layout.Digest, t.layout.Before = whole.digest, at.Before
	}
	if comparesSheet {
		t.layout.SameIDs = whole.keepsIDs(r.settings, t.layout)
	}
	if !verifies {
		return nil
	}
	file := handler.File{
		Name:  cmp.Or(t.name, path.Base(backend.PathOf(t.file.Location))),
		Above: t.above, Trailer: whole.trailer, Corrected: t.layout.RejectColumns != nil,
	}
	return r.verify(ctx, file, t.file.Location, at.Before, func() (stream, error) {
		return r.openFile(ctx, input, r.reader(ctx, t.file), position{}, t.layout)
	})
}

// wholeText is what is known of a file once it has been read to its end.
type wholeText struct {
	digest  string
	trailer []string
	// respelled and differs are as a codec.Sheet returns them.
	respelled []int
	differs   bool
}

// readThrough reads a file whose trailer has so many lines.
func (r *reading) readThrough(ctx context.Context, file backend.Object, lines int) (whole wholeText, err error) {
	t := unpack.Plain(r.reader(ctx, file))
	defer t.Close()
	if err := t.Decode(r.settings.Reading, r.sizes.expanded); err != nil {
		return whole, t.Explain(err)
	}
	whole.digest, whole.trailer, err = t.Digest(lines)
	if t.Sheet != nil {
		whole.respelled, whole.differs = t.Sheet.Respelled()
	}
	return whole, err
}

// keepsIDs reports whether all that a sheet's IDs come from is spelled as it was in format 2.
func (w wholeText) keepsIDs(s *state.Settings, l *codec.Layout) bool {
	if s.KnownByPlace() {
		return !w.differs
	}
	return !slices.ContainsFunc(fields.Places(l, ids.Columns(s)), func(place int) bool {
		column := l.Margin + len(l.RejectColumns) + place
		return column < len(w.respelled) && int64(w.respelled[column]) >= l.Start.Line
	})
}

// Contents returns a digest of the texts of an input's files.
func Contents(ctx context.Context, objects backend.Objects, s *state.Settings, input backend.Object) (string, error) {
	r, sum := newReading(objects, &handler.Job{}, s, defaultSizes), sha256.New()
	for file, err := range filesOf(ctx, objects, input, s) {
		var whole wholeText
		file.Stamp = 0
		if err == nil { // it is compared with a later one, and no record is kept
			whole, err = r.readThrough(ctx, file, 0)
		}
		if err != nil {
			return "", err
		}
		sum.Write([]byte(whole.digest))
	}
	return phrase.Alphabet.EncodeToString(sum.Sum(nil)[:20]), nil
}

// openVerified first has the job verify all the records as one file, which has neither a name nor lines around them.
func (c *Cutter) openVerified(ctx context.Context, at position, from string, open func(position) (stream, error)) (stream, error) {
	if c.job.Verify != nil && at.Addition == 0 && at.Offset == 0 && at.Line == 0 {
		if err := c.verify(ctx, handler.File{}, from, 0, func() (stream, error) { return open(position{}) }); err != nil {
			return nil, err
		}
	}
	return open(at)
}

// verify calls the job's hook. An error in reading outranks whatever the hook makes of it, since it may well pass.
func (r *reading) verify(
	ctx context.Context, file handler.File, from string, before int64, open func() (stream, error),
) error {
	var readErr error
	file.Settings = r.settings
	file.Records = func(yield func(codec.Record, error) bool) {
		for record, err := range recordsOf(ctx, before, open) {
			readErr = cmp.Or(readErr, err)
			if !yield(record, err) {
				return
			}
		}
	}
	err := handler.Supervise(ctx, func() error { return r.job.Verify(ctx, file) })
	switch {
	case errors.Is(err, fault.ErrStuck):
		return err
	case readErr != nil || err == nil:
		return readErr
	case ctx.Err() != nil || fault.Is[*transport.BusyError](err):
		return fetch.Failed("verify "+from, err)
	}
	return fetch.BadData(from, fmt.Errorf("the job's Verify has refused it: %w", err))
}

// recordsOf yields the records of a stream, numbered from the one after before.
func recordsOf(ctx context.Context, before int64, open func() (stream, error)) iter.Seq2[codec.Record, error] {
	return func(yield func(codec.Record, error) bool) {
		in, err := open()
		if err != nil {
			yield(codec.Record{}, err)
			return
		}
		defer in.close()
		for number := before; ; {
			e, err := in.next(ctx)
			if errors.Is(err, ErrBusy) {
				continue
			}
			number++
			e.Number = number
			if errors.Is(err, io.EOF) || !yield(e.Record, err) || err != nil {
				return
			}
		}
	}
}

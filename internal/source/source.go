package source

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/detect"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/source/pin"
	"github.com/slicelane/slicelane/internal/source/unpack"
	"github.com/slicelane/slicelane/internal/state"
)

// Inspect reads the head of the input, or of its first file, and writes nothing.
// A bad option or an unknown --group-by column is a *fault.UsageError.
func Inspect(
	ctx context.Context, objects backend.Objects, job *handler.Job, s *state.Settings, input backend.Object,
) error {
	if err := validate(s); err != nil {
		return err
	}
	if input.Location == "" {
		return nil
	}
	r := newReading(objects, job, s, defaultSizes)
	for file, err := range filesOf(ctx, objects, input, s) {
		if err != nil {
			return err
		}
		file.Stamp = 0 // no record is kept, so there is nothing to track
		in, err := r.openFile(ctx, input, r.reader(ctx, file), position{}, nil)
		if err == nil {
			in.close()
			err = r.inspectTrailer(ctx, file)
		}
		if unsuited, ok := errors.AsType[optionError](err); ok {
			return fault.Usagef("%s: %w", file.Location, unsuited)
		}
		return err
	}
	return nil
}

// IsRejects reports whether a pinned input, or its first file, is a table of rejects. One that cannot be read is not.
func IsRejects(ctx context.Context, objects backend.Objects, s *state.Settings, input backend.Object) bool {
	layout := firstLayout(ctx, objects, s, input)
	return layout != nil && layout.RejectColumns != nil
}

// firstLayout returns that of a pinned input's first file, or nil if there is none that can be read.
func firstLayout(ctx context.Context, objects backend.Objects, s *state.Settings, input backend.Object) *codec.Layout {
	if input.Location == "" {
		return nil
	}
	r := newReading(objects, &handler.Job{}, s, defaultSizes)
	for file, err := range filesOf(ctx, objects, input, s) {
		if err == nil {
			file.Stamp = 0
			if in, err := r.openFile(ctx, input, r.reader(ctx, file), position{}, nil); err == nil {
				in.close()
			}
		}
		break
	}
	return r.first
}

func validate(s *state.Settings) error {
	if err := cmp.Or(detect.Validate(s.Reading), unpack.CheckEncoding(s.Encoding)); err != nil {
		return &fault.UsageError{Err: err}
	}
	return nil
}

// Records yields all the records of an input in order, each with its own bytes.
// A folder whose files change meanwhile ends with fault.ErrChanged.
func Records(ctx context.Context, objects backend.Objects, s *state.Settings) iter.Seq2[codec.Record, error] {
	return func(yield func(codec.Record, error) bool) {
		var number int64
		err := readAll(ctx, objects, s, func(record codec.Record) bool {
			number++
			record.Number, record.Raw = number, append([]byte{}, record.Raw...)
			return yield(record, nil)
		})
		if err != nil {
			yield(codec.Record{}, err)
		}
	}
}

func readAll(ctx context.Context, objects backend.Objects, s *state.Settings, visit func(codec.Record) bool) error {
	if err := validate(s); err != nil {
		return err
	}
	input, err := pin.Input(ctx, objects, s)
	if err != nil {
		return err
	}
	r := newReading(objects, &handler.Job{}, s, defaultSizes)
	r.tracker.Files = func(ctx context.Context) iter.Seq2[backend.Object, error] { return filesOf(ctx, objects, input, s) }
	var stamp int64
	for file, err := range filesOf(ctx, objects, input, s) {
		if err != nil {
			return err
		}
		stamp = pin.AddStamp(stamp, file)
		for record, err := range r.fileRecords(ctx, input, file) {
			if err != nil || !visit(record) {
				return err
			}
		}
	}
	// These files were listed as they were reached, so one that was replaced before then had a new stamp from the start.
	if stamp != input.Stamp && pin.IsComplete(input) {
		return r.tracker.Recheck(ctx)
	}
	return nil
}

// filesOf yields the files of a pinned input, and then an error if they were not the pinned ones.
func filesOf(
	ctx context.Context, objects backend.Objects, input backend.Object, s *state.Settings,
) iter.Seq2[backend.Object, error] {
	return func(yield func(backend.Object, error) bool) {
		if !pin.IsListing(input) {
			yield(input, nil)
			return
		}
		var sum pin.Digest
		for file, err := range listFiles(ctx, objects, input, "", s) {
			if !yield(file.Object, err) || err != nil {
				return
			}
			sum = sum.With(file.Object)
		}
		if err := sum.Check(input); err != nil {
			yield(backend.Object{}, err)
		}
	}
}

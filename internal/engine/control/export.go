package control

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/outfile"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/state"
)

// Export names the files to write. Any may be empty.
type Export struct {
	Output, Rejects, Unprocessed string
	// Warn, if set, is told what is unexpected about the output.
	Warn func(string)
}

// Export writes what a batch in any state has so far. It calls no handler, and changes nothing of the batch.
func (c *Control) Export(ctx context.Context, b *state.Batch, e Export) error {
	if err := e.check(b); err != nil {
		return err
	}
	save := func(location string, pieces sink.Pieces) error {
		return sink.Save(ctx, c.Files.Objects, location, pieces)
	}
	last, err := c.lastStep(ctx, b)
	if e.Output != "" && err == nil {
		var warnings []string
		warnings, err = c.Files.ExportOutput(ctx, last, e.Output, c.Jobs.Output(last.Job), c.Host.Bundle)
		for i := 0; err == nil && e.Warn != nil && i < len(warnings); i++ {
			e.Warn(warnings[i])
		}
	}
	if e.Rejects != "" && err == nil {
		err = save(e.Rejects, sink.RejectsAs(b, e.Rejects, c.Files.RejectLines(ctx, b)))
	}
	if e.Unprocessed != "" && err == nil {
		err = save(e.Unprocessed, c.unprocessedAs(ctx, b, e.Unprocessed))
	}
	if latest, _ := c.Store.Batch(ctx, b.ID); errors.Is(err, fault.ErrDamaged) && latest != nil && latest.State.Complete() && !b.State.Complete() {
		return c.Export(ctx, latest, e) // it has ended meanwhile, and removed its scratch data
	}
	return err
}

func (e Export) check(b *state.Batch) error {
	taken := map[string]string{b.Settings.Input: "the batch's input", b.Settings.Output: "the batch's output", b.Ending.Output.Location: "the batch's output"}
	for _, file := range []struct{ flag, location string }{{"--out", e.Output}, {"--rejects", e.Rejects}, {"--unprocessed", e.Unprocessed}} {
		if file.location == "" {
			continue
		}
		if other := taken[file.location]; other != "" {
			return fault.Usagef("%s is %s, %s: name another file", file.flag, other, file.location)
		}
		if err := checkFormat(file.flag, file.location); err != nil {
			return err
		}
		taken[file.location] = "also " + file.flag
	}
	if e.Unprocessed != "" && b.IsFlow() {
		return fault.Usagef("each step of flow %s has unprocessed records of its own: name one with --step", b.ID)
	}
	if output, _ := outfile.FormatOf(e.Unprocessed); e.Unprocessed != "" && output.Delimiter == 0 && !RunsAsJSON(b) {
		return fault.Usagef("as JSON Lines or Parquet, the records of batch %s would not be read as they were: give --unprocessed a .csv file", b.ID)
	}
	return nil
}

// RunsAsJSON reports whether the batch's records, written as JSON Lines, would be read as they were. Such a file
// would be read with the flags that were meant for the input, whereas a table says what it is.
func RunsAsJSON(b *state.Batch) bool {
	r := b.Settings.Reading
	return b.Step.Before == "" && r.Trailer == 0 && r.SkipLines == nil && r.Columns == nil && r.Delimiter+r.Format+r.Encoding == "" && b.Layout.ReadsAsJSON()
}

// Download yields what Export would write to a file called output, rejects or unprocessed, with .csv or .jsonl.
// Of the rejects, it has only those that the filter picks.
func (c *Control) Download(ctx context.Context, b *state.Batch, name string, only RejectFilter) (sink.Chunks, error) {
	var pieces sink.Pieces
	switch name {
	case "output.csv", "output.jsonl":
		if err := c.CheckReadable(ctx, b); err != nil {
			return nil, err
		}
		last, err := c.lastStep(ctx, b)
		if err != nil {
			return nil, err
		}
		return c.Files.OutputAs(ctx, last, name, c.Jobs.Output(last.Job))
	case "rejects.csv", "rejects.jsonl":
		pieces = sink.RejectsAs(b, name, c.rejectLines(ctx, b, only))
	case "unprocessed.csv", "unprocessed.jsonl":
		if err := (Export{Unprocessed: name}).check(b); err != nil {
			return nil, err
		}
		pieces = c.unprocessedAs(ctx, b, name)
	default:
		return nil, fault.Usagef("a batch has no file %q", name)
	}
	return func(yield func([]byte, error) bool) {
		for piece, err := range pieces(0) {
			if !yield(piece.Data, err) {
				return
			}
		}
	}, nil
}

// unprocessedAs renders the records that have no outcome so that they can be run: as a table of rejects, as JSON Lines or as Parquet.
func (c *Control) unprocessedAs(ctx context.Context, b *state.Batch, to string) sink.Pieces {
	output, _ := outfile.FormatOf(to)
	lines := func(yield func([]byte, error) bool) {
		for some, err := range c.unprocessed(ctx, b) {
			if !b.Settings.Identified() {
				for i := range some {
					some[i].ID = ""
				}
			}
			text := codec.AppendRejects(nil, some)
			if output.Delimiter == 0 {
				text = outfile.AppendRecords(nil, b.Layout, some)
			}
			if !yield(text, err) {
				return
			}
		}
	}
	if output.Parquet {
		return sink.Numbered(sink.RecordsAs(b, to, lines))
	}
	if output.Delimiter == 0 {
		return sink.Numbered(lines)
	}
	return sink.RejectsAs(b, to, lines)
}

// unprocessed yields, slice by slice, the records that have been read and have no outcome. Each is set out as a reject, with its last error.
func (c *Control) unprocessed(ctx context.Context, b *state.Batch) iter.Seq2[[]codec.Reject, error] {
	return func(yield func([]codec.Reject, error) bool) {
		if b.State.Complete() {
			return
		}
		for s, err := range c.Store.Written(ctx, b.Instance, 0, b.Slicer.Written.Slices) {
			if err == nil && s.State == state.SliceDone {
				continue
			}
			var some []codec.Reject
			if err == nil {
				some, err = c.unprocessedIn(ctx, b, s)
			}
			if (err != nil || len(some) > 0) && !yield(some, err) || err != nil {
				return
			}
		}
	}
}

func (c *Control) unprocessedIn(ctx context.Context, b *state.Batch, s *state.Slice) (some []codec.Reject, _ error) {
	r, err := c.recordsOf(ctx, b, s)
	if err == nil {
		err = cmp.Or(r.load(ctx, c.Files), r.loadErr)
	}
	if err != nil {
		return nil, err
	}
	for i := range r.loaded {
		if r.Outcome(i) != 0 {
			continue
		}
		reason := cmp.Or(r.whyUnprocessed(i), Unprocessed)
		if r.mayHaveActed(i) {
			reason = Unprocessed + ", but " + reason
		}
		one := r.loaded[i].Reject(reason)
		one.ID = r.ids[i].ID
		if b.InFlow() {
			one.InStep(b.Job, r.loaded[i].Layout)
		}
		some = append(some, one)
	}
	return some, nil
}

// WriteOutput writes that of a complete batch for a line which differs from its own only in --out.
func (c *Control) WriteOutput(ctx context.Context, b *state.Batch, location string, warn func(string)) error {
	asked := state.Batch{Settings: b.Settings, Input: b.Input}
	asked.Settings.Output = location
	if err := c.checkOutputReplaceable(ctx, &asked); err != nil {
		return err
	}
	return c.Export(ctx, b, Export{Output: location, Warn: warn})
}

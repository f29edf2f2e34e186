package source

import (
	"context"
	"io"
	"iter"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/detect"
	"github.com/slicelane/slicelane/internal/parallel"
	"github.com/slicelane/slicelane/internal/source/fetch"
	"github.com/slicelane/slicelane/internal/source/unpack"
)

// A folder's files are looked at before its batch starts, so there are limits. One program has usually written them all.
const (
	// smallFiles is the most that are read within inspectedBytes, and largeFiles the most others whose end is read.
	smallFiles, largeFiles = 1000, 16
	filesAtOnce            = 8
)

// inspection is one file, and what is found in it.
type inspection struct {
	file backend.Object
	// isSmall says that it may be read through.
	isSmall bool
	totals  detect.Totals
}

// firstTotals returns the first row of totals in an input's first files that --trailer does not cover.
// A file that cannot be read passes, to fail a batch that says why.
func (r *reading) firstTotals(ctx context.Context, input backend.Object) (backend.Object, detect.Totals) {
	for found := range parallel.InOrder(r.inspections(ctx, input), filesAtOnce, func(i inspection) (inspection, error) {
		i.totals = newReading(r.objects, r.job, r.settings, r.sizes).strayRows(ctx, i)
		return i, nil
	}) {
		if found.totals != (detect.Totals{}) {
			return found.file, found.totals
		}
	}
	return backend.Object{}, detect.Totals{}
}

// inspections yields the files that are within the limits.
func (r *reading) inspections(ctx context.Context, input backend.Object) iter.Seq2[inspection, error] {
	small, large, budget := smallFiles, largeFiles, int64(inspectedBytes)
	if r.job.Harmless(r.settings) { // a second reading would take about as long as the batch
		small, budget = largeFiles, budget/16
	}
	return func(yield func(inspection, error) bool) {
		for file, err := range filesOf(ctx, r.objects, input, r.settings) {
			isSmall := file.Size <= budget
			if err != nil || !yield(inspection{file: file, isSmall: isSmall}, nil) {
				return
			}
			if isSmall {
				small, budget = small-1, budget-file.Size
			} else {
				large--
			}
			if small == 0 || large == 0 {
				return
			}
		}
	}
}

// strayRows returns what a file has that is no record, unless it may pass.
func (r *reading) strayRows(ctx context.Context, i inspection) detect.Totals {
	layout := r.layoutOf(ctx, i.file)
	if layout == nil || !layout.Tabular() || !plain(layout) && !i.isSmall {
		return detect.Totals{}
	}
	totals := r.totalsOf(ctx, i.file, layout)
	if r.job.Harmless(r.settings) { // no flag sets these aside, and converting a report is a way to remove them
		totals.Among, totals.Header = "", ""
	}
	if totals.Lines <= layout.Trailer && totals.Among+totals.Header == "" {
		return detect.Totals{}
	}
	return totals
}

// layoutOf returns nil for a file that cannot be read.
func (r *reading) layoutOf(ctx context.Context, file backend.Object) *codec.Layout {
	file.Stamp = 0 // no record is kept, so there is nothing to track
	t := &textStream{file: file, text: unpack.Plain(r.reader(ctx, file))}
	defer t.close()
	if _, err := t.readHead(r); err != nil {
		return nil
	}
	return t.layout
}

// totalsOf returns the row of totals that a file ends in. One that cannot be read has none.
func (r *reading) totalsOf(ctx context.Context, file backend.Object, layout *codec.Layout) detect.Totals {
	file.Stamp = 0
	tail, offset, err := r.tailOf(ctx, file, layout)
	if err != nil {
		return detect.Totals{}
	}
	return detect.FindTotals(tail, offset, layout, r.settings.Reading)
}

// tailOf returns the end of a file's text, and the offset at which that begins.
func (r *reading) tailOf(ctx context.Context, file backend.Object, layout *codec.Layout) (tail []byte, offset int64, err error) {
	if plain(layout) {
		offset = max(file.Size-detect.TailSize, 0)
		tail, err = fetch.Range(ctx, r.objects, file, offset, file.Size, nil)
		return tail, offset, err
	}
	text := unpack.Plain(r.reader(ctx, file))
	defer text.Close()
	err = text.Decode(r.settings.Reading, r.sizes.expanded)
	for buffer := make([]byte, 4*detect.TailSize); err == nil; {
		var n int
		kept := copy(buffer, tail)
		n, err = io.ReadFull(text, buffer[kept:])
		dropped := max(kept+n-detect.TailSize, 0)
		tail, offset = buffer[dropped:kept+n], offset+int64(dropped)
	}
	if text.Object.Err == nil && (err == io.EOF || err == io.ErrUnexpectedEOF) { //nolint:errorlint // a wrapped EOF is a failure, not the end
		err = nil
	}
	return tail, offset, err
}

package source

import (
	"context"
	"fmt"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/detect"
	"github.com/slicelane/slicelane/internal/codec/fields"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/source/fetch"
	"github.com/slicelane/slicelane/internal/transport"
)

// inspectedBytes is the largest file that is read to its end before its batch starts. The slicer checks any other.
const inspectedBytes = 64 << 20

// checksTrailer reports whether nothing else would tell that a file has come without its trailer.
func (r *reading) checksTrailer(layout *codec.Layout) bool {
	return layout.Trailer > 0 && r.job.Verify == nil && !r.settings.Expects()
}

// inspectTrailer reads a file to its end for checkTrailer, if that is quick.
func (r *reading) inspectTrailer(ctx context.Context, file backend.Object) error {
	if r.first == nil || !r.checksTrailer(r.first) || file.Size > inspectedBytes {
		return nil
	}
	whole, err := r.readThrough(ctx, file, r.first.Trailer)
	if err != nil {
		return err
	}
	return r.checkTrailer(ctx, r.first, whole.trailer, file)
}

// checkTrailer refuses a trailer with a line that the job would take for a record, unless that is a row of totals or a note under one.
func (r *reading) checkTrailer(ctx context.Context, layout *codec.Layout, lines []string, file backend.Object) error {
	if !r.checksTrailer(layout) {
		return nil
	}
	for i, line := range lines {
		if r.readsAsRecord(&codec.Record{Raw: []byte(line), Layout: layout}) && r.totalsOf(ctx, file, layout).Lines < len(lines)-i {
			return fetch.BadData(file.Location, optionError{fmt.Errorf(
				"--trailer %d would drop %.80q, which reads as a record: if it is one, give --trailer none; if not, vouch for the file with --expect-count or --expect-sum",
				layout.Trailer, line)})
		}
	}
	return nil
}

func (r *reading) readsAsRecord(record *codec.Record) bool {
	values := fields.NewReader(r.settings.Reading)
	if values.Read(record) != nil || detect.LabelsTotals(values.All) {
		return false
	}
	if r.job.Transport == nil {
		return true
	}
	caller, err := r.job.Transport.Caller(&transport.Work{Settings: r.settings})
	return err != nil || handler.Guard(func() error { return caller.Add(record, "") }) == nil
}

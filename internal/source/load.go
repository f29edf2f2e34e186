package source

import (
	"context"
	"hash/crc32"
	"slices"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/scan"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/source/fetch"
	"github.com/slicelane/slicelane/internal/source/spool"
	"github.com/slicelane/slicelane/internal/state"
)

// Load returns a cut's records, with one ranged read. scratch is the batch's folder.
func Load(
	ctx context.Context, objects backend.Objects, b *state.Batch, scratch string, cut state.Cut,
) ([]codec.Record, error) {
	object := b.Input
	if cut.Spool != "" {
		object = backend.Object{Location: scratch + cut.Spool, Size: cut.To}
	}
	data, err := fetch.Range(ctx, objects, object, cut.From, cut.To, nil)
	if err != nil {
		return nil, err
	}
	if cut.Spool != "" {
		records, err := spool.Records(data, cut.Records)
		if err != nil {
			return nil, spool.Unreadable(object.Location, err)
		}
		for i := 0; spool.IsRelative(data) && i < len(records); i++ {
			records[i].Number = cut.First + int64(i)
			if b.Input.Location == "" {
				records[i].Line = records[i].Number
			}
		}
		return records, nil
	}
	if cut.CRC != [2]uint32{} && crc32.Update(cut.CRC[0], fetch.Castagnoli, data) != cut.CRC[1] {
		return nil, fetch.Replaced(object.Location)
	}
	// The slicer scanned these bytes, so a different result means different bytes.
	records, err := scan.Split(data, b.Layout, cut.Line, cut.First)
	if len(records) > cut.Records { // format 1 took this for an empty row
		records = slices.DeleteFunc(records, func(r codec.Record) bool { return string(r.Raw) == `""` })
		for i := range records {
			records[i].Number = cut.First + int64(i)
		}
	}
	if err != nil || len(records) != cut.Records {
		return nil, fault.Fatalf("%w: %s no longer has the %d records that began on line %d; run it again as a new batch",
			fault.ErrChanged, object.Location, cut.Records, cut.Line)
	}
	return records, nil
}

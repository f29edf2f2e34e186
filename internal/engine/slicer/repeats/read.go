package repeats

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/parallel"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/source/pin"
	"github.com/slicelane/slicelane/internal/state"
)

// slicesAtOnce bounds those that are being read.
const slicesAtOnce = 8

// mark is a record's digests. home is that of its file, if --once knows it by that.
type mark struct {
	ids.Digests
	home uint32
}

// anyHome is that of a record which has brought its ID along from another file.
const anyHome = 1

// sameID reports whether --once knows two equal records for one, and so skips the second.
func sameID(home, other uint32) bool {
	return home != 0 && other != 0 && (home == other || home == anyHome || other == anyHome)
}

// reading is what one slice gives.
type reading struct {
	sampled []state.SampledSlice
	files   []state.SampledFile
	// all has each record's mark, if there are samples to compare those with.
	all []mark
}

// read returns the sample of some slices, and looks for the earlier samples' records among theirs. It reads no slice that it need not.
func (c *Check) read(ctx context.Context, s Stretch) (*state.Sample, error) {
	b := s.Batch
	compares := len(c.earlier.samples) > 0
	// A single file that comes again shows in its sample. One of a folder's may not.
	sumsFiles := (compares || pin.IsListing(b.Input)) && b.Input.Location != "" && !b.Settings.Regroup
	wanted := func(yield func(*state.Slice, error) bool) {
		for _, slice := range s.Slices {
			if slice.First <= state.CheckedRecords && (compares || sumsFiles || state.IsSampled(slice.N)) && !yield(slice, nil) {
				return
			}
		}
	}
	found := &state.Sample{}
	for one, err := range parallel.InOrder(wanted, slicesAtOnce, func(slice *state.Slice) (one reading, _ error) {
		records, err := source.Load(ctx, c.files.Objects, b, c.files.ScratchOf(b.Instance), slice.Cut)
		if err != nil {
			return one, err
		}
		m := marker{b, ids.NewDigester(b, c.takes)}
		if state.IsSampled(slice.N) {
			one.sampled = append(one.sampled, m.sampleOf(slice, records))
		}
		if sumsFiles {
			one.files = m.filesOf(slice.N, records)
		}
		if compares {
			one.all = m.marksOf(records, 1)
		}
		return one, nil
	}) {
		if err != nil {
			return nil, err
		}
		found.Slices = append(found.Slices, one.sampled...)
		found.Files = append(found.Files, one.files...)
		for _, m := range one.all {
			c.earlier.meet(m)
		}
	}
	found.Files = state.WholeFiles(found.Files)
	return found, nil
}

// marker marks the records of one of a batch's slices.
type marker struct {
	batch    *state.Batch
	digester *ids.Digester
}

func (m marker) marksOf(records []codec.Record, gap int) []mark {
	marks := make([]mark, 0, len(records)/gap+1)
	for i := 0; i < len(records); i += gap {
		marks = append(marks, m.markOf(&records[i]))
	}
	return marks
}

func (m marker) markOf(r *codec.Record) mark {
	own := mark{Digests: m.digester.Digest(r)}
	if m.batch.Settings.KnownByPlace() && m.digester.BringsID() {
		own.home = anyHome
	} else if m.batch.Settings.KnownByPlace() {
		own.home = uint32(xxhash.Sum64String(r.Layout.Digest))
	}
	return own
}

func (m marker) sampleOf(slice *state.Slice, records []codec.Record) state.SampledSlice {
	s := state.SampledSlice{N: slice.N, Last: slice.First + int64(slice.Records) - 1, Gap: state.SampleGap(slice.Cut)}
	for _, one := range m.marksOf(records, s.Gap) {
		s.Digests = binary.LittleEndian.AppendUint64(s.Digests, one.All)
		s.Taken = binary.LittleEndian.AppendUint64(s.Taken, one.Taken)
		if m.batch.Settings.KnownByPlace() {
			s.Homes = binary.LittleEndian.AppendUint32(s.Homes, one.home)
		}
	}
	if bytes.Equal(s.Taken, s.Digests) {
		s.Taken = nil
	}
	return s
}

// filesOf goes by the records' bytes, which costs far less than their values.
func (m marker) filesOf(slice int, records []codec.Record) (files []state.SampledFile) {
	for i := range records {
		r := &records[i]
		if i == 0 || r.File != records[i-1].File {
			files = append(files, state.SampledFile{Name: xxhash.Sum64String(r.File), Home: m.markOf(r).home, Slice: slice, Index: i})
		}
		last := &files[len(files)-1]
		last.Sum += xxhash.Sum64(r.Raw)
		last.Records++
	}
	return files
}

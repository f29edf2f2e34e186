package repeats

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/state"
)

// fewMatches is how many sampled records must be met before they are taken to stand for others.
const fewMatches = 3

// judge returns the earlier batch that has most in common with this one, if that is a whole file,
// over half of what the earlier one has done, or over half of this batch or of its next lot.
func (c *Check) judge(ctx context.Context, s Stretch, newFiles []state.SampledFile) (worst *state.Repeat, _ error) {
	e, b := c.earlier, s.Batch
	defer clear(e.lately)
	e.meetSample(c.own)
	files := state.WholeFiles(slices.Concat(slices.DeleteFunc(slices.Clone(c.own.Files), func(f state.SampledFile) bool {
		return f.Slice >= b.Slicer.Written.Slices
	}), newFiles))
	if !s.Last && len(files) > 0 {
		files = files[:len(files)-1] // it may go on
	}
	files = slices.DeleteFunc(files, func(f state.SampledFile) bool { return e.excusedFiles[f.Sum] })
	records := b.Slicer.Written.Records
	for _, slice := range s.Slices {
		records += int64(slice.Records)
	}
	own, lot := float64(min(records, state.CheckedRecords)), float64(records-b.Slicer.Released.Records)

	var overtaken []*state.Batch
	repeats, distinct := false, map[uint64]bool{}
	for _, sample := range e.samples {
		met, sameFiles := state.Union(e.met[sample.Instance], c.own.Met[sample.Instance]), sameFiles(files, sample)
		if len(met)+len(sameFiles) == 0 {
			continue
		}
		o, err := c.overlapWith(ctx, sample, met, sameFiles, distinct)
		if err != nil {
			return nil, err
		}
		if (2*o.commonLeft > min(own, o.left) || o.hasFileLeft) && !o.batch.Settings.Reuse {
			overtaken = append(overtaken, o.batch)
		}
		if o.Records == 0 {
			continue
		}
		isRepeat := o.hasFile || 2*o.common > min(own, o.done) || 2*o.inLot > lot
		if worst == nil || isRepeat && !repeats || isRepeat == repeats && o.Records > worst.Records {
			o.Records = min(o.Records, records)
			o.Edited = o.batch.Input.Location == b.Input.Location && o.batch.Input.Version != b.Input.Version
			worst = &o.Repeat
		}
		repeats = repeats || isRepeat
	}
	repeats = repeats || 2*float64(len(distinct)) > own // several batches may each have done a part
	if repeats && !b.Again {
		return worst, nil
	}
	return nil, c.overtake(ctx, overtaken, b)
}

// overtake sees to it that batches which have failed or are paused ask before they go on.
func (c *Check) overtake(ctx context.Context, batches []*state.Batch, by *state.Batch) error {
	for _, b := range batches {
		_, err := c.files.Store.UpdateBatch(ctx, b, func(b *state.Batch) error { return state.NoteOvertaken(b, by.ID) })
		if fault.Acknowledge(err) != nil {
			return err
		}
	}
	return nil
}

// meetSample stands in for the records that were read before a sample was loaded.
func (e *earlier) meetSample(own *state.Sample) {
	if len(e.unmet) == 0 {
		return
	}
	for _, r := range own.Records() {
		e.meet(mark{ids.Digests{All: r.Digest, Taken: r.Taken}, r.Home})
	}
}

// sameFiles returns those of an earlier sample that are among some others, and that --once would not skip.
func sameFiles(own []state.SampledFile, earlier *state.Sample) []state.SampledFile {
	if len(earlier.Files) == 0 {
		return nil
	}
	homes := make(map[uint64]uint32, len(own))
	for _, f := range own {
		homes[f.Sum] = f.Home
	}
	return slices.DeleteFunc(state.WholeFiles(earlier.Files), func(f state.SampledFile) bool {
		home, same := homes[f.Sum]
		return !same || sameID(home, f.Home)
	})
}

// overlap is what an earlier batch has done of this one's records.
type overlap struct {
	state.Repeat
	// done estimates all that it has done, common those among this batch's, and inLot those among its next lot.
	done, common, inLot  float64
	hasFile, hasFileLeft bool
	// left estimates the records that it would call if it went on, and commonLeft those among this batch's.
	left, commonLeft float64
	batch            *state.Batch
}

// overlapWith also adds the digests of the common records to distinct.
func (c *Check) overlapWith(
	ctx context.Context, sample *state.Sample, met []byte, files []state.SampledFile, distinct map[uint64]bool,
) (o overlap, _ error) {
	b, err := c.files.Store.Batch(ctx, sample.Batch)
	if errors.Is(err, fault.ErrNoBatch) || err == nil && b.Instance != sample.Instance {
		return o, nil
	} else if err != nil {
		return o, err
	}
	o.Repeat = state.Repeat{Batch: b.Root(), State: b.State, Exact: true, Once: b.Settings.Once, ID: b.Settings.ID, Reuse: b.Settings.Reuse}
	o.batch = b
	past := past{files: c.files, batch: b}
	matches, matchesInLot := 0, 0
	for n, r := range sample.Records() {
		is, err := past.of(ctx, r.Slice, r.Index)
		if err != nil {
			return o, err
		}
		isMet := has(met, n) && !has(c.earlier.excused[sample.Instance], n)
		if is == left {
			o.left += r.Weight
		}
		if is == left && isMet {
			o.commonLeft += r.Weight
		}
		if !is.counts() {
			continue
		}
		o.done += r.Weight
		o.Exact = o.Exact && r.Weight == 1
		if !isMet {
			continue
		}
		matches++
		o.common += r.Weight
		o.Coming = o.Coming || is == coming
		distinct[r.Digest] = true
		if c.earlier.lately[place{sample.Instance, n}] {
			matchesInLot++
			o.inLot += float64(r.Gap)
		}
	}
	if matches < fewMatches {
		o.common = float64(matches)
	}
	if matchesInLot < fewMatches {
		o.inLot = float64(matchesInLot)
	}
	var inFiles int64
	for _, f := range files {
		is, err := past.of(ctx, f.Slice, f.Index)
		if err != nil {
			return o, err
		}
		o.hasFileLeft = o.hasFileLeft || is == left
		if is.counts() {
			o.hasFile = true
			inFiles += f.Records
		}
	}
	o.Records = int64(math.Round(o.common))
	if o.hasFile && !o.Exact {
		o.Records = max(o.Records, inFiles)
	}
	return o, nil
}

package state

import (
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/phrase"
)

// The check for repeats. Each batch stores digests of some of its records, and of its files. A later
// batch of the job looks for those among all of its own. So the first costs next to nothing.

// Sample is what a batch stores for that. Only its slicer writes it.
type Sample struct {
	Stored
	Batch    string     `json:"batch"`
	Job      string     `json:"job"`
	Instance string     `json:"instance"`
	Created  clock.Time `json:"created"`
	Epoch    int        `json:"epoch"`
	Purpose

	Slices []SampledSlice `json:"slices,omitempty"`
	Files  []SampledFile  `json:"files,omitempty"`
	// Met has, by instance, a bit for each record of an earlier sample that is among this batch's.
	Met map[string][]byte `json:"met,omitempty"`
}

// Purpose is what decides whether a batch that has another's records is doing the same work again.
type Purpose struct {
	// These are digests.
	Key     string            `json:"key,omitempty"`
	Command string            `json:"command,omitempty"`
	Params  map[string]string `json:"params,omitempty"`
	// IDs says what --once knows the records by, or is empty if that is not their values.
	IDs   string `json:"ids,omitempty"`
	Again bool   `json:"again,omitempty"`
}

// MayRepeat reports whether a batch must be checked against an earlier one. A new key or another parameter makes it other work.
func (p Purpose) MayRepeat(earlier Purpose) bool {
	for name, value := range p.Params {
		if was, known := earlier.Params[name]; known && was != value { // one that the job has only gained says nothing
			return false
		}
	}
	return p.Command == earlier.Command && (p.Key == "" || p.Key == earlier.Key) && !p.Remembers(earlier)
}

// Remembers reports whether --once skips each record that the earlier batch has done.
func (p Purpose) Remembers(earlier Purpose) bool { return p.IDs != "" && p.IDs == earlier.IDs }

// SampledSlice has every Gap-th record of a slice, from its first. It stands for all records since the sampled slice before.
type SampledSlice struct {
	N    int   `json:"n"`
	Last int64 `json:"last"`
	Gap  int   `json:"gap"`
	// Digests has eight bytes for each. If --once knows them by their files, Homes has four for each.
	// If the job does not read all columns, Taken has eight more, for those that it reads.
	Digests []byte `json:"digests"`
	Taken   []byte `json:"taken,omitempty"`
	Homes   []byte `json:"homes,omitempty"`
}

// SampledFile is consecutive records of one file: all of them, unless another follows with its Name.
type SampledFile struct {
	// Name is a digest, and Sum that of its records' digests.
	Name    uint64 `json:"name"`
	Sum     uint64 `json:"sum"`
	Records int64  `json:"records"`
	Home    uint32 `json:"home,omitempty"`
	// Slice and Index are where its first record is.
	Slice int `json:"slice"`
	Index int `json:"index"`
}

// The limits of the check, which keep a sample within one item and a slicer's work within seconds.
const (
	// CheckedRecords is how many of a batch's first records are sampled and compared.
	CheckedRecords = 10_000_000
	sampledFiles   = 1000
	metSamples     = 50
)

// IsSampled reports whether a slice is: each of the first 16, and then ever fewer. A thousand slices have 77 that are.
func IsSampled(slice int) bool {
	n := 0
	for n < slice {
		n += 1 + n/16
	}
	return n == slice
}

// SampleGap returns the Gap of a slice that is sampled. The first records are sampled densely, so that a small batch is judged exactly.
func SampleGap(c Cut) int {
	const usual = 32
	gap, most := 1+int(c.First/512), 1024
	if gap >= usual {
		gap, most = usual, usual
	}
	return max(gap, (c.Records+most-1)/most)
}

// Extend adds what a slicer has found from one slice on, in place of what an earlier slicer had.
func Extend(s *Sample, more *Sample, from int) error {
	if s.Epoch > more.Epoch {
		return fault.ErrSuperseded
	}
	s.Slices = append(slices.DeleteFunc(slices.Clone(s.Slices), func(x SampledSlice) bool { return x.N >= from }), more.Slices...)
	s.Files = append(slices.DeleteFunc(slices.Clone(s.Files), func(x SampledFile) bool { return x.Slice >= from }), more.Files...)
	s.Files = s.Files[:min(len(s.Files), sampledFiles)]
	s.Epoch, s.Purpose, s.Met = more.Epoch, more.Purpose, maps.Collect(maps.All(s.Met))
	for _, instance := range slices.Sorted(maps.Keys(more.Met)) {
		if s.Met[instance] != nil || len(s.Met) < metSamples {
			s.Met[instance] = Union(s.Met[instance], more.Met[instance])
		}
	}
	return nil
}

// Union returns a new set with the bits of both.
func Union(a, b []byte) []byte {
	sum := make([]byte, max(len(a), len(b)))
	copy(sum, a)
	for i := range b {
		sum[i] |= b[i]
	}
	return sum
}

// SampledRecord is one of a sample's.
type SampledRecord struct {
	Digest, Taken uint64
	Home          uint32
	Slice, Index  int
	// Weight is how many of the batch's records it stands for, and Gap how many of its slice's.
	Weight float64
	Gap    int
}

// Records yields them with their numbers in the sample.
func (s *Sample) Records() iter.Seq2[int, SampledRecord] {
	return func(yield func(int, SampledRecord) bool) {
		n, last := 0, int64(0)
		for _, slice := range s.Slices {
			count := len(slice.Digests) / 8
			for i := range count {
				r := SampledRecord{Slice: slice.N, Index: i * slice.Gap, Weight: float64(slice.Last-last) / float64(count), Gap: slice.Gap}
				r.Digest = binary.LittleEndian.Uint64(slice.Digests[i*8:])
				r.Taken = r.Digest
				if len(slice.Taken) == 8*count {
					r.Taken = binary.LittleEndian.Uint64(slice.Taken[i*8:])
				}
				if len(slice.Homes) == 4*count {
					r.Home = binary.LittleEndian.Uint32(slice.Homes[i*4:])
				}
				if !yield(n, r) {
					return
				}
				n++
			}
			last = slice.Last
		}
	}
}

// WholeFiles joins the pieces of each file.
func WholeFiles(pieces []SampledFile) (files []SampledFile) {
	for _, piece := range pieces {
		if n := len(files); n > 0 && files[n-1].Name == piece.Name {
			files[n-1].Sum += piece.Sum
			files[n-1].Records += piece.Records
		} else {
			files = append(files, piece)
		}
	}
	return files
}

// Repeat is the records that a batch has in common with an earlier one.
type Repeat struct {
	Batch string `json:"batch"`
	State State  `json:"state"`
	// Records is their number, which is an estimate unless Exact.
	Records int64 `json:"records"`
	Exact   bool  `json:"exact,omitempty"`
	// Coming says that some of them are not done yet, and that it is running.
	Coming bool `json:"coming,omitempty"`
	// Edited says that its input has been replaced by this batch's.
	Edited bool `json:"edited,omitempty"`
	// Later says that it is in fact the later of the two, and that this one has been resumed or retried.
	Later bool `json:"later,omitempty"`
	// Once, ID and Reuse are its settings, which another batch would need to pass over what it has done.
	Once  bool     `json:"once,omitempty"`
	ID    []string `json:"id,omitempty"`
	Reuse bool     `json:"reuse,omitempty"`
}

func (r *Repeat) describe() string {
	did, about := "has already done", "about "
	if r.Coming {
		did = "is doing"
	}
	if r.Exact {
		about = ""
	}
	return fmt.Sprintf("batch %s %s %s%s of this input", r.Batch, did, about, phrase.Plural(r.Records, "record"))
}

// NoteRepeat stores what a flow's first step has found for a later one.
func NoteRepeat(b *Batch, r Repeat) error {
	if b.Step.Repeat != nil {
		return fault.ErrNoChange
	}
	b.Step.Repeat = &r
	return nil
}

// IsSampled reports whether the batch stores a sample: its job is not harmless, or it scouts for a step that is not.
func (b *Batch) IsSampled() bool { return b.KeepsParts || b.Step.Scouts != "" }

// AskAboutRepeat pauses a batch whose slicer has found that its next lot would repeat another's work.
func AskAboutRepeat(b *Batch, r Repeat) error {
	if !b.Active() {
		return fault.ErrSuperseded
	}
	reason := r.describe()
	switch {
	case b.Settings.Once && !r.Once:
		reason += " without --once, which therefore cannot skip them"
	case b.Settings.KnownByPlace():
		reason += "; without --id, --once takes all records of a file that has changed for new ones"
	case b.Settings.Once:
		reason += " under other IDs, so --once cannot skip them"
	}
	b.State, b.Throttle.Question = Paused, Question{Reason: reason, Repeat: &r}
	return nil
}

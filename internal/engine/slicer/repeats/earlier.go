package repeats

import (
	"context"
	"slices"

	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/store"
)

// A batch is checked against the job's latest ones, as far as either limit allows. They are read a page at a time.
const (
	checkedBatches, checkedSamples = 1000, 500_000
	page                           = 20
)

// earlier holds the samples that a batch is checked against.
type earlier struct {
	store *store.Store
	batch *state.Batch

	samples []*state.Sample
	// unmet holds their records that are not known to be among the batch's, by digest. size counts all that it has had.
	unmet map[uint64][]sampled
	size  int
	// met is as in a state.Sample. lately holds those that have been met since the last release.
	met    map[string][]byte
	lately map[place]bool
	// excused is like met, for the records that are no repeat after all. excusedFiles holds sums.
	excused      map[string][]byte
	excusedFiles map[uint64]bool
}

// place is a record's in a sample.
type place struct {
	instance string
	n        int
}

type sampled struct {
	place
	home uint32
}

func newEarlier(s *store.Store, b *state.Batch) *earlier {
	return &earlier{
		store: s, batch: b, unmet: map[uint64][]sampled{}, met: map[string][]byte{}, lately: map[place]bool{},
		excused: map[string][]byte{}, excusedFiles: map[uint64]bool{},
	}
}

// load takes in the latest samples, as far as the limits allow.
func (e *earlier) load(ctx context.Context) (err error) {
	var last *state.Sample
	for batches := 0; batches < checkedBatches && e.size < checkedSamples; batches += page {
		if last, err = e.loadPage(ctx, last); last == nil || err != nil {
			break
		}
	}
	return err
}

// loadPage takes in those of the next samples that are new, or have grown. It returns the last, if more may follow.
func (e *earlier) loadPage(ctx context.Context, after *state.Sample) (*state.Sample, error) {
	if !isChecked(e.batch) {
		return nil, nil
	}
	own := purposeOf(e.batch)
	some, err := e.store.Samples(ctx, e.batch.Job, after, page)
	for _, s := range some {
		switch {
		case s.Instance == e.batch.Instance:
		case s.Again && own.Remembers(s.Purpose):
			e.excuse(s)
		case own.MayRepeat(s.Purpose):
			e.add(s)
		}
	}
	if len(some) < page {
		return nil, err
	}
	return some[page-1], nil
}

// excuse takes a batch that has done older ones' records again under the same --once, which now remembers those.
func (e *earlier) excuse(s *state.Sample) {
	for instance, met := range s.Met {
		e.excused[instance] = state.Union(e.excused[instance], met)
	}
	for _, file := range state.WholeFiles(s.Files) {
		e.excusedFiles[file.Sum] = true
	}
}

func has(bits []byte, n int) bool { return n/8 < len(bits) && bits[n/8]&(1<<(n%8)) != 0 }

func (e *earlier) add(s *state.Sample) {
	i := slices.IndexFunc(e.samples, func(known *state.Sample) bool { return known.Instance == s.Instance })
	switch {
	case i < 0:
		e.samples = append(e.samples, s)
	case e.samples[i].Version == s.Version:
		return
	default:
		e.samples[i] = s
	}
	for n, r := range s.Records() {
		for _, digest := range slices.Compact([]uint64{r.Digest, r.Taken}) {
			e.unmet[digest] = append(e.unmet[digest], sampled{place{s.Instance, n}, r.Home})
		}
		e.size++
	}
}

// meet takes one of the batch's records. One that --once will skip repeats nothing.
func (e *earlier) meet(m mark) {
	e.meetDigest(m.All, m.home)
	if m.Taken != m.All {
		e.meetDigest(m.Taken, m.home)
	}
}

func (e *earlier) meetDigest(digest uint64, home uint32) {
	equal := e.unmet[digest]
	if equal == nil || slices.ContainsFunc(equal, func(s sampled) bool { return sameID(s.home, home) }) {
		return
	}
	delete(e.unmet, digest)
	for _, s := range equal {
		bits := e.met[s.instance]
		bits = append(bits, make([]byte, max(s.n/8+1-len(bits), 0))...)
		bits[s.n/8] |= 1 << (s.n % 8)
		e.met[s.instance], e.lately[s.place] = bits, true
	}
}

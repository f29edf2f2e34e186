package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
)

const (
	// fanIn is the number of runs merged at once. A merge holds a block of each.
	fanIn = 8
	// entryBytes is about what an entry takes in memory, beside its key and raw bytes.
	entryBytes = 112
	// columnBytes is the same for a column of a layout.
	columnBytes = 32
)

// sortState is a sort as a cursor holds it. Whenever fanIn runs have the same
// level they are merged into one of the next, so the number of runs, and the
// number of times that an entry is written, grow with the logarithm of the spills.
type sortState struct {
	Runs  []leveled `json:"runs,omitempty"`
	Merge *merge    `json:"merge,omitempty"`
}

type leveled struct {
	Level int `json:"level,omitempty"`
	Run   run `json:"run"`
}

// merge is an unfinished merge. Out holds what lies before At in each of In.
type merge struct {
	In  []leveled `json:"in"`
	At  []spot    `json:"at"`
	Out run       `json:"out,omitempty"`
}

// sorter is an external sort by key, then record number. Its state changes only
// after a write has succeeded, so it can be saved at any time after a spill.
type sorter struct {
	sortState
	scratch *scratch
	sizes   sizes
	// clash, if set, makes two entries with one key an error.
	clash func(first, second *entry) error

	held      []*entry
	heldBytes int
	// Entries and their bytes are taken from small chunks, so that growing copies neither.
	slots []entry
	arena []byte
	heads []*head
	block blockWriter
}

// head is the first entry of a run that a merge has not written.
type head struct {
	entry
	reader runReader
	at     spot
	ended  bool
}

func compareEntries(a, b *entry) int {
	if order := bytes.Compare(a.key, b.key); order != 0 {
		return order
	}
	return cmp.Compare(a.Number, b.Number)
}

// add holds a copy of e.
func (s *sorter) add(e entry) {
	size := len(e.key) + len(e.Raw)
	if size > cap(s.arena)-len(s.arena) {
		s.arena = make([]byte, 0, max(size, min(s.heldBytes, 1<<20)))
	}
	start := len(s.arena)
	s.arena = append(append(s.arena, e.key...), e.Raw...)
	e.key, e.Raw = s.arena[start:start+len(e.key)], s.arena[start+len(e.key):]
	if last := len(s.held) - 1; e.Layout != nil && (last < 0 || s.held[last].Layout != e.Layout) {
		s.heldBytes += len(e.Layout.Columns) * columnBytes // each of many small files has its own
	}
	if len(s.slots) == cap(s.slots) {
		s.slots = make([]entry, 0, min(len(s.held)+1, 1<<10))
	}
	s.slots = append(s.slots, e)
	s.held = append(s.held, &s.slots[len(s.slots)-1])
	s.heldBytes += size + entryBytes
}

func (s *sorter) full() bool { return s.heldBytes >= s.sizes.sort }

// spill writes the entries held in memory as a run.
func (s *sorter) spill(ctx context.Context) error {
	if len(s.held) == 0 {
		return nil
	}
	slices.SortFunc(s.held, compareEntries)
	var out run
	block := s.block.reset()
	for i, e := range s.held {
		if i > 0 && s.clash != nil && bytes.Equal(s.held[i-1].key, e.key) {
			return s.clash(s.held[i-1], e)
		}
		err := block.add(e)
		if err == nil && (block.size() >= s.sizes.block || i == len(s.held)-1) {
			out, err = s.scratch.extend(ctx, out, block)
		}
		if err != nil {
			return err
		}
	}
	s.Runs = append(s.Runs, leveled{Run: out})
	clear(s.held)
	s.held, s.heldBytes, s.slots, s.arena = s.held[:0], 0, nil, nil
	return nil
}

// tidy spills if memory is full and makes the merges that are due. It returns
// ErrBusy after each block of a long merge.
func (s *sorter) tidy(ctx context.Context) error {
	if s.full() {
		if err := s.spill(ctx); err != nil {
			return err
		}
	}
	return s.mergeWhile(ctx, func(n int) bool { return n >= fanIn && s.Runs[n-fanIn].Level == s.Runs[n-1].Level })
}

// finish returns all the entries as one sorted run, or ErrBusy on the way there.
func (s *sorter) finish(ctx context.Context) (run, error) {
	if err := s.spill(ctx); err != nil {
		return nil, err
	}
	s.held = nil
	if err := s.mergeWhile(ctx, func(n int) bool { return n > 1 }); err != nil || len(s.Runs) == 0 {
		return nil, err
	}
	return s.Runs[0].Run, nil
}

// mergeWhile merges the latest runs for as long as due says so of their number.
func (s *sorter) mergeWhile(ctx context.Context, due func(runs int) bool) error {
	for s.Merge != nil || due(len(s.Runs)) {
		if s.Merge == nil {
			keep := max(len(s.Runs)-fanIn, 0)
			s.Merge = &merge{In: slices.Clone(s.Runs[keep:]), At: make([]spot, len(s.Runs)-keep)}
			s.Runs = s.Runs[:keep]
		}
		if err := s.mergeBlock(ctx); err != nil {
			return err
		}
		if s.least() != nil {
			return ErrBusy
		}
		s.Runs = append(s.Runs, leveled{Level: s.Merge.In[0].Level + 1, Run: s.Merge.Out})
		s.Merge, s.heads = nil, nil
	}
	return nil
}

// mergeBlock writes the next block of the merge.
func (s *sorter) mergeBlock(ctx context.Context) error {
	for i := len(s.heads); i < len(s.Merge.In); i++ {
		s.heads = append(s.heads, &head{reader: runReader{scratch: s.scratch, run: s.Merge.In[i].Run, at: s.Merge.At[i]}})
		if err := s.heads[i].advance(ctx); err != nil {
			return err
		}
	}
	block := s.block.reset()
	for least := s.least(); least != nil && block.size() < s.sizes.block; least = s.least() {
		if err := s.unique(least); err != nil {
			return err
		}
		if err := block.add(&least.entry); err != nil {
			return err
		}
		if err := least.advance(ctx); err != nil {
			return err
		}
	}
	out, err := s.scratch.extend(ctx, s.Merge.Out, block)
	if err != nil {
		return err
	}
	s.Merge.Out = out
	for i, h := range s.heads {
		s.Merge.At[i] = h.at
	}
	return nil
}

func (s *sorter) least() (least *head) {
	for _, h := range s.heads {
		if !h.ended && (least == nil || compareEntries(&h.entry, &least.entry) < 0) {
			least = h
		}
	}
	return least
}

// unique looks for least's key in the other runs. Each run has passed this check by itself.
func (s *sorter) unique(least *head) error {
	if s.clash == nil {
		return nil
	}
	for _, h := range s.heads {
		if h != least && !h.ended && bytes.Equal(h.key, least.key) {
			return s.clash(&least.entry, &h.entry)
		}
	}
	return nil
}

func (h *head) advance(ctx context.Context) (err error) {
	h.at = h.reader.at
	if h.entry, err = h.reader.next(ctx); errors.Is(err, io.EOF) {
		h.ended = true
		return nil
	}
	return err
}

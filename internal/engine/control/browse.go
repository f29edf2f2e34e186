package control

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/state"
)

// Position is that of a record: its slice, and its index there.
type Position struct {
	Slice int `json:"slice"`
	Index int `json:"index"`
}

// RecordSearch asks for some of the records of a batch that is no flow.
type RecordSearch struct {
	// Show is the name of a selection, or empty for all.
	Show string
	// Words must all be in a record's text, outputs, reason, file, line or ID.
	Words []string
	From  Position
	// OneSlice keeps it to the slice that it starts in.
	OneSlice bool
	Limit    int
}

// RecordPage is the answer. It may be short of the limit although more match, since one search takes only so long.
type RecordPage struct {
	Records []Trace
	// Next is where to go on, or nil at the end. Searched counts the batch's records before that.
	Next     *Position
	Searched int64
	// NoInput and NoOutput say why some of those are missing.
	NoInput, NoOutput string
}

// searchTime is that after which a search begins no further slice.
const searchTime = time.Second

// selection picks records by what has become of them. count lets a search pass over a slice without reading its log.
type selection struct {
	count func(*state.Slice) int
	has   func(r *sliceRecords, i int) bool
}

func withOutcome(kind outcome.Kind) func(*sliceRecords, int) bool {
	return func(r *sliceRecords, i int) bool { return r.Outcome(i) == kind }
}

var selections = map[string]selection{
	"":          {func(s *state.Slice) int { return s.Records }, func(*sliceRecords, int) bool { return true }},
	Done:        {func(s *state.Slice) int { return s.Counts.Done - s.Counts.Skipped }, withOutcome(outcome.Done)},
	Skipped:     {func(s *state.Slice) int { return s.Counts.Skipped }, withOutcome(outcome.Skipped)},
	Rejected:    {func(s *state.Slice) int { return s.Counts.Rejected }, withOutcome(outcome.Rejected)},
	Unprocessed: {func(s *state.Slice) int { return s.Records - s.Counts.Handled() }, withOutcome(0)},
	"reused": {
		func(s *state.Slice) int { return s.Counts.Reused },
		func(r *sliceRecords, i int) bool { return r.Outcome(i) == outcome.Done && r.Reused(i) },
	},
	"waiting": {
		func(s *state.Slice) int { return s.Counts.Waiting },
		func(r *sliceRecords, i int) bool { return r.Outcome(i) == 0 && r.Token(i) != nil },
	},
	"doubt": {func(s *state.Slice) int { return s.Counts.InDoubt }, (*sliceRecords).InDoubt},
}

// browser holds one slice at a time.
type browser struct {
	RecordSearch
	selection
	sides *sidesReader
	page  RecordPage
	size  int
}

// SearchRecords returns records in the order of their slices, each with its text and its outputs.
func (c *Control) SearchRecords(ctx context.Context, b *state.Batch, search RecordSearch) (RecordPage, error) {
	selected, known := selections[search.Show]
	switch {
	case !known:
		return RecordPage{}, fault.Usagef("there is no outcome %q: give done, reused, skipped, rejected, unprocessed, waiting or doubt", search.Show)
	case b.IsFlow():
		return RecordPage{}, fault.Usagef("each step of flow %s has records of its own: name one", b.ID)
	case b.Logless:
		return RecordPage{}, fault.Usagef("batch %s ended under an earlier release, which kept no list of its records: download its output and rejects", b.ID)
	}
	w := &browser{RecordSearch: search, selection: selected, sides: c.newSidesReader(ctx, b)}
	defer w.sides.close()
	err := w.search(ctx, b)
	w.page.NoInput, w.page.NoOutput = w.sides.noInput, w.sides.noOutput
	return w.page, err
}

func (w *browser) search(ctx context.Context, b *state.Batch) error {
	c := w.sides.Control
	from, to := w.From.Slice, b.Slicer.Written.Slices
	if sink.NeedsOutput(b) { // a slice's place in the output follows from those before it
		from = 0
	}
	if w.OneSlice {
		to = min(to, w.From.Slice+1)
	}
	// The time starts after the first slice, as getting to that may take long by itself.
	var until clock.Time
	var before int64
	for s, err := range c.Store.Written(ctx, b.Instance, from, to) {
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return err
		}
		if until != 0 && c.Host.Clock() > until {
			w.stopAt(s, 0)
		} else if s.N >= w.From.Slice && w.count(s) > 0 {
			err = w.searchSlice(ctx, b, s, before)
		}
		if err != nil || w.page.Next != nil {
			return err
		}
		if until == 0 && s.N >= w.From.Slice {
			until = c.Host.Clock().Add(searchTime)
		}
		before += outputsIn(b, s)
	}
	return nil
}

func (w *browser) stopAt(s *state.Slice, index int) {
	w.page.Next, w.page.Searched = &Position{s.N, index}, s.First-1+int64(index)
}

func (w *browser) searchSlice(ctx context.Context, b *state.Batch, s *state.Slice, before int64) error {
	c := w.sides.Control
	r, err := c.recordsOf(ctx, b, s)
	if err != nil {
		return err
	}
	sides, err := w.sides.read(ctx, r, before)
	if err == nil {
		err = c.readReasons(ctx, r, sides)
	}
	if err != nil {
		return err
	}
	first := 0
	if s.N == w.From.Slice {
		first = w.From.Index
	}
	for i := first; i < s.Records; i++ {
		if !w.has(r, i) || !w.hasWords(r, i, &sides[i]) {
			continue
		}
		if len(w.page.Records) == w.Limit || w.size > pageBytes {
			w.stopAt(s, i)
			return nil
		}
		one, err := c.traceOf(ctx, r, i, &sides[i])
		if err != nil {
			return err
		}
		w.size += len(one.Raw) + len(one.Reason) + len(strings.Join(one.Outputs, ""))
		w.page.Records = append(w.page.Records, one)
	}
	return nil
}

func (w *browser) hasWords(r *sliceRecords, i int, s *side) bool {
	if len(w.Words) == 0 {
		return true
	}
	p, reason := r.place(i), s.reason
	if r.Outcome(i) == 0 {
		reason = r.whyUnprocessed(i)
	}
	return HasWords(w.Words, append(slices.Clip(s.outputs), string(s.input.Raw), reason, p.File, p.ID, "line "+strconv.FormatInt(p.Line, 10))...)
}

// readReasons adds those of a slice's rejects, and their text if the input has not given that.
func (c *Control) readReasons(ctx context.Context, r *sliceRecords, sides []side) error {
	if r.Counts.Rejected == 0 {
		return nil
	}
	rejected := map[int64]*side{}
	for i := range sides {
		if r.Outcome(i) == outcome.Rejected {
			rejected[r.place(i).Number] = &sides[i]
		}
	}
	lines := c.Files.ResultsOf(ctx, r.batch, r.slice, outcome.Rejected)
	if sink.NeedsOutput(r.batch) { // its parts are gone
		lines = c.Files.RejectLines(ctx, r.batch)
	}
	for line, err := range sink.EachLine(lines) {
		var reject codec.Reject
		if err == nil {
			err = json.Unmarshal(line, &reject)
		}
		if err != nil || len(rejected) == 0 {
			return err
		}
		s := rejected[reject.Record]
		if s == nil {
			continue
		}
		s.reason = reject.Error
		if s.input.Layout == nil {
			s.input = codec.Record{Raw: []byte(reject.Raw), Layout: cmp.Or(reject.Layout, r.batch.Layout)}
		}
		delete(rejected, reject.Record)
	}
	return nil
}

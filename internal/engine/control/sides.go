package control

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/outfile"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/source/pin"
	"github.com/slicelane/slicelane/internal/state"
)

// The log has neither a record's text nor, once it is compacted, its outputs. This file finds both, wherever they still are.

// keptOutputs bounds those that are kept of one record.
const keptOutputs = 20

// How outputs belong to a record, if the job has not said which record each is for.
const (
	// ByPosition is one of a call's outputs, which were as many as its records.
	ByPosition = "position"
	// ByCall is all the outputs of a call, which a list shows with its first record.
	ByCall = "call"
	// Unpaired is a record of an earlier release, whose outputs cannot be told from the others.
	Unpaired = "unknown"
)

// side is what has gone into one record's call, and what has come of it.
type side struct {
	// input has no layout if it is not known.
	input codec.Record
	// outputs holds the first few, and count says how many there are.
	outputs []string
	count   int
	paired  string
	// call is the side that has the outputs of its call, if they are paired ByCall.
	call   *side
	reason string
}

// sidesReader reads those of one batch. It is quickest if it is asked for the slices in their order.
type sidesReader struct {
	*Control
	batch *state.Batch
	// inputs and outputs stand in for slices that no longer have their own.
	inputs, outputs *cursor
	// noInput and noOutput say why those could not be read.
	noInput, noOutput string
}

func (c *Control) newSidesReader(ctx context.Context, b *state.Batch) *sidesReader {
	s := &sidesReader{Control: c, batch: b}
	s.inputs = &cursor{read: func(wanted *int64) iter.Seq2[codec.Record, error] { return c.inputsOf(ctx, b, wanted) }}
	s.outputs = &cursor{read: func(wanted *int64) iter.Seq2[codec.Record, error] { return c.outputsOf(ctx, b, wanted) }}
	return s
}

func (s *sidesReader) close() {
	s.inputs.close()
	s.outputs.close()
}

// read returns a side for each of a slice's records. before is the number of outputs that the earlier slices have given.
func (s *sidesReader) read(ctx context.Context, r *sliceRecords, before int64) ([]side, error) {
	sides := make([]side, r.slice.Records)
	err := s.readInputs(ctx, r, sides)
	if isOutOfReach(err) {
		s.noInput, err = err.Error(), nil
	}
	if err != nil {
		return nil, err
	}
	err = s.readOutputs(ctx, r, before, sides)
	if isOutOfReach(err) {
		s.noOutput, err = err.Error(), nil
	}
	return sides, err
}

var errOutOfReach = errors.New("it is not as the batch left it")

// isOutOfReach reports an error after which the rest can still be shown.
func isOutOfReach(err error) bool {
	return isLost(err) || errors.Is(err, fault.ErrDenied) || errors.Is(err, errOutOfReach)
}

func (s *sidesReader) readInputs(ctx context.Context, r *sliceRecords, sides []side) error {
	if err := r.load(ctx, s.Files); err != nil {
		return err
	}
	if r.loaded != nil {
		for i := range r.loaded {
			sides[i].input = r.loaded[i]
		}
		return nil
	}
	if r.slice.Spool == "" || s.noInput != "" || s.batch.Input.Location == "" && s.batch.Step.Before == "" {
		s.noInput = cmp.Or(s.noInput, "the batch's input has changed or is gone")
		return nil
	}
	order := make([]int, len(sides)) // --regroup takes records out of the input's order
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(r.place(a).Number, r.place(b).Number) })
	for _, i := range order {
		var err error
		sides[i].input, err = s.inputs.at(r.place(i).Number)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sidesReader) readOutputs(ctx context.Context, r *sliceRecords, before int64, sides []side) error {
	owners := ownersOf(r, sides)
	if len(owners) == 0 || s.noOutput != "" {
		return nil
	}
	keep := func(n int, line []byte) {
		if own := &sides[owners[n]]; len(own.outputs) < keptOutputs {
			own.outputs = append(own.outputs, string(bytes.TrimSpace(line)))
		}
	}
	if sink.NeedsOutput(s.batch) {
		for n := range owners {
			output, err := s.outputs.at(before + int64(n) + 1)
			if err != nil {
				return err
			}
			keep(n, output.Raw)
		}
		return nil
	}
	n := 0
	for line, err := range sink.EachLine(s.outputsAsLogged(ctx, r)) {
		if err != nil || n == len(owners) {
			return err
		}
		keep(n, line)
		n++
	}
	return nil
}

// outputsAsLogged yields just those that the log in hand has. A slice that runs may have added others among them since.
func (s *sidesReader) outputsAsLogged(ctx context.Context, r *sliceRecords) sink.Chunks {
	if r.slice.State == state.SliceDone {
		return s.Files.ResultsOf(ctx, s.batch, r.slice, outcome.Done)
	}
	return func(yield func([]byte, error) bool) {
		for e, err := range r.Results(ctx) {
			if (err != nil || e.Kind == outcome.Done) && !yield(e.Data, err) {
				return
			}
		}
	}
}

// ownersOf returns the record that each of a slice's outputs is shown with, and counts them in its side.
func ownersOf(r *sliceRecords, sides []side) (owners []int) {
	give := func(record, outputs int, paired string) {
		owners = append(owners, slices.Repeat([]int{record}, outputs)...)
		sides[record].count += outputs
		sides[record].paired = paired
	}
	doneIn := func(some outcome.Range) (done []int) {
		for i := some.From; i < some.To; i++ {
			if r.Outcome(i) == outcome.Done {
				done = append(done, i)
			}
		}
		return done
	}
	if r.batch.Values == "" {
		for _, i := range doneIn(outcome.Range{To: len(sides)}) {
			give(i, 0, Unpaired)
		}
		return nil
	}
	if copiesRecords(r.batch) {
		for _, i := range doneIn(outcome.Range{To: len(sides)}) {
			give(i, 1, "")
		}
		return owners
	}
	for _, y := range r.Yields() {
		done := doneIn(y.Range)
		switch {
		case y.Each:
			for i := y.From; i < y.To; i++ {
				give(i, y.Outputs, "")
			}
		case len(done) == y.Outputs:
			for _, i := range done {
				give(i, 1, ByPosition)
			}
		default:
			first := append(done, y.From)[0]
			for _, i := range done {
				sides[i].paired, sides[i].call = ByCall, &sides[first]
			}
			give(first, y.Outputs, ByCall)
		}
	}
	return owners
}

// copiesRecords reports a batch in which each record that is done is its own output, so that its log need not say so.
func copiesRecords(b *state.Batch) bool { return b.Values == state.ValuesOfInput && !b.InFlow() }

// outputsIn is the number that a slice has given.
func outputsIn(b *state.Batch, s *state.Slice) int64 {
	if copiesRecords(b) {
		return int64(s.Counts.Done - s.Counts.Skipped)
	}
	return int64(s.Counts.Outputs)
}

// inputsOf yields a batch's records from where it has read them: the step before, or its input.
func (c *Control) inputsOf(ctx context.Context, b *state.Batch, wanted *int64) iter.Seq2[codec.Record, error] {
	if b.Step.Before != "" {
		before, err := c.Store.Batch(ctx, b.Step.Before)
		if err != nil {
			return failing[codec.Record](err)
		}
		return c.outputsOf(ctx, before, wanted)
	}
	now, err := pin.Input(ctx, c.Files.Objects, &b.Settings)
	if isOtherInput(b, now, err) || err == nil && !pin.IsComplete(now) {
		err = fault.Usagef("the input cannot be read: %w", errOutOfReach)
	}
	if err != nil {
		return failing[codec.Record](err)
	}
	return source.Records(ctx, c.Files.Objects, &b.Settings)
}

var jsonLines = &codec.Layout{Format: codec.JSONLines}

// outputsOf yields a batch's outputs, numbered from 1. It may leave out those before the one that is wanted.
func (c *Control) outputsOf(ctx context.Context, b *state.Batch, wanted *int64) iter.Seq2[codec.Record, error] {
	return func(yield func(codec.Record, error) bool) {
		var n int64
		all := func(chunks sink.Chunks) bool {
			for line, err := range sink.EachLine(chunks) {
				n++
				if !yield(codec.Record{Raw: bytes.TrimSpace(line), Number: n, Layout: jsonLines}, err) {
					return false
				}
			}
			return true
		}
		if sink.NeedsOutput(b) {
			if c.CheckOutput(ctx, b) != nil {
				yield(codec.Record{}, fault.Usagef("the output cannot be read: %w", errOutOfReach))
				return
			}
			all(c.Files.Output(ctx, b))
			return
		}
		for s, err := range c.Slices(ctx, b, 0, b.Slicer.Released.Slices) {
			switch {
			case err != nil:
				yield(codec.Record{}, err)
				return
			case n+outputsIn(b, s) < *wanted:
				n += outputsIn(b, s)
			case !all(c.Files.ResultsOf(ctx, b, s, outcome.Done)):
				return
			}
		}
	}
}

func failing[T any](err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) { yield(*new(T), err) }
}

// cursor finds records by their number, in a sequence that can only be read from its start.
type cursor struct {
	read   func(wanted *int64) iter.Seq2[codec.Record, error]
	next   func() (codec.Record, error, bool)
	stop   func()
	wanted int64
}

// at returns the zero Record if there is no such one.
func (c *cursor) at(number int64) (codec.Record, error) {
	if c.next == nil || number <= c.wanted {
		c.close()
		c.next, c.stop = iter.Pull2(c.read(&c.wanted))
	}
	c.wanted = number
	for {
		record, err, more := c.next()
		if err != nil || !more || record.Number == number {
			return record, err
		}
	}
}

func (c *cursor) close() {
	if c.stop != nil {
		c.stop()
	}
}

// valuesOf returns a record as JSON, so that a row's cells have their columns' names.
func valuesOf(record codec.Record) string {
	return string(bytes.TrimSpace(outfile.AppendRecords(nil, record.Layout, []codec.Reject{{Raw: string(record.Raw)}})))
}

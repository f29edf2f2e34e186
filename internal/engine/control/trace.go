package control

import (
	"context"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/source/pin"
	"github.com/slicelane/slicelane/internal/state"
)

// Question names records: those on a line, of one file or of any, or else those with an ID.
type Question struct {
	Line int64
	File string
	// ID is a whole one, or the values that --id makes it from.
	ID string
}

// Trace is what has become of one record.
type Trace struct {
	// Step is set in a flow.
	Step string `json:"step,omitempty"`
	// Outputs holds the first few that have come of it, each cut short if it is long. MoreOutputs counts the others.
	Outputs     []string `json:"outputs,omitempty"`
	MoreOutputs int      `json:"more_outputs,omitempty"`
	// Paired is ByPosition, ByCall or Unpaired, if the job has not said which record its outputs are for.
	Paired string `json:"paired,omitempty"`
	File   string `json:"file,omitempty"`
	Line   int64  `json:"line,omitempty"`
	Record int64  `json:"record,omitempty"`
	ID     string `json:"id,omitempty"`
	// Outcome is done, skipped, rejected or unprocessed; absent, for an ID that only another batch has had; or unknown.
	Outcome string `json:"outcome"`
	// DoneBy is the batch in which the job has done it.
	DoneBy string `json:"done_by,omitempty"`
	// Reused says that it has the result of an equal record, which that batch has done.
	Reused bool `json:"reused,omitempty"`
	// Reason is why it was rejected, or what could not be found out. Raw is its text, and Values the same as JSON.
	Reason string `json:"reason,omitempty"`
	Raw    string `json:"raw,omitempty"`
	Values string `json:"-"`
	// Amounts has its values in the columns that the batch adds up, each with what divides that sum, as in "12.50 EUR".
	Amounts map[string]string `json:"amounts,omitempty"`
	// InDoubt says that a call for it may have been made that left no trace.
	InDoubt bool `json:"in_doubt,omitempty"`
	// At is when it got its outcome, within a second, and Code the version that gave that.
	At   time.Time `json:"at,omitzero"`
	Code string    `json:"code,omitempty"`
	// Calls counts those that failed, and the one that did it.
	Calls  int            `json:"attempts"`
	Errors []AttemptError `json:"errors,omitempty"`
}

// The outcomes of a trace.
const (
	Done        = "done"
	Skipped     = "skipped"
	Rejected    = "rejected"
	Unprocessed = "unprocessed"
	Absent      = "absent"
	Unknown     = "unknown"
)

var outcomeNames = map[outcome.Kind]string{0: Unprocessed, outcome.Done: Done, outcome.Skipped: Skipped, outcome.Rejected: Rejected}

// maxTraces bounds the records that answer one question.
const maxTraces = 100

// tracer gathers the records that a question names. It reads all that the batch has kept, in flat memory.
type tracer struct {
	*Control
	Question
	batch *state.Batch
	found []Trace
	// unplaced is a slice whose records could not be told apart, and that may have the one that is asked for.
	unplaced *sliceRecords
	// nameless counts the rejects that have no ID.
	nameless int
	// numbers, if set, takes the place of the question. passed gathers those for the next step of a flow.
	numbers []int64
	passed  passed
	// above is the record that begins last before the line, and so may reach it.
	above *outcome.Place
}

// Trace says what has become of the records that a question names. There may be none, or several.
func (c *Control) Trace(ctx context.Context, b *state.Batch, q Question) (_ []Trace, err error) {
	if (q.Line > 0) == (q.ID != "") || q.File != "" && q.ID != "" {
		return nil, fault.Usagef("name one record, with either --line N from 1 or --id VALUE")
	}
	steps, err := c.Store.Steps(ctx, b)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(steps, func(step *state.Batch) bool { return knowsID(step, q.ID) }); q.ID != "" && i > 0 {
		steps = steps[i:]
	}
	t := &tracer{Control: c, Question: q, batch: steps[0]}
	if t.ID, err = wholeID(steps[0], q.ID); err != nil {
		return nil, err
	}
	var all []Trace
	for _, next := range append(steps[1:], nil) {
		if err := t.search(ctx); err != nil {
			return nil, err
		}
		all = append(all, t.found...)
		if len(t.passed.numbers) == 0 {
			break
		}
		t = &tracer{Control: c, batch: next, numbers: t.passed.numbers}
	}
	return all, nil
}

func (t *tracer) search(ctx context.Context) error {
	for _, look := range []func(context.Context) error{t.inLogs, t.fromAbove, t.amongRejects, t.inResults, t.elsewhere, t.explainNone} {
		if err := look(ctx); err != nil {
			return err
		}
	}
	slices.SortFunc(t.found, func(a, b Trace) int { return int(a.Record - b.Record) })
	for i := range t.found {
		t.found[i].Step = t.batch.StepName()
	}
	return nil
}

func wholeID(b *state.Batch, text string) (string, error) {
	columns := ids.Columns(&b.Settings)
	switch {
	case text == "" || ids.IsOf(b.Job, text) || strings.HasPrefix(text, b.ID+"."):
		return text, nil
	case len(columns) == 0:
		return "", fault.Usagef("batch %s was run without --id, so %q names no record: give a whole ID as the job got it, or --line", b.ID, text)
	case len(columns) == 1:
		return ids.FromValues(b, []string{text})
	}
	values, _ := csv.NewReader(strings.NewReader(text)).Read() // with an error there are too few
	return ids.FromValues(b, values)
}

func (t *tracer) asksFor(p outcome.Place) bool {
	if t.numbers != nil {
		return slices.Contains(t.numbers, p.Number)
	} else if t.ID != "" {
		return p.ID == t.ID
	}
	return p.Line == t.Line && (t.File == "" || p.File == t.File)
}

// inLogs reads the log of each slice that may have the record.
func (t *tracer) inLogs(ctx context.Context) error {
	for s, err := range t.Store.Written(ctx, t.batch.Instance, 0, t.batch.Slicer.Written.Slices) {
		if err == nil && s.Spool == "" && t.ID == "" && s.Line > t.Line {
			break
		}
		if err == nil && t.cannotHave(s) {
			t.passed.leave(t.batch, s)
			continue
		}
		var r *sliceRecords
		if err == nil {
			r, err = t.recordsOf(ctx, t.batch, s)
		}
		if err == nil {
			err = t.inSlice(ctx, r)
		}
		if err != nil {
			return err
		}
		t.passed.leave(t.batch, s)
	}
	return nil
}

func (t *tracer) inSlice(ctx context.Context, r *sliceRecords) error {
	if r.loadErr != nil && (t.unplaced == nil || r.slice.Spool == "" && t.ID == "") {
		t.unplaced = r
	} else if r.loadErr == nil && r.slice.Spool == "" && t.ID == "" { // lines rise from slice to slice, so it is in no earlier one
		t.unplaced = nil
	}
	var sides []side
	for i := range r.slice.Records {
		p := r.place(i)
		t.noteAbove(p)
		if len(t.found) == maxTraces || !t.asksFor(p) {
			continue
		}
		var err error
		if sides == nil {
			sides, err = t.sidesOf(ctx, r)
		}
		if err != nil {
			return err
		}
		own := sides[i]
		if own.call != nil {
			own.outputs, own.count = own.call.outputs, own.call.count
		}
		one, err := t.traceOf(ctx, r, i, &own)
		if err != nil {
			return err
		}
		t.found = append(t.found, one)
		t.passOn(r, i)
	}
	return nil
}

func (t *tracer) sidesOf(ctx context.Context, r *sliceRecords) ([]side, error) {
	reader := t.newSidesReader(ctx, t.batch)
	defer reader.close()
	return reader.read(ctx, r, t.passed.before)
}

func (t *tracer) noteAbove(p outcome.Place) {
	if p.Line < t.Line && (t.File == "" || p.File == t.File) && (t.above == nil || p.Line > t.above.Line) {
		t.above = new(p)
	}
}

// fromAbove finds a record of several lines that has the one asked for as its second or a later one.
func (t *tracer) fromAbove(ctx context.Context) error {
	if len(t.found) > 0 || t.above == nil {
		return nil
	}
	other := &tracer{Control: t.Control, Question: Question{Line: t.above.Line, File: t.above.File}, batch: t.batch}
	if err := other.inLogs(ctx); err != nil || len(other.found) == 0 {
		return err
	}
	if one := other.found[len(other.found)-1]; one.Line+int64(strings.Count(one.Raw, "\n")) >= t.Line {
		t.Question, t.found, t.passed = other.Question, other.found, other.passed
	}
	return nil
}

// longestShown bounds the bytes that a trace has of one output.
const longestShown = 16 << 10

func (c *Control) traceOf(ctx context.Context, r *sliceRecords, i int, s *side) (Trace, error) {
	p := r.place(i)
	one := Trace{File: p.File, Line: p.Line, Record: p.Number, ID: p.ID, Outcome: outcomeNames[r.Outcome(i)], InDoubt: r.InDoubt(i)}
	one.Reason, one.Paired = s.reason, s.paired
	if s.input.Layout != nil {
		one.Raw, one.Values = string(s.input.Raw), valuesOf(s.input)
	}
	for _, output := range s.outputs {
		if len(output) > longestShown {
			output = fault.Clip(output)
		}
		one.Outputs = append(one.Outputs, output)
	}
	one.MoreOutputs = s.count - len(s.outputs)
	one.Amounts = amountsOf(r.Places.Amounts, i)
	for e := range r.Outcomes() {
		if e.Has(i) {
			noteOutcome(&one, r.batch, e)
		}
	}
	if one.Outcome == Unprocessed {
		one.Reason = r.whyUnprocessed(i)
	}
	failures, err := c.errorsIn(ctx, r.batch, r.slice, r.Log)
	for _, f := range failures {
		if f.records.Has(i) || f.records.Len() == 0 && fault.NamesLine(f.Error, p.File, p.Line) {
			one.Errors = append(one.Errors, f)
			one.Calls++
		}
	}
	return one, err
}

func noteOutcome(one *Trace, b *state.Batch, e *outcome.Entry) {
	one.At = e.Ended.UTC()
	if e.Version > 0 && e.Version <= len(b.Versions) {
		one.Code = b.Versions[e.Version-1]
	}
	switch {
	case e.Is(outcome.Reused):
		one.DoneBy, one.Reused = e.Text, true
	case e.Kind == outcome.Done || e.Is(outcome.Acted):
		one.DoneBy, one.Calls = b.ID, 1
	case e.Kind == outcome.Skipped && e.Text == "":
		one.Calls = 1
	default:
		one.DoneBy = e.Text
	}
}

// update changes what has been found of a record that is asked for, or adds it.
func (t *tracer) update(p outcome.Place, change func(*Trace)) {
	if p.ID == "" && !t.batch.Settings.Identified() {
		p.ID = ids.Numbered(t.batch, p.Number)
	}
	if !t.asksFor(p) {
		return
	}
	i := slices.IndexFunc(t.found, func(one Trace) bool { return one.Record == p.Number })
	if i < 0 && len(t.found) < maxTraces {
		i = len(t.found)
		t.found = append(t.found, Trace{File: p.File, Line: p.Line, Record: p.Number, ID: p.ID, Outcome: Done, DoneBy: t.batch.ID, Calls: 1})
	}
	if i >= 0 {
		change(&t.found[i])
	}
}

// amongRejects adds the reason and the text, which a compacted log leaves to the rejects.
func (t *tracer) amongRejects(ctx context.Context) error {
	if len(t.found) > 0 && !t.batch.Logless && !slices.ContainsFunc(t.found, func(one Trace) bool { return one.Outcome == Rejected }) {
		return nil
	}
	for r, err := range t.Files.EachReject(ctx, t.batch) {
		if err != nil {
			return err
		}
		if r.ID == "" {
			t.nameless++
		}
		t.update(outcome.Place{File: r.File, Line: r.Line, Number: r.Record, ID: r.ID}, func(one *Trace) {
			if one.Outcome != Rejected {
				one.Outcome, one.DoneBy, one.Calls = Rejected, "", one.Calls-1
			}
			one.Reason, one.Raw = r.Error, r.Raw
		})
	}
	return nil
}

// inResults is for a batch without logs. Its journal has the records that are done, or else all that are no rejects are.
func (t *tracer) inResults(ctx context.Context) error {
	b := t.batch
	if !b.Logless {
		return nil
	}
	for line, err := range t.Files.Journal(ctx, b) {
		if err != nil {
			return err
		}
		t.update(outcome.Place{File: line.File, Line: line.Line, Number: line.Record, ID: line.ID}, func(one *Trace) {
			if line.Skipped {
				one.Outcome, one.DoneBy = Skipped, line.By
			}
			if line.By != "" {
				one.Calls = 0
			}
		})
	}
	if len(t.found) > 0 || t.unplaced == nil || b.Settings.Identified() || b.Input.Location == "" || b.Settings.Regroup && b.Settings.Limit > 0 {
		return nil
	}
	// Its slices were read from a spool, which is gone.
	now, err := pin.Input(ctx, t.Files.Objects, &b.Settings)
	if isOtherInput(b, now, err) || err == nil && !pin.IsComplete(now) {
		return nil // explainNone says that the input is gone
	}
	if err != nil {
		return explainDenial(err)
	}
	t.unplaced = nil
	for r, err := range source.Records(ctx, t.Files.Objects, &b.Settings) {
		if err != nil || r.Number > b.Slicer.Written.Records {
			return explainDenial(err)
		}
		t.update(outcome.Place{File: r.File, Line: r.Line, Number: r.Number}, func(*Trace) {})
	}
	return nil
}

// explainNone says where else a record may be that has not been found.
func (t *tracer) explainNone(context.Context) error {
	one := Trace{File: t.File, Line: t.Line, ID: t.ID, Outcome: Unknown}
	switch r := t.unplaced; {
	case len(t.found) > 0:
		return nil
	case t.numbers != nil:
		one.Outcome, one.Reason = Unprocessed, "this step has not read it yet"
	case r != nil && r.Counts.Handled() == 0:
		one.Outcome, one.Reason = Unprocessed, "if the batch has read such a record, its slice has not been run; the input is no longer there to tell"
	case r != nil && r.Complete() && !t.batch.Settings.Identified():
		one.Reason = "if the batch has read such a record, it is done; the input is no longer there to tell"
	case r != nil && !r.Complete():
		one.Reason = "the input is no longer there to tell"
	case t.ID != "" && t.nameless > 0 && t.batch.Settings.Identified():
		one.Reason = fmt.Sprintf("no record has that ID, but the batch has %s whose ID could not be read: the command errors %s lists its rejects",
			phrase.Plural(t.nameless, "reject"), t.batch.ID)
	default:
		return nil
	}
	t.found = []Trace{one}
	return nil
}

// elsewhere asks the table which batch has done an ID that this one has not.
func (t *tracer) elsewhere(ctx context.Context) error {
	if len(t.found) == 0 && ids.IsOf(t.batch.Job, t.ID) {
		t.found = []Trace{{ID: t.ID, Outcome: Absent}}
	}
	for i := range t.found {
		one := &t.found[i]
		if one.DoneBy != "" || !ids.IsOf(t.batch.Job, one.ID) {
			continue
		}
		done, err := t.Files.Logs.Done(ctx, []string{one.ID}, t.Host.Clock())
		if err != nil {
			return err
		}
		one.DoneBy = done[one.ID].DoneBy
	}
	t.found = slices.DeleteFunc(t.found, func(one Trace) bool { return one.Outcome == Absent && one.DoneBy == "" })
	return nil
}

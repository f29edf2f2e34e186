package worker

import (
	"errors"
	"fmt"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// records are a slice's, with all that is known of them before any call. Tasks read them, so what is known of a record changes only while no task has it.
type records struct {
	job       *handler.Job
	work      *transport.Work
	perRecord bool
	harmless  bool
	inFlow    bool
	// copies says that each record that is done is its own output.
	copies bool
	groups groups
	ids    []ids.Identity
	places outcome.Places
	// mask takes the batch's secrets out of an error that is to be stored.
	mask func(string) string

	// concluded marks those that need no call when the attempt's calls begin, and acted those whose
	// results have been lost since the job did them. Either is nil if there are none.
	concluded, acted []bool
	// tokens is nil unless a record has been handed over.
	tokens []*outcome.Token
	// memories is nil without --once or --reuse.
	memories []memory
	// Under --reuse, keys holds that of each record's group, and equals the later records that share a record's call.
	keys   []outcome.Key
	equals map[int][]int
}

func newRecords(b *state.Batch, job *handler.Job, w *transport.Work) *records {
	r := &records{job: job, work: w, perRecord: job.Transport.PerRecord(w.Settings), groups: findGroups(w), ids: ids.Of(b, w.Records, job.Takes), mask: b.Mask}
	r.harmless, r.inFlow = job.Harmless(w.Settings), b.InFlow()
	_, r.copies = job.Transport.(transport.Copier)
	identified := b.Settings.Identified()
	for i := range w.Records {
		place := outcome.Place{File: w.Records[i].File, Line: w.Records[i].Line, Number: w.Records[i].Number}
		if identified {
			place.ID = r.ids[i].ID
		}
		r.places.Add(place)
	}
	r.places.Amounts = source.AmountsOf(w.Settings, w.Records)
	return r
}

// learn takes what the tasks need to know from the log.
func (r *records) learn(f *outcome.Fold) {
	if r.work.Attempt == 1 && f.Counts.Handled() == 0 {
		return
	}
	r.concluded, r.acted = make([]bool, f.Len()), make([]bool, f.Len())
	for i := range f.Len() {
		r.concluded[i], r.acted[i] = f.Outcome(i) != 0, f.Acted(i)
	}
	if f.Counts.Waiting > 0 {
		r.tokens = make([]*outcome.Token, f.Len())
	}
	for i := range r.tokens {
		r.tokens[i] = f.Token(i)
	}
}

func (r *records) isConcluded(i int) bool { return r.concluded != nil && r.concluded[i] }

// toCall counts those of some records that the index has not spared a call.
func (r *records) toCall(some outcome.Range) int {
	n := some.Len()
	for i := some.From; i < some.To && r.memories != nil; i++ {
		if r.memories[i].doneBy != "" || r.memories[i].clash != nil || r.isConcluded(i) {
			n--
		}
	}
	return n
}

var errActedBefore = errors.New(codec.ActedReason + "its result could not be stored; " +
	"to have the job do it again, empty its " + codec.ErrorColumn + " in a table of rejects, and run that without --once")

// barred returns the batch that has done a record, or else the reason to reject it whatever the others do, if there is either.
func (r *records) barred(i int) (doneBy string, reason error) {
	switch {
	case r.ids[i].Err != nil:
		return "", r.ids[i].Err
	case r.memories != nil && (r.memories[i].doneBy != "" || r.memories[i].clash != nil):
		return r.memories[i].doneBy, r.memories[i].clash
	case !r.harmless && r.work.Records[i].Acted():
		return "", errActedBefore
	case r.groups.keyless != nil:
		return "", r.groups.keyless[i]
	}
	return "", nil
}

// oneAtATime reports a job whose calls never overlap within a slice, whatever --concurrency says.
func (r *records) oneAtATime() bool { return !r.perRecord || r.job.Begin != nil }

// appendReject appends a record's line in the file of rejects.
func (r *records) appendReject(dst []byte, i int, reason string, acted bool) []byte {
	reject := [1]codec.Reject{r.work.Records[i].Reject(reason)}
	reject[0].Acted = acted
	if r.inFlow {
		reject[0].InStep(r.job.Name, r.work.Records[i].Layout)
	}
	if r.work.Settings.Identified() {
		reject[0].ID = r.ids[i].ID
	}
	return codec.AppendRejects(dst, reject[:])
}

// heldBack is the reason to reject the rest of a group, under HoldGroup.
func (r *records) heldBack(by int) string {
	return "held back, because " + fault.LineOf(&r.work.Records[by]) + " of the same group was rejected"
}

// explain puts the lines of a call's records before its error.
func (r *records) explain(call outcome.Range, err error) string {
	return fault.Clip(fmt.Sprintf("%s: %s", r.places.Lines(call), r.mask(err.Error())))
}

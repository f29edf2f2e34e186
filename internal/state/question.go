package state

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/slicelane/slicelane/internal/fault"
)

// Where going on may cost money that the user has not meant to spend, a batch pauses and asks. resume says that it is meant.

// Question is why. It has one of Repeat, BeforeUpgrade, Total, Unfinished and Approval.
type Question struct {
	Reason string  `json:"reason"`
	Repeat *Repeat `json:"repeat,omitempty"`
	// BeforeUpgrade is a batch of an earlier release, which may have done some of these records under other IDs.
	BeforeUpgrade string `json:"before_upgrade,omitempty"`
	// Total has a budget or a quota, and no call has added to it.
	Total string `json:"total,omitempty"`
	// Unfinished is a flow that has done records which --once would skip, and has not taken them to its end.
	Unfinished string `json:"unfinished,omitempty"`
	// Approval says that only one of those can answer it.
	Approval  bool `json:"approval,omitempty"`
	Announced bool `json:"announced,omitempty"`
}

// Asks reports whether the batch is paused with a question.
func (b *Batch) Asks() bool {
	return b.State == Paused && !b.Stopping() && b.Throttle.Question.Reason != ""
}

// CallsWithoutTotal is how many calls show that the name in a budget or a quota is mistyped.
const CallsWithoutTotal = 20

// UnknownTotal returns a name in the batch's budget or quota that nothing has been added to, or "".
func UnknownTotal(b *Batch) (first string) {
	for _, names := range []iter.Seq[string]{maps.Keys(b.Budgets()), maps.Keys(b.Settings.Quota)} {
		for name := range names {
			if !slices.Contains(b.TotalNames, name) && !slices.Contains(b.AwaitedTotals, name) && !b.mayBeAddedLater(name) {
				first = min(name, cmp.Or(first, name))
			}
		}
	}
	return first
}

// AskAboutTotal pauses a batch that has such a name after so many calls.
func AskAboutTotal(b *Batch, calls int64) error {
	name := UnknownTotal(b)
	if name == "" || calls < CallsWithoutTotal || !b.Active() {
		return fault.ErrNoChange
	}
	b.State = Paused
	b.Throttle.Question = Question{Total: name, Reason: fault.Clip(fmt.Sprintf(
		"its budget or quota is for the total %q, and %d calls have added nothing to that; they have added to %s",
		name, CallsWithoutTotal, cmp.Or(strings.Join(b.TotalNames, ", "), "no total")))}
	return nil
}

// AskAboutChangedID pauses a batch under --once that has a record, at place, which an earlier release would have given another ID.
func AskAboutChangedID(b *Batch, earlier, place string) error {
	if !b.Active() {
		return fault.ErrSuperseded
	}
	b.State = Paused
	b.Throttle.Question = Question{BeforeUpgrade: earlier, Reason: fmt.Sprintf(
		"--once cannot tell whether %s was done before the upgrade, by batch %s or another: "+
			"that release read some values otherwise, such as a workbook's dates, and so gave their records other IDs", place, earlier)}
	return nil
}

// NoteAsked records that the batch's question has been announced.
func NoteAsked(b *Batch, asked Question) error {
	if b.Throttle.Question.Reason != asked.Reason || b.Throttle.Question.Announced {
		return fault.ErrNoChange
	}
	b.Throttle.Question.Announced = true
	return nil
}

// NoteOvertaken tells a batch that is at rest that a later one is about to do what it has left.
func NoteOvertaken(b *Batch, by string) error {
	if b.OvertakenBy == by || b.State.Complete() || b.Active() {
		return fault.ErrNoChange
	}
	b.OvertakenBy = by
	return nil
}

// askIfOvertaken pauses such a batch as it is about to go on.
func askIfOvertaken(b *Batch) {
	if b.OvertakenBy == "" {
		return
	}
	b.State, b.Throttle.Drained = Paused, true
	b.Throttle.Question = Question{
		Reason: fmt.Sprintf("batch %s has since been started on records that this one has left", b.OvertakenBy),
		Repeat: &Repeat{Batch: b.OvertakenBy, Later: true},
	}
}

// answer takes a resume to say that what the batch has asked about is meant.
func answer(b *Batch) {
	q := b.Throttle.Question
	if q.Repeat != nil {
		b.Again, b.OvertakenBy = true, ""
	}
	if q.BeforeUpgrade != "" {
		b.TakesChangedIDs = true
	}
	if q.Total != "" {
		b.AwaitedTotals = append(slices.Clip(b.AwaitedTotals), q.Total)
	}
	if q.Unfinished != "" && b.InFlow() {
		b.Step.Excused = append(slices.Clip(b.Step.Excused), q.Unfinished)
	}
	b.Throttle.Question = Question{}
}

// Discard makes a batch that has asked, and has released nothing, one that has long expired. So too the steps of such a flow.
func Discard(b *Batch, now Now) error {
	if !b.Asks() && !b.InFlow() || b.HasReleased() {
		return fault.ErrSuperseded
	}
	b.State, b.Ending = Cancelled, Ending{Chore: ChoreClosed}
	b.Ended = now.Time
	b.expire()
	return nil
}

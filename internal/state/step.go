package state

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// FlowStep is a batch's place in a flow.
type FlowStep struct {
	// Flow and Before are the IDs of the flow and of the step before. N counts from 1.
	Flow   string `json:"flow"`
	Before string `json:"before,omitempty"`
	N      int    `json:"n"`
	Last   bool   `json:"last,omitempty"`
	// Awaited says that the next step reads its slices as they come, so that they should be done in order.
	Awaited bool `json:"awaited,omitempty"`
	// LastToSpend says that all later steps are harmless.
	LastToSpend bool `json:"last_to_spend,omitempty"`
	// Guarded says that it would repeat its calls, and that all earlier steps let repeats through. What they give may differ each
	// time, so the first checks the input for it: Scouts then names its job and parameters, and Repeat what has been found.
	Guarded bool    `json:"guarded,omitempty"`
	Scouts  string  `json:"scouts,omitempty"`
	Repeat  *Repeat `json:"repeat,omitempty"`

	Feed Feed `json:"feed,omitzero"`
	// Starved says that its slicer has read all of that.
	Starved bool `json:"starved,omitempty"`
	// Budget is what the other steps have left of the flow's, and Elsewhere names the totals that they add to.
	Budget    settings.Amounts `json:"budget,omitempty"`
	Elsewhere []string         `json:"elsewhere,omitempty"`

	// Obeyed is the number of the flow's last command that it has.
	Obeyed int `json:"obeyed,omitempty"`
	// Excused holds the unfinished flows that it has been told to go on without.
	Excused []string `json:"excused,omitempty"`
	// FlowEnded is when the flow's retention began. Until then the step does not expire.
	FlowEnded clock.Time `json:"flow_ended,omitempty"`
}

// Feed is what a step may read of the one before: so many slices, which are done. Whole says that those are all.
type Feed struct {
	Slices int  `json:"slices,omitempty"`
	Whole  bool `json:"whole,omitempty"`
}

// InFlow reports whether the batch is a step.
func (b *Batch) InFlow() bool { return b.Step.N > 0 }

// StepName is its job's if the batch is a step, and otherwise empty.
func (b *Batch) StepName() string {
	if b.InFlow() {
		return b.Job
	}
	return ""
}

// Root returns the ID of the batch that is started, steered and announced: its flow's, if it is a step.
func (b *Batch) Root() string { return cmp.Or(b.Step.Flow, b.ID) }

// Streams reports whether a step with these settings reads slices as they come. Any other waits for all of the step before.
func Streams(s *Settings) bool { return s.Lot != settings.LotAll && !s.Regroup }

// Unfed reports a step that has nothing to do until the one before it gives more.
func (b *Batch) Unfed() bool {
	return b.Step.Starved && len(b.Ledger.Open) == 0 && b.Ledger.Seen == b.Slicer.Released.Slices
}

// FeedStep tells one of a flow's steps how the others stand. They must have been read after they obeyed the flow's command.
func FeedStep(b, flow *Batch, steps []*Batch, now Now) error {
	if b.Step.Obeyed != flow.Flow.Command.N || b.Decided() || b.Stopping() {
		return fault.ErrNoChange
	}
	was, earlier := b.Step, steps[:b.Step.N-1]
	shareBudget(b, flow, steps)
	if i := slices.IndexFunc(earlier, func(step *Batch) bool { return step.State.Ended() && !step.State.Complete() }); i >= 0 {
		obstacle := fault.HeldUp
		if i == 0 && earlier[0].inputWasRefused() { // and so this one holds up no other batch either
			obstacle = fault.BadInput
		}
		fail(b, obstacle, "held up by step "+earlier[i].Job)
		return nil
	}
	if r := steps[0].Step.Repeat; r != nil && b.Step.Guarded && !b.Again {
		return askAboutInput(b, *r)
	}
	if len(earlier) > 0 {
		feed(b, earlier[len(earlier)-1], now)
	}
	if reflect.DeepEqual(was, b.Step) {
		return fault.ErrNoChange
	}
	return nil
}

// askAboutInput pauses a guarded step, which is not fed until it has its answer.
func askAboutInput(b *Batch, r Repeat) error {
	if !b.Active() {
		return fault.ErrNoChange
	}
	b.State, b.Throttle.Drained = Paused, false
	b.Throttle.Question = Question{Repeat: &r, Reason: "the calls would be made again, as " + r.describe()}
	return nil
}

func feed(b, before *Batch, now Now) {
	more := Feed{Slices: before.Slicer.Released.Slices, Whole: true}
	if !before.State.Complete() {
		// In a batch that has neither failed a slice nor closed one, all that have settled are done.
		if !Streams(&b.Settings) || before.Stopping() || before.Ledger.Settled.SlicesFailed > 0 {
			return
		}
		more = Feed{Slices: before.Ledger.Seen}
		if len(before.Ledger.Open) > 0 {
			more.Slices = before.Ledger.Open[0].From
		}
	}
	if has := b.Step.Feed; !has.Whole && (more.Whole || more.Slices > has.Slices) {
		b.Step.Feed, b.Step.Starved = more, false
		b.Slicer.Called, b.Looks.Progress = now.Time, now.Time
	}
}

// shareBudget lets a step's workers hold back before the flow's budget is passed, and tells it which totals are known to be rightly named.
func shareBudget(b, flow *Batch, steps []*Batch) {
	if len(flow.Settings.Budget)+len(b.Settings.Quota)+len(b.Step.Budget) == 0 {
		return
	}
	left, known := maps.Clone(flow.Settings.Budget), slices.Clone(flow.AwaitedTotals)
	for _, other := range steps {
		if other.ID == b.ID {
			continue
		}
		spent := other.Ledger.Spent()
		for name := range left {
			left[name] -= spent[name].InexactFloat64()
		}
		known = slices.Concat(known, other.TotalNames, other.AwaitedTotals)
		if other.Ledger.Acted() == 0 && other.Ledger.Done() > 0 { // it has made no call that could show its totals
			known = slices.AppendSeq(slices.AppendSeq(known, maps.Keys(left)), maps.Keys(b.Settings.Quota))
		}
	}
	slices.Sort(known)
	if len(left) == 0 {
		left = nil
	}
	b.Step.Budget, b.Step.Elsewhere = left, slices.Compact(known)
}

// mayBeAddedLater reports whether a total that the batch has a limit on, and has not added to, may be another step's.
// A name that is nearly one of its own is not waited for.
func (b *Batch) mayBeAddedLater(name string) bool {
	const slips = 2
	isOwnLimit := b.JobLimits.Budget[name] > 0 || b.JobLimits.Quota[name].Amount > 0
	switch {
	case !b.InFlow() || isOwnLimit && b.Step.Budget[name] == 0:
		return false
	case slices.Contains(b.Step.Elsewhere, name):
		return true
	}
	return !b.Step.LastToSpend && !slices.ContainsFunc(b.TotalNames, func(own string) bool {
		return levenshtein.ComputeDistance(strings.ToLower(own), strings.ToLower(name)) <= min(slips, len(name)/3)
	})
}

// Recut gives a later step that has released nothing its job's present groups and IDs, which no request can name.
// Otherwise a mistake in those could not be mended without running the earlier steps again.
func Recut(b *Batch, job *Settings) error {
	s := &b.Settings
	same := s.GroupBy == job.GroupBy && s.Regroup == job.Regroup && slices.Equal(s.ID, job.ID)
	if same || b.Step.Before == "" || b.Slicer.Released.Slices > 0 || job.Regroup && job.GroupBy == "" || s.Once && len(job.ID) == 0 {
		return fault.ErrNoChange
	}
	s.GroupBy, s.Regroup, s.ID = job.GroupBy, job.Regroup, job.ID
	b.Slicer.Cursor, b.Slicer.Written, b.Slicer.Sums, b.Review = nil, Mark{}, nil, Review{}
	return nil
}

// EndWithFlow begins a step's retention.
func EndWithFlow(b, flow *Batch) error {
	if b.Step.Obeyed != flow.Flow.Command.N || b.Step.FlowEnded == flow.KeptFrom() {
		return fault.ErrNoChange
	}
	b.Step.FlowEnded = flow.KeptFrom()
	return nil
}

// outside stands, among what a step has been excused, for all batches that are no flows of its flow's job.
const outside = "outside"

// SeesThrough reports whether a batch takes the records that it has done through the later steps of this one's flow.
// other is the flow, if the batch is a step. Locally, one that has not ended may have lost its process.
func SeesThrough(b, other *Batch, local bool) bool {
	return excuseFor(b, other) != outside && (other.Ending.Verdict.State.Complete() || other.Order.Dismissed || other.Active() && !local)
}

func excuseFor(b, other *Batch) string {
	if other.IsFlow() && other.Job == JobOf(b.Step.Flow) {
		return other.ID
	}
	return outside
}

// AskAboutUnfinished pauses a step under --once that has met a record which another batch has done, and does not see through.
func AskAboutUnfinished(b, other *Batch, place string) error {
	excuse := excuseFor(b, other)
	if !b.Active() || slices.Contains(b.Step.Excused, excuse) {
		return fault.ErrNoChange
	}
	did := "flow " + other.ID + " has done and has not taken through its later steps"
	if excuse == outside {
		did = "batch " + other.ID + " has done outside this flow, so that the later steps never get it"
	}
	b.State = Paused
	b.Throttle.Question = Question{Unfinished: excuse, Reason: fault.Clip("--once would skip " + place + ", which " + did)}
	return nil
}

// Outside reports a question about records that no flow can be had to finish.
func (q Question) Outside() bool { return q.Unfinished == outside }

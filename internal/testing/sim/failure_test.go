package sim_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
	"github.com/slicelane/slicelane/internal/testing/sim"
)

// A run retries until its batches succeed, which would hide a batch that fails for no
// reason. So the witness holds each failure against what it has seen happen in that round.

// roundFacts is what could justify the failure of the round that is under way.
type roundFacts struct {
	number int
	began  time.Time
	// attemptsBefore holds each slice's number of attempts when the round began.
	attemptsBefore map[int]int
	// fewestAttempts is the lowest that --attempts has been.
	fewestAttempts int
	postedBefore   int
	judged         bool
}

// failure is a call that has failed.
type failure struct {
	*call
	// probing says that the batch knew of an outage, and down that the call met one. first says that none of its records had failed before.
	probing, down, first bool
}

func (r *run) blame(a *account, f failure) {
	if !f.charged {
		f.charged = true
		f.first = !slices.ContainsFunc(a.failures, func(other failure) bool { return other.ids[0] <= f.ids[0] && f.ids[0] <= other.ids[len(other.ids)-1] })
		a.failures = append(a.failures, f)
	}
}

// excused reports a failure that must not use an attempt: one in an outage that the batch came to know of, or had to.
// That takes five records that fail for the first time, over all its workers.
func (r *run) excused(a *account, f failure) bool {
	if a.everOnce { // even if it was set later: the call may have acted, and so is not made again
		return false
	}
	if f.probing || !f.down || !r.outageIsPlain(a) {
		return f.probing
	}
	evidence := 0
	for _, other := range a.failures {
		if other.down && other.first && a.followsSuccess(other.call) {
			evidence++
		}
	}
	known := !a.outageBegan.Before(f.ended) && a.outageBegan.Before(r.downUntil)
	return known || evidence >= state.OutageStreak && r.Outage >= timeToNotice
}

// followsSuccess reports whether a call began or ended after all that succeeded before the outage did, on a clock that counts milliseconds.
func (a *account) followsSuccess(c *call) bool {
	const tie = 2 * time.Millisecond
	return c.began.Sub(a.successBegan) > tie || c.ended.Sub(a.successEnded) > tie
}

// timeToNotice is how long the finalizer may take to find an outage: for a lease's renewal, and its own next scans.
const timeToNotice = 40 * time.Second

// checkEvidence demands of an outage that begins that enough different calls have failed.
func (r *run) checkEvidence(a *account, b *state.Batch) {
	different := map[[2]int]bool{}
	for _, f := range a.failures {
		different[[2]int{f.ids[0], len(f.ids)}] = true
	}
	if len(different) < state.OutageStreak && !r.anyCutShort(a) {
		r.broken("promise 9: an outage began when %d different calls had failed: %s", len(different), b.Throttle.Outage.Error)
	}
}

func (r *run) anyCutShort(a *account) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(a.workers)), r.cutShort)
}

// outageIsPlain reports whether no other fault can have hidden the outage from the batch.
func (r *run) outageIsPlain(a *account) bool {
	return r.Faults == sim.Faults{Stale: r.Faults.Stale, Repeat: r.Faults.Repeat} && r.Hang == 0 && r.Killer == 0 && r.Commands == 0 &&
		!a.latest.Settings.Ordered() && a.latest.Settings.PauseAfter == nil && a.latest.Settings.Budget == nil
}

func (r *run) sameGroup(a *account, id, other int) bool {
	return id == other || a.latest.Settings.GroupBy != "" && r.accountOf(id) == r.accountOf(other)
}

// faults counts what may be held against a record from an attempt on: the failed calls that
// counts accepts, and its slice's attempts whose worker was cut short with no record to blame.
func (r *run) faults(a *account, s *state.Slice, from int, counts func(failure) bool) (n int) {
	for _, f := range a.failures {
		if f.attempt[0] == s.N && f.attempt[1] >= from && counts(f) {
			n++
		}
	}
	// A record whose worker dies while it runs alone is also blamed for the crashes that had made it a suspect.
	unlucky, killed := 0, 0
	defer func() {
		if n += unlucky; unlucky > 0 || a.everOnce {
			n += killed
		}
	}()
	for number := from; number <= s.Last().N; number++ {
		attempt := [2]int{s.N, number}
		switch by := a.workers[attempt]; {
		case r.waitsForItsGroup(a) && strings.Contains(a.attempts[attempt].Error, "middle of this group"):
			n++ // its calls and the waits between them took the whole timeout, whatever became of its worker later
		case by != nil && by.Unlucky():
			unlucky++
		case r.killed[by]:
			killed++
		}
	}
	return n
}

// goesWithItsCall reports a record that would be skipped, but only once the call that it lies within has succeeded.
func (r *run) goesWithItsCall(id int) bool { return r.PerSlice && r.postedBy(id) != "" }

// mayReject demands that a record, or the group that it cannot be parted from, has failed, alone, as often as it was allowed.
func (r *run) mayReject(a *account, s *state.Slice, id int) bool {
	if a.inherited[id] && a.everOnce {
		return true
	}
	ours := func(other int) bool {
		return other == id || (r.PerSlice || r.waitsForItsGroup(a)) && r.sameGroup(a, id, other)
	}
	return (a.latest.Settings.OnFailure == settings.Reject || a.everRejectFailed) && a.fewestAttempts <= r.faults(a, s, 1, func(f failure) bool {
		alone := !slices.ContainsFunc(f.ids, func(other int) bool { return !ours(other) })
		return !r.excused(a, f) && (slices.ContainsFunc(f.ids, ours) || r.goesWithItsCall(id)) && (alone || a.everOnce)
	})
}

func (r *run) followRound(a *account, b *state.Batch) {
	facts := &a.round
	if b.Round != facts.number {
		// A worker may see the last round's settings for a moment yet.
		*facts = roundFacts{number: b.Round, began: b.RoundStarted.UTC(), attemptsBefore: map[int]int{}, fewestAttempts: a.latest.Settings.Attempts, postedBefore: len(a.posted)}
		for n, s := range a.slices {
			facts.attemptsBefore[n] = s.Last().N
		}
	}
	facts.fewestAttempts = min(facts.fewestAttempts, b.Settings.Attempts)
	a.fewestAttempts, a.everRejectFailed = min(cmp.Or(a.fewestAttempts, b.Settings.Attempts), b.Settings.Attempts), a.everRejectFailed || b.RejectFailed
	verdict := b.Stop
	if verdict.State == "" {
		verdict = b.Ending.Verdict
	}
	if verdict.State == state.Failed && !facts.judged {
		if facts.judged = true; !r.mayFail(a, b, verdict.Reason) {
			r.broken("promises 6 and 8: round %d had no right to fail: %s", b.Round, verdict.Reason)
		}
	}
}

func (r *run) mayFail(a *account, b *state.Batch, reason string) bool {
	says := func(text string) bool { return strings.Contains(reason, text) }
	switch s := &b.Settings; {
	case says("ran out of attempts"), says("lets none pass"):
		return r.slicesMayFail(a, b)
	case says("none has succeeded"):
		return r.neverWorked(a, b)
	case says("a lane waits"):
		return r.PerSlice && s.GroupBy != "" && s.Rate > 0
	case says("--outage"):
		return time.Since(a.outageBegan)+2*r.Faults.Skew >= s.Outage.Std()
	case says("--deadline"):
		return s.Deadline > 0 && time.Since(a.round.began)+r.Faults.Skew >= s.Deadline.Std()
	case says("--max-rejects"):
		var rejected int64
		for _, slice := range a.slices {
			rejected += int64(slice.Counts.Rejected)
		}
		return s.MaxRejects.Exceeded(rejected, int64(r.Records), true)
	case says("the slicer got no further"), says("writing the rejects"), says("joining the output"):
		return r.Faults.Refuse+r.Faults.Ambiguous+r.Faults.Crash+r.Faults.Freeze > 0 && !says("damaged") || r.Expect != "" && says(r.Expect)
	}
	return r.Expect != "" && says(r.Expect)
}

// neverWorked demands that several calls have failed, and that none has been committed in the round.
func (r *run) neverWorked(a *account, b *state.Batch) bool {
	failed := 0
	for _, f := range a.failures {
		if f.round == b.Round {
			failed++
		}
	}
	return failed > state.OutageStreak && len(a.posted) == a.round.postedBefore
}

// inheritsItsAttempt reports a record whose group another batch has left in doubt, where there is only one attempt.
func (r *run) inheritsItsAttempt(a *account, id int) bool {
	return a.everOnce && slices.ContainsFunc(slices.Collect(maps.Keys(a.inherited)), func(other int) bool { return r.sameGroup(a, id, other) })
}

// slicesMayFail demands of each record that a failed slice has left that its group has failed as often as it was allowed.
func (r *run) slicesMayFail(a *account, b *state.Batch) (some bool) {
	for n, s := range a.slices {
		if s.State != state.SliceFailed || s.Round != b.Round {
			continue
		}
		for _, id := range r.order[s.First-1:][:s.Records] {
			if !a.committed[id] && !r.inheritsItsAttempt(a, id) && a.round.fewestAttempts > r.faults(a, s, a.round.attemptsBefore[n]+1, func(f failure) bool {
				return !r.excused(a, f) && (r.goesWithItsCall(id) || slices.ContainsFunc(f.ids, func(other int) bool { return r.sameGroup(a, id, other) }))
			}) {
				return false
			}
			if !a.committed[id] && b.Settings.Ordered() {
				break // the others have waited for it
			}
		}
		some = true
	}
	return some
}

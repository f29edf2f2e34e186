package sim_test

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/testing/sim"
)

// witness keeps its own account of a run, from the table's writes and the
// handler's calls, and checks each against the promises as it happens.
type witness struct {
	batches    map[string]*account
	byInstance map[string]*account
	changed    chan struct{}
	parts      *sink.Files
	// killed are the invocations that a record has ended.
	killed map[*sim.Invocation]bool
	// hasStored are those that have stored a result. A process's first may wait for the batch to learn the name of its total.
	hasStored map[*sim.Invocation]bool
	// starts holds when each call began, while the pace has not been changed.
	starts  []time.Time
	repaced bool
	// The downstream is down until downUntil, once there have been enough successes.
	downUntil            time.Time
	successes            int
	lanes, announcements int
}

// account is what is known of one batch.
type account struct {
	latest *state.Batch
	// steady is since when the batch has wanted its slice messages, and halted since when it has wanted no calls.
	// relaned is when its lanes last changed.
	steady, halted, relaned, outageBegan, outageEnded time.Time
	slices                                            map[int]*state.Slice
	// claimants are the invocations that claimed each slice last, and attempts all that have ended.
	claimants map[int]*sim.Invocation
	attempts  map[[2]int]state.Attempt
	// workers are the invocations that made each attempt, and called the attempts that have made a call.
	workers map[[2]int]*sim.Invocation
	called  map[[2]int]bool

	// These are by record. begun is the round in which it was last handed to the job, and returned its latest call, if that had a result.
	posted             map[int]receipt
	committed, skipped map[int]bool
	begun, calls       map[int]int
	returned           map[int]*call

	// announcedRecords are the records that may start, unaccounted those whose latest call has left no entry, and inDoubt those that the log has named so.
	announcedRecords, unaccounted, inDoubt map[int]bool
	// inherited are in doubt since another batch has left them so.
	rejected, inherited map[int]bool
	// failed holds the records for which the log has an error. That may be a timeout of a call that has acted.
	failed map[int]bool

	running   map[*call]bool
	lastProbe *call
	// These are the latest times of the calls that succeeded before the scenario's outage was over.
	successBegan, successEnded time.Time
	failures                   []failure
	// startedIn is the round in which it has made a call under --serial, until it lets another batch go on. limitMoved is when its --pause-after last changed.
	startedIn  int
	limitMoved time.Time
	// wouldRepeat says that another batch had done some of its records when its slicer began. asked holds the questions that it has announced.
	wouldRepeat bool
	asked       []string
	// These sum up the settings that the batch has had.
	everRetried, everOnce, everRejectFailed bool
	everAuto, everConcurrent                bool
	fewestAttempts                          int
	round                                   roundFacts
	verdicts                                map[int]state.State
	announced                               map[int]state.Summary
	finished                                map[int]string
}

func newWitness() witness {
	return witness{
		batches: map[string]*account{}, byInstance: map[string]*account{},
		changed: make(chan struct{}, 1), killed: map[*sim.Invocation]bool{}, hasStored: map[*sim.Invocation]bool{},
	}
}

func parse[T any](r *run, body []byte) *T {
	value := new(T)
	if err := json.Unmarshal(body, value); err != nil {
		r.broken("%s: %v", body, err)
	}
	return value
}

func (r *run) wrote(by *sim.Invocation, _ backend.Item, w backend.Write, made bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch kind := strings.Split(w.Partition, "#"); {
	case !made:
	case kind[0] == "batch":
		r.tracef(by, "writes %s", w.Body)
		r.wroteBatch(parse[state.Batch](r, w.Body))
	case kind[0] == "slices":
		r.tracef(by, "writes %s", w.Body)
		r.wroteSlice(by, r.byInstance[kind[1]], parse[state.Slice](r, w.Body))
	case kind[0] == "log":
		r.wroteSegment(by, r.byInstance[kind[1]], w)
	}
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

func (r *run) wroteBatch(b *state.Batch) {
	a := r.batches[b.ID]
	if a == nil {
		a = &account{
			latest: b, steady: time.Now(), slices: map[int]*state.Slice{}, claimants: map[int]*sim.Invocation{},
			attempts: map[[2]int]state.Attempt{}, posted: map[int]receipt{}, begun: map[int]int{},
			workers: map[[2]int]*sim.Invocation{}, called: map[[2]int]bool{},
			committed: map[int]bool{}, skipped: map[int]bool{}, calls: map[int]int{}, returned: map[int]*call{}, running: map[*call]bool{},
			announcedRecords: map[int]bool{}, unaccounted: map[int]bool{}, inDoubt: map[int]bool{}, rejected: map[int]bool{}, inherited: map[int]bool{}, failed: map[int]bool{},
			verdicts: map[int]state.State{}, announced: map[int]state.Summary{}, finished: map[int]string{},
		}
		r.batches[b.ID], r.byInstance[b.Instance] = a, a
	}
	before := a.latest
	if b.Instance != before.Instance {
		r.broken("promise 4: batch %s was created twice", b.ID)
	}
	if b.Round == before.Round && (before.Decided() && !b.Decided() || before.State.Ended() && b.State != before.State) {
		r.broken("promise 6: round %d went from %s to %s", b.Round, before.State, b.State)
	}
	if b.Slicer.Released.Slices < before.Slicer.Released.Slices {
		r.broken("the released mark went back from %v to %v", before.Slicer.Released, b.Slicer.Released)
	}
	if !before.Active() || !b.Active() || before.Settings.Dedicated() != b.Settings.Dedicated() {
		a.steady = time.Now()
	}
	if before.Active() && !b.Active() {
		a.halted = time.Now()
	}
	if before.Settings.Lanes != b.Settings.Lanes {
		a.relaned = time.Now()
	}
	if !before.Throttle.Outage.Lasts() && b.Throttle.Outage.Lasts() {
		a.outageBegan, a.lastProbe = time.Now(), nil
		r.checkEvidence(a, b)
	} else if before.Throttle.Outage.Lasts() && !b.Throttle.Outage.Lasts() {
		a.outageEnded = time.Now()
	}
	r.repaced = r.repaced || before.Settings.Rate != b.Settings.Rate
	if !b.Blocks() {
		a.startedIn = 0
	}
	if before.Settings.PauseAt() != b.Settings.PauseAt() {
		a.limitMoved, a.steady = time.Now(), time.Now()
	}
	if b.Throttle.After != nil && before.Throttle.After == nil {
		r.checkPaused(a, *b.Throttle.After)
	}
	r.checkRepeats(a, before, b)
	r.followRound(a, b)
	if b.State.Ended() {
		a.verdicts[b.Round] = b.State
	}
	a.latest, a.everRetried = b, a.everRetried || b.Settings.Attempts > 1
	a.everOnce = a.everOnce || b.Settings.Attempts == 1
	a.everAuto, a.everConcurrent = a.everAuto || b.Throttle.Auto, a.everConcurrent || b.Settings.Concurrency > 1
	r.lanes = max(r.lanes, b.Settings.Lanes)
}

func (r *run) wroteSlice(by *sim.Invocation, a *account, s *state.Slice) {
	before, released := a.slices[s.N], s.N < a.latest.Slicer.Released.Slices
	a.slices[s.N] = s
	switch {
	case !released && len(s.Attempts) > 0:
		r.broken("slice %d was claimed before its lot was released", s.N)
	case !released:
		return
	case before.State == state.SliceDone || s.Counts.Handled() < before.Counts.Handled() || s.Cut != before.Cut || s.Last().N < before.Last().N:
		r.broken("promise 2: slice %d was\n%+v and is now\n%+v", s.N, *before, *s)
	case s.Round < before.Round:
		r.broken("promise 6: slice %d was taken back from round %d to round %d", s.N, before.Round, s.Round)
	case s.Last().N > before.Last().N:
		a.claimants[s.N], a.workers[[2]int{s.N, s.Last().N}] = by, by
		for _, id := range r.idsOf(s, outcome.Range{To: s.Log.Announced}) {
			a.announcedRecords[id] = a.announcedRecords[id] || s.Last().N == 1
		}
	case by == a.claimants[s.N] && s.State != state.SliceRunning && a.inCall([2]int{s.N, s.Last().N}):
		r.broken("promise 5: slice %d was let go while its handler still runs", s.N)
	case s.State == state.SliceDone && (a.claimants[s.N] != by || before.State != state.SliceRunning):
		r.broken("promise 2: slice %d was committed by a worker that does not hold its claim", s.N)
	}
	if a.latest.Decided() {
		r.broken("promise 1: slice %d changed after the batch was counted: %+v", s.N, *s)
	}
	if last := before.Last(); last.N > 0 && last.Result == "" && len(s.Attempts) > 0 && s.Attempts[0].N > last.N { // found lost and archived in one write
		a.attempts[[2]int{s.N, last.N}] = state.Attempt{Result: state.Lost, Error: "the claim expired: the worker crashed, or ran out of memory or time"}
	}
	for _, attempt := range s.Attempts {
		key := [2]int{s.N, attempt.N}
		if known, ok := a.attempts[key]; ok && known != attempt {
			r.broken("promise 7: attempt %d of slice %d was %+v and is now %+v", attempt.N, s.N, known, attempt)
		} else if attempt.Result != "" {
			a.attempts[key] = attempt
		}
	}
	if s.State == state.SliceDone {
		r.noteCompaction(by, a, s)
	}
	if s.State != state.SliceRunning && s.Log.Unfenced == 0 {
		r.checkSliceCounts(a, s)
	}
}

// acknowledged checks that a slice's message outlives its slice. The finalizer
// would repair that in the end, but only after a stall.
func (r *run) acknowledged(by *sim.Invocation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.batches[by.Message.Batch]
	if by.Message.Kind != backend.KindSlice || !a.latest.Active() || a.latest.Settings.Lanes > 0 || !a.steady.Before(by.Started) {
		return
	}
	if o := a.latest.Throttle.Outage; o.Lasts() || a.outageEnded.Add(notice).After(by.Started) {
		return // it has sent a later one in its place
	}
	if s := a.slices[by.Message.N]; s.State != state.SliceDone && a.latest.Settings.PauseAt() > max(s.First-1, s.Reached) && (!s.Settled() || s.Round < a.latest.Round) {
		r.broken("promise 6: the message for slice %d was acknowledged while the slice was %+v", s.N, *s)
	}
}

func (r *run) announced(summary state.Summary) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.batches[summary.Batch]
	if summary.State == string(state.Paused) {
		a.asked = append(a.asked, summary.Error)
		return
	}
	r.announcements++
	if first, ok := a.announced[summary.Round]; ok {
		if summary.Warnings, first.Warnings = nil, nil; canonical(first) != canonical(summary) {
			r.broken("promise 6: round %d was announced as %+v and as %+v", summary.Round, first, summary)
		}
		return
	}
	a.announced[summary.Round] = summary
	r.checkCounts(a, summary)
}

func canonical(summary state.Summary) string {
	text, _ := json.Marshal(summary)
	return string(text)
}

func (r *run) finish(ctx context.Context, summary slicelane.Summary) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if sim.From(ctx).Dead() {
		return context.Canceled
	}
	a := r.batches[summary.Batch]
	if first, ok := a.finished[summary.Round]; ok && first != summary.State {
		r.broken("promise 6: Finish was told %s and then %s", first, summary.State)
	}
	a.finished[summary.Round] = summary.State
	return nil
}

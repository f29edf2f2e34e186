package state

import (
	"strings"
	"testing"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/fault"
)

type item = Batch

func in(state State) func(*item) { return func(b *item) { b.State = state } }

func stopping(b *item) { b.Stop = Verdict{State: Failed, Reason: "the cause"} }

// resent is what ResendAll makes of running.
func resent(b *item) { b.Slicer.Sent, b.Slicer.Resend = 0, 2 }

func TestControls(t *testing.T) {
	resume := func(b *item) error { return Resume(b, now) }
	set := func(c Controls, off ...string) func(*item) error {
		return func(b *item) error { return Set(b, Change{Controls: c, Off: off}, now) }
	}
	paced := func(b *item) { b.Settings.Lanes, b.Settings.Rate = 2, 50 }
	cancelled := func(b *item) { b.Stop = Verdict{State: Cancelled, Reason: "cancelled by an operator"} }
	checkRows(t, running, map[string]row[item]{
		"pause":               {rule: Pause, want: in(Paused)},
		"pause while staging": {given: in(Staging), rule: Pause, err: errRefusal},
		"pause while stopped": {given: stopping, rule: Pause, err: errRefusal},
		"resume":              {given: in(Paused), rule: resume, want: func(b *item) { b.State = Running; resent(b) }},
		"resume unpaused":     {rule: resume, err: fault.ErrNoChange},
		"resume ended":        {given: in(Failed), rule: resume, err: errRefusal},
		"cancel":              {rule: Cancel, want: cancelled},
		"cancel twice":        {given: cancelled, rule: Cancel, err: fault.ErrNoChange},
		"cancel finishing":    {given: in(Finishing), rule: Cancel, err: errRefusal},
		"set":                 {given: paced, rule: set(Controls{Attempts: 9}), want: func(b *item) { b.Settings.Attempts = 9 }},
		"set out of bounds":   {rule: set(Controls{Attempts: 900}), err: errRefusal},
		"set no rate":         {given: paced, rule: set(Controls{}, "rate"), want: func(b *item) { b.Settings.Rate = 0 }},
		"set shared lanes": {
			given: paced, rule: set(Controls{}, "rate", "lanes"),
			want: func(b *item) { b.Settings.Rate, b.Settings.Lanes = 0, 0; resent(b) },
		},
		"seal":            {given: in(Staging), rule: func(b *item) error { return Seal(b, now) }, want: func(b *item) { b.State = Slicing; resent(b) }},
		"retry succeeded": {given: in(Succeeded), rule: MayRetry, err: errRefusal},
		"retry running":   {rule: MayRetry, err: errRefusal},
		"retry": {
			given: func(b *item) {
				stopping(b)
				b.State, b.Ending.Chore, b.Ledger.Settled.Done = Failed, ChoreClosed, 2
			},
			rule: func(b *item) error { return Retry(b, Change{}, true, false, now) },
			want: func(b *item) {
				*b = *running()
				b.Round, b.RejectFailed, b.Ledger = 2, true, Ledger{Seen: 2, Open: Spans{{To: 2, Kind: SpanBusy}}}
				b.Throttle.DoneBefore = 2
				resent(b)
			},
		},
	})
}

func TestSlicing(t *testing.T) {
	slicing := func() *item { return &item{State: Slicing, Slicer: Slicer{Epoch: 1, Tries: 1}} }
	held := func(c Claim) func(*item) { return func(b *item) { b.Slicer.Claim = c } }
	begin := func(b *item) error { return BeginSlicing(b, mine, now) }
	began := func(tries int) func(*item) {
		return func(b *item) { b.Slicer = Slicer{Claim: mine, Epoch: 2, Tries: tries} }
	}
	mark := Mark{Slices: 1, Records: 5}
	save := func(s Stretch) func(*item) error {
		s.Written, s.Cursor = mark, []byte("1")
		return AsSlicer(mine, func(b *item) error { return SaveSlicing(b, 0, &s, now) })
	}
	saved := func(b *item) {
		b.Slicer.Written, b.Slicer.Cursor, b.Slicer.Tries, b.Looks.Progress = mark, []byte("1"), 0, now.Time
	}
	end := func(failure error, interrupted bool) func(*item) error {
		return func(b *item) error { return EndSlicing(b, 0, failure, interrupted, now) }
	}
	free := func(b *item) { b.Slicer.Claim, b.Slicer.Called = Claim{}, now.Time }
	checkRows(t, slicing, map[string]row[item]{
		"begin":                 {given: held(expired), rule: begin, want: began(2)},
		"begin after a kill":    {given: held(orphaned), rule: begin, want: began(1)},
		"begin beside another":  {given: held(theirs), rule: begin, err: fault.ErrSuperseded},
		"begin while paused":    {given: in(Paused), rule: begin, err: fault.ErrSuperseded},
		"save within a lot":     {given: held(mine), rule: save(Stretch{}), want: saved},
		"save a lot":            {given: held(mine), rule: save(Stretch{Lots: mark}), want: func(b *item) { saved(b); b.Slicer.Released = mark }},
		"save without a claim":  {given: held(theirs), rule: save(Stretch{}), err: fault.ErrSuperseded},
		"save without progress": {given: held(mine), rule: func(b *item) error { return SaveSlicing(b, 0, nil, now) }, want: func(*item) {}},
		"seal": {given: held(mine), rule: save(Stretch{Sealed: true}), want: func(b *item) {
			saved(b)
			b.State, b.Slicer.Released, b.Slicer.Sealed, b.Slicer.Cursor = Running, mark, true, nil
		}},
		"end in trouble":  {given: held(mine), rule: end(errCause, false), want: func(b *item) { free(b); b.Trouble = "slicer: the cause" }},
		"end on bad data": {given: held(mine), rule: end(&fault.FatalError{Err: errCause}, false), want: func(b *item) { free(b); stopping(b) }},
		"end interrupted": {given: held(mine), rule: end(errCause, true), want: func(b *item) { free(b); b.Slicer.Tries = 0 }},
	})
}

func TestWatchDecides(t *testing.T) {
	open := Spans{{From: 1, To: 2}}
	for name, c := range map[string]struct {
		given         func(*item)
		scan          Scan
		stop, verdict State
		reason        string
	}{
		"still open":    {scan: Scan{Open: open}},
		"not sealed":    {given: func(b *item) { b.Slicer.Sealed = false }, scan: Scan{Settled: Tally{SlicesDone: 2, Done: 4}}},
		"all done":      {scan: Scan{Settled: Tally{SlicesDone: 2, Done: 4}}, verdict: Succeeded},
		"with a reject": {scan: Scan{Settled: Tally{SlicesDone: 2, Done: 3, Rejected: 1}}, verdict: Partial},
		"one failed":    {scan: Scan{Settled: Tally{SlicesDone: 1, SlicesFailed: 1, Done: 2, Unprocessed: 2}}, verdict: Failed, reason: "out of attempts"},
		"one damaged":   {scan: Scan{Settled: Tally{SlicesFailed: 1, SlicesDamaged: 1, Unprocessed: 4}}, verdict: Failed, reason: "damaged part"},
		"one missing":   {scan: Scan{Settled: Tally{SlicesDone: 2, Done: 3}}, verdict: Failed, reason: "do not add up"},
		"stopped":       {given: stopping, scan: Scan{Settled: Tally{Unprocessed: 4}}, stop: Failed, verdict: Failed, reason: "the cause"},
		"too many rejects": {
			given: func(b *item) { b.Settings.MaxRejects = "0" }, scan: Scan{Open: open, Unsettled: Tally{Rejected: 1}}, stop: Failed, reason: "--max-rejects",
		},
		"too late": {
			given: func(b *item) { b.RoundStarted, b.Settings.Deadline = 0, Duration(time.Second) }, scan: Scan{Open: open}, stop: Failed, reason: "--deadline",
		},
	} {
		b := running()
		if c.scan.Seen = 2; c.given != nil {
			c.given(b)
		}
		r, err := EnterLook(b, Look{Scan: &c.scan, Stall: time.Minute}, now)
		if err != nil || !r.Counted || b.Stop.State != c.stop || b.Ending.Verdict.State != c.verdict || !strings.Contains(b.Summary().Error, c.reason) {
			t.Errorf("%s: got %+v, %+v, %v", name, b.Stop, b.Ending, err)
		}
		if _, err := EnterLook(b, Look{Scan: &c.scan}, now); err == nil {
			t.Errorf("%s: the scan was counted twice", name)
		}
	}
}

func TestRepairsComeLaterEachTime(t *testing.T) {
	b, at := running(), now
	var seconds []int
	for second := range 100 {
		at.Time = now.Add(time.Duration(second) * time.Second)
		if r, _ := EnterLook(b, Look{Scan: &Scan{Seen: 2, Open: Spans{{To: 2}}}, Scans: b.Ledger.Scans, Stall: 20 * time.Second}, at); r.Slices {
			seconds = append(seconds, second)
		}
	}
	if len(seconds) != 3 || seconds[0] != 20 || seconds[1] != 40 || seconds[2] != 80 {
		t.Errorf("messages were sent again after %v seconds", seconds)
	}
}

func TestEnding(t *testing.T) {
	finishing := func() *item {
		b := running()
		b.State, b.Ending = Finishing, Ending{Verdict: Verdict{State: Succeeded}, Claim: mine, Chore: ChoreOutput, Tries: 2}
		return b
	}
	held := func(c Claim) func(*item) { return func(b *item) { b.Ending.Claim = c } }
	at := func(step Chore) func(*item) { return func(b *item) { b.Ending.Chore = step } }
	begin := func(b *item) error { return BeginEnding(b, mine, now) }
	end := func(done ChoreEnd) func(*item) error {
		return func(b *item) error { return EndChore(b, mine, done, now) }
	}
	joined := func(b *item) { b.Ending.Chore, b.Ending.Tries, b.Ended = ChoreSummary, 1, now.Time }
	output := backend.Object{Location: "/out"}
	checkRows(t, finishing, map[string]row[item]{
		"begin":                {given: held(expired), rule: begin, want: func(b *item) { b.Ending.Claim, b.Ending.Tries = mine, 3 }},
		"begin beside another": {given: held(theirs), rule: begin, err: fault.ErrSuperseded},
		"begin after recheck":  {given: func(b *item) { *b = *running() }, rule: begin, err: fault.ErrSuperseded},
		"output":               {rule: end(ChoreEnd{Chore: ChoreOutput, Written: output}), want: func(b *item) { joined(b); b.Ending.Output = output }},
		"its own write":        {given: at(ChoreSummary), rule: end(ChoreEnd{Chore: ChoreOutput}), err: fault.ErrNoChange},
		"without a claim":      {given: held(theirs), rule: end(ChoreEnd{Chore: ChoreOutput}), err: fault.ErrSuperseded},
		"output given up": {rule: end(ChoreEnd{Chore: ChoreOutput, Err: errCause}), want: func(b *item) {
			joined(b)
			b.Ending.Verdict = Verdict{State: Failed, Reason: "joining the output: the cause"}
		}},
		"hook given up": {given: at(ChoreHook), rule: end(ChoreEnd{Chore: ChoreHook, Err: errCause}), want: func(b *item) {
			b.State, b.Ending.Chore, b.Ending.Tries, b.Ending.Warnings = Succeeded, ChoreAnnounce, 1, []string{"calling the job's Finish hook: the cause"}
		}},
		"recheck": {rule: func(b *item) error { return Recheck(b, mine, now) }, want: func(b *item) {
			*b = *running()
			b.Ledger = Ledger{Scans: 1, Rechecks: 1, Seen: 2, Open: Spans{{To: 2, Kind: SpanBusy}}}
			resent(b)
		}},
	})
}

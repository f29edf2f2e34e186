package state

import (
	"testing"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/state/settings"
)

func TestParked(t *testing.T) {
	for name, c := range map[string]struct {
		after   *int
		state   SliceState
		reached int64
		want    bool
	}{
		"no limit":                {},
		"before its first record": {after: new(2), want: true},
		"at its first record":     {after: new(3)},
		"it has run to the limit": {after: new(3), reached: 3, want: true},
		"the limit was raised":    {after: new(4), reached: 3},
		"it runs":                 {after: new(0), state: SliceRunning},
	} {
		s, b := pending(), running()
		s.First, s.State, s.Reached, b.Settings.PauseAfter = 3, c.state, c.reached, c.after
		if PastPause(s, b) != c.want || c.state == SlicePending && MayClaim(s, b, now) == c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}

// limited has --pause-after 2, and has spent 10 of a budget of 11.
func limited() *Batch {
	b := running()
	b.Settings.PauseAfter, b.Settings.Budget = new(2), settings.Amounts{"tokens": 11, "cents": 5}
	b.Ledger.Settled.Totals = Totals{"tokens": decimal.NewFromInt(10)}
	return b
}

func afterTwo(b *Batch) {
	b.State, b.Throttle.After, b.Throttle.Drained = Paused, new(2), true
}

func spent(b *Batch) { b.Settings.Budget["tokens"] = 10 }

func atBudget(b *Batch) {
	spent(b)
	b.State, b.Throttle.Budget = Paused, "tokens"
}

func TestPauseAtLimit(t *testing.T) {
	look := func(pauseAt int64, scan Scan) func(*Batch) error {
		return func(b *Batch) error { pauseAtLimit(b, Look{Scan: &scan, PauseAt: pauseAt}); return nil }
	}
	stoppedAt, same := look(2, Scan{Seen: 2}), func(*Batch) {}
	checkRows(t, limited, map[string]row[Batch]{
		"all have reached it":      {rule: stoppedAt, want: afterTwo},
		"one can run":              {rule: look(2, Scan{Seen: 2, Runnable: true}), want: same},
		"the scan was cut short":   {rule: look(2, Scan{Seen: 2, CutShort: true}), want: same},
		"one was released since":   {rule: look(2, Scan{Seen: 1}), want: same},
		"the limit moved since":    {rule: look(1, Scan{Seen: 2}), want: same},
		"the input is not all cut": {given: func(b *Batch) { b.Slicer.Sealed = false }, rule: stoppedAt, want: same},
		"an operator has paused":   {given: func(b *Batch) { spent(b); b.State = Paused }, rule: stoppedAt, want: same},
		"the budget comes first":   {given: spent, rule: stoppedAt, want: atBudget},
		"a slice still runs":       {given: atBudget, rule: look(2, Scan{Running: []int{0}}), want: same},
		"none runs any more":       {given: atBudget, rule: stoppedAt, want: func(b *Batch) { b.Throttle.Drained = true }},
	})
}

func TestResumeLiftsOnlyTheLimitThatHasPaused(t *testing.T) {
	resume := func(b *Batch) error { return Resume(b, now) }
	resumed := func(b *Batch) { b.State, b.Throttle = Running, Throttle{}; ResendAll(b, now) }
	checkRows(t, limited, map[string]row[Batch]{
		"--pause-after":        {given: afterTwo, rule: resume, want: func(b *Batch) { resumed(b); b.Settings.PauseAfter, b.Passed = nil, new(2) }},
		"--pause-after raised": {given: func(b *Batch) { afterTwo(b); b.Settings.PauseAfter = new(3) }, rule: resume, want: func(b *Batch) { resumed(b); b.Passed = new(2) }},
		"before the job's own": {
			given: func(b *Batch) { afterTwo(b); b.JobLimits.PauseAfter = new(9) }, rule: resume,
			want: func(b *Batch) { resumed(b); b.Settings.PauseAfter, b.Passed = new(9), new(2) },
		},
		"a budget":            {given: atBudget, rule: resume, want: func(b *Batch) { resumed(b); delete(b.Settings.Budget, "tokens") }},
		"a budget raised":     {given: func(b *Batch) { atBudget(b); b.Settings.Budget["tokens"] = 11 }, rule: resume, want: resumed},
		"an operator's pause": {given: func(b *Batch) { spent(b); b.State = Paused }, rule: resume, want: resumed},
	})
}

func TestLimitLifted(t *testing.T) {
	gated := func(b *Batch) { afterTwo(b); b.JobLimits.PauseAfter = new(2) }
	for name, c := range map[string]struct {
		given func(*Batch)
		asked Controls
		off   settings.Off
		want  bool
	}{
		"an operator's pause": {given: func(b *Batch) { b.State = Paused }},
		"the same line":       {given: afterTwo, asked: Controls{PauseAfter: new(2)}},
		"raised":              {given: afterTwo, asked: Controls{PauseAfter: new(3)}, want: true},
		"left out":            {given: afterTwo, want: true},
		"the job's own":       {given: gated},
		"the job's, off":      {given: gated, off: settings.Off{"pause_after"}, want: true},
		"the same budget":     {given: atBudget, asked: Controls{Budget: settings.Amounts{"tokens": 10}}},
		"another budget":      {given: atBudget, asked: Controls{Budget: settings.Amounts{"cents": 5}}, want: true},
	} {
		b := limited()
		if c.given(b); LimitLifted(b, Request{Settings: Settings{Controls: c.asked}, Off: c.off}) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}

func TestAnAnswerAboutTheUpgradeLiftsNoOtherCheck(t *testing.T) {
	b := running()
	if err := AskAboutChangedID(b, "earlier", "line 2"); err != nil {
		t.Fatal(err)
	}
	if LimitLifted(b, Request{Settings: Settings{Recurring: true}}) || !LimitLifted(b, Request{Again: true}) {
		t.Error("only --again should answer it")
	}
	if err := Resume(b, now); err != nil || !b.TakesChangedIDs || b.Again {
		t.Errorf("got %v, and %+v", err, b)
	}
}

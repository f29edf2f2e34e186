package ui

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/state"
)

const (
	// maxWatches bounds the batches whose attempts are kept in memory.
	maxWatches = 8
	// A batch is moving if a record has had its outcome within stillAfter. One that is
	// not is diagnosed less often the longer it stands, but every maxDiagnosisAge.
	stillAfter      = 5 * time.Second
	maxDiagnosisAge = 30 * time.Second
)

// follower is all that is kept about a batch from one request to the next. Pages that show the same batch share it.
type follower struct {
	instance string

	mu       sync.Mutex
	mirror   mirror
	timeline timeline
	// steps follows those of a flow.
	steps []follower

	diagnosis control.Diagnosis
	diagnosed clock.Time
	situation situation
	// stopped is when the batch was last seen without a process.
	stopped clock.Time
}

// followers holds the batches that were last looked at, the latest first.
type followers struct {
	mu  sync.Mutex
	all []*follower
}

func (ws *followers) of(b *state.Batch) *follower {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w := &follower{instance: b.Instance}
	if i := slices.IndexFunc(ws.all, func(w *follower) bool { return w.instance == b.Instance }); i >= 0 {
		w = ws.all[i]
		ws.all = slices.Delete(ws.all, i, i+1)
	}
	ws.all = slices.Insert(ws.all[:min(len(ws.all), maxWatches-1)], 0, w)
	return w
}

func (w *follower) refresh(ctx context.Context, e *control.Control, b *state.Batch) error {
	if err := w.mirror.refresh(ctx, e, b); err != nil {
		return err
	}
	if w.mirror.changed {
		w.timeline, w.mirror.changed = layOut(w.mirror.attempts), false
		w.timeline.addOutcomes(w.mirror.traces)
	}
	return nil
}

// situation is what a diagnosis depends on, apart from the slices.
type situation struct {
	round           int
	state           state.State
	stop            state.Verdict
	chore           state.Chore
	trouble, notice string
	progress        clock.Time
	// actions counts what operators have done, and waitsFor is the batch that this one waits for.
	actions            int
	waitsFor           string
	unattended, moving bool
}

// diagnose spares the engine's reads while the batch moves, or stands for a reason that only a control can change.
func (w *follower) diagnose(ctx context.Context, c *control.Control, b *state.Batch, now clock.Time) (control.Diagnosis, error) {
	is := situation{
		round: b.Round, state: b.State, stop: b.Stop, chore: b.Ending.Chore, trouble: b.Trouble, notice: b.Notice(),
		actions: b.Action.N, waitsFor: b.Order.WaitsFor, unattended: c.Unattended(b),
	}
	hasWork := w.timeline.running || b.Ledger.Open.Waiting() > 0 // or else all that is left backs off
	is.moving = b.Active() && !is.unattended && is.notice == "" && hasWork && now.Sub(w.timeline.lastOutcome) < stillAfter
	if !is.moving {
		is.progress = b.Looks.Progress
	}
	age := now.Sub(w.diagnosed)
	// The advice may also depend on another batch, or on a local input that can be changed.
	outside := b.Waiting() || is.unattended || c.Machine != nil && b.Closed() && !b.State.Complete()
	stale := b.Active() && !is.moving && age >= min(now.Sub(b.Looks.Progress)/4, maxDiagnosisAge) || outside && age >= stillAfter
	if is != w.situation || stale || b.IsFlow() && !b.Closed() { // a flow moves in its steps
		d, err := c.Diagnose(ctx, b.ID)
		if err != nil {
			return d, err
		}
		if is.moving && !b.IsFlow() {
			d = control.Diagnosis{Status: d.Status, Phase: "running"}
		}
		w.diagnosis, w.diagnosed, w.situation = d, now, is
	}
	// The counts are always the latest.
	d := w.diagnosis
	d.Status, d.Trouble = b.Status(), b.Trouble
	d.LastCommit = max(b.Ledger.LastCommit, w.timeline.lastOutcome).UTC()
	d.Unattended, d.Staged, d.History, d.Tokens = is.unattended, w.diagnosis.Staged, w.diagnosis.History, w.diagnosis.Tokens
	return d, nil
}

// pace is records a second, of late, and what keeps that from being higher.
type pace struct {
	Rate  float64 `json:"rate"`
	Limit string  `json:"limit,omitempty"`
}

func (w *follower) pace(c *control.Control, b *state.Batch, d *control.Diagnosis, now clock.Time) (p pace) {
	if d.Unattended {
		w.stopped = now
		return p
	}
	backsOff := len(d.BackingOff) > 0 && len(d.Running) == 0
	if b.Active() && w.mirror.backlog() == 0 && d.Outage == nil && !backsOff {
		// What it did before a pause, a change, an outage or a crash says nothing of its pace now.
		since := max(b.RoundStarted, b.Action.At, b.Throttle.Outage.Ended, w.stopped)
		p.Rate = w.timeline.rate(since, now, c.Host.Renewal+c.Host.Tick)
	}
	p.Limit = limitOf(b, p.Rate)
	return p
}

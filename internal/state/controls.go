package state

import (
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// The rules for what a trigger, a producer or an operator asks for.

// Begin starts the first round of a batch that has its job and its settings. asked is those before the defaults.
func Begin(b *Batch, asked Settings, now Now) {
	b.Throttle.Auto = FindsItsPace(b, &asked) && asked.Concurrency == 0
	b.State, b.Round, b.Created, b.RoundStarted = Slicing, 1, now.Time, now.Time
	b.Slicer, b.Looks = Slicer{Called: now.Time}, Looks{Progress: now.Time}
	if b.Settings.Staged {
		b.State = Staging
	}
}

// steerable refuses to steer a batch whose outcome is no longer open.
func steerable(b *Batch, verb string) error {
	switch {
	case b.State == Failed || b.State == Cancelled:
		return fault.Usagef("batch %s cannot be %s: it has ended as %s, and retry starts it again", b.ID, verb, b.State)
	case b.State.Ended():
		return fault.Usagef("batch %s cannot be %s: it has already ended as %s", b.ID, verb, b.State)
	case b.Decided():
		return fault.Usagef("batch %s cannot be %s: it is about to end", b.ID, verb)
	case b.Stopping():
		return fault.Usagef("batch %s cannot be %s: it is stopping (%s)", b.ID, verb, b.Stop.Reason)
	}
	return nil
}

// Pause lets running slices commit and starts no others. Workers drop their messages.
func Pause(b *Batch) error {
	if err := steerable(b, "paused"); err != nil {
		return err
	}
	if b.State == Staging {
		return fault.Usagef("batch %s is still being staged, so nothing runs yet", b.ID)
	}
	b.State = Paused
	b.tell(Command{Verb: verbPause})
	return nil
}

// Resume lets a paused batch go on, without the limit that has paused it.
func Resume(b *Batch, now Now) error {
	if err := steerable(b, "resumed"); err != nil {
		return err
	}
	if b.State != Paused {
		return fault.ErrNoChange
	}
	if b.AwaitsApproval() {
		return fault.Usagef("batch %s waits for approval, which resume does not give: someone other than its submitter must run approve %[1]s", b.ID)
	}
	b.tell(Command{Verb: verbResume, Answers: b.Flow.Limiting})
	b.State, b.Flow.Limiting = b.Phase(), 0
	liftLimit(b)
	askIfOvertaken(b)
	ResendAll(b, now)
	return nil
}

// Cancel stops a batch. It ends once its running slices have. One that has failed stays so, and lets those behind it go on.
func Cancel(b *Batch) error {
	if b.Stop.State == Cancelled || b.Order.Dismissed {
		return fault.ErrNoChange
	}
	if b.State == Failed && (b.Blocks() || b.Owes()) {
		b.Order.Dismissed = true
		b.tell(Command{Verb: verbDismiss})
		return nil
	}
	if err := steerable(b, "cancelled"); err != nil {
		return err
	}
	stop(b, Verdict{State: Cancelled, Reason: "cancelled by an operator"})
	return nil
}

// Change is new values for some controls, and the names of those to turn off.
type Change struct {
	Controls
	Off     settings.Off     `json:"off,omitempty"`
	Workers settings.Workers `json:"-"`
}

// Set changes a batch's controls.
func Set(b *Batch, change Change, now Now) error {
	if err := steerable(b, "changed"); err != nil {
		return err
	}
	b.tell(Command{Verb: verbSet, Change: change})
	return applyChange(b, change, now)
}

func applyChange(b *Batch, change Change, now Now) error {
	asked := Settings{Controls: change.Controls}.Over(Asked(b), change.Off)
	if b.IsFlow() {
		return setFlowControls(b, asked.Controls, change.Workers)
	}
	changed, err := asked.Resolve(b.PerRecord, change.Workers)
	if err != nil {
		return &fault.UsageError{Err: err}
	}
	was := b.Settings
	// The other kind of lane has other messages, and those of slices past --pause-after have been dropped.
	if changed.Dedicated() != was.Dedicated() || changed.PauseAt() != was.PauseAt() {
		ResendAll(b, now)
	}
	if fewer := changed.Lanes < was.Lanes || !was.Dedicated(); !changed.Dedicated() || fewer && b.Slicer.Released.Slices > 0 {
		b.Throttle.Narrowing = Narrowing{Active: changed.Dedicated()}
	}
	b.Settings, b.Throttle.Auto, b.Throttle.BelowRate = changed, FindsItsPace(b, &asked) && change.Concurrency == 0, false
	return nil
}

// Asked returns the batch's settings without the lanes and the concurrency, if it was left to find those.
func Asked(b *Batch) Settings {
	s := b.Settings
	if b.Throttle.Auto {
		s.Lanes, s.Concurrency = 0, 0
	}
	return s
}

// FindsItsPace reports whether settings, before the defaults, leave it to the batch how many calls run at once.
// A job that works in transactions never does, since each would take a connection that the user has not allowed for.
func FindsItsPace(b *Batch, asked *Settings) bool {
	return asked.Paced() && asked.Lanes == 0 && asked.Concurrency <= 1 && !b.Transacts && !asked.Ordered()
}

// ResendAll takes every message of the batch to be lost, so that the slicer sends them
// again. A slicer that is running loses its claim, or it would move the sent mark back up.
func ResendAll(b *Batch, now Now) {
	sent := b.Ledger.Seen
	if len(b.Ledger.Open) > 0 {
		sent = b.Ledger.Open[0].From
	}
	b.Slicer.Claim, b.Slicer.Tries, b.Slicer.Called = Claim{}, 0, 0
	b.Slicer.Sent, b.Slicer.Resend = sent, b.Slicer.Released.Slices
	b.Looks = Looks{Progress: now.Time}
	b.Throttle.NotBefore = b.Throttle.BusyUntil
	if o := &b.Throttle.Outage; o.Lasts() { // nobody has been probing, so that time does not count
		o.Waiting, o.Probes, o.LastProbe, o.NextProbe = now.Time, 0, 0, now.Time
	}
}

// MayRetry refuses a batch that has no round to retry.
func MayRetry(b *Batch) error {
	switch {
	case b.State.Complete() && !HookFailed(b):
		return fault.Usagef("batch %s has no slice to retry, as all of them committed: add --rejected to take its rejects again, or run it anew with --again", b.ID)
	case !b.State.Ended():
		return fault.Usagef("batch %s is %s: only a failed or cancelled batch can be retried", b.ID, b.State)
	}
	return nil
}

// Retry starts the next round of a batch that is closed. With rejectFailed, the records that
// ran out of attempts become rejects. staging says that the batch takes additions and was never sealed.
func Retry(b *Batch, change Change, rejectFailed, staging bool, now Now) error {
	if b.State = b.Phase(); staging {
		b.State = Staging
	}
	b.Round, b.RejectFailed, b.RoundStarted, b.Ended = b.Round+1, rejectFailed, now.Time, 0
	b.Stop, b.Ending, b.Order, b.Trouble = Verdict{}, Ending{}, Order{}, ""
	b.Throttle = Throttle{Auto: b.Throttle.Auto, DoneBefore: b.Ledger.Acted(), BusyUntil: b.Throttle.BusyUntil}
	b.Flow.Limiting, b.Flow.Blocks, b.Flow.Owes = 0, false, false
	b.tell(Command{Verb: verbRetry, Change: change, RejectFailed: rejectFailed})
	countAfresh(b, now)
	err := applyChange(b, change, now)
	b.Throttle.Narrowing = Narrowing{} // nothing runs between rounds
	askIfOvertaken(b)
	return err
}

// countAfresh empties the ledger. All slices go into one span that counts as begun, which a scan reads whole.
func countAfresh(b *Batch, now Now) {
	released := b.Slicer.Released.Slices
	b.Ledger = Ledger{Seen: released, LastCommit: b.Ledger.LastCommit}
	if released > 0 {
		b.Ledger.Open = Spans{{From: 0, To: released, Kind: SpanBusy}}
	}
	ResendAll(b, now)
}

// NoteAddition keeps a staged batch from being taken for forgotten.
func NoteAddition(b *Batch, now Now) error {
	if b.State != Staging {
		return fault.ErrNoChange
	}
	b.Looks.Progress = now.Time
	return nil
}

// Seal lets the slicer at a staged batch whose log has been closed to additions.
func Seal(b *Batch, now Now) error {
	if b.State != Staging {
		return fault.ErrNoChange
	}
	b.State = Slicing
	ResendAll(b, now)
	return nil
}

// Restage gives a staged batch other settings, which any producer may until slicing
// begins. After that, one that would change the result is refused, not ignored.
func Restage(b *Batch, s Settings, perRecord, auto bool) error {
	has := b.Settings
	has.Reading = has.OfValues()
	switch {
	case b.Slicer.Epoch == 0 && !b.Decided() && !s.Equal(b.Settings):
		b.Settings, b.PerRecord, b.Throttle.Auto = s, perRecord, auto
		return nil
	case string(settings.Identity(b.Job, &s, nil)) != string(settings.Identity(b.Job, &has, nil)):
		return fault.Usagef("batch %s has begun with other settings: leave out those that change its result, or use another --key", b.ID)
	case !s.ExpectsAs(&has):
		return fault.Usagef("batch %s has begun, so it is too late for other --expect flags: leave them out, or use another --key", b.ID)
	}
	return fault.ErrNoChange
}

// Expire ends the retention of a batch that is closed, so that it is no longer found.
func Expire(b *Batch) error {
	if !b.Closed() || b.Blocks() || b.Owes() {
		return fault.ErrSuperseded
	}
	b.expire()
	return nil
}

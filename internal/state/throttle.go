package state

import (
	"time"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/fault"
)

// Throttle is how the engine itself sets a batch's pace. It stands apart from the
// operator's settings, which it never changes.
type Throttle struct {
	// Auto says that a rate or a quota came without lanes or concurrency. A lane then
	// starts a call whenever its share allows, however many earlier ones still run.
	Auto bool `json:"auto,omitempty"`
	// BelowRate says that the lanes and the concurrency are too few for the rate, at the time that calls take.
	BelowRate bool `json:"behind,omitempty"`
	// TableHeld says that most slices wait for the table's capacity.
	TableHeld bool      `json:"table_held,omitempty"`
	Outage    Outage    `json:"outage,omitzero"`
	Narrowing Narrowing `json:"narrowing,omitzero"`
	// PastOutages are those of this round that came before Outage.
	PastOutages []Period `json:"past_outages,omitempty"`
	// Success has the latest times of the calls that are known to have succeeded.
	Success Call `json:"success,omitzero"`
	// Cleared is the time up to which the outages are all known, so that any other failure is its record's own.
	Cleared clock.Time `json:"cleared,omitempty"`
	// BusyUntil is the end of the longest wait that the downstream has asked of a lane. Lanes forget
	// theirs at a pause or a restart, so NotBefore then makes all of them wait for that.
	BusyUntil clock.Time `json:"busy_until,omitempty"`
	NotBefore clock.Time `json:"not_before,omitempty"`
	// Refused is when the downstream, after a while without any success, was too busy for a call.
	Refused clock.Time `json:"refused,omitempty"`
	// Budget names the total whose budget has paused the batch, After the --pause-after that has, or else Question.
	// Drained says that no slice has run since.
	Budget   string   `json:"budget,omitempty"`
	After    *int     `json:"after,omitempty"`
	Question Question `json:"question,omitzero"`
	Drained  bool     `json:"drained,omitempty"`
	// DoneBefore is the number of records that earlier rounds have acted on.
	DoneBefore int64 `json:"done_before,omitempty"`
}

// Narrowing is a batch that has been given fewer lanes, while slices that began before may still run.
type Narrowing struct {
	Active bool `json:"active,omitempty"`
	// Seen is when the finalizer first saw it.
	Seen clock.Time `json:"seen,omitempty"`
	// Lanes is the number that may start slices meanwhile.
	Lanes int `json:"lanes,omitempty"`
}

// OpenLanes is the number of dedicated lanes that may start slices.
func (b *Batch) OpenLanes() int {
	if n := b.Throttle.Narrowing; n.Active {
		return min(n.Lanes, b.Settings.Lanes)
	}
	return b.Settings.Lanes
}

// Limited reports whether a budget, --pause-after or a question has paused the batch, and not an operator.
func (b *Batch) Limited() bool {
	return b.State == Paused && !b.Stopping() && (b.Throttle.Budget != "" || b.Throttle.After != nil || b.Asks())
}

// AtLimit reports whether the slices of such a batch have come to rest, so that there is nothing to wait for.
func (b *Batch) AtLimit() bool { return b.Limited() && b.Throttle.Drained }

// throttle adjusts the batch's pace to what a scan has found.
func throttle(b *Batch, look Look, now Now) {
	t, scan := &b.Throttle, look.Scan
	if scan.BelowRate+scan.AtRate > 0 {
		t.BelowRate = scan.BelowRate > scan.AtRate
	}
	if scan.TableHeld+scan.NotTableHeld > 0 {
		t.TableHeld = scan.TableHeld > scan.NotTableHeld
	}
	if t.Narrowing.Active && t.Narrowing == look.Throttle.Narrowing { // or it has been narrowed again since the scan began
		narrow(b, look, now)
	}
}

// narrow opens as many of a batch's new lanes as the slices that still run elsewhere leave room for.
func narrow(b *Batch, look Look, now Now) {
	n := &b.Throttle.Narrowing
	if n.Seen == 0 {
		n.Seen = now.Time
	}
	if look.Began.Sub(n.Seen) < look.Lag || look.Scan.CutShort {
		return // a worker that has not heard of the change may yet start a slice
	}
	elsewhere := func(lanes int) (count int) {
		for _, lane := range look.Scan.Running {
			if lane == 0 || lane > lanes {
				count++
			}
		}
		return count
	}
	open := b.Settings.Lanes
	for open > 0 && open+elsewhere(open) > b.Settings.Lanes {
		open--
	}
	if n.Lanes = open; open == b.Settings.Lanes {
		*n = Narrowing{}
	}
}

// TurnedAway reports a batch for whose calls the downstream has been too busy, and none of which has succeeded since.
func (b *Batch) TurnedAway() bool { return b.Throttle.Refused > b.Ledger.LastCommit }

// NoteRefusal notes a call that the downstream was too busy for, if none has succeeded for so long. That is one write for each stall.
func NoteRefusal(b *Batch, quiet time.Duration, now Now) error {
	if b.TurnedAway() || now.Sub(max(b.Ledger.LastCommit, b.RoundStarted)) < quiet {
		return fault.ErrNoChange
	}
	b.Throttle.Refused = now.Time
	return nil
}

// NoteBusy notes a long wait that the downstream has asked for. Many lanes may bring much the same news.
func NoteBusy(b *Batch, until clock.Time) error {
	if until.Sub(b.Throttle.BusyUntil) < time.Second {
		return fault.ErrNoChange
	}
	b.Throttle.BusyUntil = until
	return nil
}

package state

import (
	"bytes"
	"encoding/json"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/fault"
)

// NeedsSlicer reports whether there is input to cut, or there are released slices that the lanes have not been told of.
func NeedsSlicer(b *Batch) bool {
	return b.Active() && (!b.Slicer.Sealed && !b.Step.Starved || b.Slicer.Sent < SlicerSends(b))
}

// BeginSlicing claims the batch for one slicer, and raises the epoch that its slices will carry.
func BeginSlicing(b *Batch, claim Claim, now Now) error {
	switch {
	case b.Slicer.Claim == claim:
		return fault.ErrNoChange
	case !NeedsSlicer(b) || now.Live(b.Slicer.Claim):
		return fault.ErrSuperseded
	case !now.orphaned(b.Slicer.Claim): // a process that was killed has not failed
		b.Slicer.Tries++
	}
	b.Slicer.Claim = claim
	b.Slicer.Epoch++
	return nil
}

// AsSlicer applies a rule only while the claim is the batch's. Every write of a slicer goes through it, as
// one that has lost its claim would otherwise read back its successor's epoch, and write over that one's objects.
func AsSlicer(claim Claim, rule func(*Batch) error) func(*Batch) error {
	return func(b *Batch) error {
		if b.Slicer.Claim != claim {
			return fault.ErrSuperseded
		}
		return rule(b)
	}
}

// Overwrite decides what a slicer does about a slice that is stored where it meant to write
// its own. One from an earlier slicer was never released, and must be replaced. One from
// a later slicer may already have run, and shows that this slicer is stale.
func Overwrite(mine, stored *Slice) (again bool, _ error) {
	if stored.Epoch > mine.Epoch {
		return false, fault.ErrSuperseded
	}
	mine.Version = stored.Version
	return stored.Epoch < mine.Epoch, nil
}

// NoteSHA256 stores that of the batch's input. The first stands, since an approval may rest on it.
func NoteSHA256(b *Batch, sum string) error {
	if b.InputSHA256 != "" {
		return fault.ErrNoChange
	}
	b.InputSHA256 = sum
	return nil
}

// Stretch is a run of slices that a slicer has written.
type Stretch struct {
	// Written is the mark after them, and Cursor where reading goes on.
	Written Mark
	Cursor  json.RawMessage
	Layout  *codec.Layout
	// Sums has all that has been read up to that mark.
	Sums Sums
	// Lots is the mark after the last lot that they complete, if any. Sealed says that they complete the input.
	Lots   Mark
	Sealed bool
	// Starved, if set, is what a step had been fed when they used that up.
	Starved *Feed
}

// SaveSlicing stores how far the slicer has come: the slices whose messages it has sent and, if
// stretch is not nil, those that it has written. One write releases a whole lot. Only a
// position that has moved is progress, so a source that never delivers fails in the end.
func SaveSlicing(b *Batch, sent int, stretch *Stretch, now Now) error {
	if !b.Active() {
		return fault.ErrSuperseded
	}
	before := b.Slicer
	b.Slicer.Sent = max(b.Slicer.Sent, sent)
	if stretch != nil {
		addStretch(b, stretch, now)
	}
	if stretch != nil && stretch.Starved != nil || b.Slicer.Sent != before.Sent || b.Slicer.Sealed != before.Sealed || !bytes.Equal(b.Slicer.Cursor, before.Cursor) {
		b.Slicer.Tries, b.Trouble, b.Looks.Progress = 0, "", now.Time
	}
	return nil
}

func addStretch(b *Batch, s *Stretch, now Now) {
	b.Slicer.Written, b.Slicer.Cursor, b.Slicer.Sealed = s.Written, s.Cursor, s.Sealed
	b.Slicer.Sums = s.Sums
	b.Step.Starved = s.Starved != nil && *s.Starved == b.Step.Feed
	if b.Layout == nil {
		b.Layout = s.Layout
	}
	if s.Sealed || s.Lots.Slices > 0 {
		b.Slicer.Released = s.Lots
		b.Looks.Next = min(b.Looks.Next, now.Time)
	}
	if s.Sealed {
		b.Slicer.Released, b.Slicer.Cursor = s.Written, nil
	}
	b.State = b.Phase()
}

// EndSlicing gives up the slicer's claim. failure is the error that ended its run, if any.
// A run that was interrupted, by a pause or a signal, gets its try back.
func EndSlicing(b *Batch, sent int, failure error, interrupted bool, now Now) error {
	b.Slicer.Claim, b.Slicer.Called, b.Slicer.Sent = Claim{}, now.Time, max(b.Slicer.Sent, sent)
	switch {
	case interrupted:
		b.Slicer.Tries = max(b.Slicer.Tries-1, 0)
	case fault.Permanent(failure):
		fail(b, fault.ObstacleOf(failure), failure.Error())
	case failure != nil:
		b.Trouble = fault.Clip("slicer: " + b.Mask(failure.Error()))
	}
	return nil
}

// Mark counts the slices and records that come before some point in the input.
type Mark struct {
	Slices  int   `json:"slices"`
	Records int64 `json:"records"`
}

// Slicer is how far the slicer has come.
type Slicer struct {
	Claim Claim `json:"claim,omitzero"`
	// Epoch rises with each claim, and fences the slices that a stale slicer writes.
	Epoch int `json:"epoch,omitempty"`
	// Tries counts the claims since the last one that made progress.
	Tries int `json:"tries,omitempty"`
	// Called is when a slicer was last asked to go on.
	Called clock.Time `json:"called,omitempty"`
	// Cursor is where reading goes on after the Written slices.
	Cursor  json.RawMessage `json:"cursor,omitempty"`
	Written Mark            `json:"written"`
	// Sums has the amounts of the Written slices.
	Sums Sums `json:"sums,omitempty"`
	// Released bounds the slices that may be claimed.
	Released Mark `json:"released"`
	// Sealed says that Released is the whole input.
	Sealed bool `json:"sealed,omitempty"`
	// Sent bounds the slices whose messages have been sent.
	Sent int `json:"sent,omitempty"`
	// Resend bounds the slices that may have run before Sent was wound back.
	Resend int `json:"resend,omitempty"`
}

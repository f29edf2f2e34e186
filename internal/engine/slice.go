package engine

import (
	"context"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/store"
)

// This file holds a slice's transitions. Each is a function of the stored
// slice, applied by a write that is conditional on that slice being unchanged.

// archiveAfter is the number of attempts that a slice's item holds.
const archiveAfter = 16

// reopen makes a slice that an earlier round gave up on pending again. Every
// reader applies it, so a retry writes to no slice.
func reopen(s *batch.Slice, b *batch.Batch) {
	if s.Round < b.Round && (s.State == batch.SliceFailed || s.State == batch.SliceClosed) {
		s.Forfeit = b.RejectFailed && (s.Forfeit || s.State == batch.SliceFailed)
		s.State, s.Round, s.Spent, s.NotBefore = batch.SlicePending, b.Round, 0, 0
	}
}

// age applies what has happened to a slice since it was written, and reports
// whether that must be stored to count: its holder died, or it has no attempts left.
func (e *Engine) age(s *batch.Slice, b *batch.Batch) (changed bool) {
	reopen(s, b)
	if s.State == batch.SliceRunning && !e.live(s.Claim) {
		changed = true
		switch {
		case s.Last().Outcome != "": // its handler ignored its timeout, and was recorded then
		case e.orphaned(s.Claim):
			e.record(s, batch.Lost, "the process that ran this attempt ended before it did")
			if retryable(b) {
				s.Spent--
			}
		default:
			e.record(s, batch.Lost, "the claim expired: the worker crashed, or ran out of memory or time")
		}
		s.State, s.Claim = batch.SlicePending, batch.Claim{}
	}
	if s.State == batch.SlicePending && s.Spent >= b.Settings.Attempts && !s.Forfeit {
		s.State, changed = batch.SliceFailed, true
	}
	return changed
}

// retryable reports whether a record may be handed to the job twice.
func retryable(b *batch.Batch) bool { return b.Settings.Attempts > 1 }

// claimable reports whether an aged slice may be claimed now.
func (e *Engine) claimable(s *batch.Slice) bool {
	return s.State == batch.SlicePending && s.NotBefore <= e.now()
}

// blockedUntil is when a slice that is neither settled nor claimable is worth another look.
func blockedUntil(s *batch.Slice) batch.Time {
	if s.State == batch.SliceRunning {
		return s.Claim.Expires
	}
	return s.NotBefore
}

// holds reports whether claim still locks s. An expired claim does until someone takes it away.
func holds(s *batch.Slice, claim batch.Claim) bool {
	return s.State == batch.SliceRunning && s.Claim.Token == claim.Token
}

// claimSlice begins an attempt if the slice is free. It returns the slice as it stands, claimed or not.
func (e *Engine) claimSlice(ctx context.Context, b *batch.Batch, seen *batch.Slice, claim batch.Claim, lane int) (*batch.Slice, error) {
	return e.store.UpdateSlice(ctx, b.Serial, seen, nil, func(s *batch.Slice) error {
		if holds(s, claim) || s.Round > b.Round {
			return store.ErrNoChange
		}
		if changed := e.age(s, b); !e.claimable(s) {
			if changed {
				return nil
			}
			return store.ErrNoChange
		}
		attempt := batch.Attempt{N: s.Last().N + 1, Lane: lane, Started: e.now()}
		if len(s.Attempts) >= archiveAfter {
			if err := e.store.Archive(ctx, b.Serial, s.N, s.Attempts); err != nil {
				return err
			}
			s.Attempts = nil
		}
		s.State, s.Round, s.Claim, s.NotBefore = batch.SliceRunning, b.Round, claim, 0
		s.Attempts = append(s.Attempts, attempt)
		s.Spent++
		return nil
	})
}

// record ends the slice's latest attempt.
func (e *Engine) record(s *batch.Slice, outcome batch.Outcome, text string) {
	last := &s.Attempts[len(s.Attempts)-1]
	last.Ended, last.Outcome, last.Error = e.now(), outcome, clip(text)
}

// release ends the attempt that holds claim, as its report says.
func (e *Engine) release(ctx context.Context, b *batch.Batch, held *batch.Slice, claim batch.Claim, r report) (*batch.Slice, error) {
	return e.store.UpdateSlice(ctx, b.Serial, held, r.effects, func(s *batch.Slice) error {
		if !holds(s, claim) {
			if s.Claim.Token == claim.Token {
				return store.ErrNoChange // this very write, applied before its answer was lost
			}
			return errSuperseded
		}
		e.record(s, r.outcome, r.text())
		if r.commit != nil {
			s.Commit = *r.commit
		}
		if r.free {
			s.Spent--
		}
		switch {
		case r.stuck: // the handler may still be running, so the claim stays
		case s.Commit.Handled() == s.Records:
			s.State = batch.SliceDone
		case r.fatal: // the fault is the batch's, so --reject-failed must not take these records
			s.State = batch.SliceClosed
		case s.Spent >= b.Settings.Attempts && !s.Forfeit:
			s.State = batch.SliceFailed
		default:
			s.State, s.NotBefore = batch.SlicePending, e.now().Add(r.wait)
		}
		return nil
	})
}

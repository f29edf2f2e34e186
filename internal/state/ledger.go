package state

import (
	"github.com/slicelane/slicelane/internal/clock"
)

// Ledger is the finalizer's count of a round's slices. It is kept up by scans: a scan
// reads the slices that are still open, and moves those that have settled into the tally.
// Each slice below Seen is either in an open span or counted in Settled, never both, so
// a slice is counted once and is not read again after it has settled.
type Ledger struct {
	// Scans rises with each change, so that of two scans at once only one is kept.
	Scans   int   `json:"surveys,omitempty"`
	Seen    int   `json:"seen,omitempty"`
	Open    Spans `json:"open,omitempty"`
	Settled Tally `json:"settled,omitzero"`
	// Unsettled is what the open slices had committed at the last scan.
	Unsettled  Tally      `json:"unsettled,omitzero"`
	LastCommit clock.Time `json:"last_commit,omitempty"`
	// NextDue is that of the last scan.
	NextDue clock.Time `json:"next_due,omitempty"`
	// Failure describes the first slice found out of attempts.
	Failure string `json:"failure,omitempty"`
	// Rechecks counts the times that a join met a damaged part. After the first, scans check each part too.
	Rechecks int `json:"rechecks,omitempty"`
}

// Scan is what one reading of the open slices has found.
type Scan struct {
	// Seen bounds the slices that it covers, and Open holds those that have not settled.
	Seen               int
	Open               Spans
	Settled, Unsettled Tally
	// Running holds the lane of each live claim: from 1, or 0 in shared lanes.
	Running []int
	// BelowRate and AtRate count the slices whose calls were too slow for the rate, and those whose calls were not.
	BelowRate, AtRate int
	// TableHeld counts those that have waited for the table, and NotTableHeld those that have got on without that.
	TableHeld, NotTableHeld int
	LastCommit              clock.Time
	// NextDue is when the first claim expires or back-off ends.
	NextDue clock.Time
	// Freed are the slices that the scan made ready to run again, which have no message on its way.
	Freed []int
	// Failure describes the first slice that has failed.
	Failure string
	// Runnable says that some open slice has records to run before the batch's --pause-after.
	Runnable bool
	// Signs are those of all the slices, and LastError goes with the latest of their failures.
	Signs     Signs
	LastError string
	// Undecided is the latest of the slices'. Hopeful says that some runnable slice is not undecided.
	Undecided clock.Time
	Hopeful   bool
	// Untried says that some open slice has a record that has not failed by itself.
	Untried bool
	// CutShort says that the scan ran out of time. The next goes on with what it left.
	CutShort bool
}

// Tally sums slices.
type Tally struct {
	SlicesDone   int `json:"slices_done,omitempty"`
	SlicesFailed int `json:"slices_failed,omitempty"`
	// SlicesDamaged counts those of SlicesFailed that failed because their part was damaged.
	SlicesDamaged  int           `json:"slices_damaged,omitempty"`
	Done           int64         `json:"done,omitempty"`
	Rejected       int64         `json:"rejected,omitempty"`
	Unprocessed    int64         `json:"unprocessed,omitempty"`
	Skipped        int64         `json:"skipped,omitempty"`
	Reused         int64         `json:"reused,omitempty"`
	OutputBytes    int64         `json:"output_bytes,omitempty"`
	RejectBytes    int64         `json:"reject_bytes,omitempty"`
	InDoubt        int64         `json:"in_doubt,omitempty"`
	Failures       int64         `json:"failures,omitempty"`
	Totals         Totals        `json:"totals,omitempty"`
	Wasted         Totals        `json:"wasted,omitempty"`
	Sums           Sums          `json:"sums,omitempty"`
	ByLaterVersion VersionCounts `json:"by_later_version,omitempty"`
	// Outputs is as in Counts.
	Outputs int64 `json:"outputs,omitempty"`
	// Waiting counts the records whose answer is still out. Unsought is as in Counts, and SlicesWaiting counts the slices of the others.
	Waiting       int64 `json:"waiting,omitempty"`
	Unsought      int64 `json:"unsought,omitempty"`
	SlicesWaiting int   `json:"slices_waiting,omitempty"`
	SlicesAsleep  int   `json:"slices_asleep,omitempty"`
	SlicesRunning int   `json:"slices_running,omitempty"`
}

// Add counts s.
func (t *Tally) Add(s *Slice) {
	if s.State == SliceDone {
		t.SlicesDone++
	} else {
		t.Unprocessed += int64(s.Records - s.Counts.Handled())
	}
	if s.State == SliceFailed {
		t.SlicesFailed++
		if s.Last().Result == Damaged {
			t.SlicesDamaged++
		}
	}
	if s.State == SliceRunning {
		t.SlicesRunning++
	}
	if s.Asleep {
		t.SlicesAsleep++
	}
	t.SlicesWaiting += min(s.Counts.Waiting-s.Counts.Unsought, 1)
	t.Unsought += int64(s.Counts.Unsought)
	t.Waiting += int64(s.Counts.Waiting)
	t.Outputs += int64(s.Counts.Outputs)
	t.Done += int64(s.Counts.Done)
	t.Rejected += int64(s.Counts.Rejected)
	t.Skipped += int64(s.Counts.Skipped)
	t.InDoubt += int64(s.Counts.InDoubt)
	t.Failures += int64(s.Counts.Failures)
	t.RejectBytes += s.Counts.RejectBytes
	t.Reused += int64(s.Counts.Reused)
	t.Totals = t.Totals.Plus(s.Counts.Totals)
	t.Wasted = t.Wasted.Plus(s.Counts.Wasted)
	t.Sums = t.Sums.Plus(s.Counts.Sums)
	t.ByLaterVersion = t.ByLaterVersion.Plus(s.Counts.ByLaterVersion)
	for _, p := range s.Parts {
		t.OutputBytes += p.Output
	}
}

// Merge adds more to t.
func (t *Tally) Merge(more *Tally) {
	t.SlicesDone += more.SlicesDone
	t.SlicesFailed += more.SlicesFailed
	t.SlicesDamaged += more.SlicesDamaged
	t.SlicesAsleep += more.SlicesAsleep
	t.SlicesRunning += more.SlicesRunning
	t.SlicesWaiting += more.SlicesWaiting
	t.Waiting += more.Waiting
	t.Unsought += more.Unsought
	t.Outputs += more.Outputs
	t.Done += more.Done
	t.Rejected += more.Rejected
	t.Unprocessed += more.Unprocessed
	t.Skipped += more.Skipped
	t.InDoubt += more.InDoubt
	t.Failures += more.Failures
	t.OutputBytes += more.OutputBytes
	t.RejectBytes += more.RejectBytes
	t.Reused += more.Reused
	t.Totals = t.Totals.Plus(more.Totals)
	t.Wasted = t.Wasted.Plus(more.Wasted)
	t.Sums = t.Sums.Plus(more.Sums)
	t.ByLaterVersion = t.ByLaterVersion.Plus(more.ByLaterVersion)
}

// Rejected is the number of records known to be rejected.
func (l *Ledger) Rejected() int64 { return l.Settled.Rejected + l.Unsettled.Rejected }

// Done is the number of records known to be done.
func (l *Ledger) Done() int64 { return l.Settled.Done + l.Unsettled.Done }

// Skipped is the number of those that needed no work.
func (l *Ledger) Skipped() int64 { return l.Settled.Skipped + l.Unsettled.Skipped }

// InDoubt is the number of records for which a call may have been made that left no trace.
func (l *Ledger) InDoubt() int64 { return l.Settled.InDoubt + l.Unsettled.InDoubt }

// Failures is the number of errors that calls have ended in.
func (l *Ledger) Failures() int64 { return l.Settled.Failures + l.Unsettled.Failures }

// Waiting is the number of records whose answer is still out.
func (l *Ledger) Waiting() int64 { return l.Settled.Waiting + l.Unsettled.Waiting }

// Reused is the number of those done that have the result of another record's call.
func (l *Ledger) Reused() int64 { return l.Settled.Reused + l.Unsettled.Reused }

// Acted is the number that are done by a call of their own, which show that the job can succeed.
func (l *Ledger) Acted() int64 { return l.Done() - l.Skipped() - l.Reused() }

// Totals are the control totals that are known to be committed.
func (l *Ledger) Totals() Totals { return l.Settled.Totals.Plus(l.Unsettled.Totals) }

// Spent is all that calls are known to have added to the totals, whatever became of them.
func (l *Ledger) Spent() Totals { return l.Totals().Plus(l.Settled.Wasted).Plus(l.Unsettled.Wasted) }

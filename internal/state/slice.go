package state

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/phrase"
)

// Cut says where a slice's records are.
type Cut struct {
	// Spool names the scratch object that holds them. Empty means the input itself.
	Spool string `json:"spool,omitempty"`
	From  int64  `json:"from"`
	To    int64  `json:"to"`
	// Line is the line on which the byte From stands.
	Line int64 `json:"line,omitempty"`
	// First is the number of the first record in the order of cutting, from 1.
	First   int64 `json:"first"`
	Records int   `json:"records"`
	// CRC is a running CRC-32C as it stood at From and at To, so the bytes between
	// take it from the one to the other. Only a range of an input with a Stamp has it.
	CRC [2]uint32 `json:"crc,omitzero"`
}

// SliceState is where a slice is in its life.
type SliceState string

// The states of a slice. Done is final; failed and closed last for one round.
const (
	SlicePending SliceState = ""
	SliceRunning SliceState = "running"
	SliceDone    SliceState = "done"
	SliceFailed  SliceState = "failed" // out of attempts, or its part is damaged
	SliceClosed  SliceState = "closed" // unfinished when the batch stopped
)

// Slice is consecutive records that one worker has at a time. What became of each record is in its log.
type Slice struct {
	Stored
	N     int `json:"n"`
	Epoch int `json:"epoch"`
	Cut
	State SliceState `json:"state,omitempty"`
	Round int        `json:"round,omitempty"`
	// Claim stays after its attempt has ended, so that the writer of that can recognise it.
	Claim     Claim      `json:"claim,omitzero"`
	NotBefore clock.Time `json:"not_before,omitempty"`
	// Attempts holds the latest attempts. Older ones move to the slice's history.
	Attempts []Attempt `json:"attempts,omitempty"`

	Progress
	// Parts hold the results of a slice that is done. There are several only if those are large.
	Parts []Part `json:"parts,omitempty"`

	// Blame is the error of a record that has made it fail.
	Blame string `json:"blame,omitempty"`
	// Crashes counts the attempts in a row that have died before they wrote to the log, so that no record can be blamed.
	Crashes int `json:"crashes,omitempty"`
	// Undecided, if set, says that all that is left is out of attempts, and is when the last of them failed.
	// The slice waits for the batch to show whether that was an outage.
	Undecided clock.Time `json:"undecided,omitempty"`
	// Asleep says that it waits for an answer, which may take hours. It has no message then: a scan sends one when it is due.
	Asleep bool `json:"asleep,omitempty"`
	// Reached is a --pause-after, within the slice, up to which it has nothing left to run.
	Reached int64 `json:"reached,omitempty"`
	// Imported is what package legacy keeps of an item in an earlier format, from which the log begins.
	Imported json.RawMessage `json:"imported,omitempty"`
}

// Progress sums a slice's log up, so that a scan need not read that. While the slice runs, it lags a little.
type Progress struct {
	Log    LogPlace `json:"log,omitzero"`
	Counts Counts   `json:"counts,omitzero"`
	Signs  Signs    `json:"signs,omitzero"`
	// BelowRate says that its calls took too long for the lanes to reach the rate.
	BelowRate bool `json:"below_rate,omitempty"`
	// TableHeld says that it has spent much of its time waiting for the table's capacity.
	TableHeld bool `json:"table_held,omitempty"`
}

// Counts are those of a slice's records.
type Counts struct {
	Done     int `json:"done,omitempty"`
	Rejected int `json:"rejected,omitempty"`
	// Skipped counts those of Done that needed no work.
	Skipped int `json:"skipped,omitempty"`
	// Reused counts those of Done that have the result of another record's call.
	Reused int `json:"reused,omitempty"`
	// Waiting counts those without an outcome that have been handed over, and whose answer is still out.
	Waiting int `json:"waiting,omitempty"`
	// Unsought counts those of Waiting that are out of attempts, so that only a retry looks for their answers.
	Unsought int `json:"unsought,omitempty"`
	// Outputs counts those that the records have given. Outside a flow, a job that only copies its records counts none.
	Outputs int `json:"outputs,omitempty"`
	// Failures counts the errors in the log, whatever came of the next call.
	Failures int `json:"failures,omitempty"`
	// InDoubt counts those, of any outcome, for which a call may have been made that left no trace.
	InDoubt     int    `json:"in_doubt,omitempty"`
	RejectBytes int64  `json:"reject_bytes,omitempty"`
	Totals      Totals `json:"totals,omitempty"`
	// Wasted is what calls have added to the totals without giving a result.
	Wasted Totals `json:"wasted,omitempty"`
	// Sums has the amounts of those that have an outcome.
	Sums Sums `json:"sums,omitempty"`
	// ByLaterVersion counts those of Done that are not the first version's, which spares most items this field.
	ByLaterVersion VersionCounts `json:"by_later_version,omitempty"`
}

// Acted is the number of records that the job has done by a call of their own.
func (c *Counts) Acted() int { return c.Done - c.Skipped - c.Reused }

// Handled is the number of records that have an outcome.
func (c *Counts) Handled() int { return c.Done + c.Rejected }

// LogPlace says where a slice's log is: first what has been compacted, and then the segments.
type LogPlace struct {
	// Announced is the number of records, from the first, that the first claim has let start.
	Announced int `json:"announced,omitempty"`
	// The compacted entries are Inline if they are few, and otherwise in Object.
	Inline []byte `json:"inline,omitempty"`
	Object Part   `json:"object,omitzero"`
	// Start is the position of the first segment that has not been compacted. The segments reach End at least.
	Start int64 `json:"start,omitempty"`
	End   int64 `json:"end,omitempty"`
	// Rebuilds says that the compacted entries are all in the segments too, with their results.
	Rebuilds bool `json:"rebuilds,omitempty"`
	// Unfenced, if not 0, is an attempt that was cut off, and that may still append until the log says so.
	Unfenced int `json:"unfenced,omitempty"`
	// Loss is set once the results of the compacted entries have been found damaged.
	Loss *Loss `json:"loss,omitempty"`
}

// Loss is results that are gone, although the job has acted on their records.
type Loss struct {
	Round int `json:"round"`
	// Reason is empty if those records may simply run again.
	Reason string `json:"reason,omitempty"`
}

// MaxParts bounds the parts of one slice.
const MaxParts = 1024

// Part is a scratch object with results of consecutive records: their output, and then their rejects.
type Part struct {
	// Name tells it from the slice's other parts, including those of attempts that did not count.
	Name    int64 `json:"name"`
	Size    int64 `json:"size"`
	Output  int64 `json:"output,omitempty"`  // bytes
	Rejects int64 `json:"rejects,omitempty"` // bytes
	// Header is the length of the line that names the output's columns, and
	// Shape its hash: tables of one shape are joined without being read.
	Header int64  `json:"header,omitempty"`
	Shape  string `json:"shape,omitempty"`
	// Lines says that JSON Lines follow a table's header, so that the values keep their types.
	Lines bool `json:"lines,omitempty"`
	// Packed says that the header and the rest of the output are each compressed, as the batch's output is.
	Packed bool `json:"packed,omitempty"`
	// Encoded says that a Parquet file follows the header.
	Encoded bool `json:"encoded,omitempty"`
	// InPlace says that it has no object of its own. It is in the batch's begun output, which has its header
	// at the start and the rest from At. Size and CRC are then those of the rest.
	InPlace bool  `json:"in_place,omitempty"`
	At      int64 `json:"at,omitempty"`
	// CRC is that of the whole object, or 0 if that is not known.
	CRC uint32 `json:"crc,omitempty"`
}

// Checksum is what the part's object must be.
func (p Part) Checksum() backend.Checksum { return backend.Checksum{Size: p.Size, CRC: p.CRC} }

// Settled reports whether nothing more will happen to the slice in its round.
func (s *Slice) Settled() bool { return s.State != SlicePending && s.State != SliceRunning }

// Last returns the latest attempt, or the zero Attempt before the first.
func (s *Slice) Last() Attempt {
	if len(s.Attempts) == 0 {
		return Attempt{}
	}
	return s.Attempts[len(s.Attempts)-1]
}

// LastError returns the latest error that the slice's item holds.
func (s *Slice) LastError() string {
	for _, a := range slices.Backward(s.Attempts) {
		if a.Error != "" {
			return a.Error
		}
	}
	return ""
}

// ClaimedBy reports whether claim still locks the slice. An expired claim does until someone takes it away.
func (s *Slice) ClaimedBy(claim Claim) bool { return s.State == SliceRunning && s.Claim.Is(claim) }

// Claimable reports whether the slice is free, and not backing off.
func (s *Slice) Claimable(now clock.Time) bool { return s.State == SlicePending && s.NotBefore <= now }

// BlockedUntil is when a slice that is neither settled nor claimable is worth another look.
func (s *Slice) BlockedUntil() clock.Time {
	if s.State == SliceRunning {
		return s.Claim.Expires
	}
	return s.NotBefore
}

// Reopen makes a slice that an earlier round gave up on pending again. Every
// reader applies it, so a retry need not write to any slice.
func Reopen(s *Slice, b *Batch) {
	if s.Round < b.Round && (s.State == SliceFailed || s.State == SliceClosed) {
		s.State, s.Round = SlicePending, b.Round
		s.NotBefore, s.Blame, s.Undecided, s.Reached = 0, "", 0, 0
		s.Signs, s.Crashes, s.Asleep = Signs{}, 0, false
	}
}

// CatchUp applies what has happened to a slice since it was written: its worker has died, or the batch has shown
// what to make of its failures. If this reports a change, that counts only once it is stored.
func CatchUp(s *Slice, b *Batch, now Now) (changed bool) {
	Reopen(s, b)
	switch {
	case s.State == SliceRunning && !now.Live(s.Claim):
		expireLease(s, now)
		return true
	case s.State == SlicePending && s.Crashes >= max(maxCrashes, b.Settings.Attempts) && s.Log.Unfenced == 0:
		s.State = SliceFailed
		s.Blame = fmt.Sprintf("its worker has died %d times in a row outside any call: lower --slice-size, or give it more memory", s.Crashes)
		return true
	case s.State == SlicePending && s.Undecided != 0 && (s.Undecided <= b.Throttle.Cleared || b.Throttle.Outage.Lasts()):
		s.Undecided, s.NotBefore = 0, 0
		return true
	case s.Asleep && s.Claimable(now.Time):
		s.Asleep, s.NotBefore = false, 0
		return true
	}
	return false
}

// Fenced enters what a slice's log holds, now that the attempt which was cut off can add nothing to it. wrote says that it had added something.
func Fenced(s *Slice, attempt int, p Progress, wrote bool) error {
	if s.State != SlicePending || s.Log.Unfenced != attempt {
		return fault.ErrNoChange
	}
	s.Progress = p
	s.Crashes++
	if wrote {
		s.Crashes = 0
	}
	return nil
}

// CloseSlice settles a slice that is waiting, if its batch is stopping, so that no late worker can start it after the count.
func CloseSlice(s *Slice, b *Batch) (changed bool) {
	if s.State != SlicePending || s.Log.Unfenced != 0 || !b.Stopping() {
		return false
	}
	s.State, s.Round = SliceClosed, b.Round
	return true
}

// LoseResults reopens a slice that is done, because a part of it is damaged. If its segments have the results too, a worker
// only compacts those again. Otherwise the job has to act once more, so unless it is repeatable the operator decides.
func LoseResults(s *Slice, b *Batch, cause error, repeatable bool, now Now) {
	text := fmt.Sprintf("its results are lost, as %v", cause)
	s.State, s.Round, s.Parts, s.Counts = SlicePending, b.Round, nil, Counts{}
	switch {
	case s.Log.Rebuilds:
		text = fmt.Sprintf("its results are taken from its log again, as %v", cause)
		s.Log = LogPlace{End: s.Log.End}
	case repeatable:
		s.Log.Loss = &Loss{Round: b.Round}
	default:
		text = DescribeLoss(s.Records, cause)
		s.State, s.Log.Loss = SliceFailed, &Loss{Round: b.Round, Reason: text}
	}
	s.Attempts = append(s.Attempts, Attempt{N: s.Last().N + 1, Started: now.Time})
	endAttempt(s, Damaged, text, now)
}

// DescribeLoss is the error of a slice whose results are lost, and whose job cannot simply run again.
func DescribeLoss(records int, cause error) string {
	return fault.Clip(fmt.Sprintf("its results are lost, as %v; retry hands its %s to the job a second time, under the same IDs",
		cause, phrase.Plural(records, "record")))
}

// KeepOnlyOutcomes replaces the log of a slice that was never done, and whose batch has expired, by its compacted form.
func KeepOnlyOutcomes(s *Slice, compacted LogPlace) error {
	s.Log, s.Imported = compacted, nil
	s.Log.Rebuilds = false
	return nil
}

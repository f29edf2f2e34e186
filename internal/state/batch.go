package state

import (
	"slices"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// State is where a batch is in its life.
type State string

// The states of a batch. The last four are outcomes.
const (
	Staging   State = "staging"
	Slicing   State = "slicing"
	Running   State = "running"
	Paused    State = "paused"
	Finishing State = "finishing"
	Succeeded State = "succeeded"
	Partial   State = "partial"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Ended reports whether s is an outcome.
func (s State) Ended() bool { return s.Complete() || s == Failed || s == Cancelled }

// Complete reports whether s is an outcome in which every slice committed.
func (s State) Complete() bool { return s == Succeeded || s == Partial }

// Batch is one run of a job over one input.
type Batch struct {
	Stored
	ID string `json:"id"`
	// Instance names the batch's slices and scratch objects. It is random: an ID comes back
	// after the retention, and an instance never does.
	Instance string `json:"serial"`
	Job      string `json:"job"`
	// PerRecord and Transacts describe the job, for the controls, which run where that is unknown.
	PerRecord bool `json:"per_record,omitempty"`
	Transacts bool `json:"transacts,omitempty"`
	// Hookless says that the job has no Finish, so that a program which lacks the job can end the batch.
	Hookless bool `json:"hookless,omitempty"`
	// PoolSize is the number of workers in the job's own pool, or 0.
	PoolSize int `json:"pool_size,omitempty"`
	// Window is the most messages that shared lanes keep in the queue, or 0 for any number.
	Window int `json:"window,omitempty"`
	// Partition is the least bytes in a partition of the input, or 0 if that is not to be divided.
	Partition int64 `json:"partition,omitempty"`
	// KeepsParts says that its results stay in its parts until it expires, so that they can be had again.
	KeepsParts bool `json:"keeps_parts,omitempty"`
	// Hurried says that it is a local batch of a repeatable job over a large input. Its slices write the output itself where they can.
	Hurried bool   `json:"hurried,omitempty"`
	Values  Values `json:"values,omitempty"`
	// Logless says that an earlier release has completed it, and left only the files of its results.
	Logless bool `json:"logless,omitempty"`

	Settings Settings       `json:"settings"`
	Input    backend.Object `json:"input,omitzero"`
	// InputSHA256 is that of the input's bytes, if the slicer has taken it.
	InputSHA256 string `json:"input_sha256,omitempty"`
	// Layout is that of the input, or of its first file.
	Layout *codec.Layout `json:"layout,omitempty"`
	// Wide names the items that hold Layout and Settings.Columns, if those do not fit in the batch's own.
	Wide string `json:"wide,omitempty"`

	// Defaulted names the flags and parameters in Settings that the request left to the job, and so are no part of the ID.
	Defaulted []string `json:"defaulted,omitempty"`
	// SecretParams names the parameters that the job declares secret.
	SecretParams []string `json:"secret_params,omitempty"`
	// JobLimits are the job's own limits, which a later request for the batch still asks for unless it says otherwise.
	JobLimits Controls `json:"job_limits,omitzero"`
	// JobReading holds the job's input flags, if the batch is staged: whoever adds a file reads it with them.
	JobReading settings.Reading `json:"job_reading,omitzero"`
	// Contents is a digest of a local input that a key stands in for.
	Contents string `json:"contents,omitempty"`
	// Off names the job's defaults that the request turned off, and that are part of the ID.
	Off settings.Off `json:"off,omitempty"`

	// Flow is set for a batch that has steps, and Step for one of those.
	Flow Flow     `json:"flow,omitzero"`
	Step FlowStep `json:"step,omitzero"`

	State State `json:"state"`
	Round int   `json:"round"`
	// RejectFailed makes rejects of the records that are out of attempts, in this round or the last.
	RejectFailed bool       `json:"reject_failed,omitempty"`
	Created      clock.Time `json:"created"`
	RoundStarted clock.Time `json:"round_started"`
	Ended        clock.Time `json:"ended,omitempty"`

	Slicer   Slicer   `json:"slicer"`
	Ledger   Ledger   `json:"ledger"`
	Looks    Looks    `json:"watch,omitzero"`
	Throttle Throttle `json:"throttle,omitzero"`
	Order    Order    `json:"order,omitzero"`
	// Stop is set once the batch is to end early. No slice starts after it is seen.
	Stop   Verdict `json:"stop,omitzero"`
	Ending Ending  `json:"ending,omitzero"`
	// Trouble is the error that the slicer or finalizer is trying to get past.
	Trouble string `json:"trouble,omitempty"`

	// Action is the last thing that an operator has done. The earlier ones are in the batch's history.
	Action Action `json:"action,omitzero"`
	// Submitters are those who have started it or staged records for it, and Review is what an approver is shown.
	Submitters []string `json:"submitters,omitempty"`
	Review     Review   `json:"review,omitzero"`
	// Passed is the last --pause-after that it has been let past.
	Passed *int `json:"passed,omitempty"`
	// TotalNames holds the names of the control totals, so that all workers agree on which are past the limit.
	TotalNames []string `json:"total_names,omitempty"`
	// Currencies holds, by column in lower case, the one currency sign that its amounts may have.
	Currencies map[string]string `json:"currencies,omitempty"`
	// AwaitedTotals are those with a budget or a quota that an operator has said are rightly named, although nothing was added to them.
	AwaitedTotals []string `json:"awaited_totals,omitempty"`
	// Code holds the versions of the program and of the job that have run the batch, in the order in which they first did.
	// Versions holds those of them that its outcomes are put down to.
	Code     []string `json:"code,omitempty"`
	Versions []string `json:"versions,omitempty"`
	// Replaces is the unfinished batch of the same line that was cancelled for this one.
	Replaces string `json:"replaces,omitempty"`
	// OvertakenBy is a later batch that has been let at the records which this one has left.
	OvertakenBy string `json:"overtaken_by,omitempty"`
	// Again says that it is to do records that earlier batches have done, unless --once remembers them.
	Again bool `json:"again,omitempty"`
	// TakesChangedIDs says that a person has vouched for the records to which an earlier release gave other IDs.
	TakesChangedIDs bool `json:"takes_changed_ids,omitempty"`
}

// Active reports whether the batch's input may be cut and its slices claimed.
func (b *Batch) Active() bool {
	return (b.State == Slicing || b.State == Running) && !b.Stopping() && !b.Waiting()
}

// Stopping reports whether the batch has been told to end early.
func (b *Batch) Stopping() bool { return b.Stop.State != "" }

// Decided reports whether the round is past the point where it can be steered.
func (b *Batch) Decided() bool { return b.State == Finishing || b.State.Ended() }

// Rejecting reports whether a record that is out of attempts becomes a reject.
func (b *Batch) Rejecting() bool { return b.Settings.OnFailure == settings.Reject || b.RejectFailed }

// Closed reports whether the round has been announced and cleaned up after.
func (b *Batch) Closed() bool { return b.Ending.Chore == ChoreClosed }

// KeptFrom is when the retention of a batch that has ended begins.
func (b *Batch) KeptFrom() clock.Time {
	if b.InFlow() {
		return b.Step.FlowEnded
	} else if b.Flow.Owes {
		return b.Ended.Add(b.Settings.Memory() - b.Settings.Retention())
	}
	return b.Ended
}

// Expires is when an ended batch is forgotten, and zero for any other.
func (b *Batch) Expires() clock.Time {
	if !b.Closed() || b.InFlow() && b.Step.FlowEnded == 0 {
		return 0
	}
	return b.KeptFrom().Add(b.Settings.Retention())
}

// expire makes a batch that has ended one whose retention is over.
func (b *Batch) expire() {
	b.Ended, b.Flow.Owes = b.Ended.Add(-b.Settings.Retention()), false
	if b.InFlow() {
		b.Step.FlowEnded = b.Ended
	}
}

// Phase is the state of a batch that is free to work.
func (b *Batch) Phase() State {
	if b.Slicer.Sealed {
		return Running
	}
	return Slicing
}

// OpenSpans returns the ledger's open spans, and the slices that have been released since the last scan.
func (b *Batch) OpenSpans() Spans {
	open, released := slices.Clone(b.Ledger.Open), b.Slicer.Released.Slices
	if n := len(open); n > 0 && open[n-1].To == b.Ledger.Seen && !open[n-1].Begun() {
		open[n-1].To = released
	} else if b.Ledger.Seen < released {
		open = append(open, Span{From: b.Ledger.Seen, To: released})
	}
	return open
}

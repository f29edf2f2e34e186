package state

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/codec"
)

// Summary is a batch's result so far. It converts to the public slicelane.Summary,
// whose fields are documented.
type Summary struct {
	Batch   string `json:"batch"`
	Job     string `json:"job"`
	State   string `json:"state"`
	Round   int    `json:"round"`
	Error   string `json:"error,omitempty"`
	Records struct {
		Read        int64 `json:"read"`
		Done        int64 `json:"done"`
		Rejected    int64 `json:"rejected"`
		Unprocessed int64 `json:"unprocessed"`
		Skipped     int64 `json:"skipped"`
		Reused      int64 `json:"reused"`
		InDoubt     int64 `json:"in_doubt"`
		Waiting     int64 `json:"waiting,omitempty"`
	} `json:"records"`
	Slices struct {
		Total  int `json:"total"`
		Done   int `json:"done"`
		Failed int `json:"failed"`
	} `json:"slices"`
	Outputs  int64                      `json:"outputs,omitempty"`
	Steps    []Summary                  `json:"steps,omitempty"`
	Sums     []SumStatus                `json:"sums,omitempty"`
	Totals   map[string]decimal.Decimal `json:"totals,omitempty"`
	Spent    map[string]decimal.Decimal `json:"spent,omitempty"`
	Versions map[string]int64           `json:"versions,omitempty"`
	Key      string                     `json:"key,omitempty"`
	Params   map[string]string          `json:"params,omitempty"`
	Input    string                     `json:"input,omitempty"`
	Output   string                     `json:"output,omitempty"`
	Rejects  string                     `json:"rejects,omitempty"`
	Started  time.Time                  `json:"started"`
	Ended    time.Time                  `json:"ended,omitzero"`
	Warnings []string                   `json:"warnings,omitempty"`
}

// Status is a summary with what an operator also wants: the command's JSON, and summary.json.
type Status struct {
	Summary
	Controls Controls      `json:"controls"`
	Layout   *codec.Layout `json:"layout,omitempty"`
	Outage   *OutageStatus `json:"outage,omitempty"`
	// Failures counts the errors that calls have ended in, including those of records that were done in the end.
	Failures int64 `json:"errors,omitempty"`
	// OverBudget names the total whose budget has paused the batch.
	OverBudget string `json:"over_budget,omitempty"`
	// AutoPace says that the batch finds its own concurrency, and RateHeld that --lanes and --concurrency keep it below its rate.
	AutoPace bool `json:"auto_pace,omitempty"`
	RateHeld bool `json:"rate_held,omitempty"`
	// TableHeld says that the batch is as fast as the table lets it be.
	TableHeld bool `json:"table_held,omitempty"`
	// PausedAfter is the --pause-after that has paused the batch, and WaitsFor the batch that --serial puts before it.
	PausedAfter *int     `json:"paused_after,omitempty"`
	WaitsFor    string   `json:"waits_for,omitempty"`
	Code        []string `json:"code,omitempty"`
	// Approval is set for a batch that waits for one, or has been given one.
	Approval     *ApprovalStatus `json:"approval,omitempty"`
	InputSHA256  string          `json:"input_sha256,omitempty"`
	InputVersion string          `json:"input_version,omitempty"`
	// Unattended says that a local batch has work left, and no process to do it.
	Unattended bool `json:"unattended,omitempty"`
	// Staged, History and Tokens take reads of their own, and so are not in every status.
	Staged  *Staged        `json:"staged,omitempty"`
	History []ActionStatus `json:"history,omitempty"`
	Tokens  []Token        `json:"tokens,omitempty"`
}

// Token is that of a call whose answer is still out.
type Token struct {
	Token string `json:"token"`
	// Step is set in a flow. File and Line say where the first of the call's records is.
	Step    string    `json:"step,omitempty"`
	File    string    `json:"file,omitempty"`
	Line    int64     `json:"line"`
	Records int       `json:"records"`
	Since   time.Time `json:"since"`
	// NextLook is when the job is called for it again, if the batch goes on.
	NextLook time.Time `json:"next_look"`
}

// Staged is what has been added to a batch that is still open.
type Staged struct {
	Additions int   `json:"additions"`
	Records   int64 `json:"records"`
}

// Stopped is what people are shown in place of the state of a batch that would move if a process ran it.
const Stopped = "stopped"

// Shown returns the state as people are shown it.
func (s *Status) Shown() string {
	if state := State(s.State); s.Unattended && (state == Slicing || state == Running || state == Finishing) {
		return Stopped
	}
	return s.State
}

// Summary sums the batch up, as of the last scan.
func (b *Batch) Summary() Summary {
	s := Summary{
		Batch: b.ID, Job: b.Job, State: string(b.State), Round: b.Round,
		Error:  b.Stop.Reason,
		Totals: b.Ledger.Totals(), Spent: b.Ledger.Spent(), Versions: b.doneByVersion(),
		Key: b.Settings.Key, Params: b.MaskedParams(),
		Input: b.Settings.Input, Output: b.Ending.Output.Location, Rejects: b.Ending.Rejects,
		Started: b.Created.UTC(), Ended: b.Ended.UTC(), Warnings: b.Ending.Warnings,
	}
	if b.Decided() {
		s.Error = b.Ending.Verdict.Reason
	} else if b.Asks() {
		s.Error = b.Throttle.Question.Reason
	}
	s.Records.Read = b.Slicer.Written.Records
	s.Records.Done, s.Records.Skipped, s.Records.Reused = b.Ledger.Done(), b.Ledger.Skipped(), b.Ledger.Reused()
	s.Records.Rejected, s.Records.InDoubt = b.Ledger.Rejected(), b.Ledger.InDoubt()
	s.Records.Waiting = b.Ledger.Waiting()
	s.Records.Unprocessed = s.Records.Read - s.Records.Done - s.Records.Rejected
	s.Sums = reconcile(b.Slicer.Sums, b.Ledger.Settled.Sums.Plus(b.Ledger.Unsettled.Sums))
	s.Slices.Total = b.Slicer.Written.Slices
	s.Slices.Done = b.Ledger.Settled.SlicesDone
	s.Slices.Failed = b.Ledger.Settled.SlicesFailed
	if b.InFlow() {
		s.Outputs = b.Ledger.Settled.Outputs + b.Ledger.Unsettled.Outputs
	}
	if b.IsFlow() {
		s.addSteps(b.Flow.Steps)
	}
	return s
}

// Status describes the batch, as of the last scan.
func (b *Batch) Status() Status {
	s := Status{Summary: b.Summary(), Controls: b.Settings.Controls, Layout: b.Layout, AutoPace: b.Throttle.Auto, Code: b.Code}
	s.Approval, s.InputSHA256, s.InputVersion = b.approvalStatus(), b.InputSHA256, b.Input.Version
	if b.State == Paused {
		s.OverBudget, s.PausedAfter = b.Throttle.Budget, b.Throttle.After
	}
	s.WaitsFor, s.Failures = b.WaitsFor(), b.Ledger.Failures()
	if o := b.Throttle.Outage; b.Active() && o.Lasts() {
		s.Outage = &OutageStatus{Since: o.Since.UTC(), Probes: o.Probes, NextProbe: o.NextProbe.UTC(), Error: o.Error}
	}
	s.RateHeld = b.Active() && b.Settings.Rate > 0 && b.Throttle.BelowRate
	s.TableHeld = b.Active() && b.Throttle.TableHeld
	return s
}

package slicelane

import (
	"time"

	"github.com/shopspring/decimal"
)

// Summary is the result of a batch. As JSON it is the detail of the completion event.
type Summary struct {
	Batch string `json:"batch"`
	Job   string `json:"job"`
	// State is an outcome: succeeded, partial (finished, with rejects), failed or
	// cancelled. Before the end it is staging, slicing, running, paused or finishing.
	State string `json:"state"`
	// Round counts from 1 and rises with each retry. A round has one outcome.
	Round int `json:"round"`
	// Error says why the batch failed, was cancelled, or has paused to ask.
	Error string `json:"error,omitempty"`
	// Records always adds up: Read = Done + Rejected + Unprocessed. Skipped counts those of Done that needed no work,
	// and Reused those that have the result of an earlier call: see [Options.Reuse].
	// InDoubt counts those, of any outcome, with a call that never reported back, as after a crash. The job may have acted on them once more than it shows.
	// Waiting counts those of Unprocessed that have been handed over with [Later], and whose answer is still out.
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
	// Outputs is, for a flow or a step of one, the number that it has given.
	Outputs int64 `json:"outputs,omitempty"`
	// Steps has those of a flow, in order. Its own counts of records and slices are the sums of theirs.
	Steps []StepSummary `json:"steps,omitempty"`
	// Sums has the columns of [Options.Sum], [Options.ExpectSum] and [Options.ApproveOver].
	Sums []Sum `json:"sums,omitempty"`
	// Totals are the sums of what calls that succeeded have passed to [AddTotal].
	Totals map[string]decimal.Decimal `json:"totals,omitempty"`
	// Spent adds what all other calls have passed to it. Budgets and quotas go by that.
	Spent map[string]decimal.Decimal `json:"spent,omitempty"`
	// Versions counts the records that each version of the job has done, if several have run the batch.
	Versions map[string]int64 `json:"versions,omitempty"`
	Key      string           `json:"key,omitempty"`
	// Params has passwords and secrets masked, except where a Finish hook is given it.
	Params map[string]string `json:"params,omitempty"`
	// Input, Output and Rejects are paths or s3:// URLs. A batch that failed has no output.
	Input   string    `json:"input,omitempty"`
	Output  string    `json:"output,omitempty"`
	Rejects string    `json:"rejects,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Warnings lists what went wrong without changing the outcome, such as a Finish hook that kept failing.
	Warnings []string `json:"warnings,omitempty"`
}

// Sum accounts for the amounts in one column: Read = Done + Skipped + Rejected + Unprocessed. Each is an exact number, as text.
type Sum = struct {
	Column string `json:"column"`
	// By is the value, such as a currency, that its records have in the column which divides the sum. It is empty without one.
	By   string `json:"by"`
	Read string `json:"read"`
	// Done is what this batch has acted on. That includes a reject whose call was made, and leaves out Skipped.
	Done        string `json:"done"`
	Skipped     string `json:"skipped"`
	Rejected    string `json:"rejected"`
	Unprocessed string `json:"unprocessed"`
	// Unreadable counts the records whose amount is empty or no number. They are in none of the amounts.
	Unreadable int64 `json:"unreadable"`
}

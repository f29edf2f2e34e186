package batch

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/slicelane/slicelane/internal/format"
)

// Job is a named handler with its options, and with its record types erased.
type Job struct {
	Name        string
	Description string
	Defaults    Settings
	Params      []Param
	// PerRecord says that Run paces and yields between records.
	PerRecord bool
	// NeedsCommand says that the job runs Settings.Command. No other job takes one.
	NeedsCommand bool
	// Check reports a layout whose records the job cannot decode, such as one
	// that lacks a required column. It may be nil.
	Check func(*format.Layout) error
	// Run makes one attempt. With an error, the result is ignored.
	Run func(context.Context, *Work) (Result, error)
	// Forfeit, if set, is for a job that commits in a store of its own. Given the rejects
	// of a slice that the operator has given up on, it returns them or what did commit.
	Forfeit func(context.Context, *Work, Result) (Result, error)
	// Source, if set, supplies the records of a batch that has no input.
	Source func(context.Context, Feed) error
	// Finish, if set, is called at least once when a round has its outcome.
	Finish func(context.Context, Summary) error
}

// Param is a parameter that a job declares.
type Param struct {
	Name        string
	Description string
	Default     string
	Required    bool
	Check       func(value string) error
}

// Feed is one call of a job's source.
type Feed struct {
	Batch  string
	Params map[string]string
	// Cursor is the one given with the last record that was kept, or empty at first.
	Cursor string
	// Emit adds a record with the cursor that comes after it. The source returns its error.
	Emit func(record json.RawMessage, cursor string) error
}

// Work is what one attempt is given.
type Work struct {
	Batch    string
	Slice    int
	Attempt  int
	Settings *Settings
	Log      *slog.Logger
	// Origin tells apart batches that have had one ID and may have had other
	// records: it is the input's version, or the batch's serial if there is no input.
	Origin string
	// Records are those of the slice that have not been committed.
	Records []format.Record
	// Pace waits until n more records may start. It is safe for concurrent use.
	Pace func(ctx context.Context, n int) error
	// Yield reports whether to stop now, between groups, rather than begin
	// something that takes about need. It is safe for concurrent use.
	Yield func(need time.Duration) bool
	// Repaced reports that the lanes, rate or concurrency are no longer those of
	// Settings, so that a new attempt should begin the next group.
	Repaced func() bool
}

// Result is what one attempt produced.
type Result struct {
	// Handled is the number of leading records that are done or rejected.
	// If that is not all of them, the rest get another attempt, for free unless Failed.
	Handled int `json:"handled"`
	// Wait is how long the rest should wait, and Cause why.
	Wait  time.Duration `json:"-"`
	Cause error         `json:"-"`
	// Failed says that Cause fails the attempt. What was handled before it stands.
	Failed bool `json:"-"`
	// Repeats says that some of the rest were begun, and so will be begun twice.
	Repeats bool `json:"-"`
	// Output is JSON Lines.
	Output  []byte          `json:"output,omitempty"`
	Rejects []format.Reject `json:"rejects,omitempty"`
	Totals  Totals          `json:"totals,omitempty"`
	Effects []Effect        `json:"-"`
}

// Handle is the shape of the public slicelane.Job, which shows users none of this.
type Handle struct{ job *Job }

// Wrap hides job in a handle.
func Wrap(job *Job) Handle { return Handle{job} }

// Unwrap returns the jobs inside handles. It panics on a list that no input could make right.
func Unwrap[H ~struct{ job *Job }](handles ...H) []*Job {
	jobs := make([]*Job, len(handles))
	for i, h := range handles {
		if jobs[i] = Handle(h).job; jobs[i] == nil {
			panic("slicelane: a Job is empty: make it with PerRecord or PerSlice")
		}
		if slices.ContainsFunc(jobs[:i], func(other *Job) bool { return other.Name == jobs[i].Name }) {
			panic("slicelane: two jobs are named " + jobs[i].Name)
		}
	}
	return jobs
}

// Guard calls a job's code, and turns its panic into a *PanicError.
func Guard(call func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: fmt.Sprint(value), Stack: string(debug.Stack())}
		}
	}()
	return call()
}

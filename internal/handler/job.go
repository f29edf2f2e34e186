// Package handler describes a job as the engine sees it, and guards the calls into the job's code.
package handler

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/schema"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// Job is a named handler with its options, and with its record types erased.
type Job struct {
	Name        string
	Description string
	Defaults    state.Settings
	Params      []Param
	// Transport calls the handler.
	Transport transport.Transport
	// Input and Output hold the columns that the types of its records and of its outputs declare.
	Input, Output []schema.Field
	// Steps, if set, names the jobs that it is a flow of. Brings, if set, returns those of them that come with it.
	Steps  []string
	Brings func() Jobs
	// HoldGroup rejects the rest of a group after one of its records.
	HoldGroup bool
	// NeedsCommand says that the job runs Settings.Command. No other job takes one.
	NeedsCommand bool
	// Repeatable says that no harm comes of running a slice again after it has
	// committed, so a part that is damaged can be made anew without asking.
	Repeatable bool
	// Check reports a layout whose records the job cannot decode, such as one
	// that lacks a required column. It may be nil.
	Check func(*codec.Layout) error
	// Reads, if set, returns the means to tell which of a record's values the handler gets. Otherwise it gets all.
	Reads func(codec.Options) (codec.ValueReader, error)
	// Takes, if set, reports whether the handler gets a column's value.
	Takes func(column string) bool
	// Begin, if set, opens the transaction in which the next calls are made. Its error is taken for an outage.
	Begin func(context.Context, *transport.Work) (transport.Transaction, error)
	// Recall, if set, returns those of some IDs that the job's own store remembers as done. It reserves none.
	Recall func(ctx context.Context, ids []string) (map[string]state.Recalled, error)
	// EarlierBatch, set along with Recall, returns another batch of the job whose IDs format 2 has put in that store, or "".
	EarlierBatch func(context.Context, *state.Batch) (string, error)
	// Warm, if set, makes the handler ready for an attempt's calls. Its error is taken for an outage.
	Warm func(context.Context, *transport.Work) (release func(), err error)
	// Grace is how much longer than others the job's calls may take to return once they are cancelled.
	Grace time.Duration
	// Close, if set, ends what Warm has left running. Its error is work that calls have left, and that has failed or was cut off.
	Close func() error
	// Load, if set, returns the job that this one stands in for, which takes a while to find out. That has no hooks.
	Load func() (*Job, error)
	// Code, if set, digests the code that a batch with these settings runs. See VersionOf.
	Code func(*state.Settings) (Code, error)
	// Deployed, if set, returns the digest of a file that was deployed, which this function may not have itself.
	Deployed func(path string) (digest string, ok bool)
	pins     *pins
	// PoolSize is the number of workers in the job's own pool, or 0.
	PoolSize int
	// Divert, if set, takes the effects of each commit in place of the table, for a user's tests.
	Divert func([]backend.Effect) error
	// Source, if set, supplies the records of a batch that has no input.
	Source func(context.Context, Feed) error
	// Partitions, if set, divides those records. Source is then called for each that it names.
	Partitions func(ctx context.Context, params map[string]string) ([]string, error)
	// Verify, if set, is given each file of the input before any record is released. Its error fails the batch.
	Verify func(context.Context, File) error
	// Finish, if set, is called at least once when a round has its outcome.
	Finish func(context.Context, state.Summary, Results) error
}

// Jobs are those that a program carries.
type Jobs []*Job

// Find returns a job without loading it, or nil.
func (jobs Jobs) Find(name string) *Job {
	if i := slices.IndexFunc(jobs, func(job *Job) bool { return job.Name == name }); i >= 0 {
		return jobs[i]
	}
	for _, flow := range jobs {
		if flow.Brings == nil {
			continue
		}
		if step := flow.Brings().Find(name); step != nil {
			return step
		}
	}
	return nil
}

// Named returns a job, or a *UsageError that lists the others.
func (jobs Jobs) Named(name string) (*Job, error) {
	if job := jobs.Find(name); job != nil && job.Load != nil {
		return job.Load()
	} else if job != nil {
		return job, nil
	}
	names := make([]string, len(jobs))
	for i, job := range jobs {
		names[i] = job.Name
	}
	return nil, fault.Usagef("there is no job %q: the jobs are %s", name, cmp.Or(strings.Join(names, ", "), "not known here"))
}

// Harmless reports whether the job's calls are free and have no effect, in a batch with these settings.
func (j *Job) Harmless(s *state.Settings) bool {
	return (j.Repeatable || s.Repeatable && !s.Once) && j.Begin == nil && !s.Reuse
}

// Repeatable reports whether a batch's job is safe to run again on a slice that has committed.
func (jobs Jobs) Repeatable(b *state.Batch) bool {
	job := jobs.Find(b.Job)
	return job != nil && (job.Repeatable || job.Harmless(&b.Settings))
}

// Output returns the declared columns of a job, if it is known.
func (jobs Jobs) Output(name string) []schema.Field {
	if job := jobs.Find(name); job != nil {
		return job.Output
	}
	return nil
}

// Close ends the processes that the jobs keep warm. A further run takes their code as it is by then.
func (jobs Jobs) Close() (err error) {
	for _, job := range jobs {
		job.forgetVersions()
		if job.Close != nil {
			err = errors.Join(err, job.Close())
		}
	}
	return err
}

// Param is a parameter that a job declares.
type Param struct {
	Name        string
	Description string
	Default     string
	Required    bool
	Secret      bool
	Check       func(value string) error
}

// SecretParams returns the names of those that are never shown.
func (j *Job) SecretParams() (names []string) {
	for _, param := range j.Params {
		if param.IsSecret() {
			names = append(names, param.Name)
		}
	}
	return names
}

// secretNames matches the parameters that are secret whether or not the job says so.
var secretNames = regexp.MustCompile(`(?i)passw(or)?d|secret|api.?key`)

// IsSecret reports whether the value is never shown.
func (p Param) IsSecret() bool { return p.Secret || secretNames.MatchString(p.Name) }

// Handle is the shape of the public slicelane.Job, which shows users none of this.
type Handle struct{ job *Job }

// Wrap hides job in a handle.
func Wrap(job *Job) Handle { return Handle{job} }

// Unwrap returns the jobs inside handles. It panics on a list that no input could make right.
func Unwrap[H ~struct{ job *Job }](handles ...H) Jobs {
	jobs := make(Jobs, len(handles))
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

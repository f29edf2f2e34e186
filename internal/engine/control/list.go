package control

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

// List returns every batch within its retention as it is stored, newest first.
func (c *Control) List(ctx context.Context) ([]state.Status, error) {
	all, err := c.wholeBatches(ctx)
	list := make([]state.Status, len(all))
	for i, b := range all {
		list[i] = b.Status()
	}
	return list, err
}

// Overview is List for people. It has the true counts of a batch whose process was killed, and what an open one has been given.
func (c *Control) Overview(ctx context.Context) ([]state.Status, error) {
	all, err := c.Listing(ctx)
	list := make([]state.Status, len(all))
	for i, listed := range all {
		list[i] = listed.Status
	}
	return list, err
}

// Listed is a batch in such a list.
type Listed struct {
	state.Status
	// Notice, Pausing and ReadAll are what the batch's methods of those names say. Decides says that it waits for a person.
	Notice                    string
	Pausing, ReadAll, Decides bool
}

// Listing is Overview, with what a status leaves out.
func (c *Control) Listing(ctx context.Context) ([]Listed, error) {
	all, err := c.wholeBatches(ctx)
	if err != nil {
		return nil, err
	}
	return c.listed(ctx, all)
}

// BegunSince returns the IDs of the batches that have begun a round after a time. It takes one small read, however many there are.
func (c *Control) BegunSince(ctx context.Context, since time.Time) (ids []string, _ error) {
	rounds, err := c.Store.RoundsSince(ctx, clock.At(since))
	for _, round := range rounds {
		ids = append(ids, round.Batch)
	}
	return ids, err
}

// ListingOf is Listing for some batches. It leaves out those that are not there.
func (c *Control) ListingOf(ctx context.Context, ids []string) ([]Listed, error) {
	var found []*state.Batch
	for _, id := range ids {
		b, err := c.Store.Batch(ctx, id)
		if err != nil && !errors.Is(err, fault.ErrNoBatch) {
			return nil, err
		}
		if err == nil && !b.InFlow() {
			found = append(found, b)
		}
	}
	return c.listed(ctx, found)
}

func (c *Control) listed(ctx context.Context, all []*state.Batch) ([]Listed, error) {
	list := make([]Listed, len(all))
	for i, b := range all {
		if c.Unattended(b) {
			b = c.Machine.Recount(ctx, b)
		}
		status, err := c.status(ctx, b)
		if err != nil {
			return nil, err
		}
		list[i] = Listed{Status: status, Notice: b.Notice(), Pausing: b.Pausing(), ReadAll: b.ReadAll(), Decides: b.Limited()}
	}
	return list, nil
}

// wholeBatches leaves out the steps of flows.
func (c *Control) wholeBatches(ctx context.Context) ([]*state.Batch, error) {
	all, err := c.batches(ctx, "")
	return slices.DeleteFunc(all, (*state.Batch).InFlow), err
}

func (c *Control) status(ctx context.Context, b *state.Batch) (state.Status, error) {
	status := b.Status()
	status.Unattended = c.Unattended(b)
	if b.State != state.Staging {
		return status, nil
	}
	log, err := c.Store.Additions(ctx, b.Instance, 0)
	status.Staged = &state.Staged{}
	for _, entry := range log {
		if !entry.Seal {
			status.Staged.Additions++
			status.Staged.Records += entry.Records
		}
	}
	return status, err
}

// Filter picks batches from a list. A field that is empty picks all.
type Filter struct {
	job      string
	outcomes []string
	since    time.Time
}

// open stands, among outcomes, for every batch that has none yet.
const open = "open"

// Outcomes holds what a filter may ask for: the four outcomes, and then the ways of having none.
var Outcomes = []string{
	string(state.Succeeded), string(state.Partial), string(state.Failed), string(state.Cancelled),
	open, string(state.Running), string(state.Paused), state.Stopped,
}

// ParseFilter reads the arguments of --job, --outcome and --since.
func ParseFilter(job, outcomes, since string, now time.Time) (f Filter, err error) {
	f.job, f.outcomes = job, strings.Fields(strings.ReplaceAll(strings.ToLower(outcomes), ",", " "))
	for _, outcome := range f.outcomes {
		if !slices.Contains(Outcomes, outcome) {
			return f, fault.Usagef("there is no outcome %q: give one or more of %s", outcome, strings.Join(Outcomes, ", "))
		}
	}
	if since != "" {
		f.since, err = ParsePast(since, now)
	}
	return f, err
}

// ParsePast reads a moment, given as an age or as a date in now's time zone.
func ParsePast(text string, now time.Time) (time.Time, error) {
	var age state.Duration
	if err := age.UnmarshalText([]byte(text)); err == nil && age >= 0 {
		return now.Add(-age.Std()), nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", "2006-01-02T15:04", time.DateTime, "2006-01-02T15:04:05", time.RFC3339} {
		if moment, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return moment, nil
		}
	}
	return now, fault.Usagef("%q is neither an age nor a date: write it as 12h, 7d, 2026-03-31 or \"2026-03-31 18:00\"", text)
}

// Picks reports whether the filter lets a batch through.
func (f Filter) Picks(s *state.Status) bool {
	asked := func(outcome string) bool { return slices.Contains(f.outcomes, outcome) }
	return (f.job == "" || strings.EqualFold(s.Job, f.job)) && !s.Started.Before(f.since) &&
		(len(f.outcomes) == 0 || asked(s.Shown()) || asked(open) && !state.State(s.State).Ended())
}

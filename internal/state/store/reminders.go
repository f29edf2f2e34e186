package store

import (
	"context"
	"fmt"
	"iter"
	"strconv"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/state"
)

// Agenda is a list of reminders, which spares the sweep from reading every batch.
type Agenda string

// The agendas.
const (
	Open   Agenda = "open"   // rounds that began at Time
	Expiry Agenda = "expiry" // rounds whose data may go at Time
)

// Reminder points the sweep at one round of a batch. It is written before the
// change that it is about, so it can be premature but never missing.
type Reminder struct {
	Time     clock.Time `json:"time"`
	Batch    string     `json:"batch"`
	Instance string     `json:"serial"`
	Round    int        `json:"round"`
	Slices   int        `json:"slices,omitempty"`
	// Erased is the number of those whose segments are gone.
	Erased int `json:"erased,omitempty"`
	// SlicesUntil, if set, is how long the slices and their compacted logs must stay, because they say which records --once is to skip.
	SlicesUntil clock.Time `json:"slices_until,omitempty"`
	// Sample is the key of the batch's, if it may have one.
	Sample backend.Key `json:"sample,omitzero"`
}

// ExpiryOf returns the reminder for a batch that has ended. Results for --reuse outlast their batch a little.
func ExpiryOf(b *state.Batch) Reminder {
	r := Reminder{
		Time:  b.KeptFrom().Add(b.Settings.Retention() + LandingTime),
		Batch: b.ID, Instance: b.Instance, Round: b.Round, Slices: b.Slicer.Written.Slices,
	}
	if b.IsSampled() && !b.IsFlow() {
		r.Sample = SampleKey(b.Job, b.Created, b.Instance)
	}
	if b.Settings.Reuse {
		r.Time = b.KeptFrom().Add(b.Settings.ResultLife() + LandingTime)
	}
	if b.Settings.Once && !b.Transacts {
		r.SlicesUntil = b.KeptFrom().Add(b.Settings.Memory() + 2*LandingTime)
	}
	return r
}

// LandingTime is long enough for any write that was under way to have landed.
const LandingTime = time.Hour

func (r *Reminder) key(agenda Agenda) backend.Key {
	return backend.Key{Partition: string(agenda), Sort: instant(r.Time) + "#" + r.Instance + "#" + strconv.Itoa(r.Round)}
}

func instant(t clock.Time) string { return fmt.Sprintf("%014d", t) }

// Remind adds a reminder.
func (s *Store) Remind(ctx context.Context, agenda Agenda, r Reminder) error {
	_, err := create(ctx, s, r.key(agenda), &r)
	return err
}

// RemindOpen tells the sweep of a round that is about to begin.
func (s *Store) RemindOpen(ctx context.Context, b *state.Batch, round int) error {
	return s.Remind(ctx, Open, Reminder{Time: s.host.Clock(), Batch: b.ID, Instance: b.Instance, Round: round})
}

// Reminders returns the reminders from before until, oldest first.
func (s *Store) Reminders(ctx context.Context, agenda Agenda, until clock.Time) ([]*Reminder, error) {
	return list[Reminder](ctx, s, string(agenda), first, instant(until))
}

// AllReminders yields an agenda's, oldest first, and reads them a page at a time.
func (s *Store) AllReminders(ctx context.Context, agenda Agenda) iter.Seq2[*Reminder, error] {
	const page = 1000
	return func(yield func(*Reminder, error) bool) {
		for from := backend.FirstSort; ; {
			items, err := s.table.Query(ctx, string(agenda), from, backend.LastSort, page, backend.Consistent)
			if err != nil {
				yield(nil, fmt.Errorf("read %s: %w", agenda, err))
				return
			}
			for _, item := range items {
				if !yield(decode[Reminder](item)) {
					return
				}
			}
			if len(items) < page {
				return
			}
			from = items[page-1].Sort + backend.FirstSort
		}
	}
}

// RoundsSince returns the reminders of the rounds that have begun after a time, unless the sweep has found them ended.
func (s *Store) RoundsSince(ctx context.Context, since clock.Time) ([]*Reminder, error) {
	return list[Reminder](ctx, s, string(Open), instant(since+1), last)
}

// Dismiss removes a reminder.
func (s *Store) Dismiss(ctx context.Context, agenda Agenda, r *Reminder) error {
	return s.table.Delete(ctx, r.key(agenda))
}

// Postpone moves a reminder to a later time.
func (s *Store) Postpone(ctx context.Context, agenda Agenda, r *Reminder, until clock.Time) error {
	earlier := *r
	r.Time = until
	if err := s.Remind(ctx, agenda, *r); err != nil {
		return err
	}
	return s.Dismiss(ctx, agenda, &earlier)
}

// Erase deletes what is stored under the instance of the batch that r names, except for slices that must stay.
func (s *Store) Erase(ctx context.Context, r *Reminder) error {
	// A slicer that was stopped may have written beyond the slices that count.
	for block, found := 0, 0; r.SlicesUntil == 0 && (block*Block <= r.Slices || found > 0); block++ {
		var err error
		if found, err = backend.ErasePartition(ctx, s.table, blockPartition(r.Instance, block)); err != nil {
			return err
		}
	}
	for _, partition := range []string{historyPartition(r.Instance), stagedPartition(r.Instance), widePartition(r.Instance), inputPartition(r.Instance)} {
		if _, err := backend.ErasePartition(ctx, s.table, partition); err != nil {
			return err
		}
	}
	if r.Sample == (backend.Key{}) {
		return nil
	}
	return s.table.Delete(ctx, r.Sample)
}

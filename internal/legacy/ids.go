package legacy

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/csv"
	"github.com/slicelane/slicelane/internal/codec/fields"
	"github.com/slicelane/slicelane/internal/codec/fixed"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/store"
)

// IDs is the slicer's EarlierIDs. Format 2 read some values otherwise, and so gave their records other IDs. Those cannot be made
// again without its readers. So a batch asks before it hands on such a record, if --once remembers any that format 2 has done.
type IDs struct{ Store *store.Store }

// MayDifferIn reports whether a file can have a record for which MayDiffer holds.
func (IDs) MayDifferIn(s *state.Settings, l *codec.Layout) bool {
	return l != nil && (changesAll(s, l) || len(s.ID) > 0 && (l.Format == codec.Fixed || keptQuotes(l)))
}

// MayDiffer reports whether format 2 may have given a record another ID.
func (e IDs) MayDiffer(s *state.Settings, r *codec.Record) bool {
	switch l := r.Layout; {
	case !e.MayDifferIn(s, l):
		return false
	case changesAll(s, l):
		return true
	case keptQuotes(l):
		return bytes.Contains(r.Raw, []byte{'"'})
	default: // widths always counted characters
		shifted := fixed.ShiftedByBytes(r.Raw, l)
		return len(shifted) > 0 && slices.ContainsFunc(fields.Places(l, ids.Columns(s)), func(i int) bool { return slices.Contains(shifted, i) })
	}
}

// isNumbered matches the name of a column that has none. Its number counted the empty columns to the left of the table.
var isNumbered = regexp.MustCompile(`(?i)^\s*column[ _-]?\d+\s*$`).MatchString

func changesAll(s *state.Settings, l *codec.Layout) bool {
	return l.Sheet != "" && !l.SameIDs || l.Margin > 0 && slices.ContainsFunc(s.ID, isNumbered)
}

// keptQuotes reports a table that was read in COPY's text format, where a quote is part of its value.
func keptQuotes(l *codec.Layout) bool { return l.Dialect == csv.PostgresCSV && l.Delimiter != "," }

// Remembered returns another batch of the job that format 2 has begun under --once, if its IDs are still in the table. Else it returns "".
//
// The IDs cannot be listed. But each batch has a reminder for as long as it has any, even after it has been pruned.
func (e IDs) Remembered(ctx context.Context, b *state.Batch, now clock.Time) (string, error) {
	for _, agenda := range []store.Agenda{store.Open, store.Expiry} { // in the order in which a batch passes through them
		for r, err := range e.Store.AllReminders(ctx, agenda) {
			if err != nil {
				return "", err
			}
			isSampled := r.Sample != backend.Key{} // no batch of format 2 is
			if isSampled || state.JobOf(r.Batch) != b.Job || r.Instance == b.Instance {
				continue
			}
			if has, err := e.hasIDs(ctx, r, &b.Settings, now); err != nil || has {
				return r.Batch, err
			}
		}
	}
	return "", nil
}

// hasIDs reports whether a reminder's batch is of format 2, and may have IDs that these settings would have met.
func (e IDs) hasIDs(ctx context.Context, r *store.Reminder, settings *state.Settings, now clock.Time) (bool, error) {
	b, err := e.Store.Batch(ctx, r.Batch)
	if fault.Acknowledge(err) != nil {
		return false, err
	}
	if err == nil && b.Instance == r.Instance {
		return !b.IsSampled() && b.HasReleased() && ids.ShareMemory(&b.Settings, settings), nil
	}
	// Of a batch that is gone, only the slices that --once needs are kept for long.
	if max(r.SlicesUntil, r.Time) <= now.Add(store.LandingTime) {
		return false, nil
	}
	_, err = e.Store.Slice(ctx, r.Instance, 0, backend.Consistent)
	if errors.Is(err, fault.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

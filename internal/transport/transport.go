// Package transport is how the worker reaches a handler. Each subfolder is one way, and decides nothing.
package transport

import (
	"context"
	"iter"
	"log/slog"
	"time"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/outfile"
	"github.com/slicelane/slicelane/internal/codec/schema"
	"github.com/slicelane/slicelane/internal/state"
)

// Transport reaches a handler: a Go function, a process, a command or a Lambda function. It only
// makes calls. The worker decides which records go into a call, when it
// starts, and what its error means.
type Transport interface {
	// PerRecord reports whether a call takes one record, and not a slice's.
	PerRecord(*state.Settings) bool
	// Caller returns the means for one goroutine to make an attempt's calls.
	Caller(*Work) (Caller, error)
}

// Checker is a Transport that cannot work under some settings.
type Checker interface {
	// Check returns a *fault.UsageError for those.
	Check(*state.Settings) error
}

// Caller makes one call after another.
type Caller interface {
	// Clear begins a call that has no records yet.
	Clear()
	// Add decodes a record for the call. An error means that the record does not fit the handler.
	Add(record *codec.Record, id string) error
	// Call hands the records to the handler, and puts what it gives in the answer. It may be repeated.
	Call(context.Context, *Answer) error
}

// Prefetcher is a Caller of a per-record handler that is so far away that it pays to send it several calls at once.
type Prefetcher interface {
	// Prefetch offers the records and IDs of the calls that follow the one that has been put together. The handler may
	// go on to those by itself, for so long, and only while each call succeeds, rejects or skips.
	Prefetch(next iter.Seq2[*codec.Record, string], within time.Duration)
	// Ahead reports that it may have. Those calls must then be asked for in turn, and one that was not made returns ErrUnstarted.
	Ahead() bool
}

// Spreader is a Transport whose calls may each need a process to themselves, which takes time to start.
type Spreader interface {
	// Most returns how many a lane may have if it finds its own pace, or 0 if its calls can share one.
	Most(*state.Settings) int
	// Spread has an attempt keep up to n processes, and never waits. It returns how many calls they can run now,
	// and whether the lane may have more. With grow, it has one started if there are too few.
	Spread(w *Work, n int, grow bool) (ready int, more bool)
}

// Instant is a Caller of a per-record job whose calls take no time, cannot fail and have no effect, and whose
// output suits the batch's format. So one call may take many records.
type Instant interface{ Instant() }

// Copier is a Transport whose outputs are its records. It can tell the columns of some slices, which saves reading them, and returns nil for the others.
type Copier interface{ Columns(*Work) []schema.Column }

// Work describes one attempt.
type Work struct {
	Batch    string
	Slice    int
	Attempt  int
	Settings *state.Settings
	// Log makes the logger when it is first needed, which in most attempts is never.
	Log func() *slog.Logger
	// Origin tells apart batches that have had one ID and may have had other
	// records: it is the input's version, or the batch's serial if there is no input.
	Origin string
	// Records are all of the slice's, committed or not.
	Records []codec.Record
	// SliceRunner is the same for the attempts that overlap in one lane, and nil for one whose calls must have a process to themselves.
	Lane any
	// Parallel says that a call may start while another of that lane runs.
	Parallel bool
}

// HoldsNaN reports whether a result may have NaN or an infinity, as Parquet can. Elsewhere those are taken for a handler's mistakes.
func (w *Work) HoldsNaN() bool {
	output, _ := outfile.FormatOf(w.Settings.Output)
	return output.Parquet || len(w.Records) > 0 && w.Records[0].Layout.Schema() != nil && w.Records[0].Layout.Format != codec.JSONLines
}

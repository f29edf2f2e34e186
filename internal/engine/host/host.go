// Package host is what a role has of the process that it runs in: a clock, random
// numbers, claims in that process's name, a queue to send to, a log and metrics.
package host

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/state"
)

// Host is safe for concurrent use. Its functions and its logger may be nil.
type Host struct {
	Timing
	Queue backend.Queue
	// Owner names this process in its claims, and Gone reports that another
	// has died, which frees its claims at once. Lambda has neither.
	Owner string
	Gone  func(owner string) bool

	// Code is the program's version.
	Code string

	Time    func() time.Time
	Random  func() uint64
	Logger  *slog.Logger
	Metrics func(job string, metric Metric, n int64)

	randomMu  sync.Mutex
	tableWait atomic.Int64
}

// Clock returns the time.
func (h *Host) Clock() clock.Time {
	if h.Time == nil {
		return clock.At(time.Now())
	}
	return clock.At(h.Time())
}

// Now returns the moment for a rule.
func (h *Host) Now() state.Now { return state.Now{Time: h.Clock(), Orphaned: h.orphaned} }

// Rand returns a random number.
func (h *Host) Rand() uint64 {
	if h.Random == nil {
		return rand.Uint64()
	}
	h.randomMu.Lock()
	defer h.randomMu.Unlock()
	return h.Random()
}

// Token returns a random name.
func (h *Host) Token() string {
	return phrase.Alphabet.EncodeToString(binary.BigEndian.AppendUint64(nil, h.Rand()))
}

// Claim returns a new claim that lasts for length.
func (h *Host) Claim(length time.Duration) state.Claim {
	return state.Claim{Token: h.Token(), Expires: h.Clock().Add(length), Owner: h.Owner}
}

// InvocationClaim returns a claim that lasts as long as the invocation can, and so needs no renewing.
func (h *Host) InvocationClaim(ctx context.Context) state.Claim { return h.Claim(TimeLeft(ctx) + skew) }

// Backoff returns the wait after a number of failures.
func (h *Host) Backoff(first time.Duration, failures int) time.Duration {
	return state.Backoff(first, failures, h.Rand())
}

var discard = slog.New(slog.DiscardHandler)

// Log returns a logger that names the batch, and has any further attributes.
func (h *Host) Log(b *state.Batch, attributes ...any) *slog.Logger {
	return cmp.Or(h.Logger, discard).With(append([]any{"job", b.Job, "batch", b.ID}, attributes...)...)
}

// Send queues messages.
func (h *Host) Send(ctx context.Context, messages ...backend.Message) error {
	if len(messages) == 0 {
		return nil
	}
	if err := h.Queue.Send(ctx, messages...); err != nil {
		return fmt.Errorf("send a %s message: %w", messages[0].Kind, err)
	}
	return nil
}

// Wake asks the slicer or the finalizer to look at a batch. That only saves
// time, so a failure is no error: the sweep makes up for a message that is lost.
func (h *Host) Wake(ctx context.Context, b *state.Batch, kind backend.Kind) {
	if err := h.Send(ctx, backend.Message{Kind: kind, Batch: b.ID}); err != nil && ctx.Err() == nil {
		h.Log(b).WarnContext(ctx, "message not sent; the sweep will catch up", "error", err)
	}
}

// WakeNext wakes the finalizer for the batch that follows one which holds up no other any more. If it fails, the sweep does it.
func (h *Host) WakeNext(ctx context.Context, b *state.Batch, sequenceOf func(ctx context.Context, job string) (*state.Sequence, error)) {
	q, err := sequenceOf(ctx, b.Job)
	if err != nil {
		return
	}
	if i := slices.IndexFunc(q.Places, func(p state.Place) bool { return p.Instance != b.Instance }); i >= 0 {
		h.Wake(ctx, &state.Batch{ID: q.Places[i].Batch, Job: b.Job}, backend.KindReconcile)
	}
}

// WakeAll wakes the finalizer and, if it has work, the slicer.
func (h *Host) WakeAll(ctx context.Context, b *state.Batch) {
	if state.NeedsSlicer(b) {
		h.Wake(ctx, b, backend.KindCut)
	}
	h.Wake(ctx, b, backend.KindReconcile)
}

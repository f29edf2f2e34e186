// Package engine holds every rule of the protocol: the slicer, the worker, the
// finalizer and the operator's controls. It reaches storage only through the
// ports of package batch, and keeps nothing between calls but a short-lived
// view of each batch. docs/architecture.md gives the reasons.
package engine

import (
	"cmp"
	"context"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/store"
)

// Config connects an engine to a backend.
type Config struct {
	Table   batch.Table
	Queue   batch.Queue
	Objects batch.Objects
	// Announcer may be nil.
	Announcer batch.Announcer
	// Jobs may be empty in an engine that only watches and steers.
	Jobs []*batch.Job
	// Scratch and Results are folders, ending in "/".
	Scratch, Results string
	Timing           Timing

	// Owner names this process in its claims, and Gone reports that another
	// has died, which frees its claims at once. Lambda has neither.
	Owner string
	Gone  func(owner string) bool

	// Now, Rand, Log and Count may be nil.
	Now   func() time.Time
	Rand  func() uint64
	Log   *slog.Logger
	Count func(job string, metric Metric, n int64)
}

// Metric names something that the engine counts. A repeated message may count twice.
type Metric string

// The metrics.
const (
	RecordsDone     Metric = "RecordsDone"
	RecordsRejected Metric = "RecordsRejected"
	SlicesDone      Metric = "SlicesDone"
	AttemptsFailed  Metric = "AttemptsFailed"
	DeadLetters     Metric = "DeadLetters"
	BatchesEnded    Metric = "BatchesEnded"
	BatchesFailed   Metric = "BatchesFailed"
	BatchesStalled  Metric = "BatchesStalled"
)

// Engine is safe for concurrent use.
type Engine struct {
	config Config
	timing Timing
	store  *store.Store
	views  views

	randMu sync.Mutex
}

// New returns an engine.
func New(config Config) *Engine {
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.Rand == nil {
		config.Rand = rand.Uint64
	}
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	e := &Engine{config: config, timing: config.Timing}
	e.store = store.New(config.Table, e.rand)
	return e
}

func (e *Engine) now() batch.Time { return batch.At(e.config.Now()) }

func (e *Engine) rand() uint64 {
	e.randMu.Lock()
	defer e.randMu.Unlock()
	return e.config.Rand()
}

// alphabet leaves out the letters that are mistaken for digits.
var alphabet = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

func (e *Engine) token() string {
	return alphabet.EncodeToString(binary.BigEndian.AppendUint64(nil, e.rand()))
}

func (e *Engine) job(name string) (*batch.Job, error) {
	var names []string
	for _, job := range e.config.Jobs {
		if job.Name == name {
			return job, nil
		}
		names = append(names, job.Name)
	}
	return nil, batch.Usagef("there is no job %q: the jobs are %s", name, cmp.Or(strings.Join(names, ", "), "not known here"))
}

func (e *Engine) count(b *batch.Batch, metric Metric, n int) {
	if e.config.Count != nil && n > 0 {
		e.config.Count(b.Job, metric, int64(n))
	}
}

func (e *Engine) log(b *batch.Batch) *slog.Logger {
	return e.config.Log.With("job", b.Job, "batch", b.ID)
}

func (e *Engine) scratch(serial string) string { return e.config.Scratch + serial + "/" }

func (e *Engine) result(b *batch.Batch, name string) string {
	return e.config.Results + b.Job + "/" + b.ID + "/" + name
}

func (e *Engine) send(ctx context.Context, messages ...batch.Message) error {
	if len(messages) == 0 {
		return nil
	}
	if err := e.config.Queue.Send(ctx, messages...); err != nil {
		return fmt.Errorf("send a %s message: %w", messages[0].Kind, err)
	}
	return nil
}

// hint sends a message that only saves time: the finalizer or the sweep makes up for its loss.
func (e *Engine) hint(ctx context.Context, b *batch.Batch, kind batch.Kind) {
	if err := e.send(ctx, batch.Message{Kind: kind, Batch: b.ID}); err != nil && ctx.Err() == nil {
		e.log(b).WarnContext(ctx, "message not sent; the sweep will catch up", "error", err)
	}
}

// errSuperseded ends a slicer, worker or finalizer whose claim or round has
// passed to another. That is no fault, so its message is acknowledged.
var errSuperseded = errors.New("superseded")

// acknowledge maps the errors after which a message has nothing more to say to nil.
func acknowledge(err error) error {
	if errors.Is(err, errSuperseded) || errors.Is(err, errNoBatch) {
		return nil
	}
	return err
}

// maxErrorBytes bounds a stored error, since items have a size limit.
const maxErrorBytes = 2000

// clip keeps the start and the end of a long error, where its cause and its place usually are.
func clip(text string) string {
	if len(text) > maxErrorBytes {
		text = text[:maxErrorBytes/2] + " [...] " + text[len(text)-maxErrorBytes/2:]
	}
	return strings.ToValidUTF8(text, "?")
}

// plural spells a count with its noun.
func plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

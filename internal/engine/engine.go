package engine

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/engine/dispatch"
	"github.com/slicelane/slicelane/internal/engine/finalizer"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/engine/slicer"
	"github.com/slicelane/slicelane/internal/engine/worker"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/legacy"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/state/store"
)

// Config is a backend, and the jobs to run on it.
type Config struct {
	Table   backend.Table
	Queue   backend.Queue
	Objects backend.Objects
	// Logs is nil for a backend that keeps them in its table.
	Logs backend.Logs
	// Announcer may be nil.
	Announcer host.Announcer
	// Jobs may be empty in an engine that only watches and steers.
	Jobs handler.Jobs
	// Scratch, Compacted and Results are folders, ending in "/". Compacted is within Scratch unless it is given.
	Scratch, Compacted, Results string
	// Approvals is that of sink.Files.
	Approvals string
	Timing    host.Timing
	// The rest may be left out. Package host describes them.
	Owner string
	Gone  func(owner string) bool
	Code  string
	Now   func() time.Time
	Rand  func() uint64
	Log   *slog.Logger
	Count func(job string, metric host.Metric, n int64)
}

// Engine is the roles on one backend. It is safe for concurrent use.
type Engine struct {
	*control.Control
	Slicer     *slicer.Slicer
	Dispatcher *dispatch.Dispatcher
	Finalizer  *finalizer.Finalizer
	worker     *worker.Worker
}

// New returns an engine.
func New(c Config) *Engine {
	h := &host.Host{Timing: c.Timing, Queue: c.Queue, Owner: c.Owner, Gone: c.Gone, Code: c.Code, Time: c.Now, Random: c.Rand, Logger: c.Log, Metrics: c.Count}
	table := h.Table(c.Table)
	s := store.New(legacy.Table{Table: table}, h, c.Timing.View)
	files := &sink.Files{Objects: c.Objects, Store: s, Scratch: c.Scratch, Results: c.Results, Approvals: c.Approvals}
	files.Logs = &outcome.Logs{
		Store: s, Objects: c.Objects, Segments: c.Logs, Scratch: c.Scratch, Compacted: cmp.Or(c.Compacted, c.Scratch+"logs/"),
		Import: legacy.Importer{Table: table, Files: files}.Log, Repeatable: c.Jobs.Repeatable,
	}
	if c.Logs == nil {
		files.Logs.Segments = backend.TableLogs{Table: table, Objects: c.Objects}
	}
	w := worker.New(h, s, files, c.Jobs)
	lanes := &dispatch.Dispatcher{Host: h, Store: s, Worker: w.Runner}
	return &Engine{
		Control:    &control.Control{Host: h, Store: s, Files: files, Jobs: c.Jobs, Lanes: lanes, Announcer: c.Announcer},
		Slicer:     &slicer.Slicer{Host: h, Store: s, EarlierIDs: legacy.IDs{Store: s}, Files: files, Jobs: c.Jobs, Offer: lanes.Offer},
		Dispatcher: lanes,
		worker:     w,
		Finalizer:  &finalizer.Finalizer{Host: h, Store: s, Files: files, Jobs: c.Jobs, Lanes: lanes, Announcer: c.Announcer},
	}
}

// Deliver hands a message to the role that takes its kind.
func (e *Engine) Deliver(ctx context.Context, m backend.Message) error {
	switch m.Kind {
	case backend.KindCut, backend.KindPartition:
		return e.Slicer.Cut(ctx, m)
	case backend.KindReconcile:
		return e.Finalizer.Reconcile(ctx, m)
	}
	return e.Work(ctx, m)
}

// Work takes a message from the workers' queue.
func (e *Engine) Work(ctx context.Context, m backend.Message) error {
	if m.Kind == backend.KindBundle {
		return e.worker.Bundle(ctx, m)
	}
	return e.Dispatcher.Work(ctx, m)
}

package process

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/bind"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/transport"
)

// Source is a handler's file, and how it is run.
type Source struct {
	// File is an absolute path. Dir is the folder that its processes start in, or empty for the current one.
	File, Dir string
	// Deployed says that its files cannot change, and that their digest is known.
	Deployed bool
	// Say gets each line that they print.
	Say func(string)
}

// Handler is one job of a file. It is safe for concurrent use.
type Handler struct {
	Description
	source Source
	job    *handler.Job
	// room is the most calls that go into one request.
	room     atomic.Int64
	failures failures
	// ending counts the processes that have been told to end.
	ending sync.WaitGroup

	mu sync.Mutex
	// code is what every process of this run must have loaded, or nil before the first.
	code *handler.Code
	idle []*process
	// byLane holds the processes that are in use, and byWork that of each attempt.
	byLane map[any]*loan
	byWork map[*transport.Work]*process
	// spreads takes the place of those for calls that each have a process, and growing holds the one that a lane waits for.
	spreads map[*transport.Work]*spread
	growing map[any]*growth
}

// loan is a process that a lane has taken, with the number of that lane's attempts that use it.
type loan struct {
	*process
	attempts int
}

// New returns a handler that has been described before. It starts no process until a lane needs one.
func New(s Source, d Description) *Handler {
	h := &Handler{
		Description: d, source: s,
		byLane: map[any]*loan{}, byWork: map[*transport.Work]*process{}, spreads: map[*transport.Work]*spread{}, growing: map[any]*growth{},
	}
	h.job = &handler.Job{Name: d.Name, Transport: h, Warm: h.warm, Close: h.Close, Code: h.digest, Grace: lastCalls, Input: d.Fields, Output: d.Output}
	if d.Fields != nil {
		h.job.Reads, h.job.Takes = h.reader, bind.NewDeclared(d.Fields, codec.Options{}).Takes
		h.job.Check = func(l *codec.Layout) error { return bind.NewDeclared(d.Fields, codec.Options{}).Check(l) }
	}
	return h
}

// Load asks a file for its job of that name or, without one, for its only job. The process is kept for the first lane.
func Load(ctx context.Context, s Source, name string) (*Handler, error) {
	if _, err := os.Stat(s.File); err != nil {
		return nil, fmt.Errorf("there is no file %s", s.File)
	}
	p, err := start(ctx, s)
	if err != nil {
		return nil, err
	}
	d, err := p.describe(name)
	if err != nil {
		p.close()
		return nil, err
	}
	h := New(s, d)
	if d.Steps != nil { // it makes no calls
		p.close()
		h.job = &handler.Job{Name: d.Name, Steps: d.Steps, Close: h.Close}
		return h, nil
	}
	p.reportTo(&h.failures)
	h.idle, h.code = []*process{p}, p.codeOf(d)
	return h, nil
}

// Job returns the job, without its options.
func (h *Handler) Job() *handler.Job { return h.job }

// warm gives an attempt a process that is ready for calls: the one that its lane has, or else one that no lane has.
func (h *Handler) warm(ctx context.Context, w *transport.Work) (release func(), err error) {
	if err := h.failures.take(w.Batch); err != nil {
		return nil, err
	}
	h.makeRoom()
	spreads := h.isSpread(w)
	lane := w.Lane
	if lane == nil || spreads {
		lane = w
	}
	l := h.take(lane)
	p, err := h.prepare(ctx, l.process, w)
	if err != nil {
		return nil, err
	}
	if spreads {
		return h.beginSpread(w, p), nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if l.process == nil {
		l.process = p
	}
	h.byLane[lane], h.byWork[w] = l, l.process
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.byWork, w)
		l.attempts--
		if l.attempts > 0 {
			return
		}
		h.idle = append(h.idle, l.process)
		if h.byLane[lane] == l {
			delete(h.byLane, lane)
		}
	}, nil
}

func (h *Handler) take(lane any) *loan {
	h.mu.Lock()
	defer h.mu.Unlock()
	if l := h.byLane[lane]; l != nil && l.usable() {
		l.attempts++
		return l
	}
	return &loan{h.takeIdle(), 1}
}

// takeIdle returns a process that no lane has, or nil. The caller holds mu.
func (h *Handler) takeIdle() *process {
	for len(h.idle) > 0 {
		p := h.idle[len(h.idle)-1]
		h.idle = h.idle[:len(h.idle)-1]
		if p.usable() {
			return p
		}
		h.ending.Go(p.close)
	}
	return nil
}

// prepare returns a process that is ready for an attempt's calls: p, or a new one if that is nil.
func (h *Handler) prepare(ctx context.Context, p *process, w *transport.Work) (_ *process, err error) {
	if p == nil {
		p, err = start(ctx, h.source)
		if err != nil {
			return nil, err
		}
		p.reportTo(&h.failures)
	}
	err = h.setUp(ctx, p, w)
	if err != nil {
		p.close()
	}
	return p, err
}

func (h *Handler) setUp(ctx context.Context, p *process, w *transport.Work) error {
	if err := h.checkCode(p, w.Settings); err != nil {
		return err
	}
	if p.setUp {
		return nil
	}
	a, err := p.await(ctx, p.send(ctx, header{Job: h.Name, Setup: true}, 1, 0, nil))
	if err == nil {
		err, _ = a.err()
	}
	p.setUp = err == nil
	if err != nil {
		return fmt.Errorf("setup: %w", err)
	}
	return nil
}

// processOf returns the process for an attempt's next request. Call done once that has its answers.
func (h *Handler) processOf(w *transport.Work) (_ *process, done func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.spreads[w]; s != nil {
		return h.borrow(s)
	}
	return h.byWork[w], func() {}
}

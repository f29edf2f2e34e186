package runner

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
)

// Queue is a batch.Queue in memory. It is lost with its process, which the protocol allows.
type Queue struct {
	mu    sync.Mutex
	lines map[batch.Kind]*line
}

var _ batch.Queue = (*Queue)(nil)

// line holds the messages of one kind that are ready.
type line struct {
	// due have waited out a delay. They go first, or a retry would wait behind the whole batch.
	due  []batch.Message
	runs []run
	// ready holds a token while the line may have a message.
	ready chan struct{}
}

// run is count messages that differ only in N, which rises by one. A million slices are one run.
type run struct {
	first batch.Message
	count int
}

// NewQueue returns an empty queue.
func NewQueue() *Queue { return &Queue{lines: map[batch.Kind]*line{}} }

// Send implements batch.Queue.
func (q *Queue) Send(_ context.Context, messages ...batch.Message) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, m := range messages {
		if delay := m.Delay; delay > 0 {
			m.Delay = 0
			q.later(m, delay)
		} else {
			q.line(m.Kind).push(m)
		}
	}
	return nil
}

func (q *Queue) later(m batch.Message, delay time.Duration) {
	time.AfterFunc(delay, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		l := q.line(m.Kind)
		l.due = append(l.due, m)
		signal(l.ready)
	})
}

// receive waits for a message of one kind.
func (q *Queue) receive(ctx context.Context, kind batch.Kind) (batch.Message, error) {
	for ctx.Err() == nil {
		q.mu.Lock()
		l := q.line(kind)
		m, ok := l.pop()
		q.mu.Unlock()
		if ok {
			return m, nil
		}
		select {
		case <-l.ready:
		case <-ctx.Done():
		}
	}
	return batch.Message{}, ctx.Err()
}

// holds reports whether a message of one of the kinds is ready.
func (q *Queue) holds(kinds ...batch.Kind) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.ContainsFunc(kinds, func(kind batch.Kind) bool { return !q.line(kind).empty() })
}

// line needs the lock.
func (q *Queue) line(kind batch.Kind) *line {
	l := q.lines[kind]
	if l == nil {
		l = &line{ready: make(chan struct{}, 1)}
		q.lines[kind] = l
	}
	return l
}

func (l *line) empty() bool { return len(l.due)+len(l.runs) == 0 }

func (l *line) push(m batch.Message) {
	defer signal(l.ready)
	if len(l.runs) > 0 {
		last := &l.runs[len(l.runs)-1]
		next := last.first
		next.N += last.count
		if m == next {
			last.count++
			return
		}
		if m == last.first && m.Kind != batch.KindLane {
			return // the same hint is still waiting
		}
	}
	l.runs = append(l.runs, run{m, 1})
}

func (l *line) pop() (m batch.Message, ok bool) {
	switch {
	case len(l.due) > 0:
		m, l.due = l.due[0], l.due[1:]
	case len(l.runs) > 0:
		r := &l.runs[0]
		m = r.first
		r.first.N++
		if r.count--; r.count == 0 {
			l.runs = l.runs[1:]
		}
	default:
		return m, false
	}
	if !l.empty() {
		signal(l.ready) // for the next receiver
	}
	return m, true
}

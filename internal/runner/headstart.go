package runner

import (
	"context"
	"iter"
	"sync"

	"github.com/slicelane/slicelane/internal/batch"
)

// headstartBytes is the least output that is worth joining early.
const headstartBytes = 16 << 20

// headstart begins to join a large output while its batch still runs, so that
// the disk works alongside the lanes and not after them. That join cannot end,
// and so publishes nothing, unless the finalizer takes it over.
type headstart struct {
	batch.Objects
	least int64

	mu    sync.Mutex
	early *earlyJoin
}

type earlyJoin struct {
	to string
	// offers holds the latest beginning of the output. final takes the finalizer's join, if this one is still going.
	offers, final chan batch.Join
	cancel        context.CancelFunc

	done   chan struct{}
	object batch.Object
	err    error
}

// offer passes on how the output begins. It is for one goroutine.
func (h *headstart) offer(ctx context.Context, join batch.Join) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.early == nil {
		if join.Size < h.least {
			return
		}
		h.early = &earlyJoin{to: join.To, offers: make(chan batch.Join, 1), final: make(chan batch.Join), done: make(chan struct{})}
		ctx, h.early.cancel = context.WithCancel(ctx)
		go h.early.run(ctx, h.Objects)
	}
	select {
	case <-h.early.offers:
	default:
	}
	h.early.offers <- join
}

// Join implements batch.Objects. If the early join has failed, it starts over.
func (h *headstart) Join(ctx context.Context, join batch.Join) (batch.Object, error) {
	h.mu.Lock()
	e := h.early
	h.mu.Unlock()
	if e != nil && e.to == join.To {
		select {
		case e.final <- join:
			<-e.done
			return e.object, e.err
		case <-e.done:
		}
	}
	return h.Objects.Join(ctx, join)
}

// abandon returns once nothing is left of a join that was not taken over.
func (h *headstart) abandon() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.early != nil {
		h.early.cancel()
		<-h.early.done
		h.early = nil
	}
}

func (e *earlyJoin) run(ctx context.Context, objects batch.Objects) {
	defer close(e.done)
	var join batch.Join
	takenOver := false
	pieces := func(yield func(batch.Piece, error) bool) {
		for next := 0; !takenOver; {
			select {
			case join = <-e.offers:
			case join = <-e.final:
				takenOver = true
			case <-ctx.Done():
				yield(batch.Piece{}, ctx.Err())
				return
			}
			for piece, err := range join.Pieces(next) {
				if next = piece.N + 1; !yield(piece, err) {
					return
				}
			}
		}
	}
	e.object, e.err = objects.Join(ctx, batch.Join{
		To:     e.to,
		Pieces: func(int) iter.Seq2[batch.Piece, error] { return pieces },
		Save: func(progress batch.JoinProgress) error {
			if !takenOver {
				return nil
			}
			return join.Save(progress)
		},
	})
}

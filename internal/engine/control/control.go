package control

import (
	"context"

	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/store"
)

// Control is safe for concurrent use.
type Control struct {
	Host  *host.Host
	Store *store.Store
	Files *sink.Files
	Lanes Lanes
	// Jobs are needed to start a batch. An operator of a stack has none, and has the stack's slicer do that through Submit.
	Jobs   handler.Jobs
	Submit func(context.Context, state.Request) (state.Status, error)
	// Operator, if set, says who is asking, for the batch's history.
	Operator func(context.Context) string
	// Machine is nil for a stack, whose functions are always there.
	Machine Machine
	// Announcer is only needed by AnswerAtEnd.
	Announcer host.Announcer
}

// Lanes is what control asks of package dispatch, where the methods are described.
type Lanes interface {
	Forget(context.Context, *state.Batch) error
	Ahead(context.Context, *state.Batch) (id string, err error)
}

// Machine is the computer that has local batches, which move only while some process runs them.
type Machine interface {
	// Unattended reports a batch that has work left and no process to do it.
	Unattended(*state.Batch) bool
	// Recount returns such a batch with what its process has committed after the last scan, or else as it is.
	Recount(context.Context, *state.Batch) *state.Batch
	// CanRun says why this process could only fail the batch's slices.
	CanRun(*state.Batch) error
	// Close ends a batch that starts no more slices, unless another process is there to do it.
	Close(context.Context, *state.Batch) (*state.Batch, error)
}

// Unattended reports a local batch that has work left and no process to do it.
func (c *Control) Unattended(b *state.Batch) bool { return c.Machine != nil && c.Machine.Unattended(b) }

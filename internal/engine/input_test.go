package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/testing/jobtest"
	"github.com/slicelane/slicelane/internal/transport"
)

// forbidden refuses to show what lies under a prefix.
type forbidden struct {
	backend.Objects
	prefix string
}

func (f forbidden) Pin(ctx context.Context, location, version string) (backend.Object, error) {
	if strings.HasPrefix(location, f.prefix) {
		return backend.Object{}, fmt.Errorf("look at %s: %w", location, fault.ErrDenied)
	}
	return f.Objects.Pin(ctx, location, version)
}

func (f forbidden) Read(ctx context.Context, object backend.Object, from, to int64) (io.ReadCloser, error) {
	if strings.HasPrefix(object.Location, f.prefix) {
		return nil, fmt.Errorf("read %s: %w", object.Location, fault.ErrDenied)
	}
	return f.Objects.Read(ctx, object, from, to)
}

func TestTraceDoesNotTakeADenialForALostInput(t *testing.T) {
	for name, c := range map[string]struct {
		spooled, spoolIsGone bool
		denied               string
	}{
		"the input":                         {denied: "/in.jsonl"},
		"the spool":                         {denied: "/scratch/", spooled: true},
		"the input, once the spool is gone": {denied: "/in.jsonl", spooled: true, spoolIsGone: true},
	} {
		withRig(t, func(r *rig) {
			s := state.Settings{Input: "/in.jsonl"}
			if c.spooled {
				s.GroupBy, s.Regroup = "n", true
			}
			// As in a batch that format 1 has completed, no log says where the records stand.
			b := r.runOnly(r.t.Context(), r.Engine, r.start(request(s)).ID)
			b.State, b.Logless = state.Succeeded, true
			if c.spoolIsGone {
				r.check(r.objects.Remove(r.t.Context(), "/scratch/"))
			}
			r.Files.Objects = forbidden{r.objects, c.denied}
			found, err := r.Trace(r.t.Context(), b, control.Question{Line: 2})
			if !errors.Is(err, fault.ErrDenied) || !strings.Contains(err.Error(), "get the right to read") {
				r.t.Errorf("%s: got %+v and %v, want the denial and what to do", name, found, err)
			}
		})
	}
}

func TestAdviceOnAStackGoesByTheKindOfFailure(t *testing.T) {
	const putBack = "only once the original input is put back"
	advice := func(r *rig, b *state.Batch) string {
		b = r.run(b)
		r.Machine = nil
		d, err := r.Diagnose(r.t.Context(), b.ID)
		r.check(err)
		return d.Next
	}
	for name, sliced := range map[string]bool{"the slicer": false, "a worker": true} {
		withRig(t, func(r *rig) {
			b := r.start(request(state.Settings{Input: "/in.jsonl"}))
			if sliced {
				r.check(r.Deliver(r.t.Context(), backend.Message{Kind: backend.KindCut, Batch: b.ID}))
			}
			r.put("/in.jsonl", "{\"n\":3}\n")
			if next := advice(r, b); !strings.Contains(next, putBack) {
				r.t.Errorf("when %s has met another input, the advice is %q", name, next)
			}
		})
	}
	withRig(t, func(r *rig) {
		r.job.Transport = jobtest.PerSlice("", func(context.Context, []codec.Record, *transport.Answer) error {
			return fault.Fatalf("the tariff's input changed")
		}).Transport
		if next := advice(r, r.start(request(state.Settings{Input: "/in.jsonl"}))); strings.Contains(next, putBack) {
			r.t.Errorf("a handler's own words have made the advice %q", next)
		}
	})
}

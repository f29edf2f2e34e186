package ui

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// watch looks at a batch each second for a while, as an open page does.
func (r *rig) watch(id string, seconds int) (v batchView) {
	for range seconds {
		time.Sleep(time.Second)
		v = r.view(id)
	}
	return v
}

func (r *rig) near(what string, got, want float64) {
	r.Helper()
	if math.Abs(got-want) > want/10 {
		r.Errorf("%s is %v, want about %v", what, got, want)
	}
}

func TestRateIsTrueWithinSlowSlicesAndAfterAResume(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil).perRecord(func(context.Context, codec.Record, *transport.Answer) error {
			time.Sleep(100 * time.Millisecond)
			return nil
		})
		b := r.create(records(2000), state.Settings{SliceSize: 500, Controls: state.Controls{Lanes: 4}})
		r.must(r.Run(b))
		v := r.watch(b.ID, 20)
		r.same("slices done", v.Slices.Done, 0)
		r.near("the rate", v.Rate, 40)
		if age := time.Since(v.LastCommit); age > time.Second {
			t.Errorf("the last record is %v old", age)
		}

		r.steer(b.ID, pause, "{}")
		r.same("the rate while paused", r.watch(b.ID, 5).Rate, 0.0)
		r.steer(b.ID, resume, "{}")
		r.near("the rate just after a resume", r.watch(b.ID, 3).Rate, 40)
	})
}

func TestNothingHasARateWhileAllThatIsLeftBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil).perRecord(func(_ context.Context, record codec.Record, _ *transport.Answer) error {
			time.Sleep(time.Millisecond)
			if record.Number == 700 {
				return errors.New("locked")
			}
			return nil
		})
		b := r.create(records(1500), state.Settings{SliceSize: 500, Controls: state.Controls{Lanes: 1, Backoff: state.Duration(10 * time.Minute)}})
		r.must(r.Run(b))
		v := r.watch(b.ID, 2)
		r.same("phase and rate", []any{v.Phase, v.Rate}, []any{"backing off", 0.0})
	})
}

func TestChartOfAnOutageShowsNoRecordsForItsProbes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var down atomic.Bool
		r := newRig(t, nil).perRecord(func(context.Context, codec.Record, *transport.Answer) error {
			if down.Load() {
				return errors.New("connection refused")
			}
			time.Sleep(100 * time.Millisecond)
			return nil
		})
		b := r.create(records(400), state.Settings{SliceSize: 400, Controls: state.Controls{Lanes: 1}})
		r.must(r.Run(b))
		time.Sleep(20 * time.Second)
		down.Store(true)
		time.Sleep(40 * time.Second)
		down.Store(false)
		r.runs.Wait()

		v := r.view(b.ID + "?columns=90") // opened only now, so all that it knows is in the log
		rates := v.Throughput.Rates
		r.near("the peak", slices.Max(rates), 10)
		step := v.Period.To.Sub(v.Period.From) / time.Duration(len(rates))
		r.same("the peak in the outage", slices.Max(rates[21*time.Second/step+1:59*time.Second/step]), 0.0)
	})
}

func TestLanesWithoutASliceAreNotTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil).perRecord(func(context.Context, codec.Record, *transport.Answer) error {
			time.Sleep(100 * time.Millisecond)
			return nil
		})
		b := r.create(records(900), state.Settings{SliceSize: 300, Controls: state.Controls{Lanes: 2}})
		r.must(r.Run(b))
		r.same("the limit with three slices", r.watch(b.ID, 10).Limit, "its 2 lanes")
		r.same("the limit with one", r.watch(b.ID, 35).Limit, "having only 1 slice left, as a lane takes a whole one")
		r.runs.Wait()
	})
}

func TestASliceThatStillRunsShowsItsErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		r := newRig(t, nil).perRecord(func(context.Context, codec.Record, *transport.Answer) error {
			time.Sleep(100 * time.Millisecond)
			if n := calls.Add(1); n == 10 || n == 20 || n == 350 {
				return errors.New("HTTP 500")
			}
			return nil
		})
		b := r.create(records(400), state.Settings{SliceSize: 400})
		r.must(r.Run(b))
		v := r.watch(b.ID, 25)
		r.same("the limit", v.Limit, "having only 1 slice left, as a lane takes a whole one")
		if len(v.Errors) != 1 || v.Errors[0].Count != 2 {
			t.Errorf("while it runs, the errors are %+v", v.Errors)
		}
		if v = r.watch(b.ID, 60); v.State != "succeeded" || len(v.Errors) != 1 || v.Errors[0].Count != 3 {
			t.Errorf("when it is %s, the errors are %+v", v.State, v.Errors)
		}
	})
}

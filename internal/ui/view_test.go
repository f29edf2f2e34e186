package ui

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/engine/runner"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// follow looks at a batch every second until it is closed, and returns the last view and the number of looks.
func (r *rig) follow(id string) (v batchView, looks int) {
	r.Helper()
	for v = r.view(id); !v.Closed; looks++ {
		time.Sleep(time.Second)
		v = r.view(id)
	}
	return v, looks + 1
}

// idleReads is the number of items that a hundred more looks read.
func (r *rig) idleReads(id string) int64 {
	r.view(id)
	before := r.items.Load()
	for range 100 {
		time.Sleep(time.Second)
		r.view(id)
	}
	return r.items.Load() - before
}

func (r *rig) same(what string, got, want any) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestOpenPageReadsEachSliceAboutOnce(t *testing.T) {
	const slices = 3000
	for name, lanes := range map[string]int{"shared": 0, "dedicated": 4} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, func(_ context.Context, w *transport.Work, answer *transport.Answer) error {
					time.Sleep(50 * time.Millisecond)
					switch {
					case w.Slice == 3:
						time.Sleep(20 * time.Second)
					case w.Slice%500 == 499: // rejects that are few and late tempt a pass over all slices
						answer.Reject(0, "bad")
					case w.Slice%100 == 0 && w.Attempt == 1:
						return fmt.Errorf("busy for %d ms", w.Slice)
					}
					return nil
				})
				id := r.start(slices, state.Controls{Lanes: lanes})
				v, looks := r.follow(id)
				if read := r.items.Load(); looks < 20 || read < slices || read > slices*5/4 {
					t.Errorf("%d looks at %d slices read %d items", looks, slices, read)
				}
				t.Logf("%d looks at %d slices read %d items", looks, slices, r.items.Load())
				r.same("items read by 100 looks at an ended batch", r.idleReads(id), int64(100))

				r.same("attempts", v.Highway.Counts, map[kind]int{kindCommitted: slices - 31, kindFailed: 30, kindRetried: 30, kindStraggler: 1})
				groups, err := control.GroupErrors(runner.New(r.config).Errors(t.Context(), id))
				r.must(err)
				r.same("errors", []int{len(v.Errors), v.Errors[0].Count}, []int{len(groups), groups[0].Count})

				var charted float64
				for _, rate := range v.Throughput.Rates {
					charted += rate * v.Period.To.Sub(v.Period.From).Seconds() / float64(len(v.Throughput.Rates))
				}
				r.same("records under the throughput chart", math.Round(charted), float64(slices))
			})
		})
	}
}

func tenASecond(context.Context, *transport.Work, *transport.Answer) error {
	time.Sleep(100 * time.Millisecond)
	return nil
}

func TestPausedBatchCostsOneItemALookAndKeepsItsWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, tenASecond)
		id := r.start(2000, state.Controls{Lanes: 2})
		time.Sleep(10 * time.Second)
		if v := r.view(id); math.Abs(v.Rate-20) > 1 || v.Phase != "running" {
			t.Errorf("two lanes at ten a second are %s at %v", v.Phase, v.Rate)
		}
		r.steer(id, pause, "{}")
		time.Sleep(time.Second)
		r.same("items read by 100 looks", r.idleReads(id), int64(100))
		if v := r.view(id); v.Rate != 0 || v.Phase != "paused" || v.Period.To.Sub(v.Period.From) > 11*time.Second {
			t.Errorf("%s at %v, over %+v", v.Phase, v.Rate, v.Period)
		}
	})
}

func TestBatchThatDoesNotMoveSaysWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(context.Context, *transport.Work, *transport.Answer) error {
			return errors.New("the bank is closed")
		})
		id := r.start(2, state.Controls{Backoff: state.Duration(10 * time.Minute)})
		time.Sleep(time.Minute)
		v := r.view(id)
		if v.Phase != "backing off" || !strings.Contains(v.Next, "pause") || len(v.BackingOff) != 2 || v.BackingOff[0].LastError != "line 1: the bank is closed" {
			t.Errorf("%+v", v.Diagnosis)
		}
	})
}

func TestRetryShowsBothRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(_ context.Context, w *transport.Work, answer *transport.Answer) error {
			time.Sleep(100 * time.Millisecond)
			if w.Slice == 2 {
				answer.Reject(0, "bad")
			} else if w.Slice == 5 && w.Attempt == 1 {
				return fault.Fatalf("wrong password")
			}
			return nil
		})
		id := r.start(50, state.Controls{Lanes: 1})
		v, _ := r.follow(id)
		if v.State != "failed" || v.Slices.Done >= 49 || v.Records.Rejected != 1 {
			t.Fatalf("%+v", v.Summary)
		}
		r.same("offers", v.Offers, []button{retry})
		r.steer(id, retry, "{}")
		v, _ = r.follow(id)
		r.same("state", v.State, "partial")
		r.same("attempts", v.Highway.Counts, map[kind]int{kindCommitted: 49, kindFailed: 1, kindRetried: 1})
		r.same("errors", v.Errors[0].Count, 1)
	})
}

func TestAttemptsThatLeftTheirSliceAreShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(context.Context, *transport.Work, *transport.Answer) error { return errors.New("busy") })
		id := r.start(1, state.Controls{Attempts: 18, Backoff: state.Duration(time.Millisecond)})
		r.runs.Wait()
		v := r.view(id)
		r.same("attempts", v.Highway.Counts, map[kind]int{kindFailed: 18, kindContinued: 1})
		r.same("errors", v.Errors[0].Count, 18)
	})
}

func TestLongListIsReadLessOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, tenASecond)
		for n := range 200 {
			r.create(records(1), state.Settings{Key: fmt.Sprint(n)})
		}
		for range 60 {
			response := r.send(httptest.NewRequest(http.MethodGet, address+"/api/batches", nil))
			r.same("batches", strings.Count(response.Body.String(), `"batch":`), 200)
			time.Sleep(time.Second)
		}
		r.same("items read in a minute", r.items.Load(), int64(6*(200+1)+54)) // an empty partition counts as one, and so does a look for new batches

		r.get("batches")
		time.Sleep(time.Second)
		latest := r.create(records(1), state.Settings{Key: "latest"})
		r.same("the first in the list at once", getJSON[listView](r, "batches").Batches[0].Batch, latest.ID)
	})
}

func TestWrongQuestionsAreRefused(t *testing.T) {
	r := newRig(t, tenASecond)
	id := r.create(records(1), state.Settings{}).ID
	for path, want := range map[string]string{
		id + "/rejects?from=-1":           "give a whole number",
		id + "/records?show=lost":         "there is no outcome",
		id + "/slices/0":                  "there is no slice 0",
		id + "/trace?line=x":              "whole number from 1",
		id + "/files/state.db":            "has no file",
		id + "?columns=-1":                "give a whole number",
		id + "?from=yesterday":            "give a whole number",
		id + "?to=9223372036854775807000": "give a whole number",
	} {
		response := r.send(httptest.NewRequest(http.MethodGet, address+"/api/batches/"+path, nil))
		if response.Code != http.StatusBadRequest || !strings.Contains(response.Body.String(), want) {
			t.Errorf("%s: %d %s", path, response.Code, response.Body)
		}
	}
	r.view(id + "?from=9&to=1&last=5&columns=99999999")
}

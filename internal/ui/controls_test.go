package ui

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/engine/runner"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
	"github.com/slicelane/slicelane/internal/testing/jobtest"
	"github.com/slicelane/slicelane/internal/transport"
)

func TestUnattendedBatchIsTakenUp(t *testing.T) {
	for c, want := range map[button]string{resume: "succeeded", cancel: "cancelled"} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, tenASecond)
			id := r.create(records(5), state.Settings{}).ID
			v := r.view(id)
			r.same("phase", v.Phase, "stopped, as no process is running it")
			r.same("offers", v.Offers, []button{set, resume, cancel})
			r.steer(id, c, "{}")
			r.runs.Wait()
			r.same("state", r.view(id).State, want)
		})
	}
}

func TestRetryCanRejectFailedSlices(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(context.Context, *transport.Work, *transport.Answer) error { return errors.New("no") })
		id := r.start(1, state.Controls{Attempts: 1})
		r.runs.Wait()
		r.steer(id, retry, `{"reject_failed": true}`)
		r.runs.Wait()
		r.same("rejects", r.view(id).Records.Rejected, int64(1))
	})
}

func TestRefusedControlChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, tenASecond)
		id := r.create(records(5), state.Settings{}).ID
		refused := func(c button, body, want string) {
			t.Helper()
			before := r.view(id).Status
			if response := r.press(r.view(id), c, body); response.Code != http.StatusBadRequest || !strings.Contains(response.Body.String(), want) {
				t.Errorf("%s %s: %d %s", c, body, response.Code, response.Body)
			}
			time.Sleep(time.Second)
			r.same("status after "+string(c), r.view(id).Status, before)
		}
		refused(set, `{"set": {"lanes": "5000"}}`, "give 1 to 1000")
		refused(set, `{"set": {"lanes": "1e30"}}`, "give a whole number from 1, or none")
		refused(set, `{"set": {"attempts": ""}}`, "give a whole number from 1")
		refused(set, `{"set": {"out": "/x.csv"}}`, "there is no setting")
		refused(set, `{"lane": 2}`, "unknown field")
		r.steer(id, set, `{"set": {"budget": "cents=5, calls=7"}}`)
		refused(set, `{"set": {"budget": "cents=6"}}`, "the budget of calls cannot be removed alone")
		refused(retry, `{}`, "only a failed or cancelled batch")
		refused("delete", `{}`, "there is no control")

		r.refusal = fault.Usagef("this program has no such job")
		r.steer(id, pause, "{}")
		refused(resume, "{}", "no such job")
		r.steer(id, cancel, "{}")
		r.runs.Wait()
		refused(retry, "{}", "no such job")
	})
}

// beforeWrite is a table that lets something happen once, just before a write.
type beforeWrite struct {
	backend.Table
	do *func()
}

func (b beforeWrite) Swap(ctx context.Context, writes ...backend.Write) ([]backend.Item, error) {
	if do := *b.do; do != nil {
		*b.do = nil
		do()
	}
	return b.Table.Swap(ctx, writes...)
}

func TestButtonActsOnlyOnTheBatchAsItWasShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, costsAThousand)
		budget := settings.Amounts{"cents": 2000}
		id := r.start(12, state.Controls{Lanes: 1, PauseAfter: new(0), Budget: budget})
		r.runs.Wait()
		seen := r.view(id)

		// Another operator resumes it after all checks have passed, and it reaches its budget before the write lands.
		meanwhile := func() {
			r.steer(id, resume, "{}")
			r.runs.Wait()
		}
		config := r.config
		config.Table = beforeWrite{config.Table, &meanwhile}
		_, err := runner.New(config).Resume(control.AsSeen(t.Context(), seen.Seen), id)
		if !errors.Is(err, control.ErrStale) {
			t.Errorf("a resume that lost the race gave %v", err)
		}

		for _, c := range []button{resume, approve, cancel, retry, set} {
			r.same(string(c), r.press(seen, c, "{}").Code, http.StatusConflict)
		}
		v := r.view(id)
		r.same("state, budget and records", []any{v.State, v.Controls.Budget, v.Records.Done}, []any{"paused", budget, int64(2)})
	})
}

func TestFieldsTakeNumbersAsThePageSpellsThemAndNameNoFlags(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, tenASecond)
		id := r.create(records(5), state.Settings{}).ID
		r.steer(id, set, `{"set": {"budget": "cents=1,250,000.5,calls=7", "rate": "5,000"}}`)
		c := r.view(id).Controls
		r.same("budget and rate", []any{c.Budget, c.Rate}, []any{settings.Amounts{"cents": 1_250_000.5, "calls": 7}, 5000.0})
		for body, want := range map[string]string{`{"rate": "1,5"}`: `rate cannot be \"1,5\"`, `{"lanes": "5,000"}`: `"lanes is 5000: give`} {
			if refusal := r.press(r.view(id), set, `{"set": `+body+`}`).Body.String(); !strings.Contains(refusal, want) {
				t.Errorf("%s: %s", body, refusal)
			}
		}
	})
}

func TestBudgetOfAFlowOrOfItsStepIsRaisedAndKept(t *testing.T) {
	budget := state.Controls{Lanes: 1, Budget: settings.Amounts{"cents": 2000}}
	for name, c := range map[string]struct {
		flow, step   state.Controls
		raise, owner string
	}{
		"flow": {flow: budget, raise: `{"set": {"budget": "cents=5,000"}}`},
		"step": {step: budget, raise: `{"step_budget": "cents=5,000"}`, owner: "job"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, costsAThousand)
				r.config.Jobs[0].Defaults = state.Settings{SliceSize: 1, Controls: c.step}
				r.config.Jobs = append(r.config.Jobs, jobtest.PerSlice("copy", jobtest.Copy), &handler.Job{Name: "flow", Steps: []string{"copy", "job"}})
				r.must(r.config.Objects.Put(t.Context(), "/in.csv", []byte(tickets(1, 12))))
				b, _, err := runner.New(r.config).Start(t.Context(), state.Request{Job: "flow", Settings: state.Settings{Input: "/in.csv", Controls: c.flow}})
				r.must(err)
				r.must(r.Run(b))
				r.runs.Wait()
				r.same("decision", r.view(b.ID).Decision.Kind, "budget")

				r.steer(b.ID, resume, c.raise)
				r.runs.Wait()
				v := r.view(b.ID)
				r.same("state", v.State, "paused")
				r.same("budgets", v.Decision.Budgets, []budgetView{{Step: c.owner, Name: "cents", Limit: 5000, Spent: "5000", Reached: true}})
			})
		})
	}
}

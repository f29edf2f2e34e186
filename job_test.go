package slicelane_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/slicelanetest"
)

type entry struct {
	N       int    `json:"n"`
	Account string `json:"account"`
}

type record = slicelane.Record[entry]

// entries has one record for each letter, which is its account. N counts from 1.
func entries(accounts string) (all []entry) {
	for i, account := range accounts {
		all = append(all, entry{i + 1, string(account)})
	}
	return all
}

// outcome is a result in brief.
type outcome struct {
	State, Total     string
	Outputs, Rejects []int
	Errors           int
}

func brief(r slicelanetest.Result[int]) outcome {
	o := outcome{State: r.Summary.State, Total: r.Summary.Totals["n"].String(), Outputs: r.Outputs, Errors: len(r.Errors)}
	for _, reject := range r.Rejects {
		o.Rejects = append(o.Rejects, int(reject.Record))
	}
	return o
}

func TestTheErrorPicksTheOutcome(t *testing.T) {
	cause, all := errors.New("no"), []int{1, 2, 3}
	returns := func(err error) func() error { return func() error { return err } }
	exits := func() error { runtime.Goexit(); return nil }
	for name, c := range map[string]struct {
		// once is what happens the first time that record 2 is reached.
		once                func() error
		perRecord, perSlice outcome
	}{
		"nil":           {returns(nil), outcome{"succeeded", "6", all, nil, 0}, outcome{"succeeded", "6", all, nil, 0}},
		"reject":        {returns(fmt.Errorf("wrapped: %w", slicelane.Reject(cause))), outcome{"partial", "4", []int{1, 3}, []int{2}, 0}, outcome{"partial", "0", nil, all, 0}},
		"retry after":   {returns(slicelane.RetryAfter(cause, time.Second)), outcome{"succeeded", "6", all, nil, 0}, outcome{"succeeded", "6", all, nil, 1}},
		"error":         {returns(cause), outcome{"succeeded", "6", all, nil, 1}, outcome{"succeeded", "6", all, nil, 1}},
		"panic":         {func() error { panic("oh") }, outcome{"succeeded", "6", all, nil, 1}, outcome{"succeeded", "6", all, nil, 1}},
		"Goexit":        {exits, outcome{"succeeded", "6", all, nil, 1}, outcome{"succeeded", "6", all, nil, 1}},
		"fatal":         {returns(slicelane.Fatal(cause)), outcome{"failed", "1", nil, nil, 1}, outcome{"failed", "0", nil, nil, 1}},
		"fatal, hidden": {returns(slicelane.Reject(slicelane.Fatal(cause))), outcome{"failed", "1", nil, nil, 1}, outcome{"failed", "0", nil, nil, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var reached bool
				handle := func(ctx context.Context, r record) (int, error) {
					slicelane.AddTotal(ctx, "n", decimal.NewFromInt(int64(r.Value.N)))
					if r.Value.N == 2 && !reached {
						reached = true
						return r.Value.N, c.once()
					}
					return r.Value.N, nil
				}
				run := func(job slicelane.Job, want outcome) {
					reached = false
					if diff := cmp.Diff(want, brief(slicelanetest.Run[int](t, job, entries("abc")))); diff != "" {
						t.Errorf("%s (-want +got):\n%s", job.Name(), diff)
					}
				}
				run(slicelane.PerRecord("per-record", handle, slicelane.Options{}), c.perRecord)
				run(slicelane.PerSlice("per-slice", func(ctx context.Context, s *slicelane.Slice[entry]) (out []int, err error) {
					for _, r := range s.Records {
						n, err := handle(ctx, r)
						if out = append(out, n); err != nil {
							return out, err
						}
					}
					return out, nil
				}, slicelane.Options{}), c.perSlice)
			})
		})
	}
}

func TestARejectHoldsBackTheRestOfItsGroup(t *testing.T) {
	for hold, want := range map[bool][]int{false: {2}, true: {2, 3}} {
		job := slicelane.PerRecord("hold", func(_ context.Context, r record) (int, error) {
			if r.Value.N == 2 {
				return 0, slicelane.Reject(nil)
			}
			return r.Value.N, nil
		}, slicelane.Options{GroupBy: "account", HoldGroup: hold})
		result := slicelanetest.Run[int](t, job, entries("aaabb"))
		if got := brief(result).Rejects; !slices.Equal(got, want) || hold && !strings.Contains(result.Rejects[1].Error, "because line 2") {
			t.Errorf("with HoldGroup %t the rejects are %+v", hold, result.Rejects)
		}
	}
}

func TestConcurrencyKeepsTheOrderOfOutputAndGroups(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		last, running, most := map[string]int{}, 0, 0
		job := slicelane.PerRecord("order", func(_ context.Context, r record) (int, error) {
			mu.Lock()
			running++
			most = max(most, running)
			mu.Unlock()
			time.Sleep(time.Duration(20-r.Value.N) * time.Millisecond) // later records finish sooner
			mu.Lock()
			defer mu.Unlock()
			if running--; last[r.Value.Account] > r.Value.N {
				t.Errorf("record %d was overtaken within its group", r.Value.N)
			}
			last[r.Value.Account] = r.Value.N
			return r.Value.N, nil
		}, slicelane.Options{GroupBy: "account", Concurrency: 3})
		if out := slicelanetest.Run[int](t, job, entries("aaabccddde")).Outputs; len(out) != 10 || !slices.IsSorted(out) || most != 3 {
			t.Errorf("got %v with %d at once", out, most)
		}
	})
}

func TestAnAttemptGoesOnAtTheRecordThatFailedWithItsID(t *testing.T) {
	var ids []string
	job := slicelane.PerRecord("ids", func(ctx context.Context, r record) (struct{}, error) {
		if ids = append(ids, r.ID); r.Value.N == 2 && slicelane.AttemptOf(ctx).Number == 1 {
			return struct{}{}, errors.New("not yet")
		}
		return struct{}{}, nil
	}, slicelane.Options{})
	result := slicelanetest.Run[int](t, job, entries("ab"))
	if len(ids) != 3 || ids[0] == ids[1] || ids[1] != ids[2] || result.Outputs != nil {
		t.Errorf("got the IDs %v and the output %v", ids, result.Outputs)
	}
}

func TestAnUnusableJobPanicsAtOnce(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, `"pay/roll" cannot name a job`) {
			t.Errorf("got %s", got)
		}
	}()
	slicelane.PerRecord("pay/roll", func(context.Context, record) (int, error) { return 0, nil }, slicelane.Options{})
}

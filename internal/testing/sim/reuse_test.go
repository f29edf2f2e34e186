package sim_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
	"github.com/slicelane/slicelane/internal/testing/sim"
)

// Promise 12 has runs of its own, since there one batch's output comes from another's calls. They have the same faults as the others.

func TestReuseSeeds(t *testing.T) {
	var reused int64
	count := eachSeed(t, max(*seeds/5, 1), func(t *testing.T, seed uint64) {
		t.Helper()
		reused += newReuseRun(t, seed).play()
	})
	if reused == 0 && count > 10 {
		t.Error("no run has reused a record")
	}
}

// lookup is a record. Its note is not read.
type lookup struct {
	Account string `json:"account"`
	Word    string `json:"word"`
}

// answer is an output, which names the call that made it.
type answer struct {
	lookup
	Version string `json:"version"`
	Call    int    `json:"call"`
}

// question is what must be paid for once: a record, or all of a group, under one version.
type question struct{ version, records string }

type reuseCall struct {
	by    *sim.Invocation
	batch string
}

type reuseRun struct {
	scenario
	t       *testing.T
	luck    *rand.Rand
	world   *sim.World
	grouped bool
	healed  atomic.Bool

	mu sync.Mutex
	// inputs holds each batch's records.
	inputs map[string][]lookup
	// answers holds all that calls have given. paid has the worker that answered a question last, and asking the one that is about to.
	answers      []answer
	paid, asking map[question]reuseCall
	// answered holds, by batch, the worker that has answered each record of a group.
	answered map[string]map[question]map[int64]*sim.Invocation
}

func newReuseRun(t *testing.T, seed uint64) *reuseRun {
	t.Helper()
	r := &reuseRun{
		scenario: newScenario(seed), t: t, luck: rand.New(rand.NewPCG(seed, 12)), inputs: map[string][]lookup{},
		paid: map[question]reuseCall{}, asking: map[question]reuseCall{}, answered: map[string]map[question]map[int64]*sim.Invocation{},
	}
	r.grouped, r.Pool, r.Timeout = r.luck.IntN(3) == 0, min(r.Pool, 8), 0
	r.world = sim.New(sim.Config{Seed: seed, Jobs: handler.Jobs{r.job("1")}, Timing: r.timing(), Faults: r.Faults, Pool: r.Pool, FunctionTimeout: 40 * time.Second})
	t.Cleanup(r.world.Stop)
	return r
}

func (r *reuseRun) broken(format string, args ...any) {
	if !r.t.Failed() {
		r.t.Errorf("%s\nreplay with: go test ./internal/testing/sim -run TestReuseSeeds -seed %d", fmt.Sprintf(format, args...), r.Seed)
	}
}

func (r *reuseRun) job(version string) *handler.Job {
	options := slicelane.Options{Reuse: true, Version: version}
	if !r.PerSlice {
		return handler.Unwrap(slicelane.PerRecord("ask", func(ctx context.Context, record slicelane.Record[lookup]) (*answer, error) {
			answers, err := r.call(ctx, version, []slicelane.Record[lookup]{record})
			if err == nil && record.Value.Word == "bad" {
				return nil, slicelane.Reject(errors.New("a bad word"))
			} else if err != nil || record.Value.Word == "mute" {
				return nil, err
			}
			return &answers[0], nil
		}, options))[0]
	}
	return handler.Unwrap(slicelane.PerSlice("ask", func(ctx context.Context, s *slicelane.Slice[lookup]) ([]answer, error) {
		answers, err := r.call(ctx, version, s.Records)
		for i, answer := range slices.Backward(answers) {
			if record := s.Records[i]; record.Value.Word == "bad" {
				s.Reject(record, errors.New("a bad word"))
			} else if record.Value.Word != "mute" {
				s.Emit(record, answer)
			}
		}
		return nil, err
	}, options))[0]
}

// questionOf returns that of a batch's record, and the number of records in it. None with a reject is reused.
func (r *reuseRun) questionOf(batch, version string, number int64) (q question, records int, reusable bool) {
	input := r.inputs[batch]
	group := input[number-1 : number]
	if r.grouped {
		group = slices.DeleteFunc(slices.Clone(input), func(l lookup) bool { return l.Account != input[number-1].Account })
	}
	return question{version, fmt.Sprint(group)}, len(group), !slices.ContainsFunc(group, func(l lookup) bool { return l.Word == "bad" })
}

func (r *reuseRun) call(ctx context.Context, version string, records []slicelane.Record[lookup]) (answers []answer, err error) {
	me := reuseCall{sim.From(ctx), slicelane.AttemptOf(ctx).Batch}
	luck := rand.New(rand.NewPCG(sim.Hash(records[0].ID, r.Seed, uint64(time.Now().UnixNano())), 0))
	if me.by.Dead() {
		time.Sleep(time.Duration(1 + luck.Int64N(1e6)))
		return nil, errDead
	}
	r.enter(me, version, records)
	defer func() { answers = r.leave(me, version, records, err) }()
	select {
	case <-time.After(time.Duration(1 + luck.Int64N(int64(r.Work)))):
	case <-ctx.Done():
		time.Sleep(time.Duration(1 + luck.Int64N(1e6)))
		return nil, ctx.Err()
	}
	if !r.healed.Load() && luck.Float64() < r.Flaky {
		return nil, errors.New("out of luck")
	}
	return nil, nil
}

// enter demands that nobody has paid for a call's records, or is paying, unless a fault has come between.
func (r *reuseRun) enter(me reuseCall, version string, records []slicelane.Record[lookup]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, record := range records {
		q, _, _ := r.questionOf(me.batch, version, record.Number)
		if *oneSeed != 0 {
			fmt.Printf("%s worker %d of %s asks %v\n", time.Now().Format("15:04:05.000"), me.by.ID, record.ID, q)
		}
		if other, known := r.paid[q]; known && !other.by.Unlucky() && !me.by.Unlucky() {
			r.broken("promise 12: %s pays for %v, which %s has paid for", record.ID, q, other.batch)
		}
		if other, known := r.asking[q]; known && (other != me || !r.grouped) && !other.by.Unlucky() && !me.by.Unlucky() {
			r.broken("promise 12: %s pays for %v while %s does", record.ID, q, other.batch)
		}
		r.asking[q] = me
	}
}

func (r *reuseRun) leave(me reuseCall, version string, records []slicelane.Record[lookup], err error) (answers []answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, record := range records {
		q, size, reusable := r.questionOf(me.batch, version, record.Number)
		if r.asking[q] == me {
			delete(r.asking, q)
		}
		if err != nil {
			continue
		}
		answers = append(answers, answer{record.Value, version, len(r.answers)})
		r.answers = append(r.answers, answers[len(answers)-1])
		if r.answered[me.batch] == nil {
			r.answered[me.batch] = map[question]map[int64]*sim.Invocation{}
		}
		if r.answered[me.batch][q] == nil {
			r.answered[me.batch][q] = map[int64]*sim.Invocation{}
		}
		group := r.answered[me.batch][q]
		group[record.Number] = me.by
		whole := len(group) == size || !r.grouped
		for _, by := range group {
			whole = whole && (!r.grouped || !by.Unlucky())
		}
		if whole && reusable {
			r.paid[q] = me
		}
	}
	return answers
}

// nextInput returns a day's records: mostly those of the day before, with some edited, added, repeated, dropped or moved.
func (r *reuseRun) nextInput(before []lookup) (input []lookup) {
	newRecord := func() lookup {
		return lookup{fmt.Sprint("a", r.luck.IntN(12)), pick(r.luck, "bad", "mute", "same", "same", fmt.Sprint(r.luck.IntN(9)), fmt.Sprint(r.luck.IntN(1e6)), fmt.Sprint(r.luck.IntN(1e6)))}
	}
	for _, l := range before {
		input = append(input, pick(r.luck, []lookup{l}, []lookup{l}, []lookup{l}, []lookup{l}, []lookup{l}, []lookup{l}, []lookup{l}, []lookup{l, l}, []lookup{newRecord()}, nil)...)
	}
	for range pick(r.luck, 0, 2) + 30*(1-min(len(before), 1)) {
		input = append(input, newRecord())
	}
	if r.luck.IntN(4) == 0 {
		r.luck.Shuffle(len(input), func(i, j int) { input[i], input[j] = input[j], input[i] })
	}
	if r.grouped {
		slices.SortStableFunc(input, func(a, b lookup) int { return strings.Compare(a.Account, b.Account) })
	}
	return input
}

func (r *reuseRun) start(day int, input []lookup) string {
	text := []byte("account,note,word\n")
	for _, l := range input {
		text = fmt.Appendf(text, "%s,day %d,%s\n", l.Account, day, l.Word)
	}
	req := state.Request{Job: "ask", Settings: state.Settings{
		Input: fmt.Sprintf("/in/%d.csv", day), Output: fmt.Sprintf("/out/%d.%s", day, pick(r.luck, "jsonl", "csv", "jsonl.gz")), SliceSize: pick(r.luck, 2, 9, 40),
		Controls: state.Controls{
			Lanes: pick(r.luck, 0, 0, 2), Concurrency: pick(r.luck, 1, 3), Attempts: 8, SliceTimeout: state.Duration(sliceTimeout),
			OnFailure: settings.Fail, Keep: state.Duration(pick(r.luck, 30*24*time.Hour, 60*24*time.Hour)), // a longer one has the results stored anew
		},
	}}
	if r.grouped {
		req.GroupBy = "account"
	}
	if err := r.world.Objects.Put(r.t.Context(), req.Input, text); err != nil {
		r.t.Fatal(err)
	}
	observer := r.world.Observer()
	observer.Jobs = handler.Jobs{r.job("1")}
	id, err := observer.Find(r.t.Context(), req)
	r.mu.Lock()
	r.inputs[id] = input
	r.mu.Unlock()
	for started := false; !started; {
		if fault.Permanent(err) {
			r.t.Fatal(err)
		}
		ctx, e := r.world.Operator()
		_, _, err = e.Start(ctx, req)
		started = err == nil
	}
	return id
}

// play starts batches that overlap in time and in their records, with deploys between, and returns how many records they have reused.
func (r *reuseRun) play() (reused int64) {
	var ids []string
	var input []lookup
	for day := range 2 + r.luck.IntN(3) {
		input = r.nextInput(input)
		ids = append(ids, r.start(day, input))
		for range 2 {
			time.Sleep(time.Duration(1 + r.luck.Int64N(int64(pick(r.luck, time.Millisecond, 5*time.Second, time.Minute)))))
			switch ctx, e := r.world.Operator(); r.luck.IntN(10) {
			case 0:
				_, _ = e.Pause(ctx, pick(r.luck, ids...))
			case 1:
				_, _ = e.Cancel(ctx, pick(r.luck, ids...))
			case 2, 3:
				r.world.Deploy(r.job(pick(r.luck, "1", "2")))
			}
		}
	}
	time.Sleep(time.Minute)
	r.world.Heal()
	r.healed.Store(true)
	for _, id := range ids {
		if b := r.complete(id); b != nil {
			r.audit(b)
			reused += b.Ledger.Reused()
		}
	}
	return reused
}

func (r *reuseRun) complete(id string) *state.Batch {
	for range 360 {
		b, err := r.world.Observer().Batch(r.t.Context(), id)
		switch ctx, e := r.world.Operator(); {
		case err != nil:
			r.t.Fatal(err)
		case b.State.Complete():
			return b
		case b.State == state.Paused:
			_, _ = e.Resume(ctx, id)
		case b.Closed():
			_, _ = e.Retry(ctx, id, false, state.Controls{})
		}
		time.Sleep(10 * time.Second)
	}
	r.broken("promise 6: batch %s has not ended an hour after the faults did", id)
	return nil
}

// audit demands that the output is whole, and that each row is an answer to its own record, by the version that its batch ran then.
func (r *reuseRun) audit(b *state.Batch) {
	ctx, observer := r.t.Context(), r.world.Observer()
	var text []byte
	for chunk, err := range observer.Files.Output(ctx, b) {
		if text = append(text, chunk...); err != nil {
			r.broken("promise 3: %v", err)
		}
	}
	rows := slices.Collect(bytes.Lines(text))
	for s, err := range observer.Store.Released(ctx, b, 0, b.Slicer.Released.Slices) {
		if err != nil {
			r.t.Fatal(err)
		}
		log, err := observer.Files.Logs.Read(ctx, b, s)
		if err != nil {
			r.t.Fatal(err)
		}
		for e := range log.Outcomes() {
			for _, l := range r.inputs[b.ID][s.First-1:][e.From:e.To] {
				if l.Word == "bad" || l.Word == "mute" {
					continue
				}
				var got answer
				if len(rows) > 0 {
					_ = json.Unmarshal(rows[0], &got)
					rows = rows[1:]
				}
				if got.lookup != l || got != r.answers[got.Call] || e.Version > 0 && got.Version != b.Versions[e.Version-1] {
					r.broken("promise 12: batch %s gives %+v for %v, under version number %d of %v", b.ID, got, l, e.Version, b.Versions)
				}
			}
		}
	}
	bad := len(slices.DeleteFunc(slices.Clone(r.inputs[b.ID]), func(l lookup) bool { return l.Word != "bad" }))
	if got := b.Summary().Records; len(rows) > 0 || got.Rejected != int64(bad) || got.Read != int64(len(r.inputs[b.ID])) {
		r.broken("promise 12: batch %s has %d rows too many, and counts %+v with %d bad words", b.ID, len(rows), got, bad)
	}
}

package sim_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/engine"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
	"github.com/slicelane/slicelane/internal/testing/sim"
)

// Promise 13 has runs of its own, with the same faults as the others. What each step must read and give is worked out beforehand.
func TestFlowSeeds(t *testing.T) {
	seen := map[string]int{}
	count := eachSeed(t, *seeds, func(t *testing.T, seed uint64) {
		t.Helper()
		newFlowRun(t, seed, seen).play()
	})
	t.Logf("%d runs: %v", count, seen)
	for _, event := range []string{"streamed", "regrouped", "handed over", "pause", "resume", "cancel", "retry", "set", "set --step"} {
		if seen[event] == 0 && count >= 100 && !t.Failed() {
			t.Errorf("no run had the event %q", event)
		}
	}
}

// item is a record and an output. Its path begins with its line in the input, and grows in each step.
type item struct {
	Path    string `json:"path"`
	Account string `json:"account"`
}

func (i item) line() int64 {
	first, _, _ := strings.Cut(i.Path, ".")
	line, _ := strconv.ParseInt(first, 10, 64)
	return line
}

type flowStep struct {
	name    string
	options slicelane.Options
	// unsorted is a per-slice job that does not say which record each output is for.
	perSlice, unsorted, later bool
	// reads is its records by number, gives its outputs, and rejects the lines of those that it rejects.
	reads, gives []item
	rejects      []int64
	// exact says that each of its records leads back to one line.
	exact bool
	// answered and handed hold the worker that has last done that for a path.
	answered, handed map[string]*sim.Invocation
}

type flowRun struct {
	scenario
	t        *testing.T
	luck     *rand.Rand
	world    *sim.World
	observer *engine.Engine
	steps    []*flowStep
	id       string
	healed   atomic.Bool

	mu        sync.Mutex
	seen      map[string]int
	announced map[int]state.Summary
	finished  bool
}

func newFlowRun(t *testing.T, seed uint64, seen map[string]int) *flowRun {
	t.Helper()
	r := &flowRun{scenario: newScenario(seed), t: t, luck: rand.New(rand.NewPCG(seed, 13)), seen: seen, announced: map[int]state.Summary{}}
	r.Pool, r.Timeout, r.Records, r.Faults.Writes = min(r.Pool, 4), 0, pick(r.luck, 0, 1, 3, 4, 4, 6, 6, 9), 0
	var records []item
	for line := range r.Records {
		records = append(records, item{strconv.Itoa(line + 2), fmt.Sprint("a", r.luck.IntN(3))})
	}
	for n := range pick(r.luck, 2, 2, 3, 3, 4) {
		r.addStep(n, records)
		records = r.steps[n].gives
	}
	r.world = sim.New(sim.Config{
		Seed: seed, Jobs: r.jobs(), Timing: r.timing(), Faults: r.Faults, Pool: r.Pool, FunctionTimeout: 40 * time.Second,
		Hooks: sim.Hooks{Announced: r.hear},
	})
	r.observer = r.world.Observer()
	t.Cleanup(r.world.Stop)
	return r
}

func (r *flowRun) addStep(n int, reads []item) {
	s := &flowStep{
		name: fmt.Sprint("step", n+1), perSlice: r.luck.IntN(2) == 0, later: r.luck.IntN(4) == 0, reads: reads,
		exact:    n == 0 || r.steps[n-1].exact && !r.steps[n-1].unsorted,
		answered: map[string]*sim.Invocation{}, handed: map[string]*sim.Invocation{},
	}
	o := &s.options
	o.SliceSize, o.Lanes, o.Attempts, o.SliceTimeout = pick(r.luck, 1, 2, 3, 8), pick(r.luck, 0, 0, 1, 2), pick(r.luck, 2, 8), sliceTimeout
	o.Lot, o.Version = pick(r.luck, 0, 1, 1, 2), "1"
	switch r.luck.IntN(8) {
	case 0:
		o.Once, o.ID = true, []string{"path"}
	case 1:
		o.Reuse = true
	case 2:
		o.Serial = "batches"
	}
	s.unsorted = s.perSlice && !o.Reuse && r.luck.IntN(3) == 0
	if r.luck.IntN(4) == 0 {
		o.GroupBy, o.Regroup = "account", true
		reads = slices.SortedStableFunc(slices.Values(reads), func(a, b item) int { return strings.Compare(a.Account, b.Account) })
	}
	for _, record := range reads {
		outputs, rejected := r.outputsOf(s, record)
		if s.gives = append(s.gives, outputs...); rejected {
			s.rejects = append(s.rejects, record.line())
		}
	}
	r.steps = append(r.steps, s)
}

func (r *flowRun) outputsOf(s *flowStep, record item) (outputs []item, rejected bool) {
	fan := []int{0, 1, 1, 1, 1, 2, 3, -1}[sim.Hash(s.name+record.Path, r.Seed)>>8%8]
	for n := range fan {
		outputs = append(outputs, item{fmt.Sprint(record.Path, ".", n), record.Account})
	}
	return outputs, fan < 0
}

func (r *flowRun) broken(format string, args ...any) {
	if !r.t.Failed() {
		r.t.Errorf("%s\nreplay with: go test ./internal/testing/sim -run TestFlowSeeds -seed %d", fmt.Sprintf(format, args...), r.Seed)
	}
}

func (r *flowRun) jobs() handler.Jobs {
	var steps []slicelane.Job
	for i, s := range r.steps {
		options := s.options
		if i == 0 {
			options.Finish = r.finish
		}
		steps = append(steps, r.job(s, options))
	}
	return handler.Unwrap(slicelane.Flow("flow", steps...)).WithSteps()
}

var errRefusedItem = errors.New("a bad item")

func (r *flowRun) job(s *flowStep, options slicelane.Options) slicelane.Job {
	if !s.perSlice {
		return slicelane.PerRecordMany(s.name, func(ctx context.Context, record slicelane.Record[item]) ([]item, error) {
			err := r.call(ctx, s, []slicelane.Record[item]{record})
			outputs, rejected := r.outputsOf(s, record.Value)
			if err == nil && rejected {
				return nil, slicelane.Reject(errRefusedItem)
			}
			return outputs, err
		}, options)
	}
	return slicelane.PerSlice(s.name, func(ctx context.Context, part *slicelane.Slice[item]) (all []item, _ error) {
		if err := r.call(ctx, s, part.Records); err != nil {
			return nil, err
		}
		for _, record := range part.Records {
			outputs, rejected := r.outputsOf(s, record.Value)
			if rejected {
				part.Reject(record, errRefusedItem)
			}
			for _, output := range outputs {
				if s.unsorted {
					all = append(all, output)
				} else {
					part.Emit(record, output)
				}
			}
		}
		return all, nil
	}, options)
}

func (r *flowRun) call(ctx context.Context, s *flowStep, records []slicelane.Record[item]) error {
	me, token := sim.From(ctx), slicelane.AttemptOf(ctx).Token
	luck := rand.New(rand.NewPCG(sim.Hash(records[0].ID, r.Seed, uint64(time.Now().UnixNano())), 0))
	if me.Dead() {
		time.Sleep(time.Duration(1 + luck.Int64N(1e6)))
		return errDead
	}
	r.enter(me, s, token, records)
	select {
	case <-time.After(time.Duration(1 + luck.Int64N(int64(r.Work)))):
	case <-ctx.Done():
		time.Sleep(time.Duration(1 + luck.Int64N(1e6)))
		return ctx.Err()
	}
	if !r.healed.Load() && luck.Float64() < r.Flaky {
		return errors.New("out of luck")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.later && (token == "" || luck.IntN(4) == 0) {
		for i := 0; token == "" && i < len(records); i++ {
			s.handed[records[i].Value.Path] = me
		}
		r.seen["handed over"]++
		return slicelane.Later(tokenFor(records), time.Duration(1+luck.IntN(20))*time.Second)
	}
	for _, record := range records {
		s.answered[record.Value.Path] = me
	}
	slicelane.AddTotal(ctx, "calls", decimal.NewFromInt(1))
	return nil
}

func tokenFor(records []slicelane.Record[item]) (token string) {
	for _, record := range records {
		token += record.Value.Path + " "
	}
	return token
}

// enter checks a call as it begins.
func (r *flowRun) enter(me *sim.Invocation, s *flowStep, token string, records []slicelane.Record[item]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if *oneSeed != 0 {
		fmt.Printf("%s worker %d calls %s for %s with the token %q\n", time.Now().Format("15:04:05.000"), me.ID, s.name, tokenFor(records), token)
	}
	if token != "" && token != tokenFor(records) {
		r.broken("promise 13: %s has the token %q for %s", s.name, token, tokenFor(records))
	}
	for _, record := range records {
		path := record.Value.Path
		if record.Number > int64(len(s.reads)) || s.reads[record.Number-1] != record.Value {
			r.broken("promise 13: record %d of %s is %s, and the step before gives %v", record.Number, s.name, path, s.reads)
		}
		if s.exact && record.Line != record.Value.line() {
			r.broken("promise 13: %s in %s is put down to line %d", path, s.name, record.Line)
		}
		if by := s.answered[path]; by != nil && !by.Unlucky() && !me.Unlucky() {
			r.broken("promise 8: %s is called again for %s", s.name, path)
		}
		if by := s.handed[path]; by != nil && token == "" && !by.Unlucky() && !me.Unlucky() {
			r.broken("promise 8: %s hands %s over again", s.name, path)
		}
	}
	if s.options.Regroup {
		r.seen["regrouped"]++
	}
	n := slices.Index(r.steps, s)
	if n == 0 || len(r.steps[n-1].answered) == len(r.steps[n-1].reads) {
		return
	}
	if r.seen["streamed"]++; s.options.Lot == 0 || s.options.Regroup {
		r.broken("promise 13: %s has begun before the step that it must wait for has ended", s.name)
	}
}

func (r *flowRun) hear(s state.Summary) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if was, known := r.announced[s.Round]; s.Job != "flow" || known && was.State != s.State {
		r.broken("promise 13: %s is announced as %s in round %d, after %q", s.Batch, s.State, s.Round, was.State)
	}
	if state.State(s.State).Ended() {
		r.announced[s.Round] = s
	}
}

func (r *flowRun) finish(_ context.Context, s slicelane.Summary) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, step := range s.Steps {
		if !state.State(step.State).Ended() {
			r.broken("promise 13: Finish is called while %s is %s", step.Job, step.State)
		}
	}
	r.finished = r.finished || s.Job == "flow" && state.State(s.State).Complete()
	return nil
}

func (r *flowRun) start() {
	text := []byte("path,account\n")
	for _, record := range r.steps[0].reads {
		text = fmt.Appendf(text, "%s,%s\n", record.Path, record.Account)
	}
	req := state.Request{Job: "flow", Settings: state.Settings{Input: "/in.csv", Output: "/out.jsonl", Rejects: "/rejects.jsonl"}}
	switch r.luck.IntN(10) {
	case 0:
		req.Budget = settings.Amounts{"calls": float64(1 + r.luck.IntN(8))}
	case 1:
		req.PauseAfter = new(r.luck.IntN(3))
	case 2:
		req.Deadline = state.Duration(20 * time.Second)
	}
	check(r.t, r.world.Objects.Put(r.t.Context(), req.Input, text))
	for r.id == "" {
		ctx, e := r.world.Operator()
		b, _, err := e.Start(ctx, req)
		if fault.Permanent(err) {
			r.t.Fatal(err)
		} else if err == nil {
			r.id = b.ID
		}
	}
}

// command gives one at random. It may be refused, or be cut off by a fault.
func (r *flowRun) command() {
	ctx, e := r.world.Operator()
	var err error
	did := pick(r.luck, "pause", "resume", "cancel", "retry", "set", "set --step", "status", "deploy")
	switch did {
	case "pause":
		_, err = e.Pause(ctx, r.id)
	case "resume":
		_, err = e.Resume(ctx, r.id)
	case "cancel":
		_, err = e.Cancel(ctx, r.id)
	case "retry":
		_, err = e.Retry(ctx, r.id, false, state.Controls{})
	case "set":
		_, err = e.Set(ctx, r.id, state.Controls{Lanes: 1 + r.luck.IntN(3)})
	case "set --step":
		_, err = e.Set(ctx, pick(r.luck, r.flow().Flow.Steps...).Batch, state.Controls{Lanes: 1 + r.luck.IntN(3)})
	case "status":
		_, err = e.Diagnose(ctx, r.id)
	case "deploy":
		r.world.Deploy(r.jobs()...)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if *oneSeed != 0 {
		fmt.Printf("%s %s: %v\n", time.Now().Format("15:04:05.000"), did, err)
	}
	if err == nil {
		r.seen[did]++
	}
}

func (r *flowRun) flow() *state.Batch {
	b, err := r.observer.Batch(r.t.Context(), r.id)
	if err != nil {
		r.t.Fatal(err)
	}
	return b
}

func (r *flowRun) play() {
	r.start()
	for range r.Commands {
		time.Sleep(time.Duration(1 + r.luck.Int64N(int64(pick(r.luck, time.Millisecond, 3*time.Second, 15*time.Second)))))
		r.command()
	}
	healAt := time.Now().Add(2 * time.Minute)
	for time.Since(healAt) < time.Hour && !r.t.Failed() {
		if time.Now().After(healAt) && !r.healed.Swap(true) {
			r.world.Heal()
		}
		switch b := r.flow(); {
		case b.Closed() && b.State.Complete():
			r.audit(b)
			return
		case b.State == state.Paused && !b.Stopping():
			ctx, e := r.world.Operator()
			_, _ = e.Resume(ctx, r.id)
		case b.Closed():
			if b.Ending.Verdict.Obstacle == fault.BadLedger {
				r.broken("promise 13: %s", b.Ending.Verdict.Reason)
			}
			ctx, e := r.world.Operator()
			if _, err := e.Retry(ctx, r.id, false, state.Controls{}, "deadline"); err == nil {
				r.mu.Lock()
				r.seen["retry"]++
				r.mu.Unlock()
			} else if fault.Is[*fault.UsageError](err) && r.flow().Round == b.Round {
				r.broken("promise 6: the flow cannot be retried: %v", err)
			}
		}
		time.Sleep(10 * time.Second)
	}
	d, _ := r.observer.Diagnose(r.t.Context(), r.id)
	text, _ := json.Marshal(d)
	r.broken("promise 6: the flow has not ended an hour after the faults did: %s", text)
}

func readLines[T any](r *flowRun, location string) (all []T) {
	object, err := r.world.Objects.Pin(r.t.Context(), location, "")
	if check(r.t, err); object.Size == 0 {
		return nil
	}
	body, err := r.world.Objects.Read(r.t.Context(), object, 0, object.Size)
	check(r.t, err)
	defer body.Close()
	for decoder := json.NewDecoder(body); decoder.More(); {
		all = append(all, *new(T))
		check(r.t, decoder.Decode(&all[len(all)-1]))
	}
	return all
}

func (r *flowRun) audit(b *state.Batch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, summary := r.steps[len(r.steps)-1], r.announced[b.Round]
	if got := readLines[item](r, "/out.jsonl"); !slices.Equal(got, last.gives) {
		r.broken("promise 13: the output is %v, and not %v", got, last.gives)
	}
	if !r.finished || len(summary.Steps) != len(r.steps) {
		r.broken("promise 13: the flow is complete, but was announced as %+v, and Finish was called: %v", summary, r.finished)
		return
	}
	rejects := readLines[codec.Reject](r, "/rejects.jsonl")
	for i, s := range r.steps {
		got := summary.Steps[i]
		if got.Records.Read != int64(len(s.reads)) || got.Records.Rejected != int64(len(s.rejects)) || got.Records.Unprocessed != 0 || got.Outputs != int64(len(s.gives)) {
			r.broken("promise 13: %s has %+v and %d outputs, for %d records, %d rejects and %d outputs", s.name, got.Records, got.Outputs, len(s.reads), len(s.rejects), len(s.gives))
		}
		for _, line := range s.rejects {
			if len(rejects) == 0 || rejects[0].Step != s.name || s.exact && rejects[0].Line != line {
				r.broken("promise 13: %s has rejected line %d, and the file goes on with %+v", s.name, line, rejects)
				return
			}
			rejects = rejects[1:]
		}
		if step, err := r.observer.Batch(r.t.Context(), got.Batch); err != nil || step.Expires() != b.Expires() {
			r.broken("promise 13: %s does not expire with its flow: %v", s.name, err)
		}
	}
	if len(rejects) > 0 {
		r.broken("promise 13: no step has rejected %+v", rejects)
	}
	if r.Records > 0 {
		r.auditTrace(b, int64(2+r.luck.IntN(r.Records)))
	}
}

// auditTrace demands that a line leads to all the outputs that come of it and, if each step has said which those are, to no other.
func (r *flowRun) auditTrace(b *state.Batch, line int64) {
	last := r.steps[len(r.steps)-1]
	traces, err := r.observer.Trace(r.t.Context(), b, control.Question{Line: line})
	check(r.t, err)
	got := map[item]bool{}
	for _, trace := range traces {
		for i := 0; trace.Step == last.name && i < len(trace.Outputs); i++ {
			var output item
			check(r.t, json.Unmarshal([]byte(trace.Outputs[i]), &output))
			got[output] = true
		}
	}
	for _, output := range last.gives {
		if own := output.line() == line; own && !got[output] && !last.unsorted || !own && got[output] && last.exact && !last.unsorted {
			r.broken("promise 13: line %d is traced to %v, among the outputs %v", line, got, last.gives)
		}
	}
}

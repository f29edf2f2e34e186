package ui

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/backend/memory"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/engine"
	"github.com/slicelane/slicelane/internal/engine/runner"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/testing/jobtest"
	"github.com/slicelane/slicelane/internal/transport"
)

// rig is a backend in memory with one job, and the page's server on it. It is also its Machine and Runner.
type rig struct {
	*testing.T
	config  engine.Config
	handler http.Handler
	// items counts the items that the page's server has read from the table.
	items atomic.Int64
	// refusal is the answer of CanRun and CanResume.
	refusal error

	runs     sync.WaitGroup
	attended sync.Map
}

type counted struct {
	backend.Table
	items *atomic.Int64
}

func (c counted) Get(ctx context.Context, key backend.Key, read backend.Read) (backend.Item, error) {
	c.items.Add(1)
	return c.Table.Get(ctx, key, read)
}

func (c counted) Query(ctx context.Context, partition, from, to string, limit int, read backend.Read) ([]backend.Item, error) {
	items, err := c.Table.Query(ctx, partition, from, to, limit, read)
	c.items.Add(int64(max(len(items), 1)))
	return items, err
}

// newRig makes a job that commits a whole slice, unless handle adds to the answer or fails.
func newRig(t *testing.T, handle func(context.Context, *transport.Work, *transport.Answer) error) *rig {
	t.Helper()
	job := jobtest.PerSlice("job", func(ctx context.Context, _ []codec.Record, answer *transport.Answer) error {
		return handle(ctx, answer.Work, answer)
	})
	r := &rig{T: t, config: engine.Config{
		Table: memory.NewTable(), Objects: memory.NewObjects(), Jobs: []*handler.Job{job}, Scratch: "/s/", Results: "/r/",
	}}
	watcher := r.config
	watcher.Table = counted{r.config.Table, &r.items}
	c := runner.New(watcher).Control
	c.Machine, c.Operator = r, func(context.Context) string { return "bob" }
	r.handler = Handler(Backend{Control: c, Name: "folder .slicelane", Advice: strings.Clone, Runner: r})
	t.Cleanup(r.runs.Wait)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) Unattended(b *state.Batch) bool {
	_, attended := r.attended.Load(b.ID)
	return !attended && !b.Closed()
}

func (r *rig) CanRun(*state.Batch) error                     { return r.refusal }
func (r *rig) CanResume(context.Context, *state.Batch) error { return r.refusal }

func (r *rig) Changes(*state.Batch) []string { return nil }

func (r *rig) Recount(_ context.Context, b *state.Batch) *state.Batch { return b }

func (r *rig) LetGo(*state.Batch) error { return nil }

func (r *rig) Check() error { return nil }

func (r *rig) Close(ctx context.Context, b *state.Batch) (*state.Batch, error) {
	return runner.New(r.config).Run(ctx, b, nil)
}

func (r *rig) Run(b *state.Batch) error {
	if ended, running := r.attended.Load(b.ID); running { // the last round
		<-ended.(chan struct{})
	}
	ended := make(chan struct{})
	r.attended.Store(b.ID, ended)
	r.runs.Go(func() {
		defer close(ended)
		defer r.attended.Delete(b.ID)
		if _, err := runner.New(r.config).Run(r.Context(), b, nil); err != nil && r.Context().Err() == nil {
			r.Error(err)
		}
	})
	return nil
}

// create makes a batch that nothing runs yet. Unless settings say otherwise, a slice is one record.
func (r *rig) create(input string, settings state.Settings) *state.Batch {
	r.Helper()
	settings.SliceSize = max(settings.SliceSize, 1)
	if settings.Input == "" {
		settings.Input = "/in.jsonl"
	}
	r.must(r.config.Objects.Put(r.Context(), settings.Input, []byte(input)))
	b, _, err := runner.New(r.config).Start(r.Context(), state.Request{Job: "job", Settings: settings})
	r.must(err)
	return b
}

func records(n int) string { return strings.Repeat("{}\n", n) }

// start runs a batch of one-record slices in the background.
func (r *rig) start(slices int, controls state.Controls) string {
	r.Helper()
	b := r.create(records(slices), state.Settings{Controls: controls})
	r.must(r.Run(b))
	return b.ID
}

func (r *rig) send(request *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	r.handler.ServeHTTP(response, request)
	return response
}

const address = "http://127.0.0.1:7553"

// view looks at a batch as the page does, again at once while there is a backlog.
func (r *rig) view(id string) batchView {
	r.Helper()
	for {
		response := r.send(httptest.NewRequest(http.MethodGet, address+"/api/batches/"+id, nil))
		if response.Code != http.StatusOK {
			r.Fatalf("%d %s", response.Code, response.Body)
		}
		var v batchView
		if r.must(json.Unmarshal(response.Body.Bytes(), &v)); v.Backlog == 0 {
			return v
		}
	}
}

func post(id string, c button, body string) *http.Request {
	return httptest.NewRequest(http.MethodPost, address+"/api/batches/"+id+"/"+string(c), strings.NewReader(body))
}

// press sends a button from a page that has seen the batch so.
func (r *rig) press(seen batchView, c button, body string) *httptest.ResponseRecorder {
	r.Helper()
	var fields map[string]any
	r.must(json.Unmarshal([]byte(body), &fields))
	fields["seen"] = seen.Seen
	text, err := json.Marshal(fields)
	r.must(err)
	return r.send(post(seen.Batch, c, string(text)))
}

func (r *rig) steer(id string, c button, body string) {
	r.Helper()
	if response := r.press(r.view(id), c, body); response.Code != http.StatusOK {
		r.Fatalf("%s: %d %s", c, response.Code, response.Body)
	}
}

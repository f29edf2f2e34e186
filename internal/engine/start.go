package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
	"github.com/slicelane/slicelane/internal/input"
	"github.com/slicelane/slicelane/internal/store"
)

// Check returns the settings that a request comes to, or a *batch.UsageError.
// It writes nothing. Bad data passes, to fail a batch that says so.
func (e *Engine) Check(ctx context.Context, req batch.Request) (batch.Settings, error) {
	job, settings, err := e.admit(req)
	if err != nil || settings.Input == "" {
		return settings, err
	}
	object, err := input.Pin(ctx, e.config.Objects, &settings)
	if err != nil {
		return settings, err
	}
	err = input.Inspect(ctx, e.config.Objects, job, &settings, object)
	if batch.Is[*batch.FatalError](err) && !batch.Is[*batch.UsageError](err) {
		err = nil
	}
	return settings, err
}

// Find returns the ID of the batch that Start would continue or create.
func (e *Engine) Find(ctx context.Context, req batch.Request) (string, error) {
	b, _, err := e.plan(ctx, req)
	if err != nil {
		return "", err
	}
	return b.ID, nil
}

// Start returns the batch with the request's identity, creating it if there is none.
func (e *Engine) Start(ctx context.Context, req batch.Request) (b *batch.Batch, created bool, err error) {
	b, isNew, err := e.plan(ctx, req)
	if err != nil {
		return nil, false, err
	}
	if isNew {
		b.Serial = e.token()
		serial := b.Serial
		if err := e.remindOpen(ctx, b, b.Round); err != nil {
			return nil, false, err
		}
		if b, err = e.store.PutBatch(ctx, b); err != nil {
			return nil, false, err
		}
		if created = b.Serial == serial; created {
			e.log(b).InfoContext(ctx, "batch created")
		}
	}
	if req.Staged && !created {
		if b, err = e.restage(ctx, b, req); err != nil {
			return nil, false, err
		}
	}
	if b.Active() {
		e.hint(ctx, b, batch.KindCut)
		e.hint(ctx, b, batch.KindReconcile)
	}
	return b, created, nil
}

func (e *Engine) admit(req batch.Request) (*batch.Job, batch.Settings, error) {
	job, err := e.job(req.Job)
	if err != nil {
		return nil, batch.Settings{}, err
	}
	settings, err := e.resolve(job, req.Settings)
	return job, settings, err
}

// plan returns the batch that a request names: a stored one, or one to be created.
func (e *Engine) plan(ctx context.Context, req batch.Request) (b *batch.Batch, isNew bool, err error) {
	job, settings, err := e.admit(req)
	if err != nil {
		return nil, false, err
	}
	now := e.now()
	b = &batch.Batch{
		Job: job.Name, PerRecord: job.PerRecord, Settings: settings, Defaulted: defaulted(&req.Settings, &settings),
		State: batch.Slicing, Round: 1, Created: now, RoundStarted: now,
		Slicer: batch.Slicer{Called: now}, Watch: batch.Watch{Progress: now},
	}
	if settings.Staged {
		b.State = batch.Staging
	}
	// A key stands in for the input's version, so a repeated trigger finds
	// its batch although the input has since been replaced or removed.
	var pinErr error
	if settings.Input != "" {
		if b.Input, pinErr = input.Pin(ctx, e.config.Objects, &settings); pinErr != nil && settings.Key == "" {
			return nil, false, pinErr
		}
	}
	base := identify(job.Name, &req.Settings, b.Input)
	latest, generation, err := e.latest(ctx, base)
	switch {
	case err != nil:
		return nil, false, err
	case latest == nil:
		b.ID = base
	case e.expired(latest):
		b.ID, b.Version = latest.ID, latest.Version
	case req.Again && latest.State.Ended():
		b.ID = base + "-" + strconv.Itoa(generation+1)
	default:
		return latest, false, nil
	}
	return b, true, pinErr
}

// defaulted names the flags and parameters of the identity that a request left to its job.
func defaulted(asked, got *batch.Settings) (names []string) {
	for name, differs := range map[string]bool{
		"--dates": asked.Dates != got.Dates, "--decimal": asked.Decimal != got.Decimal,
		"--group-by": asked.GroupBy != got.GroupBy, "--regroup": asked.Regroup != got.Regroup,
	} {
		if differs {
			names = append(names, name)
		}
	}
	for name := range got.Params {
		if _, given := asked.Params[name]; !given {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// latest returns the last of the batches that share an identity, or nil.
func (e *Engine) latest(ctx context.Context, base string) (latest *batch.Batch, generation int, err error) {
	all, err := e.store.Batches(ctx, base)
	for _, b := range all {
		n := 1
		if b.ID != base {
			n, _ = strconv.Atoi(strings.TrimPrefix(b.ID, base+"-")) // 0 for a stranger with this prefix
		}
		if n > generation {
			latest, generation = b, n
		}
	}
	return latest, generation, err
}

// identify derives an ID from all in a request that changes a batch's result. The
// job's defaults are left out, so that a trigger finds its batch after a deploy.
// What is hashed is a stored format: a change would run finished batches again.
func identify(job string, s *batch.Settings, object batch.Object) string {
	type identity struct {
		Job      string            `json:"job"`
		Key      string            `json:"key,omitempty"`
		Staged   bool              `json:"staged,omitempty"`
		Input    string            `json:"input,omitempty"`
		Version  string            `json:"version,omitempty"`
		Keys     bool              `json:"keys,omitempty"`
		Options  format.Options    `json:"options,omitzero"`
		Params   map[string]string `json:"params,omitempty"`
		Command  []string          `json:"command,omitempty"`
		GroupBy  string            `json:"group_by,omitempty"`
		Regroup  bool              `json:"regroup,omitempty"`
		Limit    int64             `json:"limit,omitempty"`
		Output   string            `json:"out,omitempty"`
		RawCells bool              `json:"raw_cells,omitempty"`
	}
	// Producers know a staged batch by its key alone.
	id := identity{Job: job, Key: s.Key, Staged: s.Staged}
	if !s.Staged {
		id.Input, id.Keys, id.Options = s.Input, s.Keys, s.Options
		id.Params, id.Command = s.Params, s.Command
		id.GroupBy, id.Regroup, id.Limit = s.GroupBy, s.Regroup, s.Limit
		id.Output, id.RawCells = s.Output, s.RawCells
	}
	if s.Key == "" {
		id.Version = object.Version
	}
	text, _ := json.Marshal(id) // strings and numbers cannot fail
	sum := sha256.Sum256(text)
	return job + "-" + alphabet.EncodeToString(sum[:])[:12]
}

func (e *Engine) remindOpen(ctx context.Context, b *batch.Batch, round int) error {
	return e.store.Remind(ctx, store.Open, store.Reminder{Time: e.now(), Batch: b.ID, Serial: b.Serial, Round: round})
}

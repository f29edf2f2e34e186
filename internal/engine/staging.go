package engine

import (
	"cmp"
	"context"
	"iter"
	"reflect"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
	"github.com/slicelane/slicelane/internal/input"
	"github.com/slicelane/slicelane/internal/store"
)

// maxAdditions bounds a staged batch's log, which each addition reads.
const maxAdditions = 10_000

// Stage adds records to the open batch with the request's job and key: all of
// them or none, and once however often it is repeated. An addition is known by
// part, or without one by its contents.
func (e *Engine) Stage(ctx context.Context, req batch.Request, part string, records iter.Seq2[format.Record, error]) (*batch.Batch, error) {
	b, err := e.staged(ctx, req)
	if err != nil {
		return nil, err
	}
	if len(part) > 200 {
		return nil, batch.Usagef("--part has %d bytes: give a name of up to 200", len(part))
	}
	added, err := input.Stage(ctx, e.config.Objects, e.scratch(b.Serial), "staged/"+e.token(), records)
	if err != nil {
		return nil, err
	}
	entry := store.Entry{Part: cmp.Or(part, added.Part), Digest: added.Part, Spool: added.Spool, Size: added.Size, Records: added.Records}
	if err := e.enter(ctx, b, entry); err != nil {
		return nil, err
	}
	b, err = e.update(ctx, b, func(b *batch.Batch) error {
		if b.State != batch.Staging {
			return store.ErrNoChange
		}
		b.Watch.Progress = e.now()
		return nil
	})
	return b, acknowledge(err)
}

// Seal closes a staged batch to additions, and lets the lanes drain it.
func (e *Engine) Seal(ctx context.Context, req batch.Request) (*batch.Batch, error) {
	b, err := e.staged(ctx, req)
	if err != nil {
		return nil, err
	}
	if err := e.enter(ctx, b, store.Entry{Seal: true}); err != nil {
		return nil, err
	}
	b, err = e.update(ctx, b, func(b *batch.Batch) error {
		if b.State != batch.Staging {
			return store.ErrNoChange
		}
		b.State = batch.Slicing
		e.rewind(b)
		return nil
	})
	if err != nil {
		return nil, err
	}
	e.rouse(ctx, b)
	return b, nil
}

// staged finds the batch. An engine that knows the job also opens it.
func (e *Engine) staged(ctx context.Context, req batch.Request) (*batch.Batch, error) {
	if req.Staged = true; len(e.config.Jobs) > 0 {
		b, _, err := e.Start(ctx, req)
		return b, err
	}
	b, _, err := e.latest(ctx, identify(req.Job, &req.Settings, batch.Object{}))
	if err == nil && (b == nil || e.expired(b)) {
		err = batch.Usagef("job %s has no staged batch with the key %q: open one first", req.Job, req.Key)
	}
	return b, err
}

// enter appends entry to the log, unless it is there already or the log is sealed.
func (e *Engine) enter(ctx context.Context, b *batch.Batch, entry store.Entry) error {
	log, err := e.store.Log(ctx, b.Serial, 0)
	for position := 0; err == nil; position++ {
		var found *store.Entry
		switch {
		case position < len(log):
			found = log[position]
		case b.Stopping() || b.Decided():
			return batch.Usagef("batch %s was stopped (%s): retry it, or use another --key", b.ID, b.Stop.Reason)
		case position >= maxAdditions && !entry.Seal:
			return batch.Usagef("batch %s has %d additions, which is the limit: stage more records at a time", b.ID, maxAdditions)
		default:
			if found, err = e.store.Append(ctx, b.Serial, position, entry); err != nil {
				return err
			}
		}
		switch {
		case found.Part == entry.Part && found.Digest == entry.Digest:
			return nil
		case found.Seal:
			return batch.Usagef("batch %s is sealed, so these records were not added: stage them under another --key", b.ID)
		case found.Part == entry.Part:
			return batch.Usagef("batch %s already has a part %q with other records: give these another --part", b.ID, entry.Part)
		}
	}
	return err
}

// restage lets any producer give a staged batch its settings, until slicing
// begins. After that a different setting is refused, not ignored.
func (e *Engine) restage(ctx context.Context, b *batch.Batch, req batch.Request) (*batch.Batch, error) {
	job, err := e.job(req.Job)
	if err != nil {
		return nil, err
	}
	return e.update(ctx, b, func(b *batch.Batch) error {
		asked := overlay(req.Settings, b.Settings)
		asked.Options = format.Options{Dates: asked.Dates, Decimal: asked.Decimal} // the others describe one addition's file
		settings, err := e.resolve(job, asked)
		switch {
		case err != nil:
			return err
		case b.Slicer.Epoch == 0 && !b.Decided() && !reflect.DeepEqual(settings, b.Settings):
			b.Settings = settings
			return nil
		case resultOf(b.Job, settings) != resultOf(b.Job, b.Settings):
			return batch.Usagef("batch %s has begun with other settings: leave out those that change its result, or use another --key", b.ID)
		}
		return store.ErrNoChange
	})
}

// resultOf is equal for settings that give a staged batch the same result.
func resultOf(job string, s batch.Settings) string {
	s.Staged, s.Options = false, format.Options{Dates: s.Dates, Decimal: s.Decimal}
	return identify(job, &s, batch.Object{})
}

// additions reads a sealed log for the slicer.
func (e *Engine) additions(serial string) func(context.Context, int) iter.Seq2[input.Addition, error] {
	return func(ctx context.Context, from int) iter.Seq2[input.Addition, error] {
		return func(yield func(input.Addition, error) bool) {
			log, err := e.store.Log(ctx, serial, from)
			if err != nil {
				yield(input.Addition{}, err)
			}
			for _, entry := range log {
				if entry.Seal || !yield(input.Addition{Part: entry.Part, Spool: entry.Spool, Size: entry.Size, Records: entry.Records}, nil) {
					return
				}
			}
		}
	}
}

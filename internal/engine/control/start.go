package control

import (
	"cmp"
	"context"
	"crypto/sha256"
	"strconv"
	"strings"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec/outfile"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/source/pin"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
	"github.com/slicelane/slicelane/internal/transport"
)

// Find returns the ID of the batch that Start would continue or create.
func (c *Control) Find(ctx context.Context, req state.Request) (string, error) {
	p, err := c.plan(ctx, req)
	if err != nil {
		return "", err
	}
	return p.ID, nil
}

// Start returns the batch with the request's identity, creating it if there is none.
func (c *Control) Start(ctx context.Context, req state.Request) (b *state.Batch, created bool, err error) {
	p, err := c.plan(ctx, req)
	if err != nil {
		return nil, false, err
	}
	b = p.Batch
	if !p.isNew {
		if b, err = c.enterAgain(ctx, b, req); err != nil {
			return nil, false, err
		}
	}
	if p.isNew {
		if err := c.enterNew(ctx, b, req); err != nil {
			return nil, false, err
		}
		if err := c.dismiss(ctx, b.Replaces); err != nil {
			return nil, false, err
		}
		b.Instance = c.Host.Token()
		serial := b.Instance
		b.Contents = c.contents(ctx, b)
		c.noteStart(ctx, b, req)
		nameSteps(b)
		if err := c.Store.RemindOpen(ctx, b, b.Round); err != nil {
			return nil, false, err
		}
		if b, err = c.Store.PutBatch(ctx, b); err != nil {
			return nil, false, err
		}
		if created = b.Instance == serial; created {
			c.Host.Log(b).InfoContext(ctx, "batch created")
			c.Host.Count(b, host.BatchesStarted, 1)
		}
	}
	if req.Staged && !created {
		if b, err = c.restage(ctx, b, req); err != nil {
			return nil, false, err
		}
	}
	c.Store.TakePlace(ctx, b)
	if b, err = c.follow(ctx, b); err != nil {
		return nil, false, err
	}
	if b.Active() {
		c.Host.Wake(ctx, b, backend.KindCut)
	}
	if b.Active() || b.Waiting() {
		c.Host.Wake(ctx, b, backend.KindReconcile)
	}
	return b, created, nil
}

// CheckKey refuses a request whose key has been used with an input that is alike, and has never been used with its own.
// It is for inputs that are copied to a place that depends on their contents.
func (c *Control) CheckKey(ctx context.Context, req state.Request, alike func(input string) bool) error {
	all, err := c.List(ctx)
	for _, b := range all {
		if b.Job != req.Job || b.Key != req.Key || !alike(b.Input) {
			continue
		} else if b.Input == req.Input {
			return nil
		}
		err = fault.KeyUsed(b.Batch, b.Key)
	}
	return err
}

// contents returns a digest of a local input that a key stands in for. It is empty for any other, and for one that cannot be read.
func (c *Control) contents(ctx context.Context, b *state.Batch) (digest string) {
	if b.Settings.Key != "" && b.Input.Stamp != 0 {
		digest, _ = source.Contents(ctx, c.Files.Objects, &b.Settings, b.Input)
	}
	return digest
}

// checkSame refuses a request that has come to an earlier batch, and would be taken for it although it asks for something else.
func (c *Control) checkSame(ctx context.Context, asked, found *state.Batch, req state.Request) error {
	if req.Expects() && !req.Staged && !asked.Settings.ExpectsAs(&found.Settings) {
		return fault.Usagef("batch %s has this input, and began with other --expect flags or none: give those, or leave them out", found.ID)
	}
	if asked.Input.Stamp == 0 || asked.Input.Version == found.Input.Version || found.Input.Location == "" {
		return nil
	}
	same := asked.Input.Size == found.Input.Size // all that format 1 knew
	if found.Contents != "" {
		same = c.contents(ctx, asked) == found.Contents
	}
	if !same {
		return fault.KeyUsed(found.ID, found.Settings.Key)
	}
	return nil
}

// planned is the batch that a request names: a stored one, or one to be created.
type planned struct {
	*state.Batch
	isNew bool
}

func (c *Control) plan(ctx context.Context, req state.Request) (planned, error) {
	b, err := c.draft(ctx, req)
	if err != nil {
		return planned{}, err
	}
	s := b.Settings
	// A key stands in for the input's version, so a repeated trigger finds
	// its batch although the input has since been replaced or removed.
	var pinErr error
	if s.Input != "" {
		if b.Input, pinErr = pin.Input(ctx, c.Files.Objects, &s); pinErr != nil && s.Key == "" {
			return planned{}, pinErr
		}
	}
	plannedSteps(b)[0].Input = b.Input
	found, err := c.name(ctx, b, req)
	if found == nil && err == nil {
		found, err = c.withOtherOutput(ctx, b, req)
	}
	if err != nil {
		return planned{}, err
	}
	if found != nil {
		since, err := c.changeSince(ctx, b, found)
		if err != nil {
			return planned{}, err
		}
		if !c.startsAnew(b, found, req, since) {
			return planned{Batch: found}, cmp.Or(c.checkSame(ctx, b, found, req), askAboutChange(found, req, since))
		}
		if !found.State.Ended() {
			b.Replaces = found.ID
		}
	}
	c.hurry(b, req)
	err = pinErr
	for _, step := range plannedSteps(b) {
		err = cmp.Or(err, c.checkSameJob(ctx, step))
	}
	err = cmp.Or(err, c.checkSameFields(ctx, plannedSteps(b)[0], req))
	return planned{Batch: b, isNew: true}, err
}

// A job that only copies its records spends a fifth of its time on slices of the usual size. For Parquet, a slice is also a row group.
const copiedAtOnce, rowsInGroup = 10_000, 45_000

func (c *Control) hurry(b *state.Batch, req state.Request) {
	s := &b.Settings
	b.Hurried = c.Host.Large > 0 && b.Input.Size >= c.Host.Large && !b.KeepsParts
	if !b.Hurried || b.Values != state.ValuesOfInput || req.SliceSize != 0 || s.Paced() || s.Once {
		return
	}
	s.SliceSize = copiedAtOnce
	if output, _ := outfile.FormatOf(s.Output); output.Parquet {
		s.SliceSize = rowsInGroup
	}
}

// newBatch is draft for a job that is no flow, and settings that have been admitted.
func (c *Control) newBatch(job *handler.Job, s state.Settings, req state.Request, version string) *state.Batch {
	b := &state.Batch{
		Job: job.Name, PerRecord: job.Transport.PerRecord(&s), Transacts: job.Begin != nil, Hookless: job.Finish == nil, PoolSize: job.PoolSize, Settings: s, Again: req.Again,
		Defaulted: settings.Defaulted(&req.Settings, &s), Off: req.Off.Overriding(&job.Defaults),
		JobLimits: limitsOf(job),
		Window:    c.Host.WindowFor(job.PoolSize), KeepsParts: !job.Harmless(&s), SecretParams: job.SecretParams(),
		Values: state.ValuesOfJob,
	}
	if _, copies := job.Transport.(transport.Copier); copies {
		b.Values = state.ValuesOfInput
	}
	if source.Divisible(job, &s) {
		b.Partition = c.Host.Partition
	}
	if s.Staged {
		b.JobReading, b.Settings.Reading = job.Defaults.Reading, s.OfValues()
	}
	_ = state.NoteCode(b, state.Code{Program: c.Host.Code, Job: version}) // there may be none
	state.Begin(b, req.Over(job.Defaults, req.Off), c.Host.Now())
	return b
}

// limitsOf returns a batch's JobLimits.
func limitsOf(job *handler.Job) state.Controls {
	own := &job.Defaults
	return state.Controls{
		Lanes: own.Lanes, Rate: own.Rate, Concurrency: own.Concurrency, Quota: own.Quota, Budget: own.Budget,
		Attempts: own.Attempts, PauseAfter: own.PauseAfter, MaxRejects: own.MaxRejects, Keep: own.Keep,
	}
}

// name gives a new batch the next ID of its request's identity, and returns the latest batch that has that identity, if any.
func (c *Control) name(ctx context.Context, b *state.Batch, req state.Request) (*state.Batch, error) {
	base := identify(b.Job, req.Settings, b.Off, b.Input.Version)
	latest, generation, err := c.latest(ctx, base)
	// Format 1 knew a batch by its input's version alone, so that is looked for first.
	if err == nil && latest == nil && b.Input.Digest != "" {
		base = identify(b.Job, req.Settings, b.Off, b.Input.Digest)
		latest, generation, err = c.latest(ctx, base)
	}
	switch {
	case err != nil || latest == nil:
		b.ID = base
		return nil, err
	case c.Store.Expired(latest):
		b.ID, b.Version = latest.ID, latest.Version
		return nil, nil
	}
	b.ID = base + "-" + strconv.Itoa(generation+1)
	return latest, nil
}

// latest returns the last of the batches that share an identity, or nil.
func (c *Control) latest(ctx context.Context, base string) (latest *state.Batch, generation int, err error) {
	all, err := c.Store.Generations(ctx, base)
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

// identify derives an ID from all in a request that changes a batch's result, so that the same trigger
// always meets the same item. The job's defaults are left out, so that this also holds after a deploy.
func identify(job string, asked state.Settings, off settings.Off, inputVersion string) string {
	if asked.Staged { // producers know the batch by its key alone
		asked, off = state.Settings{Key: asked.Key, Staged: true}, nil
	}
	if asked.InputVersion = inputVersion; asked.Key != "" {
		asked.InputVersion = ""
	}
	sum := sha256.Sum256(settings.Identity(job, &asked, off))
	return job + "-" + phrase.Alphabet.EncodeToString(sum[:])[:12]
}

package control

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/slicelane/slicelane/internal/codec/detect"
	"github.com/slicelane/slicelane/internal/codec/outfile"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/source/pin"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
	"github.com/slicelane/slicelane/internal/transport"
)

// maxSettingsBytes bounds the key, parameters and command, which every worker reads.
const maxSettingsBytes = 64 << 10

// Check returns the settings that a request comes to, or a *fault.UsageError.
// It writes nothing. Bad data passes, to fail a batch that says so.
func (c *Control) Check(ctx context.Context, req state.Request) (state.Settings, error) {
	b, err := c.draft(ctx, req)
	if err != nil {
		return state.Settings{}, err
	}
	first := plannedSteps(b)[0]
	s := first.Settings
	job, err := c.Jobs.Named(first.Job)
	if err != nil || s.Input == "" {
		return b.Settings, err
	}
	object, err := pin.Peek(ctx, c.Files.Objects, &s)
	if err != nil {
		return s, err
	}
	err = source.Inspect(ctx, c.Files.Objects, job, &s, object)
	if fault.Is[*fault.FatalError](err) && !fault.Is[*fault.UsageError](err) {
		err = nil
	}
	return b.Settings, err
}

// draft returns the batch that a request would create, without its input and its ID.
func (c *Control) draft(ctx context.Context, req state.Request) (*state.Batch, error) {
	job, err := c.Jobs.Named(req.Job)
	if err != nil {
		return nil, err
	} else if job.IsFlow() {
		return c.newFlow(ctx, job, req)
	}
	s, err := c.admit(job, req)
	if err != nil {
		return nil, err
	}
	version, err := versionOf(job, &s)
	return c.newBatch(job, s, req, version.Name), err
}

// admit returns a request's settings over its job's defaults.
func (c *Control) admit(job *handler.Job, req state.Request) (state.Settings, error) {
	s := req.Over(job.Defaults, req.Off)
	s.Version, s.Depends = req.Version, req.Depends // the job's own go with its code, which a deploy may change
	if err := checkSafeguards(job.Name, &s, &job.Defaults); err != nil {
		return s, err
	}
	return c.resolve(job, s)
}

// versionOf refuses a batch under --reuse whose results could not be told from another version's, or that writes.
func versionOf(job *handler.Job, s *state.Settings) (handler.Version, error) {
	version, err := job.VersionOf(s)
	switch {
	case err != nil || !s.Reuse:
	case job.Begin != nil:
		err = fault.Usagef("--reuse is only for calls without effects, and job %s writes to a database: use --once instead", job.Name)
	default:
		_, err = ids.NewKeyer(job, version.Name, s)
	}
	return version, err
}

// resolve adds to the table's defaults and checks those that need the job or the formats.
func (c *Control) resolve(job *handler.Job, s state.Settings) (_ state.Settings, err error) {
	if s.Params, err = resolveParams(job, s.Params); err != nil {
		return s, err
	}
	if job.Verify != nil && (s.Input != "" || s.Staged) || s.Trailer > 0 && s.Input != "" {
		s.Lot = settings.LotAll
	}
	if s, err = s.Resolve(job.Transport.PerRecord(&s), c.Host.InPool(job.PoolSize)); err != nil {
		return s, &fault.UsageError{Err: err}
	}
	return s, cmp.Or(checkInput(job, &s), checkID(&s), checkResults(&s), checkCommand(job, &s), checkTransport(job, &s))
}

func checkTransport(job *handler.Job, s *state.Settings) error {
	if checker, has := job.Transport.(transport.Checker); has {
		return checker.Check(s)
	}
	return nil
}

func resolveParams(job *handler.Job, given map[string]string) (map[string]string, error) {
	names := make([]string, len(job.Params))
	for i, param := range job.Params {
		names[i] = param.Name
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			return nil, fault.Usagef("job %s has no parameter %q: it takes %s", job.Name, name, cmp.Or(strings.Join(names, ", "), "none"))
		}
	}
	params := map[string]string{}
	for _, param := range job.Params {
		value, ok := given[param.Name]
		if !ok {
			value = param.Default
		}
		if value == "" && param.Required {
			return nil, fault.Usagef("job %s needs the parameter %s: add --param %[2]s=VALUE", job.Name, param.Name)
		}
		if param.Check != nil && value != "" {
			if err := handler.Guard(func() error { return param.Check(value) }); err != nil {
				return nil, fault.Usagef("--param %s=%s: %s", param.Name, state.MaskParam(value, param.IsSecret()), state.MaskQuoted(err.Error(), value, param.IsSecret()))
			}
		}
		params[param.Name] = value
	}
	return params, nil
}

func checkInput(job *handler.Job, s *state.Settings) error {
	switch {
	case s.Staged && s.Key == "":
		return fault.Usagef("a staged batch is found by its key: add --key")
	case s.Staged && s.Input != "":
		return fault.Usagef("a staged batch takes its records from stage, not from %s", s.Input)
	case !s.Staged && s.Input == "" && job.Source == nil:
		return fault.Usagef("job %s needs an input: name a file, a folder or a glob", job.Name)
	case s.Manifest && s.Input == "":
		return fault.Usagef("--manifest reads the files that its input lists: name the manifest")
	case s.Keys && s.Input == "":
		return fault.Usagef("--keys lists an input: name a folder or a glob")
	}
	if err := detect.Validate(s.Reading); err != nil {
		return &fault.UsageError{Err: err}
	}
	return nil
}

func checkID(s *state.Settings) error {
	for _, name := range s.ID {
		if value, isParam := s.Params[strings.TrimSpace(name)]; strings.TrimSpace(name) == "" || isParam && strings.TrimSpace(value) == "" {
			return fault.Usagef("--id names %q, which has no value: name columns, or parameters that are given", name)
		}
	}
	switch {
	case len(s.ID) > 0 && len(ids.Columns(s)) == 0:
		return fault.Usagef("--id names only parameters, which are the same for all records: add a column")
	case s.KnownByPlace() && (s.Input == "" || s.Keys):
		return fault.Usagef("--once knows a record by the contents of its file, and these come from none: name their columns with --id")
	}
	return nil
}

func checkResults(s *state.Settings) error {
	for _, result := range []struct{ flag, location string }{{"--out", s.Output}, {"--rejects", s.Rejects}} {
		if result.location == "" {
			continue
		}
		if outfile.Writes(result.location, s.Input) {
			return fault.Usagef("%s is the input, %s: name another file", result.flag, s.Input)
		}
		if err := checkFormat(result.flag, result.location); err != nil {
			return err
		}
	}
	if s.Output != "" && s.Output == s.Rejects {
		return fault.Usagef("--out and --rejects are both %s: name two files", s.Output)
	}
	return nil
}

func checkFormat(flag, location string) error {
	formatOf := outfile.RejectsOf
	if output, _ := outfile.FormatOf(location); flag == "--out" || flag == "--unprocessed" && output.Parquet && !output.Sharded {
		formatOf = outfile.FormatOf
	}
	if _, err := formatOf(location); err != nil {
		return fault.Usagef("%s: %w", flag, err)
	}
	return nil
}

func checkCommand(job *handler.Job, s *state.Settings) error {
	size := len(s.Key) + len(strings.Join(s.Command, " "))
	for name, value := range s.Params {
		size += len(name) + len(value)
	}
	switch {
	case job.NeedsCommand && len(s.Command) == 0 && !s.Staged:
		return fault.Usagef("job %s needs a command: end the line with -- COMMAND", job.Name)
	case !job.NeedsCommand && len(s.Command) > 0:
		return fault.Usagef("job %s takes no command: remove what follows --", job.Name)
	case size > maxSettingsBytes:
		return fault.Usagef("the key, parameters and command take %d bytes and the limit is %d: pass large values in a file", size, maxSettingsBytes)
	}
	return nil
}

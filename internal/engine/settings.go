package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
)

const (
	defaultSliceSize    = 1000
	defaultAttempts     = 3
	defaultBackoff      = 2 * time.Second
	defaultSliceTimeout = 5 * time.Minute

	maxSliceSize   = 1_000_000
	maxLanes       = 1000
	maxConcurrency = 1000
	maxAttempts    = 100
	// maxSettingsBytes bounds the key, parameters and command, which every worker reads.
	maxSettingsBytes = 64 << 10
)

// resolve fills a request's gaps from the job's defaults and then the engine's, and checks the result.
func (e *Engine) resolve(job *batch.Job, asked batch.Settings) (batch.Settings, error) {
	s := overlay(asked, job.Defaults)
	s.Lot = cmp.Or(s.Lot, batch.LotAll)
	s.Controls = e.resolveControls(s.Controls)
	s.SliceSize = cmp.Or(s.SliceSize, sliceSizeFor(job, s.Controls))

	var err error
	if s.Params, err = resolveParams(job, s.Params); err != nil {
		return s, err
	}
	return s, cmp.Or(
		checkInput(job, &s), checkCutting(&s), checkResults(&s), checkCommand(job, &s),
		e.checkControls(s.Controls), checkPace(job.PerRecord, &s),
	)
}

// overlay returns s with its unset fields taken from base. The input is never taken.
func overlay(s, base batch.Settings) batch.Settings {
	s.Dates = cmp.Or(s.Dates, base.Dates)
	s.Decimal = cmp.Or(s.Decimal, base.Decimal)
	s.Output = cmp.Or(s.Output, base.Output)
	s.Rejects = cmp.Or(s.Rejects, base.Rejects)
	s.RawCells = s.RawCells || base.RawCells
	s.SliceSize = cmp.Or(s.SliceSize, base.SliceSize)
	s.Lot = cmp.Or(s.Lot, base.Lot)
	s.GroupBy = cmp.Or(s.GroupBy, base.GroupBy)
	s.Regroup = s.Regroup || base.Regroup
	s.Limit = cmp.Or(s.Limit, base.Limit)
	s.Controls = s.Or(base.Controls)
	if len(s.Command) == 0 {
		s.Command = base.Command
	}
	if len(base.Params) > 0 {
		params := maps.Clone(base.Params)
		maps.Copy(params, s.Params)
		s.Params = params
	}
	return s
}

func (e *Engine) resolveControls(c batch.Controls) batch.Controls {
	c = c.Or(batch.Controls{
		Concurrency:  1,
		Attempts:     defaultAttempts,
		Backoff:      batch.Duration(defaultBackoff),
		SliceTimeout: batch.Duration(min(defaultSliceTimeout, cmp.Or(e.timing.MaxSliceTimeout, forever))),
	})
	if c.Rate > 0 && c.Lanes == 0 {
		// A rate is shared out among dedicated lanes: enough for calls of 100 ms.
		c.Lanes = int(min(max(math.Ceil(c.Rate/10), 2), 16))
	}
	if c.Rate > 0 && e.timing.Pool > 0 {
		c.Lanes = min(c.Lanes, e.timing.Pool) // a lane with no worker would leave its share unused
	}
	return c
}

// sliceSizeFor keeps a slice to a few seconds of its lane's rate, so that all
// lanes have work; to one second where the records go downstream together.
func sliceSizeFor(job *batch.Job, c batch.Controls) int {
	if c.Rate <= 0 || c.Lanes <= 0 {
		return defaultSliceSize
	}
	size := c.Rate / float64(c.Lanes)
	if job.PerRecord {
		size *= 2
	}
	return int(min(max(size, 1), defaultSliceSize))
}

func resolveParams(job *batch.Job, given map[string]string) (map[string]string, error) {
	names := make([]string, len(job.Params))
	for i, param := range job.Params {
		names[i] = param.Name
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			return nil, batch.Usagef("job %s has no parameter %q: it takes %s", job.Name, name, cmp.Or(strings.Join(names, ", "), "none"))
		}
	}
	params := map[string]string{}
	for _, param := range job.Params {
		value, ok := given[param.Name]
		if !ok {
			value = param.Default
		}
		if value == "" && param.Required {
			return nil, batch.Usagef("job %s needs the parameter %s: add --param %[2]s=VALUE", job.Name, param.Name)
		}
		if param.Check != nil && value != "" {
			if err := batch.Guard(func() error { return param.Check(value) }); err != nil {
				return nil, batch.Usagef("--param %s=%s: %w", param.Name, value, err)
			}
		}
		params[param.Name] = value
	}
	return params, nil
}

func checkInput(job *batch.Job, s *batch.Settings) error {
	switch {
	case s.Staged && s.Key == "":
		return batch.Usagef("a staged batch is found by its key: add --key")
	case s.Staged && s.Input != "":
		return batch.Usagef("a staged batch takes its records from stage, not from %s", s.Input)
	case !s.Staged && s.Input == "" && job.Source == nil:
		return batch.Usagef("job %s needs an input: name a file, a folder or a glob", job.Name)
	case s.Keys && s.Input == "":
		return batch.Usagef("--keys lists an input: name a folder or a glob")
	}
	if err := s.Validate(); err != nil {
		return &batch.UsageError{Err: err}
	}
	return nil
}

func checkCutting(s *batch.Settings) error {
	switch {
	case s.Regroup && s.GroupBy == "":
		return batch.Usagef("--regroup needs --group-by, to know what to gather")
	case s.Lot < batch.LotAll:
		return batch.Usagef("--lot is %d: give all, or a number of slices from 1", s.Lot)
	case s.Limit < 0:
		return batch.Usagef("--limit is %d: give a number of records from 1", s.Limit)
	}
	return within("--slice-size", s.SliceSize, 1, maxSliceSize)
}

func checkResults(s *batch.Settings) error {
	for _, result := range []struct{ flag, location string }{{"--out", s.Output}, {"--rejects", s.Rejects}} {
		if result.location == "" {
			continue
		}
		if result.location == s.Input {
			return batch.Usagef("%s is the input, %s: name another file", result.flag, s.Input)
		}
		if _, err := format.OutputOf(result.location); err != nil {
			return batch.Usagef("%s: %w", result.flag, err)
		}
	}
	if s.Output != "" && s.Output == s.Rejects {
		return batch.Usagef("--out and --rejects are both %s: name two files", s.Output)
	}
	return nil
}

func checkCommand(job *batch.Job, s *batch.Settings) error {
	size := len(s.Key) + len(strings.Join(s.Command, " "))
	for name, value := range s.Params {
		size += len(name) + len(value)
	}
	switch {
	case job.NeedsCommand && len(s.Command) == 0 && !s.Staged:
		return batch.Usagef("job %s needs a command: end the line with -- COMMAND", job.Name)
	case !job.NeedsCommand && len(s.Command) > 0:
		return batch.Usagef("job %s takes no command: remove what follows --", job.Name)
	case size > maxSettingsBytes:
		return batch.Usagef("the key, parameters and command take %d bytes and the limit is %d: pass large values in a file", size, maxSettingsBytes)
	}
	return nil
}

func (e *Engine) checkControls(c batch.Controls) error {
	switch limit := e.timing.MaxSliceTimeout; {
	case c.Rate < 0 || math.IsNaN(c.Rate) || math.IsInf(c.Rate, 0):
		return batch.Usagef("--rate is %v: give a number of records a second above 0", c.Rate)
	case c.Backoff < 0 || c.Backoff.Std() > maxWait:
		return batch.Usagef("--backoff is %s: give up to %s", c.Backoff, maxWait)
	case c.Deadline < 0:
		return batch.Usagef("--deadline is %s: give a time from the batch's start, such as 2h", c.Deadline)
	case c.SliceTimeout.Std() < time.Millisecond:
		return batch.Usagef("--slice-timeout is %s: give at least 1ms", c.SliceTimeout)
	case limit > 0 && c.SliceTimeout.Std() > limit:
		return batch.Usagef("--slice-timeout is %s and the workers allow %s: lower it, and --slice-size with it", c.SliceTimeout, limit)
	}
	return cmp.Or(
		within("--lanes", c.Lanes, 0, maxLanes),
		within("--concurrency", c.Concurrency, 1, maxConcurrency),
		within("--attempts", c.Attempts, 1, maxAttempts),
		c.MaxRejects.Validate(),
	)
}

// checkPace refuses a rate at which a slice would time out waiting for its first call.
func checkPace(perRecord bool, s *batch.Settings) error {
	if s.Rate <= 0 {
		return nil
	}
	records := s.SliceSize
	if perRecord {
		records = 1
	}
	if wait := float64(records*s.Lanes) / s.Rate; wait > s.SliceTimeout.Std().Seconds()/2 {
		return batch.Usagef("at --rate %v each of %s waits %.0fs for %s, over half of --slice-timeout %s: use fewer lanes, smaller slices or a longer timeout",
			s.Rate, plural(s.Lanes, "lane"), wait, plural(records, "record"), s.SliceTimeout)
	}
	return nil
}

func within(flag string, value, low, high int) error {
	if value < low || value > high {
		return batch.Usagef("%s is %d: give %d to %d", flag, value, max(low, 1), high)
	}
	return nil
}

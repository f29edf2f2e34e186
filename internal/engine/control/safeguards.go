package control

import (
	"slices"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// A safeguard among a job's own options can be made stricter by a flag or a request, but never weaker.

// safeguards reports, by a setting's name, whether s is at least as strict as the job's own settings.
var safeguards = map[string]func(s, own *state.Settings) bool{
	// Other IDs would make every record new to Once, so that goes for a job that has none too.
	"id":   func(s, own *state.Settings) bool { return !own.Identified() || ids.SameNames(s, own) },
	"once": func(s, own *state.Settings) bool { return s.Once || !own.Once },
	"serial": func(s, own *state.Settings) bool {
		return own.Serial == "" || s.Serial == own.Serial || s.Ordered()
	},
	"expect_count": func(s, own *state.Settings) bool {
		return own.ExpectCount == nil || s.ExpectCount != nil && *s.ExpectCount == *own.ExpectCount
	},
	"expect_sum": func(s, own *state.Settings) bool {
		for column, amount := range own.ExpectSum {
			if asked := s.ExpectSum[column]; settings.IsAbove(asked, amount) || settings.IsAbove(amount, asked) {
				return false
			}
		}
		return true
	},
	"sum": func(s, own *state.Settings) bool {
		return !slices.ContainsFunc(own.Sum, func(column string) bool { return !slices.Contains(s.Sum, column) })
	},
	// A single attempt is all that guards a downstream without idempotency keys.
	"attempts":     func(s, own *state.Settings) bool { return own.Attempts != 1 || s.Attempts == 1 },
	"keep":         func(s, own *state.Settings) bool { return own.Keep == 0 || s.Retention() >= own.Retention() },
	"approve_over": func(s, own *state.Settings) bool { return s.ApproveOver.Bounds(own.ApproveOver) },
	"max_rejects":  func(s, own *state.Settings) bool { return s.MaxRejects.AllowsNone() || !own.MaxRejects.AllowsNone() },
	"pause_after":  func(s, own *state.Settings) bool { return s.PauseAt() <= own.PauseAt() },
}

// Weakened returns the first safeguard of a job that some settings weaken, as a flag would spell it. It is empty if they weaken none.
func Weakened(s, own *state.Settings) string {
	for _, e := range settings.All {
		if holds := safeguards[e.Name]; holds == nil || holds(s, own) {
			continue
		}
		if words := e.Words(own, nil); words != nil {
			return phrase.ShellLine(words...)
		}
		return "--once without --id"
	}
	return ""
}

func checkSafeguards(job string, s, own *state.Settings) error {
	if safeguard := Weakened(s, own); safeguard != "" {
		return fault.Usagef("job %s has the safeguard %s, which no flag or request can weaken: leave that flag out, or change the job", job, safeguard)
	}
	return nil
}

// checkChange is checkSafeguards for set and retry, which may run where the job is unknown. A safeguard that has done its work no longer binds.
func checkChange(b *state.Batch, change state.Change) error {
	own := state.Settings{Controls: b.JobLimits}
	asked := state.Settings{Controls: change.Controls}.Over(own, change.Off)
	if b.Passed != nil && int64(*b.Passed) >= own.PauseAt() || b.Settings.PauseAfter == nil {
		own.PauseAfter = nil
	}
	if !awaitsJobsCheck(b) {
		own.MaxRejects = ""
	}
	return checkSafeguards(b.Job, &asked, &own)
}

// awaitsJobsCheck reports whether a batch's input has yet to pass its job's own --max-rejects 0.
func awaitsJobsCheck(b *state.Batch) bool {
	return b.JobLimits.MaxRejects.AllowsNone() && b.Slicer.Released.Slices == 0
}

// Unpassed returns a request without a --pause-after that its batch has been let past, so that a line which is repeated takes no resume back.
func Unpassed(b *state.Batch, req state.Request) state.Request {
	if b.Passed != nil && req.PauseAt() <= int64(*b.Passed) {
		req.PauseAfter = nil
	}
	return req
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// firstRejects is how many rejects a summary shows.
const firstRejects = 5

// files are where a line wants its batch's results. The batch may have been begun by a line that named others.
type files struct{ output, rejects string }

func filesOf(req state.Request) files { return files{req.Output, req.Rejects} }

func (f files) lacksOutput(b *state.Batch) bool {
	return f.output != "" && f.output != b.Settings.Output && !b.Settings.Staged
}

// conclude reports a batch that has ended, or is paused at a limit, and returns its exit code.
func (a *app) conclude(ctx context.Context, s *workspace, b *state.Batch, wanted files) error {
	switch q := b.Throttle.Question; {
	case !b.Asks():
	case q.Repeat != nil:
		return askAboutRepeat(ctx, s, b)
	case q.BeforeUpgrade != "":
		return askAboutUpgrade(ctx, s, b)
	case q.Unfinished != "":
		return askAboutUnfinished(ctx, s, b)
	}
	rejects := wanted.rejects
	d, err := s.Diagnose(ctx, b.ID)
	if err != nil {
		return err
	}
	code := exitCodeOf(b)
	if b.State.Ended() && rejects != "" && (rejects != d.Rejects || s.local() && !exists(rejects)) {
		if err := s.copyRejects(ctx, b, rejects); err != nil {
			code, d.Warnings = exitFailed, append(d.Warnings, "the rejects were not written: "+err.Error())
		} else {
			d.Rejects = rejects
		}
		if d.Rejects == rejects && b.State == state.Partial {
			d.Next = control.AdviseOnRejects(b, rejects)
		}
	}
	if b.State.Complete() && wanted.lacksOutput(b) {
		warn := func(text string) { d.Warnings = append(d.Warnings, text) }
		if err := s.WriteOutput(ctx, b, wanted.output, warn); err != nil {
			return err
		}
		d.Output = wanted.output
	} else if !s.CheckResults(ctx, b, &d) {
		code = exitFailed
	}
	if a.asJSON {
		for _, warning := range d.Warnings {
			a.notef("Warning: %s", oneLine(warning))
		}
		err = a.printJSON(d.Status)
	} else {
		if len(d.History) == 1 && d.InputSHA256 == "" { // only its start, which for a batch without safeguards is no news
			d.History = nil
		}
		a.printDiagnosis(d)
		a.printFirstRejects(ctx, s, b)
		a.printNext(ctx, b, d)
	}
	if err != nil || code == exitOK {
		return err
	}
	return exitError{code}
}

func exitCodeOf(b *state.Batch) exitCode {
	if state.HookFailed(b) {
		return exitFailed
	}
	switch b.State {
	case state.Succeeded:
		return exitOK
	case state.Partial:
		return exitPartial
	case state.Paused:
		return exitPaused
	}
	return exitFailed
}

func exists(path string) bool {
	_, err := os.Stat(backend.PathOf(path))
	return err == nil || isRemote(path)
}

// printDiagnosis prints a batch's headline and its facts.
func (a *app) printDiagnosis(d control.Diagnosis) {
	a.printf("%s\n", headline(d))
	var rows [][]string
	row := func(name, value string) {
		if value != "" {
			rows = append(rows, []string{name, value})
		}
	}
	row("Reason", d.Error)
	row("Trouble", d.Trouble)
	if d.Outage != nil {
		row("Outage", describeOutage(d.Outage))
	}
	switch {
	case d.Steps != nil:
		rows, d.Sums = append(rows, stepRows(d)...), nil
		row("In doubt", a.describeDoubt(d.Summary))
	case d.Staged != nil:
		row("Staged", count(d.Staged.Records, "record")+" in "+count(d.Staged.Additions, "addition"))
	default:
		row("Records", recordCounts(d.Summary))
		row("In doubt", a.describeDoubt(d.Summary))
		row("Slices", sliceCounts(d.Summary))
	}
	if d.Failures > 0 {
		row("Errors", comma(d.Failures)+", listed by `"+a.command("errors", d.Batch)+"`")
	}
	for _, sum := range d.Sums {
		row("Sum", describeSum(sum))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Totals)) {
		row("Total", name+" = "+state.Spell(d.Totals[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Spent)) {
		if !d.Spent[name].Equal(d.Totals[name]) {
			row("Spent", name+" = "+state.Spell(d.Spent[name])+", with the calls that gave no result")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Versions)) {
		row("Version", name+" has done "+count(d.Versions[name], "record"))
	}
	if !state.State(d.State).Ended() {
		if d.Steps == nil {
			row("Controls", describeControls(d.Status))
		} else {
			row("Limits", flowLimits(d.Controls))
		}
		if !d.LastCommit.IsZero() {
			row("Last commit", ago(d.LastCommit))
		}
	}
	row("Key", d.Key)
	row("Input", inputName(d.Input))
	row("SHA-256", d.InputSHA256)
	row("Read as", describeLayout(d.Layout))
	row("Output", near(d.Output))
	row("Rejects", near(d.Rejects))
	for _, action := range d.History {
		row("History", describeAction(action))
	}
	for _, warning := range d.Warnings {
		row("Warning", warning)
	}
	a.printTable("  ", rows)
	a.printTokens(d.Summary, d.Tokens)
	if d.Approval != nil && d.Approval.By == "" {
		a.printReview(d.Approval)
	}
}

func describeOutage(o *state.OutageStatus) string {
	return fmt.Sprintf("since %s, %s failed, the next in %s: %s", ago(o.Since), count(o.Probes, "probe"), brief(max(time.Until(o.NextProbe), 0)), o.Error)
}

func describeAction(action state.ActionStatus) string {
	text := fmt.Sprintf("%s  %s, by %s", action.At.Local().Format(time.DateTime), action.Did, cmp.Or(action.By, "unknown"))
	if action.Why != "" {
		text += ": " + action.Why
	}
	return text
}

func headline(d control.Diagnosis) string {
	took := brief(d.Ended.Sub(d.Started))
	if state.State(d.State).Complete() && d.HookFailed() {
		return fmt.Sprintf("Batch %s handled its records in %s, but its Finish hook failed.", d.Batch, took)
	}
	switch state.State(d.State) {
	case state.Succeeded:
		return fmt.Sprintf("Batch %s succeeded in %s.", d.Batch, took)
	case state.Partial:
		return fmt.Sprintf("Batch %s finished in %s with %s (partial).", d.Batch, took, count(d.Records.Rejected, "reject"))
	case state.Failed:
		return fmt.Sprintf("Batch %s failed after %s.", d.Batch, took)
	case state.Cancelled:
		return fmt.Sprintf("Batch %s was cancelled after %s.", d.Batch, took)
	}
	return fmt.Sprintf("Batch %s, started %s: %s.", d.Batch, ago(d.Started), d.Phase)
}

func recordCounts(s state.Summary) string {
	text := fmt.Sprintf("%s read: %s done", comma(s.Records.Read), comma(s.Records.Done-s.Records.Skipped))
	if s.Records.Reused > 0 {
		text += " (" + comma(s.Records.Reused) + " of them reused)"
	}
	if s.Records.Skipped > 0 {
		text += ", " + comma(s.Records.Skipped) + " skipped"
	}
	text += ", " + comma(s.Records.Rejected) + " rejected"
	if s.Records.Unprocessed > 0 {
		text += ", " + comma(s.Records.Unprocessed) + " unprocessed"
	}
	if s.Records.Waiting > 0 {
		text += " (" + comma(s.Records.Waiting) + " of them handed over)"
	}
	if s.Records.InDoubt > 0 {
		text += "; " + comma(s.Records.InDoubt) + " in doubt"
	}
	return text
}

func (a *app) describeDoubt(s state.Summary) string {
	if s.Records.InDoubt == 0 {
		return ""
	}
	return count(s.Records.InDoubt, "record") + ", for which a call may have acted without reporting back. To list them: " + a.command("errors", s.Batch)
}

func sliceCounts(s state.Summary) string {
	text := comma(s.Slices.Done) + " of " + comma(s.Slices.Total) + " done"
	if s.Slices.Failed > 0 {
		text += ", " + comma(s.Slices.Failed) + " failed"
	}
	if s.Round > 1 {
		text += fmt.Sprintf(", in round %d", s.Round)
	}
	return text
}

func inputName(location string) string {
	if isStdinCopy(location) {
		return "standard input"
	}
	return near(location)
}

func describeControls(s state.Status) string {
	c, parts := s.Controls, []string{"shared lanes"}
	if c.Lanes > 0 {
		parts[0] = count(c.Lanes, "lane")
	}
	if c.Rate > 0 {
		parts = append(parts, fmt.Sprintf("rate %v/s", c.Rate))
	}
	if len(c.Quota) > 0 {
		parts = append(parts, "quota "+c.Quota.String())
	}
	if len(c.Budget) > 0 {
		parts = append(parts, "budget "+c.Budget.String())
	}
	if s.AutoPace {
		parts = append(parts, "concurrency as needed")
	} else if c.Concurrency > 1 {
		parts = append(parts, fmt.Sprintf("concurrency %d", c.Concurrency))
	}
	parts = append(parts, count(c.Attempts, "attempt"), "backoff "+c.Backoff.String(), "slice timeout "+c.SliceTimeout.String())
	if c.OnFailure == settings.Reject {
		parts = append(parts, "on failure reject")
	}
	if c.MaxRejects != "" {
		parts = append(parts, "max rejects "+string(c.MaxRejects))
	}
	if c.Deadline > 0 {
		parts = append(parts, "deadline "+c.Deadline.String())
	}
	if c.PauseAfter != nil {
		parts = append(parts, "pause after "+comma(c.PauseAt()))
	}
	if c.Keep > 0 {
		parts = append(parts, "keep "+c.Keep.String())
	}
	return strings.Join(parts, ", ")
}

var delimiterNames = map[string]string{",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "spaces"}

func describeLayout(l *codec.Layout) string {
	if l == nil {
		return ""
	}
	parts := []string{l.Format, l.Compression, l.Encoding}
	if l.Format == codec.CSV {
		parts[0] += " with " + cmp.Or(delimiterNames[cmp.Or(l.Delimiter, ",")], l.Delimiter)
	}
	note := func(applies bool, text string) {
		if applies {
			parts = append(parts, text)
		}
	}
	if l.Sheet != "" {
		parts = []string{fmt.Sprintf("the sheet %q", l.Sheet)}
	}
	note(l.Dialect != "" && l.Sheet == "", "dialect "+l.Dialect)
	note(l.Quoted, "values in quotes")
	note(l.Spaced, "a space after each delimiter")
	note(l.Backslashes, "backslashes as text")
	note(l.BareQuotes, "quotes as text")
	note(l.Joined, "several objects on a line")
	note(l.Pointer != "", "the array at "+l.Pointer)
	if len(l.Columns) > 0 && l.Format != codec.Lines {
		// The first names show a record that was taken for the header.
		names := strings.Join(l.Columns[:min(len(l.Columns), 3)], ", ")
		if len(l.Columns) > 3 {
			names += ", ..."
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", count(len(l.Columns), "column"), clip(names)))
	}
	for _, folder := range l.Folders {
		parts = append(parts, folder.Name+" from a folder's name")
	}
	for _, column := range slices.Sorted(maps.Keys(l.Dates)) {
		parts = append(parts, column+" as "+l.Dates[column])
	}
	if l.SkipLines > 0 {
		parts = append(parts, count(l.SkipLines, "line")+" skipped at the top")
	}
	if l.Trailer > 0 {
		parts = append(parts, "a trailer of "+count(l.Trailer, "line"))
	}
	if len(l.RejectColumns) > 0 {
		parts = append(parts, "a corrected rejects file")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

func (a *app) printFirstRejects(ctx context.Context, s *workspace, b *state.Batch) {
	rejects, err := s.Rejects(ctx, b.ID, firstRejects)
	if err != nil {
		a.notef("Could not read the rejects: %s", oneLine(err.Error()))
	}
	a.printRejects(rejects, b.Ledger.Rejected())
}

func (a *app) printRejects(rejects []codec.Reject, total int64) {
	if len(rejects) == 0 {
		return
	}
	if int64(len(rejects)) < total {
		a.printf("\nThe first %d of %s:", len(rejects), count(total, "reject"))
	} else {
		a.printf("\nRejects:")
	}
	rows := make([][]string, len(rejects))
	for i, r := range rejects {
		rows[i] = []string{inStep(r.Step, strings.TrimSpace(fmt.Sprintf("%s line %d", near(r.File), r.Line))), clip(r.Error)}
	}
	a.printTable("  ", rows)
}

func (a *app) printNext(ctx context.Context, b *state.Batch, d control.Diagnosis) {
	if d.Next != "" {
		a.printf("\nNext: %s", a.next(ctx, b, d))
	}
}

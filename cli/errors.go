package cli

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

var _ = subcommand(func(a *app) *cobra.Command {
	var all bool
	cmd := a.onBatch(&cobra.Command{
		Use:     "errors BATCH",
		GroupID: groupLook,
		Short:   "Show the errors of a batch, its records in doubt and its rejects",
		Example: "  slicelane errors invoices-k3j9\n  slicelane errors invoices-k3j9 --all",
	}, func(ctx context.Context, s *workspace, b *state.Batch) error { return a.showErrors(ctx, s, b, all) })
	cmd.Flags().BoolVar(&all, "all", false, "show every error instead of groups, and every record in doubt")
	return cmd
})

const (
	listedRejects = 20
	listedGroups  = 10
	listedDoubts  = 50
)

type errorsJSON struct {
	Batch string `json:"batch"`
	// Error says why the batch failed.
	Error        string                 `json:"error,omitempty"`
	Groups       []control.ErrorGroup   `json:"groups"`
	Attempts     []control.AttemptError `json:"attempts,omitempty"`
	Rejects      []codec.Reject         `json:"rejects"`
	RejectGroups []control.RejectGroup  `json:"reject_groups"`
	InDoubt      []control.Doubt        `json:"in_doubt"`
	Tokens       []state.Token          `json:"tokens,omitempty"`
}

func (a *app) showErrors(ctx context.Context, s *workspace, b *state.Batch, all bool) error {
	b, err := s.Current(ctx, b.ID)
	if err != nil {
		return err
	}
	report := errorsJSON{Batch: b.ID, Error: b.Summary().Error}
	if report.Error != "" && !a.asJSON {
		a.printf("Reason: %s\n", oneLine(report.Error))
	}
	var groups control.ErrorGroups
	for failure, err := range s.Errors(ctx, b.ID) {
		if err != nil {
			return err
		}
		groups.Add(failure)
		if all && a.asJSON {
			report.Attempts = append(report.Attempts, failure)
		} else if all {
			a.printError(fmt.Sprintf("slice %d, attempt %d, %s", failure.Slice, failure.Attempt, failure.At.Local().Format(time.DateTime)), failure)
		}
	}
	rejects, err := s.SearchRejects(ctx, b, control.RejectSearch{Limit: listedRejects})
	if err != nil {
		return err
	}
	report.Groups, report.Rejects, report.RejectGroups = append([]control.ErrorGroup{}, groups.List()...), rejects.Rejects, rejects.Groups
	report.InDoubt = []control.Doubt{}
	for doubt, err := range s.Doubts(ctx, b) {
		if err != nil {
			return err
		}
		report.InDoubt = append(report.InDoubt, doubt)
	}
	if report.Tokens, err = s.Files.Tokens(ctx, b, math.MaxInt); err != nil {
		return err
	}
	if a.asJSON {
		return a.printJSON(report)
	}
	if len(report.Groups) == 0 {
		a.printf("No attempt has failed.")
	}
	for i := 0; i < len(report.Groups) && !all; i++ {
		a.printGroup(report.Groups[i])
	}
	a.printDoubts(report.InDoubt, all)
	a.printTokens(b.Summary(), report.Tokens)
	if rejects.Matches > len(rejects.Rejects) {
		a.printRejectGroups(rejects.Groups)
	}
	a.printRejects(rejects.Rejects, int64(rejects.Matches))
	return nil
}

func (a *app) printDoubts(doubts []control.Doubt, all bool) {
	if len(doubts) == 0 {
		return
	}
	var rows [][]string
	for i, d := range doubts {
		if i == listedDoubts && !all {
			rows = append(rows, []string{"and " + comma(len(doubts)-i) + " more, which --all shows", "", ""})
			break
		}
		place := "record " + comma(d.Record)
		if d.Line > 0 {
			place = oneLine(fault.Line(d.File, d.Line))
		}
		rows = append(rows, []string{inStep(d.Step, place), d.ID, "now " + d.Outcome})
	}
	a.printf("\nIn doubt, as a call for each may have acted without reporting back:")
	a.printTable("  ", rows)
}

var fates = map[control.Fate]string{control.Recovered: "recovered", control.SetAside: "rejected", control.StillFailed: "still unprocessed"}

func (a *app) printRejectGroups(groups []control.RejectGroup) {
	var rows [][]string
	for _, group := range groups[:min(len(groups), listedGroups)] {
		rows = append(rows, []string{comma(group.Count), "such as " + clip(group.Reason)})
	}
	if more := len(groups) - len(rows); more > 0 {
		rows = append(rows, []string{"", "and " + count(more, "rarer reason")})
	}
	a.printf("\nRejects by reason:")
	a.printTable("  ", rows)
}

func (a *app) printGroup(group control.ErrorGroup) {
	numbers := make([]string, len(group.Slices))
	for i, n := range group.Slices {
		numbers[i] = fmt.Sprint(n)
	}
	where := "slice "
	if len(numbers) > 1 {
		where = "slices such as "
	}
	latest := group.Latest
	if !strings.HasSuffix(fault.FirstLine(latest.Error), group.Cause) { // it is deep in what a command has printed
		latest.Error = group.Cause + "\n\n" + latest.Error
	}
	title := count(group.Count, "attempt") + " of " + where + strings.Join(numbers, ", ")
	if group.Fate != "" {
		lines := oneLine(strings.Join(group.Lines, "; "))
		if group.Records > len(group.Lines) {
			lines += "; ..."
		}
		title += fmt.Sprintf(", for %s %s (%s)", comma(group.Records), fates[group.Fate], lines)
	}
	a.printError(title+", the latest "+ago(latest.At), latest)
}

// printError keeps an error's lines, as a stack trace needs, and indents them so that none can pose as ours.
func (a *app) printError(title string, failure control.AttemptError) {
	if failure.Step != "" {
		title = "Step " + failure.Step + ": " + title
	}
	a.printf("%s (%s):", title, failure.Result)
	for line := range strings.Lines(failure.Error) {
		a.printf("%s", strings.TrimRight("    "+oneLine(line), " "))
	}
}

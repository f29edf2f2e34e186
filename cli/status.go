package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

var _ = subcommand(func(a *app) *cobra.Command {
	return a.onBatch(&cobra.Command{
		Use:     "status BATCH",
		GroupID: groupLook,
		Short:   "Show what a batch is doing and, if it is not moving, why",
		Example: "  slicelane status invoices-k3j9\n  slicelane status invoices-k3j9 --stack billing --json",
	}, a.status)
})

func (a *app) status(ctx context.Context, s *workspace, b *state.Batch) error {
	d, err := s.Diagnose(ctx, b.ID)
	if err != nil {
		return err
	}
	s.CheckResults(ctx, b, &d)
	if a.asJSON {
		if d.Shown() == state.Stopped {
			d.Next = strings.Replace(a.next(ctx, b, d), "\n ", "", 1)
		}
		return a.printJSON(d)
	}
	a.printDiagnosis(d)
	versions := b.Versions
	if len(versions) == 0 { // a flow, or a batch of format 2
		versions = d.Code
	}
	if len(versions) > 0 {
		a.printf("\nRun by version %s.", oneLine(strings.Join(versions, ", then ")))
	}
	a.printSlices("Running", d.Running, func(open control.OpenSlice) string { return "for " + brief(time.Since(open.Started)) })
	a.printSlices("Backing off", d.BackingOff, func(open control.OpenSlice) string { return "next in " + brief(time.Until(open.Until)) })
	a.printNext(ctx, b, d)
	return nil
}

func (a *app) printSlices(title string, open []control.OpenSlice, when func(control.OpenSlice) string) {
	if len(open) == 0 {
		return
	}
	rows := make([][]string, len(open))
	for i, s := range open {
		attempt := fmt.Sprintf("attempt %d", s.Attempt)
		if s.Lane > 0 {
			attempt += fmt.Sprintf(" in lane %d", s.Lane)
		}
		rows[i] = []string{fmt.Sprintf("slice %d", s.Slice), attempt, when(s), clip(fault.Headline(s.LastError))}
	}
	a.printf("\n%s:", title)
	a.printTable("  ", rows)
}

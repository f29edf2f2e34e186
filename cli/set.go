package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/batch"
)

var _ = subcommand(func(a *app) *cobra.Command {
	var controls batch.Controls
	cmd := a.onBatch(&cobra.Command{
		Use:     "set BATCH [flags]",
		GroupID: groupSteer,
		Short:   "Change a batch's lanes, rate or limits while it runs",
		Example: "  slicelane set invoices-k3j9 --lanes 2\n  slicelane set invoices-k3j9 --rate 20 --attempts 5",
	}, func(ctx context.Context, s *site, b *batch.Batch) error { return a.set(ctx, s, b, controls) })
	addControlFlags(cmd.Flags(), &controls)
	return cmd
})

func (a *app) set(ctx context.Context, s *site, b *batch.Batch, controls batch.Controls) error {
	if controls == (batch.Controls{}) {
		return batch.Usagef("say what to change, as in: %s", a.line("set", b.ID, "--lanes", "2"))
	}
	b, err := s.Set(ctx, b.ID, controls)
	if err != nil {
		return err
	}
	a.noteLanes(controls, b.Settings.Controls)
	return a.steered(b, "Batch %s now has %s.", b.ID, describeControls(b.Settings.Controls))
}

package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/localbackend"
)

var _ = subcommand(func(a *app) *cobra.Command {
	return a.onBatch(&cobra.Command{
		Use:     "cancel BATCH",
		GroupID: groupSteer,
		Short:   "End a batch early, keeping what has committed for a retry",
		Example: "  slicelane cancel invoices-k3j9",
	}, a.cancel)
})

func (a *app) cancel(ctx context.Context, s *site, b *batch.Batch) error {
	b, err := s.Cancel(ctx, b.ID)
	if err == nil && s.local() {
		b, err = finishUnattended(ctx, s, b)
	}
	switch {
	case err != nil:
		return err
	case b.State.Ended():
		return a.steered(b, "Batch %s is cancelled, with %s. To go on with it: %s", b.ID, recordCounts(b.Summary()), a.line("retry", b.ID))
	}
	return a.steered(b, "Batch %s will end as cancelled once its running slices have.", b.ID)
}

// finishUnattended closes a local batch that starts no more slices, unless another process is there to do it.
func finishUnattended(ctx context.Context, s *site, b *batch.Batch) (*batch.Batch, error) {
	release, err := s.folder.Lock(b.ID)
	if errors.Is(err, localbackend.ErrLocked) {
		return b, nil
	} else if err != nil {
		return nil, err
	}
	defer release()
	if b.Settings.Output != "" {
		localbackend.RemoveStaleDrafts(b.Settings.Output)
	}
	return s.runner.Run(ctx, b, nil)
}

package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/localbackend"
)

type retryFlags struct {
	rejectFailed, wait bool
	controls           batch.Controls
}

var _ = subcommand(func(a *app) *cobra.Command {
	var flags retryFlags
	cmd := a.onBatch(&cobra.Command{
		Use:     "retry BATCH [flags]",
		GroupID: groupSteer,
		Short:   "Run the slices of a failed or cancelled batch that did not commit",
		Long: `Run the slices of a failed or cancelled batch that did not commit. A local batch
is run here and waited for, with the exit codes of run.`,
		Example: "  slicelane retry invoices-k3j9 --slice-timeout 10m\n  slicelane retry invoices-k3j9 --reject-failed",
	}, func(ctx context.Context, s *site, b *batch.Batch) error { return a.retry(ctx, s, b, flags) })
	cmd.Flags().BoolVar(&flags.rejectFailed, "reject-failed", false, "reject the records of slices that ran out of attempts, instead of running them")
	cmd.Flags().BoolVar(&flags.wait, "wait", false, "on a stack, wait for the outcome")
	addControlFlags(cmd.Flags(), &flags.controls)
	return cmd
})

func (a *app) retry(ctx context.Context, s *site, b *batch.Batch, flags retryFlags) (err error) {
	if s.local() {
		if err := a.checkRunnable(b); err != nil {
			return err
		}
		if b.State.Ended() { // its process may have died before closing it
			if _, err := finishUnattended(ctx, s, b); err != nil {
				return err
			}
		} else if s.unattended(b) {
			next, line := a.nextLine(ctx, b)
			return batch.Usagef("batch %s has not ended, so there is nothing to retry; %s: %s", b.ID, next, line)
		}
	}
	if b, err = s.Retry(ctx, b.ID, flags.rejectFailed, flags.controls); err != nil {
		return err
	}
	a.noteLanes(flags.controls, b.Settings.Controls)
	if !s.local() && !flags.wait {
		return a.steered(b, "Batch %s has begun round %d. To follow it: %s", b.ID, b.Round, a.line("status", b.ID))
	}
	a.notef("Retrying batch %s, in round %d.", b.ID, b.Round)
	if !s.local() {
		return a.await(ctx, s, b.ID, "")
	}
	release, err := lockSoon(s.folder, b.ID)
	if errors.Is(err, localbackend.ErrLocked) {
		return a.steered(b, "Another process is running it. To follow it: %s", a.line("status", b.ID))
	} else if err != nil {
		return err
	}
	defer release()
	return a.drive(ctx, s, b, "")
}

// lockSoon outwaits the process of the last round, which may still be printing its summary.
func lockSoon(folder *localbackend.Folder, id string) (release func(), err error) {
	for range 20 {
		if release, err = folder.Lock(id); !errors.Is(err, localbackend.ErrLocked) {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return release, err
}

package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/backend"
	localbackend "github.com/slicelane/slicelane/internal/backend/local"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
	execjob "github.com/slicelane/slicelane/internal/transport/exec"
)

var _ = subcommand(func(a *app) *cobra.Command {
	return a.onRequest(&cobra.Command{
		Use:     "run JOB [INPUT] [flags] [-- COMMAND...]",
		GroupID: groupStart,
		Short:   "Run a batch on this machine and wait for it",
		Long: `Run a batch on this machine and wait for it. JOB is a name, or a Python or
JavaScript file: FILE:NAME picks one of its jobs. INPUT is a file, a folder, a glob
in quotes, any of those as an s3:// URL, or - for standard input. The same line again
resumes the batch, and does no work once it has ended.

Exit codes: 0 succeeded, 1 failed or cancelled, 2 wrong usage, 3 finished with
rejects, 4 paused at a limit or for approval, 130 interrupted.`,
		Example: `  slicelane run convert orders.csv --out orders.jsonl --rejects bad.csv
  slicelane run invoices 'orders/*.csv' --lanes 4 --param tax=7.5
  slicelane run enrich.py people.csv --rate 50 --out scored.csv
  slicelane run exec orders.csv -- jq -c .total`,
	}, a.run)
})

func (a *app) run(ctx context.Context, req state.Request) error {
	if a.stackName != "" {
		return fault.Usagef("run works on this machine: for a stack, use submit --stack %s --wait", a.stackName)
	}
	if job := a.jobs.Find(req.Job); job != nil && job.NeedsCommand && len(req.Command) == 0 && !req.Staged {
		return execjob.Check(nil)
	}
	req.Input = a.orStdin(req)
	if err := a.checkLocal(ctx, req); err != nil {
		return err
	}
	copies, err := filepath.Abs(filepath.Join(a.stateDir, stdinDir))
	if err != nil {
		return err
	}
	if isStdin(req.Input) {
		if req.Input, err = a.takeStdin(ctx, req, copies); err != nil {
			return err
		}
	}
	s, err := a.openFor(ctx, req)
	if err != nil {
		return err
	}
	defer s.close()
	defer sweepStdin(ctx, s, copies, req.Input)
	if err := s.runner.Finalizer.Purge(ctx); err != nil && ctx.Err() == nil {
		a.notef("Could not remove expired batches: %s", oneLine(err.Error()))
	}
	if err := checkStdinKey(ctx, s, req); err != nil {
		return err
	}

	b, created, err := s.Start(ctx, req)
	if err != nil {
		return err
	}
	if len(req.Sum) > 0 && !slices.Equal(req.Sum, b.Settings.Sum) {
		a.notef("Batch %s began without this --sum, and keeps to the sums that it began with.", b.ID)
	}
	if b.Closed() {
		a.noteEnded(b, req)
		return a.conclude(ctx, s, b, filesOf(req))
	}
	if !created {
		if b, err = s.Current(ctx, b.ID); err != nil { // a process that was killed has not counted its last records
			return err
		}
	}
	release, err := s.folder.Lock(b.ID)
	if errors.Is(err, localbackend.ErrLocked) {
		return fault.Usagef("batch %s is being run by another process: %s shows how far it is", b.ID, a.command("status", b.ID))
	} else if err != nil {
		return err
	}
	defer release()
	if b, err = a.adopt(ctx, s, b, req, created); err != nil {
		return err
	}
	return a.drive(ctx, s, b, filesOf(req))
}

// takeStdin copies standard input into the state folder and checks the request
// against it. If that is refused, the copy and the folders made for it are removed.
func (a *app) takeStdin(ctx context.Context, req state.Request, dir string) (location string, err error) {
	made := missingFolders(dir)
	before, _ := filepath.Glob(filepath.Join(dir, "*", "stdin"))
	if req.Input, err = a.copyStdin(ctx, req.Input, dir); err == nil {
		if err = a.checkLocal(ctx, req); err != nil && !slices.Contains(before, filepath.FromSlash(backend.PathOf(req.Input))) {
			made = append([]string{req.Input, filepath.Dir(req.Input)}, made...)
		}
	}
	for i := 0; err != nil && i < len(made); i++ {
		_ = os.Remove(backend.PathOf(made[i]))
	}
	return req.Input, err
}

// adopt says which batch a line has come to, and gives one that it resumes the line's controls.
func (a *app) adopt(ctx context.Context, s *workspace, b *state.Batch, req state.Request, created bool) (_ *state.Batch, err error) {
	if b, err = a.takeEditedLimits(ctx, s, b, true); err != nil {
		return nil, err
	}
	req = control.Unpassed(b, req)
	if changed := !req.Over(b.Settings, req.Off).Controls.Equal(b.Settings.Controls); changed && !b.Decided() && !b.Stopping() {
		if b, err = s.Set(ctx, b.ID, req.Controls, req.LiveOff()...); err != nil {
			return nil, err
		}
	}
	if b, err = s.ResumeWithin(ctx, b, req); err != nil {
		return nil, err
	}
	if records := b.Summary().Records; created || records.Read == 0 {
		a.notef("Starting batch %s.%s", b.ID, foreseeReuse(ctx, s, b))
	} else {
		a.notef("Resuming batch %s, with %s handled.", b.ID, handledSoFar(b))
	}
	if req.SliceSize != 0 && req.SliceSize != b.Settings.SliceSize || req.Lot != 0 && req.Lot != b.Settings.Lot {
		a.notef("It keeps the --slice-size %d and --lot %s that it began with.", b.Settings.SliceSize, b.Settings.Lot)
	}
	a.noteLanes(req.Controls, b)
	return b, nil
}

// takeEditedLimits lets a rate or a budget that was changed in the job's code hold for a local batch that goes on.
// On a stack, the job that counts is the one that is deployed.
func (a *app) takeEditedLimits(ctx context.Context, s *workspace, b *state.Batch, mayLoosen bool) (*state.Batch, error) {
	if !s.local() || b.Decided() {
		return b, nil
	}
	jobs, err := a.jobsOf(ctx, b)
	if err != nil {
		return b, err
	}
	b, taken, err := s.TakeEditedLimits(ctx, b, jobs, mayLoosen)
	if taken != nil {
		a.notef("The batch takes up %s.", strings.Join(taken, " and "))
	}
	return b, err
}

func (a *app) noteLanes(asked state.Controls, b *state.Batch) {
	switch got := b.Settings.Controls; {
	case b.IsFlow():
	case asked.Rate > 0 && asked.Lanes == 0 && b.Throttle.Auto:
		a.notef("The rate of %v a second is shared out among %s, with as many calls at once as it takes; --lanes and --concurrency bound those.", got.Rate, count(got.Lanes, "lane"))
	case asked.Rate > 0 && asked.Lanes == 0:
		a.notef("The rate of %v a second is shared out among %s; --lanes picks another number.", got.Rate, count(got.Lanes, "lane"))
	case b.Settings.Ordered() && asked.Lanes+asked.Concurrency > 0:
		a.notef("With --serial records, one record runs at a time.")
	case got.Rate > 0 && asked.Lanes > got.Lanes:
		a.notef("The rate is shared out among %s, as the stack has no more.", count(got.Lanes, "lane"))
	}
}

func (a *app) noteEnded(b *state.Batch, req state.Request) {
	if b.Settings.Key != "" && isRemote(b.Settings.Input) {
		a.notef("The batch is known by its --key, whatever its input holds now.")
	}
	switch {
	case b.State.Complete() && filesOf(req).lacksOutput(b):
		a.notef("Batch %s has done these records, so its results are written with no call. Add --again to run every record anew.", b.ID)
	case b.State.Complete() && b.Settings.Once:
		a.notef("This batch has already ended, so nothing was run. --again would start another, which skips what is done.")
	case b.State.Complete():
		a.notef("This batch has already ended, so nothing was run. Add --again to run every record anew.")
	default:
		a.notef("This batch has already ended, so nothing was run. %s goes on with it, and --again starts anew.", a.command("retry", b.ID))
	}
}

// drive runs a local batch whose lock the caller holds, and reports how that ended.
func (a *app) drive(ctx context.Context, s *workspace, b *state.Batch, wanted files) error {
	if err := s.Machine.CanRun(b); err != nil {
		return err
	}
	if changes := changedEnvironment(s, b); len(changes) > 0 {
		a.notef("Warning: this is not where the batch last ran, so its remaining records may come out differently: %s.", oneLine(strings.Join(changes, "; ")))
	}
	if b.HasReleased() {
		b = s.Machine.Recount(ctx, b)
	}
	if note := control.DoubtNote(b); note != "" {
		a.notef("Warning: %s.", a.advice(note))
	}
	switch {
	case b.State == state.Paused && !b.Limited():
		a.notef("It is paused, and waits for: %s", a.command("resume", b.ID))
	case b.State == state.Staging:
		a.notef("It is open for additions, and waits for: %s", a.command("stage", jobWord(b), "--key", b.Settings.Key, "--seal"))
	}
	b, err := a.runInTurn(ctx, s, b)
	if fault.Is[notCarriedError](err) {
		return err
	}
	if err == nil {
		return a.conclude(context.WithoutCancel(ctx), s, b, wanted)
	}
	code, how := exitInterrupted, "Interrupted"
	if !errors.Is(err, context.Canceled) {
		code, how = exitFailed, "Stopped"
		a.notef("slicelane: %s", oneLine(err.Error()))
	}
	which, line := "the same line again, or", a.runCommand(b)
	switch {
	case !slices.Contains(os.Args, "run") || !lineFinds(ctx, b):
		which, line = "this line", a.command("resume", b.ID, "--wait")
	case slices.Contains(os.Args, "--again"): // which would start another batch, should this one have ended by then
		which = "it without --again"
	}
	a.notef("%s with %s handled. To resume, run %s:\n  %s", how, handledSoFar(b), which, line)
	if a.asJSON {
		if err := a.printJSON(b.Status()); err != nil {
			return err
		}
	}
	return exitError{code}
}

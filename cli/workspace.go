package cli

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/backend/aws/stack"
	localbackend "github.com/slicelane/slicelane/internal/backend/local"
	"github.com/slicelane/slicelane/internal/engine"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/engine/runner"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
)

// workspace is where batches live: a state folder or a stack.
type workspace struct {
	*control.Control
	// Either folder and runner are set, or stack is.
	folder *localbackend.Folder
	runner *runner.Runner
	stack  *stack.Stack
	// release, if set, gives up what openFor holds.
	release func()
}

func (s *workspace) local() bool { return s.folder != nil }

func (s *workspace) close() {
	if s.release != nil {
		s.release()
	}
	if s.local() {
		_ = s.folder.Close() // every write has been committed
	}
}

// noState reports that there are no local batches, so that looking makes no state folder.
func (a *app) noState() bool { return a.stackName == "" && !localbackend.Exists(a.stateDir) }

// open opens the backend that the global flags name. It makes a state folder that is missing.
func (a *app) open(ctx context.Context) (*workspace, error) {
	if a.stackName != "" {
		remote, err := stack.Open(ctx, a.stackName)
		if err != nil {
			return nil, err
		}
		remote.Control().Files.Objects = anywhere{} // export writes to this machine too
		return &workspace{Control: remote.Control(), stack: remote}, nil
	}
	dir, err := filepath.Abs(a.stateDir)
	if err != nil {
		return nil, err
	}
	folder, err := localbackend.Open(dir)
	if err != nil {
		return nil, err
	}
	r := a.newRunner(folder, a.jobs)
	r.Machine, r.Operator = &machine{app: a, ctx: ctx, folder: folder, finalizer: r.Finalizer}, func(context.Context) string { return host.User() }
	return &workspace{Control: r.Control, folder: folder, runner: r}, nil
}

// runBatch works on a local batch whose lock the caller holds.
func (a *app) runBatch(ctx context.Context, s *workspace, b *state.Batch, progress func(*state.Batch)) (*state.Batch, error) {
	jobs, err := a.jobsOf(ctx, b)
	if err != nil {
		return b, err
	}
	defer func() { a.noteUndone(a.closeJobs()) }()
	release, err := a.holdResults(ctx, &b.Settings)
	if err != nil {
		return b, err
	}
	defer release()
	a.keepSecretsOf(b)
	if b, err = a.takeEditedLimits(ctx, s, b, false); err != nil {
		return b, err
	}
	if err := noteEnvironment(ctx, s, b); err != nil {
		return b, err
	}
	if b.Settings.Handler != "" {
		s.runner = a.newRunner(s.folder, jobs)
	}
	return s.runner.Run(ctx, b, progress)
}

// newRunner returns an engine for one batch at a time.
func (a *app) newRunner(folder *localbackend.Folder, jobs handler.Jobs) *runner.Runner {
	return runner.New(engine.Config{
		Table: folder.Table, Objects: anywhere{}, Jobs: jobs,
		Logs: &folder.Logs, Scratch: folder.Scratch(), Compacted: folder.Compacted(), Results: folder.Results(),
		Owner: folder.Owner, Gone: folder.Gone, Code: host.Version(),
		Log: slog.New(quietEngine{Handler: a.logHandler()}),
	})
}

// onBatch makes a subcommand whose one argument names a batch, by its ID or the start of it.
func (a *app) onBatch(cmd *cobra.Command, do func(context.Context, *workspace, *state.Batch) error) *cobra.Command {
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fault.Usagef("name one batch, as %s shows them", a.command("list"))
		}
		return nil
	}
	cmd.ValidArgsFunction = a.completeBatch
	var why string
	if cmd.GroupID == groupSteer {
		cmd.Flags().StringVar(&why, "why", "", "keep this `reason` in the history of the batch")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if a.noState() {
			return fault.Usagef("there is no batch %q, as none has run in %s: name another folder with --state, or a stack with --stack", args[0], a.stateDir)
		}
		s, err := a.open(cmd.Context())
		if err != nil {
			return err
		}
		defer s.close()
		b, err := s.Batch(cmd.Context(), args[0])
		if errors.Is(err, control.ErrMissing) && s.local() {
			err = fault.Usagef("%w; for one on a stack, add --stack", err)
		}
		if err != nil {
			return err
		}
		return do(control.WithReason(cmd.Context(), why), s, b)
	}
	return cmd
}

// completeBatch offers local batches only: a key press should not call AWS.
func (a *app) completeBatch(cmd *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 && a.stackName == "" {
		all, _ := a.list(cmd.Context())
		for _, status := range all {
			ids = append(ids, cobra.CompletionWithDesc(status.Batch, status.State))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// steered reports what a control has done.
func (a *app) steered(b *state.Batch, format string, args ...any) error {
	if a.asJSON {
		a.notef(format, args...)
		return a.printJSON(b.Status())
	}
	a.printf(format, args...)
	return nil
}

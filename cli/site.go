package cli

import (
	"context"
	"log/slog"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/awsbackend/stack"
	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/engine"
	"github.com/slicelane/slicelane/internal/localbackend"
	"github.com/slicelane/slicelane/internal/runner"
)

// site is where batches live: a state folder or a stack.
type site struct {
	*engine.Engine
	// Either folder and runner are set, or stack is.
	folder *localbackend.Folder
	runner *runner.Runner
	stack  *stack.Stack
}

func (s *site) local() bool { return s.folder != nil }

func (s *site) close() {
	if s.local() {
		_ = s.folder.Close() // every write has been committed
	}
}

// unattended reports a local batch that has work left and no process to do it.
func (s *site) unattended(b *batch.Batch) bool {
	return s.local() && !b.Closed() && !s.folder.Locked(b.ID)
}

// recount counts what a killed process committed after its last survey. If it cannot, the older counts do.
func (s *site) recount(ctx context.Context, id string) {
	if !s.local() {
		return
	}
	if b, err := s.Batch(ctx, id); err == nil && s.unattended(b) {
		_, _ = s.Recount(ctx, b)
	}
}

// noState reports that there are no local batches, so that looking makes no state folder.
func (a *app) noState() bool { return a.stackName == "" && !localbackend.Exists(a.stateDir) }

// open opens the site that the global flags name. It makes a state folder that is missing.
func (a *app) open(ctx context.Context) (*site, error) {
	if a.stackName != "" {
		remote, err := stack.Open(ctx, a.stackName)
		if err != nil {
			return nil, err
		}
		return &site{Engine: remote.Engine(), stack: remote}, nil
	}
	dir, err := filepath.Abs(a.stateDir)
	if err != nil {
		return nil, err
	}
	folder, err := localbackend.Open(dir)
	if err != nil {
		return nil, err
	}
	r := runner.New(engine.Config{
		Table: folder.Table, Objects: localbackend.Objects{}, Jobs: a.jobs,
		Scratch: folder.Scratch(), Results: folder.Results(),
		Owner: folder.Owner, Gone: folder.Gone,
		Log: slog.New(quietEngine{Handler: a.logHandler()}),
	})
	return &site{Engine: r.Engine, folder: folder, runner: r}, nil
}

// onBatch makes a subcommand whose one argument names a batch, by its ID or the start of it.
func (a *app) onBatch(cmd *cobra.Command, do func(context.Context, *site, *batch.Batch) error) *cobra.Command {
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return batch.Usagef("name one batch, as %s shows them", a.line("list"))
		}
		return nil
	}
	cmd.ValidArgsFunction = a.completeBatch
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if a.noState() {
			return batch.Usagef("there is no batch %q, as none has run in %s: name another folder with --state, or a stack with --stack", args[0], a.stateDir)
		}
		s, err := a.open(cmd.Context())
		if err != nil {
			return err
		}
		defer s.close()
		b, err := s.Batch(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return do(cmd.Context(), s, b)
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
func (a *app) steered(b *batch.Batch, format string, args ...any) error {
	if a.asJSON {
		a.notef(format, args...)
		return a.printJSON(b.Status())
	}
	a.printf(format, args...)
	return nil
}

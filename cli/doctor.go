package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/backend/aws/stack"
	localbackend "github.com/slicelane/slicelane/internal/backend/local"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/state"
)

var _ = subcommand(func(a *app) *cobra.Command {
	var prove bool
	cmd := &cobra.Command{
		Use:     "doctor",
		GroupID: groupLook,
		Short:   "Look for what stalls batches, in a stack or a state folder",
		Long: `Look for what stalls batches, in a stack or a state folder. It changes nothing,
and exits 1 if a check fails.

With --prove, each of a stack's functions also tries its permissions and starts its
jobs' processes, and a few records go through the stack. No handler of yours is called.`,
		Example: "  slicelane doctor --stack billing\n  slicelane doctor --stack billing --prove",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context(), prove) },
	}
	cmd.Flags().BoolVar(&prove, "prove", false, "also try the stack's permissions, pools and a small batch")
	return cmd
})

func (a *app) doctor(ctx context.Context, prove bool) error {
	if prove && a.stackName == "" {
		return fault.Usagef("--prove tries a deployed stack: name it with --stack")
	}
	findings, err := a.examine(ctx, prove)
	if len(findings) == 0 && err != nil { // an interrupted proof still says what it has found
		return err
	}
	if a.asJSON {
		err = cmp.Or(err, a.printJSON(findings))
	} else {
		a.printFindings(findings)
	}
	if err == nil && slices.ContainsFunc(findings, func(f stack.Finding) bool { return !f.OK }) {
		return exitError{exitFailed}
	}
	return err
}

func (a *app) printFindings(findings []stack.Finding) {
	var rows [][]string
	for _, f := range findings {
		if f.OK {
			rows = append(rows, []string{"ok", f.Check, f.Detail})
		} else {
			rows = append(rows, []string{"PROBLEM", f.Check, f.Detail}, []string{"", "", "fix: " + f.Fix})
		}
	}
	a.printTable("", rows)
}

func (a *app) examine(ctx context.Context, prove bool) ([]stack.Finding, error) {
	if a.noState() {
		return []stack.Finding{{Check: "state", OK: true, Detail: "no batch has run in " + a.stateDir}}, nil
	}
	if a.stackName != "" {
		s, err := a.open(ctx)
		if err != nil {
			return nil, err
		}
		defer s.close()
		if prove {
			return s.stack.Prove(ctx)
		}
		return s.stack.Doctor(ctx)
	}
	findings, err := a.examineState(ctx)
	if err != nil && ctx.Err() == nil {
		return []stack.Finding{a.stateProblem(err)}, nil
	}
	return findings, err
}

// stateProblem turns whatever kept the state from being read into a finding.
func (a *app) stateProblem(err error) stack.Finding {
	file := localbackend.TablePath(a.stateDir)
	setAside := "stop what runs there, set the file aside, and run unfinished batches again from their start: " + phrase.ShellLine("mv", file, file+".damaged")
	f := stack.Finding{Check: "state", Detail: oneLine(err.Error()), Fix: setAside}
	state, _ := errors.AsType[*localbackend.StateError](err)
	switch {
	case errors.Is(err, fault.ErrNewerFormat):
		f.Fix = "upgrade slicelane, or name another folder with --state"
	case state != nil && state.Damaged:
		f.Detail = oneLine(file + " is damaged: " + state.Err.Error())
	case state != nil && state.Advice != "":
		f.Detail, f.Fix = oneLine(file+" cannot be used: "+state.Err.Error()), state.Advice
	case state == nil && !errors.Is(err, errUnreadableBatch):
		f.Fix = "make " + a.stateDir + " a folder that you can write to, or name another with --state"
	}
	return f
}

var errUnreadableBatch = errors.New("a batch cannot be read")

func (a *app) examineState(ctx context.Context) ([]stack.Finding, error) {
	dir, err := filepath.Abs(a.stateDir)
	if err != nil {
		return nil, err
	}
	// The check comes first, because opening the site may write to the file.
	if err := localbackend.Check(ctx, dir); err != nil {
		return nil, err
	}
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	all, err := s.List(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreadableBatch, err)
	}
	findings := []stack.Finding{{Check: "state", OK: true, Detail: a.stateDir + " can be read; its batches number " + comma(len(all))}}
	for _, status := range all {
		b, err := s.Batch(ctx, status.Batch)
		if fault.Is[*fault.UsageError](err) || errors.Is(err, fault.ErrNotFound) {
			continue // it has expired since it was listed
		} else if err != nil {
			return nil, fmt.Errorf("%w: %w", errUnreadableBatch, err)
		}
		if s.Unattended(b) && b.State != state.Staging && !b.Limited() {
			findings = append(findings, stack.Finding{Check: b.ID, Detail: "it has not ended, and no process is running it", Fix: oneLine(a.nextFor(ctx, s, b))})
		}
	}
	return findings, nil
}

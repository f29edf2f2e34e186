package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/awsbackend/stack"
	"github.com/slicelane/slicelane/internal/batch"
)

var _ = subcommand(func(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		GroupID: groupLook,
		Short:   "Look for what stalls batches, in a stack or a state folder",
		Long:    "Look for what stalls batches, in a stack or a state folder. It changes nothing,\nand exits 1 if a check fails.",
		Example: "  slicelane doctor --stack billing",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context()) },
	}
})

func (a *app) doctor(ctx context.Context) error {
	findings, err := a.examine(ctx)
	if err != nil {
		return err
	}
	if a.asJSON {
		err = a.printJSON(findings)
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

func (a *app) examine(ctx context.Context) ([]stack.Finding, error) {
	if a.noState() {
		return []stack.Finding{{Check: "state", OK: true, Detail: "no batch has run in " + a.stateDir}}, nil
	}
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if !s.local() {
		return s.stack.Doctor(ctx)
	}
	all, err := s.List(ctx)
	if err != nil {
		return nil, err
	}
	findings := []stack.Finding{{Check: "state", OK: true, Detail: a.stateDir + " can be read; its batches number " + comma(len(all))}}
	for _, status := range all {
		b, err := s.Batch(ctx, status.Batch)
		if err != nil {
			return nil, err
		}
		if s.unattended(b) && b.State != batch.Staging {
			next, line := a.nextLine(ctx, b)
			findings = append(findings, stack.Finding{Check: b.ID, Detail: "it has not ended, and no process is running it", Fix: next + ": " + line})
		}
	}
	return findings, nil
}

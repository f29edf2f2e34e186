package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/batch"
)

var _ = subcommand(func(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		GroupID: groupLook,
		Short:   "List the batches, newest first",
		Example: "  slicelane list\n  slicelane list --stack billing --json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.printList(cmd.Context()) },
	}
})

func (a *app) list(ctx context.Context) ([]batch.Status, error) {
	if a.noState() {
		return []batch.Status{}, nil
	}
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	all, err := s.List(ctx)
	if err != nil || !s.local() {
		return all, err
	}
	for _, b := range all {
		if !batch.State(b.State).Ended() {
			s.recount(ctx, b.Batch)
		}
	}
	return s.List(ctx)
}

func (a *app) printList(ctx context.Context) error {
	all, err := a.list(ctx)
	switch {
	case err != nil:
		return err
	case a.asJSON:
		return a.printJSON(all)
	case len(all) == 0:
		a.notef("There are no batches yet.")
		return nil
	}
	rows := [][]string{{"BATCH", "STATE", "READ", "DONE", "REJECTED", "STARTED", "INPUT"}}
	for _, b := range all {
		input := inputName(b.Input)
		if input == "" && b.Key != "" {
			input = "key " + b.Key
		}
		rows = append(rows, []string{
			b.Batch, b.State, comma(b.Records.Read), comma(b.Records.Done), comma(b.Records.Rejected),
			b.Started.Local().Format(time.DateTime), input,
		})
	}
	a.printTable("", rows)
	return nil
}

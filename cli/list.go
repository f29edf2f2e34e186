package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/state"
)

var _ = subcommand(func(a *app) *cobra.Command {
	var job, outcome, since string
	cmd := &cobra.Command{
		Use:     "list [flags]",
		GroupID: groupLook,
		Short:   "List the batches, newest first",
		Example: "  slicelane list --job invoices --outcome failed,partial --since 7d\n  slicelane list --stack billing --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter, err := control.ParseFilter(job, outcome, since, time.Now())
			if err != nil {
				return err
			}
			return a.printList(cmd.Context(), filter)
		},
	}
	cmd.Flags().StringVar(&job, "job", "", "only the batches of the job with this `name`")
	cmd.Flags().StringVar(&outcome, "outcome", "", "only those with these `outcomes`: "+strings.Join(control.Outcomes, ", "))
	cmd.Flags().StringVar(&since, "since", "", "only those that started since this `time`: an age such as 7d, or a date")
	return cmd
})

func (a *app) list(ctx context.Context) ([]state.Status, error) {
	if a.noState() {
		return []state.Status{}, nil
	}
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	return s.Overview(ctx)
}

func (a *app) printList(ctx context.Context, filter control.Filter) error {
	all, err := a.list(ctx)
	total := len(all)
	all = slices.DeleteFunc(all, func(s state.Status) bool { return !filter.Picks(&s) })
	switch {
	case err != nil:
		return err
	case a.asJSON:
		return a.printJSON(all)
	case total == 0:
		a.notef("There are no batches yet.")
		return nil
	case len(all) == 0:
		a.notef("No batch matches. Without the filter there are %s.", comma(total))
		return nil
	}
	rows := [][]string{{"BATCH", "STATE", "READ", "DONE", "SKIPPED", "REJECTED", "STARTED", "INPUT"}}
	for _, b := range all {
		input := inputName(b.Input)
		if input == "" && b.Key != "" {
			input = "key " + b.Key
		}
		records := b.Records
		if n := len(b.Steps); n > 0 { // a flow reads its input in the first step, and is done with a record in the last
			records.Read, records.Done, records.Skipped = b.Steps[0].Records.Read, b.Steps[n-1].Records.Done, b.Steps[n-1].Records.Skipped
		}
		read := comma(records.Read)
		if b.Staged != nil {
			read = comma(b.Staged.Records) + " staged"
		}
		rows = append(rows, []string{
			b.Batch, b.Shown(), read, comma(records.Done - records.Skipped), comma(records.Skipped), comma(records.Rejected),
			b.Started.Local().Format(time.DateTime), input,
		})
	}
	a.printTable("", rows)
	return nil
}

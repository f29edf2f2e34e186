package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

var _ = subcommand(func(a *app) *cobra.Command {
	var q control.Question
	cmd := a.onBatch(&cobra.Command{
		Use:     "trace (BATCH --line N | BATCH --id VALUE | JOB --id VALUE)",
		GroupID: groupLook,
		Short:   "Show what has become of one record",
		Long: `Show what has become of one record: its outcome, its attempts and their errors, and
the batch that did it. VALUE is what the record has in the columns of the batch's
--id, with commas between, or a whole ID. With a job's name it looks in all of that
job's batches. It exits 1 if there is no such record.`,
		Example: "  slicelane trace payments --id TX-20417\n  slicelane trace invoices-k3j9 --line 1207 --file north.csv",
	}, func(ctx context.Context, s *workspace, b *state.Batch) error { return a.trace(ctx, s, b, q) })
	inBatch := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if isJob, err := a.traceJob(cmd.Context(), args[0], q); isJob || err != nil {
			return err
		}
		return inBatch(cmd, args)
	}
	cmd.Flags().Int64Var(&q.Line, "line", 0, "the record that is on line `N`")
	cmd.Flags().StringVar(&q.File, "file", "", "with --line, the `name` of its file within the input's folder")
	cmd.Flags().StringVar(&q.ID, "id", "", "the record with this `value` in its --id columns, or with this ID")
	return cmd
})

func (a *app) trace(ctx context.Context, s *workspace, b *state.Batch, q control.Question) error {
	found, err := s.Trace(ctx, b, q)
	switch {
	case err != nil:
		return err
	case len(found) == 0 && q.ID != "":
		return fmt.Errorf("batch %s has read no record with the ID %q", b.ID, q.ID)
	case len(found) == 0:
		return fmt.Errorf("batch %s has read no record on line %d", b.ID, q.Line)
	case a.asJSON:
		return a.printJSON(struct {
			Batch   string          `json:"batch"`
			Records []control.Trace `json:"records"`
		}{b.ID, found})
	}
	for i, one := range found {
		if i > 0 {
			a.printf("")
		}
		a.printTrace(b.ID, one)
	}
	return nil
}

// traceJob tells a record's story over a job's batches, and reports whether name is that of a job which has any.
func (a *app) traceJob(ctx context.Context, name string, q control.Question) (isJob bool, _ error) {
	if q.ID == "" || q.Line != 0 || q.File != "" || a.noState() {
		return false, nil
	}
	s, err := a.open(ctx)
	if err != nil {
		return false, err
	}
	defer s.close()
	story, batches, err := s.TraceJob(ctx, name, q.ID)
	switch {
	case err != nil || batches == 0:
		return false, err
	case len(story) == 0:
		return true, fmt.Errorf("job %s has read no record with the ID %q, in any batch that is still kept", name, q.ID)
	case a.asJSON:
		latest := story[len(story)-1]
		return true, a.printJSON(map[string]any{"batch": latest.Batch, "records": latest.Records, "batches": story})
	}
	for i, chapter := range story {
		if i > 0 {
			a.printf("")
		}
		for _, one := range chapter.Records {
			if batches > 1 {
				one.File = cmp.Or(one.File, inputName(chapter.Input))
			}
			a.printTrace(chapter.Batch, one)
		}
	}
	return true, nil
}

func (a *app) printTrace(batch string, t control.Trace) {
	place := "The record"
	if t.Line > 0 {
		place = strings.TrimSuffix(fmt.Sprintf("Line %d of %s", t.Line, oneLine(t.File)), " of ")
	}
	switch {
	case t.Outcome == control.Absent:
		a.printf("The record is not in batch %s.", batch)
	case t.Step != "":
		a.printf("In step %s, %s is %s.", t.Step, describeTraced(t), t.Outcome)
	default:
		a.printf("%s is %s in batch %s.", place, t.Outcome, batch)
	}
	if t.Reused {
		a.printf("It has the result of an equal record, and was not called.")
	} else if t.DoneBy != "" && t.DoneBy != batch && (t.Step == "" || t.Outcome != control.Done) {
		a.printf("The job has done it in another batch.")
	}
	if t.InDoubt {
		a.printf("It is in doubt: a call for it may have acted without reporting back.")
	}
	if t.Outcome == control.Skipped && t.DoneBy == "" {
		t.Reason = "the job found that it needs no work"
	}
	var rows [][]string
	for _, row := range [][]string{{"ID", t.ID}, {"Done by", t.DoneBy}, {"Code", t.Code}, {"Reason", t.Reason}, {"Text", clip(t.Raw)}} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	for _, column := range slices.Sorted(maps.Keys(t.Amounts)) {
		rows = append(rows, []string{"Amount", column + " = " + t.Amounts[column]})
	}
	for _, output := range t.Outputs {
		rows = append(rows, []string{"Output", clip(output)})
	}
	if note := pairings[t.Paired]; note != "" {
		rows = append(rows, []string{"", note})
	}
	if !t.At.IsZero() {
		rows = append(rows, []string{"When", t.At.Local().Format(time.DateTime)})
	}
	if t.Calls > 0 {
		rows = append(rows, []string{"Attempts", strconv.Itoa(t.Calls)})
	}
	for _, failure := range t.Errors {
		rows = append(rows, []string{"Error", failure.At.Local().Format(time.DateTime) + "  " + fault.Headline(failure.Error)})
	}
	a.printTable("  ", rows)
}

var pairings = map[string]string{
	control.ByPosition: "(matched by its position, as the job took several records in one call)",
	control.ByCall:     "(of all the records in its call)",
}

func describeTraced(t control.Trace) string {
	if t.Line == 0 {
		return "what has come of it"
	}
	return fmt.Sprintf("record %d, from %s,", t.Record, oneLine(fault.Line(t.File, t.Line)))
}

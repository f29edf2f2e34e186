package source

import (
	"context"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/state"
)

// CheckNoTotals refuses a table that has a row of totals or a second table, which the job would act on as on any record.
func CheckNoTotals(ctx context.Context, objects backend.Objects, job *handler.Job, s *state.Settings, input backend.Object) error {
	vouched := s.Expects() || job.Verify != nil
	if vouched || s.Keys || input.Location == "" {
		return nil
	}
	file, totals := newReading(objects, job, s, defaultSizes).firstTotals(ctx, input)
	otherwise := "give --trailer none"
	if totals.Lines > 0 || s.Trailer > 0 {
		otherwise = "vouch for the file with --expect-count or --expect-sum"
	}
	switch {
	case totals.Header != "":
		return fault.Usagef("%s has %.80q among its records, which seems to head a second table, and the job would read that by the first one's columns: "+
			"give each table a file of its own, or if these are all records, %s", file.Location, totals.Header, otherwise)
	case totals.Among != "":
		return fault.Usagef("%s has %.80q among its records, and the job would take it for one: remove all rows of totals from the file, or if that is a record, %s",
			file.Location, totals.Among, otherwise)
	case totals.Lines == 0:
		return nil
	}
	under := ""
	if totals.Lines > 1 {
		under = " and " + phrase.Plural(totals.Lines-1, "more line")
	}
	return fault.Usagef("%s ends in %.80q%s, which the job would take for a record: give --trailer %d if that is a row of totals, or --trailer none if it is a record",
		file.Location, totals.Row, under, totals.Lines)
}

package slicer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/engine/approval"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// Under --approve-over, the last stretch is saved without being released. The slicer then reviews the
// slices, and either waives the approval or asks for it. It comes to that last stretch again once there is either.

const (
	// shownSkips bounds the records that a review describes.
	shownSkips = 10
	// recallTimeout bounds a question to the job's own database.
	recallTimeout = 30 * time.Second
)

// holdBack keeps a last stretch from being released without an approval, and reports whether it has.
func (r *run) holdBack(ctx context.Context, s *state.Stretch) (bool, error) {
	if !s.Sealed {
		return false, nil
	}
	job, err := r.Jobs.Named(r.batch.Job)
	if err != nil {
		return false, err
	}
	holds, err := approval.Holds(ctx, r.Files, r.batch, s.Written.Records, approval.Limits(job, r.batch))
	if err != nil || holds {
		return false, err
	}
	s.Sealed, s.Lots = false, state.Mark{}
	return true, nil
}

// review returns nil if the approval is waived, or if the invocation nears its end.
func (r *run) review(ctx context.Context) error {
	job, err := r.Jobs.Named(r.batch.Job)
	if err != nil {
		return err
	}
	limits := approval.Limits(job, r.batch)
	if gross := r.cutter.Gross(); state.Excess(gross, limits) == "" { // whatever is skipped, so nothing need be looked up
		return approval.Waive(ctx, r.Files, r.batch, gross)
	}
	v := &reviewer{run: r, job: job, Review: r.batch.Review}
	if v.Next == 0 || !maps.Equal(v.Over, limits) {
		v.Review = state.Review{Over: limits, Checks: checksOf(job, r.batch)}
	}
	if err := v.readSlices(ctx); err != nil || v.Next < r.batch.Slicer.Written.Slices {
		return err
	}
	if v.Excess() == "" {
		return approval.Waive(ctx, r.Files, r.batch, v.Due.Plus(v.Unfit))
	}
	if err := v.store(ctx, state.AskForApproval); err != nil {
		return err
	}
	r.Host.Wake(ctx, r.batch, backend.KindReconcile)
	return fault.ErrSuperseded
}

// checksOf describes those that a batch has passed once its input is cut.
func checksOf(job *handler.Job, b *state.Batch) (checks []string) {
	s := &b.Settings
	if s.ExpectCount != nil {
		checks = append(checks, fmt.Sprintf("it has %s, as expected", phrase.Plural(*s.ExpectCount, "record")))
	}
	for _, column := range slices.Sorted(maps.Keys(s.ExpectSum)) {
		checks = append(checks, fmt.Sprintf("%s adds up to %s, as expected", column, s.ExpectSum[column]))
	}
	if job.Verify != nil && (s.Staged || s.Input != "" && !s.Keys) {
		checks = append(checks, "the job's Verify has accepted it")
	}
	if s.MaxRejects.AllowsNone() {
		checks = append(checks, "every record fits the job")
	}
	return checks
}

type reviewer struct {
	*run
	state.Review
	job *handler.Job
}

func (v *reviewer) store(ctx context.Context, rule func(*state.Batch, state.Review, state.Now) error) error {
	return v.update(ctx, func(b *state.Batch) error { return rule(b, v.Review, v.Host.Now()) })
}

func (v *reviewer) readSlices(ctx context.Context) error {
	saved := v.Host.Clock()
	for s, err := range v.Store.Written(ctx, v.batch.Instance, v.Next, v.batch.Slicer.Written.Slices) {
		if err == nil {
			err = v.readSlice(ctx, s)
		}
		if err != nil {
			return err
		}
		v.Next++
		leaves := v.handOver()
		if !leaves && v.Host.Clock().Sub(saved) < stretchTime {
			continue
		}
		if err := v.store(ctx, state.SaveReview); err != nil || leaves {
			return err
		}
		saved = v.Host.Clock()
	}
	return nil
}

func (v *reviewer) readSlice(ctx context.Context, s *state.Slice) error {
	b := v.batch
	records, err := source.Load(ctx, v.Files.Objects, b, v.Files.ScratchOf(b.Instance), s.Cut)
	if err != nil {
		return err
	}
	identities := ids.Of(b, records, v.job.Takes)
	done, err := v.recall(ctx, identities)
	if err != nil {
		return err
	}
	limited := b.Settings
	limited.ApproveOver = v.Over
	caller, err := v.job.Transport.Caller(&transport.Work{Settings: &b.Settings})
	if err != nil {
		return err
	}
	amounts := source.AmountsOf(&limited, records)
	var sums state.Sums
	due := state.Totals{}
	for column := range v.Over {
		due[column] = decimal.Zero
	}
	unfit := maps.Clone(due)
	for i, is := range identities {
		caller.Clear()
		switch earlier, isDone := done[is.ID]; {
		case isDone && is.Err == nil && is.Repeats(earlier.Contents):
			v.noteSkip(&records[i], earlier.DoneBy)
			sums.Count(amounts, i, state.SumSkipped)
		case isDone || is.Err != nil:
			v.Rejected++
			sums.Count(amounts, i, state.SumRejected)
		case handler.Guard(func() error { return caller.Add(&records[i], "") }) != nil:
			v.Rejected++
			sums.Count(amounts, i, state.SumRejected)
			addAmounts(unfit, amounts, i)
		default:
			if readable := addAmounts(due, amounts, i); !readable {
				v.Unreadable++
			}
		}
	}
	v.Sums, v.Due, v.Unfit = v.Sums.Plus(sums), v.Due.Plus(due), v.Unfit.Plus(unfit)
	return nil
}

func (v *reviewer) noteSkip(r *codec.Record, doneBy string) {
	v.Skipped++
	if len(v.Skips) < shownSkips {
		v.Skips = append(slices.Clip(v.Skips), fault.LineOf(r)+", done by "+doneBy)
	}
}

// addAmounts adds a record's to the totals that have their columns, and reports whether all could be read.
func addAmounts(totals state.Totals, amounts []state.Amounts, record int) (readable bool) {
	readable = true
	for _, a := range amounts {
		if _, isLimited := totals[a.Column]; !isLimited || a.Values[record] == state.NoAmount {
			continue
		}
		amount, err := decimal.NewFromString(a.Values[record])
		totals.AddTo(a.Column, amount.Abs())
		readable = readable && err == nil
	}
	return readable
}

// recall returns those of the IDs that --once remembers as done. If the job's own database does not answer, none is.
func (v *reviewer) recall(ctx context.Context, identities []ids.Identity) (done map[string]state.Recalled, err error) {
	var wanted []string
	for _, is := range identities {
		if is.ID != "" {
			wanted = append(wanted, is.ID)
		}
	}
	switch {
	case !v.batch.Settings.Once || v.Unknown != "":
		return nil, nil
	case v.job.Recall == nil:
		return v.Files.Logs.Done(ctx, wanted, v.Host.Clock())
	}
	brief, cancel := context.WithTimeout(ctx, recallTimeout)
	defer cancel()
	err = handler.Guard(func() (err error) {
		done, err = v.job.Recall(brief, wanted)
		return err
	})
	if err != nil && ctx.Err() == nil {
		v.Unknown = fault.Clip(v.batch.Mask(err.Error()))
		return nil, nil
	}
	return done, err
}

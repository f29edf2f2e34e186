package state

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// The rules for --approve-over. The slicer cuts the whole input, and reviews what is to be done before it releases any.
// If that is too much, the batch pauses with a question that only an approval answers. Package approval stores that.

// Review is what a batch would do with its records if it ran now.
type Review struct {
	// Next is the slice with which a review that is under way goes on.
	Next int `json:"next,omitempty"`
	// Over has the limits, and Due the amounts of the records that are to be done, without their signs.
	Over settings.Sums `json:"over,omitempty"`
	Due  Totals        `json:"due,omitempty"`
	// Unfit has those of the records that the job cannot read as it is now. A mended job might, so no waiver leaves them out.
	Unfit Totals `json:"unfit,omitempty"`
	// Unreadable counts the records to be done whose amount is no number, and so may be any.
	Unreadable int64 `json:"unreadable,omitempty"`
	// Skipped and Rejected count the records that will need no call, and Sums has their amounts.
	Skipped  int64 `json:"skipped,omitempty"`
	Rejected int64 `json:"rejected,omitempty"`
	Sums     Sums  `json:"sums,omitempty"`
	// Skips describes the first few of those, and Checks each that the input has passed.
	Skips  []string `json:"skips,omitempty"`
	Checks []string `json:"checks,omitempty"`
	// Unknown is why it is not known which records --once will skip. They then count as due.
	Unknown string `json:"unknown,omitempty"`
	// Approved is the approval, once there is one.
	Approved Action `json:"approved,omitzero"`
}

// Excess says why some amounts need an approval under these limits. It is empty if they need none.
func Excess(due Totals, limits settings.Sums) string {
	for _, column := range slices.Sorted(maps.Keys(limits)) {
		amount, known := due[column]
		limit, err := decimal.NewFromString(limits[column])
		switch {
		case !known:
			return fmt.Sprintf("its %s has not been added up", column)
		case err != nil || amount.GreaterThan(limit):
			return fmt.Sprintf("its records that are to be done have %s in %s, which is over %s", Spell(amount), column, limits[column])
		}
	}
	return ""
}

// Excess is the same for a review that is complete.
func (r *Review) Excess() string {
	switch excess, withUnfit := Excess(r.Due, r.Over), Excess(r.Due.Plus(r.Unfit), r.Over); {
	case excess != "":
		return excess
	case withUnfit != "":
		return "with those that do not fit the job, " + withUnfit
	case r.Unreadable > 0:
		return fmt.Sprintf("the job will be given %s whose amount cannot be read", phrase.Plural(r.Unreadable, "record"))
	}
	return ""
}

// Subject is a digest of what an approval is for: this batch, with this input, settings and number of records.
func (b *Batch) Subject(records int64) string {
	if b.Flow.Approval != nil {
		return b.Flow.Approval.Subject
	}
	input := &b.Input
	text := fmt.Appendf(nil, "%q %q %q %q %q %d ", b.ID, b.Instance, input.Location, input.Version, b.InputSHA256, records)
	return fmt.Sprintf("%x", sha256.Sum256(append(text, settings.Identity(b.Job, &b.Settings, nil)...)))
}

// AwaitsApproval reports whether the batch is paused for one.
func (b *Batch) AwaitsApproval() bool { return b.Asks() && b.Throttle.Question.Approval }

// ReadWhole reports whether the batch has cut all of its input. One that is under review has, although it is not sealed.
func (b *Batch) ReadWhole() bool { return b.Slicer.Sealed || b.Review.Over != nil }

// SaveReview stores how far the slicer's review has come.
func SaveReview(b *Batch, r Review, now Now) error {
	if !b.Active() {
		return fault.ErrSuperseded
	}
	b.Review, b.Slicer.Tries, b.Looks.Progress = r, 0, now.Time
	return nil
}

// AskForApproval pauses a batch whose review has found an excess.
func AskForApproval(b *Batch, r Review, now Now) error {
	r.Next = 0 // a retry looks again
	if err := SaveReview(b, r, now); err != nil {
		return err
	}
	b.State, b.Throttle.Drained = Paused, true
	b.Throttle.Question = Question{Approval: true, Reason: "it waits for approval, as " + r.Excess()}
	return nil
}

// MayApprove refuses a batch that waits for no approval, and a person who has submitted it.
func MayApprove(b *Batch, by string) error {
	switch {
	case b.Review.Approved.By != "":
		return fault.Usagef("batch %s has been approved already, by %s", b.ID, b.Review.Approved.By)
	case !b.AwaitsApproval():
		return fault.Usagef("batch %s is %s, and waits for no approval", b.ID, b.State)
	case by == "":
		return fault.Usagef("an approval needs a name, and yours could not be found out: check your credentials, and try again")
	case slices.ContainsFunc(b.Submitters, func(submitter string) bool { return samePerson(submitter, by) }):
		return fault.Usagef("batch %s was submitted by you, %s: have someone else approve it", b.ID, by)
	}
	return nil
}

// samePerson compares the names that end two ARNs, or that begin USER@MACHINE. So another role or machine makes no other person.
func samePerson(a, b string) bool {
	person := func(who string) string {
		name, _, _ := strings.Cut(who[strings.LastIndexAny(who, "/:")+1:], "@")
		return name
	}
	return strings.EqualFold(person(a), person(b))
}

// Approve lets the slicer release a batch that has been approved.
func Approve(b *Batch, approval Action, now Now) error {
	if !b.AwaitsApproval() {
		return fault.ErrNoChange
	}
	b.State, b.Review.Approved = b.Phase(), approval
	b.Throttle.Question, b.Throttle.Drained = Question{}, false
	ResendAll(b, now)
	return nil
}

// maxSubmitters bounds the producers of one staged batch that needs an approval.
const maxSubmitters = 100

// NoteSubmitter remembers someone who has put records into a batch, and so may not approve it.
func NoteSubmitter(b *Batch, by string) error {
	switch {
	case by == "" || len(b.Settings.ApproveOver) == 0 || b.State != Staging || slices.Contains(b.Submitters, by):
		return fault.ErrNoChange
	case len(b.Submitters) >= maxSubmitters:
		return fault.Usagef("batch %s has %d producers, which is the limit for one that needs an approval: use another --key", b.ID, maxSubmitters)
	}
	b.Submitters = append(slices.Clip(b.Submitters), by)
	return nil
}

// ApprovalStatus is a review as the command's JSON shows it. Its fields are those of Review.
type ApprovalStatus struct {
	Subject    string        `json:"subject"`
	Submitters []string      `json:"submitters,omitempty"`
	Over       settings.Sums `json:"over"`
	Due        Totals        `json:"due"`
	Records    struct {
		Due        int64 `json:"due"`
		Skipped    int64 `json:"skipped"`
		Rejected   int64 `json:"rejected"`
		Unreadable int64 `json:"unreadable"`
	} `json:"records"`
	// Sums are as they will be once the skips and rejects are in. What is unprocessed there is to be done.
	Sums    []SumStatus `json:"sums"`
	Skips   []string    `json:"skips,omitempty"`
	Checks  []string    `json:"checks,omitempty"`
	Unknown string      `json:"unknown,omitempty"`
	// By and At are empty while the batch waits.
	By string    `json:"by,omitempty"`
	At time.Time `json:"at,omitzero"`
}

func (b *Batch) approvalStatus() *ApprovalStatus {
	r, records := &b.Review, b.Slicer.Written.Records
	if b.IsFlow() || !b.AwaitsApproval() && r.Approved.By == "" {
		return b.Flow.Approval
	}
	s := &ApprovalStatus{
		Subject: b.Subject(records), Submitters: b.Submitters, Over: r.Over, Due: r.Due, Sums: reconcile(b.Slicer.Sums, r.Sums),
		Skips: r.Skips, Checks: r.Checks, Unknown: r.Unknown, By: r.Approved.By, At: r.Approved.At.UTC(),
	}
	s.Records.Due = records - r.Skipped - r.Rejected
	s.Records.Skipped, s.Records.Rejected, s.Records.Unreadable = r.Skipped, r.Rejected, r.Unreadable
	return s
}

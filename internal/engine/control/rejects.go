package control

import (
	"cmp"
	"context"
	"iter"
	"strconv"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/state"
)

// RejectFilter picks some of a batch's rejects. Its zero value picks all.
type RejectFilter struct {
	// Words must all be in a reject's text, reason, file, line or ID, in any letter case.
	Words []string
	// Kind, if set, is that of one group.
	Kind string
}

// RejectSearch asks for a page of those.
type RejectSearch struct {
	RejectFilter
	// From is the number of matches to pass over, and Limit the most to return.
	From, Limit int
}

// RejectPage is the answer to a search.
type RejectPage struct {
	// Groups counts the rejects that have the words, the largest group first.
	Groups []RejectGroup `json:"groups"`
	// Matches is the number that also have the kind. Rejects holds some of those, whole.
	Matches int            `json:"matches"`
	Rejects []codec.Reject `json:"rejects"`
}

// pageBytes ends a page of large records early.
const pageBytes = 1 << 20

// SearchRejects reads all the rejects that a batch has committed, in flat memory.
func (c *Control) SearchRejects(ctx context.Context, b *state.Batch, search RejectSearch) (RejectPage, error) {
	page := RejectPage{Groups: []RejectGroup{}, Rejects: []codec.Reject{}}
	if b.Ledger.Rejected() == 0 {
		return page, nil
	}
	groups, size := newReasons(), 0
	for r, err := range c.filterRejects(ctx, b, search.RejectFilter, groups) {
		if err != nil {
			return page, err
		}
		page.Matches++
		if page.Matches > search.From && len(page.Rejects) < search.Limit && size < pageBytes {
			r.Layout = nil
			size += len(r.Raw) + len(r.Error)
			page.Rejects = append(page.Rejects, r)
		}
	}
	page.Groups = groups.list()
	return page, nil
}

// filterRejects yields those that a filter picks. It counts all that have its words in groups.
// A page and a download both come from here, so they cannot differ.
func (c *Control) filterRejects(ctx context.Context, b *state.Batch, f RejectFilter, groups *reasons) iter.Seq2[codec.Reject, error] {
	return func(yield func(codec.Reject, error) bool) {
		// Neighbours often have the same reason.
		var reason, kind string
		picked := false
		for r, err := range c.Files.EachReject(ctx, b) {
			err = cmp.Or(err, ctx.Err())
			if err != nil {
				yield(r, err)
				return
			}
			if len(f.Words) > 0 && !HasWords(f.Words, r.Raw, r.Error, r.File, r.ID, r.Step, "line "+strconv.FormatInt(r.Line, 10)) {
				continue
			}
			if kind == "" || r.Error != reason {
				reason, kind = r.Error, kindOfReason(r.Error)
				picked = f.Kind == "" || isOfKind(kind, f.Kind)
			}
			groups.add(kind, reason)
			isFurther := f.Kind == furtherKinds && groups.find(kind).Kind == furtherKinds
			if (picked || isFurther) && !yield(r, nil) {
				return
			}
		}
	}
}

// rejectLines yields the rejects that a filter picks, as JSON Lines.
func (c *Control) rejectLines(ctx context.Context, b *state.Batch, f RejectFilter) sink.Chunks {
	if f.Kind == "" && len(f.Words) == 0 {
		return c.Files.RejectLines(ctx, b)
	}
	return func(yield func([]byte, error) bool) {
		for r, err := range c.filterRejects(ctx, b, f, newReasons()) {
			if !yield(codec.AppendRejects(nil, []codec.Reject{r}), err) {
				return
			}
		}
	}
}

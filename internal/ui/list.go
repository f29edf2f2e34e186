package ui

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/state"
)

const (
	// listAge is how long the list is kept for each batch in it, so that an open
	// page reads 20 batches a second at most, however many there are.
	listAge = 50 * time.Millisecond
	// mostNew bounds the batches that have begun meanwhile, and are read at each look.
	mostNew = 20
	// shownRows bounds the batches that the page lists. The filters find the others.
	shownRows = 200
)

type listing struct {
	mu            sync.Mutex
	batches       []control.Listed
	read, expires time.Time
	// begun holds the IDs of the batches that have begun a round since it was read.
	begun []string
}

type listView struct {
	Backend string `json:"backend"`
	Hint    string `json:"hint"`
	// Jobs and Outcomes are the choices of the filters.
	Jobs     []string `json:"jobs"`
	Outcomes []string `json:"outcomes"`
	// Total counts all batches, and Found those that the filters pick.
	Total   int       `json:"total"`
	Found   int       `json:"found"`
	Batches []listRow `json:"batches,omitempty"`
}

type listRow struct {
	state.Summary
	Shown   string        `json:"shown"`
	Staged  *state.Staged `json:"staged,omitempty"`
	Notice  string        `json:"notice,omitempty"`
	ReadAll bool          `json:"read_all"`
	Decides bool          `json:"decides,omitempty"`
}

// shown is the state as the page names it.
func shown(s *state.Status, pausing bool) string {
	if pausing && !s.Unattended {
		return "pausing"
	}
	return s.Shown()
}

// noticeOf leaves out what a batch was doing when its process ended.
func noticeOf(s *state.Status, notice string) string {
	if s.Shown() == state.Stopped {
		return ""
	}
	return notice
}

func (s *server) list(r *http.Request) (listView, error) {
	query := r.URL.Query()
	filter, err := control.ParseFilter(query.Get("job"), query.Get("outcome"), query.Get("since"), time.Now())
	if err != nil {
		return listView{}, err
	}
	all, err := s.listing.get(r.Context(), s.Control)
	start := "`submit JOB INPUT`"
	if s.Machine != nil {
		start = "`run JOB INPUT`"
	}
	v := listView{Backend: s.Name, Hint: s.Advice(start + " starts one, and it appears here."), Outcomes: control.Outcomes, Total: len(all)}
	jobs, words := map[string]bool{}, strings.Fields(query.Get("search"))
	for i := range all {
		b := &all[i]
		jobs[b.Job] = true
		row := listRow{b.Summary, shown(&b.Status, b.Pausing), b.Staged, noticeOf(&b.Status, b.Notice), b.ReadAll, b.Decides}
		if !filter.Picks(&b.Status) || !control.HasWords(words, b.Batch, row.Shown, row.Notice, b.Input, b.Key) {
			continue
		}
		v.Found++
		if v.Found <= shownRows {
			v.Batches = append(v.Batches, row)
		}
	}
	v.Jobs = slices.Sorted(maps.Keys(jobs))
	return v, err
}

func (l *listing) get(ctx context.Context, c *control.Control) ([]control.Listed, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.Before(l.expires) {
		return l.withNew(ctx, c)
	}
	all, err := c.Listing(ctx)
	if err != nil {
		return nil, err
	}
	reads := len(all)
	for _, b := range all {
		if b.Staged != nil {
			reads += b.Staged.Additions
		}
	}
	l.batches, l.begun = all, nil
	l.read, l.expires = now, time.Now().Add(time.Duration(reads)*listAge)
	return all, nil
}

// withNew adds the batches that have been started or retried since the list was read, as those are what someone is waiting to see.
func (l *listing) withNew(ctx context.Context, c *control.Control) ([]control.Listed, error) {
	begun, err := c.BegunSince(ctx, l.read)
	if err != nil {
		return nil, err
	}
	for _, id := range begun {
		if len(l.begun) < mostNew && !slices.Contains(l.begun, id) {
			l.begun = append(l.begun, id)
		}
	}
	all, err := c.ListingOf(ctx, l.begun)
	for _, b := range l.batches {
		if !slices.Contains(l.begun, b.Batch) {
			all = append(all, b)
		}
	}
	slices.SortStableFunc(all, func(a, b control.Listed) int { return b.Started.Compare(a.Started) })
	return all, err
}

func (l *listing) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.expires = time.Time{}
}

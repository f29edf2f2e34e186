package ui

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/state"
)

const (
	shownGroups    = 20
	defaultColumns = 300
	maxColumns     = 1000
)

// batchView is all that the page shows of one batch.
type batchView struct {
	control.Diagnosis
	pace
	Backend    string     `json:"backend"`
	Local      bool       `json:"local"`
	Shown      string     `json:"shown"`
	Notice     string     `json:"notice,omitempty"`
	TurnedAway bool       `json:"turned_away,omitempty"`
	Closed     bool       `json:"closed"`
	ReadAll    bool       `json:"read_all"`
	SliceSize  int        `json:"slice_size"`
	Command    string     `json:"command,omitempty"`
	Now        clock.Time `json:"now"`
	// Ran holds the versions of the job that have run it.
	Ran []string `json:"ran,omitempty"`
	// PartOf is its flow, if it is a step. Flow goes with Steps, if it has any.
	PartOf string     `json:"part_of,omitempty"`
	Flow   []stepView `json:"flow,omitempty"`
	Saved  saving     `json:"saved,omitzero"`

	// Seen comes back with each button.
	Seen        state.Situation `json:"seen"`
	Offers      []button        `json:"offers"`
	Decision    *decision       `json:"decision,omitempty"`
	CallsInLane int             `json:"calls_in_lane,omitempty"`
	// Fields holds the settings that can be changed, and Files the names that can be downloaded.
	Fields []field  `json:"fields"`
	Files  []string `json:"files"`
	// Totals keeps the zeros of cents, which a summary's JSON drops.
	Totals state.Totals `json:"totals,omitempty"`
	// IDColumns are those of --id.
	IDColumns []string `json:"id_columns,omitempty"`

	// Backlog is the number of slices that the charts and errors do not show yet.
	Backlog      int        `json:"backlog"`
	Origin       clock.Time `json:"origin"`
	RoundStarted clock.Time `json:"round_started"`
	TypicalMS    int64      `json:"typical_ms"`
	Period       period     `json:"window"`
	Highway      highway    `json:"highway"`
	Throughput   throughput `json:"throughput"`

	Errors     []control.ErrorGroup `json:"errors,omitempty"`
	ErrorKinds int                  `json:"error_kinds"`
}

func (s *server) view(r *http.Request) (*batchView, error) {
	ctx := r.Context()
	asked, err := parseZoom(r.URL.Query())
	if err != nil {
		return nil, err
	}
	b, err := s.Current(ctx, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	w := s.followers.of(b)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.refresh(ctx, s.Control, b); err != nil {
		return nil, err
	}
	v := &batchView{
		Backend: s.Name, Local: s.Machine != nil, Closed: b.Closed(), ReadAll: b.ReadAll(), Now: clock.At(time.Now()),
		SliceSize: b.Settings.SliceSize, Command: b.Mask(phrase.ShellLine(b.Settings.Command...)), IDColumns: b.Settings.ID,
		Ran: b.Versions, PartOf: b.Step.Flow, Seen: b.Situation(), Fields: fieldsOf(b), Totals: b.Ledger.Totals(),
		RoundStarted: b.RoundStarted, Backlog: w.mirror.backlog(), Errors: w.mirror.errors.List(),
	}
	v.Diagnosis, err = w.diagnose(ctx, s.Control, b, v.Now)
	if err != nil {
		return nil, err
	}
	hasOutput := s.CheckResults(ctx, b, &v.Diagnosis) || control.KeepsResults(b)
	v.Shown, v.Notice = shown(&v.Status, b.Pausing()), noticeOf(&v.Status, b.Notice())
	v.TurnedAway = b.Active() && b.TurnedAway() && !v.Unattended
	v.Next, v.Offers, v.Files = s.Advice(v.Next), offers(b, &v.Diagnosis), filesOf(b, hasOutput)
	v.pace = w.pace(s.Control, b, &v.Diagnosis, v.Now)
	v.CallsInLane = callsInLane(b, v.Rate)
	v.chart(&w.timeline, b, asked)

	steps, limiting := []*state.Batch{b}, b
	if len(v.Steps) > 0 {
		steps, err = s.Store.Steps(ctx, b)
		if err == nil {
			err = v.addSteps(ctx, s.Control, w, steps)
		}
		if err != nil {
			return nil, err
		}
		if n := b.Flow.Limiting; n > 0 {
			limiting = steps[n-1]
		}
	}
	if !b.InFlow() { // a step's is made on its flow's page
		v.Decision = decisionOf(b, limiting)
	}
	v.Saved = savingOf(steps)
	v.Errors, v.ErrorKinds = v.Errors[:min(len(v.Errors), shownGroups)], len(v.Errors)
	return v, nil
}

func (v *batchView) chart(t *timeline, b *state.Batch, asked zoom) {
	end := t.end(b, v.Unattended, v.Now)
	v.Origin, v.TypicalMS = cmp.Or(t.first, v.Now), t.typical.Milliseconds()
	v.Period = asked.within(v.Origin, end)
	v.Highway, v.Throughput = t.highway(v.Period, end, v.Unattended), t.throughput(v.Period, v.Now)
}

// zoom is the period that a page asks for, in milliseconds. Each field may be zero.
type zoom struct{ from, to, last, columns int64 }

func parseZoom(query url.Values) (z zoom, err error) {
	for name, field := range map[string]*int64{"from": &z.from, "to": &z.to, "last": &z.last, "columns": &z.columns} {
		if *field, err = strconv.ParseInt(cmp.Or(query.Get(name), "0"), 10, 53); err != nil || *field < 0 {
			return z, fault.Usagef("%s is %q: give a whole number", name, query.Get(name))
		}
	}
	return z, nil
}

func (z zoom) within(first, last clock.Time) period {
	w := period{From: max(first, clock.Time(z.from)), To: cmp.Or(clock.Time(z.to), last), columns: int(min(cmp.Or(z.columns, defaultColumns), maxColumns))}
	if z.last > 0 {
		w.From = max(w.From, w.To-clock.Time(z.last))
	}
	w.To = max(w.To, w.From+1)
	return w
}

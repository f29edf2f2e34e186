package ui

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

// What the page asks about a batch's records: a page of them or of its rejects, one slice, and one record's trace.

const recordsOnPage = 25

// wholeNumber reads one from 0, which is also what a missing one is.
func wholeNumber(query url.Values, name string) (int, error) {
	n, err := strconv.Atoi(cmp.Or(withoutCommas(strings.TrimSpace(query.Get(name))), "0"))
	if err != nil || n < 0 {
		return 0, fault.Usagef("%s is %q: give a whole number", name, query.Get(name))
	}
	return n, nil
}

func rejectFilter(query url.Values) control.RejectFilter {
	return control.RejectFilter{Words: strings.Fields(query.Get("search")), Kind: query.Get("kind")}
}

func (s *server) rejects(r *http.Request) (control.RejectPage, error) {
	from, err := wholeNumber(r.URL.Query(), "from")
	if err != nil {
		return control.RejectPage{}, err
	}
	b, err := s.Current(r.Context(), r.PathValue("id"))
	if err != nil {
		return control.RejectPage{}, err
	}
	return s.SearchRejects(r.Context(), b, control.RejectSearch{RejectFilter: rejectFilter(r.URL.Query()), From: from, Limit: recordsOnPage})
}

type recordsView struct {
	Records  []recordView      `json:"records"`
	Next     *control.Position `json:"next,omitempty"`
	Searched int64             `json:"searched"`
	NoInput  string            `json:"no_input,omitempty"`
	NoOutput string            `json:"no_output,omitempty"`
}

// recordView has a record's input and outputs taken apart, since JavaScript would round their numbers and reorder their keys.
type recordView struct {
	control.Trace
	Input   []cell   `json:"input_cells,omitempty"`
	Results [][]cell `json:"output_cells,omitempty"`
}

// cell is one value of an object. Anything else is a single one without a name.
type cell struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func viewsOf(found []control.Trace) []recordView {
	views := make([]recordView, len(found))
	for i, one := range found {
		views[i].Trace = one
		if one.Values != "" {
			views[i].Input = cellsOf(one.Values)
		}
		for _, output := range one.Outputs {
			views[i].Results = append(views[i].Results, cellsOf(output))
		}
	}
	return views
}

func cellsOf(text string) (cells []cell) {
	whole := []cell{{Value: plainValue([]byte(text))}}
	object := json.NewDecoder(strings.NewReader(text))
	if opening, _ := object.Token(); opening != json.Delim('{') {
		return whole
	}
	for object.More() {
		key, err := object.Token()
		name, isName := key.(string)
		var value json.RawMessage
		if err != nil || !isName || object.Decode(&value) != nil {
			return whole
		}
		cells = append(cells, cell{name, plainValue(value)})
	}
	if cells == nil {
		return whole
	}
	return cells
}

// plainValue takes the quotes off a string.
func plainValue(value []byte) string {
	var text string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

func (s *server) records(r *http.Request) (*recordsView, error) {
	query := r.URL.Query()
	slice, sliceErr := wholeNumber(query, "slice")
	index, indexErr := wholeNumber(query, "index")
	b, err := s.Current(r.Context(), r.PathValue("id"))
	if err = cmp.Or(sliceErr, indexErr, err); err != nil {
		return nil, err
	}
	page, err := s.SearchRecords(r.Context(), b, control.RecordSearch{
		Show: query.Get("show"), Words: strings.Fields(query.Get("search")),
		From: control.Position{Slice: slice, Index: index}, OneSlice: query.Has("only"), Limit: recordsOnPage,
	})
	return &recordsView{viewsOf(page.Records), page.Next, page.Searched, page.NoInput, page.NoOutput}, err
}

// chapterView is what one batch has made of the records that a trace asks for.
type chapterView struct {
	Batch   string       `json:"batch"`
	Input   string       `json:"input,omitempty"`
	Started time.Time    `json:"started,omitzero"`
	Records []recordView `json:"records"`
}

func (s *server) trace(r *http.Request) ([]chapterView, error) {
	query := r.URL.Query()
	q := control.Question{File: query.Get("file"), ID: query.Get("id")}
	if query.Has("line") {
		line, _ := wholeNumber(query, "line") // a mistake gives 0
		q.Line = int64(line)
	}
	if q.Line == 0 && q.ID == "" {
		return nil, fault.Usagef("give the line as a whole number from 1, or an ID")
	}
	b, err := s.Current(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	found, err := s.Trace(r.Context(), b, q)
	if len(found) == 0 {
		return []chapterView{}, err
	}
	return []chapterView{{Batch: b.ID, Records: viewsOf(found)}}, err
}

// traceJob looks for an ID in all of a job's batches.
func (s *server) traceJob(r *http.Request) ([]chapterView, error) {
	id := r.URL.Query().Get("id")
	if id == "" {
		return nil, fault.Usagef("give the ID of a record")
	}
	story, _, err := s.TraceJob(r.Context(), r.PathValue("job"), id)
	views := []chapterView{}
	for _, chapter := range story {
		views = append(views, chapterView{chapter.Batch, chapter.Input, chapter.Started, viewsOf(chapter.Records)})
	}
	return views, err
}

type sliceView struct {
	N        int              `json:"n"`
	State    state.SliceState `json:"state"`
	Records  int              `json:"records"`
	Done     int              `json:"done"`
	Rejected int              `json:"rejected"`
	Attempts []state.Attempt  `json:"attempts,omitempty"`
}

func (s *server) slice(r *http.Request) (*sliceView, error) {
	n, err := wholeNumber(url.Values{"slice": {r.PathValue("n")}}, "slice")
	if err != nil {
		return nil, err
	}
	b, err := s.Current(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if released := b.Slicer.Released.Slices; n >= released {
		return nil, fault.Usagef("there is no slice %d: the batch has %d, numbered from 0", n, released)
	}
	var v *sliceView
	for one, err := range s.Slices(r.Context(), b, n, n+1) {
		if err != nil {
			return nil, err
		}
		state.Reopen(one, b)
		v = &sliceView{N: n, State: cmp.Or(one.State, "waiting"), Records: one.Records, Done: one.Counts.Done, Rejected: one.Counts.Rejected}
		v.Attempts, err = s.Attempts(r.Context(), b, one)
		if err != nil {
			return nil, err
		}
	}
	return v, nil
}

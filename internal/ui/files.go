package ui

import (
	"mime"
	"net/http"
	"strings"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/state"
)

// filesOf names the downloads that have something in them.
func filesOf(b *state.Batch, hasOutput bool) []string {
	files, summary := []string{}, b.Summary()
	records := summary.Records
	if hasOutput && records.Done > records.Skipped && (!b.IsFlow() || summary.Outputs > 0) {
		files = append(files, "output.csv", "output.jsonl")
	}
	if records.Rejected > 0 {
		files = append(files, "rejects.csv", "rejects.jsonl")
	}
	if records.Unprocessed > 0 && !b.IsFlow() { // each step has its own
		if files = append(files, "unprocessed.csv"); control.RunsAsJSON(b) {
			files = append(files, "unprocessed.jsonl")
		}
	}
	return files
}

// download streams a file, in flat memory.
func (s *server) download(w http.ResponseWriter, r *http.Request) error {
	b, err := s.Current(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	only, name := rejectFilter(r.URL.Query()), b.ID+"-"+r.PathValue("name")
	if only.Kind != "" || len(only.Words) > 0 {
		name = strings.Replace(name, "-rejects.", "-some-rejects.", 1)
	}
	chunks, err := s.Download(r.Context(), b, r.PathValue("name"), only)
	if err != nil {
		return err
	}
	begun := false
	begin := func() {
		if !begun {
			begun = true
			w.Header().Set("Content-Type", "application/octet-stream")
			w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		}
	}
	for chunk, err := range chunks {
		switch {
		case err != nil && begun:
			panic(http.ErrAbortHandler) // breaks the connection, so that the browser does not take the file for whole
		case err != nil:
			return err
		case len(chunk) == 0:
			continue
		}
		begin()
		if _, err := w.Write(chunk); err != nil {
			break // the browser has gone
		}
	}
	begin()
	return nil
}

// Package ui is the web page of slicelane ui: the files in page/, and the JSON
// that they ask for. It shows what the engine knows and calls its controls.
package ui

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/engine"
)

// Site is where the batches live.
type Site struct {
	*engine.Engine
	// Name is shown at the top of the page.
	Name string
	// Advice turns the subcommands that the engine quotes into lines that can be pasted.
	Advice func(string) string
	// Machine is nil for a stack, whose functions are always there.
	Machine Machine
}

// Machine runs local batches, which move only while some process attends to them.
type Machine interface {
	// Unattended reports a batch that has work left and no process to do it.
	Unattended(*batch.Batch) bool
	// Check says why this process could not run a batch's slices.
	Check(context.Context, *batch.Batch) error
	// Attend runs a batch in the background, unless another process does.
	Attend(*batch.Batch) error
}

func (s *Site) unattended(b *batch.Batch) bool { return s.Machine != nil && s.Machine.Unattended(b) }

//go:embed page
var embedded embed.FS

type server struct {
	Site
	listing listing
	watches watches
}

// Handler serves the page. It answers only requests that are addressed to loopback.
func Handler(site Site) http.Handler {
	s := &server{Site: site}
	page, _ := fs.Sub(embedded, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /api/batches", answer(s.list))
	mux.Handle("GET /api/batches/{id}", answer(s.view))
	mux.Handle("POST /api/batches/{id}/{control}", answer(s.steer))
	return guard(mux)
}

// answer serves a result, or its error, as JSON.
func answer[T any](handle func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		result, err := handle(r)
		if err == nil {
			_ = json.NewEncoder(w).Encode(result) // only a page that has gone can fail it
			return
		}
		if batch.Is[*batch.UsageError](err) {
			w.WriteHeader(http.StatusBadRequest)
		} else {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error()})
	}
}

// clip copies the start of a text that is only glanced at.
func clip(text string, most int) string {
	for at := range text {
		if most--; most < 0 {
			return text[:at] + "…"
		}
	}
	return text
}

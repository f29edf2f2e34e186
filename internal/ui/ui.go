// Package ui is the web page of slicelane ui: the files in page/, and the JSON
// that they ask for. It shows and steers batches through package control.
package ui

import (
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

// Backend is where the batches live: a stack or a state folder.
type Backend struct {
	*control.Control
	// Name is shown at the top of the page.
	Name string
	// Advice turns the subcommands that a diagnosis quotes into lines that can be pasted.
	Advice func(string) string
	// Runner is nil for a stack, whose functions are always there.
	Runner Runner
}

// Runner runs local batches in the page's own process, since no command waits for them.
type Runner interface {
	// Check reports a state folder that has been removed.
	Check() error
	// Changes says how this process's folder and environment differ from those in which a batch last ran.
	Changes(*state.Batch) []string
	// LetGo makes sure that a paused batch will not go on with code that has been changed since. It may leave the batch unattended.
	LetGo(*state.Batch) error
	// Run runs a batch in the background, unless another process does.
	Run(*state.Batch) error
}

//go:embed page
var embedded embed.FS

type server struct {
	Backend
	listing   listing
	followers followers
}

// Handler serves the page. It answers only requests that are addressed to loopback.
func Handler(backend Backend) http.Handler {
	s := &server{Backend: backend}
	page, _ := fs.Sub(embedded, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /api/batches", s.serve(asJSON(s.list)))
	mux.Handle("GET /api/batches/{id}", s.serve(asJSON(s.view)))
	mux.Handle("GET /api/batches/{id}/rejects", s.serve(asJSON(s.rejects)))
	mux.Handle("GET /api/batches/{id}/records", s.serve(asJSON(s.records)))
	mux.Handle("GET /api/batches/{id}/slices/{n}", s.serve(asJSON(s.slice)))
	mux.Handle("GET /api/jobs/{job}/trace", s.serve(asJSON(s.traceJob)))
	mux.Handle("GET /api/batches/{id}/trace", s.serve(asJSON(s.trace)))
	mux.Handle("GET /api/batches/{id}/files/{name}", s.serve(s.download))
	mux.Handle("POST /api/batches/{id}/{button}", s.serve(asJSON(s.steer)))
	return guard(mux)
}

// endpoint writes an answer, or else returns an error.
type endpoint = func(http.ResponseWriter, *http.Request) error

// serve answers an error as JSON. Its status tells the page whether what it shows is still there.
func (s *server) serve(handle endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		refuse := func(status int, text string) {
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(map[string]string{"error": text}) // only a page that has gone can fail it
		}
		if s.Runner != nil {
			if err := s.Runner.Check(); err != nil {
				refuse(http.StatusNotFound, err.Error()+": start slicelane ui again to see new ones")
				return
			}
		}
		switch err := handle(w, r); {
		case err == nil:
		case errors.Is(err, control.ErrMissing):
			refuse(http.StatusNotFound, err.Error())
		case errors.Is(err, control.ErrStale):
			refuse(http.StatusConflict, err.Error())
		case fault.Is[*fault.UsageError](err):
			refuse(http.StatusBadRequest, err.Error())
		default:
			refuse(http.StatusInternalServerError, err.Error())
		}
	}
}

func asJSON[T any](answer func(*http.Request) (T, error)) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		result, err := answer(r)
		if err == nil {
			_ = json.NewEncoder(w).Encode(result) // only a page that has gone can fail it
		}
		return err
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

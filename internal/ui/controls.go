package ui

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/slicelane/slicelane/internal/batch"
)

// control is one of the page's buttons.
type control string

const (
	pause  control = "pause"
	resume control = "resume"
	cancel control = "cancel"
	retry  control = "retry"
	lanes  control = "lanes"
)

// offers returns the buttons worth showing. The engine has the last word on each.
func offers(b *batch.Batch, unattended bool) []control {
	switch {
	case b.State == batch.Failed || b.State == batch.Cancelled:
		return []control{retry}
	case (b.Decided() || b.Stopping()) && unattended:
		return []control{resume}
	case b.Decided() || b.Stopping():
		return []control{}
	case b.State == batch.Staging:
		return []control{lanes, cancel}
	case b.State == batch.Paused || unattended:
		return []control{lanes, resume, cancel}
	}
	return []control{lanes, pause, cancel}
}

// choices are what goes with a control.
type choices struct {
	Lanes        int  `json:"lanes"`
	RejectFailed bool `json:"reject_failed"`
}

func (s *server) steer(r *http.Request) (struct{}, error) {
	var with choices
	body := json.NewDecoder(io.LimitReader(r.Body, 1<<10))
	body.DisallowUnknownFields()
	if err := body.Decode(&with); err != nil {
		return struct{}{}, batch.Usagef("read the request: %w", err)
	}
	// A page that is closed meanwhile must not leave a batch retried and not run.
	ctx := context.WithoutCancel(r.Context())
	b, err := s.Batch(ctx, r.PathValue("id"))
	if err != nil {
		return struct{}{}, err
	}
	defer s.listing.forget()
	return struct{}{}, s.apply(ctx, b, control(r.PathValue("control")), with)
}

func (s *server) apply(ctx context.Context, b *batch.Batch, c control, with choices) (err error) {
	switch c {
	case pause:
		_, err = s.Pause(ctx, b.ID)
	case resume:
		err = s.resume(ctx, b)
	case retry:
		err = s.retry(ctx, b, with.RejectFailed)
	case cancel:
		if b, err = s.Cancel(ctx, b.ID); err == nil && s.unattended(b) {
			err = s.Machine.Attend(b)
		}
	case lanes:
		if with.Lanes == 0 { // to the engine, zero is no change
			return batch.Usagef("give a number of lanes from 1")
		}
		_, err = s.Set(ctx, b.ID, batch.Controls{Lanes: with.Lanes})
	default:
		err = batch.Usagef("there is no control %q", c)
	}
	return err
}

func (s *server) resume(ctx context.Context, b *batch.Batch) (err error) {
	if !s.unattended(b) {
		_, err = s.Resume(ctx, b.ID)
		return err
	}
	if err = s.Machine.Check(ctx, b); err == nil && b.State == batch.Paused && !b.Stopping() {
		b, err = s.Resume(ctx, b.ID)
	}
	if err != nil {
		return err
	}
	return s.Machine.Attend(b)
}

func (s *server) retry(ctx context.Context, b *batch.Batch, rejectFailed bool) (err error) {
	if s.Machine != nil {
		err = s.Machine.Check(ctx, b)
	}
	if err == nil && b.State.Ended() && s.unattended(b) { // its process died before closing it
		err = s.Machine.Attend(b)
	}
	if err == nil {
		b, err = s.Retry(ctx, b.ID, rejectFailed, batch.Controls{})
	}
	if err != nil || s.Machine == nil {
		return err
	}
	return s.Machine.Attend(b)
}

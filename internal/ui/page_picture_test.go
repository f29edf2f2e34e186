//go:build browser

package ui

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/engine/runner"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// TestPicture makes the one in the docs, for make ui-picture.
func TestPicture(t *testing.T) {
	r := newRig(t, nil)
	r.config.Jobs = append(r.config.Jobs, recordJob("classify", func(_ context.Context, record codec.Record, answer *transport.Answer) error {
		time.Sleep(time.Duration(8+rand.IntN(16)+answer.Work.Slice%5*3) * time.Millisecond)
		switch n := record.Number; {
		case n == 1160:
			time.Sleep(4 * time.Second)
		case n%617 == 0 && answer.Work.Attempt == 1:
			return errors.New("POST /v1/messages: HTTP 529: overloaded")
		case n%389 == 0:
			return &transport.RejectError{Err: errors.New("the ticket has no text")}
		}
		answer.AddTotal("dollars", decimal.RequireFromString("0.0012"))
		return nil
	}))
	r.must(r.config.Objects.Put(r.Context(), "/tickets.csv", []byte(tickets(1, 8000))))
	s := state.Settings{Input: "/tickets.csv", SliceSize: 50, Controls: state.Controls{Lanes: 8}}
	b, _, err := runner.New(r.config).Start(r.Context(), state.Request{Job: "classify", Settings: s})
	r.must(err)
	page := r.open("/#" + b.ID)
	page.Do(chromedp.EmulateViewport(1280, 990))
	r.must(r.Run(b))
	page.Until(`/Progress\s+6\d/.test(document.getElementById("figures").innerText)`)
	page.Shows("#legend", "Straggler", "With an error")
	page.Save(cmp.Or(os.Getenv("SLICELANE_PICTURE"), filepath.Join(t.TempDir(), "ui.png")), chromedp.CaptureScreenshot())
}

//go:build browser

package ui

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/cdproto/input"

	"github.com/slicelane/slicelane/internal/testing/browsertest"
)

func TestMain(m *testing.M) {
	defer browsertest.Share()()
	m.Run()
}

// tab is Chromium with the rig's page.
type tab struct {
	*browsertest.Tab
	server *httptest.Server
}

func (r *rig) open(path string) tab {
	r.Helper()
	server := httptest.NewServer(r.handler)
	r.Cleanup(server.Close)
	return tab{browsertest.Open(r.T, server.URL, path), server}
}

func evaluate[T any](t tab, expression string) T { return browsertest.Evaluate[T](t.Tab, expression) }

// texts returns the text of each such element.
func (t tab) texts(selector string) []string {
	return evaluate[[]string](t, fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent)`, selector))
}

func (t tab) touch(step input.DispatchTouchEventType, fingers ...*input.TouchPoint) {
	browsertest.Call(t.Tab, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: step, TouchPoints: append([]*input.TouchPoint{}, fingers...)})
}

type point struct{ X, Y float64 }

func (t tab) middleOf(selector string) point {
	return evaluate[point](t, fmt.Sprintf(
		`((box) => ({X: box.x + box.width / 2, Y: box.y + box.height / 2}))(document.querySelector(%q).getBoundingClientRect())`, selector))
}

// find waits for a place in the period where the highway has the colour of a kind. It is redrawn some frames after a change of scheme.
func (t tab) find(k kind) point {
	place := fmt.Sprintf(`(() => {
		const canvas = document.getElementById("highway");
		canvas.scrollIntoView({block: "nearest"});
		const box = canvas.getBoundingClientRect();
		const want = getComputedStyle(canvas).getPropertyValue("--%s");
		const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
		for (let i = 0; i < pixels.length / 4; i++) {
			if (pixels[4*i+3] === 255 && [0, 1, 2].every((c) => pixels[4*i+c] === parseInt(want.substr(1 + 2*c, 2), 16)))
				return {X: box.left + i %% canvas.width + 0.5, Y: box.top + Math.floor(i / canvas.width) + 1};
		}
		return null;
	})()`, k)
	t.Until(place)
	return evaluate[point](t, place)
}

//go:build browser

package ui

import (
	"cmp"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// tab is Chromium with the rig's page. The test fails if the page throws, breaks its policy or asks another server.
type tab struct {
	*rig
	ctx    context.Context
	server *httptest.Server

	mu     sync.Mutex
	faults []string
}

func (r *rig) open(path string) *tab {
	r.Helper()
	t := &tab{rig: r, server: httptest.NewServer(r.handler)}
	r.Cleanup(t.server.Close)
	// chromedp adds --no-sandbox for root alone.
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")), chromedp.DisableGPU, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	r.Cleanup(stop)
	t.ctx, stop = chromedp.NewContext(ctx)
	r.Cleanup(stop)
	r.must(chromedp.Listen(t.ctx, t.overhear))
	r.Cleanup(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		r.same("faults of the page", t.faults, []string(nil))
	})
	t.do(chromedp.EmulateViewport(1280, 1000), chromedp.Navigate(t.server.URL+path))
	return t
}

func (t *tab) overhear(event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		t.faults = append(t.faults, e.ExceptionDetails.Exception.Description)
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			t.faults = append(t.faults, e.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, t.server.URL+"/") {
			t.faults = append(t.faults, "asked for "+e.Request.URL)
		}
	}
}

func (t *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		t.Fatalf("%v\nThe page says:\n%s", err, evaluate[string](t, "document.body.innerText"))
	}
}

func evaluate[T any](t *tab, expression string) T {
	t.Helper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	t.must(err)
	return value
}

func (t *tab) click(selector string) {
	t.Helper()
	t.until(fmt.Sprintf("!document.querySelector(%q)?.closest('[inert]')", selector))
	t.do(chromedp.Click(chromedp.CSS(selector), chromedp.NodeVisible))
}

// until waits for an expression to be true.
func (t *tab) until(expression string) {
	t.Helper()
	t.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(
		`new Promise((done) => { const look = () => (%s) ? done() : setTimeout(look, 20); look(); })`, expression), chromedp.EvalAwaitPromise))
}

// shows waits until an element is visible and holds each text.
func (t *tab) shows(selector string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		t.until(fmt.Sprintf("[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && e.textContent.includes(%q))", selector, text))
	}
}

type point struct{ X, Y float64 }

// find waits for a place in the window where the highway has the colour of a kind. It is redrawn some frames after a change of scheme.
func (t *tab) find(k kind) point {
	t.Helper()
	place := fmt.Sprintf(`(() => {
		const canvas = document.getElementById("highway"), box = canvas.getBoundingClientRect();
		const want = getComputedStyle(canvas).getPropertyValue("--%s");
		const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
		for (let i = 0; i < pixels.length / 4; i++) {
			if (pixels[4*i+3] === 255 && [0, 1, 2].every((c) => pixels[4*i+c] === parseInt(want.substr(1 + 2*c, 2), 16)))
				return {X: box.left + i %% canvas.width + 0.5, Y: box.top + Math.floor(i / canvas.width) + 1};
		}
		return null;
	})()`, k)
	t.until(place)
	return evaluate[point](t, place)
}

// fits checks that nothing sticks out of a wide or a narrow window. It leaves
// pictures of both, light and dark, in the folder SLICELANE_SCREENSHOTS if that is set.
func (t *tab) fits(name string) {
	t.Helper()
	for _, width := range []int64{380, 1280} {
		for _, scheme := range []string{"dark", "light"} {
			media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
			_, err := chromedp.Call(t.ctx, emulation.SetEmulatedMedia, media)
			t.must(err)
			t.do(chromedp.EmulateViewport(width, 1000))
			over := evaluate[[]string](t, `new Promise(requestAnimationFrame).then(() => [...document.querySelectorAll("body *")]
				.filter((e) => e.getBoundingClientRect().right > innerWidth).map((e) => e.id || e.tagName))`)
			if len(over) > 0 {
				t.Errorf("%s sticks out of %d pixels: %v", name, width, over)
			}
			if dir := os.Getenv("SLICELANE_SCREENSHOTS"); dir != "" {
				picture, err := chromedp.Run(t.ctx, chromedp.FullScreenshot(100))
				t.must(err)
				t.must(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o600))
			}
		}
	}
}

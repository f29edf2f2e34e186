//go:build browser || emulator

// Package browsertest drives the web page in Chromium, for the tests of the page, the command and the stack.
package browsertest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// Tab is Chromium with one page. The test fails if the page throws, breaks its policy or asks another server.
type Tab struct {
	t      *testing.T
	ctx    context.Context
	server string

	mu     sync.Mutex
	faults []string
}

// shared is the Chromium of Share, if there is one. It is started when it is first needed.
var shared func() (context.Context, error)

// Share makes all tabs use one Chromium, which is much quicker. A TestMain calls it, and stop after the tests.
func Share() (stop func()) {
	browser, stop := newBrowser()
	shared = sync.OnceValues(func() (context.Context, error) { return browser, chromedp.Do(browser) })
	return stop
}

func newBrowser() (context.Context, func()) {
	// chromedp adds --no-sandbox for root alone.
	process, end := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")), chromedp.DisableGPU, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	browser, closeTab := chromedp.NewContext(process)
	return browser, func() {
		closeTab()
		end()
	}
}

// hurry has the page ask four times a second, so that no test waits for its timer.
const hurry = `{ const wait = setTimeout; window.setTimeout = (act, ms, ...rest) => wait(act, Math.min(ms, 250), ...rest); }`

// Open shows server + path. server has no final slash.
func Open(t *testing.T, server, path string) *Tab {
	t.Helper()
	tab := &Tab{t: t, server: server}
	var stop func()
	if shared == nil {
		tab.ctx, stop = newBrowser()
	} else {
		browser, err := shared()
		tab.must(err)
		tab.ctx, stop = chromedp.NewContext(browser)
	}
	t.Cleanup(stop)
	tab.must(chromedp.Listen(tab.ctx, tab.overhear))
	t.Cleanup(func() {
		if faults := tab.TakeFaults(); faults != "" {
			t.Errorf("faults of the page:\n%s", faults)
		}
	})
	Call(tab, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: hurry})
	Call(tab, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	tab.Do(chromedp.EmulateViewport(1280, 1000), chromedp.Navigate(server+path))
	return tab
}

func (tab *Tab) must(err error) {
	tab.t.Helper()
	if err != nil {
		tab.t.Fatal(err)
	}
}

func (tab *Tab) overhear(event any) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		tab.faults = append(tab.faults, e.ExceptionDetails.Exception.Description)
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			tab.faults = append(tab.faults, e.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, tab.server+"/") {
			tab.faults = append(tab.faults, "asked for "+e.Request.URL)
		}
	}
}

// TakeFaults returns the faults so far, which then no longer fail the test.
func (tab *Tab) TakeFaults() string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	faults := strings.Join(tab.faults, "\n")
	tab.faults = nil
	return faults
}

// Do runs steps, and fails the test with the page's text if they take over a minute.
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		tab.t.Fatalf("%v\nThe page says:\n%s", err, Evaluate[string](tab, "document.body.innerText"))
	}
}

// Call sends a command of the DevTools protocol.
func Call[P, R any](tab *Tab, command cdp.Command[P, R], params P) {
	tab.t.Helper()
	_, err := chromedp.Call(tab.ctx, command, params)
	tab.must(err)
}

// Evaluate returns the value of a JavaScript expression, or of the promise that it gives.
func Evaluate[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	value, err := chromedp.Run(tab.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	tab.must(err)
	return value
}

// Until waits for an expression to be true.
func (tab *Tab) Until(expression string) {
	tab.t.Helper()
	tab.Do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(
		`new Promise((done) => { const look = () => (%s) ? done() : setTimeout(look, 30); look(); })`, expression), chromedp.EvalAwaitPromise))
}

func visibleWith(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && e.innerText.replace(/\\s+/g, ' ').includes(%q))", selector, text)
}

// Shows waits until an element is visible and holds each text. A run of white space counts as one space.
func (tab *Tab) Shows(selector string, texts ...string) {
	tab.t.Helper()
	for _, text := range texts {
		tab.Until(visibleWith(selector, text))
	}
}

// Lacks waits until no such element is visible with the text, which may be empty.
func (tab *Tab) Lacks(selector, text string) {
	tab.t.Helper()
	tab.Until("!" + visibleWith(selector, text))
}

// Click waits until an element can be used, and clicks it.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.Until(fmt.Sprintf("((e) => e?.checkVisibility() && !e.closest('[aria-busy=true], [aria-disabled=true]'))(document.querySelector(%q))", selector))
	tab.Do(chromedp.Click(chromedp.CSS(selector), chromedp.NodeVisible))
}

// Type replaces the text of a field. "\r" is Enter.
func (tab *Tab) Type(selector, text string) {
	tab.t.Helper()
	tab.Click(selector)
	tab.Do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`document.querySelector(%q).select()`, selector)), chromedp.SendKeys(chromedp.CSS(selector), text))
}

// Download returns what the link leads to.
func (tab *Tab) Download(selector string) string {
	tab.t.Helper()
	tab.Shows(selector, "")
	return Evaluate[string](tab, fmt.Sprintf(`fetch(document.querySelector(%q).href).then((r) => r.ok ? r.text() : Promise.reject(r.status))`, selector))
}

// Fits checks that nothing sticks out of a wide or a narrow window. It leaves
// pictures of both, light and dark, in the folder SLICELANE_SCREENSHOTS if that is set.
func (tab *Tab) Fits(name string) {
	tab.t.Helper()
	dir := os.Getenv("SLICELANE_SCREENSHOTS")
	for _, width := range []int64{380, 1280} {
		tab.Do(chromedp.EmulateViewport(width, 1000))
		over := Evaluate[[]string](tab, `new Promise(requestAnimationFrame).then(() => [...document.querySelectorAll("body *")]
			.filter((e) => e.getBoundingClientRect().right > innerWidth).map((e) => e.id || e.tagName))`)
		if len(over) > 0 {
			tab.t.Errorf("%s sticks out of %d pixels: %v", name, width, over)
		}
		if dir == "" {
			continue
		}
		for _, scheme := range []string{"dark", "light"} {
			media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
			Call(tab, emulation.SetEmulatedMedia, media)
			tab.Save(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), chromedp.FullScreenshot(100))
		}
	}
}

// Save writes a picture to a file, once the page has been drawn again.
func (tab *Tab) Save(file string, take chromedp.Action[[]byte]) {
	tab.t.Helper()
	Evaluate[float64](tab, `new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame))`)
	picture, err := chromedp.Run(tab.ctx, take)
	tab.must(err)
	tab.must(os.WriteFile(file, picture, 0o600))
}

//go:build !js

package browsertest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
)

// patience only bounds how long a failure takes.
const patience = time.Minute

const askEvery = 30 * time.Millisecond

// Tab is one page, in a window of its own so that it is never hidden.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// Open loads a page until the end of the test. An exception or a violation of
// the page's security policy fails the test; a refused request does not.
func (b *Browser) Open(t *testing.T, url string) *Tab {
	t.Helper()
	ctx := b.window(t)
	watching, stopWatching := context.WithCancel(ctx)
	messages, watched := chromedp.Console(watching), make(chan struct{})
	go func() {
		defer close(watched)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Type == "error" && m.Source != "network" {
				t.Errorf("the page reports: %v", m)
			}
		}
	}()
	t.Cleanup(func() {
		stopWatching()
		<-watched
		b.release(ctx)
	})
	_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}})
	require.NoError(t, err)
	tab := &Tab{t, ctx}
	run(tab, chromedp.EmulateViewport(1440, 860))
	tab.visit(url)
	return tab
}

func (tab *Tab) visit(url string) {
	tab.t.Helper()
	tab.load(func() error {
		_, err := chromedp.Call(tab.ctx, page.Navigate, page.NavigateParams{URL: url})
		return err
	})
}

// load waits for the document that navigate brings.
func (tab *Tab) load(navigate func() error) {
	tab.t.Helper()
	loaded := func() string { // or "", also while there is no document to ask
		began, _ := chromedp.Run(tab.ctx, chromedp.Evaluate[string](`document.readyState === "complete" ? String(performance.timeOrigin) : ""`))
		return began
	}
	wait := func(old string) (began string) {
		for deadline := time.Now().Add(patience); began == "" || began == old; time.Sleep(askEvery) {
			require.True(tab.t, time.Now().Before(deadline), "the page does not load")
			began = loaded()
		}
		return began
	}
	old := wait("")
	require.NoError(tab.t, navigate())
	wait(old)
}

func (b *Browser) window(t *testing.T) context.Context {
	select {
	case ctx := <-b.idle:
		return ctx
	default:
		ctx, _ := chromedp.NewContext(b.ctx)                       // it ends with the browser
		_, err := chromedp.Call(ctx, network.Disable, cdp.Empty{}) // reporting each request is much of the browser's work
		require.NoError(t, err)
		return ctx
	}
}

// release empties a window for the next test, or else closes it.
func (b *Browser) release(window context.Context) {
	ctx, cancel := context.WithTimeout(window, patience)
	defer cancel()
	_, moveErr := chromedp.Call(ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseMoved"})
	_, clearErr := chromedp.Run(ctx, chromedp.Evaluate[string]("String(sessionStorage.clear())"))
	_, leaveErr := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: "about:blank"})
	if errors.Join(moveErr, clearErr, leaveErr) == nil {
		select {
		case b.idle <- window:
			return
		default:
		}
	}
	_ = chromedp.Cancel(window)
}

func run[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(tab.t, err)
	return result
}

// Eval returns the value of a JavaScript expression, as a string.
func (tab *Tab) Eval(expression string) string {
	tab.t.Helper()
	return run(tab, chromedp.Evaluate[string]("String("+expression+")"))
}

// Wait returns the value of an expression once it matches a regular expression.
func (tab *Tab) Wait(expression, pattern string) string {
	tab.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(patience); ; time.Sleep(askEvery) {
		got := tab.Eval(expression)
		if wanted.MatchString(got) {
			return got
		}
		if time.Now().After(deadline) {
			tab.t.Fatalf("%s is %q, which does not match %q; the page says:\n%.2000s",
				expression, got, pattern, tab.Eval("document.body.innerText"))
		}
	}
}

// WaitText returns the text of the first element that a CSS selector finds, once
// it matches a regular expression. An absent element has the text "undefined".
func (tab *Tab) WaitText(selector, pattern string) string {
	tab.t.Helper()
	return tab.Wait(fmt.Sprintf("document.querySelector(%q)?.textContent", selector), pattern)
}

// Click clicks the middle of an element with the mouse, once it is there.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.ClickAt(selector, 0.5, 0.5)
}

// ClickAt is Click at fractions of the element's width and height.
func (tab *Tab) ClickAt(selector string, across, down float64) {
	tab.t.Helper()
	x, y := tab.pointIn(selector, across, down)
	run(tab, chromedp.MouseClickXY(x, y))
}

// pointIn scrolls to an element once it is there, and returns a point at fractions of its size.
func (tab *Tab) pointIn(selector string, across, down float64) (x, y float64) {
	tab.t.Helper()
	const locate = `((element) => {
		element?.scrollIntoView({block: "nearest", inline: "nearest"});
		const box = element?.getBoundingClientRect();
		return box && (box.x + box.width * %v) + " " + (box.y + box.height * %v);
	})(document.querySelector(%q))`
	_, err := fmt.Sscan(tab.Wait(fmt.Sprintf(locate, across, down, selector), `^\d`), &x, &y)
	require.NoError(tab.t, err)
	return x, y
}

// Type presses keys. Package chromedp/kb names the special ones.
func (tab *Tab) Type(keys string) {
	tab.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		down.Text = events[1].Text // with the press, so that a page can prevent it as it can a real one
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			run(tab, chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
				_, err := cdp.Call(ctx, target, input.DispatchKeyEvent, *event)
				return err
			}))
		}
	}
}

// Screenshot writes NAME.png to the directory in ORRERY_SCREENSHOTS, if that is set.
func (tab *Tab) Screenshot(name string) {
	tab.t.Helper()
	if dir := os.Getenv("ORRERY_SCREENSHOTS"); dir != "" {
		require.NoError(tab.t, os.WriteFile(filepath.Join(dir, name+".png"), run(tab, chromedp.CaptureScreenshot()), 0o644))
	}
}

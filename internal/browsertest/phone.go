//go:build !js

package browsertest

import (
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// Phone makes the tab a touch screen of that size, in CSS pixels.
func (tab *Tab) Phone(width, height int64) {
	tab.t.Helper()
	run(tab, chromedp.EmulateViewport(width, height, chromedp.EmulateMobile, chromedp.EmulateTouch))
	tab.Wait("innerHeight", fmt.Sprintf("^%d$", height)) // a page that is too wide is scaled down, and so is higher
}

// Tap touches an element with a finger, at fractions of its width and height.
func (tab *Tab) Tap(selector string, across, down float64) {
	tab.t.Helper()
	x, y := tab.pointIn(selector, across, down)
	for _, event := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: x, Y: y}}},
		{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		_, err := chromedp.Call(tab.ctx, input.DispatchTouchEvent, event)
		require.NoError(tab.t, err)
	}
}

// Drag drags the mouse along the middle of an element, between fractions of its width.
func (tab *Tab) Drag(selector string, from, to float64) {
	tab.t.Helper()
	start, y := tab.pointIn(selector, from, 0.5)
	end, _ := tab.pointIn(selector, to, 0.5)
	run(tab, chromedp.DragAndDropXY(start, y, end, y))
}

// Reload loads the page again.
func (tab *Tab) Reload() {
	tab.t.Helper()
	tab.load(func() error {
		_, err := chromedp.Call(tab.ctx, page.Reload, page.ReloadParams{})
		return err
	})
}

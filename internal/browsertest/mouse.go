//go:build !js

package browsertest

import (
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// Resize gives the window that size, in CSS pixels.
func (tab *Tab) Resize(width, height int64) {
	tab.t.Helper()
	run(tab, chromedp.EmulateViewport(width, height))
}

// Mouse is the pointer at rest. What is under it may change.
type Mouse struct {
	tab  *Tab
	x, y float64
}

// Point moves the mouse to the middle of an element, once it is there.
func (tab *Tab) Point(selector string) Mouse {
	tab.t.Helper()
	x, y := tab.pointIn(selector, 0.5, 0.5)
	_, err := chromedp.Call(tab.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseMoved", X: x, Y: y})
	require.NoError(tab.t, err)
	return Mouse{tab, x, y}
}

// Click clicks where the mouse is. The count is 1, or 2 for the second half of a double click.
func (m Mouse) Click(count int) {
	m.tab.t.Helper()
	run(m.tab, chromedp.MouseClickXY(m.x, m.y, chromedp.ClickCount(count)))
}

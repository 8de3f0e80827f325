//go:build !js

package browsertest

import (
	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// Hide minimizes the tab's window, so that the page gets no frames.
func (tab *Tab) Hide() {
	tab.t.Helper()
	tab.setWindow("minimized")
	tab.Wait("document.hidden", "^true$")
}

// Show undoes Hide.
func (tab *Tab) Show() {
	tab.t.Helper()
	tab.setWindow("normal")
	tab.Wait("document.hidden", "^false$")
}

func (tab *Tab) setWindow(state browser.WindowState) {
	tab.t.Helper()
	window, err := chromedp.Call(tab.ctx, browser.GetWindowForTarget, browser.GetWindowForTargetParams{})
	require.NoError(tab.t, err)
	_, err = chromedp.Call(tab.ctx, browser.SetWindowBounds, browser.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: &browser.Bounds{WindowState: state}})
	require.NoError(tab.t, err)
}

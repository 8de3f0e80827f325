//go:build !js

package browsertest

import (
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// Finger is one touch that lasts. Several can be down at once.
type Finger struct {
	tab   *Tab
	point input.TouchPoint
}

// Press puts down the finger of that number, at fractions of an element's width and height.
func (tab *Tab) Press(number float64, selector string, across, down float64) *Finger {
	tab.t.Helper()
	f := &Finger{tab, input.TouchPoint{ID: &number}}
	f.point.X, f.point.Y = tab.pointIn(selector, across, down)
	f.dispatch("touchStart")
	return f
}

// Slide moves the finger by so many CSS pixels.
func (f *Finger) Slide(right, down float64) {
	f.tab.t.Helper()
	f.point.X, f.point.Y = f.point.X+right, f.point.Y+down
	f.dispatch("touchMove")
}

// Lift ends the touch.
func (f *Finger) Lift() {
	f.tab.t.Helper()
	f.dispatch("touchEnd")
}

func (f *Finger) dispatch(kind input.DispatchTouchEventType) {
	f.tab.t.Helper()
	_, err := chromedp.Call(f.tab.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: []*input.TouchPoint{&f.point}})
	require.NoError(f.tab.t, err)
}

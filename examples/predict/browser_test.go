//go:build !js

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/browsertest"
)

// page is built once for all the servers.
var page = sync.OnceValues(func() (http.Handler, error) { return buildPage(context.Background()) })

// startServing runs -serve on a free port, and returns the address that it prints.
func startServing(t *testing.T, bots int) (url string, stop func()) {
	printed, out := io.Pipe()
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		err := serveToBrowsers(ctx, out, options{serve: "127.0.0.1:0", bots: bots}, func(context.Context) (http.Handler, error) { return page() })
		out.CloseWithError(err)
		ended <- err
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-ended)
	})
	t.Cleanup(stop)
	lines := bufio.NewScanner(printed)
	for lines.Scan() {
		if url, ok := strings.CutPrefix(lines.Text(), "play at "); ok {
			return url, stop
		}
	}
	require.FailNow(t, "no address was printed", lines.Err())
	return "", nil
}

func slide(tab *browsertest.Tab, id string, to int) {
	tab.Eval(fmt.Sprintf(`%s.value = %d, %[1]s.dispatchEvent(new Event("input", {bubbles: true}))`, id, to))
}

func key(tab *browsertest.Tab, event, code string) {
	tab.Eval(fmt.Sprintf(`dispatchEvent(new KeyboardEvent(%q, {code: %q}))`, event, code))
}

// millisecondsToMove holds a key until the fighter has moved on the screen.
func millisecondsToMove(tab *browsertest.Tab, code string) string {
	tab.Eval(fmt.Sprintf(`((from, began) => {
		window.took = "";
		dispatchEvent(new KeyboardEvent("keydown", {code: %q}));
		requestAnimationFrame(function look() {
			if (position.textContent === from) return requestAnimationFrame(look);
			window.took = Math.round(performance.now() - began);
			dispatchEvent(new KeyboardEvent("keyup", {code: %[1]q}));
		});
	})(position.textContent, performance.now()), 0`, code))
	return tab.Wait("window.took", `^\d+$`)
}

func TestThePageIsPlayable(t *testing.T) {
	t.Parallel()
	go page() //nolint:errcheck // while the browser starts; the servers report the error
	browser := browsertest.Start(t)

	t.Run("alone", func(t *testing.T) {
		t.Parallel()
		url, stop := startServing(t, 0)
		tab := browser.Open(t, url)
		tab.Resize(800, 600) // a small canvas is quick to draw without a GPU
		tab.WaitText("#position", `^740, 540$`)
		key(tab, "keydown", "KeyS")
		tab.WaitText("#position", `^740, 580$`) // at the edge
		key(tab, "keyup", "KeyS")
		tab.ClickAt("#field", 0.5, 0.5)
		tab.WaitText("#shots", `^1$`)

		slide(tab, "loss", 0)
		slide(tab, "delay", 300)
		tab.WaitText("#delay-shown", `^300 ms$`)
		tab.WaitText("#round-trip", `^([5-9]\d\d|\d{4,}) ms$`)
		tab.Click("#prediction")
		assert.Regexp(t, `^([6-9]\d\d|\d{4,})$`, millisecondsToMove(tab, "KeyW"), "without prediction it takes a round trip")

		stop()
		tab.WaitText("#message", `^Not connected`)
	})

	t.Run("on a phone", func(t *testing.T) {
		t.Parallel()
		url, _ := startServing(t, 0)
		tab := browser.Open(t, url)
		tab.Phone(360, 740)
		tab.WaitText("#position", `^740, 540$`)
		assert.Equal(t, "360", tab.Eval("document.documentElement.scrollWidth"))
		assert.Equal(t, "true false", tab.Eval(`[".touch", ".keys"].map((hint) => document.querySelector(hint).checkVisibility()).join(" ")`))

		tab.Tap("#field", 0.25, 0.3)
		tab.WaitText("#shots", `^1$`)
		thumb := tab.Press(1, "#field", 0.25, 0.3)
		thumb.Slide(0, 40)
		tab.WaitText("#position", `^740, 580$`)
		thumb.Slide(40, -40)
		trigger := tab.Press(2, "#field", 0.75, 0.5)
		tab.WaitText("#shots", `^([2-9]|\d\d+)$`)
		trigger.Lift()
		tab.WaitText("#position", `^780, 580$`) // the thumb walks on, whatever another finger does
		thumb.Lift()
		assert.Equal(t, "0", tab.Eval("scrollY"), "a drag on the field does not scroll")

		tab.Screenshot("shooter-phone")
		tab.Tap("#prediction", 0.5, 0.5)
		tab.Wait("prediction.checked", "^false$")
	})

	t.Run("against bots", func(t *testing.T) {
		t.Parallel()
		url, _ := startServing(t, 6)
		tab := browser.Open(t, url)
		tab.Resize(1000, 600)
		tab.WaitText("#corrections", `^[1-9]`) // a bot has hit the player
		tab.Screenshot("shooter")
		for _, aid := range []string{"#smoothing", "#interpolation", "#compensation", "#repeats", "#sound"} {
			tab.Click(aid)
		}
		tab.ClickAt("#field", 0.5, 0.5)
		key(tab, "keydown", "Space")
		tab.WaitText("#shots", `^([3-9]|\d\d+)$`)
	})
}

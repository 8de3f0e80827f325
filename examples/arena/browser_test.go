//go:build !js

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/internal/browsertest"
)

// startServing runs -serve on a free port, and returns the address that it prints.
func startServing(t *testing.T, config battle.Config) string {
	printed, out := io.Pipe()
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		err := serveToBrowsers(ctx, out, config, "127.0.0.1:0", inspect.Timeout(time.Minute))
		out.CloseWithError(err)
		ended <- err
	}()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-ended)
	})
	lines := bufio.NewScanner(printed)
	for lines.Scan() {
		if url, ok := strings.CutPrefix(lines.Text(), "battle "); ok {
			return strings.TrimSpace(url)
		}
	}
	require.FailNow(t, "no address was printed", lines.Err())
	return ""
}

// colourAt is the JavaScript for the colour of the canvas at fractions of its size.
func colourAt(across, down float64) string {
	return fmt.Sprintf(`field.getContext("2d").getImageData(field.width * %v, field.height * %v, 1, 1).data`, across, down)
}

func TestAnOrderInOneTabIsSeenInAnother(t *testing.T) {
	browser := browsertest.Start(t)
	url := startServing(t, battle.Config{Units: 400, Seed: 1})
	first, second := browser.Open(t, url), browser.Open(t, url)
	inspector := browser.Open(t, url+"inspect/#/clients")
	for _, tab := range []*browsertest.Tab{first, second} {
		tab.WaitText("#bars", `^4\d\d$`)
		tab.WaitText("#jade .units", `^1\d\d units$`)
		tab.WaitText("#jade .order", "^roaming$")
	}
	inspector.WaitText("main.clients h2", "^2 clients$")

	// An order lasts for some ticks. Giving them one at a time keeps a slow tab from missing it.
	inspector.Click("#pause")
	inspector.WaitText(".rate", "^paused$")
	first.Type("3")
	first.ClickAt("#field", 0.25, 0.5)
	inspector.Type("4")
	inspector.WaitText("main.events", `From\[.*Order\].*Team 2To`)
	inspector.Click("#step")
	second.WaitText("#jade .order", `^rallying at (39[89]|40[012]), (44[89]|45[012])$`)
	second.Wait(colourAt(0.25, 0.5), "^63,211,157,255$")

	tick := second.WaitText("#tick", "")
	inspector.WaitText("#tick", "^"+tick+"$")

	second.Eval("field.focus()")
	second.Type("2" + kb.ArrowRight + kb.Enter)
	inspector.WaitText("main.events", `From\[.*Order\].*Team 1To`)
	inspector.Click("#step")
	first.WaitText("#azure .order", "^rallying at 840, 450$")
}

func TestServingSaysWhatItNeeds(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	err := serveToBrowsers(t.Context(), io.Discard, battle.Config{Units: 40}, "127.0.0.1:0")
	assert.ErrorContains(t, err, "needs the go command on PATH")
}

// TestScreenshots makes the pictures for the docs.
func TestScreenshots(t *testing.T) {
	if os.Getenv("ORRERY_SCREENSHOTS") == "" {
		t.Skip("set ORRERY_SCREENSHOTS to a directory")
	}
	browser := browsertest.Start(t)
	url := startServing(t, battle.Config{Units: 4000, Seed: 1})
	t.Run("arena", func(t *testing.T) {
		tab := browser.Open(t, url)
		tab.WaitText("#bars", `^\d,\d+$`)
		tab.ClickAt("#field", 0.62, 0.42)
		tab.WaitText("#amber .kills", `^[5-9]\d\d |,`)
		tab.Screenshot("arena")
	})
	t.Run("inspector", func(t *testing.T) {
		tab := browser.Open(t, url+"inspect/#/entities?with=health&tagged=leader")
		tab.Click("tbody tr:nth-child(5) a")
		tab.WaitText("#children", "v")
		tab.WaitText(".rate", "/s")
		tab.Screenshot("inspector")
	})
}

//go:build !js

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/examples/arena/web"
	"github.com/orrery/orrery/internal/browsertest"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/ws"
	"github.com/orrery/orrery/resources"
)

// colourAt is the JavaScript for the colour of the canvas at fractions of its size.
func colourAt(across, down float64) string {
	return fmt.Sprintf(`field.getContext("2d").getImageData(field.width * %v, field.height * %v, 1, 1).data`, across, down)
}

// The steps share a server and a tab, since building and starting the client is most of the
// cost. The battle is mostly paused: then the tab cannot miss an order, and draws little.
func TestTheArenaInABrowser(t *testing.T) {
	browser := browsertest.Start(t)
	a := startArena(t, 160)
	a.control(t, "pause")
	tab := browser.Open(t, a.url)
	tab.WaitText("#bars", `^1\d\d$`)
	tab.WaitText("#jade .units", `^\d\d units$`)
	tab.WaitText("#message", `^The battle is paused\.$`)

	t.Log("an order waits for a tick, and is seen by another client")
	tab.Type("3")
	tab.ClickAt("#field", 0.25, 0.5)
	tab.WaitText("#message", `^The battle is paused\. Your order waits for its next tick\.$`)
	a.stepWith(t, 2)
	tab.WaitText("#jade .order", `^rallying at (39[89]|40[012]), (44[89]|45[012])$`)
	tab.Wait(colourAt(0.25, 0.5), "^63,211,157,255$")
	tab.WaitText("#message", `^The battle is paused\.$`)
	tab.Screenshot("arena-paused")
	assert.InDelta(t, 400, a.ralliesSeen(t)[2].At.X, 2)

	tab.Eval("field.focus()")
	tab.Type("2" + kb.ArrowRight + kb.Enter)
	a.stepWith(t, 1)
	tab.WaitText("#azure .order", "^rallying at 840, 450$")

	t.Log("no screen scrolls")
	for _, size := range [][2]int64{{768, 1024}, {320, 480}} {
		tab.Phone(size[0], size[1])
		assert.Equal(t, fmt.Sprint(size[0], size[1]), tab.Eval(pageSize))
		tab.Screenshot(fmt.Sprint("arena-", size[0]))
	}
	tab.Wait(colourAt(0.5, 0.25), "^63,211,157,255$") // the field is turned
	tab.Type(kb.ArrowRight + kb.Enter)                // and the keys with it
	a.stepWith(t, 1)
	tab.WaitText("#azure .order", "^rallying at 840, 410$")

	t.Log("a phone is filled, either way up, and takes taps")
	for _, screen := range []struct {
		width, height int64
		rally         string
	}{{667, 331, `^rallying at (39\d|40\d), (67\d|68\d)$`}, {375, 553, `^rallying at (119\d|120\d), (67\d|68\d)$`}} {
		const bars = 79 // the height of the buttons and the footer
		tab.Phone(screen.width, screen.height)
		assert.Equal(t, fmt.Sprint(screen.width, screen.height), tab.Eval(pageSize))
		assert.Equal(t, fmt.Sprint(screen.width, screen.height-bars), tab.Eval(`field.clientWidth + " " + field.clientHeight`))
		tab.Tap("#rose", 0.5, 0.5)
		tab.Wait("rose.ariaPressed", "true")
		tab.Tap("#field", 0.25, 0.75)
		a.stepWith(t, 3)
		tab.WaitText("#rose .order", screen.rally)
		tab.Screenshot(fmt.Sprint("arena-", screen.width))
	}

	if stopSignal != nil {
		t.Log("a server that is stopped is not answering, and takes no order")
		require.NoError(t, a.process.Signal(stopSignal))
		tab.WaitText("#message", `^The server is not answering\.$`)
		tab.WaitText("#traffic", "^–$")
		tab.Tap("#amber", 0.5, 0.5)
		tab.Tap("#field", 0.5, 0.8)
		tab.WaitText("#message", `^The server is not answering\. Your order was not sent\.$`)
		tab.Screenshot("arena-silent")
		require.NoError(t, a.process.Signal(continueSignal))
	}
	stopped := tab.WaitText("#tick", "")
	a.control(t, "resume")
	tab.WaitText("#message", "^$")
	tab.Wait("Number(tick.textContent.replace(',', '')) > 5 + "+strings.ReplaceAll(stopped, ",", ""), "true")
	assert.Equal(t, "roaming", tab.WaitText("#amber .order", ""))
	if stopSignal != nil {
		require.NoError(t, a.process.Signal(stopSignal)) // this time in a battle that runs
		tab.WaitText("#message", `^The server is not answering\.$`)
	}

	t.Log("no order reaches the next battle")
	require.NoError(t, a.process.Kill())
	tab.WaitText("#message", `^No connection to the server\. Trying again…$`)
	tab.Tap("#field", 0.5, 0.8)
	tab.WaitText("#message", `Your order was not sent\.$`)
	a.replace(nextBattle(t))
	tab.WaitText("#bars", `^[4-6]\d$`)
	tab.Tap("#jade", 0.5, 0.5)
	tab.Wait(`document.body.dataset.link === "running" && !field.click()`, "true")
	tab.WaitText("#jade .order", "^rallying") // an earlier order would have come before this one
	assert.Equal(t, "roaming,roaming,roaming", tab.Eval(`[amber, azure, rose].map((team) => team.querySelector(".order").textContent)`))
}

const pageSize = `document.documentElement.scrollWidth + " " + document.documentElement.scrollHeight`

// nextBattle runs a small one in this process, for a page that is already open.
func nextBattle(t *testing.T) http.Handler {
	mux := http.NewServeMux()
	game, err := battle.New(battle.Config{Units: 40, Seed: 2}, new(web.Host).Plugin(mux))
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- game.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		assert.ErrorIs(t, <-ended, context.Canceled)
	})
	return mux
}

// ralliesSeen joins as a client that knows no event but orders.
func (a *arena) ralliesSeen(t *testing.T) battle.Rallies {
	view, err := battle.NewView()
	require.NoError(t, err)
	client := netsync.NewClient(view.Group(), ws.Dialer("ws"+strings.TrimPrefix(a.url, "http")+"sync"),
		netsync.ClientConfig{Events: []netsync.Event{netsync.FromClient[battle.Order]("order")}})
	defer client.Close()
	for deadline := time.Now().Add(time.Minute); client.ID() == 0; time.Sleep(5 * time.Millisecond) {
		require.NoError(t, client.Update())
		require.True(t, time.Now().Before(deadline), client.Err())
	}
	assert.Equal(t, 2, strings.Count(a.ask(t, http.MethodGet, "clients"), `"RoundTrip"`))
	return *resources.Must[battle.Rallies](view.Group())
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
	url := startArena(t, 4000).url
	t.Run("arena", func(t *testing.T) {
		tab := browser.Open(t, url)
		tab.WaitText("#bars", `^\d,\d+$`)
		tab.ClickAt("#field", 0.62, 0.42)
		tab.WaitText("#amber .kills", `^[5-9]\d\d |,`)
		tab.Screenshot("arena")
	})
	t.Run("inspector", func(t *testing.T) {
		tab := browser.Open(t, url+"inspect/#/entities?tagged=leader&where=health.Now<280")
		tab.WaitText("#range", "^1–50")
		tab.Click("tbody tr:nth-child(5) a")
		tab.WaitText(".rate", "/s")
		tab.Point(".brand")
		tab.WaitText("#held", "^undefined$")
		tab.Screenshot("inspector")
	})
	t.Run("history", func(t *testing.T) {
		tab := browser.Open(t, url+"inspect/#/entities?tagged=leader&with=burning&where=health.Now>200")
		tab.WaitText("tbody", "leader")
		tab.Click("#pause")
		tab.WaitText(".rate", "paused")
		tab.Click("tbody a")
		tab.Click("#watch")
		tab.Click("#pause-at")
		tab.Type("health.Now<130\r")
		tab.WaitText(".history .term", "130")
		tab.Click("#resume")
		tab.WaitText("#tripped", "health")
		tab.Screenshot("history")
	})
}

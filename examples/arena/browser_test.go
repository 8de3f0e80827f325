//go:build !js

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/events"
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

// The steps share a server and two tabs, since building and starting the client is most of
// the cost. The battle is mostly paused: then no tab can miss an order, and tabs draw little.
func TestTheArenaInABrowser(t *testing.T) {
	browser := browsertest.Start(t)
	a := startArena(t, 160)
	a.control(t, "pause")
	desk, phone := browser.Open(t, a.url), browser.Open(t, a.url)
	phone.Phone(375, 553)
	for _, tab := range []*browsertest.Tab{desk, phone} {
		tab.WaitText("#bars", `^1\d\d$`)
		tab.WaitText("#jade .units", `^\d\d units$`)
		tab.WaitText("#message", `^The battle is paused\.$`)
	}
	assert.Equal(t, 2, strings.Count(a.ask(t, http.MethodGet, "clients"), `"RoundTrip"`))

	t.Log("an order in one tab waits for a tick, and is seen in the other")
	desk.Type("3")
	desk.ClickAt("#field", 0.25, 0.5)
	desk.WaitText("#message", `^The battle is paused\. Your order waits for its next tick\.$`)
	a.stepWith(t, 2)
	phone.WaitText("#jade .order", `^rallying at (39[89]|40[012]), (44[89]|45[012])$`)
	desk.Wait(colourAt(0.25, 0.5), "^63,211,157,255$")
	phone.Wait(colourAt(0.5, 0.25), "^63,211,157,255$") // the field is turned
	desk.WaitText("#message", `^The battle is paused\.$`)
	desk.Screenshot("arena-paused")

	t.Log("the keys aim as the screen is held")
	for tab, want := range map[*browsertest.Tab]string{desk: "840, 450", phone: "800, 410"} {
		tab.Eval("field.focus()")
		tab.Type("2" + kb.ArrowRight + kb.Enter)
		a.stepWith(t, 1)
		desk.WaitText("#azure .order", "^rallying at "+want+"$")
	}

	t.Log("a phone is filled, either way up, and takes taps")
	for _, screen := range []struct {
		width, height int64
		rally         string
	}{{667, 331, `^rallying at (39\d|40\d), (67\d|68\d)$`}, {375, 553, `^rallying at (119\d|120\d), (67\d|68\d)$`}} {
		phone.Phone(screen.width, screen.height)
		assert.Equal(t, fmt.Sprint(screen.width, screen.height), phone.Eval(pageSize))
		assert.Equal(t, fmt.Sprint(screen.width, screen.height-79), phone.Eval(`field.clientWidth + " " + field.clientHeight`))
		phone.Tap("#rose", 0.5, 0.5)
		phone.Wait("rose.ariaPressed", "true")
		phone.Tap("#field", 0.25, 0.75)
		a.stepWith(t, 3)
		phone.WaitText("#rose .order", screen.rally)
		phone.Screenshot(fmt.Sprint("arena-", screen.width))
	}
	for _, size := range [][2]int64{{320, 480}, {768, 1024}, {1024, 768}} {
		desk.Phone(size[0], size[1])
		assert.Equal(t, fmt.Sprint(size[0], size[1]), desk.Eval(pageSize))
		desk.Screenshot(fmt.Sprint("arena-", size[0]))
	}
	desk.Eval(`location.replace("about:blank")`)

	if stopSignal != nil {
		t.Log("a server that is stopped is not answering, and takes no order")
		require.NoError(t, a.process.Signal(stopSignal))
		phone.WaitText("#message", `^The server is not answering\.$`)
		phone.WaitText("#traffic", "^–$")
		phone.Tap("#amber", 0.5, 0.5)
		phone.Tap("#field", 0.5, 0.8)
		phone.WaitText("#message", `^The server is not answering\. Your order was not sent\.$`)
		phone.Screenshot("arena-silent")
		require.NoError(t, a.process.Signal(continueSignal))
	}
	stopped := phone.WaitText("#tick", "")
	a.control(t, "resume")
	phone.WaitText("#message", "^$")
	phone.Wait("Number(tick.textContent.replace(',', '')) > 5 + "+strings.ReplaceAll(stopped, ",", ""), "true")
	assert.Equal(t, "roaming", phone.WaitText("#amber .order", ""))
	if stopSignal != nil {
		require.NoError(t, a.process.Signal(stopSignal)) // this time in a battle that runs
		phone.WaitText("#message", `^The server is not answering\.$`)
	}

	t.Log("no order reaches the next battle")
	require.NoError(t, a.process.Kill())
	phone.WaitText("#message", `^No connection to the server\. Trying again…$`)
	phone.Tap("#field", 0.5, 0.8)
	phone.WaitText("#message", `Your order was not sent\.$`)
	a.replace(nextBattle(t))
	phone.WaitText("#bars", `^[4-6]\d$`)
	phone.Tap("#jade", 0.5, 0.5)
	phone.Wait(`document.body.dataset.link === "running" && !field.click()`, "true")
	phone.WaitText("#jade .order", "^rallying") // an earlier order would have come before this one
	assert.Equal(t, "roaming,roaming,roaming", phone.Eval(`[amber, azure, rose].map((team) => team.querySelector(".order").textContent)`))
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

func TestAClientThatKnowsOnlyOrdersPlays(t *testing.T) {
	server := httptest.NewServer(nextBattle(t))
	defer server.Close()
	view, err := battle.NewView()
	require.NoError(t, err)
	g := view.Group()
	client := netsync.NewClient(g, ws.Dialer("ws://"+server.Listener.Addr().String()+"/sync"),
		netsync.ClientConfig{Events: []netsync.Event{netsync.FromClient[battle.Order]("order")}})
	defer client.Close()
	events.Send(g, battle.Order{Team: 1, To: battle.Vec{X: 5}})
	for deadline := time.Now().Add(time.Minute); resources.Must[battle.Rallies](g)[1].At.X != 5; time.Sleep(5 * time.Millisecond) {
		require.NoError(t, client.Update())
		require.True(t, time.Now().Before(deadline), "the order was not obeyed")
	}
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
		tab := browser.Open(t, url+"inspect/#/entities?with=health&tagged=leader")
		tab.Click("tbody tr:nth-child(5) a")
		tab.WaitText("#children", "v")
		tab.WaitText(".rate", "/s")
		tab.Screenshot("inspector")
	})
}

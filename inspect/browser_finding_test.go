//go:build !js

package inspect_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/internal/browsertest"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync/ws"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

func countOf(tab *browsertest.Tab, selector string) string {
	return tab.Eval(fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

func saysWhyAValueChanged(t *testing.T, open opener) {
	g := newGame()
	group.OnSet(g.Group, func(e entity.ID, h health) {
		if h.Current < 4 {
			group.Set(g.Group, e, name{"ghost"})
		}
	})
	tab := open(g.schedule(t, schedule.Config{}, wound("poison", 1, 1), wound("lava", 3, 5)), "#/entities?id=0v1")
	tab.WaitText("#watch", "Watch")
	tab.Type("w")
	tab.Click("#pause-at")
	tab.Type("health.Now < 4" + kb.Enter)
	tab.WaitText("#notice", `no field "Now"; it has Current, Max`)
	tab.Eval(`document.getElementById("pause-at").select()`)
	tab.Type("health.Current < 4" + kb.Enter)
	tab.WaitText(".history .term", "^health.Current<4$")
	tab.Click("#resume")

	tab.WaitText("#tripped", "Paused at health.Current<4 of 0v1, in tick 5:health Current 6 → 3 by lava")
	tab.WaitText(".story tbody", `^5nameText hero → ghost lava › OnSet health inspect_test.saysWhy.*5healthCurrent 6 → 3 lava1healthCurrent 7 → 6 poison$`)
	tab.WaitText(`.plot[data-name="health.Current"]`, "3 to 7")
	tab.Click(`.detail [data-name="health"] .last-change`)
	tab.WaitText("#range", "^1–2 of 2$")
	tab.Click(`[title="Stop watching 0v1"]`)
	tab.WaitText("main", "Nothing is watched")
}

func showsOneTickWhole(t *testing.T, open opener) {
	g := newGame()
	tab := open(g.schedule(t, schedule.Config{}, busyTick(g)), "#/entities?id=0v1")
	tab.Click("#step")
	tab.WaitText("#tick", "^1$")
	tab.Type("4")
	tab.WaitText(".more", "^Read all 632$")
	tab.Click(".more")
	tab.Click("#last")
	tab.WaitText(".lines li:last-child", "^6322v1$")
	tab.Click(".offer")
	tab.WaitText("#range", "^1–7 of 7$")

	tab.Type("5")
	tab.WaitText("main.log #range", "^1–100 of 1,500$")
	tab.Click("#last")
	tab.WaitText("tbody tr:last-child", "^0updateswarm3v1spawned$")
	tab.Type(".")
	tab.WaitText("#range", "of 3,000$")
	tab.Click(`[aria-label="Ticks"] a:nth-child(2)`)
	tab.WaitText("#range", "^1–100 of 1,500$")
	tab.Click("#entity-filter")
	tab.Type("3v251" + kb.Enter)
	tab.WaitText("#range", "^1–6 of 6$")
}

type pair[A, B any] struct {
	First  A
	Second B
}

func readsTheFilterAsTyped(t *testing.T, open opener) {
	g := newRichGame()
	group.Set(g.Group, g.rival, pair[int, string]{})
	a := g.run(t)
	tab := open(a, "#/worlds")
	tab.WaitText("main", "core")
	tab.Type("/pos")
	assert.Equal(t, "pos", tab.Eval(`document.getElementById("filter").value`))
	tab.Type("ition #blue" + kb.Enter)
	tab.WaitText(".listing", "^position#blue|#blueposition.*1–1 of 1.*2v1")
	assert.False(t, ask[status](a, "GET overview").Paused)

	for _, c := range []struct{ typed, shown string }{
		{"inspect_test.pair[int, string]", "of 1.*2v1"},
		{"peer info, health.Current > 6", "of 1.*0v1"},
		{"peer info.Wait<2s name = “hero”", "of 1.*0v1"},
		{"name != 'Old Tom' Health.current>6", "of 1.*0v1"},
		{"child_of=0v1", "of 1.*1v1"},
		{"red", "there is a tag: #red"},
		{"health.Now<20", "it has Current, Max"},
	} {
		tab.Eval(`location.hash = "#/entities"`)
		tab.WaitText("#range", "of 4$")
		tab.Eval(fmt.Sprintf(`document.getElementById("filter").value = %q`, c.typed))
		tab.Type(kb.Enter)
		tab.WaitText(".listing", `(of 1[^,\d]|cannot be used)`)
		assert.Regexp(t, c.shown, tab.WaitText(".listing", ""), c.typed)
	}
}

func browsesRelations(t *testing.T, open opener) {
	g := newRichGame()
	for range 60 {
		g.Spawn(name{"gem"}, group.ChildOf{Parent: g.sword})
	}
	tab := open(g.stand(t), "#/relations")
	tab.Click(`[title="Unfold 0v1"]`)
	tab.Click(`[title="Unfold 1v1"]`)
	tab.Click(`tbody [data-page="next"]`)
	tab.WaitText("tbody", "^0v11.*hero.*1v160name sword53v1name gem.*62v1name gem51–60 of 60$")

	tab.Click(`[data-id="0v1"] a.handle`)
	tab.WaitText(`[data-relation="allies"]`, "^2v1browse$")
	tab.Click(`[data-relation="allies"] .aside`)
	tab.Click(`[title="Unfold 2v1"]`)
	tab.WaitText("tbody", "^2v11.*rival.*0v11.*hero")
}

func showsWhatClientsCost(t *testing.T, open opener) {
	rules := predict.Game[int]{Step: func(*group.Group) func(*predict.Tick[int]) error {
		return func(*predict.Tick[int]) error { return nil }
	}}
	g, mux := newGame(), http.NewServeMux()
	server := predict.NewServer(g.Group, rules, predict.ServerConfig[int]{})
	shove := exclusive("shove", func() error { // which no client can foresee
		for _, player := range server.Stats() {
			group.Set(g.Group, g.hero, predict.Owner{Client: player.Client})
		}
		group.Mut[position](g.Group, g.hero).X++
		return nil
	})
	host, err := schedule.New(g.Group, schedule.Config{}, server.Plugin(), schedule.Plugin{Name: "rules", Systems: []schedule.System{shove}},
		inspect.Plugin(mux, "/debug/game/", inspect.Clients(server), inspect.Timeout(time.Minute)))
	require.NoError(t, err)
	socket := httptest.NewServer(ws.Handler(server.Net()))
	t.Cleanup(socket.Close)

	replica := newGroup()
	client := predict.NewClient(replica, rules, ws.Dialer("ws://"+socket.Listener.Addr().String()), predict.ClientConfig[int]{Input: func() int { return 1 }})
	player, err := schedule.New(replica, schedule.Config{}, client.Plugin())
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	frames := 0
	loop(t, func() {
		frames++
		assert.NoError(t, host.Update(host.FixedStep()))
		if frames%40 < 20 { // so that inputs go missing
			assert.NoError(t, player.Update(player.FixedStep()))
		}
		time.Sleep(10 * time.Millisecond)
	})

	tab := open(mux, "#/clients")
	tab.WaitText(`[data-field="Missing"]`, "^[1-9]")
	tab.WaitText(`[data-field="Corrections"]`, "^[1-9]")
	tab.WaitText(".usage tbody", `position[\d.]+ (B|KiB)\d+%`)
	tab.Screenshot("clients")
}

func showsRareAndQueueingSystems(t *testing.T, open opener) {
	g := newGame()
	a := g.schedule(t, schedule.Config{},
		queueing("trap", func(c *group.Commands) { group.QueueSet(c, g.hero, health{}) }),
		schedule.Update.System("survey", func(s *schedule.Setup) schedule.Func {
			join.New1[join.Read[position]](s.TakeGroup())
			return func(schedule.Time) error { time.Sleep(100 * time.Millisecond); return nil }
		}).If(schedule.Every(100)))
	steps(a, 40)
	tab := open(a, "#/systems")
	tab.WaitText(`[data-name="trap"] .writes`, "^queues health$")
	tab.WaitText(`[data-name="survey"] .reads`, "^position$")
	tab.WaitText(`[data-name="survey"] .number`, `^(\d{3} ms|[\d.]+ s)$`)
	tab.Click(`[data-sort="mean"]`)
	tab.WaitText("tbody tr", "^survey")
}

// column makes one component type for each T.
type column[T any] struct{ Value int }

func columns[T any]() []any {
	return []any{column[T]{}, column[*T]{}, column[[]T]{}, column[[1]T]{}, column[[2]T]{}, column[[3]T]{}, column[[4]T]{}, column[[5]T]{}}
}

func reachesAllOfLargeValues(t *testing.T, open opener) {
	g := newGame(inspect.AllowEdits())
	g.addTerrain()
	group.Set(g.Group, g.hero, inventory{Items: append(make([]item, 1023), item{"crown", 1})})
	for _, eight := range [][]any{columns[int](), columns[bool](), columns[string](), columns[uint]()} {
		g.SpawnLocal(eight...)
	}
	tab := open(g.stand(t), "#/entities?id=0v1")
	tab.WaitText("thead", regexp.QuoteMeta(reflect.TypeFor[column[[5]uint]]().Name()))
	assert.Equal(t, "32", countOf(tab, `thead [title*="column"]`))

	tab.Click(`[data-field="Items"] summary`)
	tab.Click(`[data-field="Items"] [data-page="last"]`)
	tab.WaitText(`[data-field="Items.1023"]`, "crown")

	tab.Eval(`location.hash = "#/resources?id=2v1"`)
	for _, path := range []string{"Cells", "Cells.511"} {
		tab.Click(fmt.Sprintf(`[data-field=%q] > summary`, path))
		tab.Click(fmt.Sprintf(`[data-field=%q] > .branches > .pager [data-page="last"]`, path))
	}
	tab.WaitText(`[data-field="Cells.511.511"]`, "^77$")
	tab.Click(`[data-field="Cells.511.511"]`)
	tab.Type("78" + kb.Enter)
	tab.WaitText(`[data-field="Cells.511.511"]`, "^78$")
	tab.Screenshot("large")
}

func fitsLaptopsAndPhones(t *testing.T, open opener) {
	g := newRichGame(inspect.Clients(server{{Name: "ada"}}))
	a := g.run(t)
	a.must("PUT watch?id=0v1&pause=health", "")
	tab := open(a, "")
	tab.Resize(1280, 720)
	tab.WaitText("#range", "of 4$")
	assert.Equal(t, "0", tab.Eval(`[...document.querySelectorAll(".tabs span, #download span")].filter((label) => !label.offsetWidth).length`))
	tab.Type("e")
	tab.Wait("document.activeElement.ariaLabel", "^Entity 0v1$")
	tab.Type(kb.Tab)
	tab.Wait("document.activeElement.id", "^watch$")

	tab.Phone(375, 553)
	tab.Wait(`document.querySelector(".detail").offsetWidth`, "^375$")
	tab.Tap(`.detail [aria-label^="Close"]`, 0.5, 0.5)
	for _, view := range []string{"worlds", "resources", "events", "log", "clients", "relations", "history", "entities"} {
		tab.Tap(fmt.Sprintf(`.tabs [href^="#/%s"]`, view), 0.5, 0.5)
		tab.WaitText("main."+view, ".")
		assert.Equal(t, "375 553", tab.Eval(`document.documentElement.scrollWidth + " " + innerHeight`), view)
	}
}

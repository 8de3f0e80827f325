//go:build !js

package inspect_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/internal/browsertest"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/tags"
)

// opener serves a handler under a prefix and opens its page, with a fragment.
type opener func(handler http.Handler, fragment string) *browsertest.Tab

func TestThePageInABrowser(t *testing.T) {
	browser := browsertest.Start(t)
	t.Run("works behind a proxy", func(t *testing.T) { worksBehindAProxy(t, browser) }) // alone, as it counts the downloads
	for name, scenario := range map[string]func(*testing.T, opener){
		"filters and pages":    filtersAndPages,
		"follows links":        followsLinks,
		"edits":                edits,
		"edits a variant":      editsAVariant,
		"pauses and steps":     pausesAndSteps,
		"shows each view":      showsEachView,
		"shows the plan":       showsThePlan,
		"keeps markup as text": keepsMarkupAsText,
		"takes a token":        takesAToken,
		"shows a snapshot":     func(t *testing.T, open opener) { showsASnapshot(t, open, browser.Downloads) },

		"says why a value changed":        saysWhyAValueChanged,
		"shows one tick whole":            showsOneTickWhole,
		"reads the filter as typed":       readsTheFilterAsTyped,
		"browses relations":               browsesRelations,
		"shows what clients cost":         showsWhatClientsCost,
		"shows rare and queueing systems": showsRareAndQueueingSystems,
		"reaches all of large values":     reachesAllOfLargeValues,
		"fits laptops and phones":         fitsLaptopsAndPhones,

		"notices a restart":                  noticesARestart,
		"notices a silent game":              noticesASilentGame,
		"removes one thing and puts it back": removesOneThingAndPutsItBack,
		"edits values as people write them":  editsValuesAsPeopleWriteThem,
		"holds rows under the pointer":       holdsRowsUnderThePointer,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, func(handler http.Handler, fragment string) *browsertest.Tab {
				mux := http.NewServeMux()
				mux.Handle("/debug/game/", handler)
				server := httptest.NewServer(mux)
				t.Cleanup(server.Close)
				return browser.Open(t, server.URL+"/debug/game/"+fragment)
			})
		})
	}
}

func filtersAndPages(t *testing.T, open opener) {
	g := newGame()
	for range 120 {
		g.Spawn(position{})
	}
	tab := open(g.run(t), "")
	tab.WaitText("#range", "^1–50 of 124$")
	tab.Type("]")
	tab.WaitText("#range", "^51–100 of 124$")
	tab.Click("#last")
	tab.WaitText("tbody tr:last-child", "^L0v1.*Quit.*func")

	tab.Click(`.facets a[title="health"]`)
	tab.WaitText("#range", "^1–2 of 2$")
	tab.Type("/!#red" + kb.Enter)
	tab.WaitText("tbody", "^2v1#blue")
	assert.Equal(t, "#/entities?with=health&untagged=red", tab.Eval("location.hash"))

	tab.Type("speed" + kb.Enter)
	tab.WaitText(".empty", `there is no component "speed"`)
	tab.Click(".term:nth-child(2)")
	tab.WaitText("#range", "^1–1 of 1$")
	tab.Eval("history.go(-3)")
	tab.WaitText("#range", "^1–2 of 2$")
}

func followsLinks(t *testing.T, open opener) {
	g := newGame()
	group.Set(g.Group, g.rival, name{"1v1"})
	tab := open(g.run(t), "#/entities?id=2v1")
	tab.WaitText(`.detail [data-name="name"]`, "1v1")
	assert.Equal(t, "0", tab.Eval(`document.querySelectorAll('.detail [data-name="name"] a, .detail button.editable').length`))

	tab.Click(`.detail [data-name="target"] a`)
	tab.WaitText("#selected", "^0v1$")
	tab.Click("#children a")
	tab.WaitText("#parent", "^0v1$")
	tab.Type("j")
	tab.WaitText("#selected", "^2v1$")

	g.with(func() { g.Despawn(g.hero) })
	tab.WaitText(".detail .dead", "^0v1$")
	g.with(func() { g.Despawn(g.rival) })
	tab.WaitText(".detail", "Last seen at tick.*not alive.*position")
	tab.Type(kb.Escape)
	tab.WaitText("#selected", "^undefined$")
}

func edits(t *testing.T, open opener) {
	g := newGame(inspect.AllowEdits())
	tab := open(g.run(t), "#/entities?id=0v1")
	tab.Click(`[data-field="Max"]`)
	tab.Type("70000" + kb.Enter)
	tab.WaitText(".problem", "70000 does not fit uint16")
	assert.Equal(t, health{7, 10}, valueOf[health](g))

	g.with(func() { group.Mut[health](g.Group, g.hero).Current = 6 })
	tab.WaitText(`[data-field="Current"]`, "^6$") // a refresh, which must leave the typed text alone
	tab.Type(kb.Backspace + kb.Enter)
	tab.WaitText(`[data-field="Max"]`, "^7000$")
	assert.Equal(t, health{6, 7000}, valueOf[health](g))

	tab.Click(`[data-field="Locked"]`)
	tab.WaitText(`[data-field="Locked"]`, "^true$")
	tab.Click(`[data-name="name"] [title="Edit as JSON"]`)
	tab.Eval(`document.querySelector("textarea").select()`)
	tab.Type(`{"Text": "queen"}`)
	tab.Click(".whole .primary")
	tab.WaitText(`[data-field="Text"]`, "^queen$")
	tab.Click(`[title="Remove the tag red"]`)
	tab.WaitText("#tags", "^undefined$")
	g.with(func() { assert.Zero(t, tags.Named(g, "red").Len()) })

	tab.Click(`[data-field="Items.1"] summary`)
	tab.Click(`[data-field="Items.1.Kind"]`)
	tab.Type("7" + kb.Enter)
	tab.WaitText(`[data-field="Items.1.Kind"]`, "^7$")
	assert.Equal(t, item{"7", 2}, valueOf[inventory](g).Items[1])

	tab.Eval(`document.querySelector(".adder select").value = "component target"`)
	tab.Click(".adder button")
	tab.WaitText(`.detail [data-name="target"]`, "Entitynone")
}

func pausesAndSteps(t *testing.T, open opener) {
	a := newGame().run(t)
	tab := open(a, "")
	tab.WaitText("#mode", "^read-only$")
	tab.Type("p")
	tab.WaitText(".rate", "^paused$")
	tick := ask[status](a, "GET overview").Tick
	shows := func(tick uint64) {
		tab.Wait(`document.getElementById("tick").textContent.replaceAll(",", "")`, fmt.Sprintf("^%d$", tick))
	}
	tab.Click("#step")
	shows(tick + 1)
	tab.Type(".")
	shows(tick + 2)
	tab.Click("#resume")
	tab.WaitText(".rate", `^\d+/s$`)
}

func showsEachView(t *testing.T, open opener) {
	g := newGame(inspect.Clients(server{{"ada", 12 * time.Millisecond, 4096}}))
	churning := false
	tab := open(g.run(t, func() {
		if events.Send(g, item{"coin", 3}); churning {
			g.Despawn(g.Spawn())
		}
	}), "#/worlds")
	tab.WaitText(`[data-name="core"]`, "3 rows · 2 tables")
	tab.Click(`[data-name="core"] tbody tr:last-child .number a`)
	tab.WaitText("table.grid tbody", "^1v1sword0v1$")

	tab.Type("3")
	tab.WaitText(`[data-name="score"]`, "Red3Blue0")
	tab.Type("4")
	tab.WaitText(`[data-name="inspect_test.item"]`, "Kind coinCount 3")
	tab.Type("5")
	tab.WaitText(".empty", "Nothing yet")
	g.with(func() { churning = true })
	tab.Point(".brand") // off the rows, which would hold still
	tab.WaitText("tbody", `3v\d+despawned.*3v\d+spawned`)
	tab.Type("6")
	tab.WaitText("main.clients tbody", "^ada12.0 ms4.0 KiB$")
	tab.Type("?")
	tab.WaitText("dialog[open]", "Run one tick")
}

func showsThePlan(t *testing.T, open opener) {
	tab := open(runApp(t), "#/systems")
	tab.WaitText(`[data-name="drift"]`, `^drift[\d.]+ (ns|µs|ms|s).*positionrules$`)
	tab.WaitText(`[data-name="heal"]`, `^heal.*healthpositiondriftrules$`)
}

func keepsMarkupAsText(t *testing.T, open opener) {
	const markup = `<marquee id="x">&amp;</marquee>`
	type note map[string]string
	g := newGame(inspect.Title(markup), inspect.Clients(server{{Name: markup}}))
	g.AddWorld(markup, member.NewRegistry(member.Define[note](markup)))
	group.Set(g.Group, g.hero, note{markup: markup})
	tags.Named(g, markup).Add(g.hero)
	resources.Insert(g, note{markup: markup})
	tab := open(g.run(t, func() { events.Send(g, name{markup}) }), "#/entities?id=0v1")

	tab.WaitText(".detail", strings.Repeat(regexp.QuoteMeta(markup)+".*", 5)) // tag, world, component, key and value
	for i, view := range []string{"entities", "worlds", "resources", "events", "log", "clients"} {
		tab.Type(fmt.Sprint(i + 1))
		tab.WaitText("main."+view, regexp.QuoteMeta(markup))
		assert.Equal(t, "null", tab.Eval(`document.querySelector("marquee")`), view)
	}
}

func takesAToken(t *testing.T, open opener) {
	a := newGame(inspect.Token("sesame-сезам")).stand(t)
	tab := open(a, "#token=line%0Abreak")
	enter := func(token string) {
		tab.Eval(fmt.Sprintf(`document.querySelector("input").value = %q`, token))
		tab.Type(kb.Enter)
	}
	tab.WaitText(".problem", "control character")
	enter("wrong")
	tab.WaitText(".problem", `^That token is wrong\.$`)
	enter("ыуыфьу")
	tab.WaitText(".problem", "wrong. It has “ы” in it")
	enter(" sesame-сезам ")
	tab.WaitText("#range", "of 4$")

	tab = open(a, "#token=sesame-сезам")
	tab.WaitText("#range", "of 4$")
	assert.NotContains(t, tab.Eval("location.href"), "sesame")
}

func showsASnapshot(t *testing.T, open opener, downloads string) {
	g := newGame()
	tab := open(viewOf(t, g.Group, inspect.Title("slot1.orrery")), "#/entities?tagged=red&id=0v1")
	tab.WaitText("#range", "^1–1 of 1$")
	tab.WaitText(`.detail [data-name="inventory"]`, "arrow.*12")
	tab.WaitText(".tabs", "^EntitiesWorldsResourcesRelations$")

	tab.Click("#download")
	want := string(bytesOf(t, g.Group))
	assert.Eventually(t, func() bool {
		got, err := os.ReadFile(filepath.Join(downloads, "tick-0.orrery"))
		return err == nil && string(got) == want
	}, time.Minute, 10*time.Millisecond)
}

func editsAVariant(t *testing.T, open opener) {
	g := newWolfGame(inspect.AllowEdits())
	tab := open(g.run(t), "#/entities?id=0v1")
	tab.WaitText(`.detail [data-name="brain"]`, "State.*chase")
	g.with(func() { group.Set(g.Group, g.hero, brain{}) })
	tab.Click(`button[data-field="State"]`)
	tab.Type("idle" + kb.Enter)
	tab.WaitText(`.detail [data-name="brain"]`, "State.*idle")
	assert.Equal(t, brain{idle{}}, valueOf[brain](g))
}

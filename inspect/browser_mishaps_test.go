//go:build !js

package inspect_test

import (
	"bytes"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func noticesARestart(t *testing.T, open opener) {
	first, second := newGame(inspect.AllowEdits()), newGame(inspect.AllowEdits())
	before, after := first.stand(t), second.stand(t)
	var restarted atomic.Bool
	tab := open(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut { // too quickly for the page to have noticed
			restarted.Store(true)
		}
		if restarted.Load() {
			after.ServeHTTP(w, r)
		} else {
			before.ServeHTTP(w, r)
		}
	}), "#/entities?id=0v1")
	tab.Click(`[data-field="Max"]`)
	tab.Type("99" + kb.Enter)
	tab.WaitText("#notice", "^The game has restarted. Your edit was not made.$")
	tab.WaitText(".detail", "^undefined$")
	assert.Equal(t, health{7, 10}, valueOf[health](second))

	after.must("PUT watch?id=0v1", "")
	after.must("PUT component?id=0v1&name=health&field=Max", "11")
	tab.Click(`[data-id="0v1"] a`)
	tab.WaitText(".last-change", "an edit in the inspector")
	tab.Click(`[data-field="Text"]`)
	second.with(func() { assert.NoError(t, snapshot.Load(bytes.NewReader(bytesOf(t, second.Group)), second.Group)) })
	tab.WaitText("#notice", "^The game has loaded another state. Your edit was not made.$")
	tab.WaitText(".editor", "^undefined$")

	tab.Click(`[data-id="0v1"] a`)
	tab.WaitText("#watch", "^Watch$")
	tab.WaitText(".last-change", "^undefined$")
}

func noticesASilentGame(t *testing.T, open opener) {
	a := newGame().run(t)
	var stopped sync.RWMutex // as a stopped process does, it keeps each request and answers none
	tab := open(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stopped.RLock()
		defer stopped.RUnlock()
		a.ServeHTTP(w, r)
	}), "")
	tab.WaitText(".rate", `/s$`)
	func() {
		stopped.Lock()
		defer stopped.Unlock()
		tab.WaitText(".silent .rate", "^not answering$")
		tab.WaitText("#failure", "Showing tick .*not answering")
	}()
	tab.WaitText("#failure", "^undefined$")
}

func removesOneThingAndPutsItBack(t *testing.T, open opener) {
	g := newGame(inspect.AllowEdits())
	tags.Named(g, "tan").Add(g.hero)
	tab := open(g.stand(t), "#/entities?with=name&with=inventory&id=0v1")
	doubleClick := func(selector, watched, afterOne string) {
		mouse := tab.Point(selector)
		mouse.Click(1)
		tab.WaitText(watched, afterOne) // by when the next one has moved under the pointer
		mouse.Click(2)
	}
	doubleClick(`[title="Remove position"]`, ".detail .card", "^health")
	tab.Click("#undo")
	tab.WaitText(".detail", "positionX1Y2healthCurrent7")

	doubleClick(`[title="Remove the tag red"]`, "#tags", "^#tan$")
	tab.WaitText("#notice", "^Removed #red from 0v1")
	tab.Click("#undo")
	tab.WaitText("#tags", "^#red#tan$")

	doubleClick(".term", ".terms", "^inventory$")
	assert.Equal(t, "#/entities?id=0v1&with=inventory", tab.Eval("location.hash"))
}

func editsValuesAsPeopleWriteThem(t *testing.T, open opener) {
	g := newRichGame(inspect.AllowEdits())
	group.Set(g.Group, g.hero, name{"two\nlines"})
	tab := open(g.stand(t), "#/resources?id=0v1")
	edit := func(field, typed, shown string) {
		selector := fmt.Sprintf("button[data-field=%q]", field)
		tab.Click(selector)
		tab.Type(typed + kb.Enter)
		tab.WaitText(selector, shown)
	}
	edit("Text", "!", "^two\nlines!$")
	assert.Equal(t, name{"two\nlines!"}, valueOf[name](g))
	g.with(func() { group.Set(g.Group, g.hero, name{"a\r\nb"}) })
	tab.WaitText(`[data-field="Text"]`, "^a\r\nb$")
	edit("Text", kb.End+kb.ArrowLeft+"c", "^a\r\nbc$")

	tab.WaitText(`.detail [data-name="peer info"]`, `Colour\[1234\]Gold1180591620717411303424Addr127.0.0.9Wait1.5sLevelWARN`)
	edit("Wait", "90s", "^1m30s$")
	edit("Gold", "100000000000000000001", "^100000000000000000001$")
	edit("Addr", "::1", "^::1$")
	tab.Click(`[data-field="Colour"] summary`)
	edit("Colour.3", "200", "^200$")
	tab.Click(`[data-field="Key"]`)
	tab.Type("1234" + kb.Enter)
	tab.WaitText(".problem", "a list of numbers")
	tab.Screenshot("editing")
	got := valueOf[peer](g)
	assert.Equal(t, []any{90 * time.Second, [4]uint8{1, 2, 3, 200}, []byte(nil)}, []any{got.Wait, got.Colour, got.Key})
}

func holdsRowsUnderThePointer(t *testing.T, open opener) {
	g := newGame()
	tab := open(g.stand(t), "")
	mouse := tab.Point(`[data-id="1v1"] td`)
	tab.WaitText("#held", "hold still")
	g.with(func() {
		g.Despawn(g.hero)
		group.Set(g.Group, g.sword, name{"blade"})
	})
	tab.WaitText("tbody tr:nth-child(2)", "^1v1blade") // its values go on changing
	assert.Equal(t, "1", countOf(tab, `.vacant[data-id="0v1"]`))
	mouse.Click(1)
	tab.WaitText("#selected", "^1v1$")

	tab.Point(".brand")
	tab.WaitText("tbody tr", "^1v1")
}

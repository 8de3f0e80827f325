package inspect_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/tags"
)

func valueOf[T any](g *game) (v T) {
	g.with(func() { v, _ = group.Get[T](g.Group, g.hero) })
	return v
}

// unchanged pauses the game and checks that its state is the same after f.
func unchanged(t *testing.T, a api, f func()) {
	a.must("POST pause", "")
	state := func() string { return a.must("GET snapshot", "") + a.must("GET entities", "") }
	before := state()
	f()
	assert.Equal(t, before, state())
}

func TestEditsAreRefusedUnlessAllowed(t *testing.T) {
	a := newGame().run(t)
	unchanged(t, a, func() {
		for _, route := range []string{
			"PUT component?id=0v1&name=health", "DELETE component?id=0v1&name=health", "PUT resource?name=score",
			"PUT tag?id=0v1&name=blue", "DELETE tag?id=0v1&name=red", "DELETE entity?id=0v1",
		} {
			assert.Contains(t, a.refused(http.StatusForbidden, route, "{}"), "inspect.AllowEdits")
		}
	})
}

func TestEditsSetAValueOrOneFieldOfIt(t *testing.T) {
	g := newGame(inspect.AllowEdits())
	changed := join.New1[join.Read[health]](g.Group, join.Changed[health]())
	for range changed.All() {
	}
	a := g.run(t)

	a.must("PUT component?id=0v1&name=health&field=Max", "20")
	assert.Equal(t, health{7, 20}, valueOf[health](g))
	g.with(func() { assert.Equal(t, 1, changed.Count()) })

	a.must("PUT component?id=0v1&name=inventory&field=Items&field=1&field=Count", "5")
	assert.Equal(t, []item{{"arrow", 12}, {"potion", 5}}, valueOf[inventory](g).Items)
	a.must("PUT component?id=0v1&name=position", `{"Y": 4}`)
	assert.Equal(t, position{0, 4}, valueOf[position](g))
	a.must("PUT resource?name=score&field=Blue", "9")
	g.with(func() { assert.Equal(t, score{3, 9}, *resources.Must[score](g)) })
}

func TestEditsChangeStructure(t *testing.T) {
	g := newGame(inspect.AllowEdits())
	a := g.run(t)
	a.must("PUT component?id=0v1&name=target", `{"Entity": "2v1"}`)
	a.must("PUT component?id=1v1&name=health", "")
	a.must("DELETE component?id=0v1&name=position", "")
	a.must("PUT tag?id=0v1&name=blue", "")
	a.must("DELETE tag?id=0v1&name=red", "")
	a.must("DELETE entity?id=2v1", "")

	assert.Equal(t, target{g.rival}, valueOf[target](g))
	g.with(func() {
		assert.Equal(t, []string{"health", "inventory", "name", "target"}, g.Components(g.hero))
		assert.True(t, group.Has[health](g.Group, g.sword))
		assert.True(t, tags.Named(g, "blue").Has(g.hero))
		assert.False(t, tags.Named(g, "red").Has(g.hero))
		assert.False(t, g.Alive(g.rival))
	})
}

func TestABadEditIsExplainedAndChangesNothing(t *testing.T) {
	g := newGame(inspect.AllowEdits())
	g.SpawnLocal(item{})
	a := g.run(t)
	const undeclared = "github.com/orrery/orrery/inspect_test.item"
	unchanged(t, a, func() {
		for _, c := range []struct {
			status               int
			route, body, message string
		}{
			{422, "PUT component?id=0v1&name=health&field=Max", "70000", `component "health": Max: 70000 does not fit uint16`},
			{422, "PUT component?id=0v1&name=health", `{"Current": 1, "Max": -1}`, "Max"},
			{422, "PUT component?id=0v1&name=health", `{"Mana": 1}`, "Mana"},
			{422, "PUT component?id=0v1&name=health", `{"Max": `, "invalid JSON"},
			{422, "PUT component?id=0v1&name=health", "", "invalid JSON"},
			{422, "PUT component?id=0v1&name=health&field=Mana", "1", `no field or element "Mana"`},
			{422, "PUT component?id=0v1&name=inventory&field=Items&field=2", "{}", `no field or element "2"`},
			{422, "PUT component?id=0v1&name=inventory&field=Items&field=0&field=Kind", "3", "Items[0].Kind"},
			{422, "PUT component?id=0v1&name=target", `{"Entity": "L0v1"}`, "local"},
			{422, "PUT component?id=L0v1&name=button&field=Label", `"Go"`, "OnClick"},
			{422, "PUT resource?name=score", `{"Blue": 1, "Red": "many"}`, "Red"},
			{409, "PUT component?id=0v1&name=" + undeclared, "{}", "saving fail"},
			{400, "PUT component?id=0v1&name=health&feild=Max", "{}", `"feild"`},
			{400, "DELETE entity?id=0v1&id=1v1", "", "give it once"},
			{413, "PUT component?id=0v1&name=name", strings.Repeat(" ", 5<<20), "at most"},
			{404, "PUT component?id=0v2&name=health", "{}", "not alive"},
			{404, "PUT component?id=0v1&name=mana", "{}", `no component "mana"`},
			{404, "PUT component?id=1v1&name=health&field=Max", "1", `1v1 has no "health"`},
			{404, "DELETE component?id=1v1&name=health", "", `1v1 has no "health"`},
			{404, "PUT tag?id=0v1&name=pink", "", `no tag "pink"`},
			{404, "PUT resource?world=ui&name=score", "{}", `no resource "score" in ui`},
		} {
			assert.Contains(t, a.refused(c.status, c.route, c.body), c.message)
		}
	})
}

func TestAReplicaDespawnsOnlyItsOwnEntities(t *testing.T) {
	g := newGame(inspect.AllowEdits())
	t.Cleanup(delta.NewReplica(g.Group).Close)
	a := g.run(t)
	assert.Contains(t, a.refused(http.StatusConflict, "DELETE entity?id=0v1", ""), "replica")
	a.must("DELETE entity?id=L0v1", "")
}

func TestWatchersSeeEditsAndTheirPanicsAreReported(t *testing.T) {
	g := newGame(inspect.AllowEdits())
	g.OnDespawn(func(e entity.ID) { panic("mourning " + e.String()) })
	a := g.run(t)
	assert.Contains(t, a.refused(http.StatusInternalServerError, "DELETE entity?id=0v1", ""), "mourning 0v1")
	a.refused(http.StatusNotFound, "GET entity?id=0v1", "")
}

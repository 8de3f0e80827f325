package inspect_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func TestOverviewHasWorldsTablesAndSchema(t *testing.T) {
	g := newGame(inspect.Title("duel"))
	want := g.Stats()
	got := ask[struct {
		Title                   string
		Live, Editable          bool
		Entities, LocalEntities int
		Worlds                  json.RawMessage
		Components, Tags        json.RawMessage
	}](g.run(t), "GET overview")

	assert.Equal(t, []any{"duel", true, false, 4, 1}, []any{got.Title, got.Live, got.Editable, got.Entities, got.LocalEntities})
	for i := range want.Worlds {
		want.Worlds[i].Components, want.Worlds[i].Channels, want.Worlds[i].Resources = 0, 0, 0
	}
	assert.Equal(t, want.Worlds, decode[group.Stats](t, `{"Worlds":`+string(got.Worlds)+`}`).Worlds)
	assert.JSONEq(t, `[{"name":"blue","entities":1},{"name":"red","entities":1}]`, string(got.Tags))
	assert.Contains(t, string(got.Components), `{"name":"name","world":"core","type":"inspect_test.name","kept":"saved","entities":3}`)
	assert.Contains(t, string(got.Components), `"kept":"transient"`)
	assert.Contains(t, string(got.Components), `"kept":"private"`)
}

func TestAnEntityIsShownAcrossWorldsWithItsRelations(t *testing.T) {
	g := newGame()
	a := g.run(t)

	hero := ask[shownEntity](a, "GET entity?id=0v1")
	assert.Equal(t, []entity.ID{g.sword}, hero.Children)
	assert.Equal(t, []string{"red"}, hero.Tags)
	assert.Equal(t, shownValue{Name: "position", World: "core", Value: []byte(`{"X":1,"Y":2}`), Exact: true}, hero.Components[0])
	assert.Equal(t, "game", hero.Components[3].World)
	assert.Equal(t, g.hero, ask[shownEntity](a, "GET entity?id=1v1").Parent)

	assert.Equal(t, map[entity.ID]bool{g.hero: true}, ask[shownEntity](a, "GET entity?id=2v1").Components[3].Links)
	g.with(func() { g.Despawn(g.hero) })
	assert.Equal(t, map[entity.ID]bool{g.hero: false}, ask[shownEntity](a, "GET entity?id=2v1").Components[3].Links)
	assert.Equal(t, "entity 0v1 is not alive", a.refused(http.StatusNotFound, "GET entity?id=0v1", ""))
}

// crowd fills a group with entities of random components and tags, and returns those that live.
func crowd(g *game, random *rand.Rand) []entity.ID {
	living := []entity.ID{g.hero, g.sword, g.rival, g.menu}
	for range 700 {
		components := slices.DeleteFunc([]any{position{}, health{}, target{}, inventory{}, button{}}, func(any) bool { return random.IntN(2) == 0 })
		spawn := g.Spawn
		if random.IntN(4) == 0 {
			spawn = g.SpawnLocal
		}
		e := spawn(components...)
		tags.Named(g, []string{"red", "blue", "green"}[random.IntN(3)]).Add(e)
		living = append(living, e)
		if i := random.IntN(3 * len(living)); i < len(living) {
			g.Despawn(living[i])
			living = slices.Delete(living, i, i+1)
		}
	}
	slices.SortFunc(living, entity.Compare)
	return living
}

// randomFilter returns a query and the entities that it should find.
func randomFilter(g *game, random *rand.Rand, living []entity.ID, components ...string) (url.Values, []entity.ID) {
	query, matches := url.Values{}, slices.Clone(living)
	term := func(yes, no, name string, has func(entity.ID) bool) {
		if roll := random.IntN(6); roll < 2 {
			query.Add([]string{yes, no}[roll], name)
			matches = slices.DeleteFunc(matches, func(e entity.ID) bool { return has(e) != (roll == 0) })
		}
	}
	for _, c := range components {
		term("with", "without", c, func(e entity.ID) bool { return slices.Contains(g.Components(e), c) })
	}
	for _, tag := range []string{"red", "green"} {
		term("tagged", "untagged", tag, tags.Named(g, tag).Has)
	}
	if roll := random.IntN(6); roll < 2 {
		query.Set("local", fmt.Sprint(roll == 0))
		matches = slices.DeleteFunc(matches, func(e entity.ID) bool { return e.IsLocal() != (roll == 0) })
	}
	return query, matches
}

func TestFiltersAndPagesAgreeWithAModel(t *testing.T) {
	g, random := newGame(), rand.New(rand.NewPCG(1, 2))
	living := crowd(g, random)
	check := func(a api, living []entity.ID, components ...string) {
		for range 200 {
			query, want := randomFilter(g, random, living, components...)
			offset, limit := random.IntN(len(want)+3), random.IntN(80)
			got := ask[listing](a, fmt.Sprintf("GET entities?offset=%d&limit=%d&%s", offset, limit, query.Encode()))
			require.Equal(t, len(want), got.Total, query)
			require.Equal(t, want[min(offset, len(want)):min(offset+limit, len(want))], got.ids(), query)
		}
	}
	shared := slices.DeleteFunc(slices.Clone(living), entity.ID.IsLocal)
	check(viewOf(t, g.Group), shared, "position", "health", "target", "inventory")
	check(g.run(t), living, "position", "health", "target", "inventory", "button")
}

func TestBadReadsSayWhatIsWrong(t *testing.T) {
	a := newGame().run(t)
	for _, c := range []struct {
		status         int
		route, message string
	}{
		{404, "GET entities?with=speed", `there is no component "speed"`},
		{404, "GET entities?untagged=pink", `there is no tag "pink"`},
		{400, "GET entities?limit=1001", "from 0 to 1000"},
		{400, "GET entities?offset=-1", "offset"},
		{400, "GET entities?local=yes", "true or false"},
		{400, "GET entities?tag=red", `"tag" is not a parameter`},
		{400, "GET entities?with=%zz", "malformed"},
		{400, "GET entity?id=hero", `write one like "12v3"`},
		{404, "GET entity?id=none", "not alive"},
		{404, "GET entity?id=L99999v1", "not alive"},
		{404, "GET log?world=moon", `there is no world "moon"`},
		{404, "GET clients", "inspect.Clients"},
		{404, "GET systems", "inspect.Plugin"},
		{400, "POST step?ticks=5", "takes none"},
		{404, "GET things", "entities, entity"},
		{405, "GET pause", "takes POST"},
	} {
		assert.Contains(t, a.refused(c.status, c.route, ""), c.message)
	}
}

func TestResourcesAndEventsOfEveryScopeAreShown(t *testing.T) {
	g := newGame()
	resources.Insert(g.World("ui"), name{"theme"})
	a := g.stand(t)
	g.with(func() {
		for i := range 5 {
			events.Send(g, item{"drop", i})
		}
		events.Send(g.World("core"), target{g.hero})
	})

	assert.JSONEq(t, `[
		{"name":"score","world":"","value":{"Red":3,"Blue":0},"exact":true},
		{"name":"github.com/orrery/orrery/inspect_test.name","world":"ui","value":{"Text":"theme"},"exact":true}]`,
		string(ask[struct{ Resources json.RawMessage }](a, "GET resources").Resources))
	assert.JSONEq(t, `[
		{"type":"inspect_test.item","world":"","held":5,"total":5,"events":[{"index":4,"tick":0,"value":{"Kind":"drop","Count":4},"exact":true}]},
		{"type":"inspect_test.target","world":"core","held":1,"total":1,"events":[{"index":0,"tick":0,"value":{"Entity":"0v1"},"exact":true,"links":{"0v1":true}}]}]`,
		string(ask[struct{ Channels json.RawMessage }](a, "GET events?limit=1").Channels))
}

type shownLog struct {
	Started bool
	Entries []struct{ Change, Entity, Name string }
}

func TestLogsAreShownWhetherOrNotTheGameStartedThem(t *testing.T) {
	g := newGame()
	g.Log().Start()
	a := g.run(t)
	assert.Empty(t, ask[shownLog](a, "GET log?world=core").Entries)
	g.with(func() { g.Despawn(g.sword) })

	assert.Equal(t, "{true [{despawned 1v1 }]}", fmt.Sprint(ask[shownLog](a, "GET log")))
	assert.Equal(t, "{false [{removed 1v1 name} {left 1v1 }]}", fmt.Sprint(ask[shownLog](a, "GET log?world=core")))
	assert.Equal(t, "{false [{left 1v1 }]}", fmt.Sprint(ask[shownLog](a, "GET log?world=core&limit=1")))
	g.with(func() { assert.False(t, g.World("core").Log().Started()) })
}

type connection struct {
	Name      string
	RoundTrip time.Duration
	BytesSent int
}

type server []connection

func (s server) Stats() []connection { return s }

func TestClientsComeFromTheirSource(t *testing.T) {
	a := newGame(inspect.Clients(server{{"ada", 12 * time.Millisecond, 4096}})).run(t)
	assert.Contains(t, a.must("GET clients", ""), `"clients":[{"Name":"ada","RoundTrip":"12ms","BytesSent":4096}]`)
}

func TestTheDownloadIsTheGamesSnapshot(t *testing.T) {
	g := newGame()
	a := g.run(t)
	tick := ask[status](a, "POST pause").Tick
	w := a.call("GET snapshot", "")
	assert.Equal(t, fmt.Sprintf(`attachment; filename="tick-%d.orrery"`, tick), w.Header().Get("Content-Disposition"))
	g.with(func() { assert.Equal(t, bytesOf(t, g.Group), w.Body.Bytes()) })

	g.with(func() { group.Set(g.Group, g.hero, item{}) })
	assert.Contains(t, a.refused(http.StatusConflict, "GET snapshot", ""), "inspect_test.item")
}

func bytesOf(t testing.TB, g *group.Group) []byte {
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g))
	return file.Bytes()
}

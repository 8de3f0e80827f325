package snapshot_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/tags"
)

// The types of the game that the rollback tests play.
type (
	Fuel struct {
		Kind uint8 // padding follows
		Left int64
	}
	Cargo struct{ Crates []int }
	Score struct{ By map[string]int }
	Glow  struct{ Levels []int } // transient
	Hit   struct{ Damage []int }
	Note  struct{ Lines []int } // an undeclared resource
	Hover struct{}              // a transient tag
)

// shipGame keeps Glow in a member of its own, or beside the saved components.
func shipGame(mixed bool) *group.Group {
	core := []member.Definition{
		member.Define[Place]("place"), member.Define[Fuel]("fuel"), member.Define[Frozen]("frozen"),
		member.DefineResource[Score]("score"), member.DefineTag[Hover]("hover", member.Transient()),
	}
	ui := []member.Definition{member.Define[Glow]("glow", member.Transient())}
	if mixed {
		core, ui = append(core, ui...), nil
	}
	g := group.New()
	g.AddWorld("core", member.NewRegistry(core...))
	g.AddWorld("hold", member.NewRegistry(member.Define[Cargo]("cargo"), member.Define[Title]("title")))
	g.AddWorld("ui", member.NewRegistry(ui...))
	return g
}

func livingIn(g *group.Group) (all []entity.ID) {
	for e := range join.New0(g).All() {
		all = append(all, e)
	}
	slices.SortFunc(all, entity.Compare)
	return all
}

func sharedIn(g *group.Group) []entity.ID { return slices.DeleteFunc(livingIn(g), entity.ID.IsLocal) }

// move is one change of the game. What it does to the shared state depends on that alone.
type move struct{ Verb, Target, Value int }

var movesOf = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) move {
	return move{rapid.IntRange(0, 23).Draw(t, "verb"), rapid.IntRange(0, 400).Draw(t, "target"), rapid.IntRange(0, 3).Draw(t, "value")}
}), 0, 14)

func playMoves(g *group.Group, moves []move) {
	for _, m := range moves {
		m.play(g)
	}
}

func (m move) among(entities []entity.ID) entity.ID {
	if len(entities) == 0 {
		return entity.ID{}
	}
	return entities[m.Target%len(entities)]
}

func (m move) play(g *group.Group) {
	e, anyone, v := m.among(sharedIn(g)), m.among(livingIn(g)), m.Value
	place := Place{X: float64(v)}
	verbs := []func(){
		func() { g.Spawn(place) },
		func() { g.Spawn(place, Fuel{Left: int64(v)}, Cargo{[]int{v}}) },
		func() { g.SpawnN(v*v*v*5, place, Cargo{}) },
		func() { g.Despawn(e) },
		func() {
			g.DespawnAll(slices.DeleteFunc(sharedIn(g), func(e entity.ID) bool { return int(e.Index())%(v+1) != 0 }))
		},
		func() { group.Set(g, e, place) },
		func() { group.Set(g, e, Fuel{Left: int64(v)}) },
		func() { group.Set(g, e, Frozen{}) },
		func() { group.Set(g, e, Title(fmt.Sprint(v))) },
		func() { group.Remove[Place](g, e) },
		func() { group.Remove[Fuel](g, e); group.Remove[Cargo](g, e) },
		func() { pokeCargo(g, e, v) },
		func() { driftAll(g, float64(v)) },
		func() { _ = tags.Named(g, fmt.Sprint("t", v)).Add(e) || tags.Named(g, fmt.Sprint("t", v)).Remove(e) },
		func() { keepScore(g, v) },
		func() { events.Send(g, Hit{[]int{v}}) },
		func() { g.Compact() },
		func() { group.Set(g, anyone, Glow{[]int{v}}) },
		func() { group.Set(g, e, Glow{[]int{v}}) },
		func() { group.Remove[Glow](g, anyone) },
		func() { _ = tags.Of[Hover](g).Add(anyone) || tags.Of[Hover](g).Remove(anyone) },
		func() { tags.Named(g, "t0").Add(g.SpawnLocal(place, Cargo{[]int{v}})) },
		func() {
			g.Despawn(m.among(slices.DeleteFunc(livingIn(g), func(e entity.ID) bool { return !e.IsLocal() })))
		},
		func() { resources.Insert(g.World("ui"), Note{[]int{v}}) },
	}
	verbs[m.Verb]()
}

func pokeCargo(g *group.Group, e entity.ID, v int) {
	if cargo := group.Mut[Cargo](g, e); cargo != nil && len(cargo.Crates) > 0 {
		cargo.Crates[0] = v
	}
}

func driftAll(g *group.Group, by float64) {
	for _, row := range join.New1[Place](g).All() {
		row.Get().Y += by
	}
}

func keepScore(g *group.Group, v int) {
	switch score := resources.Mut[Score](g); {
	case score == nil:
		resources.Insert(g, Score{map[string]int{}})
	case v == 0:
		resources.Remove[Score](g)
	default:
		score.By["red"] += v
	}
}

// valuesOf prints each entity's T, so that the result shares no memory with it.
func valuesOf[T any](g *group.Group) map[entity.ID]string {
	values := map[entity.ID]string{}
	for e, row := range join.New1[join.Read[T]](g).All() {
		values[e] = fmt.Sprint(row.Get().Get())
	}
	return values
}

func describeEntity(g *group.Group, e entity.ID) string {
	text := describeValue[Place](g, e) + describeValue[Fuel](g, e) + describeValue[Frozen](g, e) +
		describeValue[Cargo](g, e) + describeValue[Title](g, e) + describeValue[Glow](g, e)
	for _, tag := range tags.All(g) {
		if tag.Has(e) {
			text += "#" + tag.Name()
		}
	}
	return text
}

func describeValue[T any](g *group.Group, e entity.ID) string {
	if v, ok := group.Get[T](g, e); ok {
		return fmt.Sprintf("%T%[1]v", v)
	}
	return ""
}

// describeAll is everything that a failed transaction must leave as it was.
func describeAll(g *group.Group) []string {
	lines := []string{
		fmt.Sprint(g.Tick(), g.Len(), events.Read[Hit](g), events.Frame[Hit](g)),
		fmt.Sprint(resources.Get[Score](g)), fmt.Sprint(resources.Get[Note](g.World("ui"))),
		fmt.Sprint(rowOrder[Place](g), rowOrder[Fuel](g), rowOrder[Cargo](g), rowOrder[Glow](g)),
	}
	for _, e := range livingIn(g) {
		lines = append(lines, e.String()+describeEntity(g, e))
	}
	return lines
}

// audience follows a group in every way that a reader can, and checks each against the truth.
type audience struct {
	g       *group.Group
	changed *join.Query1[join.Read[Place]]
	added   *join.Query1[join.Read[Place]]
	pairs   *join.Query2[join.Read[Place], join.Read[Cargo]]
	index   *group.Index[Place, float64]
	// What watchers were told, or nil if there are none.
	alive, tagged map[entity.ID]bool
	cargo         map[entity.ID]string
}

func newAudience(t *rapid.T, g *group.Group) *audience {
	a := &audience{g: g, pairs: join.New2[join.Read[Place], join.Read[Cargo]](g, join.Untagged(tags.Named(g, "t1")))}
	if rapid.Bool().Draw(t, "tracked") {
		a.changed = join.New1[join.Read[Place]](g, join.Changed[Place]())
		a.added = join.New1[join.Read[Place]](g, join.Added[Place]())
		a.index = group.NewIndex(g, func(p Place) float64 { return p.X })
	}
	if rapid.Bool().Draw(t, "watched") {
		a.watch(t)
	}
	return a
}

func (a *audience) watch(t require.TestingT) {
	g := a.g
	a.alive, a.tagged, a.cargo = map[entity.ID]bool{}, map[entity.ID]bool{}, map[entity.ID]string{}
	flip := func(set map[entity.ID]bool, e entity.ID, on bool) {
		require.NotEqual(t, on, set[e], "told twice of %v", e)
		if set[e] = on; !on {
			delete(set, e)
		}
	}
	g.OnSpawn(func(e entity.ID) { flip(a.alive, e, true) })
	g.OnDespawn(func(e entity.ID) { flip(a.alive, e, false) })
	g.OnTag(tags.Named(g, "t0"), func(e entity.ID, on bool) { flip(a.tagged, e, on) })
	group.OnAdd(g, func(e entity.ID, c Cargo) { require.NotContains(t, a.cargo, e); a.cargo[e] = fmt.Sprint(c) })
	group.OnSet(g, func(e entity.ID, c Cargo) { require.Contains(t, a.cargo, e); a.cargo[e] = fmt.Sprint(c) })
	group.OnRemove(g, func(e entity.ID, _ Cargo) { require.Contains(t, a.cargo, e); delete(a.cargo, e) })
}

func matchesOf(q *join.Query1[join.Read[Place]]) map[entity.ID]bool {
	matches := map[entity.ID]bool{}
	for e := range q.All() {
		matches[e] = true
	}
	return matches
}

// across runs a rewind, and requires that readers see the difference that it
// made. If exact, they see nothing else.
func (a *audience) across(t *rapid.T, exact bool, rewind func()) {
	a.check(t)
	before := valuesOf[Place](a.g)
	if a.changed != nil {
		matchesOf(a.changed)
		matchesOf(a.added)
	}
	rewind()
	a.check(t)
	if a.changed == nil {
		return
	}
	changed, added := matchesOf(a.changed), matchesOf(a.added)
	for e, now := range valuesOf[Place](a.g) {
		then, had := before[e]
		require.True(t, changed[e] == (now != then) || changed[e] && !exact, "Changed is %v for %v: %s to %s", changed[e], e, then, now)
		require.True(t, added[e] == !had || added[e] && !exact, "Added is %v for %v", added[e], e)
	}
}

func (a *audience) check(t *rapid.T) {
	g := a.g
	var want, got, atOne []string
	for _, e := range rowOrder[Place](g) {
		place, _ := group.Get[Place](g, e)
		if cargo, ok := group.Get[Cargo](g, e); ok && !tags.Named(g, "t1").Has(e) {
			want = append(want, fmt.Sprint(e, place, cargo))
		}
		if place.X == 1 {
			atOne = append(atOne, e.String())
		}
	}
	for e, row := range a.pairs.All() {
		place, cargo := row.Get()
		got = append(got, fmt.Sprint(e, place.Get(), cargo.Get()))
	}
	require.Equal(t, want, got, "the join")
	if a.index != nil {
		require.Len(t, a.index.Find(1), len(atOne), "the index")
	}
	if a.alive != nil {
		g.ReportWrites()
		require.Equal(t, livingIn(g), slices.SortedFunc(maps.Keys(a.alive), entity.Compare))
		require.Equal(t, slices.Collect(tags.Named(g, "t0").All()), slices.SortedFunc(maps.Keys(a.tagged), entity.Compare))
		require.Equal(t, valuesOf[Cargo](g), a.cargo)
	}
}

// checkSeeded runs a property from a fixed seed, unless -rapid.seed names another.
func checkSeeded(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
		t.Cleanup(func() { require.NoError(t, seed.Value.Set("0")) })
	}
	rapid.Check(t, property)
}

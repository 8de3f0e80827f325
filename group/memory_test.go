package group_test

import (
	"runtime"
	"runtime/debug"
	"strconv"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/tags"
)

type (
	baggage struct {
		Flag   bool
		Slice  []int
		Names  [2]string
		Map    map[int]int
		Boxed  any
		Number func() int
	}
	leash       struct{ To *[64]int }
	mark[T any] struct{ V T }
)

func pack(i int) baggage {
	return baggage{true, []int{i}, [2]string{1: strconv.Itoa(i)}, map[int]int{0: i}, &i, func() int { return i }}
}

func toggle[T any](g *group.Group, e entity.ID) {
	if !group.Remove[mark[T]](g, e) {
		group.Set(g, e, mark[T]{})
	}
}

func TestPointersSurviveMovesUnderConstantCollection(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	g := group.New()
	commands := group.NewCommands(g)
	var all []entity.ID
	for i := range 200 {
		all = append(all, commands.Reserve(pack(i), leash{&[64]int{i}}))
	}
	runtime.GC()
	commands.Apply()
	toggles := []func(*group.Group, entity.ID){toggle[int8], toggle[string], toggle[int64], toggle[[]int], toggle[struct{}]}
	for round := range 40 {
		for i, e := range all {
			toggles[(i*round+i/7+round)%len(toggles)](g, e)
		}
		join.Set(join.New1[leash](g), mark[bool]{})
		join.Remove[mark[bool]](join.New1[leash](g))
		g.Compact()
	}
	for i, e := range all {
		b := get[baggage](t, g, e)
		require.Equal(t, strconv.Itoa(i), b.Names[1])
		require.Equal(t, [5]int{i, i, i, i, i}, [5]int{b.Slice[0], b.Map[0], *b.Boxed.(*int), b.Number(), get[leash](t, g, e).To[0]})
	}
}

func TestWhatADeadRowPointedToIsCollected(t *testing.T) {
	ways := map[string]func(*group.Group, entity.ID){
		"removed":          func(g *group.Group, e entity.ID) { group.Remove[leash](g, e) },
		"removed by query": func(g *group.Group, _ entity.ID) { join.Remove[leash](join.New1[leash](g)) },
	}
	for name, despawn := range waysToDespawn {
		ways[name] = despawn
	}
	for name, drop := range ways {
		t.Run(name, func(t *testing.T) {
			g, target := newGame(), new([64]int)
			commands, reading := group.NewCommands(g), join.New2[Position, join.Read[leash]](g)
			e, ref := commands.Reserve(Position{}, leash{target}), weak.Make(target)
			commands.Apply()
			group.Set(g, e, Burning{}) // leaves a row behind in another table
			for range reading.Chunks() {
			}
			g.SpawnN(100, leash{}) // leaves a whole column behind
			drop(g, e)
			runtime.GC()
			assert.Nil(t, ref.Value())
			assert.Nil(t, get[leash](t, g, g.Spawn(leash{}, Burning{})).To)
			runtime.KeepAlive(commands)
			runtime.KeepAlive(reading)
		})
	}
}

func heapBytes() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestCompactGivesAMillionRowsBack(t *testing.T) {
	const million = 1_000_000
	g := newGame()
	named := join.New2[Position, join.Read[Label]](g, join.Changed[Position]())
	before := heapBytes()
	old := g.SpawnN(million, Position{}, Label{})[million-1]
	tags.Named(g, "last").Add(old)
	require.Equal(t, million, join.Despawn(named))
	require.Greater(t, heapBytes()-before, 40*million)

	assert.Equal(t, 2, g.Compact())
	assert.Less(t, heapBytes()-before, 9*million, "eight bytes stay for each free handle")
	heir := g.Spawn(Position{}, Label{})
	assert.Equal(t, old.Index(), heir.Index())
	assert.False(t, g.Alive(old))
	assert.Equal(t, 1, named.Count())
}

func TestStatsCountWhatIsThere(t *testing.T) {
	g := newGame()
	g.Despawn(g.SpawnN(3, Position{}, Health{})[0])
	g.SpawnLocal(Position{})
	tags.Named(g, "boss")
	events.Send(g, 1)
	resources.Insert(g.World("core"), 1)
	g.Compact()

	stats := g.Stats()
	world := stats.Worlds[0]
	stats.Worlds = nil
	assert.Equal(t, group.Stats{Entities: 3, LocalEntities: 1, FreeHandles: 1, Tags: 1, Channels: 1}, stats)
	assert.Equal(t, []int{4, 3, 1, 2}, []int{world.Components, world.Rows, world.Resources, len(world.Tables)})
	assert.Equal(t, []string{"health", "position"}, world.Tables[0].Components)
	if !store.Checked { // which gives every column stamps
		assert.Equal(t, 2*(8+strconv.IntSize/8+16), world.Tables[0].Bytes)
	}
	assert.True(t, world.Tables[1].Local)
	assert.Greater(t, world.Bytes, world.Tables[0].Bytes+world.Tables[1].Bytes)
}

// allocations counts over a hundred runs, so that growth which is only amortised shows too.
func allocations(run func()) float64 {
	return testing.AllocsPerRun(5, func() {
		for range 100 {
			run()
		}
	})
}

func TestNothingAllocatesOnceWarm(t *testing.T) {
	for name, prepare := range map[string]func(*group.Group){
		"plain":   func(*group.Group) {},
		"tracked": func(g *group.Group) { join.New0(g, join.Added[Health](), join.Changed[Velocity]()) },
		"watched": func(g *group.Group) {
			group.OnSet(g, func(entity.ID, Health) {})
			group.OnAdd(g, func(entity.ID, Velocity) {})
		},
	} {
		g := newGame()
		prepare(g)
		units, health, boss, commands := group.NewBundle[Unit](g), group.KeyOf[Health](g), tags.Named(g, "boss"), group.NewCommands(g)
		e, bare, batch := units.Spawn(Unit{}), g.Spawn(), make([]entity.ID, 100)
		children := group.NewIndex(g, func(l Label) string { return l.Text })
		var cursor events.Cursor[Health]
		for what, run := range map[string]func(){
			"key":            func() { v, _ := health.Get(e); health.Set(e, v); health.Mut(e).Points++; health.Has(e) },
			"functions":      func() { v, _ := group.Get[Health](g, e); group.Set(g, e, v); group.Mut[Health](g, e).Points++ },
			"add and remove": func() { group.Set(g, e, Velocity{X: 1}); group.Remove[Velocity](g, e) },
			"spawn":          func() { g.Despawn(units.Spawn(Unit{Label: Label{"a"}})) },
			"bare spawn":     func() { g.Despawn(g.Spawn()) },
			"bundle insert":  func() { units.Insert(bare, Unit{}); units.Remove(bare) },
			"tags":           func() { boss.Add(e); boss.Has(e); boss.Remove(e) },
			"index":          func() { group.Set(g, e, Label{}); children.AppendFind(batch[:0], "") },
			"resources":      func() { resources.Insert(g, Health{}); resources.Must[Health](g).Points++ },
			"batch": func() {
				units.SpawnInto(batch, Unit{})
				for _, e := range batch {
					g.Despawn(e)
				}
			},
			"events and Step": func() {
				events.Send(g, Health{1})
				events.Read[Health](g)
				events.Consume(g, &cursor)
				health.Mut(e)
				g.Step()
			},
			"commands": func() {
				born := commands.Reserve()
				units.QueueInsert(commands, born, Unit{})
				group.QueueSet(commands, born, Velocity{X: 1})
				group.QueueRemove[Label](commands, born)
				commands.Tag(born, boss)
				commands.Despawn(born)
				commands.Apply()
			},
		} {
			assert.Zero(t, allocations(run), "%s in a %s group", what, name)
		}
	}
}

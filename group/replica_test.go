package group_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/tags"
)

// follow returns a replica of g, and a function that brings it up to date.
func follow(t *testing.T, g *group.Group) (client *group.Group, sync func()) {
	client = newGame()
	source, replica := delta.NewSource(g), delta.NewReplica(client)
	return client, func() {
		data, _, err := source.Since(replica.Cursor())
		require.NoError(t, err)
		require.NoError(t, replica.Apply(data))
	}
}

func TestWatchersHearADelta(t *testing.T) {
	g := newGame()
	client, sync := follow(t, g)
	heard := eavesdrop(client)
	e := g.Spawn(Health{1})
	sync()
	assert.Equal(t, []string{"spawn 0v1", "add 0v1 1"}, heard())
	group.Mut[Health](g, e).Points++
	tags.Named(g, "boss").Add(e)
	sync()
	assert.ElementsMatch(t, []string{"set 0v1 2", "boss 0v1 true"}, heard())
	client.Step()
	g.Despawn(e)
	sync()
	assert.Equal(t, []string{"remove 0v1 2", "boss 0v1 false", "despawn 0v1 [health]"}, heard())
}

func TestEachReaderSeesEachWriteOnceWhicheverWayItWasMade(t *testing.T) {
	for name, write := range map[string]func(*group.Group, entity.ID, Health){
		"Set":    func(g *group.Group, e entity.ID, h Health) { group.Set(g, e, h) },
		"Mut":    func(g *group.Group, e entity.ID, h Health) { *group.KeyOf[Health](g).Mut(e) = h },
		"bundle": func(g *group.Group, e entity.ID, h Health) { group.NewBundle[Unit](g).Insert(e, Unit{Health: h}) },
		"edit":   func(g *group.Group, _ entity.ID, h Health) { join.Set(join.New1[Health](g), h) },
		"again":  func(g *group.Group, e entity.ID, h Health) { group.Remove[Health](g, e); group.Set(g, e, h) },
		"command": func(g *group.Group, e entity.ID, h Health) {
			c := group.NewCommands(g)
			group.QueueSet(c, e, h)
			c.Apply()
		},
		"loop left early": func(g *group.Group, _ entity.ID, h Health) {
			for _, row := range join.New1[Health](g).All() {
				*row.Get() = h
				break
			}
		},
	} {
		g := newGame()
		e := g.Spawn(Health{})
		client, sync := follow(t, g)
		often, seldom := join.New0(g, join.Changed[Health]()), join.New0(g, join.Changed[Health]())
		runs := func(q *join.Query0) int { return len(slices.Collect(q.All())) }
		for tick := range 20 {
			writes := 0
			if tick%10 == 0 {
				write(g, e, Health{tick + 1})
				writes = 1
			}
			require.Equal(t, writes, runs(often), "%s, tick %d", name, tick)
			sync()
			require.Equal(t, Health{tick/10*10 + 1}, get[Health](t, client, e), name)
			if tick%5 == 4 {
				require.Equal(t, tick%10 == 4, runs(seldom) == 1, "%s, tick %d", name, tick)
			}
			g.Step()
		}
	}
}

func TestAZeroSizeComponentIsSentAndRemoved(t *testing.T) {
	g := newGame()
	client, sync := follow(t, g)
	alone, beside := g.Spawn(Frozen{}), g.Spawn(Frozen{}, Health{1})
	sync()
	assert.ElementsMatch(t, []entity.ID{alone, beside}, having[Frozen](client))
	join.Remove[Frozen](join.New0(g))
	sync()
	assert.Empty(t, having[Frozen](client))
	assert.Equal(t, 2, client.Len())
}

func TestAllThatAReplicaSpawnsIsLocal(t *testing.T) {
	client, _ := follow(t, newGame())
	units, commands := group.NewBundle[Unit](client), group.NewCommands(client)
	client.Spawn()
	client.SpawnN(2, Health{})
	units.Spawn(Unit{})
	units.SpawnN(2, Unit{})
	commands.Spawn()
	commands.Reserve()
	units.QueueSpawn(commands, Unit{})
	commands.Apply()
	assert.Equal(t, []int{9, 9}, []int{client.Len(), client.Stats().LocalEntities})
}

func TestAReplicaMayNotDespawnASharedEntity(t *testing.T) {
	g := newGame()
	client, sync := follow(t, g)
	e := g.Spawn(Position{})
	sync()
	local := client.Spawn(Position{})
	for _, despawn := range waysToDespawn {
		refuses(t, func() { despawn(client, e) }, "0v1", "source")
	}
	refuses(t, func() { client.DespawnAll([]entity.ID{local, e}) }, "source")
	assert.Equal(t, 2, client.Len())
}

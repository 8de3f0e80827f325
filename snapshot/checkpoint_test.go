package snapshot_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// checkpoint takes one, and returns the function that restores it.
func checkpoint(t *testing.T, g *group.Group) (restore func()) {
	ring, tick := snapshot.NewCheckpoints(g, 1), g.Tick()
	require.NoError(t, ring.Take())
	return func() { require.NoError(t, ring.Restore(tick)) }
}

func TestRingHoldsTheLastCheckpoints(t *testing.T) {
	g := shipGame(false)
	ring := snapshot.NewCheckpoints(g, 3)
	require.ErrorIs(t, ring.Restore(0), snapshot.ErrNoCheckpoint)
	for range 5 {
		require.NoError(t, ring.Take())
		g.Spawn()
		g.Step()
	}
	assert.Equal(t, []uint64{2, 3, 4}, ring.Ticks())
	err := ring.Restore(1)
	require.ErrorIs(t, err, snapshot.ErrNoCheckpoint)
	assert.ErrorContains(t, err, "from tick 2 to 4")
	assert.Equal(t, 5, g.Len())

	require.NoError(t, ring.Restore(3))
	assert.Equal(t, []uint64{2, 3, 4}, ring.Ticks())
	g.Spawn()
	require.NoError(t, ring.Take())
	assert.Equal(t, []uint64{2, 3}, ring.Ticks(), "the abandoned future is gone")
	require.NoError(t, ring.Restore(3))
	assert.Equal(t, 4, g.Len(), "tick 3 was replaced")
	assert.Panics(t, func() { snapshot.NewCheckpoints(g, 0) })
}

func TestLoadVoidsCheckpoints(t *testing.T) {
	g := shipGame(false)
	ring := snapshot.NewCheckpoints(g, 2)
	require.NoError(t, ring.Take())
	reloaded(t, g, g)
	assert.ErrorIs(t, ring.Restore(0), snapshot.ErrNoCheckpoint)
	assert.Empty(t, ring.Ticks())
}

func TestRestoreBringsBackEveryKindOfValue(t *testing.T) {
	g := playedSample()
	want, restore := bytesOf(t, g), checkpoint(t, g)
	for range 2 { // the second time shows that the game never got the checkpoint's memory
		pack := group.Mut[Pack](g, rowOrder[Pack](g)[0])
		pack.secret[0]++
		*pack.Owner = entity.ID{}
		clear(pack.Debts)
		resources.Must[Luck](g).Dice.Uint64()
		resources.Remove[Luck](g.World("story"))
		resources.Insert(g.World("core"), Luck{})
		restore()
		assert.Equal(t, want, bytesOf(t, g))
		g.DespawnAll(livingIn(g))
		g.Compact()
		restore()
		assert.Equal(t, want, bytesOf(t, g))
	}
}

func TestRollingBackAFrameThatMadeATableKeepsTheOrderOfAPeer(t *testing.T) {
	g, peer := shipGame(false), shipGame(false)
	restore := checkpoint(t, g)
	g.Spawn(Place{}, Frozen{})
	restore()
	for _, side := range []*group.Group{g, peer} {
		side.Spawn(Place{})
		side.Spawn(Place{}, Fuel{})
		side.Spawn(Place{}, Frozen{})
	}
	assert.Equal(t, rowOrder[Place](peer), rowOrder[Place](g))
	assert.Equal(t, bytesOf(t, peer), bytesOf(t, g))
}

func TestRestoreDeliversEventsAgain(t *testing.T) {
	g := shipGame(false)
	reader, cursor := events.NewReader[Hit](g), events.Cursor[Hit]{}
	events.Send(g, Hit{[]int{7}})
	restore := checkpoint(t, g)
	reader.Consume()[0].Damage[0] = 0
	require.Len(t, events.Consume(g, &cursor), 1)
	restore()
	assert.Equal(t, []Hit{{[]int{7}}}, reader.Consume())
	assert.Empty(t, events.Consume(g, &cursor))
	assert.True(t, cursor.Rewound())
}

func TestRestoreLeavesLocalAndTransientStateAlone(t *testing.T) {
	for _, mixed := range []bool{false, true} {
		g := shipGame(mixed)
		stays, dies := g.Spawn(Place{X: 1}), g.Spawn(Place{X: 2}, Glow{})
		closed := g.SpawnLocal(Place{})
		restore := checkpoint(t, g)
		group.Set(g, stays, Glow{[]int{5}})
		group.Remove[Place](g, stays)
		g.DespawnAll([]entity.ID{dies, closed})
		menu := g.SpawnLocal(Place{X: 9})
		resources.Insert(g, Note{})
		restore()
		assert.Equal(t, Place{X: 1}, valueOf[Place](t, g, stays))
		assert.Equal(t, Glow{[]int{5}}, valueOf[Glow](t, g, stays))
		assert.Equal(t, Place{X: 2}, valueOf[Place](t, g, dies))
		assert.False(t, group.Has[Glow](g, dies))
		assert.False(t, g.Alive(closed))
		assert.Equal(t, Place{X: 9}, valueOf[Place](t, g, menu))
		assert.NotNil(t, resources.Mut[Note](g))
	}
}

func TestALaterCheckpointDoesNotInheritFromAnotherEntityWithItsHandle(t *testing.T) {
	g := shipGame(false)
	ring := snapshot.NewCheckpoints(g, 2)
	old := g.Spawn(Glow{})
	require.NoError(t, ring.Take())
	rock := g.Spawn(Title("rock"))
	g.Step()
	require.NoError(t, ring.Take())
	require.NoError(t, ring.Restore(0))
	require.Equal(t, rock, g.Spawn(Title("torch"), Glow{}))
	require.NoError(t, ring.Restore(1))
	assert.Equal(t, Title("rock"), valueOf[Title](t, g, rock))
	assert.Equal(t, []entity.ID{old}, rowOrder[Glow](g))
}

func TestRestoreEmptiesWhatWasAddedSince(t *testing.T) {
	type Late struct{ N int }
	g := shipGame(false)
	e := g.Spawn(Place{})
	want, restore := bytesOf(t, g), checkpoint(t, g)
	w := g.AddWorld("late", member.NewRegistry(member.Define[Speed]("speed"), member.DefineResource[Luck]("luck")))
	group.Set(g, e, Speed{})
	group.Set(g, e, Late{})
	tags.Named(g, "late").Add(e)
	resources.Insert(w, Luck{})
	events.Send(w, Hit{})
	events.Send(g, Late{})
	restore()
	assert.Equal(t, want, bytesOf(t, g))
	assert.Empty(t, events.Read[Hit](w))
	assert.Empty(t, events.Read[Late](g))
}

func TestCheckpointsCoverUndeclaredComponentsUntilTheyAreDeclaredTransient(t *testing.T) {
	g := group.New()
	e, other := g.Spawn(Cargo{[]int{1}}), g.Spawn()
	restore := checkpoint(t, g)
	group.Mut[Cargo](g, e).Crates[0] = 2
	group.Set(g, other, Cargo{})
	restore()
	assert.Equal(t, map[entity.ID]string{e: "{[1]}"}, valuesOf[Cargo](g))

	g.Register(member.Define[Cargo]("cargo", member.Transient()))
	group.Remove[Cargo](g, e)
	group.Set(g, other, Cargo{[]int{3}})
	restore()
	assert.Equal(t, map[entity.ID]string{other: "{[3]}"}, valuesOf[Cargo](g))
}

func TestLogsSeeARestoreAsOrdinaryChanges(t *testing.T) {
	g := shipGame(false)
	changes, dies := g.Spawn(Place{}), g.Spawn(Place{})
	g.SpawnN(100, Place{})
	restore := checkpoint(t, g)
	group.Set(g, changes, Fuel{})
	g.Despawn(dies)
	born := g.Spawn()
	g.Log().Start()
	g.World("core").Log().Start()
	restore()
	assert.Equal(t, []string{"despawned " + born.String(), "spawned 1v1"}, logLines(g.Log()))
	assert.Equal(t, []string{"removed 0v1fuel", "arrived 1v1", "added 1v1place"}, logLines(g.World("core").Log()))
}

func logLines(log *member.Log) (lines []string) {
	entries, _ := log.Since(0)
	for _, entry := range entries {
		lines = append(lines, entry.Change.String()+" "+entry.Entity.String()+entry.Name)
	}
	return lines
}

func TestWatchersCannotDisturbARestoreButKeepTheirOwnState(t *testing.T) {
	g := shipGame(false)
	bank, ship := g.Spawn(Fuel{}), g.Spawn(Place{})
	resources.Insert(g, Score{map[string]int{}})
	want, restore := bytesOf(t, g), checkpoint(t, g)
	g.Despawn(ship)
	g.Spawn()
	g.OnDespawn(func(entity.ID) {
		group.Set(g, g.Spawn(Title("loot")), Glow{})
		tags.Named(g, "mourning").Add(bank)
		group.Mut[Fuel](g, bank).Left++
		resources.Must[Score](g).By["red"]++
		events.Send(g, Hit{})
	})
	var marker entity.ID
	group.OnAdd(g, func(e entity.ID, _ Place) {
		group.Set(g, e, Glow{})
		marker = g.SpawnLocal(Title("marker"))
	})
	restore()
	assert.Equal(t, want, bytesOf(t, g))
	assert.Empty(t, events.Read[Hit](g))
	assert.Equal(t, []entity.ID{ship}, rowOrder[Glow](g))
	assert.True(t, g.Alive(marker))
}

func TestRestoreFinishesBeforeAWatchersPanic(t *testing.T) {
	g := shipGame(false)
	want, restore := bytesOf(t, g), checkpoint(t, g)
	g.SpawnN(2, Place{})
	g.OnDespawn(func(entity.ID) { restore() })
	assert.PanicsWithValue(t, "snapshot: a watcher cannot restore a checkpoint, as the change it watches is half made; do it after the operation", restore)
	assert.Equal(t, want, bytesOf(t, g))
}

func TestRestoreVoidsReservedHandles(t *testing.T) {
	g := shipGame(false)
	restore, commands := checkpoint(t, g), group.NewCommands(g)
	reserved := commands.Reserve(Place{})
	restore()
	require.Equal(t, reserved, g.Spawn())
	assert.Equal(t, 1, commands.Apply())
	assert.False(t, group.Has[Place](g, reserved))
}

func TestRestoringRowsInsideALoopPanics(t *testing.T) {
	g := shipGame(false)
	entities := g.SpawnN(3, Place{})
	restore := checkpoint(t, g)
	group.Remove[Place](g, entities[0])
	group.Set(g, entities[0], Place{}) // only the order differs
	assert.Panics(t, func() {
		for range join.New1[Place](g).All() {
			restore()
		}
	})
}

func TestAReplicaCanPredictAndGoBack(t *testing.T) {
	g := shipGame(false)
	record, ship := store.Open(g), handle.New(40, 3)
	record.Replica = true // with Install, this is how a delta.Replica fills a group
	record.Install(&store.Batch{Born: []entity.ID{ship}})
	group.Set(g, ship, Place{X: 1})
	ring, want := snapshot.NewCheckpoints(g, 1), hashOf(t, g)
	require.NoError(t, ring.Take())
	group.Set(g, ship, Fuel{})
	ghost, err := snapshot.Clone(g, ship)
	require.NoError(t, err)
	require.NoError(t, ring.Restore(0))
	assert.Equal(t, want, hashOf(t, g))
	assert.Equal(t, want, hashOf(t, reloaded(t, g, shipGame(false))))
	assert.True(t, ghost.IsLocal() && g.Alive(ghost))

	record.Replica = false
	assert.ErrorIs(t, ring.Restore(0), snapshot.ErrNoCheckpoint, "it would bring back an allocator that knows no handles")
}

// Brittle has a marshaler that fails once it holds something.
type Brittle struct{ shards []byte }

func (b Brittle) MarshalBinary() ([]byte, error) {
	if b.shards != nil {
		return nil, errors.New("shattered")
	}
	return nil, nil
}

func (b *Brittle) UnmarshalBinary([]byte) error { return nil }

func TestAValueThatCannotBeCopiedIsAnError(t *testing.T) {
	g := groupOf(member.Define[Brittle]("brittle"))
	ring := snapshot.NewCheckpoints(g, 2)
	require.NoError(t, ring.Take())
	e := g.Spawn(Brittle{[]byte{1}})
	g.Step()
	for range 2 {
		err := ring.Take()
		require.ErrorIs(t, err, snapshot.ErrValue)
		assert.ErrorContains(t, err, `"brittle"`)
	}
	assert.Equal(t, []uint64{0}, ring.Ticks())
	assert.ErrorIs(t, snapshot.Transact(g, func() error { panic("it ran") }), snapshot.ErrValue)
	_, err := snapshot.Clone(g, e)
	assert.ErrorIs(t, err, snapshot.ErrValue)
	assert.Equal(t, 1, g.Len())
}

func TestWarmRollbackAllocatesNothing(t *testing.T) {
	for _, watched := range []bool{false, true} {
		g := shipGame(false)
		entities, tag := g.SpawnN(10_000, Place{}, Fuel{}), tags.Named(g, "lit")
		g.Spawn(Title("steady"), Cargo{[]int{1}})
		resources.Insert(g, Luck{})
		g.Register(member.DefineResource[Luck]("luck"))
		if watched {
			group.OnSet(g, func(entity.ID, Place) {})
		}
		ring, moving := snapshot.NewCheckpoints(g, 3), join.New1[Place](g)
		frame := func() error {
			for _, row := range moving.All() {
				row.Get().X++
			}
			g.Despawn(entities[5])
			group.Set(g, g.Spawn(), Place{})
			group.Set(g, entities[9], Frozen{})
			tag.Add(entities[7])
			events.Send(g, Place{})
			resources.Must[Luck](g).Rolls++
			return errRefused
		}
		var err error
		cycle := func() {
			err = errors.Join(err, ring.Take())
			_ = frame()
			err = errors.Join(err, ring.Restore(g.Tick()))
			_ = snapshot.Transact(g, frame)
			g.Step()
		}
		for range 8 {
			cycle()
		}
		assert.Zero(t, testing.AllocsPerRun(5, cycle), "watched: %v", watched)
		require.NoError(t, err)
		assert.True(t, g.Alive(entities[5]))
	}
}

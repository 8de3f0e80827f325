package group_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// eavesdrop watches lives, Health and the tag "boss". Its result returns what was heard since it last did.
func eavesdrop(g *group.Group) (heard func() []string) {
	var calls []string
	note := func(format string, args ...any) { calls = append(calls, fmt.Sprintf(format, args...)) }
	g.OnSpawn(func(e entity.ID) { note("spawn %v", e) })
	g.OnDespawn(func(e entity.ID) { note("despawn %v %v", e, g.Components(e)) })
	g.OnTag(tags.Named(g, "boss"), func(e entity.ID, on bool) { note("boss %v %v", e, on) })
	group.OnAdd(g, func(e entity.ID, h Health) { note("add %v %d", e, h.Points) })
	group.OnSet(g, func(e entity.ID, h Health) { note("set %v %d", e, h.Points) })
	group.OnRemove(g, func(e entity.ID, h Health) { note("remove %v %d", e, h.Points) })
	return func() (since []string) {
		since, calls = calls, nil
		return since
	}
}

func TestWatchersRunWithinTheOperation(t *testing.T) {
	g := newGame()
	heard := eavesdrop(g)
	e := g.Spawn(Health{1})
	assert.Equal(t, []string{"spawn 0v1", "add 0v1 1"}, heard())
	group.Set(g, e, Health{2})
	tags.Named(g, "boss").Add(e)
	assert.Equal(t, []string{"set 0v1 2", "boss 0v1 true"}, heard())
	g.Despawn(e)
	assert.Equal(t, []string{"remove 0v1 2", "boss 0v1 false", "despawn 0v1 [health]"}, heard())
}

func TestPointerWritesAreReportedOnceByTheEndOfTheFrame(t *testing.T) {
	g := newGame()
	e := g.Spawn(Health{1})
	heard := eavesdrop(g)
	group.Mut[Health](g, e).Points++
	for _, row := range join.New1[Health](g).All() {
		row.Get().Points++
	}
	assert.Empty(t, heard())
	g.Step()
	g.Step()
	assert.Equal(t, []string{"set 0v1 3"}, heard())
}

func TestAPointerWriteAfterASetInTheSameLoopIsReported(t *testing.T) {
	g := newGame()
	g.Spawn(Health{1})
	heard := eavesdrop(g)
	for e, row := range join.New1[Health](g).All() {
		group.Set(g, e, Health{2})
		row.Get().Points++
	}
	g.Step()
	assert.Equal(t, []string{"set 0v1 2", "set 0v1 3"}, heard())
}

func TestWatchersHearALoad(t *testing.T) {
	saved, g := newGame(), newGame()
	tags.Named(saved, "boss").Add(saved.Spawn(Health{7}))
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, saved))
	g.Spawn(Health{1})
	g.SpawnLocal(Health{2})
	heard, byPoints := eavesdrop(g), group.NewIndex(g, func(h Health) int { return h.Points })
	require.Len(t, byPoints.Find(1), 1)

	require.NoError(t, snapshot.Load(&file, g))
	g.Step()
	assert.Equal(t, []string{"remove 0v1 1", "despawn 0v1 [health]", "spawn 0v1", "add 0v1 7", "boss 0v1 true"}, heard())
	assert.Empty(t, byPoints.Find(1))
	assert.Len(t, byPoints.Find(7), 1)
}

func TestAWatchersStructuralChangesWaitForTheEndOfTheOperation(t *testing.T) {
	g := newGame()
	units, boss, victim := group.NewBundle[Unit](g), tags.Named(g, "boss"), g.Spawn(Frozen{})
	commands, calls := group.NewCommands(g), 0
	group.OnAdd(g, func(e entity.ID, _ Burning) {
		calls++
		boss.Add(g.Spawn(group.ChildOf{Parent: e}))
		g.SpawnN(1)
		units.Spawn(Unit{})
		units.SpawnN(1, Unit{})
		units.Insert(e, Unit{Health: Health{4}})
		group.Set(g, e, Velocity{})
		group.Remove[Burning](g, e)
		join.Despawn(join.New0(g, join.With[Frozen]()))
		commands.Spawn()
		commands.Apply()
		assert.Equal(t, 3, g.Len())
		assert.Len(t, g.Components(e), 1)
	})

	born := g.SpawnN(2, Burning{})
	assert.Equal(t, 2, calls)
	assert.Equal(t, 2+2*5, g.Len())
	assert.False(t, g.Alive(victim))
	for _, e := range born {
		assert.Equal(t, []string{"health", "label", "position", "velocity"}, g.Components(e))
		assert.True(t, boss.Has(g.Children(e)[0]))
	}
}

func TestTheLastWatcherMayStopItselfAndStillQueue(t *testing.T) {
	g := newGame()
	all := g.SpawnN(3, Health{})
	var stop func()
	stop = group.OnRemove(g, func(entity.ID, Health) {
		stop()
		join.Despawn(join.New1[Health](g))
		assert.Equal(t, 3, g.Len())
	})
	group.Remove[Health](g, all[0])
	assert.Zero(t, g.Len())
}

func TestWatchersMayCascade(t *testing.T) {
	g := newGame()
	chain := []entity.ID{g.Spawn()}
	for i := range 1000 {
		chain = append(chain, g.Spawn(group.ChildOf{Parent: chain[i]}))
	}
	g.OnDespawn(func(e entity.ID) { g.DespawnAll(g.Children(e)) })
	g.Despawn(chain[0])
	assert.Zero(t, g.Len())
}

func TestAWatchersPanicComesAfterTheOperation(t *testing.T) {
	g := newGame()
	all := g.SpawnN(3, Health{})
	stop := g.OnDespawn(func(e entity.ID) { panic(e) })
	assert.PanicsWithValue(t, all[0], func() { g.DespawnAll(all) })
	assert.Zero(t, g.Len()+g.World("core").Len())
	stop()
	assert.True(t, g.Despawn(g.Spawn(Health{})))

	g.OnSpawn(func(entity.ID) { g.Compact() })
	refuses(t, func() { g.Spawn() }, "Compact", "watcher")
	refuses(t, func() { g.OnTag(tags.Named(newGame(), "boss"), nil) }, "another group")
}

func TestQueuedValuesAreCopiedAndSkippedCommandsCounted(t *testing.T) {
	g := newGame()
	commands, e, health := group.NewCommands(g), g.Spawn(), Health{1}
	child := commands.Reserve(group.ChildOf{Parent: e})
	group.QueueSet(commands, child, health)
	health.Points++
	commands.Despawn(e)
	group.QueueSet(commands, e, health)
	assert.Equal(t, 1, commands.Apply())
	assert.Equal(t, Health{1}, get[Health](t, g, child))
}

func TestALoadVoidsReservedHandles(t *testing.T) {
	g := newGame()
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g))
	commands := group.NewCommands(g)
	reserved := commands.Reserve(Health{1})
	commands.Despawn(reserved)
	require.NoError(t, snapshot.Load(&file, g))
	require.Equal(t, reserved, g.Spawn(Health{2}))
	assert.Equal(t, 2, commands.Apply())
	assert.Equal(t, Health{2}, get[Health](t, g, reserved))
}

func TestALimitMustHoldSomething(t *testing.T) {
	refuses(t, func() { group.EventLimit(0) }, "EventLimit(0)")
	refuses(t, func() { group.LogLimit(-1) }, "LogLimit(-1)")
}

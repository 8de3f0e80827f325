package snapshot_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
)

type (
	Soldier struct{ Health int }
	Carried struct{ By entity.ID }
	Kills   struct{ ByTeam map[string]int }
	Marker  struct{ Over entity.ID } // transient
	Touchy  struct{ Text []byte }    // its marshaler panics on request
)

var touchyFails bool

func (b Touchy) MarshalBinary() ([]byte, error) {
	if touchyFails {
		panic("touchy")
	}
	return b.Text, nil
}

func (b *Touchy) UnmarshalBinary(data []byte) error {
	b.Text = bytes.Clone(data)
	return nil
}

func army() *group.Group {
	g := group.New()
	g.AddWorld("core", member.NewRegistry(
		member.Define[Soldier]("soldier"), member.Define[Carried]("carried"), member.Define[Touchy]("touchy"),
		member.DefineResource[Kills]("kills"),
	))
	g.AddWorld("ui", member.NewRegistry(member.Define[Marker]("marker", member.Transient())))
	resources.Insert(g, Kills{map[string]int{}})
	return g
}

// equip has watchers answer in every way that they can, and returns the causes that they hear.
func equip(g *group.Group) map[group.Cause]bool {
	causes := map[group.Cause]bool{}
	kills := resources.Must[Kills](g)
	group.OnAdd(g, func(e entity.ID, _ Soldier) {
		causes[g.Cause()] = true
		group.Mut[Soldier](g, e).Health = 100
		g.Spawn(Carried{e})
		group.Set(g, e, Marker{})
		events.Send(g, e)
	})
	group.OnAdd(g, func(e entity.ID, _ Marker) { // an answer to an answer
		group.Set(g, e, Soldier{100})
		kills.ByTeam["markers"]++
	})
	group.OnRemove(g, func(dead entity.ID, _ Soldier) {
		kills.ByTeam["red"]++
		for e, row := range join.New1[Carried](g).All() {
			if carried := row.Get(); carried.By == dead {
				g.Despawn(e)
			}
		}
		for _, row := range join.New1[Soldier](g).All() {
			row.Get().Health--
		}
	})
	return causes
}

func TestALoadKeepsWhatWatchersWriteUnlessItIsExact(t *testing.T) {
	g := army()
	causes := equip(g)
	e := g.Spawn(Soldier{})
	group.Set(g, e, Soldier{3})
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g))
	want := hashOf(t, g)

	require.NoError(t, snapshot.Load(bytes.NewReader(file.Bytes()), g))
	assert.Equal(t, 100, group.Mut[Soldier](g, e).Health)
	assert.Equal(t, 2, join.New1[Carried](g).Count())

	require.NoError(t, snapshot.Load(&file, g, snapshot.Exact()))
	assert.Equal(t, want, hashOf(t, g))
	assert.Equal(t, 3, group.Mut[Soldier](g, e).Health)
	assert.True(t, group.Has[Marker](g, e), "what is transient is kept up to date")
	assert.Empty(t, events.Read[entity.ID](g))
	assert.Equal(t, map[group.Cause]bool{group.Playing: true, group.Loading: true}, causes)
	assert.Equal(t, group.Playing, g.Cause())
}

func TestPutBackStateIsNotPlayedAgain(t *testing.T) {
	played := army()
	equip(played)
	doomed := played.Spawn(Soldier{})
	var recording bytes.Buffer
	recorder, err := snapshot.NewRecorder(&recording, played)
	require.NoError(t, err)
	wounded := played.Spawn(Soldier{})
	group.Set(played, wounded, Soldier{3})
	require.NoError(t, recorder.Record(""))
	played.Despawn(doomed)
	require.NoError(t, recorder.Record(""))
	want := hashOf(t, played)

	g := army()
	causes := equip(g)
	require.NoError(t, snapshot.Replay(&recording, g))
	assert.Equal(t, want, hashOf(t, g))
	assert.Equal(t, played.Len(), g.Len(), "no watcher's spawn has become a local entity")
	assert.Empty(t, events.Read[entity.ID](g))

	replace := func() error {
		g.Despawn(wounded)
		g.Spawn(Soldier{})
		return errors.New("undo")
	}
	require.Error(t, snapshot.Transact(g, replace))
	assert.Equal(t, want, hashOf(t, g))

	ring := snapshot.NewCheckpoints(g, 1)
	require.NoError(t, ring.Take())
	require.Error(t, replace())
	require.NoError(t, ring.Restore(g.Tick()))
	assert.Equal(t, want, hashOf(t, g))
	assert.Empty(t, events.Read[entity.ID](g))
	assert.Equal(t, map[group.Cause]bool{group.Playing: true, group.Replaying: true, group.Undoing: true, group.Restoring: true}, causes)
}

func TestStateIsNotReplacedUnderAWatcherOrALoan(t *testing.T) {
	source := army()
	source.Spawn(Soldier{})
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, source))
	whole, _, err := delta.NewSource(source).Since(delta.Cursor{})
	require.NoError(t, err)

	for name, prepare := range map[string]func(*group.Group) func() error{
		"load a snapshot": func(g *group.Group) func() error {
			return func() error { return snapshot.Load(bytes.NewReader(file.Bytes()), g) }
		},
		"restore a checkpoint": func(g *group.Group) func() error {
			ring := snapshot.NewCheckpoints(g, 1)
			require.NoError(t, ring.Take())
			return func() error { return ring.Restore(0) }
		},
		"apply a delta": func(g *group.Group) func() error {
			replica := delta.NewReplica(g)
			return func() error { return replica.Apply(whole) }
		},
	} {
		g := army()
		replace := prepare(g)
		stop := group.OnRemove(g, func(entity.ID, Marker) { _ = replace() })
		assert.Contains(t, panicOf(func() { g.Despawn(g.SpawnLocal(Marker{})) }), "a watcher cannot "+name)
		stop()
		assert.Contains(t, panicOf(func() { resources.Lend(g, func(*Kills) { _ = replace() }) }), "cannot "+name+" while the resource snapshot_test.Kills is lent")

		resources.Insert(g, Marker{}) // undeclared, so nothing replaces it
		resources.Lend(g, func(*Marker) { assert.NoError(t, replace()) })
	}
}

func panicOf(do func()) (message string) {
	defer func() { message, _ = recover().(string) }()
	do()
	return ""
}

func TestAPanickingMarshalerLeavesNoMixOfTwoTicks(t *testing.T) {
	defer func() { touchyFails = false }()
	g := army()
	e := g.Spawn(Soldier{1}, Touchy{[]byte("one")})
	ring := snapshot.NewCheckpoints(g, 1)
	require.NoError(t, ring.Take())
	g.Step()
	g.Insert(e, Soldier{2}, Touchy{[]byte("two")})

	touchyFails = true
	assert.Panics(t, func() { _ = ring.Take() })
	assert.Panics(t, func() { _ = snapshot.Transact(g, func() error { return nil }) })
	assert.Panics(t, func() { _, _ = snapshot.Clone(g, e) })
	touchyFails = false
	assert.ErrorIs(t, ring.Restore(1), snapshot.ErrNoCheckpoint)

	require.NoError(t, ring.Take())
	want := hashOf(t, g)
	g.Insert(e, Soldier{3}, Touchy{[]byte("three")})
	g.Spawn(Soldier{})
	touchyFails = true
	assert.Panics(t, func() { _ = ring.Restore(1) })
	touchyFails = false
	assert.Equal(t, want, hashOf(t, g), "the restore ends before the panic goes on")
	assert.Equal(t, "1v1", g.Spawn().String(), "the clone that failed kept no handle")
}

func TestNoSurvivorIsTiedToTheNextOwnerOfAHandle(t *testing.T) {
	g := army()
	veteran := g.Spawn(Soldier{})
	g.Despawn(g.Spawn())
	ring := snapshot.NewCheckpoints(g, 1)
	require.NoError(t, ring.Take())
	recycled, fresh := g.Spawn(Soldier{}), g.Spawn(Soldier{})
	g.SpawnLocal(group.ChildOf{Parent: recycled})
	bar := g.SpawnLocal(group.ChildOf{Parent: veteran})
	group.Set(g, veteran, Marker{fresh})
	require.Len(t, g.Children(recycled), 1)
	commands := group.NewCommands(g)
	commands.Despawn(fresh)
	commands.Spawn(Carried{recycled})
	commands.Do(func() { g.Despawn(fresh) })
	group.QueueSet(commands, veteran, Soldier{5})

	require.NoError(t, ring.Restore(0))
	require.Equal(t, []entity.ID{recycled, fresh}, g.SpawnN(2), "strangers get the same handles")
	assert.Empty(t, g.Children(recycled))
	assert.Equal(t, []entity.ID{bar}, g.Children(veteran))
	assert.False(t, g.Alive(group.Mut[Marker](g, veteran).Over))
	assert.Equal(t, 3, commands.Apply())
	assert.True(t, g.Alive(fresh))
	assert.Equal(t, 5, group.Mut[Soldier](g, veteran).Health)
}

func TestALoadCancelsTheCommandsThatHoldASharedHandle(t *testing.T) {
	g := army()
	e, cursor := g.Spawn(Soldier{}), g.SpawnLocal()
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g))
	commands := group.NewCommands(g)
	commands.Despawn(e)
	commands.Spawn(Carried{e})
	commands.Spawn(Soldier{})
	commands.Despawn(cursor)
	group.OnAdd(g, func(e entity.ID, _ Soldier) { group.QueueSet(commands, e, Marker{}) })

	require.NoError(t, snapshot.Load(&file, g))
	assert.Equal(t, 2, commands.Apply())
	assert.Equal(t, []string{"marker", "soldier"}, g.Components(e), "what was queued about the loaded entity stands")
	assert.Equal(t, 2, g.Len())
}

func TestAFailedTransactionSparesTheCallsThatWereQueuedBeforeIt(t *testing.T) {
	g := army()
	commands, calls := group.NewCommands(g), 0
	commands.Do(func() { calls++ })
	require.Error(t, snapshot.Transact(g, func() error {
		e := g.Spawn()
		commands.Do(func() { g.Despawn(e) })
		return errors.New("undo")
	}))
	stranger := g.Spawn()
	assert.Equal(t, 1, commands.Apply())
	assert.Equal(t, 1, calls)
	assert.True(t, g.Alive(stranger))
}

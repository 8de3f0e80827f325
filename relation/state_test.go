package relation_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/snapshot"
)

// village links some entities in every way, and returns the one that all depend on.
func village(g game) (chief entity.ID) {
	chief = g.Spawn(Name("chief"))
	for _, e := range g.SpawnN(4, Aim{chief}, Avenges{chief}, Debts{{"tax", chief}}) {
		g.allies.Link(chief, e)
		g.tree.Insert(chief, 0, e)
		g.Spawn(InSquad{Leader: chief}, Needs{e})
	}
	return chief
}

// observe returns what the indexes say of an entity.
func observe(g game, e entity.ID) [][]entity.ID {
	return [][]entity.ID{
		slices.Collect(g.aims.Sources(e)), slices.Collect(g.squads.Sources(e)), slices.Collect(g.debts.Sources(e)),
		slices.Collect(g.allies.Sources(e)), slices.Collect(g.allies.Targets(e)), slices.Collect(g.tree.Children(e)),
	}
}

func TestAStateThatIsPutBackHasItsLinksAndPlaysNoRule(t *testing.T) {
	for name, undo := range map[string]func(g *group.Group, change func()) error{
		"load": func(g *group.Group, change func()) error {
			file := save(t, g)
			change()
			return snapshot.Load(file, g)
		},
		"restore": func(g *group.Group, change func()) error {
			checkpoints := snapshot.NewCheckpoints(g, 1)
			require.NoError(t, checkpoints.Take())
			change()
			return checkpoints.Restore(g.Tick())
		},
		"transaction": func(g *group.Group, change func()) error {
			require.Error(t, snapshot.Transact(g, func() error { change(); return errors.ErrUnsupported }))
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame()
			chief := village(g)
			sum, seen := hash(t, g.Group), observe(g, chief)
			require.NoError(t, undo(g.Group, func() {
				usurper := g.Spawn()
				g.Despawn(chief)
				for _, e := range seen[0] {
					g.squads.Link(e, InSquad{Leader: usurper})
					g.allies.Link(e, usurper)
					g.tree.Append(usurper, e)
				}
				require.NotEqual(t, seen, observe(g, chief))
			}))
			g.ReportWrites()
			assert.Equal(t, sum, hash(t, g.Group))
			assert.Equal(t, seen, observe(g, chief))
		})
	}
}

func TestAReplayGivesTheRecordedLinks(t *testing.T) {
	g := newGame()
	chief := village(g)
	var file bytes.Buffer
	recorder, err := snapshot.NewRecorder(&file, g.Group)
	require.NoError(t, err)
	g.Despawn(chief)
	heir := village(g)
	require.NoError(t, recorder.Record(""))

	replayed := newGame()
	require.NoError(t, snapshot.Replay(&file, replayed.Group))
	assert.NoError(t, delta.Compare(g.Group, replayed.Group))
	assert.Equal(t, observe(g, heir), observe(replayed, heir))
}

func TestSurvivorsOfARollbackAreNotAdoptedByTheNextOwnerOfAHandle(t *testing.T) {
	g := newGame()
	veteran := g.Spawn()
	checkpoints := snapshot.NewCheckpoints(g.Group, 1)
	require.NoError(t, checkpoints.Take())
	undone := g.Spawn()
	child, marker := g.SpawnLocal(Aim{undone}, Avenges{undone}), g.SpawnLocal(Marks{undone})
	g.tree.Append(undone, child)
	group.Set(g.Group, veteran, Marks{undone})

	require.NoError(t, checkpoints.Restore(0))
	require.Equal(t, undone, g.Spawn())
	yields(t, g.tree.Children(undone))
	yields(t, g.avenges.Sources(undone))
	assert.Empty(t, g.Children(undone))
	assert.False(t, group.Has[Aim](g.Group, child))
	assert.False(t, g.Alive(marker))
	assert.True(t, g.Alive(veteran), "a restore gives exactly the shared entities that it saved")
	assert.False(t, group.Has[Marks](g.Group, veteran))
}

func TestALoadIsTheDeathOfTheTargetsOfLocalSources(t *testing.T) {
	g := newGame()
	chief := village(g)
	marker, archer := g.SpawnLocal(Marks{chief}), g.SpawnLocal(Aim{chief})
	require.NoError(t, snapshot.Load(save(t, g.Group), g.Group))
	assert.False(t, g.Alive(marker))
	assert.False(t, group.Has[Aim](g.Group, archer))
	assert.Equal(t, 10, g.Len())
}

func TestACopyLinksToCopiesAndLeavesTheOriginalItsSpouse(t *testing.T) {
	g := newGame()
	chief, friend, wife := village(g), g.Spawn(), g.Spawn()
	g.allies.Link(chief, friend)
	g.spouses.Link(chief, Spouse{Of: wife})
	clone, err := snapshot.Clone(g.Group, chief)
	require.NoError(t, err)

	children := g.Children(clone)
	require.Len(t, children, 4)
	yields(t, g.aims.Sources(clone), children...)
	yields(t, g.allies.Targets(friend), chief, clone)
	yields(t, g.spouses.Sources(wife), chief)
	slices.Reverse(children)
	yields(t, g.tree.Children(clone), children...)
}

func TestAPrefabKeepsOrderAndItsOutsideLinksNameNoOne(t *testing.T) {
	g := newGame()
	chief := village(g)
	g.squads.Link(chief, InSquad{Leader: g.Spawn()})
	prefab, err := snapshot.NewTreePrefab(g.Group, chief)
	require.NoError(t, err)
	other := newGame()
	other.DespawnAll(other.SpawnN(20))
	copies, err := prefab.Import(other.Group)
	require.NoError(t, err)

	var want []entity.ID
	for child := range g.tree.Children(chief) {
		want = append(want, copies.Of(child))
	}
	yields(t, other.tree.Children(copies.Of(chief)), want...)
	yields(t, other.squads.Targets(copies.Of(chief)))
}

// follow returns a function that brings the replica up to date.
func follow(t *testing.T, source, replica *group.Group) func() error {
	from, to := delta.NewSource(source), delta.NewReplica(replica)
	return func() error {
		data, _, err := from.Since(to.Cursor())
		require.NoError(t, err)
		return to.Apply(data)
	}
}

func TestAReplicaFollowsItsSourceAndCleansUpItsOwn(t *testing.T) {
	server, client := newGame(), newGame()
	chief, send := village(server), follow(t, server.Group, client.Group)
	require.NoError(t, send())
	assert.Equal(t, observe(server, chief), observe(client, chief))
	marker, villager := client.Spawn(Marks{chief}), server.Children(chief)[0]
	group.Set(client.Group, villager, Marks{chief})

	server.Despawn(chief)
	require.NoError(t, send())
	assert.NoError(t, delta.Compare(server.Group, client.Group))
	assert.False(t, client.Alive(marker))
	assert.True(t, client.Alive(villager))
	assert.False(t, group.Has[Marks](client.Group, villager))
}

func TestATargetThatLeavesAViewKeepsItsSourcesOnTheReplica(t *testing.T) {
	server, client := newGame(), newGame()
	chief, source, replica := village(server), delta.NewSource(server.Group), delta.NewReplica(client.Group)
	view := delta.NewView(source)
	view.ShowAll()
	send := func() {
		_, err := source.Capture()
		require.NoError(t, err)
		data, _, err := view.Encode(replica.Cursor())
		require.NoError(t, err)
		require.NoError(t, replica.Apply(data))
	}
	send()
	view.Hide(chief)
	send()
	assert.Equal(t, server.Len()-1, client.Len())
	yields(t, client.squads.Sources(chief))
	view.Show(chief)
	send()
	assert.Equal(t, observe(server, chief), observe(client, chief))
}

// lawless declares some of a game's types with no rules.
func lawless() (*group.Group, game) {
	g := group.New()
	g.AddWorld("core", member.NewRegistry(member.Define[Boss]("boss")))
	g.AddWorld("social", member.NewRegistry(member.Define[Needs]("needs"), member.Define[Allies]("allies")))
	return g, newGame()
}

func TestAFileOrADeltaWithAForbiddenCycleIsAnErrorThatChangesNothing(t *testing.T) {
	for name, link := range map[string]func(g *group.Group, source, target entity.ID){
		"boss":            func(g *group.Group, source, target entity.ID) { group.Set(g, source, Boss{target}) },
		"needs":           func(g *group.Group, source, target entity.ID) { group.Set(g, source, Needs{{}, target}) },
		"orrery.child_of": func(g *group.Group, source, target entity.ID) { group.Set(g, source, group.ChildOf{Parent: target}) },
	} {
		t.Run(name, func(t *testing.T) {
			loose, g := lawless()
			client, late := newGame(), newGame()
			ring, send := loose.SpawnN(50), follow(t, loose, client.Group)
			require.NoError(t, send())
			for i, e := range ring {
				link(loose, e, ring[(i+1)%len(ring)])
			}
			village(g)
			sums := func() [3]uint64 { return [...]uint64{hash(t, g.Group), hash(t, client.Group), hash(t, late.Group)} }
			before := sums()

			err := snapshot.Load(save(t, loose), g.Group)
			assert.ErrorIs(t, err, snapshot.ErrValue)
			assert.ErrorContains(t, err, `"`+name+`" allows no cycle`)
			prefab, err := snapshot.LoadPrefab(save(t, loose), g.Group)
			require.NoError(t, err)
			_, err = prefab.Import(g.Group)
			assert.ErrorIs(t, err, snapshot.ErrValue)
			assert.ErrorIs(t, send(), delta.ErrCorrupt)
			assert.ErrorIs(t, follow(t, loose, late.Group)(), delta.ErrCorrupt)
			assert.Equal(t, before, sums())

			loose.Despawn(ring[7])
			assert.NoError(t, send())
			assert.NoError(t, delta.Compare(loose, client.Group))
		})
	}
}

func TestARecordThatClosesACycleIsAnError(t *testing.T) {
	loose, g := lawless()
	a := loose.Spawn()
	b := loose.Spawn(Boss{a})
	var file bytes.Buffer
	recorder, err := snapshot.NewRecorder(&file, loose)
	require.NoError(t, err)
	group.Set(loose, a, Boss{b})
	require.NoError(t, recorder.Record(""))
	assert.ErrorContains(t, snapshot.Replay(&file, g.Group), "allows no cycle")
	assert.False(t, g.bosses.Has(a, b))
}

func TestWalksEndOnACycleThatReachesAReplicaInPieces(t *testing.T) {
	loose, client := lawless()
	a := loose.Spawn()
	b := loose.Spawn(group.ChildOf{Parent: a})
	send := follow(t, loose, client.Group)
	require.NoError(t, send())
	group.Set(loose, a, group.ChildOf{Parent: b})
	require.NoError(t, send())

	assert.Equal(t, "1", outline(client.tree, a))
	root, leaf := client.Spawn(), client.Spawn()
	client.tree.Append(root, leaf)
	assert.True(t, client.tree.Append(a, root))
}

func TestALoadCompletesASymmetricLinkThatAFileHoldsOnce(t *testing.T) {
	loose, g := lawless()
	a := loose.Spawn()
	b := loose.Spawn(Allies{a})
	require.NoError(t, snapshot.Load(save(t, loose), g.Group))
	yields(t, g.allies.Targets(a), b)
}

func TestATransientTreeLeavesSavesAndTheSchemaAsTheyWere(t *testing.T) {
	plain, g := group.New(), group.New()
	plain.AddWorld("ui", nil)
	g.AddWorld("ui", member.NewRegistry(relation.DefineTree(member.Transient())))
	for _, g := range []*group.Group{plain, g} {
		e := g.Spawn()
		require.True(t, group.Set(g, e, group.ChildOf{Parent: e}))
	}
	require.True(t, relation.TreeOf(g).Append(g.SpawnLocal(), g.SpawnLocal()))
	assert.Equal(t, delta.Schema(plain), delta.Schema(g))
	assert.Equal(t, save(t, plain), save(t, g))
	assert.NoError(t, snapshot.Load(save(t, plain), g))
}

func TestLinksThatImportsHaveCutDoNotPileUp(t *testing.T) {
	g := group.New()
	g.AddWorld("social", social)
	allies, debts, traveller := relation.Many[Allies](g), relation.Many[Debts](g), g.Spawn()
	for range 5 {
		host := g.Spawn()
		require.True(t, allies.Link(host, traveller))
		require.True(t, debts.Link(traveller, Debt{"a bed", host}))
		friends, _ := group.Get[Allies](g, traveller)
		owed, _ := group.Get[Debts](g, traveller)
		require.Equal(t, Allies{host}, friends)
		require.Equal(t, Debts{{"a bed", host}}, owed)

		prefab, err := snapshot.NewTreePrefab(g, traveller)
		require.NoError(t, err)
		g.Despawn(traveller)
		instance, err := prefab.Import(g)
		require.NoError(t, err)
		require.Len(t, instance.Cut, 2)
		traveller = instance.Roots()[0]
	}
}

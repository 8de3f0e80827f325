package relation_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/snapshot"
)

func TestATargetsDeathHasTheDeclaredEffectOnEveryPath(t *testing.T) {
	for name, kill := range map[string]func(*group.Group, entity.ID){
		"directly":  func(g *group.Group, e entity.ID) { g.Despawn(e) },
		"in a list": func(g *group.Group, e entity.ID) { g.DespawnAll([]entity.ID{e}) },
		"as a tree": func(g *group.Group, e entity.ID) { g.DespawnRecursive(e) },
		"in order":  func(g *group.Group, e entity.ID) { relation.TreeOf(g).Despawn(e) },
		"by query":  func(g *group.Group, _ entity.ID) { join.Despawn(join.New1[Name](g)) },
		"by command": func(g *group.Group, e entity.ID) {
			commands := group.NewCommands(g)
			commands.Despawn(e)
			commands.Apply()
		},
		"by a watcher": func(g *group.Group, e entity.ID) {
			group.OnSet(g, func(e entity.ID, _ Name) { g.Despawn(e) })
			group.Set(g, e, Name("late"))
		},
		"past a watcher that panics": func(g *group.Group, e entity.ID) {
			g.OnDespawn(func(entity.ID) { panic("no") })
			assert.Panics(t, func() { g.Despawn(e) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame()
			king, other := g.Spawn(Name("king")), g.Spawn()
			archer, guard, heir := g.Spawn(Aim{king}), g.Spawn(InSquad{Leader: king}), g.Spawn(Avenges{king})
			debtor, page := g.Spawn(Debts{{To: king}, {To: other}, {To: guard}}), g.Spawn(Needs{other, guard})
			marker := g.SpawnLocal(Marks{king})
			g.allies.Link(other, king)

			kill(g.Group, king)

			assert.False(t, group.Has[Aim](g.Group, archer))
			assert.False(t, group.Has[Allies](g.Group, other))
			assert.False(t, g.Alive(guard) || g.Alive(page) || g.Alive(marker))
			assert.Equal(t, 4, g.Len())
			debts, _ := group.Get[Debts](g.Group, debtor)
			assert.Equal(t, Debts{{To: other}}, debts)
			yields(t, g.avenges.Targets(heir), king)
			yields(t, g.avenges.Sources(king), heir)
			yields(t, g.avenges.Sources(g.Spawn()))
		})
	}
}

func TestACascadeGoesByGenerationAndEndsInACycle(t *testing.T) {
	g := newGame()
	e := g.SpawnN(6)
	for _, link := range [][2]int{{4, 0}, {2, 0}, {1, 4}, {5, 2}, {3, 2}, {0, 1}} {
		g.squads.Link(e[link[0]], InSquad{Leader: e[link[1]]})
	}
	deaths := deathsIn(g.Group)
	g.Despawn(e[0])
	assert.Equal(t, []entity.ID{e[0], e[2], e[4], e[3], e[5], e[1]}, *deaths)
}

func TestLocalSourcesDoNotShiftTheOrderOfSharedDeaths(t *testing.T) {
	play := func(withLocal bool) uint64 {
		g := newGame()
		a, b, bystander := g.three()
		g.Spawn(InSquad{Leader: b})
		if withLocal {
			g.SpawnLocal(InSquad{Leader: a})
		}
		g.OnDespawn(func(e entity.ID) {
			if e == a {
				g.Despawn(bystander)
			}
		})
		g.DespawnAll([]entity.ID{a, b})
		g.Spawn()
		return hash(t, g.Group)
	}
	assert.Equal(t, play(false), play(true))
}

func TestAChainOfAHundredThousandIsLinkedSavedAndFelled(t *testing.T) {
	g := newGame()
	chain := g.SpawnN(100_000)
	for i := 1; i < len(chain); i++ {
		g.needs.Link(chain[i], chain[i-1])
	}
	assert.False(t, g.needs.Link(chain[0], chain[len(chain)-1]))
	require.NoError(t, snapshot.Load(save(t, g.Group), g.Group))
	g.Despawn(chain[0])
	assert.Zero(t, g.Len())
}

func TestASymmetricLinkIsOneOperationAtBothEnds(t *testing.T) {
	g := newGame()
	a, b, c := g.three()
	d := g.Spawn()
	heard := 0
	whole := func(e entity.ID, spouse Spouse) {
		heard++
		assert.True(t, g.spouses.Has(spouse.Of, e))
	}
	group.OnAdd(g.Group, whole)
	group.OnSet(g.Group, whole)
	group.OnRemove(g.Group, whole)
	g.spouses.Link(a, Spouse{b, 1})
	g.spouses.Link(c, Spouse{d, 2})
	g.spouses.Link(a, Spouse{c, 3})

	back, _ := g.spouses.Get(c, a)
	assert.Equal(t, Spouse{a, 3}, back)
	assert.False(t, group.Has[Spouse](g.Group, b) || group.Has[Spouse](g.Group, d))
	assert.True(t, g.spouses.Unlink(c, a))
	assert.False(t, g.spouses.Has(a, c))
	assert.Equal(t, 10, heard)
}

func TestDirectWritesAreMadeSymmetric(t *testing.T) {
	g := newGame()
	a, b, c := g.three()
	d := g.Spawn(Allies{a, b}, Spouse{a, 1})
	yields(t, g.allies.Targets(b), d)
	group.Set(g.Group, d, Allies{b, c})
	yields(t, g.allies.Sources(d), b, c)
	group.Remove[Allies](g.Group, b)
	yields(t, g.allies.Targets(d), c)

	group.Mut[Spouse](g.Group, a).Since = 7
	g.Step()
	back, _ := g.spouses.Get(d, a)
	assert.Equal(t, 7, back.Since)
	group.Set(g.Group, b, Spouse{Of: a})
	yields(t, g.spouses.Sources(a), b)
	yields(t, g.spouses.Sources(d))
}

func TestACycleIsRefusedAndChangesNothing(t *testing.T) {
	g := newGame()
	a, b, c := g.three()
	d := g.Spawn()
	g.bosses.Link(a, Boss{d})
	g.bosses.Link(b, Boss{a})
	g.bosses.Link(c, Boss{b})
	for _, link := range [][2]entity.ID{{a, b}, {a, c}, {b, d}, {c, d}} {
		require.True(t, g.needs.Link(link[0], link[1]), "a diamond is no cycle")
	}
	before := hash(t, g.Group)

	assert.False(t, g.bosses.Link(a, Boss{c}))
	assert.False(t, g.bosses.Link(a, Boss{a}))
	assert.False(t, g.needs.Link(d, a))
	assert.False(t, group.Set(g.Group, a, Boss{c}))
	assert.False(t, group.Set(g.Group, d, Needs{c}))
	commands := group.NewCommands(g.Group)
	group.QueueSet(commands, d, Boss{c})
	commands.Apply()
	assert.Equal(t, before, hash(t, g.Group))
}

func TestACycleThatIsWrittenThroughAPointerIsNotSavedAndIsBroken(t *testing.T) {
	g := newGame()
	top := g.Spawn()
	a := g.Spawn(Boss{top})
	b := g.Spawn(Boss{a})
	group.Mut[Boss](g.Group, a).Is = b
	assert.ErrorIs(t, snapshot.Save(t.Output(), g.Group), snapshot.ErrValue)
	g.Step()
	assert.False(t, group.Has[Boss](g.Group, a))
	assert.True(t, g.bosses.Has(b, a))
}

func TestACycleThroughAReservedEntityIsBroken(t *testing.T) {
	g := newGame()
	a, commands := g.Spawn(), group.NewCommands(g.Group)
	b := commands.Reserve(Boss{a})
	require.True(t, group.Set(g.Group, a, Boss{b}))
	commands.Apply()
	assert.True(t, g.bosses.Has(a, b))
	assert.False(t, g.bosses.Has(b, a))
}

func TestAWatchersLinksAreJudgedInTheirTurn(t *testing.T) {
	g := newGame()
	a, b, c := g.three()
	group.OnAdd(g.Group, func(e entity.ID, _ Name) {
		g.bosses.Link(a, Boss{b})
		g.bosses.Link(b, Boss{a})
		g.allies.Link(a, b)
		g.allies.Link(a, e)
		g.Despawn(c)
		g.aims.Link(a, Aim{c})
		assert.False(t, g.bosses.Has(a, b))
	})
	named := g.Spawn(Name("x"))
	assert.True(t, g.bosses.Has(a, b))
	assert.False(t, g.bosses.Has(b, a))
	yields(t, g.allies.Targets(a), b, named)
	assert.False(t, group.Has[Aim](g.Group, a))
}

func TestPartnersWhoAreImportedOneAfterTheOtherFindEachOther(t *testing.T) {
	from, to := newGame(), newGame()
	ann, bob, _ := from.three()
	from.spouses.Link(ann, Spouse{Of: bob, Since: 7})
	require.NoError(t, identity.For(from.Group).Give(ann, "ann"))
	require.NoError(t, identity.For(from.Group).Give(bob, "bob"))
	identity.For(to.Group)
	var copies []entity.ID
	for _, e := range []entity.ID{ann, bob} {
		prefab, err := snapshot.NewPrefab(from.Group, e)
		require.NoError(t, err)
		instance, err := prefab.Import(to.Group)
		require.NoError(t, err)
		copies = append(copies, instance.Of(e))
	}
	for i, e := range copies {
		spouse, _ := group.Get[Spouse](to.Group, e)
		assert.Equal(t, Spouse{Of: copies[1-i], Since: 7}, spouse)
	}
}

package relation_test

import (
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/relation"
)

func TestALinkToOneTargetReplacesTheLast(t *testing.T) {
	g := newGame()
	a, b, c := g.three()
	require.True(t, g.aims.Link(c, Aim{b}))
	require.True(t, g.aims.Link(a, Aim{b}))
	yields(t, g.aims.Sources(b), a, c)

	require.True(t, g.aims.Link(a, Aim{c}))
	target, ok := g.aims.Target(a)
	assert.True(t, ok)
	assert.Equal(t, c, target)
	assert.Equal(t, 1, g.aims.CountSources(b))
	assert.False(t, g.aims.Unlink(a, b))
	assert.True(t, g.aims.Unlink(a, c))
	assert.False(t, group.Has[Aim](g.Group, a))
	yields(t, g.aims.Sources(c))
}

func TestLinksToManyKeepTheirOrderAndData(t *testing.T) {
	g := newGame()
	a, b, c := g.three()
	g.debts.Link(a, Debt{"rent", c})
	g.debts.Link(a, Debt{"bread", b})
	g.debts.Link(a, Debt{"more rent", c})
	yields(t, g.debts.Targets(a), c, b)
	assert.Equal(t, map[entity.ID]Debt{c: {"more rent", c}, b: {"bread", b}}, maps.Collect(g.debts.Links(a)))
	debt, _ := g.debts.Get(a, b)
	assert.Equal(t, "bread", debt.Note)

	assert.True(t, g.debts.Unlink(a, c))
	assert.False(t, g.debts.Has(a, c))
	yields(t, g.debts.Sources(b), a)
	yields(t, g.debts.Sources(c))
}

func TestSourcesThatShareASliceAreEditedApart(t *testing.T) {
	g := newGame()
	a, b, c := g.three()
	twins := g.SpawnN(2, append(make(Debts, 0, 8), Debt{To: a}, Debt{To: b}))
	g.debts.Link(twins[0], Debt{To: c})
	g.debts.Unlink(twins[1], a)
	yields(t, g.debts.Targets(twins[0]), a, b, c)
	yields(t, g.debts.Targets(twins[1]), b)
}

func TestEveryWayOfWritingTheComponentLinks(t *testing.T) {
	g := newGame()
	a, b, _ := g.three()
	archer := g.Spawn(Aim{a})
	yields(t, g.aims.Sources(a), archer)
	group.Mut[Aim](g.Group, archer).At = b
	yields(t, g.aims.Sources(b), archer)
	for _, row := range join.New1[Aim](g.Group).All() {
		row.Get().At = a
	}
	yields(t, g.aims.Sources(b))
	g.Compact()
	yields(t, g.aims.Sources(a), archer)
	join.Remove[Aim](join.New1[Aim](g.Group))
	assert.Zero(t, g.aims.CountSources(a))
}

func TestTargetsSplitNoTable(t *testing.T) {
	g := newGame()
	for _, target := range g.SpawnN(100) {
		g.aims.Link(g.Spawn(), Aim{target})
	}
	assert.Len(t, g.World("core").Stats().Tables, 1)
}

func TestALinkThatCannotHoldIsRefused(t *testing.T) {
	g := newGame()
	a, b, dead := g.three()
	local := g.SpawnLocal()
	g.Despawn(dead)
	g.aims.Link(a, Aim{b})
	before := hash(t, g.Group)
	assert.False(t, g.aims.Link(a, Aim{dead}))
	assert.False(t, g.aims.Link(a, Aim{}))
	assert.False(t, g.aims.Link(dead, Aim{a}))
	assert.False(t, g.avenges.Link(a, Avenges{dead}))
	assert.False(t, g.aims.Link(a, Aim{local}), "no save could hold it")
	assert.False(t, g.allies.Link(local, a), "nor the link back")
	assert.Equal(t, before, hash(t, g.Group))
	assert.True(t, g.aims.Link(local, Aim{a}))
	assert.True(t, relation.One[Marks](g.Group).Link(a, Marks{local}))
}

func TestLookUpsPassOverALinkThatWasWrittenToTheDead(t *testing.T) {
	g := newGame()
	dead := g.Spawn()
	g.Despawn(dead)
	archer := g.Spawn(Aim{dead})
	heir := g.Spawn()
	assert.False(t, g.aims.Has(archer, dead))
	yields(t, g.aims.Targets(archer))
	yields(t, g.aims.Sources(dead))
	yields(t, g.aims.Sources(heir))
}

func TestALoopOverSourcesMayChangeThem(t *testing.T) {
	g := newGame()
	a, b, _ := g.three()
	archers := g.SpawnN(1000, Aim{a})
	var visited, want []entity.ID
	for i := 0; i < len(archers); i += 4 {
		want = append(want, archers[i])
	}
	for archer := range g.aims.Sources(a) {
		i := len(visited) * 4
		visited = append(visited, archer)
		g.aims.Unlink(archer, a)
		g.Despawn(archers[i+1])
		g.aims.Link(archers[i+2], Aim{b})
		group.Mut[Aim](g.Group, archers[i+3]).At = b
	}
	assert.Equal(t, want, visited)
}

func TestALoopOverTargetsMayUnlinkThem(t *testing.T) {
	g := newGame()
	a, friends := g.Spawn(), g.SpawnN(5)
	for _, friend := range friends {
		g.allies.Link(a, friend)
	}
	var visited []entity.ID
	for friend := range g.allies.Targets(a) {
		visited = append(visited, friend)
		g.allies.Unlink(a, friend)
	}
	assert.Equal(t, friends, visited)
	assert.False(t, group.Has[Allies](g.Group, a))
}

func TestReadersShareARelation(t *testing.T) {
	g := newGame()
	target := g.Spawn()
	archers := g.SpawnN(600, Aim{target}, group.ChildOf{Parent: target})
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			assert.Equal(t, archers, slices.Collect(g.aims.Sources(target)))
			assert.Equal(t, archers, slices.Collect(g.tree.Children(target)))
		})
	}
	readers.Wait()
}

func TestChildOfIsARelationThatKeepsItsLinks(t *testing.T) {
	g := group.New()
	parent := g.Spawn()
	children := g.SpawnN(3, group.ChildOf{Parent: parent})
	family := relation.One[group.ChildOf](g)
	yields(t, family.Sources(parent), children...)
	g.DespawnAll([]entity.ID{children[1], parent})
	yields(t, family.Sources(parent), children[0], children[2])
}

func TestMistakesNameTheFix(t *testing.T) {
	panicOf := func(f func()) (message any) {
		defer func() { message = recover() }()
		f()
		return nil
	}
	g := newGame().Group
	for want, f := range map[string]func(){
		"a field of type entity.ID":     func() { relation.Define[Name]("x", relation.Unlink) },
		"choose one of Unlink":          func() { relation.Define[Aim]("x", relation.Keep|relation.Cascade) },
		"both Symmetric and Acyclic":    func() { relation.Define[Aim]("x", relation.Symmetric|relation.Acyclic) },
		"add relation.Define[relation_": func() { relation.One[Name](g) },
		"reach it with relation.Many":   func() { relation.One[Allies](g) },
		"add relation.DefineTree()":     func() { relation.TreeOf(group.New()) },
	} {
		assert.Contains(t, panicOf(f), want)
	}
}

package snapshot_test

import (
	"fmt"
	"math"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func TestHashIgnoresWhatPeersMayDifferIn(t *testing.T) {
	a := shipGame(false)
	b := groupOf(
		member.DefineResource[Score]("score"), member.Define[Glow]("glow", member.Transient()),
		member.Define[Cargo]("cargo"), member.Define[Fuel]("fuel"), member.Define[Place]("place"),
		member.DefineTag[Hover]("hover", member.Transient()),
	)
	tags.Named(b, "unused")
	tags.Named(b, "lit").Add(b.SpawnLocal(Place{X: 5}))
	resources.Insert(b, Note{})
	for side, g := range []*group.Group{a, b} {
		entities := g.SpawnN(300, Place{X: 1}, Fuel{1, 2}, Cargo{[]int{3}})
		tags.Named(g, "lit").Add(entities[4])
		score := Score{map[string]int{}}
		for i := range 50 {
			score.By[fmt.Sprint((i+side*17)%50)] = 1
		}
		resources.Insert(g, score)
	}
	first := sharedIn(b)[0]
	group.Set(b, first, Glow{})
	tags.Of[Hover](b).Add(first)
	(*[2]byte)(unsafe.Pointer(group.Mut[Fuel](b, first)))[1] = 0xff // padding
	assert.Equal(t, hashOf(t, a), hashOf(t, b))
}

func TestHashSurvivesASaveAndIsTheSameOnEveryMachine(t *testing.T) {
	g := playedSample()
	assert.Equal(t, hashOf(t, g), hashOf(t, reloaded(t, g, emptySample())))
	assert.Equal(t, "e8da4d6fa963d084", fmt.Sprintf("%016x", hashOf(t, g)))
}

func TestHashTellsEveryDifferenceApart(t *testing.T) {
	minusZero := math.Copysign(0, -1)
	changes := map[string]func(g *group.Group, e []entity.ID){
		"nothing":         func(*group.Group, []entity.ID) {},
		"tick":            func(g *group.Group, _ []entity.ID) { g.Step() },
		"bare entity":     func(g *group.Group, _ []entity.ID) { g.Spawn() },
		"next handle":     func(g *group.Group, _ []entity.ID) { g.Despawn(g.Spawn()) },
		"freed in order":  func(g *group.Group, e []entity.ID) { g.DespawnAll(e[:2]) },
		"freed backwards": func(g *group.Group, e []entity.ID) { g.DespawnAll([]entity.ID{e[1], e[0]}) },
		"x":               func(g *group.Group, e []entity.ID) { group.Set(g, e[0], Place{X: 1}) },
		"y":               func(g *group.Group, e []entity.ID) { group.Set(g, e[0], Place{Y: 1}) },
		"x of the last":   func(g *group.Group, e []entity.ID) { group.Set(g, e[299], Place{X: 1}) },
		"two signs":       func(g *group.Group, e []entity.ID) { group.Set(g, e[0], Place{minusZero, minusZero}) },
		"zero fuel":       func(g *group.Group, e []entity.ID) { group.Set(g, e[0], Fuel{}) },
		"a byte":          func(g *group.Group, e []entity.ID) { group.Set(g, e[0], Fuel{Kind: 1}) },
		"marker":          func(g *group.Group, e []entity.ID) { group.Set(g, e[0], Frozen{}) },
		"nil":             func(g *group.Group, e []entity.ID) { group.Set(g, e[0], Cargo{}) },
		"empty":           func(g *group.Group, e []entity.ID) { group.Set(g, e[0], Cargo{[]int{}}) },
		"tag":             func(g *group.Group, e []entity.ID) { tags.Named(g, "a").Add(e[0]) },
		"tag elsewhere":   func(g *group.Group, e []entity.ID) { tags.Named(g, "a").Add(e[1]) },
		"other tag":       func(g *group.Group, e []entity.ID) { tags.Named(g, "b").Add(e[0]) },
		"resource":        func(g *group.Group, _ []entity.ID) { resources.Insert(g, Score{}) },
		"resource value":  func(g *group.Group, _ []entity.ID) { resources.Insert(g, Score{map[string]int{"": 0}}) },
		"member resource": func(g *group.Group, _ []entity.ID) { resources.Insert(g.World("ui"), Score{}) },
	}
	seen := map[uint64]string{}
	for name, change := range changes {
		g := shipGame(false)
		change(g, g.SpawnN(300, Place{}))
		hash := hashOf(t, g)
		require.Empty(t, seen[hash], "has the hash of %q", name)
		seen[hash] = name
	}
}

func TestHashRefusesWhatSaveDoes(t *testing.T) {
	for want, spoil := range map[error]func(*group.Group){
		snapshot.ErrUndeclared:  func(g *group.Group) { g.Spawn(Note{}) },
		snapshot.ErrLocalHandle: func(g *group.Group) { g.Spawn(group.ChildOf{Parent: g.SpawnLocal()}) },
	} {
		g := emptySample()
		spoil(g)
		_, err := snapshot.Hash(g)
		assert.ErrorIs(t, err, want)
	}
	g := emptySample()
	g.Spawn(Pack{Debts: map[entity.ID]int64{g.SpawnLocal(): 1}})
	_, err := snapshot.Hash(g)
	assert.ErrorIs(t, err, snapshot.ErrLocalHandle)
	assert.ErrorContains(t, err, "Debts")
}

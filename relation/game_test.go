package relation_test

import (
	"bytes"
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/snapshot"
)

type (
	Aim     struct{ At entity.ID }
	InSquad struct {
		Post   int
		Leader entity.ID
	}
	Avenges struct{ Victim entity.ID }
	Spouse  struct {
		Of    entity.ID
		Since int
	}
	Boss struct{ Is entity.ID }
	Debt struct {
		Note string
		To   entity.ID
	}
	Debts  []Debt
	Allies []entity.ID
	Needs  []entity.ID
	Marks  struct{ Unit entity.ID }
	Name   string
)

var (
	core = member.NewRegistry(
		member.Define[Name]("name"),
		relation.Define[Aim]("aim", relation.Unlink),
		relation.Define[InSquad]("in squad", relation.Cascade),
		relation.Define[Avenges]("avenges", relation.Keep),
		relation.Define[Boss]("boss", relation.Acyclic),
	)
	social = member.NewRegistry(
		relation.Define[Spouse]("spouse", relation.Symmetric),
		relation.Define[Debts]("debts", relation.Unlink),
		relation.Define[Allies]("allies", relation.Symmetric),
		relation.Define[Needs]("needs", relation.Cascade|relation.Acyclic),
		relation.DefineTree(),
	)
	ui = member.NewRegistry(relation.Define[Marks]("marks", relation.Cascade, member.Transient()))
)

type game struct {
	*group.Group
	aims    relation.Relation[Aim]
	squads  relation.Relation[InSquad]
	avenges relation.Relation[Avenges]
	bosses  relation.Relation[Boss]
	spouses relation.Relation[Spouse]
	debts   relation.Relation[Debt]
	allies  relation.Relation[entity.ID]
	needs   relation.Relation[entity.ID]
	tree    relation.Tree
}

func newGame() game {
	g := group.New()
	g.AddWorld("core", core)
	g.AddWorld("social", social)
	g.AddWorld("ui", ui)
	return game{
		g, relation.One[Aim](g), relation.One[InSquad](g), relation.One[Avenges](g), relation.One[Boss](g),
		relation.One[Spouse](g), relation.Many[Debts](g), relation.Many[Allies](g), relation.Many[Needs](g), relation.TreeOf(g),
	}
}

func (g game) three() (a, b, c entity.ID) { return g.Spawn(), g.Spawn(), g.Spawn() }

func yields(t *testing.T, got iter.Seq[entity.ID], want ...entity.ID) {
	t.Helper()
	assert.Equal(t, append([]entity.ID(nil), want...), slices.Collect(got))
}

func save(t testing.TB, g *group.Group) *bytes.Buffer {
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g))
	return &file
}

func hash(t *testing.T, g *group.Group) uint64 {
	sum, err := snapshot.Hash(g)
	require.NoError(t, err)
	return sum
}

func deathsIn(g *group.Group) *[]entity.ID {
	var deaths []entity.ID
	g.OnDespawn(func(e entity.ID) { deaths = append(deaths, e) })
	return &deaths
}

package join_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/relation"
)

type (
	follows struct {
		Distance float64
		Leader   entity.ID
	}
	allies []entity.ID
)

func newRelatedGame() *group.Group {
	g := newGame()
	g.AddWorld("links", member.NewRegistry(
		relation.Define[follows]("follows", relation.Unlink), relation.Define[allies]("allies", relation.Symmetric)))
	return g
}

func TestRelatedTakesAnyRelationAndSeveralAtOnce(t *testing.T) {
	g := newRelatedGame()
	leader, friend := g.Spawn(), g.Spawn()
	follower := g.Spawn(follows{Leader: leader})
	both := g.Spawn(follows{Leader: leader}, allies{follower, friend})
	allied := join.New0(g, join.Related[allies]())
	assert.Equal(t, []entity.ID{friend, follower}, slices.SortedFunc(allied.To(both).All(), entity.Compare))

	q := join.New0(g, join.Related[follows](), join.Related[allies]())
	assert.Equal(t, []entity.ID{both}, slices.Collect(q.To(leader, friend).All()))
	assert.Zero(t, q.To(friend, leader).Count())
	g.Despawn(leader)
	assert.Zero(t, q.To(leader, friend).Count())
}

func TestAlongTakesTheParentFromAnotherRelation(t *testing.T) {
	g := newRelatedGame()
	last, leader := g.Spawn(Position{}), g.Spawn(Position{X: 10})
	group.Set(g, last, follows{1, g.Spawn(Position{}, follows{2, leader})})
	group.Set(g, leader, group.ChildOf{Parent: last})
	for _, row := range join.New3[Position, join.Read[follows], join.Parent[Position]](g, join.ParentsFirst(), join.Along[follows]()).All() {
		pos, link, ahead := row.Get()
		pos.X = ahead.Peek().X - link.Peek().Distance
	}
	assert.Equal(t, Position{X: 7}, *group.Mut[Position](g, last))

	assert.Contains(t, panicOf(func() { join.New0(g, join.Along[allies]()) }), "many targets")
	assert.Contains(t, panicOf(func() { join.New0(g, join.Along[follows](), join.Along[group.ChildOf]()) }), "one hierarchy")
}

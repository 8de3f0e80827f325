package resources_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/resources"
)

func TestEachHostHasItsOwnResources(t *testing.T) {
	type engine struct{ *group.Group }
	g := group.New()
	ui := g.AddWorld("ui", nil)
	resources.Insert(engine{g}, Score{1})
	assert.Equal(t, &Score{1}, resources.Mut[Score](g))
	assert.Nil(t, resources.Mut[Score](ui))
	assert.PanicsWithValue(t, `resources: world "ui" has no resources_test.Score; add one with resources.Insert`,
		func() { resources.Must[Score](ui) })
}

func TestAResourceKeepsItsAddress(t *testing.T) {
	g := group.New()
	resources.Insert(g, Score{1})
	score := resources.Must[Score](g)
	removed, had := resources.Remove[Score](g)
	_, hadAgain := resources.Remove[Score](g)
	_, present := resources.Get[Score](g)
	assert.Equal(t, Score{1}, removed)
	assert.Equal(t, []bool{true, false, false}, []bool{had, hadAgain, present})
	resources.InsertAll(g, Score{2})
	assert.Equal(t, Score{2}, *score)
}

func TestInsertAllTakesAnyValueButNil(t *testing.T) {
	g := group.New()
	assert.Panics(t, func() { resources.InsertAll(g, Score{}, nil) })
	assert.Zero(t, g.Stats().Resources)
	resources.InsertAll(g, []int{1}, &Score{2})
	assert.Equal(t, []int{1}, *resources.Must[[]int](g))
	assert.Equal(t, &Score{2}, *resources.Must[*Score](g))
}

func TestLentResourcesAreInPlaceAfterAPanic(t *testing.T) {
	g := group.New()
	resources.InsertAll(g, Score{}, Bonus{}, "name")
	assert.PanicsWithValue(t, "resources: resources_test.Bonus is lent; remove it after resources.Lend returns", func() {
		resources.Lend3(g, func(score *Score, _ *Bonus, _ *string) {
			score.Points = 5
			resources.Remove[Bonus](g)
		})
	})
	assert.Panics(t, func() { resources.Lend2(g, func(*Score, *int) {}) }, "one is absent")
	assert.Equal(t, 3, g.Stats().Resources)
	score, _ := resources.Remove[Score](g)
	assert.Equal(t, Score{5}, score)
}

package level_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/level"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/tags"
)

type (
	Spouse struct{ Of entity.ID }
	Allies []entity.ID
)

func linkedGame() *group.Group {
	g := group.New()
	g.Register(relation.DefineTree(), relation.Define[Spouse]("spouse", relation.Symmetric), relation.Define[Allies]("allies", relation.Symmetric))
	return g
}

func TestWhatBreaksTheRulesOfARelationIsAMistakeWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		`"a": {"parent": "b"},` + "\n" + `"b": {"parent": "a"}`:                                               `l.json:2: entities.b.parent: the relation allows no cycle, and the link from "b" to "a" closes one`,
		`"a": {"components": {"allies": ["#x", "b", "#x"]}}, "b": {}`:                                         `l.json:1: entities.a.components.allies: it links to "#x" twice`,
		`"a": {"components": {"spouse": {"Of": "c"}}}, "b": {"components": {"spouse": {"Of": "c"}}}, "c": {}`: `entities.b.components.spouse: "c" can have one partner, and would have "a" and "b"`,
	} {
		_, err := level.Load(files("l.json", text), "l.json", linkedGame())
		assert.ErrorIs(t, err, level.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheOtherEndOfAPrefabsSymmetricLinkIsNoOverride(t *testing.T) {
	fsys := files("l.json", `"x": {"prefab": "p.json"}, "y": {}`,
		"p.json", `"r": {}, "a": {"parent": "r", "components": {"allies": ["b"], "spouse": {"Of": "b"}}}, "b": {"parent": "r"}`)
	g := linkedGame()
	in := edit(t, fsys, "l.json", g)
	assert.Equal(t, Spouse{in.Named("x/a")}, get[Spouse](t, g, in.Named("x/b")))
	assert.NotContains(t, written(t, g), "x/")

	relation.Many[Allies](g).Link(in.Named("x/b"), in.Named("y"))
	put(fsys, "l.json", written(t, g))
	g = linkedGame()
	in = spawn(t, fsys, "l.json", g)
	assert.ElementsMatch(t, Allies{in.Named("x/a"), in.Named("y")}, get[Allies](t, g, in.Named("x/b")))
	assert.NotContains(t, string(fsys["l.json"].Data), "x/a")
}

func TestAnEntityCanBeDisabledAndRankedInAFile(t *testing.T) {
	g := linkedGame()
	in := edit(t, files("l.json", `"r": {"tags": ["orrery.disabled"]},
		"a": {"parent": "r", "components": {"orrery.rank": 2}}, "b": {"parent": "r", "components": {"orrery.rank": 1}}`), "l.json", g)
	assert.True(t, tags.Disabled(g).Has(in.Named("r")))
	place, _ := relation.TreeOf(g).Place(in.Named("a"))
	assert.Equal(t, 1, place)
	assert.Contains(t, written(t, g), `"tags": ["orrery.disabled"]`)
}

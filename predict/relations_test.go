package predict_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/schedule"
)

type (
	Wields  struct{ Sword entity.ID }
	Carries []entity.ID
	Bound   struct{ To entity.ID }
	Kin     []entity.ID
)

var linkTypes = schedule.Plugin{Name: "links", Types: []member.Definition{
	relation.Define[Wields]("wields", relation.Unlink), relation.Define[Carries]("carries", relation.Unlink),
	relation.Define[Bound]("bound", relation.Symmetric), relation.Define[Kin]("kin", relation.Symmetric),
}}

// linking is a game in which a throw spawns a coin, which link ties to its runner.
func linking(link func(g *group.Group, runner, coin entity.ID) bool, refusals *int) options {
	game := predict.Game[Keys]{Step: func(g *group.Group) func(*predict.Tick[Keys]) error {
		return func(t *predict.Tick[Keys]) error {
			for e, keys := range t.Actors() {
				if keys.Throw && group.Has[Runner](g, e) && !link(g, e, t.Spawn(e, Coin{})) {
					*refusals++
				}
			}
			return nil
		}
	}}
	return options{game: game, plugins: func(*predict.Server[Keys]) []schedule.Plugin { return []schedule.Plugin{linkTypes} }}
}

func TestAStepLinksAnActorToItsPredictedSpawnAsTheServerDoes(t *testing.T) {
	for name, link := range map[string]func(*group.Group, entity.ID, entity.ID) bool{
		"one": func(g *group.Group, runner, coin entity.ID) bool {
			return relation.One[Wields](g).Link(runner, Wields{coin})
		},
		"many": func(g *group.Group, runner, coin entity.ID) bool { return relation.Many[Carries](g).Link(runner, coin) },
		"symmetric": func(g *group.Group, runner, coin entity.ID) bool {
			return relation.One[Bound](g).Link(runner, Bound{coin})
		},
		"symmetric, many": func(g *group.Group, runner, coin entity.ID) bool { return relation.Many[Kin](g).Link(coin, runner) },
		"symmetric, set":  func(g *group.Group, runner, coin entity.ID) bool { return group.Set(g, coin, Bound{runner}) },
	} {
		t.Run(name, func(t *testing.T) {
			refusals := 0
			bubble(t, linking(link, &refusals), func(r *rig) {
				c := r.join(linkTypes)
				for _, wait := range []time.Duration{time.Second, step, 3 * step, time.Second} {
					c.keys.Throw = true
					r.play(wait)
				}
				assert.Zero(r.t, refusals)
				assert.Zero(r.t, c.Stats().Corrections)

				c.keys.Throw = true
				r.play(step)
				group.Set(r.g, r.runner(c), Place{5}) // so the tick is played again
				r.settle()
				require.Equal(r.t, 5, count[Coin](r.g))
				assert.Equal(r.t, 1, c.Stats().Corrections)
				assert.False(r.t, relation.One[Wields](c.g).Link(r.runner(c), Wields{c.g.Spawn()}), "any other local entity is refused")
			})
		})
	}
}

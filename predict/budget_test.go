package predict_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

// starved is a server with no room in its budget, and a component that its clients lack.
func starved(older bool) options {
	type Fuel struct{ Used int }
	opts := options{server: predict.ServerConfig[Keys]{Net: netsync.ServerConfig{Budget: 1, AdmitOlder: true}}}
	if older {
		opts.plugins = func(*predict.Server[Keys]) []schedule.Plugin {
			return []schedule.Plugin{{Name: "newer", World: "newer", Types: []member.Definition{member.Define[Fuel]("fuel")}}}
		}
	}
	return opts
}

func TestABudgetHoldsBackNothingThatAClientPredicts(t *testing.T) {
	for _, older := range []bool{false, true} {
		bubble(t, starved(older), func(r *rig) {
			ball := r.g.Spawn(predict.Owner{}, Place{})
			for i := range 6 {
				r.g.Spawn(Coin{float64(3 + 5*i)})
			}
			c := r.join()
			crowd := r.g.SpawnN(40, predict.Owner{}, Place{})
			c.Predict(ball, true)
			r.play(time.Second)
			before := c.Stats().Corrections
			for range 30 {
				c.keys = Keys{Run: 1, Throw: true}
				r.play(3 * step)
			}
			c.keys = Keys{}
			r.play(time.Second)

			assert.Equal(r.t, before, c.Stats().Corrections)
			assert.Equal(r.t, 6, len(slices.DeleteFunc(slices.Clone(c.noises), func(n Noise) bool { return n != "coin" })))
			assert.Len(r.t, c.noises, 36)
			lagging := 0
			for _, e := range crowd {
				require.Positive(r.t, x(c.g, e), "none starves")
				if x(r.g, e)-x(c.g, e) > 10*stride {
					lagging++
				}
			}
			assert.Greater(r.t, lagging, 20, "the budget held nothing back")
		})
	}
}

func TestAClientUnderABudgetIsNotCorrectedForLostStatesOrAfterAReconnect(t *testing.T) {
	opts := starved(false)
	opts.link = &netsync.Link{Seed: 3, Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05}
	bubble(t, opts, func(r *rig) {
		ball := r.g.Spawn(predict.Owner{}, Place{})
		r.g.SpawnN(20, predict.Owner{}, Place{})
		c := r.join()
		c.Predict(ball, true)
		for range 2 {
			r.play(3 * time.Second)
			before := c.Stats().Corrections
			r.play(5*time.Second, mash(c, rand.New(rand.NewPCG(1, 2))))
			assert.Equal(r.t, before, c.Stats().Corrections)
			assert.Greater(r.t, x(c.g, ball), x(r.g, ball))
			c.keys = Keys{}
			r.link.Cut()
		}
	})
}

func TestABudgetHoldsBackNoSpawnOfAMarkedEntity(t *testing.T) {
	opts := starved(false)
	opts.game.Step = func(g *group.Group) func(*predict.Tick[Keys]) error {
		return func(t *predict.Tick[Keys]) error {
			for e := range t.Actors() {
				if group.Has[Coin](g, e) && t.Number == 120 {
					t.Spawn(e, Dart{})
					t.Spawn(e, Dart{})
				}
			}
			return nil
		}
	}
	bubble(t, opts, func(r *rig) {
		ball := r.g.Spawn(predict.Owner{}, Coin{})
		c := r.join()
		c.Predict(ball, true)
		r.play(3*time.Second, func() { r.g.Spawn(Place{}) })
		assert.Zero(r.t, c.Stats().Corrections)
	})
}

func TestACorrectionThatIsATeleportDoesNotGlide(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		places := predict.Draw(c, func(a, b Place, t float64) Place {
			if b.X-a.X > 50 || a.X-b.X > 50 {
				return a
			}
			return lerp(a, b, t)
		})
		c.keys.Run = 1
		r.play(time.Second)
		group.Mut[Place](r.g, r.runner(c)).X += 1000
		r.play(time.Second, func() {
			drawn, _ := places.Get(r.runner(c))
			require.InDelta(r.t, x(c.g, r.runner(c))-stride/2, drawn.X, stride/2+0.01)
		})
		assert.Greater(r.t, x(c.g, r.runner(c)), 1000.0)
	})
}

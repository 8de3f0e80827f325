package predict_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

func mash(c *client, dice *rand.Rand) func() {
	return func() {
		if dice.IntN(6) == 0 {
			c.keys = Keys{Run: int8(dice.IntN(3) - 1), Throw: dice.IntN(2) == 0}
		}
	}
}

func TestAClientActsOnAnInputInTheSameTick(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		c.keys.Run = 1
		r.play(step)
		assert.InDelta(r.t, stride, x(c.g, r.runner(c)), 0.03)
		assert.Zero(r.t, x(r.g, r.runner(c)))
	})
}

func TestWhereNothingSurprisesThereIsNoCorrection(t *testing.T) {
	link := &netsync.Link{Seed: 2, Delay: 100 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05}
	bubble(t, options{link: link}, func(r *rig) {
		for i := range 20 {
			r.g.Spawn(Coin{float64(i) - 10.5})
		}
		c := r.join()
		replayed := c.Stats().Replayed
		r.play(20*time.Second, mash(c, rand.New(rand.NewPCG(1, 2))))
		require.Zero(r.t, r.inputs(c).Missing)
		assert.Zero(r.t, c.Stats().Corrections)
		assert.Equal(r.t, replayed, c.Stats().Replayed)
		assert.Less(r.t, count[Coin](r.g), 18)
		r.settle()
	})
}

func TestASurpriseIsCorrectedOnceAndTheLaterInputsArePlayedAgain(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		c.keys.Run = 1
		r.play(time.Second)
		lead := x(c.g, r.runner(c)) - x(r.g, r.runner(c))
		group.Mut[Place](r.g, r.runner(c)).X -= 5.013
		r.play(time.Second)
		assert.Equal(r.t, 1, c.Stats().Corrections)
		assert.Equal(r.t, 1, r.stats(c.Net().ID()).Corrections, "as the server has heard")
		assert.InDelta(r.t, lead, x(c.g, r.runner(c))-x(r.g, r.runner(c)), 0.01)
		r.settle()
	})
}

func TestADrawingEasesIntoACorrection(t *testing.T) {
	largestStep := func(smoothing time.Duration) (largest float64) {
		bubble(t, options{}, func(r *rig) {
			c := r.join()
			aids := c.Aids()
			aids.Smoothing = smoothing
			c.SetAids(aids)
			places := predict.Draw(c, lerp)
			c.keys.Run = 1
			r.play(time.Second)
			group.Mut[Place](r.g, r.runner(c)).X += 6
			last, _ := places.Get(r.runner(c))
			r.play(time.Second, func() {
				drawn, _ := places.Get(r.runner(c))
				require.Greater(r.t, drawn.X-last.X, 0.4*stride, "it never stops running")
				largest, last = max(largest, drawn.X-last.X), drawn
			})
			assert.InDelta(r.t, x(c.g, r.runner(c)), last.X, stride)
		})
		return largest
	}
	assert.Greater(t, largestStep(0), 6.0)
	assert.Less(t, largestStep(200*time.Millisecond), 6.0/12+stride)
}

func TestAPredictedSpawnBecomesTheServersWithNoFlickerAndNoDouble(t *testing.T) {
	for _, corrected := range []bool{false, true} {
		bubble(t, options{}, func(r *rig) {
			c := r.join()
			darts, adoptions := predict.Draw[Dart](c, nil), events.NewReader[predict.Adopted](c.g)
			births := 0
			group.OnAdd(c.g, func(entity.ID, Dart) { births++ })
			c.keys.Throw = true
			r.play(step)
			runner, _ := group.Get[Runner](c.g, r.runner(c))
			require.True(r.t, runner.LastDart.IsLocal())
			group.Set(c.g, runner.LastDart, Sprite{"feathers"})
			if corrected {
				group.Mut[Place](r.g, r.runner(c)).X = 50
			}

			var lives []int // of the darts on the screen, frame by frame
			r.play(time.Second, func() {
				drawn := 0
				for e, dart := range darts.All() {
					drawn++
					lives = append(lives, dart.Life)
					require.True(r.t, group.Has[Sprite](c.g, e))
				}
				require.LessOrEqual(r.t, drawn, 1)
				require.Equal(r.t, drawn, count[Dart](c.g))
			})
			assert.InDelta(r.t, 2*dartLife, len(lives), 2)
			assert.IsNonIncreasing(r.t, lives)
			assert.Equal(r.t, 2, births, "the local dart, and the server's")
			thrown, _ := group.Get[Runner](r.g, r.runner(c))
			assert.Equal(r.t, []predict.Adopted{{Local: runner.LastDart, Shared: thrown.LastDart}}, adoptions.Consume())
			assert.Equal(r.t, []Noise{"throw"}, c.noises)
			r.settle()
		})
	}
}

func TestAPredictedSpawnThatTheServerDoesNotMakeIsWithdrawn(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		withdrawals := events.NewReader[predict.Withdrawn](c.g)
		c.keys.Throw = true
		r.play(step)
		require.Equal(r.t, 1, count[Dart](c.g))
		group.Mut[Runner](r.g, r.runner(c)).Stunned = 30
		r.play(5 * step)
		assert.Zero(r.t, count[Dart](c.g))
		assert.Len(r.t, withdrawals.Consume(), 1)
		r.settle()
	})
}

func TestAPredictedDespawnIsConfirmedOrUndone(t *testing.T) {
	for _, stunned := range []bool{false, true} {
		bubble(t, options{}, func(r *rig) {
			coin := r.g.Spawn(Coin{0.2})
			c := r.join()
			coins := predict.Draw[Coin](c, nil)
			r.play(time.Second)
			onScreen := func() bool { _, shown := coins.Get(coin); return shown }
			require.True(r.t, onScreen())
			losses := 0
			group.OnRemove(c.g, func(entity.ID, Coin) { losses++ })
			c.keys.Run = 1
			r.play(step)
			c.keys.Run = 0
			require.Zero(r.t, count[Coin](c.g))
			if stunned {
				group.Mut[Runner](r.g, r.runner(c)).Stunned = 30
			}
			r.play(time.Second, func() { require.True(r.t, stunned || !onScreen() && count[Coin](c.g) == 0) })
			assert.Equal(r.t, stunned, onScreen())
			assert.Equal(r.t, map[bool]int{false: 1}[stunned], losses, "watchers hear only of the real despawn")
			assert.Equal(r.t, stunned, r.g.Alive(coin))
			r.settle()
		})
	}
}

func TestAnEffectThatACorrectionMovesIsStillSentOnce(t *testing.T) {
	for _, push := range []float64{-3, -stride, stride} {
		bubble(t, options{}, func(r *rig) {
			r.g.Spawn(Coin{20})
			c := r.join()
			c.keys.Run = 1
			for x(c.g, r.runner(c)) < 19.5 {
				r.play(r.frame)
			}
			group.Mut[Place](r.g, r.runner(c)).X += push
			r.play(2 * time.Second)
			assert.Equal(r.t, 1, c.Stats().Corrections)
			assert.Equal(r.t, []Noise{"coin"}, c.noises, "pushed by %v", push)
		})
	}
}

func TestAnEffectThatOnlyACorrectionRevealsIsSent(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		r.g.Spawn(Coin{100})
		c := r.join()
		c.keys = Keys{Run: 1}
		r.play(time.Second)
		c.keys.Throw = true
		group.Mut[Place](r.g, r.runner(c)).X = 99.2
		r.play(time.Second)
		assert.Equal(r.t, []Noise{"throw", "coin"}, c.noises)
	})
}

func TestAClientCanMarkAnEntityThatIsNotItsOwn(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		ball := r.g.Spawn(predict.Owner{}, Place{})
		c := r.join()
		require.Less(r.t, x(c.g, ball), x(r.g, ball))
		c.Predict(ball, true)
		r.play(time.Second)
		assert.Greater(r.t, x(c.g, ball), x(r.g, ball))
		c.Predict(ball, false)
		r.play(time.Second)
		assert.Less(r.t, x(c.g, ball), x(r.g, ball))
		assert.Zero(r.t, c.Stats().Corrections)
	})
}

func TestWithoutPredictionTheServerStillGetsTheInputs(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		c.keys = Keys{Run: 1, Throw: true}
		r.play(2 * step)
		c.SetAids(predict.Aids{})
		r.play(r.frame)
		assert.Zero(r.t, x(c.g, r.runner(c)))
		assert.Zero(r.t, count[Dart](c.g))
		r.play(time.Second)
		assert.Greater(r.t, x(r.g, r.runner(c)), x(c.g, r.runner(c)))
		c.SetAids(predict.Aids{Prediction: true})
		r.play(r.frame)
		assert.Greater(r.t, x(c.g, r.runner(c)), x(r.g, r.runner(c)))
		r.settle()
	})
}

func TestThePastIsWhatEachClientDrew(t *testing.T) {
	var past *predict.Past[Place]
	drawn := map[netsync.ClientID]map[uint64]float64{1: {}, 2: {}}
	var ball entity.ID
	var screens [3]*predict.Drawing[Place]
	worst, worstUncompensated := map[netsync.ClientID]float64{}, 0.0
	game := race
	game.Step = func(g *group.Group) func(*predict.Tick[Keys]) error {
		play := raceStep(g)
		return func(t *predict.Tick[Keys]) error {
			for e := range t.Actors() {
				owner, _ := group.Get[predict.Owner](g, e)
				if id := owner.Client; !t.Authority && screens[id] != nil {
					place, _ := screens[id].Get(ball)
					drawn[id][t.Number] = place.X
				} else if want, known := drawn[id][t.Number]; known {
					seen, _ := past.Get(id, ball)
					worst[id] = max(worst[id], math.Abs(seen.X-want))
					worstUncompensated = max(worstUncompensated, x(g, ball)-want)
				}
			}
			return play(t)
		}
	}
	rolling := func(*predict.Server[Keys]) []schedule.Plugin {
		return []schedule.Plugin{system(schedule.PreUpdate, "roll", schedule.Exclusive(func(g *group.Group, _ schedule.Time) error {
			group.Mut[Place](g, ball).X += 0.4
			return nil
		}))}
	}
	bubble(t, options{game: game, plugins: rolling}, func(r *rig) {
		past, ball = predict.Remember(r.server, lerp), r.g.Spawn(Place{})
		var drawings [3]*predict.Drawing[Place]
		for id, delay := range []time.Duration{70 * time.Millisecond, 300 * time.Millisecond} {
			c := r.add(schedule.Config{})
			c.SetAids(predict.Aids{Prediction: true, Delay: delay})
			drawings[id+1] = predict.Draw(c, lerp)
			c.look = func() { drawings[id+1].Get(ball) }
			r.play(2 * time.Second)
		}
		screens = drawings
		r.play(3 * time.Second)
		require.Len(r.t, worst, 2)
		assert.Less(r.t, max(worst[1], worst[2]), stride/50)
		assert.Greater(r.t, worstUncompensated, 15*stride)
	})
}

func TestThePastGoesBackNoFurtherThanMaxLag(t *testing.T) {
	bubble(t, options{server: predict.ServerConfig[Keys]{MaxLag: 4 * step}}, func(r *rig) {
		past, ball := predict.Remember(r.server, lerp), r.g.Spawn(predict.Owner{}, Place{})
		c := r.join()
		seen, ok := past.Get(c.Net().ID(), ball)
		require.True(r.t, ok)
		assert.InDelta(r.t, 4*0.35, x(r.g, ball)-seen.X, 0.01)

		newcomer := r.g.Spawn(Place{})
		r.g.Despawn(ball)
		r.play(step)
		var visible []entity.ID
		for e := range past.All(c.Net().ID()) {
			visible = append(visible, e)
		}
		assert.Equal(r.t, []entity.ID{r.runner(c)}, visible, "neither the dead nor %v, which the client has yet to see", newcomer)
	})
}

func TestADrawingHasTheTransientComponentsOfPredictedEntities(t *testing.T) {
	bubble(t, options{game: smoky}, func(r *rig) {
		c := r.join()
		sprites := predict.Draw[Sprite](c, nil)
		group.Set(c.g, r.runner(c), Sprite{"hero"})
		c.keys.Throw = true
		r.play(step)
		r.play(time.Second, func() {
			drawn := maps.Collect(sprites.All())
			require.Len(r.t, drawn, 2, "the runner and its dart")
			require.Equal(r.t, Sprite{"hero"}, drawn[r.runner(c)])
		})
	})
}

func TestAnEffectThatIsPutOffInItsOwnTickIsSentOnce(t *testing.T) {
	for early := range 4 {
		bubble(t, options{}, func(r *rig) {
			r.g.Spawn(Coin{20})
			c := r.join()
			c.keys.Run = 1
			for x(r.g, r.runner(c)) < 20-stride*float64(early+1) {
				r.play(r.frame)
			}
			group.Mut[Runner](r.g, r.runner(c)).Stunned = 2
			r.play(time.Second)
			assert.Equal(r.t, 1, c.Stats().Corrections)
			assert.Equal(r.t, []Noise{"coin"}, c.noises, "stunned %d ticks before", early)
		})
	}
}

func TestThePastHasNoComponentWhileItWasGone(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		past, target := predict.Remember(r.server, lerp), r.g.Spawn(Place{1})
		c := r.join()
		group.Remove[Place](r.g, target)
		r.play(2 * time.Second)
		group.Set(r.g, target, Place{50})
		r.play(2 * step)
		_, seen := past.Get(c.Net().ID(), target)
		assert.False(r.t, seen, "the client has yet to see it back")
		r.play(time.Second, func() {
			if place, seen := past.Get(c.Net().ID(), target); seen {
				require.Equal(r.t, Place{50}, place)
			}
		})
		_, seen = past.Get(c.Net().ID(), target)
		assert.True(r.t, seen)
	})
}

func TestASpawnThatIsNotTheClientsOwnIsAdoptedToo(t *testing.T) {
	game := predict.Game[Keys]{Step: func(g *group.Group) func(*predict.Tick[Keys]) error {
		return func(t *predict.Tick[Keys]) error {
			for e := range t.Actors() {
				switch {
				case t.Number != 120:
				case group.Has[Runner](g, e):
					group.Remove[predict.Owner](g, t.Spawn(e, Coin{}))
				default:
					t.Spawn(e, Dart{})
				}
			}
			return nil
		}
	}}
	bubble(t, options{game: game}, func(r *rig) {
		ball := r.g.Spawn(predict.Owner{}, Coin{})
		c := r.join()
		c.Predict(ball, true)
		adoptions := events.NewReader[predict.Adopted](c.g)
		var adopted []predict.Adopted
		r.play(3*time.Second, func() { adopted = append(adopted, adoptions.Consume()...) })
		assert.Len(r.t, adopted, 2, "the ball's dart, and the coin that the runner gives up")
		assert.Zero(r.t, c.Stats().Corrections)
		r.settle()
	})
}

func TestASpawnWhoseWholeLifeArrivesInOneFrameIsNotDrawnAgain(t *testing.T) {
	game := predict.Game[Keys]{Step: func(g *group.Group) func(*predict.Tick[Keys]) error {
		return func(t *predict.Tick[Keys]) error {
			for e, keys := range t.Actors() {
				if group.Has[Dart](g, e) {
					t.Despawn(e)
				} else if keys.Throw {
					t.Spawn(e, Dart{})
				}
			}
			return nil
		}
	}}
	bubble(t, options{game: game}, func(r *rig) {
		c := r.join()
		darts, drawn := predict.Draw[Dart](c, nil), map[entity.ID]Dart{}
		look := func() { maps.Insert(drawn, darts.All()) }
		c.keys.Throw = true
		r.play(7*step, look)
		c.stalled = true
		r.play(4 * step)
		c.stalled = false
		r.play(time.Second, look)
		assert.Len(r.t, drawn, 1)
	})
}

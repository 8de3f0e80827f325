package predict_test

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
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
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

var errBoom = errors.New("boom")

// playOn goes on after the failures that the tests cause.
func playOn(failure *schedule.Error) error {
	if errors.Is(failure, errBoom) {
		return nil
	}
	return failure
}

// failing fails one tick in so many, after the game's step.
func failing(oneIn int) schedule.Plugin {
	return system(schedule.PostUpdate, "fail", func(*schedule.Setup) schedule.Func {
		runs := 0
		return func(schedule.Time) error {
			runs++
			if runs%oneIn == 0 {
				return errBoom
			}
			return nil
		}
	})
}

func TestUndoneTicksOnEitherEndLoseNoInputAndNoEffect(t *testing.T) {
	transactional := schedule.Config{Transactional: true, OnError: playOn}
	plugins := func(*predict.Server[Keys]) []schedule.Plugin { return []schedule.Plugin{failing(23)} }
	bubble(t, options{app: transactional, plugins: plugins}, func(r *rig) {
		c := r.joinWith(transactional, failing(3))
		thrown := events.NewReader[Noise](r.g)
		for range 30 {
			c.keys = Keys{Run: 1, Throw: true}
			r.play(4 * step)
		}
		r.play(time.Second)
		assert.Len(r.t, c.noises, 30)
		assert.Len(r.t, thrown.Consume(), 30, "on the server")
		assert.Zero(r.t, r.inputs(c).Missing)
		assert.Zero(r.t, c.Stats().Corrections)
		assert.Zero(r.t, count[Dart](c.g))
	})
}

func TestALoadOnTheServerDropsTheInputsThatWaitAndPlayGoesOn(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		past := predict.Remember(r.server, lerp)
		c := r.join()
		var save bytes.Buffer
		require.NoError(r.t, snapshot.Save(&save, r.g))
		r.play(5*time.Second, func() { c.keys = Keys{Run: 1, Throw: true} })
		require.NoError(r.t, snapshot.Load(&save, r.g))
		assert.Positive(r.t, r.inputs(c).Dropped)
		r.play(step)
		seen, _ := past.Get(c.Net().ID(), r.runner(c))
		assert.Zero(r.t, seen.X, "nothing of the game before")

		c.keys = Keys{Run: -1}
		r.play(2 * time.Second)
		assert.Less(r.t, x(r.g, r.runner(c)), -10.0)
		assert.Less(r.t, x(c.g, r.runner(c)), x(r.g, r.runner(c)))
		r.settle()
	})
}

func TestARestoreOnTheServerPlaysTheSameInputsAgain(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		keys := mash(c, rand.New(rand.NewPCG(3, 4)))
		r.play(time.Second, keys)
		checkpoints, from := snapshot.NewCheckpoints(r.g, 1), r.g.Tick()
		require.NoError(r.t, checkpoints.Take())
		r.play(time.Second, keys)
		want, err := snapshot.Hash(r.g)
		require.NoError(r.t, err)

		require.NoError(r.t, checkpoints.Restore(from))
		r.play(time.Second, keys)
		got, err := snapshot.Hash(r.g)
		require.NoError(r.t, err)
		assert.Equal(r.t, want, got)
		r.settle()
	})
}

func TestAClientThatIsCutOffGivesUpItsPredictionAndStartsAgain(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		first := r.runner(c)
		c.keys = Keys{Run: 1, Throw: true}
		r.play(2 * step)
		r.link.Cut()
		r.play(step)
		assert.Zero(r.t, x(c.g, first))
		assert.Zero(r.t, count[Dart](c.g))
		r.play(2 * time.Second)
		require.NotEqual(r.t, first, r.runner(c))
		assert.Greater(r.t, x(c.g, r.runner(c)), x(r.g, r.runner(c)))
		r.settle()
	})
}

func TestAClientsOwnEntitiesKeepUpUnderAViewAndABudget(t *testing.T) {
	bubble(t, options{server: predict.ServerConfig[Keys]{Net: netsync.ServerConfig{Views: true, Budget: 1200}}}, func(r *rig) {
		crowd := r.g.SpawnN(1000, predict.Owner{}, Place{})
		c := r.join()
		view := r.server.Net().View(c.Net().ID())
		view.Keep(r.runner(c))
		r.play(10*time.Second, mash(c, rand.New(rand.NewPCG(5, 6))), func() { view.ShowOnly(slices.Values(crowd)) })
		assert.Greater(r.t, len(c.noises), 20)
		assert.Zero(r.t, c.Stats().Corrections)
	})
}

// Whatever goes wrong, and wherever, each client comes to the server's state.
func TestClientsEndLikeTheServerAfterAnyMishaps(t *testing.T) {
	for seed := range uint64(4) {
		dice, calm := rand.New(rand.NewPCG(seed, 7)), true
		mishap := func(oneIn int) bool { return !calm && dice.IntN(oneIn) == 0 }
		game := race
		game.Step = func(g *group.Group) func(*predict.Tick[Keys]) error {
			play := raceStep(g)
			return func(t *predict.Tick[Keys]) error {
				err := play(t)
				if mishap(60) {
					panic(errBoom)
				}
				return err
			}
		}
		link := &netsync.Link{Seed: seed, Delay: 60 * time.Millisecond, Jitter: 60 * time.Millisecond, Loss: 0.2}
		bubble(t, options{game: game, link: link, app: schedule.Config{Transactional: seed%2 == 0, OnError: playOn}}, func(r *rig) {
			var each []func()
			for _, transactional := range []bool{false, true} {
				c := r.joinWith(schedule.Config{Transactional: transactional, OnError: playOn})
				watch := func() {
					if mishap(40) {
						panic(errBoom)
					}
				}
				c.g.OnSpawn(func(entity.ID) { watch() })
				c.g.OnDespawn(func(entity.ID) { watch() })
				group.OnSet(c.g, func(entity.ID, Runner) { watch() })
				places := predict.Draw(c, lerp)
				each = append(each, mash(c, dice), func() {
					drawn := map[entity.ID]bool{}
					for e := range places.All() {
						require.False(r.t, drawn[e])
						drawn[e] = true
					}
				})
			}
			checkpoints := snapshot.NewCheckpoints(r.g, 1)
			require.NoError(r.t, checkpoints.Take())
			var save bytes.Buffer
			require.NoError(r.t, snapshot.Save(&save, r.g))
			calm = false
			r.play(20*time.Second, append(each, func() {
				runner := r.runners[netsync.ClientID(1+dice.IntN(2))]
				switch {
				case mishap(20):
					r.g.Spawn(Coin{x(r.g, runner) + 1})
				case mishap(40):
					group.Mut[Runner](r.g, runner).Stunned = 5
				case mishap(40):
					require.NoError(r.t, checkpoints.Take())
				case mishap(200) && len(checkpoints.Ticks()) > 0:
					require.NoError(r.t, checkpoints.Restore(checkpoints.Ticks()[0]))
				case mishap(400):
					require.NoError(r.t, snapshot.Load(bytes.NewReader(save.Bytes()), r.g))
				case mishap(400):
					link.Cut()
				}
			})...)
			calm = true
			r.play(3 * time.Second)
			r.settle()
		})
	}
}

func TestAnActorThatTheServerDisablesRestsOnBothEnds(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		places := predict.Draw(c, lerp)
		c.keys.Run = 1
		tags.Disabled(r.g).Add(r.runner(c))
		r.play(time.Second)
		_, drawn := places.Get(r.runner(c))
		assert.False(r.t, drawn)
		assert.Zero(r.t, x(c.g, r.runner(c)))
		assert.Equal(r.t, 1, c.Stats().Corrections)
		r.settle()
	})
}

func TestMisuseNamesTheFix(t *testing.T) {
	var kept *predict.Tick[Keys]
	game := predict.Game[Keys]{Step: func(g *group.Group) func(*predict.Tick[Keys]) error {
		return func(t *predict.Tick[Keys]) error {
			kept = t
			t.Spawn(g.Spawn(Coin{}), Place{})
			return nil
		}
	}}
	server := predict.NewServer(group.New(), game, predict.ServerConfig[Keys]{})
	assert.PanicsWithValue(t, "predict: the server is not part of an app yet; pass its Plugin to schedule.New first", func() { server.Net() })
	_, err := schedule.New(group.New(), schedule.Config{}, server.Plugin())
	assert.ErrorContains(t, err, "the group that it was made for")

	bubble(t, options{game: game}, func(r *rig) {
		assert.ErrorContains(r.t, r.app.RunTick(), "has no predict.Owner")
		assert.Panics(r.t, func() { kept.Despawn(entity.ID{}) })
	})
}

func TestAnInputThatNamesAnEntityOfAnAbandonedFutureReachesNoStranger(t *testing.T) {
	played := map[uint64]Keys{}
	bubble(t, options{game: numbering(played, map[uint64]Keys{})}, func(r *rig) {
		c := r.join()
		checkpoints, from := snapshot.NewCheckpoints(r.g, 1), r.g.Tick()
		require.NoError(r.t, checkpoints.Take())
		stick := r.g.Spawn(Coin{1})
		r.play(step * 8)
		c.keys.Target = stick
		r.play(step * 4)
		c.keys = Keys{}
		r.play(step * 12)
		require.Contains(r.t, slices.Collect(maps.Values(played)), Keys{Target: stick})

		require.NoError(r.t, checkpoints.Restore(from))
		require.Equal(r.t, stick, r.g.Spawn(Coin{2}))
		clear(played)
		r.play(2 * time.Second)
		assert.NotContains(r.t, slices.Collect(maps.Values(played)), Keys{Target: stick})
		assert.Equal(r.t, 4, r.inputs(c).Dropped)
	})
}

func TestWhatIsLinkedToAPredictedSpawnFollowsItToTheServersEntity(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		c.keys.Throw = true
		r.play(step)
		predicted, _ := group.Get[Runner](c.g, r.runner(c))
		trail := c.g.Spawn(TrailOf{predicted.LastDart})
		r.play(11 * step)
		confirmed, _ := group.Get[Runner](r.g, r.runner(c))
		link, _ := group.Get[TrailOf](c.g, trail)
		require.False(r.t, c.g.Alive(predicted.LastDart))
		assert.Equal(r.t, confirmed.LastDart, link.Dart)
		r.play(time.Second)
		assert.False(r.t, c.g.Alive(trail))
	})
}

func TestARestoreBetweenAJoinAndTheNextTickLosesNoJoin(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		checkpoints, from := snapshot.NewCheckpoints(r.g, 1), r.g.Tick()
		require.NoError(r.t, checkpoints.Take())
		r.app.Pause()
		c := r.join()
		require.Len(r.t, r.server.Stats(), 1)
		require.NoError(r.t, checkpoints.Restore(from))
		r.app.Resume()
		r.play(time.Second)
		assert.True(r.t, c.g.Alive(r.runner(c)))
	})
}

func TestAnInputThatIsRepeatedAfterARestoreReachesNoStranger(t *testing.T) {
	played := map[uint64]Keys{}
	bubble(t, options{game: numbering(played, map[uint64]Keys{})}, func(r *rig) {
		c := r.join()
		checkpoints, from := snapshot.NewCheckpoints(r.g, 1), r.g.Tick()
		require.NoError(r.t, checkpoints.Take())
		stick := r.g.Spawn(Coin{1})
		c.look = func() {
			c.keys.Target = entity.ID{}
			if coin, _ := group.Get[Coin](c.g, stick); coin.X == 1 {
				c.keys.Target = stick
			}
		}
		r.play(5 * step)
		require.Equal(r.t, stick, c.keys.Target)
		require.NoError(r.t, checkpoints.Restore(from))
		require.Equal(r.t, stick, r.g.Spawn(Coin{2}))
		clear(played)
		r.play(2 * time.Second)
		assert.NotContains(r.t, slices.Collect(maps.Values(played)), Keys{Target: stick})
	})
}

func TestACopyOfASpawnIsNotTakenForTheOriginal(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		c.keys.Throw = true
		r.play(10 * step)
		runner, _ := group.Get[Runner](r.g, r.runner(c))
		var save bytes.Buffer
		require.NoError(r.t, snapshot.Save(&save, r.g))
		require.Contains(r.t, save.String(), "predict.origin")
		ofDart, err := snapshot.NewPrefab(r.g, runner.LastDart)
		require.NoError(r.t, err)
		ofSave, err := snapshot.LoadPrefab(&save, r.g, snapshot.DropResources("schedule", "predict.pace"))
		require.NoError(r.t, err)
		for _, prefab := range []*snapshot.Prefab{ofDart, ofSave} {
			var file bytes.Buffer
			require.NoError(r.t, prefab.Save(&file))
			assert.Contains(r.t, file.String(), "dart")
			assert.NotContains(r.t, file.String(), "predict.origin")
		}
	})
}

func TestAnInputThatARestoreBringsBackKeepsNoPlayerWhoHasLeft(t *testing.T) {
	bubble(t, options{frame: step}, func(r *rig) {
		c := r.join()
		time.Sleep(2 * step)
		r.server.Net().Receive() // so that an input waits at the checkpoint
		checkpoints, from := snapshot.NewCheckpoints(r.g, 1), r.g.Tick()
		require.NoError(r.t, checkpoints.Take())
		c.stalled = true
		r.link.Cut()
		r.play(time.Second)
		require.Empty(r.t, r.server.Stats())
		require.NoError(r.t, checkpoints.Restore(from))
		r.play(step)
		require.Len(r.t, r.server.Stats(), 1, "no input came back")
		r.play(11 * time.Second)
		assert.Empty(r.t, r.server.Stats())
	})
}

// smoky is a game whose darts last, and come with a coin that only the server spawns.
var smoky = predict.Game[Keys]{Step: func(g *group.Group) func(*predict.Tick[Keys]) error {
	return func(t *predict.Tick[Keys]) error {
		for e, keys := range t.Actors() {
			if !group.Has[Runner](g, e) {
				continue
			}
			if keys.Throw && t.Authority {
				t.Spawn(e, Coin{})
			}
			if keys.Throw {
				t.Spawn(e, Sprite{}, Dart{})
			}
		}
		return nil
	}
}}

func TestARestoreOnTheServerDrawsNoSpawnTwice(t *testing.T) {
	for ticks := range time.Duration(16) {
		bubble(t, options{game: smoky}, func(r *rig) {
			c := r.join()
			darts := predict.Draw[Dart](c, nil)
			c.keys.Throw = true
			r.play(2 * step)
			checkpoints, from := snapshot.NewCheckpoints(r.g, 1), r.g.Tick()
			require.NoError(r.t, checkpoints.Take())
			r.play((ticks + 4) * step)
			require.NoError(r.t, checkpoints.Restore(from))
			r.play(2*time.Second, func() { require.LessOrEqual(r.t, len(maps.Collect(darts.All())), 1, "%d ticks", ticks+4) })

			stranger := r.g.Spawn(Dart{})
			r.play(400 * time.Millisecond)
			assert.Contains(r.t, maps.Collect(darts.All()), stranger)
		})
	}
}

func TestASpawnThatOnlyTheServerMakesIsNotTakenForTheClients(t *testing.T) {
	bubble(t, options{game: smoky}, func(r *rig) {
		c := r.join()
		adoptions := events.NewReader[predict.Adopted](c.g)
		var adopted []predict.Adopted
		c.keys.Throw = true
		r.play(time.Second, func() { adopted = append(adopted, adoptions.Consume()...) })
		require.Len(r.t, adopted, 1)
		assert.True(r.t, group.Has[Dart](c.g, adopted[0].Shared))
	})
}

func TestThePastOfAMarkedEntityIsWhatTheClientPredicted(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		past, ball := predict.Remember(r.server, lerp), r.g.Spawn(predict.Owner{}, Place{})
		c := r.join()
		places, drawn := predict.Draw(c, lerp), map[uint64]Place{}
		c.look = func() { drawn[c.g.Tick()+uint64(c.Stats().Ahead)], _ = places.Get(ball) }
		c.Predict(ball, true)
		for _, predicting := range []bool{true, false} {
			c.SetAids(predict.Aids{Prediction: predicting, Delay: 100 * time.Millisecond})
			r.play(time.Second)
			r.play(time.Second, func() {
				seen, _ := past.Get(c.Net().ID(), ball)
				require.InDelta(r.t, drawn[r.g.Tick()].X, seen.X, 0.6*stride, "predicting: %v", predicting)
			})
		}
	})
}

func TestAReplayThatFailsIsMadeAgainInTheNextFrameWithNoStateOrTick(t *testing.T) {
	failing := false
	game := race
	game.Step = func(g *group.Group) func(*predict.Tick[Keys]) error {
		play := raceStep(g)
		return func(t *predict.Tick[Keys]) error {
			if failing && !t.Authority {
				return errors.New("this step fails")
			}
			return play(t)
		}
	}
	bubble(t, options{game: game}, func(r *rig) {
		c := r.join()
		c.keys.Run = 1
		r.play(time.Second)
		group.Set(r.g, r.runner(c), Place{100})
		c.stalled = true
		r.play(step)
		r.stalled = true
		r.play(r.link.Delay + step)

		failing = true
		require.Error(r.t, c.app.Update(0))
		failing = false
		require.NoError(r.t, c.app.Update(0))
		assert.Greater(r.t, x(c.g, r.runner(c)), x(r.g, r.runner(c))+stride, "it is ahead of the server again")
	})
}

func TestARestoreOfAnOldCheckpointPlaysNoInputAgain(t *testing.T) {
	var keys Keys
	bubble(t, options{server: predict.ServerConfig[Keys]{Host: func() Keys { return keys }}}, func(r *rig) {
		c := r.join()
		checkpoints, from := snapshot.NewCheckpoints(r.g, 1), r.g.Tick()
		require.NoError(r.t, checkpoints.Take())
		keys.Run, c.keys.Run = 1, 1
		r.play(5 * time.Second)
		require.NoError(r.t, checkpoints.Restore(from))
		keys.Run, c.stalled = 0, true
		r.play(6 * time.Second)
		assert.Zero(r.t, x(r.g, r.runners[r.server.Host()]), "the host")
		assert.Zero(r.t, x(r.g, r.runner(c)), "the client")
	})
}

func TestUndoneTicksInARowLoseNoEffect(t *testing.T) {
	failures := 0
	fail := system(schedule.PostUpdate, "fail", func(*schedule.Setup) schedule.Func {
		return func(schedule.Time) error {
			if failures == 0 {
				return nil
			}
			failures--
			return errBoom
		}
	})
	bubble(t, options{frame: 2 * step}, func(r *rig) {
		c := r.joinWith(schedule.Config{Transactional: true, OnError: playOn}, fail)
		c.keys.Throw, failures = true, 2
		r.play(time.Second)
		assert.Equal(r.t, []Noise{"throw"}, c.noises)
	})
}

func TestATimingFromBeforeALoadDoesNotSetTheClock(t *testing.T) {
	for phase := range time.Duration(4) {
		bubble(t, options{}, func(r *rig) {
			c := r.join()
			var save bytes.Buffer
			require.NoError(r.t, snapshot.Save(&save, r.g))
			r.play(time.Second + phase*step)
			require.NoError(r.t, snapshot.Load(&save, r.g))
			r.play(2 * step)
			c.stalled = true // so the last states of the old game come in one frame with the first of the new
			r.play(3 * step)
			c.stalled = false
			r.play(step)
			r.play(time.Second, func() {
				require.Less(r.t, c.Stats().Ahead, 20, "the old game was 30 ticks further, in phase %d", phase)
			})
		})
	}
}

func TestThePastKeepsWhatARestoreLeavesAsItIs(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		past, post := predict.Remember(r.server, lerp), r.g.Spawn(Place{1})
		c := r.join()
		checkpoints, from := snapshot.NewCheckpoints(r.g, 1), r.g.Tick()
		require.NoError(r.t, checkpoints.Take())
		r.play(1500*time.Millisecond, func() { group.Mut[Place](r.g, post).X = 1 })
		r.play(step)
		require.NoError(r.t, checkpoints.Restore(from))
		r.play(3 * time.Second)
		_, seen := past.Get(c.Net().ID(), post)
		assert.True(r.t, seen)
	})
}

func TestASpawnThatARestoreBringsBackIsInItsOwnersView(t *testing.T) {
	bubble(t, options{game: smoky, server: predict.ServerConfig[Keys]{Net: netsync.ServerConfig{Views: true}}}, func(r *rig) {
		c := r.join()
		r.server.Net().View(c.Net().ID()).Keep(r.runner(c))
		c.keys.Throw = true
		r.play(time.Second)
		checkpoints, from := snapshot.NewCheckpoints(r.g, 1), r.g.Tick()
		require.NoError(r.t, checkpoints.Take())
		for dart := range maps.Collect(predict.Draw[Dart](c, nil).All()) {
			require.True(r.t, r.g.Despawn(dart))
		}
		r.play(time.Second)
		require.Zero(r.t, count[Dart](c.g))
		require.NoError(r.t, checkpoints.Restore(from))
		r.play(time.Second)
		assert.Equal(r.t, 1, count[Dart](c.g))
	})
}

func TestATimingThatALoadHasOvertakenDoesNotSetTheClock(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		var save bytes.Buffer
		require.NoError(r.t, snapshot.Save(&save, r.g))
		r.play(35 * step)
		r.link.Set(300*time.Millisecond, 0, 0)
		r.play(5 * step)
		r.link.Set(100*time.Millisecond, 0, 0)
		require.NoError(r.t, snapshot.Load(&save, r.g))
		r.play(time.Second, func() { require.Less(r.t, c.Stats().Ahead, 30, "the old game was 40 ticks further") })
	})
}

func TestTicksThatARestorePlaysAgainHaveTheSamePast(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		past := predict.Remember(r.server, lerp)
		r.g.Spawn(predict.Owner{}, Place{})
		post := r.g.Spawn(Place{1})
		c := r.join()
		checkpoints, from := snapshot.NewCheckpoints(r.g, 1), r.g.Tick()
		require.NoError(r.t, checkpoints.Take())
		watch := func() (seen []map[entity.ID]Place) {
			r.play(time.Second, func() { seen = append(seen, maps.Collect(past.All(c.Net().ID()))) })
			return seen
		}
		want := watch()
		r.g.Despawn(post)
		r.play(28*step, func() { r.g.SpawnN(4, Place{}) }) // so that the dead are swept
		require.NoError(r.t, checkpoints.Restore(from))
		for i, got := range watch() {
			require.Equal(r.t, want[i], got, "frame %d", i)
		}
	})
}

func TestAMarkThatAnOldCheckpointEndsIsTakenFromTheServer(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		past, c := predict.Remember(r.server, lerp), r.join()
		checkpoints, from := snapshot.NewCheckpoints(r.g, 1), r.g.Tick()
		require.NoError(r.t, checkpoints.Take())
		ball := r.g.Spawn(predict.Owner{}, Place{})
		r.play(time.Second)
		c.Predict(ball, true)
		r.play(4 * time.Second)
		require.NoError(r.t, checkpoints.Restore(from))
		r.play(time.Second)
		require.Equal(r.t, ball, r.g.Spawn(predict.Owner{}, Place{}))
		r.play(time.Second)
		seen, _ := past.Get(c.Net().ID(), ball)
		assert.Less(r.t, seen.X, x(r.g, ball)-6*stride, "the client draws the stranger on its timeline")
	})
}

func TestASpawnThatAnUndoneTickWithdrawsIsStillWithdrawn(t *testing.T) {
	game := predict.Game[Keys]{Step: func(g *group.Group) func(*predict.Tick[Keys]) error {
		return func(t *predict.Tick[Keys]) error {
			for e, keys := range t.Actors() {
				if keys.Throw && count[Coin](g) == 0 {
					t.Spawn(e, Dart{})
				}
			}
			return nil
		}
	}}
	failures := 2
	fail := system(schedule.PostUpdate, "fail", schedule.Exclusive(func(g *group.Group, _ schedule.Time) error {
		if failures == 0 || count[Coin](g) == 0 {
			return nil
		}
		failures--
		return errBoom
	}))
	bubble(t, options{game: game, frame: 2 * step}, func(r *rig) {
		c := r.joinWith(schedule.Config{Transactional: true, OnError: playOn}, fail)
		withdrawals, withdrawn := events.NewReader[predict.Withdrawn](c.g), 0
		c.keys.Throw = true
		r.g.Spawn(Coin{})
		r.play(2 * step)
		require.Equal(r.t, 1, count[Dart](c.g))
		r.play(time.Second, func() { withdrawn += len(withdrawals.Consume()) })
		assert.Zero(r.t, count[Dart](c.g))
		assert.Equal(r.t, 1, withdrawn)
	})
}

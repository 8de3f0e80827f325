package netsync_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/tags"
)

func onPlane(p Position) (x, y float64) { return p.X, p.Y }

func withInterest(t *testing.T, test func(*rig, *netsync.Interest[Position])) {
	run(t, &netsync.Link{}, netsync.ServerConfig{Views: true}, func(r *rig) { test(r, netsync.NewInterest(r.server, 50, 10, onPlane)) })
}

func TestAnEntityAtTheEdgeOfInterestDoesNotFlicker(t *testing.T) {
	withInterest(t, func(r *rig, area *netsync.Interest[Position]) {
		hero, wolf, p := r.g.Spawn(Position{}), r.g.Spawn(Position{X: 99}), r.join()
		require.True(r, area.Follow(p.ID(), hero))
		var seen []bool
		for _, x := range []float64{51, 49, 55, 49, 60, 61, 55, 51, 50, math.NaN()} {
			group.Set(r.g, wolf, Position{X: x})
			r.ticks(1)
			seen = append(seen, p.g.Alive(wolf))
		}
		assert.Equal(r, []bool{false, true, true, true, true, false, false, false, true, false}, seen)
		assert.False(r, area.Follow(99, hero))
	})
}

func TestAThiefTakesHisDaggerOutOfSightAndLeavesItWhenHeDies(t *testing.T) {
	withInterest(t, func(r *rig, area *netsync.Interest[Position]) {
		hero, thief, p := r.g.Spawn(Position{}), r.g.Spawn(Position{X: 500}), r.join()
		dagger := r.g.Spawn(Position{X: 1}, Note{"poisoned"}, group.ChildOf{Parent: thief}) // relative to him
		area.Follow(p.ID(), hero)
		r.ticks(2)
		assert.NotContains(r, p.received(), "poisoned")
		for _, x := range []float64{20, 500} {
			group.Set(r.g, thief, Position{X: x})
			r.ticks(1)
			assert.Equal(r, []bool{x == 20, x == 20}, []bool{p.g.Alive(thief), p.g.Alive(dagger)})
		}
		r.g.Despawn(thief)
		r.ticks(1)
		assert.True(r, p.g.Alive(dagger))
	})
}

func TestOwnershipLastsUnderInterest(t *testing.T) {
	withInterest(t, func(r *rig, area *netsync.Interest[Position]) {
		hero, pet := r.g.Spawn(Position{}, Note{"mine"}), r.g.Spawn(Position{}, Note{"mine"})
		other, p := r.g.Spawn(Position{}, Note{"theirs"}), r.join()
		view := r.server.View(p.ID())
		delta.SetAccess[Note](view, delta.OwnerOnly)
		view.Keep(hero)
		view.Keep(pet)
		area.Follow(p.ID(), hero)
		for _, x := range []float64{0, 500, 0} {
			group.Set(r.g, pet, Position{X: x})
			r.ticks(2)
			assert.True(r, group.Has[Note](p.g, hero) && group.Has[Note](p.g, pet) && p.g.Alive(other))
		}
		assert.NotContains(r, p.received(), "theirs")
	})
}

func TestInterestLooksOnlyAtWhatMoved(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{Views: true}, func(r *rig) {
		asked := 0
		area := netsync.NewInterest(r.server, 50, 10, func(p Position) (x, y float64) { asked++; return p.X, p.Y })
		all, p := r.g.SpawnN(20_000, Position{X: 1000}), r.join()
		area.Follow(p.ID(), r.g.Spawn(Position{}))
		r.ticks(1)
		asked = 0
		group.Set(r.g, all[7], Position{X: 1})
		r.ticks(1)
		assert.Equal(r, 2, asked) // the eye and the mover
		assert.Equal(r, 2, p.g.Len())
	})
}

func TestInterestAgreesWithMeasuringEveryDistance(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			withInterest(t, func(r *rig, area *netsync.Interest[Position]) {
				rng := rand.New(rand.NewPCG(seed, 0))
				anywhere := func() Position { return Position{rng.Float64()*300 - 150, rng.Float64()*300 - 150} }
				players, team := []*player{r.join(), r.join(), r.join()}, r.server.NewView()
				heroes, eyes := r.g.SpawnN(6, Position{}), map[*player][]entity.ID{}
				placed := join.New1[join.Read[Position]](r.g)
				change := func() {
					all := slices.Clone(heroes)
					for e := range placed.All() {
						all = append(all, e)
					}
					for range 12 {
						switch e := all[rng.IntN(len(all))]; rng.IntN(5) {
						case 0:
							r.g.Spawn(anywhere())
						case 1:
							_ = slices.Contains(heroes, e) || r.g.Despawn(e)
						case 2:
							group.Set(r.g, e, anywhere())
						default:
							if at := group.Mut[Position](r.g, e); at != nil {
								at.X += rng.NormFloat64() * 10
							}
						}
					}
				}
				back := jumps["restore"](r, r.g)
				for range 150 {
					change()
					switch p := players[rng.IntN(3)]; rng.IntN(20) {
					case 0:
						back()
						change()
					case 1:
						back = jumps["restore"](r, r.g)
					case 2:
						failOnce(r, r.g, func(bool) { change(); require.NoError(r, r.server.Update()) })
					case 3:
						r.server.SetView(p.ID(), []*delta.View{team, r.server.NewView()}[rng.IntN(2)])
					case 4, 5, 6, 7:
						from := rng.IntN(5)
						eyes[p] = heroes[from : from+rng.IntN(3)]
						area.Follow(p.ID(), eyes[p]...)
					}
					r.ticks(1)
					for _, p := range players {
						view := r.server.View(p.ID())
						for e, row := range placed.All() {
							at, nearest := row.Get().Get(), math.Inf(1)
							for _, mate := range players {
								for _, eye := range eyes[mate] {
									if from := get[Position](r, r.g, eye); r.server.View(mate.ID()) == view {
										nearest = min(nearest, math.Hypot(at.X-from.X, at.Y-from.Y))
									}
								}
							}
							if nearest <= 50 || nearest > 60 {
								require.Equal(r, nearest <= 50, view.Has(e), "%v at %v", e, nearest)
							}
						}
					}
				}
				for _, p := range players {
					r.until(func() bool { return r.server.View(p.ID()).Compare(p.g) == nil })
				}
			})
		})
	}
}

func TestInterestStartsAgainAfterALoadAndGoesOnAfterAPanic(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{Views: true}, func(r *rig) {
		broken := false
		area := netsync.NewInterest(r.server, 50, 0, func(p Position) (x, y float64) {
			if broken && p.X == 1 {
				panic("nowhere")
			}
			return p.X, p.Y
		})
		hero, p := r.g.Spawn(Position{}), r.join()
		area.Follow(p.ID(), hero)
		r.g.SpawnN(3, Position{X: 1})
		broken = true
		assert.Equal(r, "nowhere", panicOf(r.serverTick))
		broken = false
		r.ticks(1)
		assert.Equal(r, 4, p.g.Len())

		jumps["load"](r, r.g)()
		r.ticks(2)
		assert.Zero(r, p.g.Len())
		area.Follow(p.ID(), hero)
		r.ticks(2)
		assert.Equal(r, 4, p.g.Len())
	})
}

func TestADisabledEntityIsFollowedButNotDrawn(t *testing.T) {
	withInterest(t, func(r *rig, area *netsync.Interest[Position]) {
		hero, pooled, p := r.g.Spawn(Position{}), r.g.Spawn(Position{X: 500}), r.join()
		track := netsync.NewTrack(netsync.NewTimeline(p.Client, tick), lerp)
		area.Follow(p.ID(), hero)
		tags.Disabled(r.g).Add(pooled)
		r.ticks(2)
		group.Set(r.g, pooled, Position{X: 1})
		r.ticks(5)
		assert.True(r, p.g.Alive(pooled))
		assert.Equal(r, map[entity.ID]Position{hero: {}}, maps.Collect(track.All()))
		tags.Disabled(r.g).Remove(pooled)
		r.ticks(1)
		assert.Equal(r, map[entity.ID]Position{hero: {}, pooled: {X: 1}}, maps.Collect(track.All()))
	})
}

func TestInterestDoesNotHideAStrangerThatTheGameShowsAfterALoadOrRestore(t *testing.T) {
	for name, jump := range jumps {
		t.Run(name, func(t *testing.T) {
			withInterest(t, func(r *rig, area *netsync.Interest[Position]) {
				hero, p := r.g.Spawn(Position{}), r.join()
				area.Follow(p.ID(), hero)
				back := jump(r, r.g)
				wolf := r.g.Spawn(Position{X: 1})
				r.ticks(2)
				require.True(r, p.g.Alive(wolf))

				back()
				quest := r.g.Spawn()
				require.Equal(r, wolf, quest)
				r.server.View(p.ID()).Show(quest)
				r.server.View(p.ID()).Keep(hero)
				area.Follow(p.ID(), hero)
				r.ticks(2)
				assert.True(r, p.g.Alive(quest))
			})
		})
	}
}

func TestInterestLeavesToTheGameWhatItShowsAsThatLosesItsPlace(t *testing.T) {
	withInterest(t, func(r *rig, area *netsync.Interest[Position]) {
		hero, coins, p := r.g.Spawn(Position{}), r.g.SpawnN(3, Position{}), r.join()
		area.Follow(p.ID(), hero)
		r.ticks(2)
		r.server.View(p.ID()).Show(coins[0])
		r.server.View(p.ID()).Show(coins[1])
		group.Remove[Position](r.g, coins[0])
		group.Set(r.g, coins[1], group.ChildOf{Parent: r.g.Spawn(Position{X: 500})})
		group.Remove[Position](r.g, coins[2])
		r.ticks(2)
		assert.Equal(r, []bool{true, true, false}, []bool{p.g.Alive(coins[0]), p.g.Alive(coins[1]), p.g.Alive(coins[2])})
	})
}

func TestAShownSquadHidesItsDistantUnitsAndAKeptOneOwnsThemAll(t *testing.T) {
	withInterest(t, func(r *rig, area *netsync.Interest[Position]) {
		hero, squad, p := r.g.Spawn(Position{}), r.g.Spawn(), r.join()
		spy := r.g.Spawn(Position{X: 500}, Note{"ambush"}, group.ChildOf{Parent: squad})
		recruit, view := r.g.Spawn(group.ChildOf{Parent: squad}), r.server.View(p.ID())
		view.Show(squad)
		area.Follow(p.ID(), hero)
		r.ticks(2)
		assert.NotContains(r, p.received(), "ambush")
		assert.False(r, view.Has(spy))
		assert.True(r, p.g.Alive(recruit))
		for _, x := range []float64{500, 20, 500} {
			group.Set(r.g, recruit, Position{X: x})
			r.ticks(1)
			assert.Equal(r, x == 20, p.g.Alive(recruit))
		}
		group.Remove[Position](r.g, recruit)
		r.ticks(1)
		assert.True(r, p.g.Alive(recruit))

		delta.SetAccess[Note](view, delta.OwnerOnly)
		view.Keep(squad)
		for _, x := range []float64{500, 20} {
			group.Set(r.g, spy, Position{X: x})
			r.ticks(2)
			assert.True(r, group.Has[Note](p.g, spy), x)
		}
	})
}

func TestAnEntityStaysWhileEitherOfTwoInterestsSeesIt(t *testing.T) {
	withInterest(t, func(r *rig, area *netsync.Interest[Position]) {
		hero, tower, wolf, p := r.g.Spawn(Position{}), r.g.Spawn(Position{}), r.g.Spawn(Position{}), r.join()
		area.Follow(p.ID(), hero)
		netsync.NewInterest(r.server, 200, 10, onPlane).Follow(p.ID(), tower)
		for _, x := range []float64{0, 100, 500} {
			group.Set(r.g, wolf, Position{X: x})
			r.ticks(2)
			assert.Equal(r, x < 500, p.g.Alive(wolf), x)
		}
	})
}

func TestAnInterestWithTheLargestRadiusLetsGo(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{Views: true}, func(r *rig) {
		wolf, p := r.g.Spawn(Position{}), r.join()
		netsync.NewInterest(r.server, math.MaxFloat64, 0, onPlane).Follow(p.ID(), r.g.Spawn(Position{}))
		r.until(func() bool { return p.g.Alive(wolf) })
		group.Remove[Position](r.g, wolf)
		r.ticks(1)
		assert.False(r, p.g.Alive(wolf))
	})
}

func TestAnEntityThatARestoreRevivesFarAwayLeavesASlowClient(t *testing.T) {
	withInterest(t, func(r *rig, area *netsync.Interest[Position]) {
		hero, wolf, p := r.g.Spawn(Position{}), r.g.Spawn(Position{X: 500}), r.join()
		area.Follow(p.ID(), hero)
		back := jumps["restore"](r, r.g)
		group.Set(r.g, wolf, Position{})
		r.until(func() bool { return p.g.Alive(wolf) })
		p.frozen = true
		r.ticks(70) // until it is sent no more states
		r.g.Despawn(wolf)
		r.ticks(1)
		back()
		p.frozen = false
		r.ticks(5)
		assert.False(r, p.g.Alive(wolf))
		assert.Empty(r, p.disconnected)
	})
}

func TestARelaysViewsDoNotTakeAStrangerForWhatARestoreUpstreamVoids(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		r.g.Spawn(Position{X: 500}, Note{"secret"})
		scout, relay, far := r.g.Spawn(Position{}), r.join(), newGroup()
		server := netsync.NewServer(relay.g, netsync.ServerConfig{Views: true})
		defer server.Close()
		area, client := netsync.NewInterest(server, 50, 10, onPlane), netsync.NewClient(far, r.link.Dialer(server), netsync.ClientConfig{})
		defer client.Close()
		frames := func(n int) {
			for range n {
				require.NoError(r, server.Update())
				r.ticks(1)
				require.NoError(r, client.Update())
			}
		}
		back := jumps["restore"](r, r.g)
		hero, wolves := r.g.Spawn(Position{}), r.g.SpawnN(3, Position{})
		frames(6)
		view := server.View(client.ID())
		view.Keep(hero)
		area.Follow(client.ID(), hero, scout)
		defer group.OnAdd(relay.g, func(e entity.ID, _ Health) { view.Keep(e) })()
		frames(2)
		require.Equal(r, 5, far.Len())

		back()
		require.Equal(r, hero, r.g.Spawn(Position{X: 500}))
		quest, pet, wolf := r.g.Spawn(), r.g.Spawn(Health{}), r.g.Spawn(Position{})
		require.Equal(r, wolves, []entity.ID{quest, pet, wolf})
		frames(1)
		view.Show(quest)
		frames(3)
		assert.Equal(r, []bool{false, true, true, true}, []bool{far.Alive(hero), far.Alive(quest), far.Alive(pet), far.Alive(wolf)})
		assert.Equal(r, 4, far.Len())
	})
}

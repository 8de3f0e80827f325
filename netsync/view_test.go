package netsync_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/snapshot"
)

func TestHiddenDataIsInNoMessageAndShownDataIsWhole(t *testing.T) {
	run(t, badLink(1), netsync.ServerConfig{Views: true}, func(r *rig) {
		r.g.Spawn(Note{"never shown"})
		prey := r.g.Spawn(Health{HP: 1}, Note{"first"})
		hunter := r.g.Spawn(Target{Of: prey})
		p, blind := r.join(), r.join()
		view := r.server.View(p.ID())

		view.Show(hunter)
		r.until(func() bool { return p.g.Alive(hunter) })
		assert.False(r, p.g.Alive(get[Target](r, p.g, hunter).Of))
		view.Show(prey)
		r.until(func() bool { return p.g.Alive(get[Target](r, p.g, hunter).Of) })

		view.Hide(prey)
		group.Set(r.g, prey, Note{"while hidden"})
		r.until(func() bool { return !p.g.Alive(prey) })
		group.Set(r.g, prey, Note{"last"})
		view.Show(prey)
		r.until(func() bool { return p.g.Alive(prey) })

		assert.NoError(r, view.Compare(p.g))
		assert.Contains(r, p.received(), "last")
		assert.NotContains(r, p.received(), "never shown")
		assert.NotContains(r, p.received(), "while hidden")
		assert.Zero(r, blind.g.Len())
	})
}

func TestAClientThatGetsItsViewBackResumes(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{Views: true}, func(r *rig) {
		hero, team := r.g.Spawn(Health{}), r.server.NewView()
		team.Show(hero)
		p := r.add(newGroup(), netsync.ClientConfig{})
		for connection := 1; connection <= 2; connection++ {
			r.link.Cut()
			r.until(func() bool { return len(r.joined) == connection })
			require.True(r, r.server.SetView(r.joined[connection-1].Client, team))
			r.ticks(1)
			assert.Equal(r, connection == 2, group.Has[Label](p.g, hero))
			assert.Equal(r, 2-connection, r.stats(p).WholeStates)
			require.True(r, group.Set(p.g, hero, Label{}))
		}
		assert.False(r, r.server.SetView(r.joined[0].Client, team))
		assert.NotNil(r, r.server.View(r.joined[0].Client))
	})
}

func TestViewsOfAServerWithoutThemPanic(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		assert.Contains(r, panicOf(func() { r.server.View(1) }), "ServerConfig.Views")
	})
}

func TestManyClientsFollowChangingViewsUnderABudget(t *testing.T) {
	for seed, budget := range []int{0, 0, 200, 400} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			run(t, badLink(uint64(seed)), netsync.ServerConfig{Views: true, Budget: budget}, func(r *rig) {
				rng := rand.New(rand.NewPCG(uint64(seed), 0))
				teams := []*delta.View{r.server.NewView(), r.server.NewView()}
				for range 20 {
					r.add(newGroup(), netsync.ClientConfig{})
				}
				r.until(func() bool { return !slices.ContainsFunc(r.players, func(p *player) bool { return p.ID() == 0 }) })
				var alive []entity.ID
				for range 60 {
					alive = churn(r.g, alive, rng)
					for _, p := range r.players {
						if rng.IntN(50) == 0 {
							r.server.SetView(p.ID(), teams[rng.IntN(2)])
						}
						r.server.View(p.ID()).Show(alive[rng.IntN(len(alive))])
						r.server.View(p.ID()).Hide(alive[rng.IntN(len(alive))])
					}
					r.ticks(1)
				}
				for _, p := range r.players {
					r.until(func() bool { return r.server.View(p.ID()).Compare(p.g) == nil })
					assert.Empty(r, p.disconnected)
				}
			})
		})
	}
}

func TestABudgetHoldsFavoursPriorityAndStarvesNothing(t *testing.T) {
	var all []entity.ID
	config := netsync.ServerConfig{Budget: 600, Priority: func(_ netsync.ClientID, e entity.ID) float64 {
		if e == all[0] {
			return 100
		}
		return 1
	}}
	run(t, &netsync.Link{Seed: 1, Loss: 0.1, Delay: 10 * time.Millisecond}, config, func(r *rig) {
		all = r.g.SpawnN(500, Position{})
		p := r.join()
		r.settle()
		for range 200 {
			for _, e := range all {
				at := group.Mut[Position](r.g, e)
				at.X, at.Y = at.X+1, noise(at.X+1000*float64(e.Index()))
			}
			before := r.stats(p).BytesSent
			r.ticks(1)
			require.LessOrEqual(r, r.stats(p).BytesSent-before, int64(600+20))
		}
		oldest := 200.0
		for _, e := range all {
			oldest = min(oldest, get[Position](r, p.g, e).X)
		}
		assert.Greater(r, get[Position](r, p.g, all[0]).X, 196.0)
		assert.InDelta(r, 175, oldest, 20)
		r.settle()
	})
}

func TestAnEventWaitsForAnEntityThatTheBudgetDefers(t *testing.T) {
	for _, lossy := range []bool{true, false} {
		run(t, badLink(2), netsync.ServerConfig{Budget: 300}, func(r *rig) {
			p := r.joinOver(lossy)
			r.settle()
			p.onAlert = func(a Alert) { require.True(r, p.g.Alive(a.At), "alert %d", a.N) }
			for n := range 300 {
				netsync.Broadcast(r.g, Alert{N: n, At: r.g.Spawn(Position{X: 1})})
				if n%30 == 0 {
					r.ticks(1)
				}
			}
			r.until(func() bool { return len(p.alerts) == 300 })
			assert.True(r, slices.IsSortedFunc(p.alerts, func(a, b Alert) int { return a.N - b.N }))
			assert.Empty(r, p.disconnected)
		})
	}
}

func TestALoadOnEitherEndResyncs(t *testing.T) {
	run(t, badLink(3), netsync.ServerConfig{}, func(r *rig) {
		var save bytes.Buffer
		require.NoError(r, snapshot.Save(&save, r.g))
		old := r.g.Spawn(Health{HP: 1})
		p := r.join()
		group.Set(p.g, old, Label{"old"})
		for range 5 { // so that states of the old run are on their way
			group.Mut[Health](r.g, old).HP++
			r.serverTick()
		}

		require.NoError(r, snapshot.Load(bytes.NewReader(save.Bytes()), r.g))
		require.Equal(r, old, r.g.Spawn(Health{HP: -1}))
		r.settle()
		r.ticks(20)
		assert.Equal(r, -1, get[Health](r, p.g, old).HP)
		assert.False(r, group.Has[Label](p.g, old))
		assert.Empty(r, p.disconnected)

		require.NoError(r, snapshot.Load(&save, p.g))
		r.settle()
	})
}

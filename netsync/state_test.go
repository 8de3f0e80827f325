package netsync_test

import (
	"fmt"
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
	"github.com/orrery/orrery/tags"
)

// churn makes a few random changes, and returns the entities that are then alive.
func churn(g *group.Group, alive []entity.ID, rng *rand.Rand) []entity.ID {
	for range 8 {
		if len(alive) < 20 {
			alive = append(alive, g.Spawn(Position{X: rng.Float64()}))
		}
		at := rng.IntN(len(alive))
		switch e := alive[at]; rng.IntN(7) {
		case 0:
			g.Despawn(e)
			alive = slices.Delete(alive, at, at+1)
		case 1:
			group.Remove[Health](g, e)
		case 2:
			group.Set(g, e, Health{HP: rng.IntN(3)})
		case 3:
			group.Set(g, e, Target{Of: alive[rng.IntN(len(alive))]})
		case 4:
			group.Set(g, e, Bag{Items: map[string]int{fmt.Sprint(rng.IntN(3)): 1}})
		case 5:
			if marked := tags.Named(g, "marked"); !marked.Remove(e) {
				marked.Add(e)
			}
		default:
			group.Mut[Position](g, e).Y++
		}
	}
	return alive
}

func TestClientsEndEqualUnderLossReorderingAndCuts(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			run(t, badLink(seed), netsync.ServerConfig{}, func(r *rig) {
				rng := rand.New(rand.NewPCG(seed, 0))
				var alive []entity.ID
				for i := range 150 {
					alive = churn(r.g, alive, rng)
					if i%50 == 0 {
						r.add(newGroup(), netsync.ClientConfig{})
					}
					if rng.IntN(60) == 0 {
						r.link.Cut()
					}
					r.ticks(1)
				}
				r.settle()
				for _, p := range r.players {
					assert.Equal(r, len(alive), p.g.Len())
					for _, err := range p.disconnected {
						assert.NotErrorIs(r, err, netsync.ErrProtocol)
					}
				}
			})
		})
	}
}

func TestEveryStateAClientShowsIsOneTheServerHad(t *testing.T) {
	run(t, badLink(1), netsync.ServerConfig{}, func(r *rig) {
		e := r.g.Spawn(Health{HP: 7})
		p := r.join()
		type moment struct{ hp, entities int }
		history := map[uint64]moment{}
		var brief entity.ID
		checked, last := 0, uint64(0)
		for i := range 300 { // 7, 8, 7, while an entity is born and dies
			group.Set(r.g, e, Health{HP: 7 + i%2})
			if !r.g.Despawn(brief) {
				brief = r.g.Spawn(Health{})
			}
			history[r.g.Tick()] = moment{7 + i%2, r.g.Len()}
			r.ticks(1)
			at := p.Stats().ServerTick
			require.GreaterOrEqual(r, at, last)
			if want, ok := history[at]; ok && at > last {
				require.Equal(r, want, moment{get[Health](r, p.g, e).HP, p.g.Len()})
				checked++
			}
			last = at
		}
		assert.Greater(r, checked, 50)
		assert.Empty(r, p.disconnected)
	})
}

func TestValuesAreReplacedNotMerged(t *testing.T) {
	run(t, badLink(2), netsync.ServerConfig{}, func(r *rig) {
		e := r.g.Spawn(Health{HP: 15}, Bag{Items: map[string]int{"a": 1, "b": 2}, Slots: []int{1, 2}})
		p := r.join()
		before := get[Bag](r, p.g, e)
		group.Set(r.g, e, Health{})
		bag := group.Mut[Bag](r.g, e)
		delete(bag.Items, "a")
		bag.Slots[0] = 9
		r.settle()
		assert.Equal(r, Health{}, get[Health](r, p.g, e))
		assert.Equal(r, Bag{Items: map[string]int{"b": 2}, Slots: []int{9, 2}}, get[Bag](r, p.g, e))
		assert.Equal(r, []int{1, 2}, before.Slots)
	})
}

func TestAClientsEntitiesAndLabelsAreItsOwn(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		hero := r.g.Spawn(Health{HP: 1})
		p := r.join()
		p.g.SpawnN(100, Position{})
		group.Set(p.g, hero, Label{"hero"})
		group.Set(p.g, hero, Health{HP: 999})
		r.g.SpawnN(100, Position{X: 1})
		r.ticks(3)
		assert.Equal(r, 201, p.g.Len())
		assert.Equal(r, 101, r.g.Len())
		assert.Equal(r, 1, get[Health](r, r.g, hero).HP)
		assert.Equal(r, "hero", get[Label](r, p.g, hero).Text)

		r.g.Despawn(hero)
		heir := r.g.Spawn(Health{})
		r.settle()
		assert.False(r, group.Has[Label](p.g, heir))
	})
}

func TestALocalHandleInAComponentIsAnErrorThatNamesTheField(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		e := r.g.Spawn(Target{Of: r.g.SpawnLocal()})
		assert.ErrorContains(r, r.server.Update(), "Of")
		pass(tick)
		p.frame()
		assert.False(r, p.g.Alive(e))

		group.Set(r.g, e, Target{})
		r.settle()
		assert.Empty(r, p.disconnected)
	})
}

func TestAReconnectResumesAndLeavesNoGhost(t *testing.T) {
	run(t, &netsync.Link{Delay: 10 * time.Millisecond}, netsync.ServerConfig{}, func(r *rig) {
		gone, stripped := r.g.Spawn(Health{}), r.g.Spawn(Health{}, Position{})
		r.g.SpawnN(1000, Position{X: 1})
		p := r.join()
		menu, first := p.g.Spawn(Label{"menu"}), p.ID()
		assert.Equal(r, 1, r.stats(p).WholeStates)

		r.link.Cut()
		r.g.Despawn(gone)
		group.Remove[Health](r.g, stripped)
		r.settle()

		assert.False(r, p.g.Alive(gone))
		assert.False(r, group.Has[Health](p.g, stripped))
		assert.True(r, p.g.Alive(menu))
		assert.NotEqual(r, first, p.ID())
		assert.Len(r, p.disconnected, 1)
		assert.NoError(r, p.Err())
		assert.Zero(r, r.stats(p).WholeStates)
		assert.Less(r, r.stats(p).BytesSent, int64(1000))
	})
}

func TestAReconnectAfterTheHistoryIsGoneResyncs(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		gone, kept := r.g.Spawn(Health{}), r.g.Spawn(Health{})
		p, _ := r.join(), r.join()
		group.Set(p.g, kept, Label{"kept"})
		p.frozen = true
		r.g.Despawn(gone)
		r.link.Cut()
		for i := range 2500 {
			group.Set(r.g, kept, Health{HP: i})
			r.ticks(1)
		}
		p.frozen = false
		r.settle()
		assert.Equal(r, 1, r.stats(p).WholeStates)
		assert.False(r, p.g.Alive(gone))
		assert.True(r, group.Has[Label](p.g, kept))
	})
}

func TestARestartedServerDoesNotInheritLabels(t *testing.T) {
	run(t, badLink(3), netsync.ServerConfig{}, func(r *rig) {
		old := r.g.Spawn(Health{HP: 1})
		r.g.Spawn(Health{HP: 2})
		p := r.join()
		group.Set(p.g, old, Label{"old"})

		require.NoError(r, r.server.Close())
		r.start(newGroup(), netsync.ServerConfig{})
		require.Equal(r, old, r.g.Spawn(Health{HP: 3}))
		r.settle()

		assert.False(r, group.Has[Label](p.g, old))
		assert.Equal(r, 1, p.g.Len())
		assert.Len(r, p.disconnected, 1)
	})
}

func TestAClientCanGoBackToAServerThatItLeft(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		r.g.Spawn(Health{HP: 1})
		r.join()
		firstGroup, first := r.g, r.server
		r.start(newGroup(), netsync.ServerConfig{})
		r.g.SpawnN(2, Position{})
		r.link.Cut()
		r.settle()

		require.NoError(r, r.server.Close())
		r.mu.Lock()
		r.g, r.server = firstGroup, first
		r.mu.Unlock()
		r.joined = nil
		r.settle()
		assert.Len(r, r.joined, 1, "it takes one connection")
	})
}

func TestAClientCanRelay(t *testing.T) {
	run(t, badLink(4), netsync.ServerConfig{}, func(r *rig) {
		middle := r.join()
		relay := netsync.NewServer(middle.g, netsync.ServerConfig{})
		defer relay.Close()
		far := newGroup()
		watcher := netsync.NewClient(far, badLink(5).Dialer(relay), netsync.ClientConfig{})
		defer watcher.Close()
		e := r.g.Spawn(Health{HP: 5})
		r.until(func() bool {
			require.NoError(r, relay.Update())
			require.NoError(r, watcher.Update())
			return far.Alive(e)
		})
		assert.Equal(r, 5, get[Health](r, far, e).HP)
	})
}

func TestCloseDeliversTheLastStateAndEvents(t *testing.T) {
	run(t, &netsync.Link{Seed: 6, Loss: 0.3, Delay: 10 * time.Millisecond}, netsync.ServerConfig{}, func(r *rig) {
		leaver, stayer := r.join(), r.join()
		events.Send(leaver.g, Order{N: 1})
		require.NoError(r, leaver.Close())
		r.ticks(1)
		require.Len(r, r.orders, 1)
		require.Len(r, r.left, 1)
		assert.ErrorIs(r, r.left[0].Err, netsync.ErrClosed)
		assert.ErrorIs(r, leaver.Update(), netsync.ErrClosed)
		assert.False(r, leaver.g.Spawn().IsLocal())

		winner := r.g.Spawn(Health{})
		netsync.Broadcast(r.g, Alert{At: winner})
		require.NoError(r, r.server.Close())
		stayer.frame()
		assert.True(r, stayer.g.Alive(winner))
		assert.Len(r, stayer.alerts, 1)
		assert.ErrorIs(r, stayer.Err(), netsync.ErrClosed)
		assert.ErrorIs(r, r.server.Update(), netsync.ErrClosed)
	})
}

func TestStatsShowRoundTripLagAndBytes(t *testing.T) {
	run(t, &netsync.Link{Delay: 90 * time.Millisecond}, netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		r.ticks(20)
		stats := r.stats(p)
		assert.Equal(r, 180*time.Millisecond, stats.RoundTrip)
		assert.Equal(r, 180*time.Millisecond, p.Stats().RoundTrip)
		assert.Equal(r, 4, stats.Lag) // 90 ms out, 35 until the client's frame, 90 back; the fifth tick is now

		pass(time.Second)
		stats = r.stats(p)
		assert.EqualValues(r, len(p.received()), stats.BytesSent)
		assert.Equal(r, stats.BytesSent, p.Stats().BytesReceived)
		assert.Equal(r, stats.BytesReceived, p.Stats().BytesSent)
	})
}

package netsync_test

import (
	"context"
	"strings"
	"sync/atomic"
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

func TestAHitWaitsOnlyForTheEntityThatItNames(t *testing.T) {
	for _, lossy := range []bool{false, true} {
		config := netsync.ServerConfig{Budget: 1200, Priority: func(_ netsync.ClientID, e entity.ID) float64 {
			if e.Index() < 100 {
				return 1
			}
			return 0.01
		}}
		run(t, &netsync.Link{Delay: 10 * time.Millisecond}, config, func(r *rig) {
			all, p := r.g.SpawnN(2000, Position{}), r.joinOver(lossy)
			r.settle()
			play := func(ticks int) {
				for range ticks {
					for i, e := range all {
						group.Set(r.g, e, Position{X: noise(float64(int(r.g.Tick())*len(all) + i)), Y: float64(r.g.Tick())})
					}
					r.ticks(1)
				}
			}
			play(10)
			for n, target := range []entity.ID{all[0], all[1999]} {
				sent := r.g.Tick()
				p.onAlert = func(Alert) { assert.GreaterOrEqual(r, get[Position](r, p.g, target).Y, float64(sent)) }
				netsync.Broadcast(r.g, Alert{At: target})
				play(2)
				assert.Len(r, p.alerts, n+1)
			}
		})
	}
}

func TestAClientJoinsALargeWorldUnderABudgetWhileEventsNameEntities(t *testing.T) {
	run(t, &netsync.Link{Delay: 10 * time.Millisecond}, netsync.ServerConfig{Budget: 4000, MaxBacklog: 100_000}, func(r *rig) {
		all, p, sent := r.g.SpawnN(100_000, Health{HP: 1}), r.join(), 0
		p.onAlert = func(a Alert) { require.True(r, p.g.Alive(a.At)) }
		r.until(func() bool {
			for range 20 {
				sent++
				netsync.Broadcast(r.g, Alert{Text: strings.Repeat("x", 200), At: all[sent*7919%len(all)]})
			}
			return p.g.Len() == len(all)
		})
		assert.Greater(r, sent*200, 100_000, "the events would have fitted the backlog")
		assert.Empty(r, r.left)
		assert.InDelta(r, sent, len(p.alerts), 60)
	})
}

func TestEventsOfDifferentTypesArriveInTheOrderSent(t *testing.T) {
	protocol := append([]netsync.Event{netsync.FromServer[Note]("note"), netsync.FromClient[Health]("health")}, declared...)
	run(t, badLink(1), netsync.ServerConfig{Events: protocol, Budget: 200}, func(r *rig) {
		p := r.joinWith(protocol)
		atServer, atClient := events.NewReader[netsync.Received](r.g), events.NewReader[netsync.Received](p.g)
		var down, up []any
		for n := range 100 {
			if n*n%7 < 2 {
				alert := Alert{N: n, At: r.g.SpawnN(10, Position{X: 1})[9]}
				netsync.Broadcast(r.g, alert)
				events.Send(p.g, Order{N: n})
				down, up = append(down, alert), append(up, Order{N: n})
			} else {
				netsync.Broadcast(r.g, Note{strings.Repeat("x", n)})
				events.Send(p.g, Health{HP: n})
				down, up = append(down, Note{strings.Repeat("x", n)}), append(up, Health{HP: n})
			}
			r.ticks(n % 9 / 8)
		}
		r.ticks(200)
		unwrap := func(all []netsync.Received, sender netsync.ClientID) (values []any) {
			for _, one := range all {
				require.Equal(r, sender, one.Client)
				values = append(values, one.Event)
			}
			return values
		}
		assert.Equal(r, down, unwrap(atClient.Consume(), 0))
		assert.Equal(r, up, unwrap(atServer.Consume(), p.ID()))
	})
}

func TestAClientWithinItsRateOutlastsAStalledServer(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		for n := range 200 {
			for range 30 { // 600 a second
				events.Send(p.g, Order{Text: strings.Repeat("x", 500)})
			}
			p.frame()
			pass(tick)
			if n < 20 || n >= 120 {
				r.serverTick()
			}
		}
		assert.Empty(r, r.left)
		assert.Len(r, r.orders, 6000)
	})
}

func TestAClientThatIdlesCannotSaveUpEvents(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		r.ticks(200)
		for range 1100 {
			events.Send(p.g, Order{})
		}
		r.ticks(3)
		require.Len(r, r.left, 1)
		assert.ErrorIs(r, r.left[0].Err, netsync.ErrLimit)
	})
}

func TestAClientStaysThroughMoreMatchesThanItsLimitOnTags(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		e, p := r.g.Spawn(Health{}), r.join()
		for n := range 1100 {
			match := tags.Named(r.g, "match "+time.Duration(n).String())
			match.Add(e)
			r.ticks(1)
			match.Remove(e)
		}
		r.join()
		r.settle()
		assert.Empty(r, p.disconnected)
	})
}

// tab is a connection in a browser tab.
type tab struct {
	netsync.Conn
	hidden *atomic.Bool
}

func (c tab) Asleep() bool { return c.hidden.Load() }

// joinInTab returns a client that has caught up, and whose tab is hidden while the flag is set.
func (r *rig) joinInTab(known []netsync.Event) (*player, *atomic.Bool) {
	p, hidden := &player{g: newGroup()}, new(atomic.Bool)
	p.Client = netsync.NewClient(p.g, func(context.Context) (netsync.Conn, error) {
		near, far := r.link.Pipe()
		r.serve(inOrder{far})
		return tab{near, hidden}, nil
	}, netsync.ClientConfig{Events: known})
	r.players = append(r.players, p)
	r.settle()
	return p, hidden
}

func TestAHiddenTabStaysConnectedBehindALargeStateOrManyEvents(t *testing.T) {
	large := strings.Repeat("x", 2<<20)
	for _, send := range []func(*rig){
		func(r *rig) { r.g.Spawn(Note{large}) },
		func(r *rig) { netsync.Broadcast(r.g, Alert{Text: large}) },
	} {
		run(t, &netsync.Link{}, netsync.ServerConfig{Timeout: time.Second}, func(r *rig) {
			p, hidden := r.joinInTab(declared)
			hidden.Store(true)
			p.frozen = true
			send(r)
			r.ticks(60)
			assert.Empty(r, r.left)
			p.frozen = false
			r.settle()
			assert.Empty(r, p.disconnected)
		})
	}
}

func TestAHiddenTabStaysConnectedAndCatchesUpWhenShown(t *testing.T) {
	for _, timer := range []time.Duration{time.Minute, time.Hour} {
		run(t, &netsync.Link{Delay: 10 * time.Millisecond}, netsync.ServerConfig{}, func(r *rig) {
			e := r.g.Spawn(Health{})
			p, hidden := r.joinInTab(declared)

			hidden.Store(true)
			const away = 3 * time.Minute / tick
			for n := range away {
				p.frozen = (n+1)%(timer/tick) != 0
				group.Mut[Health](r.g, e).HP++
				netsync.Broadcast(r.g, Alert{At: e})
				r.ticks(1)
			}
			hidden.Store(false)
			p.frozen = false
			r.ticks(4)
			assert.EqualValues(r, away, get[Health](r, p.g, e).HP)
			assert.Len(r, p.alerts, int(away))
			assert.Empty(r, r.left)

			p.frozen = true // in plain sight, so it has hung
			r.until(func() bool { return len(r.left) == 1 })
		})
	}
}

func TestAClientThatLoadsOrRestoresKeepsItsConnection(t *testing.T) {
	for _, jump := range jumps {
		run(t, badLink(1), netsync.ServerConfig{}, func(r *rig) {
			e, p := r.g.Spawn(Health{}), r.join()
			back := jump(r, p.g)
			for n := range 100 {
				group.Mut[Health](r.g, e).HP++
				netsync.Broadcast(r.g, Alert{N: n})
				r.ticks(1)
				if n == 30 {
					back()
				}
			}
			r.settle()
			r.until(func() bool { return len(p.alerts) == 100 })
			assert.Empty(r, p.disconnected)
			assert.Equal(r, 2, r.stats(p).WholeStates)
		})
	}
}

func TestAHiddenTabIsSentNoUnreliableEvents(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{Events: unreliable}, func(r *rig) {
		p, hidden := r.joinInTab(unreliable)
		hidden.Store(true)
		p.frozen = true
		r.g.Spawn(Note{strings.Repeat("x", 1<<20)}) // so one state fills the window
		r.ticks(100)
		sent := r.server.Stats()[0].BytesSent
		for range 100 {
			netsync.Broadcast(r.g, Alert{Text: strings.Repeat("x", 500)})
			r.ticks(1)
		}
		assert.Less(r, r.server.Stats()[0].BytesSent-sent, int64(500))
	})
}

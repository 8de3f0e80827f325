package netsync_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
)

func TestAPanicInPriorityReachesUpdatesCallerAndTheServerGoesOn(t *testing.T) {
	for _, clients := range []int{1, 15, 16, 40} {
		var broken atomic.Bool
		priority := func(netsync.ClientID, entity.ID) float64 {
			if broken.Load() {
				panic("no priority")
			}
			return 1
		}
		run(t, &netsync.Link{}, netsync.ServerConfig{Budget: 300, Priority: priority}, func(r *rig) {
			for range clients {
				r.add(newGroup(), netsync.ClientConfig{})
			}
			r.settle()
			netsync.Broadcast(r.g, Alert{At: r.g.SpawnN(50, Position{X: 1})[49]})
			broken.Store(true)
			assert.Equal(r, "no priority", panicOf(func() { _ = r.server.Update() }))
			broken.Store(false)
			r.settle()
			r.ticks(3)
			assert.Empty(r, r.left)
			assert.False(r, slices.ContainsFunc(r.players, func(p *player) bool { return len(p.alerts) != 1 }))
		})
	}
}

// Fragile cannot be marshaled while it has no data.
type Fragile struct{ Data []byte }

func (f *Fragile) MarshalBinary() ([]byte, error) { return []byte{f.Data[0]}, nil }
func (f *Fragile) UnmarshalBinary(data []byte) error {
	f.Data = slices.Clone(data)
	return nil
}

func TestAnEventWhoseMarshalerPanicsIsAnErrorAndTheOthersGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		protocol := []netsync.Event{netsync.FromClient[Fragile]("fragile")}
		world, g := newGroup(), newGroup()
		server := netsync.NewServer(world, netsync.ServerConfig{Events: protocol})
		defer server.Close()
		client := netsync.NewClient(g, new(netsync.Link).Dialer(server), netsync.ClientConfig{Events: protocol})
		defer client.Close()
		events.Send(g, Fragile{})
		events.Send(g, Fragile{[]byte{7}})
		err := client.Update()
		assert.ErrorIs(t, err, netsync.ErrEvent)
		assert.ErrorContains(t, err, "panicked")
		pass(tick)
		require.NoError(t, client.Update())
		pass(tick)
		server.Receive()
		assert.Equal(t, []netsync.From[Fragile]{{Client: 1, Event: Fragile{[]byte{7}}}}, events.Read[netsync.From[Fragile]](world))
	})
}

func TestAComponentWhoseMarshalerPanicsDelaysTheStateAndLosesNothing(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		g := newGroup()
		g.Register(member.Define[Fragile]("fragile"))
		r.g.Register(member.Define[Fragile]("fragile"))
		r.ticks(1)
		p := r.add(g, netsync.ClientConfig{})
		r.settle()
		e := r.g.Spawn(Fragile{}, Health{HP: 3})
		netsync.Broadcast(r.g, Alert{At: e})
		failed := true
		func() {
			defer func() { _ = recover() }()
			failed = r.server.Update() != nil
		}()
		require.True(r, failed)
		group.Set(r.g, e, Fragile{[]byte{1}})
		r.settle()
		assert.Equal(r, []Alert{{At: e}}, p.alerts)
		assert.Empty(r, p.disconnected)
	})
}

func TestAClientGoesOnAfterAWatcherPanics(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		p := r.add(newGroup(), netsync.ClientConfig{})
		connects := events.NewReader[netsync.Connected](p.g)
		p.g.OnSpawn(func(entity.ID) { panic("no sprite") })
		p.frame()
		pass(tick)
		for n := range 3 {
			netsync.Broadcast(r.g, Alert{N: n, At: r.g.Spawn(Health{})})
			r.serverTick()
			pass(tick)
		}
		for p.g.Len() < 3 {
			require.Equal(r, "no sprite", panicOf(p.frame))
			pass(tick)
			r.serverTick()
			pass(tick)
		}
		r.settle()
		r.ticks(2)
		assert.Len(r, p.alerts, 3)
		assert.Len(r, connects.Consume(), 1)
		assert.Empty(r, p.disconnected)
	})
}

func TestAnInterpolatorGoesOnAfterItsBlendPanics(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		e, p, broken := r.g.Spawn(Position{}), r.join(), false
		smooth := netsync.Interpolate(p.Client, 2*tick, func(a, b Position, t float64) Position {
			if broken {
				panic("no blend")
			}
			return lerp(a, b, t)
		})
		draw(r, p, smooth, e, 5, 10)
		broken = true
		assert.Equal(r, "no blend", panicOf(func() {
			for range smooth.All() {
				continue
			}
		}))
		broken = false
		r.g.Spawn(Position{}) // the loop that was left must not keep the client from applying this
		assert.IsIncreasing(r, draw(r, p, smooth, e, 5, 10))
		assert.Equal(r, 2, p.g.Len())
	})
}

type panickingConn struct{ netsync.Conn }

func (panickingConn) Receive(int) ([]byte, error) { panic("no wire") }

func TestATransportThatPanicsEndsOnlyItsConnection(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		_, far := r.link.Pipe()
		assert.ErrorContains(r, r.server.Serve(panickingConn{far}), "no wire")

		client := netsync.NewClient(newGroup(), func(context.Context) (netsync.Conn, error) { panic("no dial") }, netsync.ClientConfig{})
		defer client.Close()
		r.until(func() bool { return client.Update() == nil && client.Err() != nil })
		assert.ErrorContains(r, client.Err(), "no dial")
	})
}

func TestCallsThatCannotWorkInAWatcherOrInPriorityAreRefusedByName(t *testing.T) {
	var call func()
	priority := func(netsync.ClientID, entity.ID) float64 { call(); return 1 }
	run(t, &netsync.Link{}, netsync.ServerConfig{Budget: 100, Priority: priority}, func(r *rig) {
		p := r.join()
		inWatcher := func(g *group.Group, call func() error) string {
			defer g.OnSpawn(func(entity.ID) { _ = call() })()
			return panicOf(func() { g.Spawn(Health{}) })
		}
		assert.Contains(r, inWatcher(r.g, r.server.Update), "a watcher cannot call Server.Update")
		assert.Contains(r, inWatcher(r.g, r.server.Close), "a watcher cannot call Server.Close")
		assert.Contains(r, inWatcher(p.g, p.Update), "a watcher cannot call Client.Update")
		assert.Contains(r, inWatcher(p.g, p.Close), "a watcher cannot call Client.Close")

		r.g.SpawnN(50, Position{})
		call = func() { _ = r.server.Update() }
		assert.Contains(r, panicOf(call), "Priority and marshalers cannot call Server.Update")
		call = func() {}
		r.settle()
	})
}

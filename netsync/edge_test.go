package netsync_test

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/netsync"
)

// zoneRig is a rig whose server is a zone's, with one gateway.
type zoneRig struct {
	*rig
	hub     netseam.Hub
	edge    netseam.Edge
	front   *netsync.Server // the gateway's
	replica *group.Group    // and its group
	trunk   *netsync.Link   // between the two
	isCut   atomic.Bool     // the gateway cannot dial
}

// runZone gives the config to both the zone and the gateway, and the options to the gateway's group.
func runZone(t *testing.T, config netsync.ServerConfig, test func(*zoneRig), options ...group.Option) {
	run(t, &netsync.Link{}, config, func(r *rig) {
		z := &zoneRig{rig: r, trunk: &netsync.Link{}, replica: group.New(options...)}
		z.hub = store.Open(r.server).NewHub(noRoster{})
		z.replica.AddWorld("core", core)
		z.replica.AddWorld("ui", ui)
		z.front = netsync.NewServer(z.replica, r.server.Config())
		z.edge = store.Open(z.front).NewEdge(z.dialZone)
		defer z.hub.Close()
		defer func() { assert.NoError(t, z.edge.Close()) }()
		test(z)
	})
}

// noRoster is that of a zone which has no next owner.
type noRoster struct{}

func (noRoster) Gateways() []netseam.Gateway { return nil }
func (noRoster) SetGateway(netseam.Gateway)  {}
func (noRoster) RemoveGateway(uint64)        {}
func (noRoster) Players() []netseam.Player   { return nil }
func (noRoster) Refusal(string) error        { return nil }
func (noRoster) AddPlayer(netseam.Player)    {}
func (noRoster) RemovePlayer(uint64)         {}

func (z *zoneRig) dialZone(context.Context) (netseam.Conn, error) {
	if z.isCut.Load() {
		return nil, netsync.ErrClosed
	}
	gateway, zone := z.trunk.Pipe()
	go func() { _ = z.hub.Serve(zone) }() // the gateway is told the reason
	return gateway, nil
}

func (z *zoneRig) cut() {
	z.isCut.Store(true)
	z.trunk.Cut()
	pass(time.Millisecond)
}

// zoneTick plays a tick, and sends the gateway its state.
func (z *zoneRig) zoneTick() {
	z.hub.Receive(false)
	z.readFrame()
	require.NoError(z, z.server.Update())
	z.g.Step()
	require.NoError(z, z.hub.Send())
	pass(tick / 2)
}

// passOn updates the gateway, and then its players.
func (z *zoneRig) passOn() {
	require.NoError(z, z.edge.Update(func() {}))
	pass(tick / 2)
	for _, p := range z.players {
		p.frame()
	}
}

// playUntil plays ticks that are durable at once.
func (z *zoneRig) playUntil(done func() bool) {
	z.Helper()
	for i := 0; !done(); i++ {
		require.Less(z, i, 1000, "the condition never held")
		z.zoneTick()
		z.hub.Receipt()()
		z.passOn()
	}
}

// joinGateway returns a player whom the zone has.
func (z *zoneRig) joinGateway() *player {
	z.playUntil(func() bool { return z.edge.Trouble() == nil })
	p := &player{g: newGroup()}
	p.Client = netsync.NewClient(p.g, z.link.Dialer(z.front), netsync.ClientConfig{Events: declared})
	z.players = append(z.players, p)
	z.playUntil(func() bool { return p.ID() != 0 && len(z.joined) == len(z.players) })
	return p
}

func TestAGatewayPassesOnTheLastStateOfALinkBeforeItsEvents(t *testing.T) {
	runZone(t, netsync.ServerConfig{}, func(z *zoneRig) {
		e := z.g.Spawn(Health{1})
		p := z.joinGateway()
		group.Set(z.g, e, Health{2})
		netsync.Broadcast(z.g, Alert{N: 1})
		z.zoneTick()
		z.cut() // so one update of the gateway finds both the state and the end
		z.passOn()
		require.Error(z, z.edge.Trouble())
		assert.Equal(z, []Alert{{N: 1}}, p.alerts)
		assert.Equal(z, Health{2}, get[Health](z, p.g, e))
	})
}

func TestAGatewayThatAZoneForgotBeforeConfirmingItMissesNoEvent(t *testing.T) {
	runZone(t, netsync.ServerConfig{Timeout: 10 * tick}, func(z *zoneRig) {
		for range 10 { // none of these ticks is durable
			netsync.Broadcast(z.g, Alert{})
			z.zoneTick()
			z.passOn()
		}
		z.cut()
		for range 20 {
			z.zoneTick()
			z.passOn()
		}
		z.isCut.Store(false)
		p := z.joinGateway()
		netsync.SendTo(z.g, p.ID(), Alert{N: 1})
		z.playUntil(func() bool { return len(p.alerts) > 0 })
		assert.Equal(z, []Alert{{N: 1}}, p.alerts)
	})
}

func TestWhatAWatcherSendsReachesAPlayerOnlyFromTheZone(t *testing.T) {
	runZone(t, netsync.ServerConfig{}, func(z *zoneRig) {
		for _, g := range []*group.Group{z.g, z.replica} { // both are the same game
			group.OnAdd(g, func(_ entity.ID, h Health) { netsync.Broadcast(g, Alert{N: h.HP}) })
		}
		p := z.joinGateway()
		z.g.Spawn(Health{1})
		z.playUntil(func() bool { return len(p.alerts) > 0 })
		assert.Equal(z, []Alert{{N: 1}}, p.alerts)
	})
}

func TestAGamesEventLimitDoesNotHoldForAllPlayersOfAGatewayTogether(t *testing.T) {
	const limit = 4
	runZone(t, netsync.ServerConfig{}, func(z *zoneRig) {
		for range limit + 1 {
			z.joinGateway()
		}
		z.cut()
		z.passOn()
		for _, p := range z.players {
			events.Send(p.g, Order{})
			netsync.SendTo(z.g, p.ID(), Alert{})
			z.zoneTick()
			z.passOn()
		}
		z.isCut.Store(false)
		z.playUntil(func() bool { return len(z.orders) == len(z.players) })
		for _, p := range z.players {
			z.playUntil(func() bool { return len(p.alerts) == 1 })
		}
	}, group.EventLimit(limit))
}

func TestAGatewayPassesOnNoEventBehindOneThatItRefused(t *testing.T) {
	runZone(t, netsync.ServerConfig{MaxBacklog: 1000}, func(z *zoneRig) {
		p := z.joinGateway()
		for _, order := range []Order{{N: 1}, {N: 2, Text: strings.Repeat("x", 900)}, {N: 3}} {
			events.Send(p.g, order)
			p.frame()
		}
		pass(tick)
		z.playUntil(func() bool { return len(z.left) > 0 })
		assert.ErrorIs(z, z.left[0].Err, netsync.ErrLimit)
		assert.Equal(z, []netsync.From[Order]{{Client: z.left[0].Client, Event: Order{N: 1}}}, z.orders)
	})
}

func TestAZoneTakesNoEventFromAPlayerThatItHasKicked(t *testing.T) {
	runZone(t, netsync.ServerConfig{}, func(z *zoneRig) {
		p := z.joinGateway()
		z.cut()
		require.True(z, z.server.Kick(p.ID(), "cheating"))
		for range 3 {
			z.zoneTick()
			events.Send(p.g, Order{})
			z.passOn()
		}
		z.isCut.Store(false)
		z.playUntil(func() bool { return len(z.left) > 0 })
		assert.ErrorIs(z, z.left[0].Err, netsync.ErrKicked)
		assert.Empty(z, z.orders)
	})
}

func TestWhatAWatcherChangesCountsOnlyInTheZone(t *testing.T) {
	runZone(t, netsync.ServerConfig{}, func(z *zoneRig) {
		for _, g := range []*group.Group{z.g, z.replica} { // both are the same game
			group.OnAdd(g, func(e entity.ID, _ Position) {
				h, _ := group.Get[Health](g, e)
				group.Set(g, e, Health{h.HP + 100})
			})
			group.OnRemove(g, func(entity.ID, Position) { g.Spawn(Note{"loot"}) })
		}
		p := z.joinGateway()
		hero, victim := z.g.Spawn(Health{7}, Position{}), z.g.Spawn(Position{})
		z.playUntil(func() bool { return p.g.Alive(victim) })
		assert.Equal(z, Health{107}, get[Health](z, p.g, hero))

		z.g.Despawn(victim)
		z.playUntil(func() bool { return !p.g.Alive(victim) })
		assert.Zero(z, z.replica.Stats().LocalEntities, "nothing would ever despawn a gateway's own loot")

		jumps["load"](z.rig, z.g)() // every entity dies and is born on the gateway
		marker := z.g.Spawn(Health{})
		z.playUntil(func() bool { return p.g.Alive(marker) })
		assert.Zero(z, z.replica.Stats().LocalEntities)
		assert.Equal(z, get[Health](z, z.g, hero), get[Health](z, p.g, hero))

		netsync.Broadcast(z.g, Alert{N: 1})
		events.Send(p.g, Order{N: 2})
		z.playUntil(func() bool { return len(p.alerts) == 1 && len(z.orders) == 1 })
	})
}

func TestAWatcherThatDespawnsDoesNotEndAGateway(t *testing.T) {
	runZone(t, netsync.ServerConfig{}, func(z *zoneRig) {
		ward, guard := z.g.Spawn(Health{}), z.g.Spawn(Position{})
		group.OnRemove(z.replica, func(entity.ID, Position) { z.replica.Despawn(ward) })
		p := z.joinGateway()
		z.g.Despawn(guard)
		z.playUntil(func() bool { return !p.g.Alive(guard) })
		assert.True(z, p.g.Alive(ward), "only the zone decides")
	})
}

func TestAKickedPlayerGetsNoLaterEventFromItsGateway(t *testing.T) {
	runZone(t, netsync.ServerConfig{}, func(z *zoneRig) {
		kicked, other := z.joinGateway(), z.joinGateway()
		netsync.Broadcast(z.g, Alert{N: 1})
		require.True(z, z.server.Kick(kicked.ID(), "spying"))
		z.zoneTick()
		netsync.Broadcast(z.g, Alert{N: 2})
		netsync.SendTo(z.g, kicked.ID(), Alert{N: 3})
		netsync.SendTo(z.g, other.ID(), Alert{N: 4})
		z.zoneTick() // one update of the gateway finds both ticks
		z.playUntil(func() bool { return len(z.left) > 0 })
		assert.Equal(z, []Alert{{N: 1}}, kicked.alerts)
		assert.Equal(z, []Alert{{N: 1}, {N: 2}, {N: 4}}, other.alerts)
	})
}

func TestAZoneCanTellABrokenConnectionFromAGoodbye(t *testing.T) {
	runZone(t, netsync.ServerConfig{}, func(z *zoneRig) {
		z.joinGateway()
		z.link.Cut()
		z.playUntil(func() bool { return len(z.left) > 0 })
		assert.NotErrorIs(z, z.left[0].Err, netsync.ErrClosed)
		assert.EqualError(z, z.left[0].Err, net.ErrClosed.Error())
	})
}

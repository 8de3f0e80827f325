package sim

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/netsync"
)

// In half of the runs the server is also a cluster's zone, and a third client plays through a
// gateway. All that the other features ask of a client holds for that one. It keeps its connection
// and loses no chat when the gateway's link is cut, or when a restart stands for a failover.
// A link in memory takes the place of NATS, and the roster is durable with each tick that stands.
type zone struct {
	*sim
	hub            atomic.Pointer[netseam.Hub]
	roster, stored *roster

	trunk    *netsync.Link             // between the zone and the gateway
	mendedAt atomic.Pointer[time.Time] // when the gateway can dial again
	gateway  *node
	front    *netsync.Server // the gateway's
	edge     netseam.Edge
	admits   atomic.Bool

	guest *peer
	cuts  int // of the guest's own link
}

const (
	gatewayName = "the gateway"
	guestName   = "the gateway's client"
	outlasts    = "the gateway's client is connected at a failover"
	// outage is longer than the gateway's wait before it dials, which no seed decides.
	outage = 13*frameTime + frameTime/2
)

func init() {
	rareSteps = append(rareSteps, outlasts)
	register(func(s *sim) {
		if s.oneIn(2) {
			return
		}
		z := &zone{sim: s, stored: &roster{map[uint64]netseam.Gateway{}, map[uint64]netseam.Player{}}}
		s.started = append(s.started, z.start)
		s.beforeTick = append(s.beforeTick, func() { z.presentHub().Receive(false) })
		s.afterTick = append(s.afterTick, z.commit)
		s.frameEnd = append(s.frameEnd, z.passOn)
		s.jumped = append(s.jumped, z.follow)
		s.broken = append(s.broken, z.countCut)
		s.stopped = append(s.stopped, z.stop)
		s.actions = append(s.actions, action{"cut the gateway's link", 1, z.cut})
	})
}

func (z *zone) presentHub() netseam.Hub { return *z.hub.Load() }

func (z *zone) start() {
	z.takeOver()
	z.trunk = &netsync.Link{Seed: z.Uint64(), Delay: time.Duration(1+z.IntN(25)) * time.Millisecond}
	z.mendedAt.Store(new(time.Now()))
	z.gateway = z.newNode(gatewayName, replica)
	z.front = netsync.NewServer(z.gateway.Group, z.network.configs().server)
	z.edge = store.Open(z.front).NewEdge(z.dialZone)

	z.guest = z.network.newPeer(z.newNode(guestName, replica), reds)
	z.guest.fillView, z.guest.behindGateway = func(netsync.ClientID) {}, true
	z.network.connect(z.guest, z.dialGateway)
}

func (z *zone) takeOver() {
	z.roster = z.stored.clone()
	z.hub.Store(new(store.Open(z.server.game.Net()).NewHub(z.roster)))
}

func (z *zone) dialZone(context.Context) (netseam.Conn, error) {
	for time.Now().Before(*z.mendedAt.Load()) {
		time.Sleep(time.Until(*z.mendedAt.Load()))
	}
	gateway, zone := z.trunk.Pipe()
	hub := z.presentHub()
	go func() { _ = hub.Serve(zone) }() // the gateway is told the reason
	return gateway, nil
}

func (z *zone) dialGateway(ctx context.Context) (netsync.Conn, error) {
	sleepIntoNextFrame()
	if !z.admits.Load() {
		return nil, errors.New("the gateway does not follow its zone")
	}
	return z.guest.link.Dialer(z.front)(ctx)
}

func (z *zone) commit(committed bool) {
	if committed {
		z.stored = z.roster.clone()
		z.presentHub().Receipt()()
	}
}

func (z *zone) passOn() {
	z.must(z.presentHub().Send(), "sending to the gateway")
	synctest.Wait()
	z.must(z.edge.Update(z.fillViews), "the gateway's Update")
	synctest.Wait()
	z.admits.Store(z.edge.Trouble() == nil)
	if connections := z.guest.client.Stats().Connections; connections > 1+z.cuts {
		z.failf("%s has had %d connections, after %d cuts of its link: %v", guestName, connections, z.cuts, z.guest.client.Err())
	}
}

func (z *zone) fillViews() {
	if !z.views {
		return
	}
	held := z.read(z.gateway)
	seen := slices.DeleteFunc(held.entities(), func(e entity.ID) bool { return held.has(e, z.guest.hides) })
	for _, connection := range z.front.Stats() {
		z.front.View(connection.Client).ShowOnly(slices.Values(seen))
	}
}

func (z *zone) countCut(p *peer) {
	if p == z.guest {
		z.cuts++
	}
}

func (z *zone) cut() {
	z.mendedAt.Store(new(time.Now().Add(outage)))
	z.trunk.Cut()
	synctest.Wait()
}

func (z *zone) follow(how jump) {
	if how != restarted {
		return
	}
	if z.guest.frame > z.guest.cutAt {
		z.notef(outlasts)
	}
	z.cut()
	z.presentHub().Close()
	z.takeOver()
}

func (z *zone) stop() {
	if z.edge == nil {
		return // the run failed before it was made
	}
	z.trunk.Cut()
	_ = z.edge.Close() // the link is cut
	z.presentHub().Close()
}

// roster is a netseam.Roster.
type roster struct {
	gateways map[uint64]netseam.Gateway
	players  map[uint64]netseam.Player
}

func (r *roster) clone() *roster { return &roster{maps.Clone(r.gateways), maps.Clone(r.players)} }

func (r *roster) Gateways() []netseam.Gateway  { return slices.Collect(maps.Values(r.gateways)) }
func (r *roster) SetGateway(g netseam.Gateway) { r.gateways[g.ID] = g }
func (r *roster) RemoveGateway(id uint64)      { delete(r.gateways, id) }
func (r *roster) Players() []netseam.Player    { return slices.Collect(maps.Values(r.players)) }
func (r *roster) RemovePlayer(client uint64)   { delete(r.players, client) }
func (r *roster) Refusal(string) error         { return nil }
func (r *roster) AddPlayer(p netseam.Player)   { r.players[p.Client] = p }

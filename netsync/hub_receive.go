package netsync

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/wire"
)

// longestPause is the most that one wait between two calls of Receive counts towards a
// gateway's absence. A zone that has stood still does not blame its gateways.
const longestPause = time.Second / 4

var (
	errGatewayGone = fmt.Errorf("%w: its gateway is gone", ErrTimeout)
	errUnknown     = fmt.Errorf("%w: the zone does not have this player", ErrClosed)
)

func (h *hub) Receive(cutOff bool) {
	for _, n := range h.trunk.gather(nil) {
		for _, event := range n.batch.events {
			if h.trunk.meanings.hold(event.named, n.peer, n.batch.update) {
				h.take(n.peer, passage(*(*upward)(event.value)))
			} else {
				h.server.dropped++
			}
		}
		if g := h.links[n.peer]; g != nil && n.left != nil {
			h.unlink(g, n.left)
		}
	}
	now := time.Now()
	waited := min(now.Sub(h.received), longestPause)
	h.received = now
	for _, g := range h.gateways {
		if g.link == nil && !cutOff {
			g.absent += waited
		}
		if g.absent > h.server.config.Timeout {
			h.forget(g)
		}
	}
	// The next tick is committed as having acted on all of it, however the game reads events.
	h.server.joins.Hasten()
	h.server.incoming.hasten()
	h.server.leaves.Hasten()
}

func (h *hub) take(link *peer, p passage) {
	g := h.links[link]
	switch {
	case g == nil && p.Kind == passGreeting && link.line.err() == nil:
		h.greet(link, p)
	case g == nil: // it is left over from an earlier link, and comes again
	case p.Kind == passConfirm:
		if uint64(p.Client) == g.series {
			g.outgoing.confirm(p.Number)
		}
	case p.Number == 0:
		h.act(g, p)
	case p.Number > g.Seen:
		g.Seen = p.Number
		h.roster.SetGateway(g.Gateway)
		h.act(g, p)
	}
}

func (h *hub) greet(link *peer, p passage) {
	id := uint64(p.Client)
	g := h.gateways[id]
	if g == nil && p.Number == 0 {
		g = newGateway(netseam.Gateway{ID: id})
		h.gateways[id] = g
	}
	if g == nil || g.Seen < p.Number || g.absent >= h.server.config.Timeout { // some of what passed between them is gone
		h.passOver(link, passage{Kind: passEnd})
		return
	}
	h.unlink(g, ErrClosed)
	g.link, g.absent, g.outgoing.sent = link, 0, 0
	known := must(h.server.catalog.match([]byte(link.name), h.server.config.AdmitOlder)) // checkEvents has passed it
	g.events = dialect{events: known, indices: h.server.catalog.indicesIn(known)}
	h.links[link] = g
	h.pass(g, passage{Kind: passGreeting, Client: ClientID(g.series)})
	h.pass(g, passage{Kind: passConfirm, Number: g.durable})
}

func (h *hub) act(g *gateway, p passage) {
	player := h.players[p.Client]
	present := player != nil && player.gateway == g
	switch {
	case p.Kind == passEnd:
		h.forget(g)
	case p.Kind == passJoin:
		h.admit(g, p.Client, string(p.Data))
	case p.Kind == passRollCall && !present && p.Client != 0:
		g.outgoing.add(leavePassage(p.Client, errUnknown)) // the last owner turned it away, and died
	case p.Kind == passLeave && present:
		h.remove(p.Client, h.reasonOf(p, player))
	case p.Kind == passEvent && present && player.isHeard():
		h.deliver(g, p)
	}
}

func (h *hub) admit(g *gateway, client ClientID, name string) {
	err := fmt.Errorf("%w: another player has this id", ErrClosed)
	if h.players[client] == nil {
		err = h.roster.Refusal(name)
	}
	if err != nil {
		g.outgoing.add(leavePassage(client, err))
		return
	}
	h.roster.AddPlayer(netseam.Player{Client: uint64(client), Name: name, Gateway: g.ID})
	h.players[client] = &guest{name: name, gateway: g}
	h.server.joins.Deliver(Joined{Client: client, Name: name})
}

// reasonOf returns the reason of a leave. If an earlier owner has dismissed the player, only
// the text of its error comes back. The roster still refuses the player with the error itself.
func (h *hub) reasonOf(leave passage, p *guest) error {
	refusal := h.roster.Refusal(p.name)
	if refusal != nil && bytes.Equal(leavePassage(leave.Client, refusal).Data, leave.Data) {
		return refusal
	}
	return leave.reason()
}

func (h *hub) remove(client ClientID, reason error) {
	p := h.players[client]
	delete(h.players, client)
	h.roster.RemovePlayer(uint64(client))
	h.server.leaves.Deliver(Left{Client: client, Name: p.name, Err: cmp.Or(p.reason, reason)})
}

func (h *hub) forget(g *gateway) {
	for _, client := range h.playersOf(g) {
		h.remove(client, errGatewayGone)
	}
	h.unlink(g, ErrClosed)
	delete(h.gateways, g.ID)
	h.roster.RemoveGateway(g.ID)
}

func (h *hub) deliver(g *gateway, p passage) {
	if p.Index < 0 || p.Index >= len(g.events.events) || !g.events.events[p.Index].fromClient {
		h.unlink(g, fmt.Errorf("%w: event %d is not one that a client may send", ErrProtocol, p.Index))
		return
	}
	r, known := wire.NewReader(p.Data), &g.events.events[p.Index]
	value := known.decode(&r, nil)
	if err := finish(&r); err != nil {
		h.Dismiss(uint64(p.Client), err)
		return
	}
	h.server.incoming.deliver(received{known.index, value, p.Named}, p.Client)
}

package netsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"
	"unsafe"

	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
)

// hub is a netseam.Hub. This file has what it sends, and hub_receive.go what it receives.
type hub struct {
	server *Server // the game's
	// trunk serves the gateways. It shares the game's source, so they cost one more
	// encoding between them, and has limits that suit thousands of players.
	trunk  *Server
	roster netseam.Roster

	gateways  map[uint64]*gateway
	links     map[*peer]*gateway // those that have greeted
	players   map[ClientID]*guest
	dismissed []passage // since the last Send
	received  time.Time
}

// gateway is a hub's record of one edge, which outlasts its links.
type gateway struct {
	netseam.Gateway
	series   uint64 // tells the numbers in outgoing from those of an earlier record, under this owner or another
	link     *peer  // nil between links
	absent   time.Duration
	events   dialect // the game's, as the gateway has them
	outgoing unconfirmed
	durable  uint64 // the last of its passages that is
}

func newGateway(known netseam.Gateway) *gateway {
	return &gateway{Gateway: known, series: rand.Uint64(), durable: known.Seen}
}

// guest is a player on a gateway.
type guest struct {
	name    string
	gateway *gateway
	reason  error // for which it was dismissed, or nil
}

// isHeard is false once the player is kicked or at fault, however long its gateway takes to hear of that.
func (p *guest) isHeard() bool { return p.reason == nil || errors.Is(p.reason, ErrClosed) }

func newHub(s *Server, roster netseam.Roster) *hub {
	h := &hub{
		server: s, roster: roster, received: time.Now(),
		gateways: map[uint64]*gateway{}, links: map[*peer]*gateway{}, players: map[ClientID]*guest{},
	}
	config := ServerConfig{
		Events: passageEvents(), Authenticate: h.checkEvents, AdmitOlder: s.config.AdmitOlder, Timeout: s.config.Timeout,
		MaxMessage: 2*s.config.MaxMessage + 1<<20, EventRate: 1 << 26, MaxBacklog: 256 << 20,
	}
	config.fillDefaults()
	h.trunk = newSender(s.group, config, s.source)
	for _, known := range roster.Gateways() {
		h.gateways[known.ID] = newGateway(known)
	}
	for _, p := range roster.Players() {
		if h.gateways[p.Gateway] == nil { // the game has despawned the record, so its next greeting is refused
			h.gateways[p.Gateway] = newGateway(netseam.Gateway{ID: p.Gateway})
		}
		h.players[ClientID(p.Client)] = &guest{name: p.Name, gateway: h.gateways[p.Gateway]}
	}
	store.Follow(s.record, h, (*hub).jumped)
	s.hub = h
	s.onClose = append(s.onClose, h.sendLast)
	return h
}

// checkEvents takes a gateway's credentials, which are its list of the game's events.
// The list stays with the link as its name.
func (h *hub) checkEvents(_ context.Context, login Login) (string, error) {
	_, err := h.server.catalog.match(login.Credentials, h.server.config.AdmitOlder)
	return string(login.Credentials), err
}

func (h *hub) Serve(conn netseam.Conn) error { return h.trunk.Serve(conn) }

func (h *hub) jumped(jump store.Jump) {
	for _, g := range h.gateways {
		h.server.dropped += g.outgoing.drop(jump.Voids)
	}
}

// post takes an event that the game has sent.
func (h *hub) post(event *posted) {
	if event.to == Everyone {
		for _, g := range h.gateways {
			h.postTo(g, event)
		}
	} else if p := h.players[event.to]; p != nil {
		h.postTo(p.gateway, event)
	}
}

// postTo keeps the event in the zone's own terms, since a gateway that has yet to link
// has not said which events it has.
func (h *hub) postTo(g *gateway, event *posted) {
	p := passage{Kind: passEvent, Client: event.to, Index: event.index, Data: event.data, Named: event.named}
	switch {
	case event.unreliable:
		h.pass(g, p)
	case g.outgoing.bytes[p.Client] <= h.server.config.MaxBacklog:
		g.outgoing.add(p)
	case p.Client == Everyone:
		g.absent = h.server.config.Timeout
		h.unlink(g, errBacklog)
	default:
		h.Dismiss(uint64(p.Client), errBacklog)
	}
}

var errBacklog = fmt.Errorf("%w: too many events wait for the gateway", ErrLimit)

// pass puts a passage on a gateway's link, behind the next state.
func (h *hub) pass(g *gateway, p passage) {
	if g.link == nil {
		return
	}
	if p.Kind == passEvent {
		event, err := g.events.translate(&posted{index: p.Index, data: p.Data})
		if err != nil {
			h.unlink(g, err)
		}
		if event == nil {
			return
		}
		p.Index, p.Data = event.index, event.data
	}
	h.passOver(g.link, p)
}

func (h *hub) passOver(link *peer, p passage) {
	t := h.trunk
	data := must(t.catalog[downwardIndex].encode(nil, unsafe.Pointer((*downward)(&p))))
	t.recaller.note(p.Named, t.longestLag())
	link.post(&posted{index: downwardIndex, data: data, named: p.Named}, t.update+1, t.config.MaxBacklog)
}

func (h *hub) unlink(g *gateway, reason error) {
	if g.link != nil {
		g.link.line.end(reason)
		delete(h.links, g.link)
		g.link = nil
	}
}

func (h *hub) Dismiss(client uint64, reason error) {
	if p := h.players[ClientID(client)]; p != nil && p.reason == nil {
		p.reason = reason
		h.dismissed = append(h.dismissed, leavePassage(ClientID(client), reason))
	}
}

func (h *hub) Send() error {
	for _, leave := range h.dismissed { // behind the player's last events
		if p := h.players[leave.Client]; p != nil {
			p.gateway.outgoing.add(leave)
		}
	}
	h.dismissed = h.dismissed[:0]
	for _, g := range h.links {
		for _, p := range g.outgoing.takeUnsent() {
			h.pass(g, p)
		}
	}
	h.trunk.door.schema.Store(h.server.door.schema.Load())
	h.trunk.update++
	h.trunk.meanings.version = h.server.record.Version
	return h.trunk.sendStates(time.Now())
}

// sendLast sends the gateways what the closing server has had in its last Update.
func (h *hub) sendLast() {
	if h.trunk.closed {
		return
	}
	for link := range h.links {
		link.farewell = ErrClosed
	}
	_ = h.Send() // that Update has returned the same error
}

func (h *hub) Receipt() func() {
	seen := map[*gateway]uint64{}
	for _, g := range h.gateways {
		if g.Seen > g.durable {
			seen[g] = g.Seen
		}
	}
	return func() {
		for g, number := range seen {
			if number > g.durable {
				g.durable = number
				h.pass(g, passage{Kind: passConfirm, Number: number})
			}
		}
	}
}

func (h *hub) Close() {
	h.trunk.closed, h.server.hub = true, nil
	h.trunk.door.shut()
	h.trunk.door.hangUp()
}

// stats describes the players. Their connections are their gateways' to measure.
func (h *hub) stats() []ConnectionStats {
	var stats []ConnectionStats
	for client, p := range h.players {
		described := ConnectionStats{Client: client, Name: p.name, Backlog: p.gateway.outgoing.bytes[client]}
		if link := p.gateway.link; link != nil {
			described.Addr = link.line.conn.RemoteAddr()
		}
		stats = append(stats, described)
	}
	slices.SortFunc(stats, func(a, b ConnectionStats) int { return cmp.Compare(a.Client, b.Client) })
	return stats
}

func (h *hub) playersOf(g *gateway) []ClientID {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.players)), func(client ClientID) bool { return h.players[client].gateway != g })
}

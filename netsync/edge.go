package netsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
)

// idleStates is the time between the states that keep players connected while their zone is silent.
const idleStates = time.Second / 4

// edge is a netseam.Edge.
type edge struct {
	id       uint64
	server   *Server // of the players
	client   *Client // of the zone
	incoming *events.Reader[downward]
	refused  map[ClientID]bool // the players of whom an event was not passed on, so that no later one may be

	greeted   *session // the link on which the greeting went
	outgoing  unconfirmed
	confirmed uint64
	series    ClientID // in which the zone numbers its passages at present
	seen      uint64   // the last of that series
	answered  uint64   // the last of those that it has been told of

	stateDue bool // the zone has sent one since the players' last
	parting  bool // a dismissed player waits for its last
	shownAt  time.Time
}

func newEdge(s *Server, dial func(context.Context) (netseam.Conn, error)) *edge {
	e := &edge{id: rand.Uint64(), server: s, refused: map[ClientID]bool{}}
	config := ClientConfig{Events: passageEvents(), Credentials: s.catalog.encode(), MaxBackoff: 2 * firstBackoff, MaxMessage: 1 << 30}
	// The link's two channels carry the events of all types and players, and each Update
	// empties them. So they are made without the game's limit, which would lose passages.
	defer func(limit int) { s.record.EventLimit = limit }(s.record.EventLimit)
	s.record.EventLimit = math.MaxInt
	s.record.ExactDeltas = true
	e.client = NewClient(s.group, func(ctx context.Context) (Conn, error) { return dial(ctx) }, config)
	store.Open(e.client).BeforeStates = func() { e.stateDue = true } // also if the link then ends
	e.incoming = events.NewReader[downward](s.group)
	// Gateways count from far apart, so their ids differ. A JavaScript number holds them exactly.
	s.door.lastID = 1<<32 + rand.N[ClientID](1<<52)
	e.outgoing.add(passage{Kind: passRollCall}) // once this is confirmed, every later owner knows the edge
	store.Follow(s.record, e, (*edge).jumped)
	s.edge = e
	return e
}

func (e *edge) jumped(jump store.Jump) {
	if jump.NewEpoch {
		e.server.dropped += e.outgoing.drop(jump.Voids)
	}
}

func (e *edge) isLinked() bool { return e.client.session != nil && e.client.isInStep() }

func (e *edge) Trouble() error {
	if e.isLinked() && e.confirmed > 0 {
		return nil
	}
	return cmp.Or(e.client.Err(), errors.New("it has not answered yet"))
}

func (e *edge) Players() int { return len(e.server.peers) }

// forward takes the place of delivering the server's news on the group.
func (e *edge) forward(n *news) {
	p := n.peer
	if n.joined {
		e.outgoing.add(passage{Kind: passJoin, Client: p.id, Data: []byte(p.name)})
	}
	for _, event := range n.batch.events {
		if e.refused[p.id] {
			break
		}
		if err := e.forwardEvent(p.id, event); err != nil {
			p.line.end(err)
			e.refused[p.id] = true
		}
	}
	if n.left != nil {
		delete(e.refused, p.id)
		e.outgoing.add(leavePassage(p.id, n.left))
	}
}

func (e *edge) forwardEvent(client ClientID, event received) error {
	s := e.server
	declared := &s.catalog[event.index]
	data, err := declared.encode(nil, event.value)
	p := passage{Kind: passEvent, Client: client, Index: event.index, Data: data, Named: event.named}
	switch {
	case err != nil:
		return fmt.Errorf("%w: the event %q cannot be passed on: %s", ErrProtocol, declared.name, err.Error())
	case p.size() > 2*s.config.MaxMessage+1<<19: // the zone's end takes that, with its envelope
		return fmt.Errorf("%w: the event %q is too long to pass on", ErrLimit, declared.name)
	case declared.unreliable && e.isLinked() && e.greeted == e.client.session:
		events.Send(s.group, upward(p))
	case declared.unreliable:
		s.dropped++
	case e.outgoing.bytes[client]+p.size() > s.config.MaxBacklog:
		return fmt.Errorf("%w: more than %d bytes of events wait for the zone", ErrLimit, s.config.MaxBacklog)
	default:
		e.outgoing.add(p)
		if predictor := store.Open(s).Predictor; predictor != nil {
			predictor.Heard(uint64(client), s.incoming.each[event.index].box(event.value))
		}
	}
	return nil
}

// sendUp puts on the group what the client is to send to the zone.
func (e *edge) sendUp() {
	if !e.isLinked() {
		return
	}
	g := e.server.group
	if e.greeted != e.client.session {
		e.greeted, e.outgoing.sent, e.answered = e.client.session, 0, 0
		events.Send(g, upward{Kind: passGreeting, Client: ClientID(e.id), Number: e.confirmed})
		for _, p := range e.server.peers {
			e.outgoing.add(passage{Kind: passRollCall, Client: p.id})
		}
	}
	for _, p := range e.outgoing.takeUnsent() {
		events.Send(g, upward(p))
	}
}

func (e *edge) Update(fillViews func()) error {
	e.server.Receive()
	e.sendUp()
	if err := e.follow(); err != nil {
		return err
	}
	for _, p := range e.incoming.Consume() {
		if err := e.take(passage(p)); err != nil {
			return err
		}
	}
	if e.seen > e.answered && e.greeted == e.client.session {
		e.answered = e.seen
		events.Send(e.server.group, upward{Kind: passConfirm, Client: e.series, Number: e.seen})
	}
	return e.sendDown(fillViews)
}

// follow applies the zone's states. What the game's watchers then send to players is
// dropped, since they have sent it in the zone already.
func (e *edge) follow() error {
	defer func() { _, _ = e.server.outgoing.collect(e.server.config.MaxBacklog) }()
	return e.client.Update()
}

func (e *edge) take(p passage) error {
	s := e.server
	switch {
	case p.Kind == passEnd:
		return fmt.Errorf("%w: the zone has given up on this gateway", ErrTimeout)
	case p.Kind == passGreeting:
		if p.Client != e.series {
			e.series, e.seen = p.Client, 0
		}
		e.answered = 0
	case p.Kind == passConfirm:
		e.confirmed = max(e.confirmed, p.Number)
		e.outgoing.confirm(p.Number)
	case p.Number > 0 && p.Number <= e.seen: // the last link brought it
	case p.Kind == passLeave:
		e.seen = p.Number
		if leaving := s.peer(p.Client); leaving != nil {
			leaving.farewell, e.parting = p.reason(), true
		}
	case p.Kind != passEvent || p.Index < 0 || p.Index >= len(s.catalog) || s.catalog[p.Index].fromClient:
		return fmt.Errorf("%w: a passage of kind %d with the event %d", ErrProtocol, p.Kind, p.Index)
	default:
		e.seen = max(e.seen, p.Number)
		e.relay(p)
	}
	return nil
}

// relay queues an event for the players whom the zone had not dismissed when it sent that.
func (e *edge) relay(p passage) {
	s := e.server
	queue := func(to ClientID) {
		if player := s.peer(to); player == nil || player.farewell == nil {
			s.relayed = append(s.relayed, &posted{to: to, index: p.Index, data: p.Data, named: p.Named, unreliable: p.Number == 0})
		}
	}
	if p.Client != Everyone || !e.parting {
		queue(p.Client)
		return
	}
	for _, player := range s.peers {
		queue(player.id)
	}
}

// sendDown sends the players a state if the zone has sent one, and else only the events.
func (e *edge) sendDown(fillViews func()) error {
	s, now := e.server, time.Now()
	if !e.stateDue && !e.parting && now.Sub(e.shownAt) < idleStates {
		s.postRelayed()
		return nil
	}
	e.stateDue, e.parting, e.shownAt = false, false, now
	fillViews()
	if predictor := store.Open(s).Predictor; predictor != nil {
		clients := make([]uint64, len(s.peers))
		for i, p := range s.peers {
			clients[i] = uint64(p.id)
		}
		predictor.BeforeStates(clients)
	}
	err := s.Update()
	tick := s.group.Tick()
	s.group.Step()
	s.record.Install(&store.Batch{Tick: &tick}) // the tick is the zone's to count
	return err
}

// postRelayed sends the zone's events that came after their state had gone out.
func (s *Server) postRelayed() {
	if len(s.relayed) == 0 {
		return
	}
	s.postOnceKept(s.takeRelayed())
	for _, p := range s.peers {
		p.sendEvents()
	}
}

func (s *Server) takeRelayed() (relayed []*posted) {
	relayed, s.relayed = s.relayed, nil
	return relayed
}

func (e *edge) Close() (err error) {
	defer func() { // also if the game panics in the server's last update
		e.outgoing.add(passage{Kind: passEnd})
		e.sendUp()
		err = errors.Join(err, e.client.Close())
	}()
	return e.server.Close()
}

package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

// Joined is the event, on the server's group, of a client's arrival. It comes
// with or before that client's first event.
type Joined struct {
	Client ClientID
	Name   string // from Authenticate
}

// Left is the event, on the server's group, of the end of a connection that
// joined. It comes with or after that client's last event.
type Left struct {
	Client ClientID
	Name   string
	Err    error // ErrClosed if the client said goodbye
}

// Server sends a group to its clients. Its methods need the group to
// themselves, except Serve.
type Server struct {
	group   *group.Group
	config  ServerConfig
	catalog catalog
	started time.Time
	door    door

	source     *delta.Source
	everything *delta.View
	outgoing   *collector
	peers      []*peer // in order of id
	ready      []*peer // those that get a state in this update
	update     uint64
	channels   int // how many of the group's were checked for an undeclared To
	closed     bool
}

// NewServer returns a server of g, which a transport then brings clients to.
// Declare the types of g first: clients are checked against those of the last Update.
func NewServer(g *group.Group, config ServerConfig) *Server {
	config.fillDefaults()
	s := &Server{group: g, config: config, catalog: newCatalog(config.Events), started: time.Now()}
	s.source = delta.NewSource(g, config.Source...)
	s.everything = s.NewView()
	s.everything.ShowAll()
	s.outgoing = s.catalog.collector(g, false)
	s.door.lines = map[*line]struct{}{}
	s.door.schema.Store(schemaOf(g))
	return s
}

// Update does a tick's networking: it calls Receive, then sends each client
// what has changed, and the new [To] events. Call it after the tick's systems
// and before the group's Step.
//
// An error is about the game's data, never about a client: one that wraps
// [ErrEvent], or a state that cannot be captured.
func (s *Server) Update() error {
	if s.closed {
		return ErrClosed
	}
	s.checkChannels()
	s.Receive()
	if !s.door.schema.Load().describes(s.group) {
		s.door.schema.Store(schemaOf(s.group))
	}
	s.update++
	unsent := s.outgoing.collect(s.config.MaxBacklog, s.post)
	return errors.Join(unsent, s.sendStates(time.Now()))
}

// Receive sends on the group the events that have arrived: [Joined], [From] and
// [Left]. Update calls it. Calling it at the start of a tick too, and reading
// with events.Consume, acts on input a tick sooner.
func (s *Server) Receive() {
	for _, p := range s.door.takeJoining() {
		p.joined = s.update
		s.giveFirstView(p)
		s.peers = append(s.peers, p)
		events.Send(s.group, Joined{Client: p.id, Name: p.name})
	}
	s.peers = slices.DeleteFunc(s.peers, func(p *peer) bool {
		err := p.line.err() // first, so that no event comes between the two
		for _, b := range p.inbox.take() {
			b.deliver(s.group)
		}
		if err != nil {
			events.Send(s.group, Left{Client: p.id, Name: p.name, Err: err})
		}
		return err != nil
	})
}

// checkChannels panics if the game has sent a To that nothing would ever collect.
func (s *Server) checkChannels() {
	channels := store.ScopeOf(s.group).Channels
	for s.channels < len(channels) {
		t := channels[s.channels].Type
		s.channels++
		if t.PkgPath() != reflect.TypeFor[Server]().PkgPath() {
			continue
		}
		to, ok := reflect.Zero(t).Interface().(addressed)
		if ok && !slices.ContainsFunc(s.catalog, func(e Event) bool { return !e.fromClient && e.codec.Type() == to.eventType() }) {
			panic(fmt.Sprintf("netsync: %v was sent to clients but is not declared; add netsync.FromServer[%[1]v] to the Events of both ends", to.eventType()))
		}
	}
}

func (s *Server) post(to ClientID, event posted) {
	if to == Everyone {
		for _, p := range s.peers {
			p.post(event, s.config.MaxBacklog)
		}
	} else if p := s.peer(to); p != nil {
		p.post(event, s.config.MaxBacklog)
	}
}

func (s *Server) peer(id ClientID) *peer {
	at, found := slices.BinarySearchFunc(s.peers, id, func(p *peer, id ClientID) int { return cmp.Compare(p.id, id) })
	if !found {
		return nil
	}
	return s.peers[at]
}

// Kick has the next Update send a client its last state and events, and then
// the reason, with [ErrKicked]. It returns false if there is no such client.
func (s *Server) Kick(client ClientID, reason string) bool {
	p := s.peer(client)
	if p != nil {
		p.farewell = fmt.Errorf("%w: %s", ErrKicked, reason)
	}
	return p != nil
}

// Close sends each client its last state and events, says goodbye, and returns
// when every Serve has; a client has a second to take it all. Clients then try to
// connect again. Close returns the error of that last Update.
func (s *Server) Close() error {
	if s.closed {
		return nil
	}
	s.door.shut()
	s.Receive()
	for _, p := range s.peers {
		p.farewell = cmp.Or(p.farewell, ErrClosed)
	}
	defer func() {
		s.closed = true
		s.door.hangUp()
		s.Receive()
		s.outgoing.close()
		s.source.Close()
	}()
	return s.Update()
}

package netsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/rollback"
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
// themselves, except Serve and Config.
type Server struct {
	serverRef
	group   *group.Group
	record  *store.Group
	config  ServerConfig
	catalog catalog
	started time.Time
	door    door

	source      *delta.Source
	everything  *delta.View
	outgoing    *collector
	incoming    inlets
	joins       store.Port[Joined]
	leaves      store.Port[Left]
	undelivered []news    // taken back by an undone transaction
	host        *host     // nil without one
	hub         *hub      // nil unless it is a zone's
	edge        *edge     // nil unless it is a gateway's
	relayed     []*posted // the zone's events, on a gateway
	captures    []capture // of the latest updates, under a budget
	bulk        *bulk
	interests   []func() // each brings one up to date
	onClose     []func()
	recaller    recaller
	meanings    meanings
	dropped     int
	sending     bool    // Update is encoding states
	peers       []*peer // in order of id
	ready       []*peer // those that get a state in this update
	update      uint64
	channels    int // how many of the group's were checked for an undeclared To
	closing     bool
	closed      bool
}

// NewServer returns a server of g, which a transport then brings clients to.
// Declare the types of g first: clients are checked against those of the last Update.
func NewServer(g *group.Group, config ServerConfig) *Server {
	config.fillDefaults()
	s := newSender(g, config, delta.NewSource(g, config.Source...))
	s.outgoing = s.catalog.collector(g, false)
	s.incoming = s.catalog.inlets(g, true)
	s.joins = overheard[Joined]{connect(g, namesNothing[Joined]), s.tellJoined}
	s.leaves = overheard[Left]{connect(g, namesNothing[Left]), s.tellLeft}
	relays := downstreamOf(s.record)
	relays.servers = append(relays.servers, s)
	return s
}

// newSender returns a server that has clients and sends them states, but has no channels on the group.
func newSender(g *group.Group, config ServerConfig, source *delta.Source) *Server {
	s := &Server{group: g, record: store.Open(g), config: config, catalog: newCatalog(config.Events), started: time.Now(), bulk: newBulk()}
	s.serverRef = store.RefTo(&netseam.Server{
		Require: s.require,
		Sight:   s.sight,
		Serves:  func(client uint64) bool { return s.peer(ClientID(client)) != nil },
		NewHub:  func(roster netseam.Roster) netseam.Hub { return newHub(s, roster) },
		NewEdge: func(dial func(context.Context) (netseam.Conn, error)) netseam.Edge { return newEdge(s, dial) },
	})
	s.source = source
	s.everything = s.NewView()
	s.everything.ShowAll()
	store.Follow(s.record, s, (*Server).jumped)
	s.door.lines = map[*line]struct{}{}
	s.door.schema.Store(schemaOf(g))
	return s
}

// Update does a tick's networking: it calls Receive, then sends each client
// what has changed, and the new [To] events. Call it after the tick's systems
// and before the group's Step.
//
// Within a transaction, the events leave when it is kept.
//
// An error is about the game's data, never about a client: one that wraps
// [ErrEvent], or a state that cannot be captured.
func (s *Server) Update() error {
	if s.closed {
		return ErrClosed
	}
	s.refuseMisplaced("call Server.Update")
	s.checkChannels()
	s.Receive()
	if !s.door.schema.Load().describes(s.group) {
		s.door.schema.Store(schemaOf(s.group))
	}
	for _, update := range s.interests {
		update()
	}
	s.update++
	s.meanings.version = s.record.Version
	collected, unsent := s.outgoing.collect(s.config.MaxBacklog)
	if s.host != nil {
		unsent = errors.Join(unsent, s.sendToHost(collected))
	}
	s.postOnceKept(append(s.takeRelayed(), collected...))
	return errors.Join(unsent, s.sendStates(time.Now()))
}

func (s *Server) refuseMisplaced(action string) {
	s.record.RefuseInWatcher("netsync", action)
	if s.sending {
		panic("netsync: Priority and marshalers cannot " + action + "; they must only read")
	}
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
		if ok && s.catalog.fromServer(to.eventType()) < 0 {
			panic(fmt.Sprintf("netsync: %v was sent to clients but is not declared; add netsync.FromServer[%[1]v] to the Events of both ends", to.eventType()))
		}
	}
}

// onceKept does what cannot be taken back: at once, or when an open transaction is kept.
// Close cannot be taken back either, and does not wait.
func (s *Server) onceKept(do func()) {
	if s.closing {
		do()
	} else {
		rollback.OnceKept(s.record, do)
	}
}

// postOnceKept queues events for their clients, unless a transaction takes them back.
// It then puts back those that were sent before it too, for the next Update to collect.
func (s *Server) postOnceKept(collected []*posted) {
	if len(collected) == 0 {
		return
	}
	statesSent, epoch := false, s.meanings.epochs
	s.onceKept(func() {
		for _, event := range collected {
			if len(event.named) > 0 && epoch != s.meanings.epochs {
				s.dropped++
			} else {
				s.post(event)
			}
		}
		for _, p := range s.peers {
			p.unreliable.flush()
			if statesSent {
				p.sendEvents()
			}
		}
	})
	statesSent = true // by the time that a transaction ends
}

func (s *Server) post(event *posted) {
	s.recaller.note(event.named, s.longestLag())
	if s.hub != nil {
		s.hub.post(event)
	}
	if event.to == Everyone {
		for _, p := range s.peers {
			p.post(event, s.update, s.config.MaxBacklog)
		}
	} else if p := s.peer(event.to); p != nil {
		p.post(event, s.update, s.config.MaxBacklog)
	}
}

// Config returns the configuration with its defaults filled in, for a transport
// that has limits of its own to set.
func (s *Server) Config() ServerConfig { return s.config }

// longestLag bounds how long after a state a client's events can still go by it.
func (s *Server) longestLag() time.Duration { return 2 * s.config.Timeout }

func (s *Server) peer(id ClientID) *peer {
	at, found := slices.BinarySearchFunc(s.peers, id, func(p *peer, id ClientID) int { return cmp.Compare(p.id, id) })
	if !found {
		return nil
	}
	return s.peers[at]
}

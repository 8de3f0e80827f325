package netsync

// This is netsync's side of package netseam.

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
)

type (
	clientRef = store.Ref[netseam.Client]
	serverRef = store.Ref[netseam.Server]
)

// overheard is a port that also tells a function of what it delivers.
type overheard[T any] struct {
	store.Port[T]
	tell func(T)
}

func (o overheard[T]) Deliver(event T) {
	o.Port.Deliver(event)
	o.tell(event)
}

func (s *Server) tellJoined(joined Joined) {
	if tell := store.Open(s).Joined; tell != nil {
		tell(uint64(joined.Client), joined.Name)
	}
}

func (s *Server) tellLeft(left Left) {
	if tell := store.Open(s).Left; tell != nil {
		tell(uint64(left.Client))
	}
}

// require implements netseam.Server.Require.
func (s *Server) require(client uint64, e entity.ID) {
	if p := s.peer(ClientID(client)); p != nil && p.budget != nil {
		store.Open(p.budget).Require(e)
	}
}

// sight implements netseam.Server.Sight.
func (s *Server) sight(client uint64, earlier *netseam.Sight) *netseam.Sight {
	if p := s.peer(ClientID(client)); p != nil {
		return store.Open(p.view).Sight(earlier)
	}
	return nil
}

package netsync

import (
	"errors"

	"github.com/orrery/orrery/internal/wire"
)

// host is a player on the server's own group. Its events are the game's own, so
// they are sent as any others, and a rewind takes them back.
type host struct {
	id       ClientID
	outgoing *collector
	incoming inlets
	err      error // of the events that Receive could not pass on
}

// AddHost adds a player who has no connection and plays on the server's own group,
// with the game code of a client and no delay. The [FromClient] events sent on the
// group come back as [From] it at the next Receive, and Update sends on the group
// the events that are for it. [Joined] and [Connected] announce it.
//
// The host sees everything, is in no Stats, and cannot be kicked. A server has at most one.
func (s *Server) AddHost(name string) ClientID {
	if s.host != nil {
		panic("netsync: this server has a host already")
	}
	id := s.door.newID()
	s.host = &host{id: id, outgoing: s.catalog.collector(s.group, true), incoming: s.catalog.inlets(s.group, false)}
	s.undelivered = append(s.undelivered, news{peer: &peer{id: id, name: name}, joined: true})
	connect(s.group, namesNothing[Connected]).Deliver(Connected{Client: id})
	return id
}

func (s *Server) receiveFromHost() {
	collected, err := s.host.outgoing.collect(s.config.MaxMessage - maxEventsHead)
	for _, event := range collected {
		err = errors.Join(err, s.passOn(event, s.incoming, s.host.id))
	}
	s.host.err = errors.Join(s.host.err, err)
}

func (s *Server) sendToHost(collected []*posted) error {
	err := s.host.err
	s.host.err = nil
	for _, event := range collected {
		if event.to == Everyone || event.to == s.host.id {
			err = errors.Join(err, s.passOn(event, s.host.incoming, 0))
		}
	}
	return err
}

// passOn decodes an event, so that the host's share no more with the sender than a client's do.
func (s *Server) passOn(event *posted, to inlets, sender ClientID) error {
	r, e := wire.NewReader(event.data), s.catalog.knownAt(event.index)
	value := e.decode(&r, nil)
	if err := r.Err(); err != nil {
		return e.errUnsendable(err)
	}
	to.send(received{event.index, value, event.named}, sender)
	return nil
}

package netsync

import (
	"cmp"
	"fmt"
	"slices"
)

// Kick has the next Update send a client its last state and events, and then
// the reason, with [ErrKicked]. It returns false if there is no such client.
func (s *Server) Kick(client ClientID, reason string) bool {
	p, farewell := s.peer(client), fmt.Errorf("%w: %s", ErrKicked, reason)
	onGateway := s.hub != nil && s.hub.players[client] != nil
	s.onceKept(func() {
		switch {
		case p != nil:
			p.farewell = farewell
		case onGateway:
			s.hub.Dismiss(uint64(client), farewell)
		}
	})
	return p != nil || onGateway
}

// Close sends each client its last state and events, says goodbye, and returns
// when every Serve has; a client has a second to take it all. Clients then try to
// connect again. Close returns the error of that last Update.
func (s *Server) Close() error {
	if s.closed {
		return nil
	}
	s.refuseMisplaced("call Server.Close")
	s.closing = true
	s.door.shut()
	s.Receive()
	for _, p := range s.peers {
		p.farewell = cmp.Or(p.farewell, ErrClosed)
	}
	defer func() {
		s.closed = true
		for _, p := range s.peers { // on a gateway they came by another server's door
			p.line.end(ErrClosed)
		}
		s.door.hangUp()
		s.Receive()
		s.outgoing.close()
		if s.host != nil {
			s.host.outgoing.close()
		}
		for _, stop := range s.onClose {
			stop()
		}
		relays := downstreamOf(s.record)
		relays.servers = slices.DeleteFunc(relays.servers, func(other *Server) bool { return other == s })
		s.source.Close()
	}()
	return s.Update()
}

// seeOffOnceKept ends the connections that have just been sent their last state. If a
// transaction takes that state back, the next Update sends them another.
func (s *Server) seeOffOnceKept() {
	for _, p := range s.ready {
		if p.farewell == nil || p.last.update != s.update {
			continue
		}
		grace := s.config.Timeout / 2 // the last state may be large, and the client must not give up first
		s.onceKept(func() { p.line.endWithGrace(p.farewell, grace) })
	}
}

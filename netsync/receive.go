package netsync

import (
	"slices"

	"github.com/orrery/orrery/internal/rollback"
)

// news is one thing that the network has brought a server: a join, the events of
// a message, or a leave.
type news struct {
	peer   *peer
	joined bool
	batch  batch
	left   error
}

// Receive sends on the group the events that have arrived: [Joined], [From] and
// [Left]. Update calls it. Calling it at the start of a tick too, and reading
// with events.Consume, acts on input a tick sooner.
//
// If a transaction around it is undone, the next call sends them again.
func (s *Server) Receive() {
	arrived := s.gather(s.undelivered)
	s.undelivered = nil
	for i := range arrived {
		s.deliver(&arrived[i])
	}
	if s.host != nil && !s.closed {
		s.receiveFromHost()
	}
	if len(arrived) == 0 {
		return
	}
	rollback.AfterTransaction(s.record, func(kept bool) {
		if !kept {
			s.undelivered = append(arrived, s.undelivered...)
		}
	})
}

// gather appends what has arrived, and brings the list of peers up to date.
func (s *Server) gather(arrived []news) []news {
	for _, p := range s.door.takeJoining() {
		p.joined = s.update
		s.meanings.welcome(p)
		s.giveFirstView(p)
		s.peers = append(s.peers, p)
		arrived = append(arrived, news{peer: p, joined: true})
	}
	s.peers = slices.DeleteFunc(s.peers, func(p *peer) bool {
		err := p.line.err() // first, so that no event comes between the two
		s.dropped += int(p.overRate.Swap(0))
		for _, b := range p.inbox.take() {
			arrived = append(arrived, news{peer: p, batch: b})
		}
		if err != nil {
			arrived = append(arrived, news{peer: p, left: err})
		}
		return err != nil
	})
	return arrived
}

func (s *Server) deliver(n *news) {
	p := n.peer
	if n.joined {
		p.fresh = s.config.Views
	}
	count := len(n.batch.events)
	n.batch.events = slices.DeleteFunc(n.batch.events, func(event received) bool {
		return !s.meanings.hold(event.named, p, n.batch.update)
	})
	s.dropped += count - len(n.batch.events)
	if s.edge != nil {
		s.edge.forward(n)
		return
	}
	if n.joined {
		s.joins.Deliver(Joined{Client: p.id, Name: p.name})
	}
	for _, event := range n.batch.events {
		s.incoming.deliver(event, p.id)
	}
	if n.left != nil {
		s.leaves.Deliver(Left{Client: p.id, Name: p.name, Err: n.left})
	}
}

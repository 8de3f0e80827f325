package netsync

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// meanings records when handles lost their meaning on a server, since a client
// goes on using them until a later state reaches it.
type meanings struct {
	captured delta.Cursor // the last capture, or zero if a new epoch has begun since
	version  uint64       // the group's at the last update
	epochs   int          // how many have begun
	lastOld  uint64       // the last update of an earlier epoch
	voided   map[entity.ID]voiding
	pruneAt  int
}

// voiding says when a rewind took a handle back.
type voiding struct {
	update uint64 // the last before it
	at     time.Time
}

// jumped drops the events for clients that the jump has robbed of their meaning,
// and remembers it for the events that are still to come from them.
func (s *Server) jumped(jump store.Jump) {
	m, voids := &s.meanings, jump.Voids
	switch {
	case s.closed:
		return
	case jump.NewEpoch:
		*m = meanings{epochs: m.epochs + 1, lastOld: s.update}
		s.recaller, voids = recaller{lastOld: s.update}, func(entity.ID) bool { return true }
		for _, p := range s.peers {
			p.doubts = doubts{}
		}
	case s.record.Replica:
		return // a relay's handles are its source's, which has not gone back; see upstream.go for when it has
	default:
		now, mayHaveBeenSent := voiding{s.update, time.Now()}, jump.Version < m.version
		for e := range jump.Voided {
			s.void(e, now, mayHaveBeenSent)
		}
	}
	for _, p := range s.peers {
		s.dropped += p.dropPending(voids)
	}
}

// void notes that a handle has lost its meaning, or with zero that any may have.
func (s *Server) void(e entity.ID, now voiding, mayHaveBeenSent bool) {
	s.meanings.void(e, now, s.longestLag())
	s.recaller.void(e, now.update, mayHaveBeenSent)
	for _, p := range s.peers {
		p.doubts.raise(e, p.budget)
	}
}

// void remembers a handle of a rewind for as long as a client can lag.
func (m *meanings) void(e entity.ID, now voiding, lag time.Duration) {
	if m.voided == nil {
		m.voided = map[entity.ID]voiding{}
	}
	if len(m.voided) >= m.pruneAt {
		maps.DeleteFunc(m.voided, func(_ entity.ID, then voiding) bool { return now.at.Sub(then.at) > lag })
		m.pruneAt = 2*len(m.voided) + 64
	}
	m.voided[e] = now
}

// welcome notes whether a client that has just joined brings handles of the present epoch.
func (m *meanings) welcome(p *peer) {
	p.joinedEpoch = m.epochs
	p.foreign = !p.resumed.IsZero() && !sameEpoch(p.resumed, m.captured)
}

// hold reports whether handles mean what they did to a client that had applied the
// state of an update, or with zero none on this connection.
func (m *meanings) hold(named []entity.ID, p *peer, seen uint64) bool {
	switch {
	case len(named) == 0:
		return true
	case seen == 0 && (p.foreign || p.joinedEpoch != m.epochs), seen > 0 && seen <= m.lastOld:
		return false
	}
	isVoid := func(e entity.ID) bool {
		then, voided := m.voided[e]
		return voided && seen <= then.update || p.doubts.cover(e, seen)
	}
	return !isVoid(entity.ID{}) && !slices.ContainsFunc(named, isVoid)
}

// sameEpoch reports whether two cursors are of one source and one of its epochs,
// which are the first two items of their encoding.
func sameEpoch(a, b delta.Cursor) bool {
	var items [2][2]uint64
	for i, c := range []delta.Cursor{a, b} {
		if err := decoding.Unmarshal(must(c.MarshalCBOR()), &items[i]); err != nil {
			return false
		}
	}
	return items[0] == items[1]
}

package netsync

// A relay is a group with both a Client and a Server. The handles that a rewind
// upstream has voided are void between the relay and its own clients too.

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// downstream is attached to a group, and lists its open servers.
type downstream struct {
	servers []*Server
	version uint64 // the group's after the last state
}

func downstreamOf(g *store.Group) *downstream {
	d, _ := store.Attached[downstream](g)
	return d
}

// passOnRecalls tells the group's servers, and package predict, what a state recalls, before the session
// counts it as applied. It tells them again with each state for as long as a budget
// upstream may have left the group with the old entities.
func (c *Client) passOnRecalls(s *session, recalls []recall) {
	s.unsettled = slices.DeleteFunc(s.unsettled, func(r recall) bool { return r.update < s.settled })
	relays := downstreamOf(c.record)
	for _, r := range recalls {
		if r.update < s.applied {
			continue
		}
		s.unsettled = append(s.unsettled, r)
		if r.entity != unlisted && !r.entity.IsZero() {
			c.record.Recalled(store.Recall{Entity: r.entity, Since: relays.version})
		}
	}
	relays.version = c.record.Version
	if len(s.unsettled) == 0 {
		return
	}
	voided := handleSet{}
	for _, r := range s.unsettled {
		voided[r.entity] = true
	}
	if voided[unlisted] || voided[entity.ID{}] || len(s.unsettled) > maxRecalled {
		latest := s.unsettled[len(s.unsettled)-1].update
		s.unsettled, voided = []recall{{update: latest}}, handleSet{{}: true}
	}
	for _, relay := range relays.servers {
		relay.voidFromUpstream(voided)
	}
	if tell := store.Open(c).Voided; tell != nil {
		tell(voided.has)
	}
}

// handleSet is a set of handles in which zero stands for all.
type handleSet map[entity.ID]bool

func (set handleSet) has(e entity.ID) bool { return set[e] || set[entity.ID{}] }

// voidFromUpstream does what a rewind of the server's own would.
func (s *Server) voidFromUpstream(voided handleSet) {
	now := voiding{s.update, time.Now()}
	for _, e := range slices.SortedFunc(maps.Keys(voided), entity.Compare) {
		s.void(e, now, true)
	}
	voids := voided.has
	for _, p := range s.peers {
		s.dropped += p.dropPending(voids)
	}
	s.incoming.drop(voids)
	s.outgoing.drop(voids)
	if s.edge != nil {
		s.dropped += s.edge.outgoing.drop(voids)
	}
}

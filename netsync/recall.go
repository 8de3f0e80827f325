package netsync

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/entity"
)

// A server's event may be on its way, or unread on a client, when a rewind gives a
// handle in it to another entity. So the states after the rewind recall the handle,
// until one of them is acknowledged.

// maxRecalls is the most that a state lists. One for every handle takes the place of more.
const maxRecalls = 32

// recall voids a handle, or with zero every handle, in the events up to an update.
type recall struct {
	update uint64
	entity entity.ID
}

// recaller is the server's part.
type recaller struct {
	named   map[entity.ID]time.Time // when an event last did
	pruneAt int
	recalls []recall // oldest first
}

// note remembers what an event names, for as long as it can be on its way.
func (r *recaller) note(named []entity.ID, lag time.Duration) {
	if len(named) == 0 {
		return
	}
	if r.named == nil {
		r.named = map[entity.ID]time.Time{}
	}
	now := time.Now()
	if len(r.named) >= r.pruneAt {
		maps.DeleteFunc(r.named, func(_ entity.ID, then time.Time) bool { return now.Sub(then) > lag })
		r.pruneAt = 2*len(r.named) + 1024
	}
	for _, e := range named {
		r.named[e] = now
	}
}

func (r *recaller) void(e entity.ID, update uint64) {
	if _, named := r.named[e]; named {
		delete(r.named, e)
		// One more than fits is kept, which shows that some are missing.
		r.recalls = append(r.recalls[max(len(r.recalls)-maxRecalls, 0):], recall{update, e})
	}
}

// since returns the recalls that a client may not have heard of, if it has the state of an update.
func (r *recaller) since(update uint64) []recall {
	first := slices.IndexFunc(r.recalls, func(r recall) bool { return r.update >= update })
	switch {
	case first < 0:
		return nil
	case len(r.recalls)-first > maxRecalls:
		return []recall{{update: r.recalls[len(r.recalls)-1].update}}
	}
	return r.recalls[first:]
}

// recalled is the client's part: the latest update up to which each handle is void.
type recalled map[entity.ID]uint64

// maxRecalled bounds what a session remembers. Beyond it every handle counts as recalled.
const maxRecalled = 4096

func (r recalled) voids(e entity.ID, update uint64) bool {
	return update <= max(r[e], r[entity.ID{}])
}

// heed drops the delivered events that a state recalls, and remembers it for those to come.
func (c *Client) heed(s *session, recalls []recall) {
	news := false
	for _, r := range recalls {
		if len(s.recalled) >= maxRecalled {
			latest := slices.Max(slices.Collect(maps.Values(s.recalled)))
			s.recalled = recalled{{}: latest}
		}
		s.recalled[r.entity] = max(s.recalled[r.entity], r.update)
		news = news || r.update >= s.applied
	}
	if !news {
		return
	}
	voids := func(e entity.ID) bool { return s.recalled.voids(e, max(s.applied, 1)) }
	c.incoming.drop(voids)
	for _, t := range c.timelines {
		c.stats.EventsDropped += t.drop(voids)
	}
}

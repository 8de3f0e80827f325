package netsync

import (
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
)

// A server's event may be on its way, or unread on a client, when a rewind gives a
// handle in it to another entity. So the states after the rewind recall the handle,
// until one of them is acknowledged. A relay needs those that no event has named as well.

// maxRecalls is the most that a state lists. One for every handle takes the place of more.
const maxRecalls = 32

// unlisted is no entity's handle. Its recall says that a rewind has also voided handles
// that the state does not list, and that none of the server's events has named.
var unlisted = handle.FromBits(1)

// recall voids a handle, or with zero every handle, in the events up to an update.
type recall struct {
	update uint64
	entity entity.ID
}

// recaller is the server's part.
type recaller struct {
	named   map[entity.ID]time.Time // when an event last did
	pruneAt int
	lastOld uint64 // the last update of an earlier epoch
	// These have the latest recalls, oldest first: of the named handles, and of all.
	ofNamed, ofAll []recall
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

func (r *recaller) void(e entity.ID, update uint64, mayHaveBeenSent bool) {
	_, named := r.named[e]
	if named || e.IsZero() {
		delete(r.named, e)
		r.ofNamed = appendRecall(r.ofNamed, recall{update, e})
	}
	if named || mayHaveBeenSent {
		r.ofAll = appendRecall(r.ofAll, recall{update, e})
	}
}

// appendRecall keeps one more than a state can list, which shows that some are missing.
func appendRecall(list []recall, next recall) []recall {
	return append(list[max(len(list)-maxRecalls, 0):], next)
}

// listFor returns the recalls that a client may not have heard of, if it has acknowledged the state of an update.
func (r *recaller) listFor(p *peer, acked uint64) []recall {
	list := r.ofRewinds(p, acked)
	if acked > 0 || r.lastOld <= p.joined {
		return list
	}
	// The client may have events of the old epoch and none of its states, and so not know that it has ended.
	if len(list) == maxRecalls {
		return []recall{{update: list[len(list)-1].update}}
	}
	return append([]recall{{update: r.lastOld}}, list...)
}

func (r *recaller) ofRewinds(p *peer, acked uint64) []recall {
	if len(r.ofAll) == 0 {
		return nil
	}
	from, latest := max(acked, p.joined+1), r.ofAll[len(r.ofAll)-1].update
	wasAway := acked == 0 && !p.resumed.IsZero()
	if all := recallsFrom(r.ofAll, from); len(all) <= maxRecalls && !wasAway {
		return all
	}
	named := recallsFrom(r.ofNamed, from)
	if len(named) >= maxRecalls {
		return []recall{{update: latest}}
	}
	return append(slices.Clip(named), recall{latest, unlisted})
}

func recallsFrom(list []recall, update uint64) []recall {
	return list[sort.Search(len(list), func(i int) bool { return list[i].update >= update }):]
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

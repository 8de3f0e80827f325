package netsync

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// pending is an event that waits to be sent to one client.
type pending struct {
	*posted
	update uint64       // that collected it
	after  delta.Cursor // the first capture that it could have been sent with
}

// sentState describes the last state that a client was sent.
type sentState struct {
	update   uint64
	captured delta.Cursor
	at       time.Time
}

// post queues an event for the next state, or an unreliable one for the next flush.
func (p *peer) post(event *posted, update uint64, limit int) {
	event, err := p.translate(event)
	switch {
	case err != nil:
		p.line.end(err)
	case event == nil:
	case event.unreliable && p.protocol > 1:
		p.postUnreliable(event, update)
	case p.pendingBytes+event.size() > limit:
		p.line.end(fmt.Errorf("%w: more than %d bytes of events wait for the client", ErrLimit, limit))
	default:
		p.pending, p.pendingBytes = append(p.pending, pending{posted: event, update: update}), p.pendingBytes+event.size()
		p.urge(event.named)
	}
}

// postUnreliable loses an event that the client could misread, since it cannot wait for a budget.
func (p *peer) postUnreliable(event *posted, update uint64) {
	if !p.listening {
		return
	}
	p.urge(event.named)
	isInDoubt := func(e entity.ID) bool { return p.doubts.cover(e, update) || p.doubts.cover(entity.ID{}, update) }
	if !slices.ContainsFunc(event.named, isInDoubt) {
		p.unreliable.add(update, event)
	}
}

// urge has a budget send first the entities that an event waits for.
func (p *peer) urge(named []entity.ID) {
	if p.budget != nil {
		for _, e := range named {
			p.budget.Urge(e)
		}
	}
}

// sendEvents sends the pending events, to be read after the last state, up to
// the first that names an entity which a budget has left for later.
func (p *peer) sendEvents() {
	for i := len(p.pending) - 1; i >= 0 && p.pending[i].after.IsZero(); i-- {
		if p.pending[i].update <= p.last.update {
			p.pending[i].after = p.last.captured
		}
	}
	out := packer{line: p.line, kind: kindEvents, limit: defaultMaxMessage}
	for len(p.pending) > 0 && p.canSend(p.pending[0]) {
		event := p.pending[0]
		p.pending[0], p.pending = pending{}, p.pending[1:]
		p.pendingBytes -= event.size()
		p.noteNamed(event)
		out.add(p.last.update, event.posted)
	}
	out.flush()
}

// canSend reports whether the client has what an event names once it has applied
// the last state, or any later one if that is lost.
func (p *peer) canSend(event pending) bool {
	if event.after.IsZero() || p.budget == nil {
		return !event.after.IsZero()
	}
	known := store.Open(p.budget).CompleteFor
	if p.line.lossy != nil && p.farewell == nil {
		known = store.Open(p.budget).Delivered
	}
	if !slices.ContainsFunc(event.named, func(e entity.ID) bool { return lacks(known(e), event.after) }) {
		return true
	}
	p.urge(event.named) // again, in case the budget is a new one
	return false
}

// naming is the last time that an event which was sent named an entity.
type naming struct {
	after delta.Cursor
	at    time.Time
}

func (p *peer) noteNamed(event pending) {
	if p.budget == nil {
		return
	}
	for _, e := range event.named {
		p.named[e] = naming{event.after, p.last.at}
	}
}

// lacksNamed reports whether the budget has begun again since events were sent, and
// has yet to bring back an entity that they name. They may still be on their way.
func (p *peer) lacksNamed(now time.Time, timeout time.Duration) (lacking bool) {
	if len(p.named) > p.pruneNamedAt {
		maps.DeleteFunc(p.named, func(_ entity.ID, n naming) bool { return now.Sub(n.at) > timeout })
		p.pruneNamedAt = 2*len(p.named) + 64
	}
	if !p.budget.Complete().IsZero() {
		return false
	}
	for e, n := range p.named {
		if lacks(store.Open(p.budget).CompleteFor(e), n.after) {
			p.budget.Urge(e)
			lacking = true
		}
	}
	return lacking
}

// dropPending drops the events that name a voided entity, and returns how many.
func (p *peer) dropPending(voids func(entity.ID) bool) (dropped int) {
	p.pending = slices.DeleteFunc(p.pending, func(event pending) bool {
		void := slices.ContainsFunc(event.named, voids)
		if void {
			p.pendingBytes -= event.size()
			dropped++
		}
		return void
	})
	return dropped
}

// lacks reports whether a client that is complete up to one capture may lack an entity of another.
func lacks(complete, capture delta.Cursor) bool { return complete.IsZero() || complete.Before(capture) }

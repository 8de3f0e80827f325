package netsync

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
)

// pending is an event that waits to be sent to one client.
type pending struct {
	*posted
	update uint64       // that collected it
	after  delta.Cursor // the first capture that it could have been sent with
}

// sentState describes the last state that a client was sent.
type sentState struct {
	update             uint64
	captured, complete delta.Cursor
}

// post queues an event for the next state, or an unreliable one for the next flush.
func (p *peer) post(event pending, limit int) {
	if event.unreliable && p.protocol > 1 {
		if p.listening {
			p.unreliable.add(event.update, event.posted)
		}
		return
	}
	p.pendingBytes += event.size()
	if p.pendingBytes > limit {
		p.line.end(fmt.Errorf("%w: more than %d bytes of events wait for the client", ErrLimit, limit))
		return
	}
	p.pending = append(p.pending, event)
}

// sendEvents sends the pending events, to be read after the last state, up to
// the first that may name an entity which a budget has left for later.
func (p *peer) sendEvents() {
	out := packer{line: p.line, kind: kindEvents, limit: defaultMaxMessage}
	sent, held := 0, false
	for i := range p.pending {
		event := &p.pending[i]
		if event.update > p.last.update {
			break
		}
		if event.after.IsZero() {
			event.after = p.last.captured
		}
		held = held || len(event.named) > 0 && lacks(p.last.complete, event.after)
		if held {
			continue
		}
		if len(event.named) > 0 {
			p.named = event.after
		}
		out.add(p.last.update, event.posted)
		p.pendingBytes -= event.size()
		sent++
	}
	out.flush()
	p.pending = slices.Delete(p.pending, 0, sent)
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

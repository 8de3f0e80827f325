package netsync

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/delta"
)

// clientsPerWorker is the fewest encodings that are worth a goroutine.
const clientsPerWorker = 8

// sendStates captures the group once, and sends a state to each client that is ready for one.
func (s *Server) sendStates(now time.Time) error {
	captured, err := s.source.Capture()
	s.ready = slices.Delete(s.ready, 0, len(s.ready))
	for _, p := range s.peers {
		if p.ready(now, s.config.Timeout) && err == nil {
			s.ready = append(s.ready, p)
		} else if p.farewell != nil {
			p.line.end(p.farewell)
		}
	}
	if err != nil {
		return fmt.Errorf("netsync: no state was sent: %w", err)
	}
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(s.ready)); i = next.Add(1) - 1 {
			s.sendState(s.ready[i], captured, now)
		}
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	for range min(runtime.GOMAXPROCS(0), len(s.ready)/clientsPerWorker) - 1 {
		workers.Go(work)
	}
	work()
	return nil
}

func (s *Server) sendState(p *peer, captured delta.Cursor, now time.Time) {
	base, roundTrip := p.position()
	st := state{update: s.update, clock: now.Sub(s.started), roundTrip: roundTrip}
	head := st.appendHead(p.line.buffer())
	if p.farewell != nil && p.budget != nil {
		p.budget.SetBytes(math.MaxInt32)
	}
	msg, end, err := p.encode(head, base)
	if errors.Is(err, delta.ErrCursor) {
		base = delta.Cursor{}
		msg, end, err = p.encode(head, base)
	}
	if err != nil {
		p.line.end(err)
		return
	}
	f := flight{update: s.update, cursor: end, complete: end, sent: now, bytes: len(msg), whole: base.IsZero()}
	if p.budget != nil {
		f.complete = p.budget.Complete()
		st.partial = !p.named.IsZero() && lacks(f.complete, p.named)
		st.appendHead(msg[:0]) // over the first, which is as long
	}
	p.sendEvents(s.update, captured, p.launch(msg, f))
	if p.farewell != nil {
		p.line.end(p.farewell)
	}
}

func (p *peer) encode(buf []byte, base delta.Cursor) ([]byte, delta.Cursor, error) {
	switch {
	case p.budget != nil:
		return p.budget.AppendEncode(buf, base)
	case !p.sharesView:
		return p.view.AppendEncode(buf, base)
	}
	data, end, err := p.view.Encode(base)
	return append(buf, data...), end, err
}

// launch sends a state. It returns the latest capture of which the client is
// sure to have every change once it has applied this state or any later one.
func (p *peer) launch(msg []byte, f flight) (complete delta.Cursor) {
	p.mu.Lock()
	p.flights = append(p.flights, f)
	if p.line.lossy == nil {
		p.base = f.cursor // it cannot be lost, so the next state starts at its end
	}
	if complete = f.complete; p.line.lossy != nil && p.budget != nil && p.farewell == nil {
		complete = p.complete // this state may be lost, and the next choose other entities
	}
	p.mu.Unlock()
	if f.whole {
		p.wholeStates++
	}
	p.line.send(outgoing{msg: msg, state: p.farewell == nil})
	return complete
}

// post queues an event for the next state.
func (p *peer) post(event posted, limit int) {
	if p.pendingBytes += len(event.data); p.pendingBytes > limit {
		p.line.end(fmt.Errorf("%w: more than %d bytes of events wait for the client", ErrLimit, limit))
		return
	}
	p.pending = append(p.pending, event)
}

// sendEvents sends the pending events, to be read after an update's state, but
// keeps those that may name an entity which a budget has left for later.
func (p *peer) sendEvents(update uint64, captured, complete delta.Cursor) {
	var held []posted
	ready := p.pending[:0]
	for _, event := range p.pending {
		if event.after.IsZero() {
			event.after = captured
		}
		if event.hasHandles {
			if lacks(complete, event.after) {
				held = append(held, event)
				continue
			}
			p.named = event.after
		}
		ready, p.pendingBytes = append(ready, event), p.pendingBytes-len(event.data)
	}
	sendEvents(p.line, update, ready, defaultMaxMessage)
	clear(p.pending)
	p.pending = append(p.pending[:0], held...)
}

// lacks reports whether a client that is complete up to one capture may lack an entity of another.
func lacks(complete, capture delta.Cursor) bool { return complete.IsZero() || complete.Before(capture) }

package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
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
	s.meanings.captured = captured
	if s.config.Budget > 0 {
		s.captures = append(s.captures[max(len(s.captures)+1-maxMarks, 0):], capture{s.update, captured})
	}
	// Those that are playing go first, so that their states do not wait for a newcomer's.
	slices.SortStableFunc(s.ready, func(a, b *peer) int { return cmp.Compare(min(b.last.update, 1), min(a.last.update, 1)) })
	defer s.bulk.reset()
	defer s.seeOffOnceKept()
	s.sending = true
	defer func() { s.sending = false }()
	forEachAtOnce(s.ready, func(p *peer) { s.sendState(p, captured, now) })
	return nil
}

// forEachAtOnce shares the peers out among goroutines. If a call panics the others
// are still made, and then the first panic goes on in the caller's goroutine.
func forEachAtOnce(peers []*peer, call func(*peer)) {
	var next atomic.Int64
	var failure atomic.Pointer[any]
	guardedCall := func(p *peer) {
		defer func() {
			if cause := recover(); cause != nil {
				failure.CompareAndSwap(nil, new(cause))
			}
		}()
		call(p)
	}
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(peers)); i = next.Add(1) - 1 {
			guardedCall(peers[i])
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(peers)/clientsPerWorker) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	if cause := failure.Load(); cause != nil {
		panic(*cause)
	}
}

func (s *Server) sendState(p *peer, captured delta.Cursor, now time.Time) {
	base, acked, roundTrip := p.position()
	if base.IsZero() && !s.bulk.admitsWhole(p) {
		return
	}
	if p.farewell != nil && p.budget != nil {
		p.budget.SetBytes(math.MaxInt32)
	}
	out, d, err := s.encode(p, base)
	if errors.Is(err, delta.ErrCursor) {
		if !s.bulk.admitsWhole(p) {
			return
		}
		base = delta.Cursor{}
		out, d, err = s.encode(p, base)
	}
	if err != nil {
		p.line.end(err)
		return
	}
	out.head = state{update: s.update, clock: now.Sub(s.started), roundTrip: roundTrip, recalls: s.recaller.listFor(p, acked)}
	f := flight{update: s.update, cursor: d.Next, sent: now, bytes: d.Size, whole: base.IsZero()}
	if p.budget != nil {
		p.doubts.review(p.budget, sentState{s.update, captured, now}, 2*s.config.Timeout)
		out.head.partial = p.lacksNamed(now, s.config.Timeout)
		out.head.behind = s.update - s.updateOf(p.budget.Complete())
	}
	if f.whole {
		s.bulk.noteWhole(p, f.bytes)
	}
	out.rework = s.bulk.reworkFor(p, &out, f.whole, d.Later)
	p.launch(out, f)
	p.last = sentState{update: s.update, captured: captured, at: now}
	p.sendEvents()
}

// capture is the cursor that an update made.
type capture struct {
	update uint64
	cursor delta.Cursor
}

// updateOf returns the update that made a capture, or zero if that is long ago.
func (s *Server) updateOf(c delta.Cursor) uint64 {
	later := sort.Search(len(s.captures), func(i int) bool { return c.Before(s.captures[i].cursor) })
	if later == 0 {
		return 0
	}
	return s.captures[later-1].update
}

// encode returns a state that lacks its head.
func (s *Server) encode(p *peer, base delta.Cursor) (outgoing, netseam.Delta[delta.Cursor], error) {
	order := netseam.Order[delta.View, delta.Budget, delta.Cursor]{
		View: p.view, Budget: p.budget, From: base.WithFormat(p.format), Shared: p.budget == nil && p.sharesView, Meter: p.meter,
	}
	if p.translator != nil {
		order.Knows = p.translator.Knows
	}
	if !order.Shared {
		order.Buffer = p.line.buffer()
	}
	d, err := store.Open(s.source).Encode(order)
	return outgoing{msg: d.Data, state: true, protocol: p.protocol, final: p.farewell != nil, owned: !order.Shared}, d, err
}

func (p *peer) launch(out outgoing, f flight) {
	p.mu.Lock()
	p.flights = append(p.flights, f)
	if p.line.lossy == nil {
		p.base = f.cursor // it cannot be lost, so the next state starts at its end
	}
	p.mu.Unlock()
	if f.whole {
		p.wholeStates++
	}
	p.line.send(out)
}

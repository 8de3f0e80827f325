package netsync

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/internal/wire"
)

// No state is sent to a client that has yet to acknowledge this many, or this
// many bytes of them. Its next one covers the wait.
const (
	windowStates = 64
	windowBytes  = 256 << 10
)

// peer is a server's record of one client.
type peer struct {
	id    ClientID
	name  string
	line  *line
	inbox *inbox[batch]

	// These belong to the game loop.
	view         *delta.View
	sharesView   bool
	budget       *delta.Budget // nil without one
	joined       uint64        // the last update before it did
	fresh        bool          // the game has yet to have a tick to fill the view in
	resumed      delta.Cursor  // from its hello
	foreign      bool          // that cursor is of another server or epoch
	joinedEpoch  int
	last         sentState
	pending      []pending
	pendingBytes int
	named        delta.Cursor // the capture of the last event sent that can hold a handle
	farewell     error        // if set, the next state is the last
	wholeStates  int
	clogged      time.Time // since when the line has been too full for a state, or zero

	mu          sync.Mutex
	base        delta.Cursor // what the next delta starts from
	complete    delta.Cursor // of the last flight acknowledged
	flights     []flight
	acked       uint64
	ackedBefore uint64 // the one before that; for the reader only
	roundTrip   time.Duration
}

// flight is a state that was sent and is not yet acknowledged.
type flight struct {
	update   uint64
	cursor   delta.Cursor
	complete delta.Cursor // earlier than cursor if a budget left something for later
	sent     time.Time
	bytes    int
	whole    bool
}

func newPeer(l *line, config *ServerConfig) *peer {
	return &peer{line: l, inbox: newInbox[batch](4 * config.MaxMessage)}
}

// read handles a client's messages until one is wrong or there are no more.
func (p *peer) read(c catalog, config *ServerConfig) error {
	allowance := newBucket(config.EventRate)
	for {
		kind, r, err := p.line.receive(config.MaxMessage)
		switch {
		case err != nil:
		case kind == kindAck:
			err = p.readAck(&r)
		case kind == kindEvents:
			var b batch
			if b, err = c.readBatch(&r, true, allowance.available(), config.MaxMessage); err == nil {
				allowance.tokens -= float64(len(b.events))
				// A client that does not say which state it knew may have made them before it applied the last.
				b.update = cmp.Or(b.update, p.ackedBefore)
				err = p.inbox.put(p.line, b, b.size)
			}
		default:
			err = errUnexpected(kind)
		}
		if err != nil {
			return err
		}
	}
}

func (p *peer) readAck(r *wire.Reader) error {
	a, err := readAck(r)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.flights, func(f flight) bool { return f.update == a.update })
	if at < 0 {
		return fmt.Errorf("%w: no state %d awaits acknowledgement", ErrProtocol, a.update)
	}
	sample := max(time.Since(p.flights[at].sent)-a.held, 0)
	if p.acked == 0 {
		p.roundTrip = sample
	}
	p.roundTrip += (sample - p.roundTrip) / 8
	if p.line.lossy != nil {
		p.base, p.complete = p.flights[at].cursor, p.flights[at].complete
	}
	p.ackedBefore = p.acked
	p.acked, p.flights = a.update, slices.Delete(p.flights, 0, at+1)
	return nil
}

// ready reports whether to send a state now, and drops a client that is too far behind.
func (p *peer) ready(now time.Time, timeout time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.flights) > 0 && now.Sub(p.flights[0].sent) > timeout {
		p.line.end(fmt.Errorf("%w: a state was not acknowledged within %v", ErrTimeout, timeout))
	}
	// Acknowledging without reading must neither make the queue grow nor keep the connection.
	if p.line.backlog() < windowBytes {
		p.clogged = time.Time{}
	} else if p.clogged = cmp.Or(p.clogged, now); now.Sub(p.clogged) > timeout {
		p.line.end(fmt.Errorf("%w: what was sent was not read within %v", ErrTimeout, timeout))
	}
	fresh := p.fresh
	p.fresh = false
	switch {
	case p.line.err() != nil:
		return false
	case p.farewell != nil:
		return true
	case fresh:
		return false
	}
	bytes := 0
	for _, f := range p.flights {
		bytes += f.bytes
	}
	return !p.awaitsWhole() && len(p.flights) < windowStates && bytes < windowBytes && p.clogged.IsZero()
}

// awaitsWhole reports whether a whole state may or may not have reached the
// client, so that only another one is sure to apply.
func (p *peer) awaitsWhole() bool {
	return p.line.lossy != nil && slices.ContainsFunc(p.flights, func(f flight) bool { return f.whole })
}

func (p *peer) position() (base delta.Cursor, roundTrip time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.awaitsWhole() {
		return delta.Cursor{}, p.roundTrip
	}
	return p.base, p.roundTrip
}

// bucket limits a rate of events.
type bucket struct {
	rate, tokens float64
	filled       time.Time
}

func newBucket(rate int) *bucket {
	return &bucket{rate: float64(rate), tokens: float64(rate) + maxUnsent, filled: time.Now()}
}

func (b *bucket) available() int {
	now := time.Now()
	b.tokens = min(b.tokens+now.Sub(b.filled).Seconds()*b.rate, b.rate+maxUnsent, 1<<30)
	b.filled = now
	return int(b.tokens)
}

package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/wire"
)

// No state is sent to a client that has yet to acknowledge this many, or this
// many bytes of them. Its next one covers the wait.
const (
	windowStates = 64
	windowBytes  = 256 << 10
)

const (
	// maxPingInterval is well within the time that a client waits to hear from its server.
	maxPingInterval = 2 * time.Second
	// restartInterval bounds how often a client can have the whole state encoded for it.
	restartInterval = 500 * time.Millisecond
)

// peer is a server's record of one client.
type peer struct {
	id   ClientID
	name string
	line *line
	dialect
	overRate atomic.Int64 // events dropped that the game loop has yet to count
	inbox    *inbox[batch]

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
	named        map[entity.ID]naming // by the latest events, under a budget
	pruneNamedAt int
	doubts       doubts
	farewell     error // if set, the next state is the last
	wholeStates  int
	meter        *deltafile.Meter // nil until ClientUsage is called
	unreliable   packer
	listening    bool // it is keeping up with its states
	pinged       time.Time
	restartedAt  time.Time
	clogged      time.Time // since when the line has been too full for a state, or zero

	mu          sync.Mutex
	base        delta.Cursor // what the next delta starts from
	flights     []flight
	acked       uint64
	ackedBefore uint64 // the one before that; for the reader only
	roundTrip   time.Duration
	gap         uint64    // the last update whose state the client could not apply
	restarted   uint64    // the last update that was sent before the server began again for that
	excused     time.Time // when the client last said that it is asleep
}

// flight is a state that was sent and is not yet acknowledged.
type flight struct {
	update uint64
	cursor delta.Cursor
	sent   time.Time
	bytes  int
	whole  bool
}

func newPeer(l *line, config *ServerConfig) *peer {
	return &peer{line: l, named: map[entity.ID]naming{}, inbox: newInbox[batch](4 * config.MaxMessage)}
}

// read handles a client's messages until one is wrong or there are no more.
func (p *peer) read(config *ServerConfig) error {
	// Each kind has its own, so that a flood of the one cannot cost the connection through the other.
	reliable, unreliable := newBucket(config.EventRate, config.Timeout), newBucket(config.EventRate, config.Timeout)
	for {
		kind, r, err := p.line.receive(config.MaxMessage)
		reliable.fill()
		unreliable.fill()
		switch {
		case err != nil:
		case kind == kindAck:
			err = p.readAck(&r)
		case kind == kindEvents:
			err = p.readEvents(&r, kind, reliable, config.MaxMessage)
		case p.protocol == 1:
			err = errUnexpected(kind)
		case kind == kindUnreliable:
			err = p.readEvents(&r, kind, unreliable, config.MaxMessage)
		case kind == kindGap:
			err = p.readGap(&r)
		case kind == kindAsleep:
			err = p.readAsleep(&r)
		default:
			err = errUnexpected(kind)
		}
		if err != nil {
			return err
		}
	}
}

// readEvents reads a batch. Of one that is unreliable and over the rate, it keeps the events within it.
func (p *peer) readEvents(r *wire.Reader, kind uint64, allowance *bucket, maxMessage int) error {
	b, err := readBatch(r, p.events, true, allowance.available(), maxMessage)
	allowance.take(len(b.events))
	switch {
	case errors.Is(err, errRate) && kind == kindUnreliable:
		p.overRate.Add(int64(countEvents(r)))
	case errors.Is(err, errRate):
		p.overRate.Add(int64(len(b.events) + countEvents(r)))
		return err
	case err != nil:
		return err
	}
	if len(b.events) == 0 {
		return nil
	}
	if p.protocol == 1 {
		// The client does not say which state it knew, and may have made them before it applied the last.
		b.update = p.ackedBefore
	}
	return p.inbox.put(p.line, b, b.size)
}

// countEvents skips the rest of a batch.
func countEvents(r *wire.Reader) (n int) {
	for ; r.Len() > 0; n++ {
		readCount(r)
		definiteItem(r)
	}
	return n
}

func (p *peer) readGap(r *wire.Reader) error {
	update := readCount(r)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.gap = max(p.gap, update)
	return finish(r)
}

func (p *peer) readAsleep(r *wire.Reader) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.excused = time.Now()
	return finish(r)
}

func (p *peer) readAck(r *wire.Reader) error {
	a, err := readAck(r)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if a.update <= p.restarted && a.update > p.acked {
		p.acked = a.update
		return nil
	}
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
		p.base = p.flights[at].cursor
	}
	p.ackedBefore = p.acked
	p.acked, p.flights = a.update, slices.Delete(p.flights, 0, at+1)
	return nil
}

// ready reports whether to send a state now, and drops a client that is too far behind.
func (p *peer) ready(now time.Time, timeout time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.gap > p.restarted && p.gap <= p.last.update && now.Sub(p.restartedAt) >= restartInterval {
		p.base, p.flights = delta.Cursor{}, nil
		p.restarted, p.restartedAt = p.last.update, now
	}
	if len(p.flights) > 0 {
		p.awaitAck(now, timeout)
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
	hasRoom := len(p.flights) < windowStates && p.clogged.IsZero()
	isAsleep := len(p.flights) > 0 && p.excused.After(p.flights[0].sent)
	p.listening = hasRoom && !isAsleep
	return hasRoom && bytes < windowBytes && !p.awaitsWhole()
}

// awaitAck asks a client that is slow to acknowledge whether it is asleep, and in the end drops it.
func (p *peer) awaitAck(now time.Time, timeout time.Duration) {
	wait := min(now.Sub(p.flights[0].sent), now.Sub(p.excused))
	switch {
	case wait > timeout:
		p.line.end(fmt.Errorf("%w: a state was not acknowledged within %v", ErrTimeout, timeout))
	case p.protocol > 1 && min(wait, now.Sub(p.pinged)) > min(timeout/4, maxPingInterval):
		p.pinged = now
		p.line.send(outgoing{msg: []byte{kindPing}})
	}
}

// awaitsWhole reports whether a whole state may or may not have reached the
// client, so that only another one is sure to apply.
func (p *peer) awaitsWhole() bool {
	return p.line.lossy != nil && slices.ContainsFunc(p.flights, func(f flight) bool { return f.whole })
}

func (p *peer) position() (base delta.Cursor, acked uint64, roundTrip time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.awaitsWhole() {
		return delta.Cursor{}, p.acked, p.roundTrip
	}
	return p.base, p.acked, p.roundTrip
}

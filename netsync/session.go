package netsync

import (
	"bytes"
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/delta"
)

// clientInbox is how many bytes a client reads ahead of its game loop.
const clientInbox = 4 * windowBytes

// session is one attempt of a client to connect, and the connection that it makes.
type session struct {
	protocol uint64
	schema   []byte      // of its hello
	pinged   atomic.Bool // since the game loop last looked
	inbox    *inbox[arrival]
	cancel   context.CancelCauseFunc
	over     chan struct{} // closed when reason is set
	reason   error

	// These belong to the game loop.
	line       *line // nil before the welcome
	id         ClientID
	maxMessage int
	heard      time.Time
	progress
	recalled  recalled
	unsettled []recall  // those of which a budget may have left the old entity in the group
	states    []arrival // a state can overtake the welcome
	batches   []batch   // and events their state
}

// progress is how far a session has brought its group. An undone transaction takes it back.
type progress struct {
	applied    uint64 // the update of the last state
	partial    bool   // as that state
	settled    uint64 // the last update of which a budget had left out nothing by then
	epochBegan uint64 // the update whose state last replaced an earlier one's epoch
}

// arrival is one message from the server.
type arrival struct {
	kind    uint64
	at      time.Time
	line    *line
	welcome welcome
	state   state
	batch   batch
}

func (c *Client) hello(protocol uint64) hello {
	cursor, schema := c.replica.Cursor(), delta.Schema(c.group)
	if c.schema != nil && !bytes.Equal(c.schema, schema) {
		cursor = delta.Cursor{} // the states so far may have left out the types that were declared since
	}
	if protocol == 1 {
		cursor = cursor.WithFormat(1)
	}
	return hello{
		protocol: protocol, Credentials: c.config.Credentials,
		Schema: schema, Events: c.catalog.encode(), Cursor: must(cursor.MarshalCBOR()),
		Format: newestFormat, Compression: compression, Compact: true,
	}
}

func (c *Client) connect(protocol uint64, now time.Time) *session {
	h := c.hello(protocol)
	greeting := h.encode()
	ctx, cancel := context.WithCancelCause(context.Background())
	s := &session{protocol: protocol, schema: h.Schema, recalled: recalled{}, inbox: newInbox[arrival](clientInbox), cancel: cancel, over: make(chan struct{}), heard: now}
	c.running.Go(func() {
		conn, err := guardDial(ctx, c.dial)
		if err != nil {
			s.end(err)
			return
		}
		if _, ok := conn.(sleepyConn); ok {
			s.inbox.widen(c.config.MaxMessage) // a reader that waited for the game loop would answer no ping
		}
		l := newLine(conn)
		defer context.AfterFunc(ctx, func() { l.end(context.Cause(ctx)) })()
		l.send(outgoing{msg: greeting})
		_ = l.run(func() error { // the reason reaches the game loop without waiting for the hang-up
			err := s.read(l, c.catalog.known(), c.config.MaxMessage)
			l.end(err)
			s.end(l.err())
			return err
		})
	})
	return s
}

func (s *session) read(l *line, known []knownEvent, limit int) error {
	welcomed := false
	for {
		kind, r, err := l.receive(limit)
		a, size := arrival{kind: kind, at: time.Now(), line: l}, r.Len()
		switch {
		case err != nil:
		case kind == kindState:
			a.state, err = readState(&r, s.protocol)
		case kind == kindWelcome && !welcomed:
			a.welcome, err = readWelcome(r.Rest(), s.protocol)
			welcomed = true
		case kind == kindEvents && welcomed:
			a.batch, err = readBatch(&r, known, false, math.MaxInt, limit)
			size = a.batch.size
		case s.protocol == 1:
			err = errUnexpected(kind)
		case kind == kindPackedState:
			if a.state, err = readState(&r, s.protocol); err == nil {
				a.state.delta, err = decompress(a.state.delta, limit)
			}
			a.kind, size = kindState, len(a.state.delta)
		case kind == kindUnreliable:
			a.batch, err = readBatch(&r, known, false, math.MaxInt, limit)
			size, a.batch.unreliable = a.batch.size, true
		case kind == kindPing && r.Len() == 0:
			s.answerPing(l)
			continue
		default:
			err = errUnexpected(kind)
		}
		if err == nil {
			err = s.inbox.put(l, a, size)
		}
		if err != nil {
			return err
		}
	}
}

// answerPing needs neither the game loop nor a timer, which a hidden browser tab does not get.
func (s *session) answerPing(l *line) {
	s.pinged.Store(true)
	if isAsleep(l.conn.Conn) && l.backlog() < windowBytes {
		l.send(outgoing{msg: []byte{kindAsleep}})
	}
}

func (s *session) end(reason error) {
	s.reason = reason
	close(s.over)
}

func (s *session) ended() error {
	select {
	case <-s.over:
		return s.reason
	default:
		return nil
	}
}

func (s *session) sort(a arrival) {
	switch a.kind {
	case kindWelcome:
		s.line, s.id, s.maxMessage = a.line, a.welcome.client, a.welcome.maxMessage
	case kindState:
		s.states = append(s.states, a)
	case kindEvents:
		s.batches = append(s.batches, a.batch)
	case kindUnreliable:
		s.batches = a.batch.appendApart(s.batches)
	}
}

func (s *session) heldBytes() (n int) {
	for _, a := range s.states {
		n += len(a.state.delta) + messageOverhead
	}
	for _, b := range s.batches {
		n += b.size + messageOverhead
	}
	return n
}

func (s *session) addBytes(stats *ClientStats) {
	if s.line != nil {
		stats.BytesSent += s.line.sent.Load()
		stats.BytesReceived += s.line.received.Load()
	}
}

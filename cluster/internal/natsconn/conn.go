// Package natsconn is a netsync.Conn between two inboxes of plain NATS.
//
// NATS keeps a publisher's messages in order, but drops them while a connection is
// down or a subscriber is slow. So frames are numbered, and a missing one ends the
// connection. netsync then connects again and resumes.
package natsconn

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/orrery/orrery/netsync"
)

// A frame is its number in eight bytes, one of these, and a piece of a message.
const (
	frameLast = iota // the piece ends its message
	frameMore
	framePing
	frameClose
)

const (
	headSize     = 9
	pingInterval = 500 * time.Millisecond
	silenceLimit = 3 * time.Second
	// mostUnread is room for the largest whole state that a netsync client takes by default.
	mostUnread = 256 << 20
)

// Conn is one end. It receives from the start, and sends once it is connected.
type Conn struct {
	nats  *nats.Conn
	inbox *nats.Subscription
	ctx   context.Context
	end   context.CancelCauseFunc
	peer  string // for people
	due   uint64 // the number of the next frame to come

	mu    sync.Mutex
	to    string
	sent  uint64
	frame []byte
}

var _ netsync.Conn = (*Conn)(nil)

// New returns an end with a new inbox.
func New(nc *nats.Conn) (*Conn, error) {
	inbox, err := nc.SubscribeSync(nc.NewInbox())
	if err != nil {
		return nil, err
	}
	c := &Conn{nats: nc, inbox: inbox}
	c.ctx, c.end = context.WithCancelCause(context.Background())
	context.AfterFunc(c.ctx, func() { _ = inbox.Unsubscribe() }) // it fails only if the subscription is gone
	return c, inbox.SetPendingLimits(-1, mostUnread)
}

// Inbox returns the subject that the other end sends to.
func (c *Conn) Inbox() string { return c.inbox.Subject }

// Connect gives the other end's inbox and name. Call it once, before Send.
func (c *Conn) Connect(inbox, peer string) {
	c.to, c.peer = inbox, peer
	go c.ping()
}

// ping lets the other end notice a lost last frame, and a death.
func (c *Conn) ping() {
	for {
		select {
		case <-c.ctx.Done():
			_ = c.publish(frameClose, nil) // the silence says the same, later
			return
		case <-time.After(pingInterval):
			if err := c.publish(framePing, nil); err != nil {
				c.end(err)
			}
		}
	}
}

func (c *Conn) publish(kind byte, piece []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.frame = append(binary.BigEndian.AppendUint64(c.frame[:0], c.sent), kind)
	c.frame = append(c.frame, piece...)
	c.sent++
	return c.nats.Publish(c.to, c.frame)
}

// Send sends a message in pieces that NATS takes.
func (c *Conn) Send(msg []byte) error {
	room := int(c.nats.MaxPayload()) - headSize
	for c.ctx.Err() == nil {
		if len(msg) <= room {
			return c.publish(frameLast, msg)
		}
		if err := c.publish(frameMore, msg[:room]); err != nil {
			return err
		}
		msg = msg[room:]
	}
	return context.Cause(c.ctx)
}

// Receive waits for the next message.
func (c *Conn) Receive(limit int) ([]byte, error) {
	var msg []byte
	for {
		kind, piece, err := c.nextFrame()
		switch {
		case err != nil:
			return nil, err
		case kind == frameClose:
			return nil, io.EOF
		case len(msg)+len(piece) > limit:
			return nil, fmt.Errorf("%w: a message of more than %d bytes", netsync.ErrLimit, limit)
		case kind == frameLast && msg == nil:
			return piece, nil
		}
		msg = append(msg, piece...)
		if kind == frameLast {
			return msg, nil
		}
	}
}

func (c *Conn) nextFrame() (kind byte, piece []byte, err error) {
	ctx, cancel := context.WithTimeoutCause(c.ctx, silenceLimit, errSilent)
	defer cancel()
	frame, err := c.inbox.NextMsgWithContext(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return 0, nil, context.Cause(ctx)
	case err != nil:
		return 0, nil, err
	case len(frame.Data) < headSize || binary.BigEndian.Uint64(frame.Data) != c.due:
		return 0, nil, errors.New("NATS has dropped a message")
	}
	c.due++
	return frame.Data[headSize-1], frame.Data[headSize:], nil
}

var errSilent = fmt.Errorf("nothing has come for %v", silenceLimit)

// Close ends the connection.
func (c *Conn) Close() error {
	c.Abort(net.ErrClosed)
	return nil
}

// Abort is Close with the error that Send and Receive then return.
func (c *Conn) Abort(reason error) { c.end(reason) }

// RemoteAddr returns the name of the other end.
func (c *Conn) RemoteAddr() string { return c.peer }

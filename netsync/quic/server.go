package quic

import (
	"errors"
	"sync"

	quicgo "github.com/quic-go/quic-go"
)

// liveStates is how many states may be retransmitted at a time. With only the
// newest, a state of many packets would seldom get all of them through a lossy link.
const liveStates = 4

// serverConn is the server's end, a netsync.LossyConn and a netsync.DatagramConn.
type serverConn struct {
	session *quicgo.Conn
	// ordered waits for the client's stream on first use, so that the wait falls
	// within the server's limits on connections and handshake time.
	ordered func() (*ordered, error)
	recent  [liveStates]*quicgo.SendStream
	next    int
	greeted bool // the first message has been received
	*merger
	stop sync.Once
}

func newServerConn(session *quicgo.Conn) *serverConn {
	return &serverConn{session: session, merger: newMerger(), ordered: sync.OnceValues(func() (*ordered, error) {
		stream, err := session.AcceptStream(session.Context())
		if err != nil {
			return nil, err
		}
		return newOrdered(stream), nil
	})}
}

func (c *serverConn) Send(msg []byte) error {
	o, err := c.ordered()
	if err != nil {
		return err
	}
	return o.send(msg)
}

func (c *serverConn) SendLatest(msg []byte) error {
	stream, err := c.session.OpenUniStreamSync(c.session.Context())
	if err != nil {
		return err
	}
	stream.SetPriority(1, false) // older states first
	if _, err := stream.Write(msg); err != nil {
		return err
	}
	if oldest := c.recent[c.next]; oldest != nil {
		oldest.CancelWrite(0)
	}
	c.recent[c.next], c.next = stream, (c.next+1)%len(c.recent)
	return stream.Close()
}

func (c *serverConn) SendDatagram(msg []byte) error { return c.session.SendDatagram(msg) }

// Receive reads ahead from its second call on, under that call's limit: the hello has one of its own.
func (c *serverConn) Receive(limit int) ([]byte, error) {
	o, err := c.ordered()
	if err != nil {
		return nil, err
	}
	if !c.greeted {
		c.greeted = true
		return o.receive(limit)
	}
	return c.receive(limit, func() { c.readOrdered(o, limit) }, func() { c.readDatagrams(c.session) })
}

func (c *serverConn) Close() (err error) {
	c.stop.Do(func() { err = c.close(func() error { return c.session.CloseWithError(0, "") }) })
	return err
}

func (c *serverConn) CloseWithReason(reason int, detail string) error {
	return errors.Join(closeWithReason(c.session, reason, detail), c.Close())
}

func (c *serverConn) RemoteAddr() string { return c.session.RemoteAddr().String() }

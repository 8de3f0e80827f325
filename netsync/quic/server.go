package quic

import (
	"sync"

	quicgo "github.com/quic-go/quic-go"
)

// liveStates is how many states may be retransmitted at a time. With only the
// newest, a state of many packets would seldom get all of them through a lossy link.
const liveStates = 4

// serverConn is the server's end, a netsync.LossyConn.
type serverConn struct {
	session *quicgo.Conn
	// ordered waits for the client's stream on first use, so that the wait falls
	// within the server's limits on connections and handshake time.
	ordered func() (*ordered, error)
	recent  [liveStates]*quicgo.SendStream
	next    int
}

func newServerConn(session *quicgo.Conn) *serverConn {
	return &serverConn{session: session, ordered: sync.OnceValues(func() (*ordered, error) {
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

func (c *serverConn) Receive(limit int) ([]byte, error) {
	o, err := c.ordered()
	if err != nil {
		return nil, err
	}
	return o.receive(limit)
}

func (c *serverConn) Close() error       { return c.session.CloseWithError(0, "") }
func (c *serverConn) RemoteAddr() string { return c.session.RemoteAddr().String() }

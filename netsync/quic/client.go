package quic

import (
	"context"
	"errors"
	"io"
	"sync"

	quicgo "github.com/quic-go/quic-go"
)

// clientConn is the client's end. It merges the ordered stream with those of states, and with datagrams.
type clientConn struct {
	transport *quicgo.Transport
	session   *quicgo.Conn
	ordered   *ordered
	*merger
	stop sync.Once
}

func (c *clientConn) Send(msg []byte) error { return c.ordered.send(msg) }
func (c *clientConn) RemoteAddr() string    { return c.session.RemoteAddr().String() }

// Receive reads ahead under the limit of its first call, which a client never raises.
func (c *clientConn) Receive(limit int) ([]byte, error) {
	return c.receive(limit,
		func() { c.readOrdered(c.ordered, limit) },
		func() { c.acceptStates(limit) },
		func() { c.readDatagrams(c.session) })
}

func (c *clientConn) SendDatagram(msg []byte) error { return c.session.SendDatagram(msg) }

func (c *clientConn) acceptStates(limit int) {
	for {
		stream, err := c.session.AcceptUniStream(context.Background())
		if err != nil {
			return // readOrdered reports it
		}
		c.readers.Go(func() {
			defer stream.ReleaseStreamCredit()
			// An error means that the state was superseded or the connection is gone.
			if msg, err := io.ReadAll(io.LimitReader(stream, int64(limit)+1)); err == nil {
				c.deliver(msg, nil)
			}
		})
	}
}

func (c *clientConn) CloseWithReason(reason int, detail string) error {
	return errors.Join(closeWithReason(c.session, reason, detail), c.Close())
}

func (c *clientConn) Close() (err error) {
	c.stop.Do(func() {
		err = c.close(func() error {
			return errors.Join(c.session.CloseWithError(0, ""), c.transport.Close(), c.transport.Conn.Close())
		})
	})
	return err
}

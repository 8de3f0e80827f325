package netsync

import (
	"context"
	"errors"
	"io"
	"math"
	"net"
	"sync"
	"time"
)

// WrapSocket returns a UDP socket whose packets, both those sent and those received,
// have the link's delay, jitter and loss. Give it to quic.ListenOn to test a real
// server and its clients on a bad network. Closing it closes socket.
func (k *Link) WrapSocket(socket net.PacketConn) net.PacketConn {
	s := &impairedSocket{PacketConn: socket, in: k.newLane(true), out: k.newLane(true)}
	s.pumps.Go(s.pumpIn)
	s.pumps.Go(s.pumpOut)
	return s
}

// impairedSocket embeds only the plain interface: a QUIC library would read and write
// through the further methods of a *net.UDPConn, and lose nothing.
type impairedSocket struct {
	net.PacketConn
	in, out *lane
	pumps   sync.WaitGroup

	mu       sync.Mutex
	deadline time.Time // for reading
}

func (s *impairedSocket) pumpIn() {
	defer s.in.finish()
	buf := make([]byte, math.MaxUint16)
	for {
		n, from, err := s.PacketConn.ReadFrom(buf)
		if err != nil || s.in.sendPacket(buf[:n], from) != nil {
			return
		}
	}
}

func (s *impairedSocket) pumpOut() {
	for {
		p, err := s.out.await(nil)
		if err != nil {
			return
		}
		_, _ = s.PacketConn.WriteTo(p.msg, p.addr) // one more lost packet
	}
}

func (s *impairedSocket) WriteTo(packet []byte, to net.Addr) (int, error) {
	if err := s.out.sendPacket(packet, to); err != nil {
		return 0, err
	}
	return len(packet), nil
}

func (s *impairedSocket) ReadFrom(buf []byte) (int, net.Addr, error) {
	p, err := s.in.await(s.readDeadline)
	return copy(buf, p.msg), p.addr, err
}

func (s *impairedSocket) readDeadline() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.deadline
}

func (s *impairedSocket) SetReadDeadline(t time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deadline = t
	signal(s.in.wake)
	return nil
}

// Writing never waits, so it needs no deadline.
func (s *impairedSocket) SetDeadline(t time.Time) error    { return s.SetReadDeadline(t) }
func (s *impairedSocket) SetWriteDeadline(time.Time) error { return nil }

// SetReadBuffer and SetWriteBuffer are what a QUIC library sizes a socket with.
func (s *impairedSocket) SetReadBuffer(bytes int) error {
	if socket, ok := s.PacketConn.(*net.UDPConn); ok {
		return socket.SetReadBuffer(bytes)
	}
	return nil
}

func (s *impairedSocket) SetWriteBuffer(bytes int) error {
	if socket, ok := s.PacketConn.(*net.UDPConn); ok {
		return socket.SetWriteBuffer(bytes)
	}
	return nil
}

func (s *impairedSocket) Close() error {
	s.in.close()
	s.out.close()
	err := s.PacketConn.Close()
	s.pumps.Wait()
	return err
}

// WrapDialer returns a dialer whose connections have the link's delay and jitter on
// top of their own, whatever their transport. A lost unreliable event is gone, and
// any other lost message comes a round trip later and holds up those after it.
func (k *Link) WrapDialer(dial Dialer) Dialer {
	return func(ctx context.Context) (Conn, error) {
		inner, err := dial(ctx)
		if err != nil {
			return nil, err
		}
		near, far := k.pipe()
		c := &impairedConn{linkEnd: near, far: far, inner: inner}
		go c.pumpOut()
		return c, nil
	}
}

// impairedConn is one end of a pipe, whose other end is joined to a real connection.
type impairedConn struct {
	*linkEnd
	far     *linkEnd
	inner   Conn
	reading sync.Once
	failure error // of inner; set before the pipe is finished
}

func (c *impairedConn) RemoteAddr() string { return c.inner.RemoteAddr() }
func (c *impairedConn) Asleep() bool       { return isAsleep(c.inner) }

// Receive reads ahead under the limit of its first call, which a client never raises.
func (c *impairedConn) Receive(limit int) ([]byte, error) {
	c.reading.Do(func() { go c.pumpIn(limit) })
	msg, err := c.linkEnd.Receive(limit)
	if errors.Is(err, io.EOF) {
		err = c.failure
	}
	return msg, err
}

func (c *impairedConn) pumpIn(limit int) {
	defer c.far.out.finish()
	for c.failure == nil {
		var msg []byte
		if msg, c.failure = (guarded{c.inner}).Receive(limit); c.failure == nil {
			c.failure = forward(msg, c.far)
		}
	}
}

func (c *impairedConn) pumpOut() {
	defer guarded{c.inner}.Close()
	defer c.far.in.close()
	for {
		msg, err := c.far.Receive(math.MaxInt)
		if err != nil || forward(msg, c.inner) != nil {
			return
		}
	}
}

// forward passes a message on, as a datagram if it was meant for one.
func forward(msg []byte, to Conn) error {
	if conn, ok := to.(DatagramConn); ok && len(msg) > 0 && msg[0] == kindUnreliable && guardSend(conn.SendDatagram, msg) == nil {
		return nil
	}
	return guardSend(to.Send, msg)
}

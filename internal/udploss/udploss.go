// Package udploss makes a UDP socket lose packets, for tests and examples.
package udploss

import (
	"math/rand/v2"
	"net"
	"sync"
)

// Conn drops a share of the packets that it sends, and of those that it receives.
type Conn struct {
	// Only the plain interface is embedded: a QUIC library would read and write
	// through the further methods of a *net.UDPConn, and lose nothing.
	net.PacketConn
	socket *net.UDPConn
	loss   float64

	mu               sync.Mutex
	chance           *rand.Rand
	packets, dropped int
}

// Listen opens a socket on a free loopback port.
func Listen(loss float64, seed uint64) (*Conn, error) {
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	return &Conn{PacketConn: socket, socket: socket, loss: loss, chance: rand.New(rand.NewPCG(seed, 0))}, nil
}

func (c *Conn) drop() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.packets++
	if c.chance.Float64() >= c.loss {
		return false
	}
	c.dropped++
	return true
}

// Counts returns how many packets there were in both directions, and how many of them were dropped.
func (c *Conn) Counts() (packets, dropped int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.packets, c.dropped
}

// ReadFrom returns the next packet that is not dropped.
func (c *Conn) ReadFrom(p []byte) (int, net.Addr, error) {
	for {
		n, addr, err := c.socket.ReadFrom(p)
		if err != nil || !c.drop() {
			return n, addr, err
		}
	}
}

// WriteTo sends a packet or pretends to.
func (c *Conn) WriteTo(p []byte, addr net.Addr) (int, error) {
	if c.drop() {
		return len(p), nil
	}
	return c.socket.WriteTo(p, addr)
}

// SetReadBuffer sizes the socket's receive buffer.
func (c *Conn) SetReadBuffer(bytes int) error { return c.socket.SetReadBuffer(bytes) }

// SetWriteBuffer sizes the socket's send buffer.
func (c *Conn) SetWriteBuffer(bytes int) error { return c.socket.SetWriteBuffer(bytes) }

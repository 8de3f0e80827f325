package quic_test

import (
	"context"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/internal/transporttest"
	"github.com/orrery/orrery/netsync/quic"
)

// cable joins two sockets in memory, so that QUIC runs in a synctest bubble's time.
type cable struct {
	bitsPerSecond time.Duration
	cut           atomic.Bool
}

type plug struct {
	net.PacketConn // for the methods that QUIC does not call
	cable          *cable
	addr           net.Addr
	other          *plug
	in             chan []byte
	stopped        chan struct{}
	stop           func()

	mu   sync.Mutex
	free time.Time // when the cable has carried all that was sent
}

func (c *cable) plugs() (a, b *plug) {
	plugAt := func(port int) *plug {
		p := &plug{cable: c, addr: &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}, in: make(chan []byte, 1000), stopped: make(chan struct{})}
		p.stop = sync.OnceFunc(func() { close(p.stopped) })
		return p
	}
	a, b = plugAt(1), plugAt(2)
	a.other, b.other = b, a
	return a, b
}

func (p *plug) WriteTo(packet []byte, _ net.Addr) (int, error) {
	const mostQueued = 100 * time.Millisecond
	p.mu.Lock()
	defer p.mu.Unlock()
	if queued := max(time.Until(p.free), 0); queued < mostQueued && !p.cable.cut.Load() {
		wait, copied := queued+time.Duration(len(packet))*8*time.Second/p.cable.bitsPerSecond, slices.Clone(packet)
		p.free = time.Now().Add(wait)
		time.AfterFunc(wait+10*time.Millisecond, func() { p.other.in <- copied })
	}
	return len(packet), nil
}

func (p *plug) ReadFrom(buf []byte) (int, net.Addr, error) {
	select {
	case packet := <-p.in:
		return copy(buf, packet), p.other.addr, nil
	case <-p.stopped:
		return 0, nil, os.ErrDeadlineExceeded
	}
}

func (p *plug) SetReadDeadline(time.Time) error { p.stop(); return nil } // QUIC sets one only to stop reading
func (p *plug) Close() error                    { p.stop(); return nil }
func (p *plug) LocalAddr() net.Addr             { return p.addr }
func (p *plug) SetReadBuffer(int) error         { return nil }
func (p *plug) SetWriteBuffer(int) error        { return nil }

type match struct {
	world, g *group.Group
	server   *netsync.Server
	client   *netsync.Client
}

func playOver(t *testing.T, c *cable, config netsync.ServerConfig, test func(*testing.T, *match)) {
	synctest.Test(t, func(t *testing.T) {
		m := &match{world: transporttest.NewGroup(), g: transporttest.NewGroup()}
		m.server = netsync.NewServer(m.world, config)
		serverTLS, clientTLS, err := quic.SelfSigned("game.test")
		require.NoError(t, err)
		clientTLS.ServerName = "game.test"
		near, far := c.plugs()
		listener, err := quic.ListenOn(m.server, far, serverTLS)
		require.NoError(t, err)
		m.client = netsync.NewClient(m.g, func(ctx context.Context) (netsync.Conn, error) {
			return quic.DialOn(ctx, near, far.addr, quic.WithProtocol(clientTLS))
		}, netsync.ClientConfig{Timeout: config.Timeout})
		defer func() {
			assert.NoError(t, m.client.Close())
			assert.NoError(t, m.server.Close())
			assert.NoError(t, listener.Close())
			time.Sleep(time.Minute) // for the packets on the cable
		}()
		test(t, m)
	})
}

// play runs both ends for a while, or until the client has lost its connection.
func (m *match) play(t *testing.T, d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end) && m.client.Err() == nil; time.Sleep(50 * time.Millisecond) {
		require.NoError(t, m.server.Update())
		m.world.Step()
		_ = m.client.Update() // Err has it
	}
}

func TestAKickedClientLearnsWhyBehindAStateTooLargeForItsLink(t *testing.T) {
	for bitsPerSecond, lastStateArrives := range map[time.Duration]bool{4e6: true, 4e5: false} {
		playOver(t, &cable{bitsPerSecond: bitsPerSecond}, netsync.ServerConfig{Budget: 1200}, func(t *testing.T, m *match) {
			for range 50_000 {
				m.world.Spawn(transporttest.Score{Points: rand.Uint64(), Rank: rand.Uint64()})
			}
			m.play(t, time.Second)
			require.True(t, m.server.Kick(m.client.ID(), "idle"))
			m.play(t, time.Minute)
			assert.EqualError(t, m.client.Update(), "netsync: kicked: idle")
			assert.Equal(t, lastStateArrives, delta.Compare(m.world, m.g) == nil)
		})
	}
}

func TestOurTimeoutsDecideHowLongAnOutageMayLast(t *testing.T) {
	c := &cable{bitsPerSecond: 1e8}
	playOver(t, c, netsync.ServerConfig{Timeout: 2 * time.Minute, HandshakeTimeout: 2 * time.Minute}, func(t *testing.T, m *match) {
		for _, outage := range []time.Duration{20 * time.Second, 50 * time.Second} { // in the handshake, and after it
			c.cut.Store(true)
			m.play(t, outage)
			c.cut.Store(false)
			e := m.world.Spawn(transporttest.Score{})
			m.play(t, time.Minute)
			require.NoError(t, m.client.Err())
			require.True(t, m.g.Alive(e))
		}
		c.cut.Store(true)
		start := time.Now()
		m.play(t, time.Hour)
		assert.ErrorIs(t, m.client.Err(), netsync.ErrTimeout)
		assert.InDelta(t, 120, time.Since(start).Seconds(), 1)
	})
}

func TestEachAddressOfANameIsTriedWhicheverFamilyTheServerIsOn(t *testing.T) {
	for _, addrs := range [][2]string{{"127.0.0.1:0", "127.0.0.1:0"}, {"127.0.0.1:0", "[::1]:0"}, {"[::1]:0", "127.0.0.1:0"}} {
		t.Run(addrs[0]+" and then "+addrs[1], func(t *testing.T) {
			g := transporttest.NewGame(t, netsync.ServerConfig{})
			silent, socket := loopback(t, addrs[0]), loopback(t, addrs[1])
			serverTLS, clientTLS, err := quic.SelfSigned("game.test")
			require.NoError(t, err)
			clientTLS.ServerName = "game.test"
			listener, err := quic.ListenOn(g.Server, socket, serverTLS)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, listener.Close()) })
			c := g.Add(func(ctx context.Context) (netsync.Conn, error) {
				return quic.DialFirst(ctx, []*net.UDPAddr{silent.LocalAddr().(*net.UDPAddr), listener.Addr().(*net.UDPAddr)}, quic.WithProtocol(clientTLS))
			}, "")
			g.Until(func() bool { return c.ID() != 0 })
			_, _, err = silent.ReadFrom(make([]byte, 2000))
			assert.NoError(t, err, "the first address was not tried")
		})
	}
}

// loopback returns a socket for the length of the test, which it skips on a machine without IPv6.
func loopback(t *testing.T, addr string) net.PacketConn {
	socket, err := net.ListenPacket("udp", addr)
	if err != nil && addr[0] == '[' {
		t.Skip(err)
	}
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() }) // a listener may have closed it
	return socket
}

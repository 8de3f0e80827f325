package quic

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"sync"

	quicgo "github.com/quic-go/quic-go"

	"github.com/orrery/orrery/netsync"
)

// Dialer returns a dialer for a host and UDP port. The server's certificate is
// verified, against the system's roots if config is nil.
func Dialer(addr string, config *tls.Config) netsync.Dialer {
	return func(ctx context.Context) (netsync.Conn, error) {
		host, remote, err := resolve(ctx, addr)
		if err != nil {
			return nil, err
		}
		config := withProtocol(config)
		if config.ServerName == "" {
			config.ServerName = host
		}
		return dial(ctx, remote, config)
	}
}

// resolve looks addr up, preferring IPv4. The library's own dialing would ignore
// ctx here, and leak a socket when the look-up fails.
func resolve(ctx context.Context, addr string) (host string, remote *net.UDPAddr, err error) {
	host, service, err := net.SplitHostPort(addr)
	if err != nil {
		return "", nil, err
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "udp", service)
	if err != nil {
		return "", nil, err
	}
	ips, err := net.DefaultResolver.LookupIPAddr(ctx, host)
	if err != nil {
		return "", nil, err
	}
	ip := ips[max(slices.IndexFunc(ips, func(ip net.IPAddr) bool { return ip.IP.To4() != nil }), 0)]
	return host, &net.UDPAddr{IP: ip.IP, Zone: ip.Zone, Port: port}, nil
}

func dial(ctx context.Context, remote *net.UDPAddr, config *tls.Config) (netsync.Conn, error) {
	local := &net.UDPAddr{}
	if remote.IP.IsLoopback() {
		local.IP = remote.IP
	}
	socket, err := net.ListenUDP("udp", local)
	if err != nil {
		return nil, err
	}
	c := &clientConn{transport: &quicgo.Transport{Conn: socket}, merger: newMerger()}
	c.session, err = c.transport.Dial(ctx, remote, config, &quicgo.Config{
		MaxIncomingStreams:         -1,
		RequireStreamCreditRelease: true, // bounds the states that wait for Receive
		EnableDatagrams:            true,
		KeepAlivePeriod:            keepAlive,
	})
	if err != nil {
		return nil, errors.Join(err, c.transport.Close(), socket.Close())
	}
	stream, err := c.session.OpenStreamSync(ctx)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.ordered = newOrdered(stream)
	return c, nil
}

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

func (c *clientConn) Close() (err error) {
	c.stop.Do(func() {
		err = c.close(func() error {
			return errors.Join(c.session.CloseWithError(0, ""), c.transport.Close(), c.transport.Conn.Close())
		})
	})
	return err
}

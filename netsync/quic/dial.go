package quic

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	quicgo "github.com/quic-go/quic-go"

	"github.com/orrery/orrery/netsync"
)

// headStart is how long an address has before the next is tried beside it, as in package net.
// UDP does not say when nobody listens.
const headStart = 300 * time.Millisecond

// Dialer returns a dialer for a host and UDP port. Each address of the host is
// tried, in the resolver's order. The server's certificate is verified, against the
// system's roots if config is nil.
func Dialer(addr string, config *tls.Config) netsync.Dialer {
	return func(ctx context.Context) (netsync.Conn, error) {
		host, remotes, err := resolve(ctx, addr)
		if err != nil {
			return nil, err
		}
		config := withProtocol(config)
		if config.ServerName == "" {
			config.ServerName = host
		}
		return dialFirst(ctx, remotes, config)
	}
}

// resolve looks addr up. The library's own dialing would ignore ctx here, take only
// one address, and leak a socket when the look-up fails.
func resolve(ctx context.Context, addr string) (host string, remotes []*net.UDPAddr, err error) {
	host, service, err := net.SplitHostPort(addr)
	if err != nil {
		return "", nil, err
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "udp", service)
	if err != nil {
		return "", nil, err
	}
	ips, err := net.DefaultResolver.LookupIPAddr(ctx, host)
	for _, ip := range ips {
		remotes = append(remotes, &net.UDPAddr{IP: ip.IP, Zone: ip.Zone, Port: port})
	}
	return host, remotes, err
}

// dialFirst returns the first connection that is made, once the other attempts have ended.
func dialFirst(ctx context.Context, remotes []*net.UDPAddr, config *tls.Config) (first netsync.Conn, err error) {
	type attempt struct {
		conn netsync.Conn
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts := make(chan attempt)
	for running := 0; running > 0 || len(remotes) > 0 && ctx.Err() == nil; {
		var next <-chan time.Time
		if len(remotes) > 0 && ctx.Err() == nil {
			go func(remote *net.UDPAddr) {
				conn, err := dial(ctx, remote, config)
				attempts <- attempt{conn, err}
			}(remotes[0])
			running, remotes, next = running+1, remotes[1:], time.After(headStart)
		}
		select {
		case <-next:
		case a := <-attempts:
			running--
			switch {
			case a.err != nil:
				err = errors.Join(err, a.err)
			case first == nil:
				first = a.conn
				cancel()
			default:
				_ = a.conn.Close() // it came second
			}
		}
	}
	if first != nil {
		return first, nil
	}
	return nil, cmp.Or(err, ctx.Err())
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
	return dialOn(ctx, socket, remote, config)
}

// dialOn takes the socket over, and in the end closes it.
func dialOn(ctx context.Context, socket net.PacketConn, remote net.Addr, config *tls.Config) (_ netsync.Conn, err error) {
	c := &clientConn{transport: &quicgo.Transport{Conn: socket}, merger: newMerger()}
	c.session, err = c.transport.Dial(ctx, remote, config, &quicgo.Config{
		MaxIncomingStreams:         -1,
		RequireStreamCreditRelease: true, // bounds the states that wait for Receive
		EnableDatagrams:            true,
		HandshakeIdleTimeout:       never,
		MaxIdleTimeout:             never,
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

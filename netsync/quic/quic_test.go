package quic_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/internal/transporttest"
	"github.com/orrery/orrery/netsync/quic"
)

func listen(t *testing.T, s *netsync.Server, host string) (*quic.Listener, *tls.Config) {
	serverTLS, clientTLS, err := quic.SelfSigned(host)
	require.NoError(t, err)
	listener, err := quic.Listen(s, "127.0.0.1:0", serverTLS)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	return listener, clientTLS
}

func TestQUIC(t *testing.T) {
	transporttest.Run(t, func(t *testing.T, s *netsync.Server) netsync.Dialer {
		listener, clientTLS := listen(t, s, "127.0.0.1")
		return quic.Dialer(listener.Addr().String(), clientTLS)
	})
}

func TestClientsConvergeWhileAFifthOfThePacketsAreLost(t *testing.T) {
	link := &netsync.Link{Seed: 1, Loss: 0.2}
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	transporttest.Converge(t, func(t *testing.T, s *netsync.Server) netsync.Dialer {
		serverTLS, clientTLS, err := quic.SelfSigned("127.0.0.1")
		require.NoError(t, err)
		listener, err := quic.ListenOn(s, link.WrapSocket(socket), serverTLS)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, listener.Close()) })
		return quic.Dialer(listener.Addr().String(), clientTLS)
	}, 1000)
	packets, dropped := link.Packets()
	assert.InDelta(t, 0.2, float64(dropped)/float64(packets), 0.1)
}

func TestCertificatesAreVerified(t *testing.T) {
	g := transporttest.NewGame(t, netsync.ServerConfig{})
	listener, clientTLS := listen(t, g.Server, "other.test")
	addr := listener.Addr().String()
	unknown, misnamed := g.Add(quic.Dialer(addr, nil), ""), g.Add(quic.Dialer(addr, clientTLS), "")
	g.Until(func() bool { return unknown.Err() != nil && misnamed.Err() != nil })
	assert.ErrorAs(t, unknown.Err(), new(*tls.CertificateVerificationError))
	assert.ErrorAs(t, misnamed.Err(), new(x509.HostnameError))
}

func TestListeningWithoutACertificateIsAnError(t *testing.T) {
	g := transporttest.NewGame(t, netsync.ServerConfig{})
	_, err := quic.Listen(g.Server, "127.0.0.1:0", &tls.Config{})
	assert.ErrorContains(t, err, "SelfSigned")
}

func TestUnreliableEventsAreDatagramsBothWays(t *testing.T) {
	protocol := []netsync.Event{
		netsync.FromClient[transporttest.Ask]("ask").Unreliable(), netsync.FromServer[transporttest.Score]("score").Unreliable(),
	}
	world, g := transporttest.NewGroup(), transporttest.NewGroup()
	server := netsync.NewServer(world, netsync.ServerConfig{Events: protocol, Timeout: time.Minute})
	defer server.Close()
	serverTLS, clientTLS, err := quic.SelfSigned("127.0.0.1")
	require.NoError(t, err)
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	link := &netsync.Link{Seed: 1, Delay: time.Millisecond}
	listener, err := quic.ListenOn(server, link.WrapSocket(socket), serverTLS)
	require.NoError(t, err)
	defer listener.Close()
	client := netsync.NewClient(g, quic.Dialer(listener.Addr().String(), clientTLS), netsync.ClientConfig{Events: protocol, Timeout: time.Minute})
	defer client.Close()
	defer link.Set(0, 0, 0)

	asks, scores := events.NewReader[netsync.From[transporttest.Ask]](world), events.NewReader[transporttest.Score](g)
	var up, down []uint64
	for n, deadline := uint64(0), time.Now().Add(time.Minute); len(up) < 100 || len(down) < 100; n++ {
		require.True(t, time.Now().Before(deadline), "%d and %d arrived", len(up), len(down))
		if client.ID() != 0 {
			link.Set(time.Millisecond, 0, 0.2)
			events.Send(g, transporttest.Ask{N: n})
			netsync.Broadcast(world, transporttest.Score{Points: n})
		}
		require.NoError(t, errors.Join(client.Update(), server.Update()))
		for _, ask := range asks.Consume() {
			up = append(up, ask.Event.N)
		}
		for _, score := range scores.Consume() {
			down = append(down, score.Points)
		}
		time.Sleep(3 * time.Millisecond)
	}
	assert.Greater(t, slices.Max(up)-slices.Min(up), uint64(len(up)), "none was lost, so they came on a stream")
	assert.Greater(t, slices.Max(down)-slices.Min(down), uint64(len(down)), "none was lost, so they came on a stream")
}

func TestAConfigurationThatIsChosenForEachClientConnects(t *testing.T) {
	g := transporttest.NewGame(t, netsync.ServerConfig{})
	serverTLS, clientTLS, err := quic.SelfSigned("127.0.0.1")
	require.NoError(t, err)
	choose := func(*tls.ClientHelloInfo) (*tls.Config, error) { return serverTLS, nil }
	listener, err := quic.Listen(g.Server, "127.0.0.1:0", &tls.Config{GetConfigForClient: choose})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	c := g.Add(quic.Dialer(listener.Addr().String(), clientTLS), "")
	g.Until(func() bool { return c.ID() != 0 || c.Err() != nil })
	assert.NoError(t, c.Err())
	assert.Empty(t, serverTLS.NextProtos)
}

func TestASelfSignedCertificateHasAnIssuerAndASerialNumber(t *testing.T) {
	serverTLS, _, err := quic.SelfSigned("localhost")
	require.NoError(t, err)
	leaf := serverTLS.Certificates[0].Leaf
	assert.NotEmpty(t, leaf.Issuer.Names)
	assert.Positive(t, leaf.SerialNumber.Sign())
}

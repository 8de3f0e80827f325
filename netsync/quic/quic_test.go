package quic_test

import (
	"crypto/tls"
	"crypto/x509"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/udploss"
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
	socket, err := udploss.Listen(0.2, 1)
	require.NoError(t, err)
	transporttest.Converge(t, func(t *testing.T, s *netsync.Server) netsync.Dialer {
		serverTLS, clientTLS, err := quic.SelfSigned("127.0.0.1")
		require.NoError(t, err)
		listener, err := quic.ListenOn(s, socket, serverTLS)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, listener.Close()) })
		return quic.Dialer(listener.Addr().String(), clientTLS)
	}, 1000)
	packets, dropped := socket.Counts()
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

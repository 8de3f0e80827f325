package quic

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	quicgo "github.com/quic-go/quic-go"

	"github.com/orrery/orrery/netsync"
)

// unverifiedPerSecond is how many connection attempts a second are taken on
// trust. Later ones must first show that they own their address.
const unverifiedPerSecond = 64

// Listener accepts clients for a server until it is closed.
type Listener struct {
	transport *quicgo.Transport
	listener  *quicgo.Listener
	stop      context.CancelFunc
	serving   sync.WaitGroup

	mu       sync.Mutex
	second   time.Time
	attempts int // since second
}

// Listen accepts clients for s on a UDP address such as "127.0.0.1:4433", in
// the background. The TLS configuration must have a certificate.
func Listen(s *netsync.Server, addr string, config *tls.Config) (*Listener, error) {
	socket, err := net.ListenPacket("udp", addr)
	if err != nil {
		return nil, err
	}
	return ListenOn(s, socket, config)
}

// ListenOn is [Listen] on a socket, which it takes over and in the end closes.
func ListenOn(s *netsync.Server, socket net.PacketConn, config *tls.Config) (*Listener, error) {
	if config == nil || len(config.Certificates) == 0 && config.GetCertificate == nil && config.GetConfigForClient == nil {
		return nil, errors.Join(errors.New("quic: the TLS configuration has no certificate; load one, or see SelfSigned"), socket.Close())
	}
	l := &Listener{}
	l.transport = &quicgo.Transport{Conn: socket, VerifySourceAddress: l.isBusy}
	var err error
	l.listener, err = l.transport.Listen(withProtocol(config), &quicgo.Config{
		MaxIncomingStreams:         1,
		MaxIncomingUniStreams:      -1,
		MaxStreamReceiveWindow:     512 << 10,
		MaxConnectionReceiveWindow: 512 << 10,
		EnableDatagrams:            true,
		HandshakeIdleTimeout:       s.Config().HandshakeTimeout,
		MaxIdleTimeout:             never,
		KeepAlivePeriod:            keepAlive,
	})
	if err != nil {
		return nil, errors.Join(err, l.transport.Close(), socket.Close())
	}
	ctx, stop := context.WithCancel(context.Background())
	l.stop = stop
	l.serving.Go(func() { l.accept(ctx, s) })
	return l, nil
}

func (l *Listener) accept(ctx context.Context, s *netsync.Server) {
	for {
		session, err := l.listener.Accept(context.Background())
		if err != nil {
			return
		}
		l.serving.Go(func() {
			c := newServerConn(session)
			defer context.AfterFunc(ctx, func() { _ = c.Close() })()
			_ = s.Serve(c) // the client is told the reason
		})
	}
}

func (l *Listener) isBusy(net.Addr) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); now.Sub(l.second) > time.Second {
		l.second, l.attempts = now, 0
	}
	l.attempts++
	return l.attempts > unverifiedPerSecond
}

// Addr returns the address that the listener is bound to.
func (l *Listener) Addr() net.Addr { return l.listener.Addr() }

// Close stops accepting, breaks the connections that came this way, and waits
// for its goroutines. Close the server first, and its clients are told why.
func (l *Listener) Close() error {
	err := l.listener.Close()
	l.stop()
	l.serving.Wait()
	return errors.Join(err, l.transport.Close(), l.transport.Conn.Close())
}

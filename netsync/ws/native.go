//go:build !js

package ws

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/netsync"
)

const originAdvice = `Ports count: a page on another port is another origin. Give ws.Handler its host and port, as in "localhost:5173" or "localhost:*".` + "\n"

// Handler returns a handler that makes each WebSocket a client of s.
//
// A browser is let in only from a page of the same host and port, or of one that
// matches a pattern in origins, such as "*.example.com", "https://example.com" or
// "localhost:*" (see [path.Match]). The port counts there too: "localhost" does not
// match "localhost:5173". Until the upgrade, the limits are those of the http.Server.
func Handler(s *netsync.Server, origins ...string) http.Handler {
	options := &websocket.AcceptOptions{Subprotocols: []string{subprotocol}, OriginPatterns: origins}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, options)
		if err != nil {
			if strings.Contains(err.Error(), "is not authorized for Host") {
				_, _ = io.WriteString(w, originAdvice) // after the reply that Accept has begun
			}
			return
		}
		_ = s.Serve(newConn(socket, r.RemoteAddr)) // the client is told the reason
	})
}

// Dialer returns a dialer for a ws:// or wss:// URL. Certificates are verified.
func Dialer(url string) netsync.Dialer { return DialerWith(url, http.DefaultClient) }

// DialerWith is [Dialer] with the TLS settings, proxy and cookies of an HTTP
// client. It does not exist under js/wasm, where those are the browser's.
func DialerWith(url string, client *http.Client) netsync.Dialer {
	options := &websocket.DialOptions{Subprotocols: []string{subprotocol}, HTTPClient: client}
	return func(ctx context.Context) (netsync.Conn, error) {
		socket, _, err := websocket.Dial(ctx, url, options) //nolint:bodyclose // Dial closes it
		if err != nil {
			return nil, err
		}
		return newConn(socket, url), nil
	}
}

type conn struct {
	socket *websocket.Conn
	addr   string
}

func newConn(socket *websocket.Conn, addr string) *conn {
	socket.SetReadLimit(-1) // the library's limit would close the socket before the reason is sent
	return &conn{socket: socket, addr: addr}
}

func (c *conn) Send(msg []byte) error {
	return c.socket.Write(context.Background(), websocket.MessageBinary, msg)
}

func (c *conn) Receive(limit int) ([]byte, error) {
	kind, body, err := c.socket.Reader(context.Background())
	if err != nil {
		return nil, err
	}
	if kind != websocket.MessageBinary {
		return nil, errText
	}
	msg, err := io.ReadAll(io.LimitReader(body, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(msg) > limit {
		return nil, errTooLong(limit)
	}
	return msg, nil
}

// Close skips the closing handshake, which can take ten seconds: netsync has its own.
func (c *conn) Close() error { return c.socket.CloseNow() }

func (c *conn) RemoteAddr() string { return c.addr }

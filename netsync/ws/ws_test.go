//go:build !js

package ws_test

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/internal/transporttest"
	"github.com/orrery/orrery/netsync/ws"
)

func serve(t *testing.T, handler http.Handler) (url string) {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return "ws" + strings.TrimPrefix(web.URL, "http")
}

func TestWebSocket(t *testing.T) {
	transporttest.Run(t, func(t *testing.T, s *netsync.Server) netsync.Dialer { return ws.Dialer(serve(t, ws.Handler(s))) })
}

func TestOriginsAreChecked(t *testing.T) {
	g := transporttest.NewGame(t, netsync.ServerConfig{})
	strict, lenient := serve(t, ws.Handler(g.Server)), serve(t, ws.Handler(g.Server, "*.example.com"))
	status := func(url, origin string) int {
		options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}
		socket, response, err := websocket.Dial(t.Context(), url, options) //nolint:bodyclose // Dial closes it
		if err == nil {
			defer socket.CloseNow() //nolint:errcheck // only the status matters
		}
		return response.StatusCode
	}
	assert.Equal(t, http.StatusSwitchingProtocols, status(strict, "http"+strings.TrimPrefix(strict, "ws")))
	assert.Equal(t, http.StatusForbidden, status(strict, "https://play.example.com"))
	assert.Equal(t, http.StatusSwitchingProtocols, status(lenient, "https://play.example.com"))
	assert.Equal(t, http.StatusForbidden, status(lenient, "https://example.org"))
}

func TestCertificatesAreVerified(t *testing.T) {
	g := transporttest.NewGame(t, netsync.ServerConfig{})
	web := httptest.NewUnstartedServer(ws.Handler(g.Server))
	web.Config.ErrorLog = log.New(io.Discard, "", 0)
	web.StartTLS()
	t.Cleanup(web.Close)
	url := "wss" + strings.TrimPrefix(web.URL, "https")

	wary, trusting := g.Add(ws.Dialer(url), ""), g.Add(ws.DialerWith(url, web.Client()), "")
	g.Until(func() bool { return wary.Err() != nil && trusting.ID() != 0 })
	assert.ErrorAs(t, wary.Err(), new(*tls.CertificateVerificationError))
}

func TestWebSocketDoesNotBringInQUIC(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.Contains(t, string(imports), "orrery/netsync\n")
	assert.NotContains(t, string(imports), "quic")
}

func TestAPageOnAnotherPortIsRefusedAndToldThatPortsCount(t *testing.T) {
	g := transporttest.NewGame(t, netsync.ServerConfig{})
	for pattern, admitted := range map[string]bool{"none": false, "127.0.0.1": false, "127.0.0.1:5173": true, "127.0.0.1:*": true} {
		options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"http://127.0.0.1:5173"}}}
		socket, response, err := websocket.Dial(t.Context(), serve(t, ws.Handler(g.Server, pattern)), options) //nolint:bodyclose // Dial closes it
		if admitted {
			require.NoError(t, err, pattern)
			require.NoError(t, socket.CloseNow())
			continue
		}
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		assert.Equal(t, http.StatusForbidden, response.StatusCode, pattern)
		assert.Contains(t, string(body), "Ports count")
	}
}

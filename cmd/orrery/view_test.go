package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// publicListener is on loopback, but says that it is not.
type publicListener struct{ net.Listener }

func (publicListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

// startView returns the address that view prints, and a function that calls its API.
func startView(t *testing.T, wrap func(net.Listener) net.Listener) (string, func(route, token string) (int, string)) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	printed, stdout := io.Pipe()
	go func() { stdout.CloseWithError((&tool{stdout: stdout}).viewOn(wrap(listener), goldenPath, "")) }()
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	url, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(t, err)

	return strings.TrimSpace(url), func(route, token string) (int, string) {
		request, err := http.NewRequest(http.MethodGet, "http://"+listener.Addr().String()+"/api/"+route, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		reply, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		require.NoError(t, err)
		return reply.StatusCode, string(body)
	}
}

func TestViewServesAFileWithoutItsTypes(t *testing.T) {
	url, get := startView(t, func(l net.Listener) net.Listener { return l })
	assert.Regexp(t, `^http://127\.0\.0\.1:\d+/$`, url)
	_, overview := get("overview", "")
	assert.Contains(t, overview, `"title":"format1.orrery"`)
	_, entities := get("entities", "")
	assert.Contains(t, entities, `"X":"NaN:7ff8000000000abc"`)
}

func TestViewOffLoopbackMakesAToken(t *testing.T) {
	url, get := startView(t, func(l net.Listener) net.Listener { return publicListener{l} })
	_, token, _ := strings.Cut(url, "#token=")
	status, _ := get("overview", "")
	assert.Equal(t, http.StatusUnauthorized, status)
	status, _ = get("overview", token)
	assert.Equal(t, http.StatusOK, status)
}

func TestViewRefusesWhatIsNoSnapshot(t *testing.T) {
	got := orrery("not a snapshot", "view", "-")
	assert.Equal(t, exitFailed, got.code)
	assert.Empty(t, got.stdout)
	assert.Contains(t, got.stderr, "standard input")
}

//go:build !js

package inspect_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/internal/browsertest"
)

// proxySetUp is one way in which people put a proxy in front of /inspect/.
type proxySetUp struct {
	name   string
	prefix string // which the proxy takes off the path
	host   func(r *httputil.ProxyRequest) string
}

var proxySetUps = []proxySetUp{
	{"with the browser's host", "", func(r *httputil.ProxyRequest) string { return r.In.Host }},
	{"under a prefix, with the game's host", "/games/one", func(r *httputil.ProxyRequest) string { return r.Out.URL.Host }},
	{"under the prefix api, with no port", "/api", func(*httputil.ProxyRequest) string { return "127.0.0.1" }},
}

// inFrontOf starts a proxy with TLS and HTTP/2, and returns it with the page's address.
func (p proxySetUp) inFrontOf(t *testing.T, inspector http.Handler) (proxy *httptest.Server, page string) {
	mux := http.NewServeMux()
	mux.Handle("/inspect/", inspector)
	game := httptest.NewServer(mux)
	t.Cleanup(game.Close)
	target, err := url.Parse(game.URL)
	require.NoError(t, err)

	quiet := log.New(io.Discard, "", 0) // about the connections that a browser gives up
	front := http.NewServeMux()
	front.Handle(p.prefix+"/inspect/", http.StripPrefix(p.prefix, &httputil.ReverseProxy{ErrorLog: quiet, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.SetXForwarded()
		r.Out.Host = p.host(r)
	}}))
	proxy = httptest.NewUnstartedServer(front)
	proxy.EnableHTTP2, proxy.Config.ErrorLog = true, quiet
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	return proxy, proxy.URL + p.prefix + "/inspect/"
}

func worksBehindAProxy(t *testing.T, browser *browsertest.Browser) {
	for _, setUp := range proxySetUps {
		t.Run(setUp.name, func(t *testing.T) {
			g := newGame(inspect.Token("sesame"), inspect.AllowEdits())
			_, page := setUp.inFrontOf(t, g.run(t))
			tab := browser.OpenSelfSigned(t, page+"#token=sesame")
			tab.Click("#pause")
			tab.WaitText(".rate", "^paused$")
			tab.Click(`tr[data-id="0v1"] a`)
			tab.Click(`[data-field="Max"]`)
			tab.Type("77" + kb.Enter)
			tab.WaitText(`[data-field="Max"]`, "^77$")
			assert.Equal(t, health{7, 77}, valueOf[health](g))

			tab.Click("#download")
			require.Eventually(t, func() bool {
				saves, _ := filepath.Glob(filepath.Join(browser.Downloads, "*.orrery"))
				return len(saves) == 1 && os.Remove(saves[0]) == nil
			}, time.Minute, 10*time.Millisecond)
			assert.Equal(t, "", tab.Eval(`performance.getEntriesByType("resource").filter((r) => r.responseStatus >= 400).map((r) => r.name)`))
		})
	}
}

func TestBehindAProxyTheChecksHold(t *testing.T) {
	for _, setUp := range proxySetUps {
		pause := func(token string, headers ...string) (status int, reply string) {
			proxy, page := setUp.inFrontOf(t, newGame(inspect.Token(token)).run(t))
			request, err := http.NewRequest(http.MethodPost, page+"api/pause", nil)
			require.NoError(t, err)
			for _, header := range headers {
				name, value, _ := strings.Cut(header, ": ")
				request.Header.Set(name, value)
			}
			response, err := proxy.Client().Do(request)
			require.NoError(t, err)
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			require.NoError(t, err)
			return response.StatusCode, string(body)
		}
		const authorized = "Authorization: Bearer sesame"
		status, reply := pause("")
		assert.Equal(t, http.StatusForbidden, status, setUp.name)
		assert.Contains(t, reply, "inspect.Token", setUp.name)
		for want, headers := range map[int][]string{
			http.StatusOK:           {authorized},
			http.StatusUnauthorized: {"Authorization: Bearer barley"},
			http.StatusForbidden:    {authorized, "Origin: https://elsewhere.example", "Sec-Fetch-Site: cross-site"},
		} {
			status, _ := pause("sesame", headers...)
			assert.Equal(t, want, status, setUp.name)
		}
	}
}

package inspect_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/inspect"
)

// The requests here are handed straight to the handler; their addresses are only fields.
func TestOnlyTheRightCallersAreAnswered(t *testing.T) {
	open := newGame(inspect.Hosts("game.test")).run(t)
	locked := newGame(inspect.Token("sesame")).run(t)
	const elsewhere = "192.0.2.7:4000"
	for name, c := range map[string]struct {
		api
		host, peer, header, value string
		status                    int
	}{
		"localhost":             {api: open, host: "localhost:8080", status: 200},
		"IPv6 loopback":         {api: open, host: "[::1]:8080", peer: "[::1]:4000", status: 200},
		"a listed host":         {api: open, host: "Game.Test:8080", status: 200},
		"another host":          {api: open, host: "other.test:8080", status: 403},
		"a lookalike host":      {api: open, host: "localhost.other.test", status: 403},
		"its own origin":        {api: open, header: "Origin", value: "http://127.0.0.1:8080", status: 200},
		"another origin":        {api: open, header: "Origin", value: "http://other.test", status: 403},
		"another port":          {api: open, header: "Origin", value: "http://127.0.0.1:8081", status: 403},
		"an opaque origin":      {api: open, header: "Origin", value: "null", status: 403},
		"another site":          {api: open, header: "Sec-Fetch-Site", value: "same-site", status: 403},
		"another machine":       {api: open, peer: elsewhere, status: 403},
		"through a proxy":       {api: open, header: "X-Forwarded-For", value: "192.0.2.7", status: 403},
		"an empty token":        {api: open, peer: elsewhere, header: "Authorization", value: "Bearer ", status: 403},
		"the token":             {api: locked, peer: elsewhere, header: "Authorization", value: "Bearer sesame", status: 200},
		"a wrong token":         {api: locked, peer: elsewhere, header: "Authorization", value: "Bearer sesam", status: 401},
		"no token, on loopback": {api: locked, status: 401},
		"the token, bad host":   {api: locked, host: "other.test", header: "Authorization", value: "Bearer sesame", status: 403},
	} {
		for method, path := range map[string]string{http.MethodGet: "/api/overview", http.MethodPost: "/api/resume"} {
			r := localRequest(method, path, nil)
			if c.host != "" {
				r.Host = c.host
			}
			if c.peer != "" {
				r.RemoteAddr = c.peer
			}
			if c.header != "" {
				r.Header.Set(c.header, c.value)
			}
			assert.Equal(t, c.status, c.serve(r).Code, "%s: %s", name, method)
		}
	}
}

func TestItMountsUnderAnyPrefix(t *testing.T) {
	inspector := newGame().run(t)
	mux := http.NewServeMux()
	mux.Handle("/", inspector)
	mux.Handle("/debug/api/", inspector)
	mux.Handle("/page/", inspector)
	mux.Handle("/stripped/", http.StripPrefix("/stripped", inspector))
	mux.Handle("/bare/", http.StripPrefix("/bare/", inspector))
	for _, prefix := range []string{"/", "/debug/api/", "/page/", "/stripped/", "/bare/"} {
		for path, contentType := range map[string]string{"": "text/html", "page/main.js": "text/javascript", "api/overview": "application/json"} {
			w := api{t, mux}.serve(localRequest(http.MethodGet, prefix+path, nil))
			assert.Equal(t, http.StatusOK, w.Code, prefix+path)
			assert.Contains(t, w.Header().Get("Content-Type"), contentType, prefix+path)
			assert.Contains(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'")
		}
	}
	for _, path := range []string{"/page/absent.js", "/page/..", "/favicon.ico"} {
		assert.Equal(t, http.StatusNotFound, inspector.serve(localRequest(http.MethodGet, path, nil)).Code, path)
	}
}

//go:build !js

package ws_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/browsertest"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/internal/transporttest"
	"github.com/orrery/orrery/netsync/ws"
)

// timeout is as long as a busy machine may keep a page from running.
const timeout = 4 * time.Second

func TestTheClientWorksInABrowser(t *testing.T) {
	g := transporttest.NewGame(t, netsync.ServerConfig{})
	impatient := transporttest.NewGame(t, netsync.ServerConfig{Timeout: timeout})
	browser := browsertest.Start(t)
	site := clientPage(t)
	site.Handle("/play", ws.Handler(g.Server))
	site.Handle("/impatient", ws.Handler(impatient.Server))
	web := httptest.NewServer(site)
	t.Cleanup(web.Close)

	tab := browser.Open(t, web.URL)
	g.Until(func() bool { return len(g.Left) > 0 })
	assert.ErrorIs(t, g.Left[0].Err, netsync.ErrClosed)
	outlastHiding(t, impatient, tab)

	tab.Eval("window.done = true")
	impatient.Until(func() bool { return tab.Eval("document.title") == "exited" })
	assert.Equal(t, "the first address failed\nanswered 42\n", tab.Eval("document.body.textContent"))
}

// outlastHiding hides the page for longer than its server waits for an acknowledgement.
func outlastHiding(t *testing.T, g *transporttest.Game, tab *browsertest.Tab) {
	g.Until(func() bool { return tab.Eval("window.connections > 0") == "true" })
	tab.Hide()
	connections, hidden := tab.Eval("connections"), time.Now()
	g.Until(func() bool { return time.Since(hidden) > timeout+timeout/4 })
	behind := fmt.Sprint("tick < ", g.Group.Tick()-1)
	require.Equal(t, "true", tab.Eval(behind), "the hidden page went on getting frames")
	tab.Show()
	g.Until(func() bool { return tab.Eval(behind) == "false" })
	assert.Equal(t, connections, tab.Eval("connections"))
}

// clientPage serves a page that runs the program in testdata/browser.
func clientPage(t *testing.T) *http.ServeMux {
	program := filepath.Join(t.TempDir(), "browser.wasm")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, "./testdata/browser")
	build.Env = append(build.Environ(), "GOOS=js", "GOARCH=wasm")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	require.NoError(t, err)

	site := http.NewServeMux()
	for pattern, file := range map[string]string{
		"/{$}":          "testdata/browser/index.html",
		"/browser.wasm": program,
		"/wasm_exec.js": filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js"),
	} {
		site.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
	}
	return site
}

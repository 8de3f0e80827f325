//go:build !js

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/inspect"
)

// unitsVariable makes the test's own program serve a battle of so many units.
const unitsVariable = "ARENA_TEST_UNITS"

// These are nil where a process cannot be stopped.
var stopSignal, continueSignal os.Signal

func TestMain(m *testing.M) {
	units, err := strconv.Atoi(os.Getenv(unitsVariable))
	if err != nil {
		m.Run()
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // which ends with the test, however that ends
		stop()
	}()
	if err := serveToBrowsers(ctx, os.Stdout, battle.Config{Units: units, Seed: 1}, "127.0.0.1:0", inspect.Timeout(time.Minute)); err != nil {
		log.Fatal(err)
	}
}

// arena is -serve in a process of its own, behind an address that outlasts it.
type arena struct {
	url     string
	process *os.Process
	behind  atomic.Pointer[http.Handler]
}

func startArena(t *testing.T, units int) *arena {
	command := exec.Command(os.Args[0])
	command.Env, command.Stderr = append(os.Environ(), fmt.Sprint(unitsVariable, "=", units)), os.Stderr
	_, err := command.StdinPipe()
	require.NoError(t, err)
	printed, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill() // the test may have done so
		_ = command.Wait()
	})

	a, target := &arena{process: command.Process}, printedAddress(t, printed)
	a.replace(&httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
	}})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*a.behind.Load()).ServeHTTP(w, r) }))
	t.Cleanup(func() {
		front.CloseClientConnections() // a request may be waiting for a stopped process
		front.Close()
	})
	a.url = front.URL + "/"
	return a
}

func printedAddress(t *testing.T, printed io.Reader) *url.URL {
	lines := bufio.NewScanner(printed)
	for lines.Scan() {
		if address, ok := strings.CutPrefix(lines.Text(), "battle "); ok {
			parsed, err := url.Parse(strings.TrimSpace(address))
			require.NoError(t, err)
			return parsed
		}
	}
	require.FailNow(t, "no address was printed", lines.Err())
	return nil
}

func (a *arena) replace(server http.Handler) { a.behind.Store(&server) }

func (a *arena) ask(t *testing.T, method, route string) string {
	request, err := http.NewRequestWithContext(t.Context(), method, a.url+"inspect/api/"+route, nil)
	require.NoError(t, err)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, reply.StatusCode, string(body))
	return string(body)
}

func (a *arena) control(t *testing.T, action string) { a.ask(t, http.MethodPost, action) }

// stepWith waits until an order for a team has arrived, and runs ticks until the events are gone again.
func (a *arena) stepWith(t *testing.T, team int) {
	order := fmt.Sprintf(`"Team":%d,"To"`, team)
	for deadline := time.Now().Add(time.Minute); !strings.Contains(a.ask(t, http.MethodGet, "events"), order); {
		require.True(t, time.Now().Before(deadline), "no order has arrived")
	}
	for strings.Contains(a.ask(t, http.MethodGet, "events"), order) {
		a.control(t, "step")
	}
}

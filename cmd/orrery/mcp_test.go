//go:build !js

package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/tags"
)

// asToolVariable makes the test's own program be the tool.
const asToolVariable = "ORRERY_TEST_AS_TOOL"

func TestMain(m *testing.M) {
	if os.Getenv(asToolVariable) != "" {
		main()
	}
	m.Run()
}

type (
	seal    struct{ Bits uint64 }
	visitor struct{ Name string }
	guests  struct{}
)

func (guests) Stats() []visitor { return []visitor{{"ada"}} }

// runPoison runs a paused game in which a system takes one life a tick from 0v1 and
// 1v1, and returns its mux, with the inspector at /inspect/.
func runPoison(t *testing.T, opts ...inspect.Option) *http.ServeMux {
	g, mux := emptyVillage(), http.NewServeMux()
	g.Register(member.Define[seal]("seal"))
	g.Spawn(life{100})
	tags.Named(g, "ill").Add(g.Spawn(life{15}, purse{[]string{"coin", "<key>"}}))
	resources.Insert(g, season{1})
	poison := schedule.Update.System("poison", func(s *schedule.Setup) schedule.Func {
		lives := join.New1[life](s.Group)
		return func(schedule.Time) error {
			for _, row := range lives.All() {
				row.Get().Now--
			}
			return nil
		}
	})
	opts = append(opts, inspect.Timeout(time.Minute), inspect.Clients(guests{}))
	app, err := schedule.New(g, schedule.Config{}, schedule.Plugin{Name: "game", Systems: []schedule.System{poison}}, inspect.Plugin(mux, "/inspect/", opts...))
	require.NoError(t, err)
	app.Pause()
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			assert.NoError(t, app.Update(20*time.Millisecond))
		}
	}()
	t.Cleanup(func() { stop(); <-ended })
	return mux
}

func serve(t *testing.T, handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// agent is the SDK's client.
type agent struct {
	t *testing.T
	*mcp.ClientSession
	listChanged chan struct{}
}

func connectOver(t *testing.T, transport mcp.Transport) agent {
	a := agent{t: t, listChanged: make(chan struct{}, 100)}
	options := &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { a.listChanged <- struct{}{} }}
	var err error
	a.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	return a
}

// connect runs "orrery mcp" in this process.
func connect(t *testing.T, url string) agent {
	stdin, toTool := io.Pipe()
	fromTool, stdout := io.Pipe()
	ended := make(chan int)
	go func() { ended <- (&tool{stdin: stdin, stdout: stdout, stderr: io.Discard}).run([]string{"mcp", url}) }()
	a := connectOver(t, &mcp.IOTransport{Reader: fromTool, Writer: toTool})
	t.Cleanup(func() {
		assert.NoError(t, a.Close())
		<-ended
	})
	return a
}

func (a agent) tools() (names []string) {
	for tool, err := range a.Tools(a.t.Context(), nil) {
		require.NoError(a.t, err)
		names = append(names, tool.Name)
	}
	return names
}

func (a agent) try(name, arguments string, wantError bool) string {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage("{" + arguments + "}")})
	require.NoError(a.t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	require.Equal(a.t, wantError, result.IsError, text)
	return text
}

func (a agent) call(name, arguments string) string    { return a.try(name, arguments, false) }
func (a agent) refused(name, arguments string) string { return a.try(name, arguments, true) }

func TestAnAgentLearnsWhyOverStandardInputAndOutput(t *testing.T) {
	var stderr strings.Builder
	process := exec.Command(os.Args[0], "mcp", serve(t, runPoison(t, inspect.Token("sesame")))+"/inspect/")
	process.Env, process.Stderr = append(os.Environ(), asToolVariable+"=1", tokenVariable+"=sesame"), &stderr
	a := connectOver(t, &mcp.CommandTransport{Command: process, TerminateDuration: time.Minute})

	schema := a.call("schema", "")
	assert.Contains(t, schema, `{"name":"life","world":"folk"`)
	assert.NotContains(t, schema, "tables")
	assert.Regexp(t, `"total":1,.*"id":"1v1"`, a.call("search", `"with": ["life"], "where": ["life.Now<20"], "limit": 5.0, "at": ""`))
	assert.Contains(t, a.refused("history", `"id": "1v1"`), "watch")
	a.call("watch", `"id": "1v1", "pause": ["life.Now<12"]`)
	assert.Regexp(t, `"tick":4,"paused":true.*"pausedBy"`, a.call("step", `"ticks": 50`))
	assert.Regexp(t, `"system":"poison".*"before":12,"after":11`, a.call("history", `"id": "1v1", "name": "life", "limit": 1`))
	assert.Contains(t, a.call("entity", `"id": "1v1"`), `"value":{"Now":11}`)
	assert.Contains(t, a.call("resume", ""), `"paused":false`)
	assert.Contains(t, a.call("pause", ""), `"paused":true`)

	require.NoError(t, a.Close())
	assert.Zero(t, process.ProcessState.ExitCode())
	assert.Empty(t, stderr.String())
}

func TestEveryToolOfARunningGameWorks(t *testing.T) {
	a := connect(t, serve(t, runPoison(t, inspect.AllowEdits()))+"/inspect/")
	untried := map[string]bool{}
	for _, name := range a.tools() {
		untried[name] = true
	}
	for _, step := range [][3]string{
		{"schema", "", `"editable":true`},
		{"watch", `"id": "0v1"`, `"id":"0v1"`},
		{"set_component", `"id": "0v1", "name": "seal", "value": {"Bits": 18446744073709551615}`, ""},
		{"set_component", `"id": "1v1", "name": "purse", "field": ["Items", "0"], "value": "a & b"`, ""},
		{"remove_component", `"id": "0v1", "name": "life"`, ""},
		{"add_tag", `"id": "0v1", "name": "ill"`, ""},
		{"remove_tag", `"id": "1v1", "name": "ill"`, ""},
		{"search", `"tagged": ["ill"], "without": ["life"], "untagged": [], "offset": 0`, `"total":1,.*"Bits":"18446744073709551615"`},
		{"part", `"id": "1v1", "name": "purse", "field": ["Items"], "offset": 0, "limit": 1`, `"total":2,.*"a .* b"`},
		{"history", `"id": "0v1", "offset": 0`, `"change":"removed"`},
		{"unwatch", `"id": "0v1"`, `"watches":\[\]`},
		{"set_resource", `"world": "", "name": "season", "value": {"N": 4}`, ""},
		{"resources", "", `"N":4`},
		{"despawn", `"id": "0v1"`, ""},
		{"step", "", `"tick":1,`},
		{"entity", `"id": "1v1"`, `"tags":\[\].*"Now":14`},
		{"events", `"entity": "1v1", "offset": 0, "limit": 1`, `"channels"`},
		{"log", `"tick": 0, "entity": "1v1", "offset": 0, "limit": 1`, `"entries"`},
		{"systems", "", `"name":"poison"`},
		{"clients", "", "ada"},
		{"resume", "", `"paused":false`},
		{"pause", "", `"paused":true`},
	} {
		assert.Regexp(t, step[2], a.call(step[0], step[1]), step[0])
		delete(untried, step[0])
	}
	assert.Empty(t, untried)

	assert.Contains(t, a.refused("entity", `"id": "0v1"`), "not alive")
	assert.Contains(t, a.refused("entity", ""), `"id"`)
	assert.Contains(t, a.refused("search", `"tags": ["ill"]`), `"tags"`)
	assert.Contains(t, a.refused("set_component", `"id": "1v1", "name": "life", "value": {"Now": "full"}`), "Now")
	assert.Contains(t, a.refused("step", `"ticks": 0`), "from 1 to 1000")
	a.call("set_component", `"id": "1v1", "name": "purse", "value": {"Items": ["`+strings.Repeat("x", largestReply)+`"]}`)
	assert.Contains(t, a.refused("part", `"id": "1v1", "name": "purse", "field": ["Items", "0"]`), "more than 262144 bytes")
}

func TestAnAgentEditsOnlyTheRunThatItKnowsAndOnlyIfThatAllowsIt(t *testing.T) {
	var game atomic.Pointer[http.ServeMux]
	game.Store(http.NewServeMux())
	a := connect(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { game.Load().ServeHTTP(w, r) }))+"/inspect/")
	assert.NotContains(t, a.tools(), "despawn")
	assert.Contains(t, a.refused("schema", ""), "not as an inspector does")

	game.Store(runPoison(t, inspect.AllowEdits()))
	a.call("schema", "")
	<-a.listChanged
	assert.Contains(t, a.tools(), "despawn")

	game.Store(runPoison(t, inspect.AllowEdits()))
	assert.Contains(t, a.refused("despawn", `"id": "0v1"`), "call schema, and search again")
	a.call("schema", "")
	a.call("despawn", `"id": "0v1"`)

	game.Store(runPoison(t))
	assert.Contains(t, a.refused("despawn", `"id": "0v1"`), "read-only")
	a.call("schema", "")
	_, err := a.CallTool(t.Context(), &mcp.CallToolParams{Name: "despawn", Arguments: map[string]string{"id": "0v1"}})
	assert.ErrorContains(t, err, "unknown tool")
	a.call("entity", `"id": "0v1"`)
}

func TestAnAgentReadsARecording(t *testing.T) {
	path := filepath.Join(t.TempDir(), "match")
	newVillage(t, 5).record(t, path, 2)(10)
	a := connect(t, serve(t, viewOf(t, path, "", savefile.Limits{})))
	assert.Equal(t, []string{"changes", "entity", "part", "resources", "schema", "search"}, a.tools())
	assert.Contains(t, a.call("schema", ""), `"last":{"record":10,"tick":10`)
	assert.Contains(t, a.call("search", `"where": ["life.Now=997"], "at": "3"`), `"total":1,`)
	assert.Contains(t, a.call("changes", `"from": "2", "at": "r7", "id": "0v1", "path": "life"`), `"before":"998","after":"993"`)
	assert.Contains(t, a.call("changes", `"id": "0v1", "path": "Life.now"`), `"total":1,`)
}

func TestTheURLIsTakenAsPeopleGiveIt(t *testing.T) {
	mux := runPoison(t, inspect.Token("a b/ü"))
	mux.Handle("/old/", http.RedirectHandler("/inspect/", http.StatusFound))
	url := serve(t, mux)
	assert.Contains(t, connect(t, url+"/inspect/").refused("schema", ""), tokenVariable)
	connect(t, url+"/inspect/#token=a%20b/%C3%BC").call("schema", "")

	t.Setenv(tokenVariable, "a b/ü\n")
	for _, given := range []string{url + "/inspect", url + "/inspect/#/entities?id=0v1", strings.TrimPrefix(url, "http://") + "/inspect/ "} {
		connect(t, given).call("schema", "")
	}
	assert.Contains(t, connect(t, url).refused("schema", ""), "often ends in /inspect/")
	assert.Contains(t, connect(t, url+"/old/").refused("pause", ""), `redirects to "/inspect/"`)
	assert.Equal(t, exitTrouble, orrery("", "mcp", "ws://127.0.0.1/").code)

	hangsUp := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	assert.Contains(t, connect(t, hangsUp).refused("search", ""), "is the game running?")
}

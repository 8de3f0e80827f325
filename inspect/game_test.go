package inspect_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/tags"
)

type (
	position struct{ X, Y float64 }
	health   struct{ Current, Max uint16 }
	name     struct{ Text string }
	target   struct{ Entity entity.ID }
	item     struct {
		Kind  string
		Count int
	}
	inventory struct {
		Items  []item
		Locked bool
	}
	button struct {
		Label   string
		OnClick func()
	}
	score struct{ Red, Blue int }
)

// game has a few entities, and a loop that it can run beside the test.
type game struct {
	*group.Group
	hero, sword, rival, menu entity.ID

	inspector *inspect.Inspector
	lock      sync.Mutex // held by the loop, and by a test that looks at the group
}

func newGroup() *group.Group {
	g := group.New()
	g.AddWorld("core", member.NewRegistry(
		member.Define[position]("position"), member.Define[health]("health"), member.Define[name]("name"),
		member.DefineResource[score]("score"),
	))
	g.AddWorld("ui", member.NewRegistry(member.Define[button]("button", member.Transient())))
	g.Register(member.Define[target]("target"), member.Define[inventory]("inventory", member.Private()))
	return g
}

func newGame(opts ...inspect.Option) *game {
	g := &game{Group: newGroup()}
	g.hero = g.Spawn(position{1, 2}, health{7, 10}, name{"hero"}, inventory{Items: []item{{"arrow", 12}, {"potion", 2}}})
	g.sword = g.Spawn(name{"sword"}, group.ChildOf{Parent: g.hero})
	g.rival = g.Spawn(position{8, 9}, health{5, 5}, name{"rival"}, target{g.hero})
	g.menu = g.SpawnLocal(button{"Quit", func() {}})
	tags.Named(g, "red").Add(g.hero)
	tags.Named(g, "blue").Add(g.rival)
	resources.Insert(g, score{Red: 3})
	g.inspector = inspect.New(g.Group, append([]inspect.Option{inspect.Timeout(time.Minute)}, opts...)...)
	return g
}

// run ticks until the end of the test, and returns a caller of the API.
func (g *game) run(t testing.TB, systems ...func()) api {
	loop(t, func() {
		g.with(func() {
			if g.inspector.Poll() {
				for _, system := range systems {
					system()
				}
				g.Step()
			}
		})
	})
	return api{t, g.inspector}
}

// stand is run for a game that answers and never ticks.
func (g *game) stand(t testing.TB) api {
	loop(t, func() { g.with(func() { g.inspector.Poll() }) })
	return api{t, g.inspector}
}

func (g *game) with(f func()) {
	g.lock.Lock()
	defer g.lock.Unlock()
	f()
}

func loop(t testing.TB, frame func()) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		for t.Context().Err() == nil {
			frame()
			time.Sleep(time.Millisecond)
		}
	})
}

// api calls a handler directly, as a script on the same machine would appear to it.
type api struct {
	t testing.TB
	http.Handler
}

func localRequest(method, path string, body io.Reader) *http.Request {
	r := httptest.NewRequest(method, "http://127.0.0.1:8080"+path, body)
	r.RemoteAddr = "127.0.0.1:50000"
	return r
}

func (a api) serve(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	a.ServeHTTP(w, r)
	return w
}

// call takes a route such as "GET entity?id=0v1".
func (a api) call(route, body string) *httptest.ResponseRecorder {
	method, name, _ := strings.Cut(route, " ")
	return a.serve(localRequest(method, "/api/"+name, strings.NewReader(body)))
}

func (a api) must(route, body string) string {
	a.t.Helper()
	w := a.call(route, body)
	require.Equal(a.t, http.StatusOK, w.Code, w.Body.String())
	return w.Body.String()
}

// refused returns the message of a request that fails with the given status.
func (a api) refused(status int, route, body string) string {
	a.t.Helper()
	w := a.call(route, body)
	require.Equal(a.t, status, w.Code, "%s: %s", route, w.Body)
	return decode[struct{ Error string }](a.t, w.Body.String()).Error
}

func decode[T any](t testing.TB, text string) (reply T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &reply), text)
	return reply
}

func ask[T any](a api, route string) T {
	a.t.Helper()
	return decode[T](a.t, a.must(route, ""))
}

// Replies, as a script would declare them.
type (
	status struct {
		Tick   uint64
		Paused bool
	}
	shownValue struct {
		Name, World string
		Value       json.RawMessage
		Exact       bool
		Links       map[entity.ID]bool
	}
	shownEntity struct {
		ID, Parent entity.ID
		Children   []entity.ID
		Tags       []string
		Components []shownValue
	}
	listing struct {
		Tick     uint64
		Total    int
		Entities []shownEntity
	}
)

func (l listing) ids() []entity.ID {
	ids := []entity.ID{}
	for _, e := range l.Entities {
		ids = append(ids, e.ID)
	}
	return ids
}

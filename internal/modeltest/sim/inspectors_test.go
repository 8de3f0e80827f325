package sim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing/synctest"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/inspect"
)

// The server and its clients are inspected. The history of a watched entity leads from what it
// was to what it is, whichever way the changes came. A filter finds what the model has, and an
// edit is an ordinary write. All the other features check that being watched changes nothing.
type inspector struct {
	*sim
	*node
	site *inspect.Inspector

	watched  entity.ID // zero if none is
	was      *model    // at the last check
	sequence uint64    // of the last change that was checked
	epoch    int       // of the server, when the watch began
}

// traced is a change, as the history has it.
type traced struct {
	Sequence            uint64
	Change, Name, Cause string
	Before, After       *struct{ Value json.RawMessage }
}

const watchEnds = "a watch has ended by itself"

func hasCause(cause string) string { return "a history has the cause " + cause }

func init() {
	rareSteps = append(rareSteps, watchEnds, hasCause("applying"), hasCause("restoring"), hasCause("undoing"), hasCause("editing"))
	register(func(s *sim) {
		inspectors := map[*node]*inspector{}
		of := func(n *node) *inspector {
			if inspectors[n] == nil {
				inspectors[n] = newInspector(s, n)
			}
			return inspectors[n]
		}
		anyOne := func() *inspector { return of(oneOf(s, s.server, s.server, oneOf(s, s.network.peers...).node)) }
		s.actions = append(s.actions,
			action{"watch an entity", 4, func() { anyOne().watch() }},
			action{"filter in the inspector", 1, func() { anyOne().filter() }},
			action{"edit in the inspector", 2, func() { of(s.server).edit() }})
	})
}

func newInspector(s *sim, n *node) *inspector {
	in := &inspector{sim: s, node: n, site: inspect.New(n.Group, inspect.AllowEdits())}
	n.checks = append(n.checks, in.checkHistory)
	return in
}

// ask returns the reply to a request, which must succeed.
func (in *inspector) ask(method, route, body string) []byte {
	request := httptest.NewRequest(method, "http://localhost/api/"+route, strings.NewReader(body))
	request.RemoteAddr = "127.0.0.1:1"
	reply := httptest.NewRecorder()
	go in.site.ServeHTTP(reply, request)
	synctest.Wait()
	in.site.Poll()
	synctest.Wait()
	if reply.Code != http.StatusOK {
		in.must(fmt.Errorf("%d: %s", reply.Code, reply.Body), method+" "+route+" on "+in.name)
	}
	return reply.Body.Bytes()
}

func decoded[T any](s *sim, text []byte) (v T) {
	s.must(json.Unmarshal(text, &v), "reading the inspector's reply")
	return v
}

func (in *inspector) watch() {
	in.endWatch()
	in.was, in.epoch = in.read(in.node), in.sim.epoch
	if choices := in.was.having(healths); len(choices) > 0 {
		in.watched = oneOf(in.sim, choices...)
		in.notef("  %v on %s", in.watched, in.name)
		in.ask(http.MethodPut, fmt.Sprint("watch?id=", in.watched), "")
	}
}

func (in *inspector) endWatch() {
	if !in.watched.IsZero() {
		in.ask(http.MethodDelete, fmt.Sprint("watch?id=", in.watched), "")
		in.watched = entity.ID{}
	}
}

func (in *inspector) checkHistory(held *model) {
	e := in.watched
	if e.IsZero() {
		return
	}
	type reply struct {
		Ended   string
		Changes []traced
	}
	history := decoded[reply](in.sim, in.ask(http.MethodGet, fmt.Sprint("history?limit=40&id=", e), ""))
	if history.Ended != "" {
		if strings.Contains(history.Ended, "panicked") {
			in.failf("on %s the watch of %v has ended: %s", in.name, e, history.Ended)
		}
		in.notef(watchEnds)
		in.endWatch()
		return
	}
	if in.role == authority && in.epoch != in.sim.epoch {
		in.failf("the watch of %v has outlasted a load", e)
	}
	reborn := false // a birth lists no values
	for _, c := range slices.Backward(history.Changes) {
		if c.Sequence > in.sequence {
			in.sequence, reborn = c.Sequence, reborn || c.Change == "spawned"
			in.play(c, reborn)
		}
	}
	if in.was.living[e] != held.living[e] {
		in.failf("on %s the history has %v alive: %v", in.name, e, in.was.living[e])
	}
	for _, k := range []*kind{healths, reds, blues} {
		if c := (cell{e, k}); held.living[e] && !reborn && !in.was.agrees(held, c) {
			in.failf("on %s the history leads to %s for the %s of %v, want %s", in.name, in.was.show(c), k.name, e, held.show(c))
		}
	}
	in.was = held.clone()
}

// play makes a change of the history to what the entity was, which the change must start from.
func (in *inspector) play(c traced, reborn bool) {
	if c.Cause != "" {
		in.notef("%s", hasCause(c.Cause))
	}
	k := map[string]*kind{healths.name: healths, reds.name: reds, blues.name: blues}[c.Name]
	at := cell{in.watched, k}
	before, had := in.was.cells[at]
	switch {
	case c.Change == "spawned" || c.Change == "despawned":
		in.was.living[in.watched] = c.Change == "spawned"
	case k == nil || reborn:
	case had == (c.Change == "added" || c.Change == "tagged"), c.Before != nil && in.healthIn(c.Before.Value) != before:
		in.failf("on %s the history has the %s of %v %s, from another value than %s", in.name, k.name, in.watched, c.Change, in.was.show(at))
	case c.After != nil:
		in.was.cells[at] = in.healthIn(c.After.Value)
	case c.Change == "tagged":
		in.was.cells[at] = value{}
	default:
		delete(in.was.cells, at)
	}
}

func (in *inspector) healthIn(text []byte) value {
	h := decoded[health](in.sim, text)
	return value{A: h.Points, B: h.Max}
}

func (in *inspector) filter() {
	held := in.read(in.node)
	if len(held.having(healths)) == 0 {
		return // a field that no entity has is an error
	}
	want := slices.DeleteFunc(held.having(healths), func(e entity.ID) bool { return held.get(e, healths).A >= 3 || held.has(e, bags) })
	type reply struct{ Entities []struct{ ID entity.ID } }
	var found []entity.ID
	for _, e := range decoded[reply](in.sim, in.ask(http.MethodGet, "entities?limit=1000&local=false&without=bag&where=health.Points<3", "")).Entities {
		found = append(found, e.ID)
	}
	slices.SortFunc(found, entity.Compare)
	if !slices.Equal(found, want) {
		in.failf("on %s the filter finds %v, want %v", in.name, found, want)
	}
}

func (in *inspector) edit() {
	e := in.anyEntity()
	if in.model.living[in.watched] {
		e = in.watched
	}
	if e.IsZero() {
		return
	}
	in.notef("  %v", e)
	switch v := in.anyValue(healths); in.IntN(5) {
	case 0:
		in.ask(http.MethodDelete, fmt.Sprint("entity?id=", e), "")
		in.despawn(e)
	case 1: // which sets off watchers that write
		in.ask(http.MethodPut, fmt.Sprint("component?name=recruit&id=", e), "{}")
		in.set(e, map[*kind]value{recruits: {}})
	default:
		in.ask(http.MethodPut, fmt.Sprint("component?name=health&id=", e), fmt.Sprintf(`{"Points": %d, "Max": %d}`, v.A, v.B))
		in.set(e, map[*kind]value{healths: v})
	}
}

package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/orrery/orrery/entity"
)

// subject is what is inspected: a running group or a snapshot.
type subject interface {
	overview() overview
	census() census
	// components returns the values of a living entity.
	components(e entity.ID, budget int) []namedValue
	family(e entity.ID) (parent entity.ID, children []entity.ID)
	resources() []namedValue
	// component and resource return nil for a value that is not there.
	component(e entity.ID, name string) node
	resource(world, name string) node
	// tester returns the test of a condition for entities that have its component.
	tester(c *condition) func(entity.ID) bool
	relations() []relation
	snapshot() (download, error)
}

// endpoint answers a request with a value to be sent as JSON, or with a download.
// The answer shares no memory that the game may write.
type endpoint func(*request) (any, error)

// download is a reply that the browser saves as a file.
type download struct {
	name string
	data []byte
}

// site routes requests to the page's files and to the API.
type site struct {
	*settings
	await  func(context.Context, func() error) error
	routes map[string]map[string]endpoint // by name, then by method
}

func newSite(settings *settings, of subject, await func(context.Context, func() error) error) *site {
	s := &site{settings: settings, await: await, routes: map[string]map[string]endpoint{}}
	s.handle("GET overview", s.betweenTicks(func(*request) (any, error) { return of.overview(), nil }))
	s.handle("GET entities", s.betweenTicks(func(r *request) (any, error) { return listEntities(of, r) }),
		"with", "without", "tagged", "untagged", "where", "local", "offset", "limit")
	s.handle("GET part", s.betweenTicks(func(r *request) (any, error) { return showPart(of, r) }),
		"id", "event", "world", "name", "field", "offset", "limit")
	s.handle("GET tree", s.betweenTicks(func(r *request) (any, error) { return showTree(of, r) }), "relation", "id", "offset", "limit")
	s.handle("GET entity", s.betweenTicks(func(r *request) (any, error) { return showEntity(of, r) }), "id")
	s.handle("GET resources", s.betweenTicks(func(*request) (any, error) { return listResources(of), nil }))
	s.handle("GET snapshot", s.betweenTicks(func(*request) (any, error) { return of.snapshot() }))
	return s
}

// handle adds an endpoint, which gets only requests with no other parameters.
func (s *site) handle(route string, e endpoint, parameters ...string) {
	method, name, _ := strings.Cut(route, " ")
	if s.routes[name] == nil {
		s.routes[name] = map[string]endpoint{}
	}
	s.routes[name][method] = func(r *request) (any, error) {
		if err := r.only(parameters); err != nil {
			return nil, err
		}
		return e(r)
	}
}

// betweenTicks wraps an endpoint that touches the subject.
func (s *site) betweenTicks(e endpoint) endpoint {
	return func(r *request) (reply any, err error) {
		err = s.await(r.ctx, func() (err error) {
			reply, err = e(r)
			return err
		})
		return reply, err
	}
}

// ServeHTTP looks only at the last two parts of the path, so that it works
// under any prefix, stripped or not.
func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range securityHeaders {
		w.Header().Set(name, value)
	}
	parent, name := path.Split(r.URL.Path)
	err := s.checkHost(r)
	switch folder := path.Base(parent); {
	case err != nil:
	case name == "":
		err = servePageFile(w, r, "index.html")
	case folder == "page":
		err = servePageFile(w, r, name)
	case folder == "api":
		err = s.serveAPI(w, r, name)
	default:
		err = refuse(http.StatusNotFound, "nothing is here; the address of the page ends in a slash")
	}
	if err != nil {
		writeError(w, err)
	}
}

func (s *site) serveAPI(w http.ResponseWriter, r *http.Request, name string) error {
	if err := cmp.Or(s.checkOrigin(r), s.checkCaller(r)); err != nil {
		return err
	}
	methods := s.routes[name]
	if methods == nil {
		return refuse(http.StatusNotFound, "there is no api/%.80s; there are %s", name, keyList(s.routes))
	}
	if methods[r.Method] == nil {
		w.Header().Set("Allow", keyList(methods))
		return refuse(http.StatusMethodNotAllowed, "api/%s takes %s", name, keyList(methods))
	}
	parsed, err := readRequest(w, r)
	if err != nil {
		return err
	}
	reply, err := methods[r.Method](parsed)
	if err != nil {
		return err
	}
	if file, ok := reply.(download); ok {
		w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", file.name))
		write(w, http.StatusOK, "application/octet-stream", file.data)
		return nil
	}
	return writeJSON(w, http.StatusOK, reply)
}

func keyList[V any](m map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }

// refusal is an error with the status that reports it.
type refusal struct {
	status int
	error
}

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Errorf(format, args...)}
}

func writeError(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if r, ok := errors.AsType[refusal](err); ok {
		status = r.status
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = writeJSON(w, status, map[string]string{"error": err.Error()}) // a map of strings always encodes
}

func writeJSON(w http.ResponseWriter, status int, reply any) error {
	data, err := json.Marshal(reply)
	if err == nil {
		write(w, status, "application/json", append(data, '\n'))
	}
	return err
}

func write(w http.ResponseWriter, status int, contentType string, data []byte) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(data) // the caller has gone, and there is nobody to tell
}

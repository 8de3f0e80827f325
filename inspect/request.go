package inspect

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
)

const (
	maxBody       = 4 << 20
	maxParameters = 256
	maxLimit      = 1000
)

// request is read whole before the game is asked, so a slow caller delays no tick.
type request struct {
	url.Values
	ctx  context.Context
	run  string // that the caller last saw, if it says
	body []byte
}

func readRequest(w http.ResponseWriter, r *http.Request) (*request, error) {
	if strings.Count(r.URL.RawQuery, "&") >= maxParameters {
		return nil, refuse(http.StatusBadRequest, "a request has at most %d parameters", maxParameters)
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the query is malformed: %v", err)
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, refuse(http.StatusRequestEntityTooLarge, "a request has at most %d bytes", maxBody)
	}
	return &request{query, r.Context(), r.Header.Get(runHeader), body}, err
}

// repeatable are the parameters that are lists.
var repeatable = []string{"with", "without", "tagged", "untagged", "where", "field", "pause"}

// only refuses other parameters, and a second value of one that is no list:
// ignoring either would change the meaning in silence.
func (r *request) only(names []string) error {
	for _, name := range slices.Sorted(maps.Keys(r.Values)) {
		if !slices.Contains(names, name) {
			return refuse(http.StatusBadRequest, "%.80q is not a parameter here; the request takes %s",
				name, cmp.Or(strings.Join(names, ", "), "none"))
		}
		if len(r.Values[name]) > 1 && !slices.Contains(repeatable, name) {
			return refuse(http.StatusBadRequest, "%s is given %d times; give it once", name, len(r.Values[name]))
		}
	}
	return nil
}

func (r *request) number(name string, absent, most int) (int, error) {
	if !r.Has(name) {
		return absent, nil
	}
	n, err := strconv.Atoi(r.Get(name))
	if err != nil || n < 0 || n > most {
		return 0, refuse(http.StatusBadRequest, "%s is %.40q; give a whole number from 0 to %d", name, r.Get(name), most)
	}
	return n, nil
}

func (r *request) flag(name string) (bool, error) {
	if r.Has(name) && r.Get(name) != "true" && r.Get(name) != "false" {
		return false, refuse(http.StatusBadRequest, "%s is %.40q; give true or false", name, r.Get(name))
	}
	return r.Get(name) == "true", nil
}

// window is the part of a list that a request asks for.
type window struct{ offset, limit int }

func (r *request) window(usualLimit int) (window, error) {
	offset, offsetErr := r.number("offset", 0, math.MaxInt32)
	limit, limitErr := r.number("limit", usualLimit, maxLimit)
	return window{offset, limit}, cmp.Or(offsetErr, limitErr)
}

// within returns the bounds of the window in a list of that length.
func (w window) within(length int) (from, to int) {
	from = min(w.offset, length)
	return from, from + min(w.limit, length-from)
}

func pageOf[T any](list []T, w window) []T {
	from, to := w.within(len(list))
	return list[from:to]
}

// handle returns the handle in a parameter, which need not be alive.
func (r *request) handle(name string) (e entity.ID, err error) {
	if err := e.UnmarshalText([]byte(r.Get(name))); err != nil {
		return e, refuse(http.StatusBadRequest, "%s: %v", name, err)
	}
	return e, nil
}

// optionalHandle is handle that returns the zero one for an absent parameter.
func (r *request) optionalHandle(name string) (entity.ID, error) {
	if !r.Has(name) {
		return entity.ID{}, nil
	}
	return r.handle(name)
}

// entity returns the living entity that the parameter "id" names.
func (r *request) entity(living *handle.Allocator) (entity.ID, error) {
	e, err := r.handle("id")
	if err != nil {
		return e, err
	}
	if !living.Alive(e) {
		return e, refuse(http.StatusNotFound, "entity %v is not alive", e)
	}
	return e, nil
}

package inspect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/outline"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/timeline"
	"github.com/orrery/orrery/snapshot"
)

func init() {
	timeline.Serve = func(look func() timeline.Content, limits savefile.Limits, title, token string) (http.Handler, error) {
		return serveArchive(look, limits, newSettings([]Option{Title(title), Token(token)}))
	}
}

// ForSnapshot reads the snapshot or the recording in r and returns the inspector's page
// and API for it. It needs none of the game's types, and allows no edits. The error is
// that of r, or says what is wrong with the snapshot. A recording is shown up to its
// first bad record, which the page names.
func ForSnapshot(r io.Reader, limits snapshot.Limits, opts ...Option) (http.Handler, error) {
	content, _, err := timeline.Read(r, savefile.Limits(limits))
	if err != nil {
		return nil, fmt.Errorf("inspect: %w", err)
	}
	handler, err := serveArchive(func() timeline.Content { return content }, savefile.Limits(limits), newSettings(opts))
	if err != nil {
		return nil, fmt.Errorf("inspect: %w", err)
	}
	return handler, nil
}

// archive is a file's timeline as a subject. It answers one request at a time, and
// for each it is the state that the request names.
type archive struct {
	*saved
	look   func() timeline.Content
	limits savefile.Limits

	turn     sync.Mutex
	content  timeline.Content
	record   int         // the number of the state that saved is
	data     []byte      // that it was read from, or nil
	compared *comparison // the last that was asked for
}

func serveArchive(look func() timeline.Content, limits savefile.Limits, settings *settings) (http.Handler, error) {
	a := &archive{saved: &saved{settings: settings}, look: look, limits: limits}
	if err := a.turnTo(""); err != nil {
		return nil, err
	}
	s := newSite(settings, a, func(_ context.Context, f func() error) error { return f() })
	s.handle("GET overview", func(*request) (any, error) { return archiveOverview{a.overview(), a.describe()}, nil })
	s.handle("GET changes", a.listChanges, "from", "id", "path", "offset", "limit")
	for _, methods := range s.routes {
		for method, e := range methods {
			methods[method] = a.atPlace(e)
		}
	}
	return s, nil
}

// atPlace gives an endpoint the parameter "at".
func (a *archive) atPlace(e endpoint) endpoint {
	return func(r *request) (any, error) {
		if len(r.Values["at"]) > 1 {
			return nil, refuse(http.StatusBadRequest, "at is given %d times; give it once", len(r.Values["at"]))
		}
		place := r.Get("at")
		r.Del("at")
		a.turn.Lock()
		defer a.turn.Unlock()
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
		if err := a.turnTo(place); err != nil {
			return nil, err
		}
		return e(r)
	}
}

// turnTo looks at the file again, and makes a the state at a place, or the last for "".
func (a *archive) turnTo(place string) error {
	content := a.look()
	if content.Timeline != a.content.Timeline {
		a.record, a.compared = -1, nil
	}
	a.content = content
	n, err := a.find("at", place, content.Last())
	if err != nil || n == a.record {
		return err
	}
	state, err := content.At(n)
	if err != nil {
		return err
	}
	entities, err := state.Entities(a.limits)
	if err != nil {
		return err
	}
	a.saved, a.record = newSaved(a.settings, state.File, entities), n
	a.data = state.Data
	return nil
}

// find returns the number of the state at a tick such as "120" or a record such as "r57".
// A place beyond either end stands for that end, since a file that is followed may shrink.
func (a *archive) find(parameter, place string, absent int) (int, error) {
	if place == "" {
		return absent, nil
	}
	digits, isRecord := strings.CutPrefix(place, "r")
	number, err := strconv.ParseUint(digits, 10, 64)
	if errors.Is(err, strconv.ErrSyntax) { // a number out of range is read as the largest
		return 0, refuse(http.StatusBadRequest, "%s is %.40q; give a tick such as 120, or a record such as r57", parameter, place)
	}
	if isRecord {
		return max(int(min(number, uint64(a.content.Last()))), a.content.First()), nil
	}
	if n, found := a.content.Find(number); found {
		return n, nil
	}
	return a.content.First(), nil
}

type archiveOverview struct {
	overview
	File fileInfo `json:"file"`
}

type fileInfo struct {
	Kind     timeline.Kind `json:"kind"`
	Modified time.Time     `json:"modified,omitzero"`
	Problem  string        `json:"problem,omitempty"`
	First    placeInfo     `json:"first"`
	At       placeInfo     `json:"at"`
	Last     placeInfo     `json:"last"`
}

type placeInfo struct {
	Record int    `json:"record"`
	Tick   uint64 `json:"tick"`
	Phase  string `json:"phase"`
}

func (a *archive) place(n int) placeInfo {
	label := a.content.Label(n)
	return placeInfo{n, label.Tick, label.Phase}
}

func (a *archive) describe() fileInfo {
	c := a.content
	info := fileInfo{Kind: c.Kind, Modified: c.Modified, First: a.place(c.First()), At: a.place(a.record), Last: a.place(c.Last())}
	if c.Problem != nil {
		info.Problem = c.Problem.Error()
	}
	return info
}

// overview does not call the components of a level strings.
func (a *archive) overview() overview {
	o := a.saved.overview()
	if a.content.Kind != timeline.OfLevel {
		return o
	}
	written := map[string]bool{}
	for _, c := range a.file.Components {
		written[c.Name] = c.Shape == outline.JSON
	}
	for i, c := range o.Components {
		if written[c.Name] {
			o.Components[i].Type = "JSON"
		}
	}
	return o
}

func (a *archive) snapshot() (download, error) {
	if a.content.Kind == timeline.OfLevel {
		return download{}, refuse(http.StatusConflict, "a level becomes a snapshot only with the game's types")
	}
	data, err := encoded(timeline.Snapshot{File: a.file, Data: a.data})
	return snapshotAt(a.file.Tick, data), err
}

// unlimited is for a state that was within its limits when it was read.
var unlimited = savefile.Limits{
	Bytes: math.MaxInt64, Decompressed: math.MaxInt64, Memory: math.MaxInt64, TagBytes: math.MaxInt64,
	Entities: math.MaxInt32, Index: math.MaxInt32,
}

func encoded(s timeline.Snapshot) ([]byte, error) {
	if s.Data != nil {
		return s.Data, nil
	}
	var data bytes.Buffer
	err := s.Write(&data, unlimited)
	return data.Bytes(), err
}

package inspect

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/orrery/orrery/entity"
)

// mostWatches bounds what each look of the tracer can cost.
const mostWatches = 32

type watchInfo struct {
	ID      entity.ID `json:"id"`
	Alive   bool      `json:"alive"`
	Since   uint64    `json:"since"`
	Changes int       `json:"changes"`
	Pause   []string  `json:"pause"`
	Ended   string    `json:"ended,omitempty"`
}

type watchesReply struct {
	status
	Watches  []watchInfo `json:"watches"`
	PausedBy *trigger    `json:"pausedBy,omitempty"`
}

type historyReply struct {
	Tick    uint64    `json:"tick"`
	ID      entity.ID `json:"id"`
	Since   uint64    `json:"since"`
	Ended   string    `json:"ended,omitempty"` // the handle may now name another entity
	Total   int       `json:"total"`
	Offset  int       `json:"offset"`
	Dropped int       `json:"dropped"`
	Changes []change  `json:"changes"`
	Latest  []change  `json:"latest"` // for each name
	Plots   []plot    `json:"plots,omitempty"`
}

func (l *live) addWatchRoutes(s *site) {
	s.handle("GET watches", s.betweenTicks(l.listWatches))
	s.handle("PUT watch", l.changing(s, l.startWatch), "id", "pause")
	s.handle("DELETE watch", l.changing(s, l.endWatch), "id")
	s.handle("GET history", s.betweenTicks(l.showHistory), "id", "name", "plots", "offset", "limit")
}

func (l *live) listWatches(*request) (any, error) {
	l.tracer.look()
	return watchesReply{l.status(), orEmpty(l.tracer.describe()), l.pausedBy()}, nil
}

func (t *tracer) describe() (infos []watchInfo) {
	for _, w := range t.watches {
		info := watchInfo{ID: w.entity, Alive: w.alive, Since: w.since, Changes: w.total, Pause: []string{}, Ended: w.ended}
		for _, term := range w.terms {
			info.Pause = append(info.Pause, term.text)
		}
		infos = append(infos, info)
	}
	return infos
}

// startWatch also replaces the terms of a watch that runs, which keeps its history.
func (l *live) startWatch(r *request) (any, error) {
	e, err := r.entity(&l.group.Entities)
	if err != nil {
		return nil, err
	}
	t := l.tracer
	t.look()
	var terms []*pauseTerm
	for _, text := range r.Values["pause"] {
		term, err := l.parsePauseTerm(text, e)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	w := t.watchOf(e)
	if w == nil || w.ended != "" {
		fresh := newWatch(t, e)
		t.forget(w)
		if len(t.watches) == mostWatches {
			return nil, refuse(http.StatusConflict, "%d entities are watched, which is the most; end a watch first", mostWatches)
		}
		w, t.watches = fresh, append(t.watches, fresh)
	}
	w.terms = terms
	t.attach()
	return l.listWatches(r)
}

func (t *tracer) watchOf(e entity.ID) *watch {
	if i := slices.IndexFunc(t.watches, func(w *watch) bool { return w.entity == e }); i >= 0 {
		return t.watches[i]
	}
	return nil
}

func (t *tracer) forget(w *watch) {
	if i := slices.Index(t.watches, w); i >= 0 {
		w.ended = "it was asked to end" // it hears of jumps until it is collected
		t.watches = slices.Delete(t.watches, i, i+1)
	}
}

func (l *live) watched(r *request) (*watch, error) {
	e, err := r.handle("id")
	if err != nil {
		return nil, err
	}
	w := l.tracer.watchOf(e)
	if w == nil {
		return nil, refuse(http.StatusNotFound, "entity %v is not watched; its history starts with PUT api/watch?id=%[1]v", e)
	}
	return w, nil
}

func (l *live) endWatch(r *request) (any, error) {
	w, err := l.watched(r)
	if err != nil {
		return nil, err
	}
	l.tracer.forget(w)
	return l.listWatches(r)
}

func (l *live) showHistory(r *request) (any, error) {
	page, windowErr := r.window(100)
	plots, plotsErr := r.flag("plots")
	w, watchErr := l.watched(r)
	if err := cmp.Or(windowErr, plotsErr, watchErr); err != nil {
		return nil, err
	}
	l.tracer.look()
	wanted := func(string) bool { return true }
	if r.Has("name") {
		c := l.census()
		only, found := resolveName(r.Get("name"), c.componentNames())
		if tag, err := c.tagNamed(r.Get("name")); err == nil && (!found || tag.name == r.Get("name")) {
			only, found = tag.name, true
		}
		if !found {
			return nil, refuse(http.StatusNotFound, "there is no component or tag %.80q", r.Get("name"))
		}
		wanted = func(name string) bool { return name == only || name == "" } // birth and death concern every name
	}
	changes := w.newestFirst(wanted)
	reply := historyReply{
		Tick: l.group.Tick, ID: w.entity, Since: w.since, Ended: w.ended, Total: len(changes), Offset: page.offset, Dropped: w.dropped,
		Changes: []change{}, Latest: []change{},
	}
	for _, c := range pageOf(changes, page) {
		reply.Changes = append(reply.Changes, c.resolved(l.group))
	}
	for _, name := range slices.Sorted(maps.Keys(w.byName)) {
		if list := w.byName[name]; name != "" {
			reply.Latest = append(reply.Latest, list[len(list)-1].resolved(l.group))
		}
	}
	if plots {
		reply.Plots = w.plots(wanted, w.since)
	}
	return reply, nil
}

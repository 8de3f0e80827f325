package inspect

// The tracer learns why a value changed by looking. It keeps a copy of each watched entity,
// and compares the two whenever a system, a queue or a watcher starts or ends. So it sees
// writes through any pointer, and no write has to report itself.

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

// tracer is the group's witness while a living entity is watched or the diary records.
type tracer struct {
	game  *live
	group *store.Group

	attached bool
	actors   []store.Actor // who is at work, the outermost first
	editing  bool          // a request is changing the group

	watches  []*watch
	sequence uint64   // of the latest change
	tripped  *trigger // what has paused the game
	diary    diary
}

func newTracer(game *live) *tracer {
	t := &tracer{game: game, group: game.group}
	t.diary.tracer = t
	return t
}

// witnesses lets several inspectors trace one group. It is replaced, never changed, as
// whoever has called Enter on it is going to call Leave.
type witnesses []*tracer

func (all witnesses) Enter(actor store.Actor) {
	for _, t := range all {
		t.noticeResume()
		t.lookWithin(t.actors, t.glanceAt(append(t.actors, actor)))
		t.actors = append(t.actors, actor)
	}
}

func (all witnesses) Leave() {
	for _, t := range all {
		last := len(t.actors) - 1
		t.lookWithin(t.actors[:last], t.glanceAt(t.actors))
		t.actors = t.actors[:last]
	}
}

func (all witnesses) TickEnds() {
	for _, t := range all {
		t.look()
		t.diary.trim(t.group.Tick)
	}
}

func (t *tracer) attach() {
	if !t.attached {
		others, _ := t.group.Witness.(witnesses)
		t.attached, t.group.Witness = true, append(slices.Clip(others), t)
	}
}

func (t *tracer) detach() {
	all, _ := t.group.Witness.(witnesses)
	others := slices.DeleteFunc(slices.Clone(all), func(other *tracer) bool { return other == t })
	t.attached, t.group.Witness = false, nil
	if len(others) > 0 {
		t.group.Witness = others
	}
}

// poll is called between ticks. It lets go of the group once there is nothing to trace.
func (t *tracer) poll() {
	t.noticeResume()
	if !t.attached && len(t.watches) == 0 {
		return
	}
	t.look()
	mayPause := slices.ContainsFunc(t.watches, func(w *watch) bool { return w.alive && len(w.terms) > 0 })
	if mayPause || t.diary.recording && t.game.clock.Paused() {
		t.diary.renew() // the last tick before a pause is the one to read
	}
	t.diary.expire()
	switch needed := t.diary.recording || slices.ContainsFunc(t.watches, func(w *watch) bool { return w.alive }); {
	case needed:
		t.attach()
	case t.attached:
		t.detach()
	}
}

// edit puts what changes down to the inspector itself, until end is called.
func (t *tracer) edit() (end func()) {
	t.look()
	t.editing = true
	return func() {
		t.look()
		t.editing = false
	}
}

// glance says what a look leaves for a later one.
type glance struct {
	quick bool // it leaves large values, as there may be many such looks in a tick
	// midway leaves the links to an entity. The program's code may be about to write a link
	// through a pointer, and an index that was brought up to date now would miss that for good.
	midway bool
}

// glanceAt returns the look for the start or the end of the last of a chain of actors.
func (t *tracer) glanceAt(chain []store.Actor) glance {
	first, last := chain[0], chain[len(chain)-1]
	g := glance{quick: last.Watcher != nil || last.Queued}
	endsPointers := func(a store.Actor) bool { return a.Cause == store.Applying || a.Cause.PutsBack() }
	switch {
	case t.editing || slices.ContainsFunc(chain, endsPointers):
	case first.System != "":
		g.midway = len(chain) > 1 && !first.Commands
	default: // the program's own loop may have set it off
		g.midway = first != store.Actor{}
	}
	return g
}

// look records all that has changed since the last look.
func (t *tracer) look() { t.lookWithin(t.actors, glance{}) }

// lookWithin does not look while one of the enclosing actors is putting a state back, which is one change.
func (t *tracer) lookWithin(enclosing []store.Actor, how glance) {
	if len(t.watches) == 0 || slices.ContainsFunc(enclosing, func(a store.Actor) bool { return a.Cause.PutsBack() }) {
		return
	}
	if store.Checked {
		defer func(check func(store.Access)) { t.group.OnUse = check }(t.group.OnUse)
		t.group.OnUse = nil
	}
	for _, w := range t.watches {
		w.look(how)
	}
}

// author is who made a change.
type author struct {
	System   string `json:"system"`
	Commands bool   `json:"commands,omitempty"`
	Watcher  string `json:"watcher,omitempty"`
	Cause    string `json:"cause,omitempty"`
}

const editing = "editing" // the cause of the inspector's own changes

// system returns the system that set off whatever is running.
func (t *tracer) system() string {
	for _, a := range t.actors {
		if a.System != "" && !t.editing {
			return a.System
		}
	}
	return ""
}

func (t *tracer) author() author {
	by := author{System: t.system()}
	if t.editing {
		by.Cause = editing
	}
	inWatcher := false
	for _, a := range t.actors {
		switch {
		case a.Cause != store.Playing:
			by.Cause = group.Cause(a.Cause).String()
		case a.Watcher != nil && a.Watcher.Kind != 0:
			by.Watcher, inWatcher = describeWatcher(a.Watcher), true
		case a.Queued && a.Watcher == nil:
			by.Watcher = relationRule
		case a.System != "" && inWatcher: // only a lifecycle runs a system's code there
			by.Watcher = "Done of " + a.System
		case a.System != "":
			by.Commands = by.Commands || a.Commands
		}
	}
	return by
}

const relationRule = "the rule of a relation"

var watcherKinds = map[store.Kind]string{
	store.Spawned: "OnSpawn", store.Despawned: "OnDespawn", store.Tagged: "OnTag", store.Untagged: "OnTag",
	store.Added: "OnAdd", store.Removed: "OnRemove", store.Assigned: "OnSet",
}

// describeWatcher returns a text such as "OnSet health: main.shield (rules.go:12)".
func describeWatcher(w *store.Watcher) string {
	text := watcherKinds[w.Kind]
	switch {
	case w.Component != nil:
		text += " " + w.Component.Name
	case w.Tag != nil:
		text += " #" + w.Tag.Name
	}
	code, _ := runtime.CallersFrames([]uintptr{w.Code + 1}).Next() // it expects the address after a call
	switch {
	case strings.Contains(code.Function, "/orrery/internal/links."):
		return relationRule
	case strings.HasSuffix(code.Function, "-fm"): // a method value, whose wrapper has no source
		return text + ": " + path.Base(strings.TrimSuffix(code.Function, "-fm"))
	}
	return fmt.Sprintf("%s: %s (%s:%d)", text, path.Base(code.Function), path.Base(code.File), code.Line)
}

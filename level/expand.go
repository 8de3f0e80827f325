package level

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/store"
)

// draft is one entity of a level whose instances have been unfolded.
type draft struct {
	layers  []layer // the innermost prefab's first
	removed bool
}

// layer is an entry, in one instance of its document.
type layer struct {
	*entry
	scope *scope
}

func (d *draft) top() layer { return d.layers[len(d.layers)-1] }

// scope says what the names of a prefab stand for in one instance. Nil is the level itself.
type scope struct {
	outer          *scope
	root, instance string
}

// resolve returns what the level calls a name. The root of a prefab is the instance
// itself, and its other entities are "instance/name".
func (s *scope) resolve(name string) string {
	for ; s != nil; s = s.outer {
		if first, _, _ := strings.Cut(name, "/"); first == s.root {
			name = s.instance + name[len(first):]
		} else {
			name = s.instance + "/" + name
		}
	}
	return name
}

// drafts are by the names that the level has for them.
type drafts map[string]*draft

// namesIn yields the entities that a scope can refer to, as it calls them.
func (all drafts) namesIn(s *scope) func(func(string) bool) {
	return func(yield func(string) bool) {
		prefix := ""
		if s != nil {
			prefix = s.resolve(s.root) + "/"
			if !yield(s.root) {
				return
			}
		}
		for name := range all {
			if own, ok := strings.CutPrefix(name, prefix); ok && !yield(own) {
				return
			}
		}
	}
}

func (l *library) expand(all drafts, entries []*entry, s *scope) error {
	for _, e := range entries {
		if e.isPart() {
			continue
		}
		if err := l.addEntity(all, e, s); err != nil {
			return inFile(e.file, err)
		}
	}
	for _, e := range entries {
		if !e.isPart() {
			continue
		}
		d := all[s.resolve(e.Name)]
		if d == nil || d.removed && e.Kind != jsontree.Null {
			return inFile(e.file, unknown(e.Value, "part of an instance called", e.Name, all.namesIn(s)))
		}
		d.layers, d.removed = append(d.layers, layer{e, s}), e.Kind == jsontree.Null
	}
	return nil
}

func (l *library) addEntity(all drafts, e *entry, s *scope) error {
	const draftSize = 256
	name := s.resolve(e.Name)
	if other := all[name]; other != nil {
		return failf(e.Value, "the name is also that of the entity at %s:%d", other.top().file, other.top().Line)
	}
	if err := l.room.Spend(draftSize+len(name), 1); err != nil {
		return e.Fail(err)
	}
	if e.prefab == nil {
		all[name] = &draft{}
	} else if err := l.expand(all, e.prefab.entries, &scope{s, e.prefab.root, e.Name}); err != nil {
		return err
	}
	all[name].layers = append(all[name].layers, layer{e, s})
	return nil
}

// content is the components of an entity, as CBOR of today's types, and its tags.
type content struct {
	values map[*store.Component][]byte
	tags   map[string]bool
}

// written is a value as far as the layers have come.
type written struct {
	setting // the last one
	file    string
	data    []byte
}

// referrer returns the handle for a name or an id that a scope has used.
type referrer func(s *scope, text string, at *jsontree.Value) (entity.ID, error)

// flatten lays the layers of a draft over one another.
func (l *library) flatten(d *draft, refer referrer) (content, error) {
	c, values := content{map[*store.Component][]byte{}, map[string]bool{}}, map[*store.Component]written{}
	for _, y := range d.layers {
		r := valueReader{l.types.dialects, &l.room, func(text string, at *jsontree.Value) (entity.ID, error) { return refer(y.scope, text, at) }}
		for _, component := range y.lacks {
			delete(values, component)
		}
		for _, s := range y.settings {
			data, err := r.layOver(values[s.component], s)
			if err != nil {
				return c, inFile(y.file, err)
			}
			values[s.component] = written{s, y.file, data}
		}
		for _, name := range y.lacksTags {
			delete(c.tags, name)
		}
		for _, name := range y.tags {
			c.tags[name] = true
		}
	}
	for _, component := range slices.SortedFunc(maps.Keys(values), byName) {
		w := values[component]
		data, err := w.dialect.current(w.data, &l.room)
		if err != nil {
			return c, inFile(w.file, w.value.Fail(err))
		}
		c.values[component] = data
	}
	return c, nil
}

func byName(a, b *store.Component) int { return strings.Compare(a.Name, b.Name) }

// layOver can bring what lies below up to today's version, but no value back to an older one.
func (r *valueReader) layOver(below written, s setting) ([]byte, error) {
	base := below.data
	switch {
	case below.dialect == s.dialect:
	case below.data == nil || s.dialect.covers(s.value):
		base = s.dialect.blank
	case !s.dialect.migrates():
		var err error
		if base, err = below.dialect.current(below.data, r.room); err != nil {
			return nil, inFile(below.file, below.value.Fail(err))
		}
	default:
		return nil, failf(s.value, "it overrides some fields of an older type, and %s:%d has another version; give every field, or write it as %q",
			below.file, below.value.Line, versioned(s.component.Name, s.component.Evolution.Version))
	}
	data, err := r.value(nil, s.dialect.form, base, s.value)
	if at, ok := err.(*jsontree.Error); ok && s.dialect.migrates() { //nolint:errorlint // the reader returns it bare
		at.Err = fmt.Errorf("%w (it is read as the older type %v; today's is written %q)", at.Err, s.dialect.goType, versioned(s.component.Name, s.component.Evolution.Version))
	}
	return data, err
}

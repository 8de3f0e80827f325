package relation

// The links of a Relation[L] have the type L: One and Many check that before they make one.

import (
	"iter"
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/store"
)

// Relation reaches one relation of one group, whose links have the type L. It stays valid
// for the life of the group, and sees every way of writing the component.
//
// Link and Unlink are structural changes: they need the group to themselves, and in a
// watcher they are queued. The other methods only read, and allocate nothing.
type Relation[L any] struct {
	group     *store.Group
	component *store.Component
	links     *links.Relation
}

// One returns the relation to one target whose component is R. [group.ChildOf] is such a
// relation, with the rule [Keep].
func One[R any](g *group.Group) Relation[R] { return open[R](g, reflect.TypeFor[R](), false) }

// Many returns the relation to many targets whose component is R. Write only R: Many[Allies](g).
func Many[R ~[]L, L any](g *group.Group) Relation[L] { return open[L](g, reflect.TypeFor[R](), true) }

func open[L any](g *group.Group, t reflect.Type, many bool) Relation[L] {
	record := store.Open(g)
	c := record.ComponentFor(t)
	switch {
	case c.Link == nil:
		mistake("%v is not declared as a relation; add relation.Define[%[1]v] to a registry or to Register", t)
	case c.Link.Many != many:
		mistake("%v has many targets; reach it with relation.Many[%[1]v]", t)
	}
	record.Declare(store.Access{Component: c})
	return Relation[L]{record, c, links.Of(record, c)}
}

// Link gives source the link. It replaces the one to the same target, or in a relation to one
// target any. It returns false and changes nothing if either entity is not alive, if the link
// closes a forbidden cycle, or if a shared entity would have to save the handle of a local one
// other than a predicted spawn.
func (r Relation[L]) Link(source entity.ID, link L) bool {
	return r.links.Link(source, unsafe.Pointer(&link))
}

// Unlink removes the link from source to target, and reports whether there was one. A source
// loses the component with its last link.
func (r Relation[L]) Unlink(source, target entity.ID) bool { return r.links.Unlink(source, target) }

// Has reports whether source has a link to target.
func (r Relation[L]) Has(source, target entity.ID) bool {
	use(r.group, r.component)
	return r.links.Has(source, target)
}

// Get returns a shallow copy of the link from source to target.
func (r Relation[L]) Get(source, target entity.ID) (link L, ok bool) {
	use(r.group, r.component)
	if found := r.links.Find(source, target); found != nil {
		return *(*L)(found), true
	}
	return link, false
}

// Target returns the first of source's targets.
func (r Relation[L]) Target(source entity.ID) (entity.ID, bool) {
	for target := range r.Targets(source) {
		return target, true
	}
	return entity.ID{}, false
}

// Targets yields source's targets in the order in which they were linked. The loop may change the
// group: it visits the links that source had at its start, but for targets that have died since.
func (r Relation[L]) Targets(source entity.ID) iter.Seq[entity.ID] {
	return func(yield func(entity.ID) bool) {
		r.eachLink(source, func(target entity.ID, _ L) bool { return yield(target) })
	}
}

// Links is [Relation.Targets] with a shallow copy of each link.
func (r Relation[L]) Links(source entity.ID) iter.Seq2[entity.ID, L] {
	return func(yield func(entity.ID, L) bool) { r.eachLink(source, yield) }
}

func (r Relation[L]) eachLink(source entity.ID, yield func(entity.ID, L) bool) {
	use(r.group, r.component)
	form, value := r.component.Link, r.component.Pointer(source)
	if value == nil {
		return
	}
	all := unsafe.Slice((*L)(form.At(value, 0)), form.Len(value))
	for i := range all {
		target := *form.TargetIn(unsafe.Pointer(&all[i]))
		if r.links.Shows(target) && !yield(target, all[i]) {
			return
		}
	}
}

// Sources yields the entities that have a link to target, in handle order. The loop may change
// the group: a source that has died or lost its link before its turn is not visited.
func (r Relation[L]) Sources(target entity.ID) iter.Seq[entity.ID] {
	return func(yield func(entity.ID) bool) {
		use(r.group, r.component)
		if r.links.Shows(target) {
			r.links.Walk(target, yield)
		}
	}
}

// CountSources returns how many entities have a link to target, without visiting them.
func (r Relation[L]) CountSources(target entity.ID) int {
	use(r.group, r.component)
	if !r.links.Shows(target) {
		return 0
	}
	return r.links.Count(target)
}

// use tells a checked build that c is read.
func use(g *store.Group, c *store.Component) {
	if store.Checked {
		g.Use(store.Access{Component: c})
	}
}

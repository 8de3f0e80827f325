package sim

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/tags"
)

// A kind is a component, a tag or a resource, with its values mapped to those of the model.
// A kind with nothing but a name is a note: something that the library remembers of an entity or a
// game, and that goes back with it, but that a program cannot read and a copy does not get.
type kind struct {
	name, world string
	definition  []member.Definition
	plain       []member.Definition // if set, takes the place of a definition with rules on a bare copy
	resource    bool
	private     bool
	guarded     bool // only its own feature writes it

	fit         func(value) value // the value that comes back
	get         func(*node, entity.ID) (value, bool)
	boxed       func(value) any // nil unless it is a component
	set, mutate func(*node, entity.ID, value)
	remove      func(*node, entity.ID)
	queueSet    func(*node, *group.Commands, entity.ID, value)
	queueRemove func(*node, *group.Commands, entity.ID)
	watch       func(n *node, tell func(change, entity.ID, value))
}

func (k *kind) isNote() bool { return k.get == nil }

// isSchedulers reports whether it is a resource that a plugin keeps, which a node without the plugin lacks.
func (k *kind) isSchedulers() bool { return k.resource && k.definition == nil }

type change string

const (
	added   change = "added"
	written change = "written"
	removed change = "removed"
)

type (
	health struct{ Points, Max int }
	bag    struct{ Items []int }
	target struct{ Who entity.ID }
	secret struct{ Code int }
)

var (
	healths = component("health", "core",
		func(h *health, v value) { *h = health{v.A, v.B} },
		func(h health) value { return value{A: h.Points, B: h.Max} })
	// A bag is changed in place, which shows a copy that is not deep.
	bags = component("bag", "gear",
		func(b *bag, v value) { b.Items = append(b.Items[:0], v.A, v.B) },
		func(b bag) value { return value{A: b.Items[0], B: b.Items[1]} })
	targets = component("target", "core",
		func(t *target, v value) { t.Who = v.Ref },
		func(t target) value { return value{Ref: t.Who} })
	secrets = component("secret", "core",
		func(c *secret, v value) { c.Code = v.A },
		func(c secret) value { return value{A: c.Code} }, member.Private()).notSent()
	parents = builtIn("parent",
		func(c *group.ChildOf, v value) { c.Parent = v.Ref },
		func(c group.ChildOf) value { return value{Ref: c.Parent} }).guard()
	reds  = tag("red")
	blues = tag("blue")

	basicKinds = []*kind{healths, bags, targets, secrets, parents, reds, blues}
)

func (k *kind) guard() *kind {
	k.guarded = true
	return k
}

func (k *kind) notSent() *kind {
	k.private = true
	return k
}

func component[T any](name, world string, write func(*T, value), read func(T) value, opts ...member.Option) *kind {
	k := builtIn(name, write, read)
	k.world, k.definition = world, []member.Definition{member.Define[T](name, opts...)}
	return k
}

func builtIn[T any](name string, write func(*T, value), read func(T) value) *kind {
	build := func(v value) (c T) {
		write(&c, v)
		return c
	}
	return &kind{
		name:  name,
		fit:   func(v value) value { return read(build(v)) },
		boxed: func(v value) any { return build(v) },
		get: func(n *node, e entity.ID) (value, bool) {
			if c, ok := group.Get[T](n.Group, e); ok {
				return read(c), true
			}
			return value{}, false
		},
		set: func(n *node, e entity.ID, v value) { group.Set(n.Group, e, build(v)) },
		mutate: func(n *node, e entity.ID, v value) {
			if c := group.Mut[T](n.Group, e); c != nil {
				write(c, v)
			}
		},
		remove:      func(n *node, e entity.ID) { group.Remove[T](n.Group, e) },
		queueSet:    func(_ *node, c *group.Commands, e entity.ID, v value) { group.QueueSet(c, e, build(v)) },
		queueRemove: func(_ *node, c *group.Commands, e entity.ID) { group.QueueRemove[T](c, e) },
		watch: func(n *node, tell func(change, entity.ID, value)) {
			group.OnAdd(n.Group, func(e entity.ID, c T) { tell(added, e, read(c)) })
			group.OnSet(n.Group, func(e entity.ID, c T) { tell(written, e, read(c)) })
			group.OnRemove(n.Group, func(e entity.ID, c T) { tell(removed, e, read(c)) })
		},
	}
}

func tag(name string) *kind {
	return &kind{
		name:        name,
		fit:         func(value) value { return value{} },
		get:         func(n *node, e entity.ID) (value, bool) { return value{}, tags.Named(n, name).Has(e) },
		set:         func(n *node, e entity.ID, _ value) { tags.Named(n, name).Add(e) },
		remove:      func(n *node, e entity.ID) { tags.Named(n, name).Remove(e) },
		queueSet:    func(n *node, c *group.Commands, e entity.ID, _ value) { c.Tag(e, tags.Named(n, name)) },
		queueRemove: func(n *node, c *group.Commands, e entity.ID) { c.Untag(e, tags.Named(n, name)) },
		watch: func(n *node, tell func(change, entity.ID, value)) {
			n.OnTag(tags.Named(n, name), func(e entity.ID, tagged bool) {
				if tagged {
					tell(added, e, value{})
				} else {
					tell(removed, e, value{})
				}
			})
		},
	}
}

func resource[T ~struct{ A, B int }](name string) *kind {
	return &kind{
		name: name, resource: true, guarded: true,
		definition: []member.Definition{member.DefineResource[T](name)},
		get: func(n *node, _ entity.ID) (value, bool) {
			r, ok := resources.Get[T](n)
			numbers := struct{ A, B int }(r)
			return value{A: numbers.A, B: numbers.B}, ok
		},
		set:    func(n *node, _ entity.ID, v value) { resources.Insert(n, T{v.A, v.B}) },
		remove: func(n *node, _ entity.ID) { resources.Remove[T](n) },
	}
}

// freeKinds are those that any edit may write.
func (s *sim) freeKinds() []*kind {
	return slices.DeleteFunc(slices.Clone(s.kinds), func(k *kind) bool { return k.guarded || k.isNote() })
}

// anyValue has few numbers to choose from, so that a value often returns to an earlier one.
func (s *sim) anyValue(k *kind) value {
	return k.fit(value{A: s.IntN(6), B: s.IntN(3), Ref: s.anyEntity()})
}

// anyEntity is alive, or zero if nothing is.
func (s *sim) anyEntity() entity.ID {
	if len(s.model.living) == 0 {
		return entity.ID{}
	}
	return oneOf(s, s.model.entities()...)
}

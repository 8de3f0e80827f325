package sim

import (
	"fmt"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
)

// Operations are whole. A body's two parts lie in two members and are only ever written together,
// with one number. So a watcher of either part must find that number in the other, on every node.
type (
	collider struct{ Size int }
	mass     struct{ Size int }
	body     struct {
		Collider collider
		Mass     mass
	}
)

var (
	colliders = component("collider", "core",
		func(c *collider, v value) { c.Size = v.A },
		func(c collider) value { return value{A: c.Size} }).guard()
	masses = component("mass", "gear",
		func(m *mass, v value) { m.Size = v.A },
		func(m mass) value { return value{A: m.Size} }).guard()
)

func init() { register(bundles) }

func bundles(s *sim) {
	s.kinds = append(s.kinds, colliders, masses)
	s.opened = append(s.opened, func(n *node) {
		watchWhole(s, n, colliders, masses)
		watchWhole(s, n, masses, colliders)
	})
	inserting := func() edit {
		e, size, bodies := s.anyEntity(), s.IntN(6), group.NewBundle[body](s.server.Group)
		b := body{collider{size}, mass{size}}
		return edit{
			name:   fmt.Sprintf("give %v a body of %d", e, size),
			direct: func() { bodies.Insert(e, b) },
			queue:  func(c *group.Commands) { bodies.QueueInsert(c, e, b) },
			model:  func() { s.set(e, map[*kind]value{colliders: {A: size}, masses: {A: size}}) },
		}
	}
	removing := func() edit {
		e := s.anyEntity()
		return edit{
			name:   fmt.Sprint("remove the body of ", e),
			direct: func() { group.NewBundle[body](s.server.Group).Remove(e) },
			model: func() {
				s.remove(e, colliders)
				s.remove(e, masses)
			},
		}
	}
	s.edits = append(s.edits, inserting, inserting, inserting, removing)
}

func watchWhole(s *sim, n *node, watched, other *kind) {
	watched.watch(n, func(what change, e entity.ID, v value) {
		if what == removed {
			return
		}
		if found, ok := other.get(n, e); !ok || found != v {
			s.failf("on %s the %s of %v was %s as %v, and its watcher found the %s %v (%t)", n.name, watched.name, e, what, v, other.name, found, ok)
		}
	})
}

package sim

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/resources"
)

// Watchers that write. A recruit gets full health, a full bag, a tag and an item, and loses its secret.
// Whoever dies with a bag leaves loot and a coin in the purse. The watchers never ask why they are
// called, so put-back state stays exact only if the library sees to it.
type recruit struct{}

var recruits = component("recruit", "gear", func(*recruit, value) {}, func(recruit) value { return value{} })

func init() { register(watchers) }

func watchers(s *sim) {
	s.kinds = append(s.kinds, recruits)
	s.opened = append(s.opened, func(n *node) {
		noteSpawn := s.noteSpawn
		if n.name == gatewayName { // it has the whole game, and must pass on only what the zone has done
			noteSpawn = func(cell, entity.ID) {}
		} else if n.role != authority {
			return
		}
		group.OnAdd(n.Group, func(e entity.ID, _ recruit) {
			group.Set(n.Group, e, health{100, 100})
			bags.mutate(n, e, value{A: 9})
			group.Remove[secret](n.Group, e)
			blues.set(n, e, value{})
			noteSpawn(cell{e, recruits}, n.Spawn(group.ChildOf{Parent: e}))
		})
		n.OnDespawn(func(e entity.ID) {
			if group.Has[bag](n.Group, e) && !s.loading {
				noteSpawn(cell{e, bags}, n.Spawn(target{e}))
				if p := resources.Mut[purse](n); p != nil {
					p.B++
				}
			}
		})
	})
	s.gained = append(s.gained, func(e entity.ID, k *kind) {
		if k == recruits {
			s.set(e, map[*kind]value{healths: {A: 100, B: 100}, blues: {}})
			s.remove(e, secrets)
			if s.model.has(e, bags) {
				s.set(e, map[*kind]value{bags: {A: 9}})
			}
			s.spawn(s.takeSpawn(cell{e, recruits}), map[*kind]value{parents: {Ref: e}})
		}
	})
	s.dying = append(s.dying, func(e entity.ID) {
		if s.model.has(e, bags) {
			s.spawn(s.takeSpawn(cell{e, bags}), map[*kind]value{targets: {Ref: e}})
			money := cell{entity.ID{}, purses}
			if v, ok := s.model.cells[money]; ok {
				s.model.cells[money] = value{A: v.A, B: v.B + 1}
			}
		}
	})
}

// noteSpawn keeps the handle of what a watcher spawned in answer to a cell.
func (s *sim) noteSpawn(cause cell, e entity.ID) { s.spawned[cause] = append(s.spawned[cause], e) }

func (s *sim) takeSpawn(cause cell) entity.ID {
	handles := s.spawned[cause]
	if len(handles) == 0 {
		s.failf("the watcher of the %s of %v was not called", cause.kind.name, cause.entity)
		return entity.ID{}
	}
	s.spawned[cause] = handles[1:]
	return handles[0]
}

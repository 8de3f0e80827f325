package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

// An edit is one change of the server's group. Either direct or queue is called, and then model.
type edit struct {
	name   string
	direct func()
	queue  func(*group.Commands) // nil if it cannot be queued
	model  func()
}

// crowd is the number of entities from which more die than are born.
const crowd = 20

type purse struct{ A, B int }

var purses = resource[purse]("purse")

func init() { register(edits) }

func edits(s *sim) {
	s.kinds = append(s.kinds, purses)
	s.edits = append(s.edits, s.spawning, s.spawning, s.spawningMany, s.setting, s.setting, s.setting, s.mutating, s.mutating,
		s.removing, s.despawning, s.despawningTree, s.editingMatches, s.paying)
	s.actions = append(s.actions,
		action{"edit", 8, s.editSome},
		action{"transaction", 5, func() { s.transact(2) }},
		action{"compact", 1, func() { s.server.Compact() }})
	s.plugins = append(s.plugins, func(n *node) schedule.Plugin {
		return schedule.Plugin{Name: "edits", Systems: []schedule.System{onServer(n, schedule.Update, "edit", func() {
			if !s.calm {
				s.editSome()
			}
		})}}
	})
}

func (s *sim) anyEdit() edit {
	if len(s.model.living) > crowd && s.oneIn(2) {
		return s.despawningTree()
	}
	return oneOf(s, s.edits...)()
}

// editSome makes a few edits, directly or through one queue. The model makes no difference.
func (s *sim) editSome() {
	if s.oneIn(2) {
		for range 1 + s.IntN(3) {
			e := s.anyEdit()
			s.notef("  %s", e.name)
			e.direct()
			e.model()
		}
		return
	}
	commands := group.NewCommands(s.server.Group)
	var queued []edit
	for range 1 + s.IntN(6) {
		if e := s.anyEdit(); e.queue != nil {
			s.notef("  queue: %s", e.name)
			e.queue(commands)
			queued = append(queued, e)
		}
	}
	commands.Apply()
	for _, e := range queued {
		e.model()
	}
}

// transact edits within a transaction that succeeds, fails or panics.
func (s *sim) transact(depth int) {
	before, outcome := s.now(), oneOf(s, nil, errRefused, errTrap)
	err := catchTrap(func() error {
		return snapshot.Transact(s.server.Group, func() error {
			s.editSome()
			if depth > 1 && s.oneIn(3) {
				s.transact(depth - 1)
				s.editSome()
			}
			if errors.Is(outcome, errTrap) {
				panic(errTrap)
			}
			return outcome
		})
	})
	if !errors.Is(err, outcome) {
		s.failf("a transaction gave %v, want %v", err, outcome)
	}
	if outcome != nil {
		s.notef("  undone by: %v", outcome)
		s.putBack(before.model)
		s.expectBytes(before.file, "a failed transaction")
	}
}

var errRefused = errors.New("refused")

func catchTrap(call func() error) (err error) {
	defer func() {
		if p := recover(); p == any(errTrap) {
			err = errTrap
		} else if p != nil {
			panic(p)
		}
	}()
	return call()
}

func (s *sim) anyComponents() (values map[*kind]value, boxed []any) {
	values = map[*kind]value{}
	for _, k := range append(s.freeKinds(), parents) {
		if k.boxed != nil && s.oneIn(2) {
			values[k] = s.anyValue(k)
			boxed = append(boxed, k.boxed(values[k]))
		}
	}
	return values, boxed
}

func (s *sim) spawning() edit {
	values, boxed := s.anyComponents()
	var e entity.ID
	return edit{
		name:   fmt.Sprintf("spawn %+v", boxed),
		direct: func() { e = s.server.Spawn(boxed...) },
		queue:  func(c *group.Commands) { e = c.Reserve(boxed...) },
		model:  func() { s.spawn(e, values) },
	}
}

func (s *sim) spawningMany() edit {
	n, v := 2+s.IntN(3), s.anyValue(healths)
	var born []entity.ID
	return edit{
		name:   fmt.Sprint("spawn ", n),
		direct: func() { born = s.server.SpawnN(n, healths.boxed(v)) },
		model: func() {
			for _, e := range born {
				s.spawn(e, map[*kind]value{healths: v})
			}
		},
	}
}

func (s *sim) setting() edit {
	e, k := s.anyEntity(), oneOf(s, s.freeKinds()...)
	v := s.anyValue(k)
	return edit{
		name:   fmt.Sprintf("set the %s of %v to %v", k.name, e, v),
		direct: func() { k.set(s.server, e, v) },
		queue:  func(c *group.Commands) { k.queueSet(s.server, c, e, v) },
		model:  func() { s.set(e, map[*kind]value{k: v}) },
	}
}

func (s *sim) mutating() edit {
	e, k := s.anyEntity(), oneOf(s, slices.DeleteFunc(s.freeKinds(), func(k *kind) bool { return k.mutate == nil })...)
	v := s.anyValue(k)
	return edit{
		name:   fmt.Sprintf("change the %s of %v to %v", k.name, e, v),
		direct: func() { k.mutate(s.server, e, v) },
		model: func() {
			if s.model.has(e, k) {
				s.set(e, map[*kind]value{k: v})
			}
		},
	}
}

func (s *sim) removing() edit {
	e, k := s.anyEntity(), oneOf(s, append(s.freeKinds(), parents)...)
	return edit{
		name:   fmt.Sprintf("remove the %s of %v", k.name, e),
		direct: func() { k.remove(s.server, e) },
		queue:  func(c *group.Commands) { k.queueRemove(s.server, c, e) },
		model:  func() { s.remove(e, k) },
	}
}

func (s *sim) despawning() edit {
	e := s.anyEntity()
	return edit{
		name:   fmt.Sprint("despawn ", e),
		direct: func() { s.server.Despawn(e) },
		queue:  func(c *group.Commands) { c.Despawn(e) },
		model:  func() { s.despawn(e) },
	}
}

func (s *sim) despawningTree() edit {
	root := s.anyEntity()
	return edit{
		name:   fmt.Sprint("despawn the tree of ", root),
		direct: func() { s.server.DespawnRecursive(root) },
		model: func() {
			for _, e := range s.model.tree(root) {
				s.despawn(e)
			}
		},
	}
}

func (s *sim) editingMatches() edit {
	v := s.anyValue(healths)
	return edit{
		name:   fmt.Sprint("give all with a secret the health ", v),
		direct: func() { join.Set(join.New0(s.server.Group, join.With[secret]()), health{v.A, v.B}) },
		model: func() {
			for _, e := range s.model.having(secrets) {
				s.set(e, map[*kind]value{healths: v})
			}
		},
	}
}

func (s *sim) paying() edit {
	var none entity.ID
	if s.oneIn(3) {
		return edit{
			name:   "remove the purse",
			direct: func() { purses.remove(s.server, none) },
			model:  func() { delete(s.model.cells, cell{none, purses}) },
		}
	}
	v := value{A: s.IntN(4)}
	return edit{
		name:   fmt.Sprint("fill the purse with ", v),
		direct: func() { purses.set(s.server, none, v) },
		model:  func() { s.model.cells[cell{none, purses}] = v },
	}
}

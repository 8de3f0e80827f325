package sim

import (
	"errors"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

// A node is one running program: the server, a client, or one that opens a file.
type node struct {
	*group.Group
	app      *schedule.App
	game     *predict.Server[keys] // of the server
	name     string
	role     role
	bare     bool
	everyone *join.Query0
	checks   []func(held *model) // of the node's own readers, against what its group holds
}

const serverName = "the server"

type role int

const (
	authority role = iota
	replica
)

func (s *sim) newNode(name string, r role) *node {
	n := &node{Group: group.New(), name: name, role: r}
	s.declare(n)
	var plugins []schedule.Plugin
	for _, plugin := range s.plugins {
		plugins = append(plugins, plugin(n))
	}
	var err error
	n.app, err = schedule.New(n.Group, schedule.Config{Step: frameTime, Transactional: s.transactional && r == authority}, plugins...)
	s.must(err, "making "+name)
	n.app.Pause() // RunTick runs the ticks, and the server's Update only its networking
	n.everyone = join.New0(n.Group)
	for _, opened := range s.opened {
		opened(n)
	}
	return n
}

func (s *sim) declare(n *node) {
	for _, world := range []string{"core", "gear"} {
		n.AddWorld(world, member.NewRegistry(s.definitionsIn(n, world)...))
	}
	n.Register(s.definitionsIn(n, "")...)
	if n.name != serverName && n.name != pilotName {
		n.AddWorld("predict", member.NewRegistry(predictTypes...))
	}
}

func (s *sim) definitionsIn(n *node, world string) (definitions []member.Definition) {
	for _, k := range s.kinds {
		if k.world == world && n.bare && k.plain != nil {
			definitions = append(definitions, k.plain...)
		} else if k.world == world {
			definitions = append(definitions, k.definition...)
		}
	}
	return definitions
}

// read returns what the node's group holds.
func (s *sim) read(n *node) *model {
	m := newModel()
	m.tick = n.Tick()
	for e := range n.everyone.All() {
		if !e.IsLocal() {
			m.living[e] = true
		}
	}
	for _, k := range s.kinds {
		holders := m.living
		if k.isNote() || k.isSchedulers() && n.name == pilotName {
			continue
		} else if k.resource {
			holders = map[entity.ID]bool{{}: true}
		}
		for e := range holders {
			if v, ok := k.get(n, e); ok {
				m.cells[cell{e, k}] = v
			}
		}
	}
	return m
}

// compare fails unless the node holds what is wanted, and its readers agree.
func (s *sim) compare(n *node, want *model) {
	if err := s.read(n).differ(want); err != nil {
		s.failf("on %s %v", n.name, err)
	}
	n.checkReaders(want)
}

func (n *node) checkReaders(held *model) {
	for _, check := range n.checks {
		check(held)
	}
}

// onServer returns a system with the whole group, which runs only on the server.
func onServer(n *node, phase schedule.Phase, name string, run func()) schedule.System {
	return phase.System(name, schedule.Exclusive(func(*group.Group, schedule.Time) error {
		if n.role == authority {
			run()
		}
		return nil
	}))
}

// tick runs one tick of the server, in which a system may panic.
func (s *sim) tick() {
	before := s.model.clone()
	callAll(s.beforeTick)
	s.notef("tick %d", s.model.tick)
	err := s.survive(s.sometimes(inSystem), s.server.app.RunTick)
	var failed *schedule.Error
	if err != nil && (!errors.As(err, &failed) || failed.RolledBack != s.transactional) {
		s.must(err, "a failed tick")
	}
	committed := err == nil || !s.transactional
	if committed {
		s.model.tick++
	} else {
		s.putBack(before)
	}
	for _, after := range s.afterTick {
		after(committed)
	}
}

// putBack undoes a transaction in the model.
func (s *sim) putBack(before *model) {
	s.model = before
	clear(s.spawned)
}

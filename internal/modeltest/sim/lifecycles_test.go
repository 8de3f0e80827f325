package sim

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
)

// A lifecycle follows every entity with an engine. On the server the model predicts each Init and
// Done. On a client they must alternate, and after a tick all that match have begun.
type engine struct{ Turns int }

var (
	engines = component("engine", "core",
		func(e *engine, v value) { e.Turns = v.A },
		func(e engine) value { return value{A: e.Turns} })
	begun = &kind{name: "begun"}
)

func init() { register(lifecycles) }

func lifecycles(s *sim) {
	s.kinds = append(s.kinds, engines, begun)
	s.plugins = append(s.plugins, func(n *node) schedule.Plugin {
		return schedule.Plugin{Name: "engines", Systems: []schedule.System{
			schedule.Update.System("run engines", func(setup *schedule.Setup) schedule.Func {
				return schedule.Each(setup, join.New1[engine], engineSteps(s, n))
			}),
			onServer(n, schedule.Update, "model engines", func() { modelEngines(s) }),
		}}
	})
	s.losing = append(s.losing, func(e entity.ID, k *kind) {
		if k == engines && s.model.has(e, begun) {
			s.expect("Done", e, s.model.get(e, engines).A)
			s.remove(e, begun)
		}
	})
}

func engineSteps(s *sim, n *node) schedule.Lifecycle[join.Row1[engine]] {
	running := map[entity.ID]bool{}
	step := func(name string, begins bool) func(entity.ID, join.Row1[engine]) error {
		return func(e entity.ID, row join.Row1[engine]) error {
			if n.role == authority {
				s.called(name, e, row.Get().Turns)
			} else {
				s.flip(running, e, begins, n.name+"'s lifecycle")
			}
			return nil
		}
	}
	if n.role == replica {
		n.checks = append(n.checks, func(held *model) { s.same(n, "the lifecycle", sorted(running), held.having(engines)) })
	}
	return schedule.Lifecycle[join.Row1[engine]]{
		Init: step("Init", true),
		Done: step("Done", false),
		Frame: func(_ entity.ID, row join.Row1[engine], _ schedule.Time) error {
			if n.role == authority && !s.calm {
				row.Get().Turns++
			}
			return nil
		},
	}
}

func modelEngines(s *sim) {
	for _, e := range s.model.having(engines) {
		turns := s.model.get(e, engines).A
		if !s.model.has(e, begun) {
			s.expect("Init", e, turns)
		}
		if !s.calm {
			turns++
		}
		s.set(e, map[*kind]value{begun: {}, engines: {A: turns}})
	}
}

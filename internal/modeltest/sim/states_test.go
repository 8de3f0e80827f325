package sim

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
)

// The game goes from stage to stage. On the server the model predicts each OnExit and OnEnter. On a
// client they must alternate and end in the stage that it holds, however the packets fell.
type stage int

const (
	stages  = 3
	noStage = stage(-1)
)

func init() { register(states) }

func states(s *sim) {
	var none entity.ID
	machines := map[*node]*schedule.State[stage]{}
	current := &kind{name: "stage", resource: true, guarded: true, get: func(n *node, _ entity.ID) (value, bool) {
		return value{A: int(machines[n].Current())}, true
	}}
	next, entered := &kind{name: "next stage"}, &kind{name: "entered"}
	restarting := &kind{name: "restarting"}
	plugin, restarts := schedule.States[stage], s.oneIn(2)
	if restarts {
		plugin = schedule.Scenes[stage]
	}
	s.kinds = append(s.kinds, current, next, entered, restarting)
	s.model.cells[cell{none, current}] = value{}

	choose := func(n *node, setup *schedule.Setup) schedule.Func {
		setup.TakeGroup()
		machines[n] = schedule.StateOf[stage](setup)
		return func(schedule.Time) error {
			if n.role == authority && !s.calm && s.oneIn(4) {
				chosen := s.IntN(stages)
				machines[n].Set(stage(chosen))
				s.model.cells[cell{none, next}] = value{A: chosen}
				delete(s.model.cells, cell{none, restarting})
			} else if restarts && n.role == authority && !s.calm && s.oneIn(8) {
				machines[n].Restart()
				s.model.cells[cell{none, next}] = s.model.get(none, current)
				s.model.cells[cell{none, restarting}] = value{}
			}
			return nil
		}
	}
	s.plugins = append(s.plugins,
		func(*node) schedule.Plugin { return plugin("stage", stage(0)) },
		func(n *node) schedule.Plugin {
			chooser := schedule.Update.System("choose", func(setup *schedule.Setup) schedule.Func { return choose(n, setup) })
			return schedule.Plugin{Name: "stages", Systems: append(stageSystems(s, n, current), chooser)}
		})
	if restarts {
		decorate(s, current)
	}
	s.beforeTick = append(s.beforeTick, func() {
		from, to, started := s.model.get(none, current), s.model.get(none, next), s.model.has(none, entered)
		again := s.model.has(none, restarting)
		delete(s.model.cells, cell{none, restarting})
		if started && from == to && !again {
			return
		}
		if started {
			s.expect("OnExit", from.A)
		}
		s.expect("OnEnter", to.A)
		s.model.cells[cell{none, current}], s.model.cells[cell{none, entered}] = to, value{}
	})
}

// decorate has each tick of the server put up a local prop that belongs to the present stage. Loads
// and restores leave props behind, and none of another stage may be left when the next tick runs.
func decorate(s *sim, current *kind) {
	s.plugins = append(s.plugins, func(n *node) schedule.Plugin {
		return schedule.Plugin{Name: "props", Systems: []schedule.System{onServer(n, schedule.Update, "props", func() {
			held, _ := current.get(n, entity.ID{})
			for e, row := range join.New1[join.Read[schedule.BelongsTo[stage]]](n.Group).All() {
				if owner := row.Get().Get().State; owner != stage(held.A) {
					s.failf("the prop %v of stage %d is still there in stage %d", e, owner, held.A)
				}
			}
			n.SpawnLocal(schedule.BelongsTo[stage]{State: stage(held.A)})
		})}}
	})
}

func stageSystems(s *sim, n *node, current *kind) (systems []schedule.System) {
	inside := noStage
	passage := func(phase schedule.Phase, name string, which, from, to stage) schedule.System {
		return phase.System(name+string(rune('0'+which)), schedule.Exclusive(func(*group.Group, schedule.Time) error {
			if n.role == authority {
				s.called(name, which)
			} else if inside != from {
				s.failf("%s ran %s of stage %d while in stage %d", n.name, name, which, inside)
			}
			inside = to
			return nil
		}))
	}
	for which := range stage(stages) {
		systems = append(systems,
			passage(schedule.OnEnter(which), "OnEnter", which, noStage, which),
			passage(schedule.OnExit(which), "OnExit", which, which, noStage))
	}
	if n.role == replica {
		n.checks = append(n.checks, func(held *model) {
			if want := stage(held.get(entity.ID{}, current).A); inside != want && held.has(entity.ID{}, stamps) {
				s.failf("%s holds stage %d, but last entered %d", n.name, want, inside)
			}
		})
	}
	return systems
}

package sim

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/schedule"
)

// The game's own events go back with a rewind, and a load drops them. Their reader is held back
// for some ticks at a time, so that there are always some waiting.
type bell struct{ Number int }

// waitingBells holds the next bell to be heard in A, and the next to be rung in B.
var waitingBells = cell{entity.ID{}, &kind{name: "waiting bells"}}

func init() { register(bells) }

func bells(s *sim) {
	s.edits = append(s.edits, func() edit {
		waiting := s.model.cells[waitingBells]
		return edit{
			name:   "ring a bell",
			direct: func() { events.Send(s.server, bell{waiting.B}) },
			model:  func() { s.model.cells[waitingBells] = value{A: waiting.A, B: waiting.B + 1} },
		}
	})
	listen := func(setup *schedule.Setup) schedule.Func {
		reader := schedule.NewReader[bell](setup)
		return func(schedule.Time) error {
			for _, b := range reader.Consume() {
				s.called("bell", b.Number)
			}
			return nil
		}
	}
	s.plugins = append(s.plugins, func(*node) schedule.Plugin {
		return schedule.Plugin{Name: "bells", Systems: []schedule.System{schedule.PreUpdate.System("listen", listen).If(schedule.Every(5))}}
	})
	s.beforeTick = append(s.beforeTick, func() {
		if s.model.tick%5 != 0 {
			return
		}
		waiting := s.model.cells[waitingBells]
		for number := waiting.A; number < waiting.B; number++ {
			s.expect("bell", number)
		}
		s.model.cells[waitingBells] = value{A: waiting.B, B: waiting.B}
	})
	s.jumped = append(s.jumped, func(how jump) {
		if how != restored {
			delete(s.model.cells, waitingBells)
		}
	})
}

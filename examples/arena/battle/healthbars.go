package battle

import (
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
)

// HealthBars gives every unit a bar. Bars are never saved or sent: a server, a
// replica and a loaded game each make their own, frame by frame.
var HealthBars = schedule.Plugin{
	Name:  "health bars",
	Needs: []string{"bodies"},
	World: "ui",
	Types: []member.Definition{member.Define[HealthBar]("health bar", member.Transient())},
	Systems: []schedule.System{
		schedule.FrameEnd.System("attach bars", attachBars),
		schedule.FrameEnd.System("slide bars", slideBars),
	},
}

// HealthBar is what to draw over a unit.
type HealthBar struct {
	Fill float32 // from 0 to 1; it slides towards the unit's health
}

// A bar can empty in a second divided by this.
const barSpeed = 2

func (h Health) fraction() float32 { return float32(h.Now) / float32(h.Max) }

func attachBars(s *schedule.Setup) schedule.Func {
	bare := join.New1[join.Read[Health]](s.Group, join.Without[HealthBar]())
	commands := s.Commands()
	return func(schedule.Time) error {
		for unit, row := range bare.All() {
			health := row.Get()
			group.QueueSet(commands, unit, HealthBar{Fill: health.Get().fraction()})
		}
		return nil
	}
}

// slideBars joins two worlds: it writes bars in "ui" and reads health in "core".
func slideBars(s *schedule.Setup) schedule.Func {
	bars := join.New2[HealthBar, join.Read[Health]](s.Group)
	return func(t schedule.Time) error {
		slide := barSpeed * float32(t.Delta.Seconds())
		for _, row := range bars.All() {
			bar, health := row.Get()
			bar.Fill = max(health.Get().fraction(), bar.Fill-slide)
		}
		return nil
	}
}

package battle

import (
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
)

// Effects declares the status effects. They live in a world of their own, so
// one that comes or goes moves no body.
var Effects = schedule.Plugin{
	Name: "effects",
	Types: []member.Definition{
		member.Define[Burning]("burning"),
		member.Define[Chilled]("chilled"),
	},
}

// Burning hurts a unit every tick.
type Burning struct {
	Until uint64 // a tick
	By    Team
}

// Chilled halves a unit's speed.
type Chilled struct{ Until uint64 }

const effectTicks = 30

func (b Burning) ends() uint64 { return b.Until }
func (c Chilled) ends() uint64 { return c.Until }

// wearOff is the system that takes an effect away when its time is up.
func wearOff[Effect interface{ ends() uint64 }](s *schedule.Setup) schedule.Func {
	affected := join.New1[join.Read[Effect]](s.Group)
	commands := s.Commands()
	return func(t schedule.Time) error {
		for unit, row := range affected.All() {
			if effect := row.Get(); effect.Get().ends() <= t.Tick {
				group.QueueRemove[Effect](commands, unit)
			}
		}
		return nil
	}
}

package game

import (
	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
)

// travel hands over each character that has crossed the border, with its pouch and its player.
func travel(s *schedule.Setup) schedule.Func {
	here, moves := schedule.ReadResource[cluster.Here](s), schedule.NewWriter[cluster.Move](s)
	characters := join.New2[join.Read[Position], join.Read[Character]](s.Group)
	return func(schedule.Time) error {
		for e, row := range characters.All() {
			at, character := row.Get()
			if zone := ZoneAt(at.Get()); zone != here.Get().Zone {
				moves.Send(cluster.Move{Entity: e, Zone: zone, Player: character.Get().Name})
			}
		}
		return nil
	}
}

// land counts the journey of a character that has come, and turns back one that could not go.
func land(s *schedule.Setup) schedule.Func {
	characters, places := group.KeyOf[Character](s.Group), group.KeyOf[Position](s.Group)
	arrivals, returns := schedule.NewReader[cluster.Arrived](s), schedule.NewReader[cluster.Returned](s)
	return func(schedule.Time) error {
		for _, arrived := range arrivals.Consume() {
			characters.Mut(arrived.Entity).Journeys++
		}
		for _, returned := range returns.Consume() {
			back := Position{X: stride}
			if returned.Zone == East {
				back.X = -stride
			}
			places.Set(returned.Entity, back)
			characters.Mut(returned.Entity).Goal = back
		}
		return nil
	}
}

package game

import (
	"math"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
)

// welcome seats each player that joins at its character, and makes one for a newcomer.
func welcome(s *schedule.Setup) schedule.Func {
	g := s.TakeGroup()
	ids, joins := identity.For(g), schedule.NewReader[netsync.Joined](s)
	return func(schedule.Time) error {
		for _, joined := range joins.Consume() {
			id := characterID(joined.Name)
			e, known := ids.Find(id)
			if !known {
				start := Position{X: Reach / 2}
				if Home(joined.Name) == West {
					start.X = -start.X
				}
				e = g.Spawn(id, Character{Name: joined.Name, Goal: start}, start)
				g.Spawn(group.ChildOf{Parent: e}, Pouch{Gold: StartingGold}, Position{})
			}
			group.Set(g, e, Seat{joined.Client})
		}
		return nil
	}
}

func characterID(player string) identity.ID { return identity.ID("player/" + player) }

// obey carries out the players' orders.
func obey(s *schedule.Setup) schedule.Func {
	g := s.TakeGroup()
	ids := identity.For(g)
	seated := group.NewIndex(g, func(seat Seat) netsync.ClientID { return seat.Client })
	walks, payments := schedule.NewReader[netsync.From[Walk]](s), schedule.NewReader[netsync.From[Pay]](s)
	return func(schedule.Time) error {
		for _, walk := range walks.Consume() {
			goal := walk.Event.Goal
			if e, here := seated.First(walk.Client); here && math.Abs(goal.X) <= Reach && math.Abs(goal.Y) <= Reach {
				group.Mut[Character](g, e).Goal = goal
			}
		}
		for _, pay := range payments.Consume() {
			from, payerIsHere := seated.First(pay.Client)
			to, payeeIsHere := ids.Find(characterID(pay.Event.To))
			if payerIsHere && payeeIsHere {
				gold := min(max(pay.Event.Gold, 0), pouchOf(g, from).Gold)
				pouchOf(g, from).Gold -= gold
				pouchOf(g, to).Gold += gold
			}
		}
		return nil
	}
}

func pouchOf(g *group.Group, character entity.ID) *Pouch {
	return group.Mut[Pouch](g, g.Children(character)[0])
}

func walk(s *schedule.Setup) schedule.Func {
	walkers := join.New2[Position, join.Read[Character]](s.Group)
	return func(schedule.Time) error {
		for _, row := range walkers.All() {
			at, character := row.Get()
			goal := character.Peek().Goal
			if left := at.Distance(goal); left > stride {
				at.X += (goal.X - at.X) * stride / left
				at.Y += (goal.Y - at.Y) * stride / left
			} else {
				*at = goal
			}
		}
		return nil
	}
}

// Distance returns how far apart two places are.
func (p Position) Distance(to Position) float64 { return math.Hypot(to.X-p.X, to.Y-p.Y) }

// chronicle notes when this process begins to play.
func chronicle(s *schedule.Setup, process string) schedule.Func {
	c := schedule.Resource[Chronicle](s)
	return func(t schedule.Time) error {
		if len(c.Reigns) == 0 || c.Reigns[len(c.Reigns)-1].Process != process {
			c.Reigns = append(c.Reigns, Reign{process, t.Tick})
		}
		return nil
	}
}

package shooter

import (
	"iter"
	"math"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

// Shot names one bullet, and the fighter that it met.
type Shot struct {
	Shooter netsync.ClientID
	Fired   uint64
	Target  entity.ID
}

// referee returns what only the server does. It sends a Shot for each hit.
func referee(seen *predict.Past[Position]) schedule.Plugin {
	return schedule.Plugin{Name: "referee", Systems: []schedule.System{
		schedule.Startup.System("build", schedule.Exclusive(build)),
		schedule.PreUpdate.System("seat", seat),
		schedule.Update.System("judge", func(s *schedule.Setup) schedule.Func { return judge(s, seen) }),
		schedule.Update.System("supply", supply).If(schedule.Every(60)),
	}}
}

func build(g *group.Group, _ schedule.Time) error {
	for _, wall := range walls {
		g.Spawn(wall)
	}
	return nil
}

func supply(s *schedule.Setup) schedule.Func {
	r, commands, dice := newRules(s.Group), s.Commands(), s.Random()
	return func(schedule.Time) error {
		place := Position{float64(dice.IntN(Width)), float64(dice.IntN(Height))}
		if r.medkits.Count() < medkits && !r.blocked(place, Radius) {
			commands.Spawn(Medkit{}, place)
		}
		return nil
	}
}

// target is a fighter, where some screen shows it.
type target struct {
	entity   entity.ID
	position Position
}

// struck returns the first of the targets that a bullet has passed through in this tick.
func struck(bullet Bullet, at Position, targets iter.Seq2[entity.ID, Position], isTarget func(entity.ID) bool) (first target, found bool) {
	nearest := math.Inf(1)
	for e, position := range targets {
		ahead, aside := at.passing(bullet.Aim, position)
		beyondTheEnds := max(ahead, -bulletSpeed-ahead, 0)
		if math.Hypot(beyondTheEnds, aside) < Radius && ahead < nearest && isTarget(e) {
			first, found, nearest = target{e, position}, true, ahead
		}
	}
	return first, found
}

func judge(s *schedule.Setup, seen *predict.Past[Position]) schedule.Func {
	g := s.TakeGroup()
	r, owners, commands := newRules(g), group.KeyOf[predict.Owner](g), s.Commands()
	fighterOf := group.NewIndex(g, func(owner predict.Owner) netsync.ClientID { return owner.Client })
	bullets := join.New3[join.Read[Bullet], join.Read[Position], join.Read[predict.Owner]](g)
	return func(schedule.Time) error {
		for e, row := range bullets.All() {
			bullet, position, owner := row.Get()
			shooter := owner.Get().Client
			targets := seen.All(shooter)
			if bullet.Get().Uncompensated {
				targets = seen.All(0) // no client, and so no lag
			}
			hit, found := struck(bullet.Get(), position.Get(), targets, func(other entity.ID) bool {
				return r.fighters.Has(other) && *owners.Peek(other) != owner.Get()
			})
			if found {
				commands.Despawn(e)
				events.Send(g, Shot{shooter, bullet.Get().Fired, hit.entity})
			}
			if found && r.wound(hit.entity, bullet.Get().Aim) {
				r.score(fighterOf.Find(shooter))
			}
		}
		return nil
	}
}

// wound reports whether the fighter went down.
func (r *rules) wound(e entity.ID, aim uint16) bool {
	fighter, position := r.fighters.Mut(e), r.positions.Mut(e)
	if fighter.Down > 0 {
		return false
	}
	r.slide(position, position.moved(aim, knockback))
	fighter.Health--
	if fighter.Health == 0 {
		fighter.Down = downTime
	}
	return fighter.Down > 0
}

func (r *rules) score(owned []entity.ID) {
	for _, e := range owned {
		if fighter := r.fighters.Mut(e); fighter != nil {
			fighter.Score++
		}
	}
}

package battle

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/schedule"
)

// Combat has units strike their enemies, and buries the dead.
//
// A save holds no events, so each one here is read in the tick that sends it.
var Combat = schedule.Plugin{
	Name:  "combat",
	Needs: []string{"movement"},
	Types: []member.Definition{relation.Define[Target]("target", relation.Unlink, member.Private())},
	Systems: []schedule.System{
		schedule.Update.System("strike", strike).Before("move"),
		schedule.Update.System("burn", burn),
		schedule.Update.System("wound", wound).After("strike", "burn"),
		schedule.PostUpdate.System("burn out", wearOff[Burning]),
		schedule.PostUpdate.System("thaw", wearOff[Chilled]),
		schedule.PostUpdate.System("bury", bury),
	},
}

// Target is the relation from a unit to the enemy that it struck last. It ends when that one dies.
type Target struct{ Enemy entity.ID }

// Damage is the event of a unit being hurt.
type Damage struct {
	Unit   entity.ID
	Amount int16
	By     Team
}

// Death is the event of a unit's health running out.
type Death struct {
	Unit entity.ID
	By   Team
}

const (
	reach         = 30
	crowd         = 4 // no unit turns on an enemy that so many others have as their target
	ticksPerBlow  = 6
	blowsPerSpell = 16 // one blow in so many burns, and one chills
	weakestBlow   = 5
	blowSpread    = 10
)

// strike has each unit in its turn hit its target, or if that is out of reach look for
// another at a random spot.
func strike(s *schedule.Setup) schedule.Func {
	units := join.New2[join.Read[Position], join.Read[Team]](s.Group)
	positions := schedule.ReadKey[Position](s)
	targets := relation.One[Target](s.Group)
	field := schedule.ReadResource[grid](s)
	damage := schedule.NewWriter[Damage](s)
	commands := s.Commands()
	dice := s.Random()
	return func(t schedule.Time) error {
		for unit, row := range units.All() {
			if (t.Tick+uint64(unit.Index()))%ticksPerBlow != 0 {
				continue
			}
			position, team := row.Get()
			enemy, _ := targets.Target(unit)
			if there, ok := positions.Get(enemy); !ok || there.minus(position.Get().Vec).length() > reach {
				enemy, ok = field.Get().enemyAt(position.Get().plus(within(reach, dice)), team.Get())
				if !ok || !targets.Has(unit, enemy) && targets.CountSources(enemy) >= crowd {
					continue
				}
				group.QueueSet(commands, unit, Target{Enemy: enemy})
			}
			damage.Send(Damage{Unit: enemy, Amount: int16(weakestBlow + dice.IntN(blowSpread)), By: team.Get()})
			switch dice.IntN(blowsPerSpell) {
			case 0:
				group.QueueSet(commands, enemy, Burning{Until: t.Tick + effectTicks, By: team.Get()})
			case 1:
				group.QueueSet(commands, enemy, Chilled{Until: t.Tick + effectTicks})
			}
		}
		return nil
	}
}

// burn runs beside strike: systems that send the same event do not conflict.
func burn(s *schedule.Setup) schedule.Func {
	burning := join.New1[join.Read[Burning]](s.Group)
	damage := schedule.NewWriter[Damage](s)
	return func(schedule.Time) error {
		for unit, row := range burning.All() {
			fire := row.Get()
			damage.Send(Damage{Unit: unit, Amount: 1, By: fire.Get().By})
		}
		return nil
	}
}

// wound turns damage into lost health, and the last of it into a death.
func wound(s *schedule.Setup) schedule.Func {
	damage := schedule.NewReader[Damage](s)
	deaths := schedule.NewWriter[Death](s)
	healths := group.KeyOf[Health](s.Group)
	return func(schedule.Time) error {
		for _, hit := range damage.Consume() {
			health := healths.Mut(hit.Unit)
			if health == nil || health.Now == 0 {
				continue
			}
			if health.Now = max(0, health.Now-hit.Amount); health.Now == 0 {
				deaths.Send(Death{Unit: hit.Unit, By: hit.By})
			}
		}
		return nil
	}
}

// bury despawns the dead. The relations see to the rest: a squad goes with its leader,
// and no unit keeps a dead target.
func bury(s *schedule.Setup) schedule.Func {
	g := s.TakeGroup()
	deaths := schedule.NewReader[Death](s)
	score := schedule.Resource[Score](s)
	return func(schedule.Time) error {
		for _, death := range deaths.Consume() {
			living := g.Len()
			g.Despawn(death.Unit)
			score.Kills[death.By] += living - g.Len()
		}
		return nil
	}
}

package shooter

import (
	"math"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/predict"
)

var game = predict.Game[Input]{
	Step:  step,
	Valid: func(in Input) bool { return min(in.X, in.Y) >= -1 && max(in.X, in.Y) <= 1 },
}

// step is written once. The server runs it for everyone, and a client for its own fighter and bullets.
func step(g *group.Group) func(*predict.Tick[Input]) error {
	r := newRules(g)
	return func(t *predict.Tick[Input]) error {
		for e, input := range t.Actors() {
			if r.fighters.Has(e) {
				r.walk(t, e, input)
				r.pickUp(t, e)
				r.fire(t, e, input)
			} else {
				r.fly(t, e)
			}
		}
		return nil
	}
}

type rules struct {
	positions group.Key[Position]
	fighters  group.Key[Fighter]
	bullets   group.Key[Bullet]
	walls     *join.Query1[join.Read[Wall]]
	medkits   *join.Query1[join.Read[Position]]
}

func newRules(g *group.Group) *rules {
	return &rules{
		positions: group.KeyOf[Position](g), fighters: group.KeyOf[Fighter](g), bullets: group.KeyOf[Bullet](g),
		walls: join.New1[join.Read[Wall]](g), medkits: join.New1[join.Read[Position]](g, join.With[Medkit]()),
	}
}

func (r *rules) walk(t *predict.Tick[Input], e entity.ID, input Input) {
	position, fighter := r.positions.Mut(e), r.fighters.Mut(e)
	speed := walkSpeed / max(math.Hypot(float64(input.X), float64(input.Y)), 1)
	r.slide(position, Position{position.X + float64(input.X)*speed, position.Y + float64(input.Y)*speed})
	if fighter.Down == 1 {
		*position, fighter.Health = starts[t.Number%uint64(len(starts))], FullHealth
	}
	fighter.Down = max(fighter.Down, 1) - 1
}

// slide moves a fighter along each axis on which nothing is in the way.
func (r *rules) slide(position *Position, to Position) {
	if !r.blocked(Position{to.X, position.Y}, Radius) {
		position.X = to.X
	}
	if !r.blocked(Position{position.X, to.Y}, Radius) {
		position.Y = to.Y
	}
}

func (r *rules) blocked(p Position, radius float64) bool {
	for _, row := range r.walls.All() {
		if row.Get().Get().touches(p, radius) {
			return true
		}
	}
	return p.X < radius || p.Y < radius || p.X > Width-radius || p.Y > Height-radius
}

func (r *rules) pickUp(t *predict.Tick[Input], e entity.ID) {
	position, _ := r.positions.Get(e)
	fighter := r.fighters.Mut(e)
	if medkit, found := r.medkitAt(position); found && fighter.Down == 0 {
		fighter.Health = FullHealth
		t.Despawn(medkit)
		predict.Emit(t, e, Sound("heal"))
	}
}

func (r *rules) medkitAt(p Position) (entity.ID, bool) {
	for medkit, row := range r.medkits.All() {
		if row.Get().Get().distance(p) < 1.5*Radius {
			return medkit, true
		}
	}
	return entity.ID{}, false
}

func (r *rules) fire(t *predict.Tick[Input], e entity.ID, input Input) {
	position, _ := r.positions.Get(e)
	fighter := r.fighters.Mut(e)
	fighter.Reload = max(fighter.Reload, 1) - 1
	if input.Fire && fighter.Reload == 0 {
		fighter.Reload = reloadTime
		t.Spawn(e, position.moved(input.Aim, Radius), Bullet{input.Aim, t.Number, input.Uncompensated})
		predict.Emit(t, e, Sound("shot"))
	}
}

func (r *rules) fly(t *predict.Tick[Input], e entity.ID) {
	bullet, _ := r.bullets.Get(e)
	position := r.positions.Mut(e)
	*position = position.moved(bullet.Aim, bulletSpeed)
	if r.blocked(*position, 0) || t.Number >= bullet.Fired+bulletLife {
		t.Despawn(e)
	}
}

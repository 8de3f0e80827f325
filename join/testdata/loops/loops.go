// Package loops is compiled by TestRowLoopsInline.
package loops

import (
	"iter"
	"math"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
)

type (
	Pos  struct{ X, Y float64 }
	Vel  struct{ X, Y float64 }
	Mass struct{ Kg float32 }
	Drag struct{ Factor float64 }
	E    struct{ N int }
	F    struct{ N int }
	G    struct{ N int }
	H    struct{ N int }
)

func Zero(q *join.Query0) (sum uint32) {
	for e := range q.All() {
		sum += e.Index()
	}
	return sum
}

func One(q *join.Query1[Pos]) {
	for _, row := range q.All() {
		row.Get().X++
	}
}

func Two(q *join.Query2[Pos, join.Read[Vel]]) {
	for _, row := range q.All() {
		pos, vel := row.Get()
		pos.X += vel.Get().X
		pos.Y += vel.Get().Y
	}
}

func Four(q *join.Query4[Pos, join.Read[Vel], join.Maybe[Mass], join.MaybeMut[Drag]]) {
	for _, row := range q.All() {
		pos, vel, mass, drag := row.Get()
		if mass, ok := mass.Get(); ok {
			pos.X += vel.Get().X / float64(mass.Kg)
		}
		if drag := drag.Get(); drag != nil {
			drag.Factor *= 0.9
		}
	}
}

func Eight(q *join.Query8[Pos, Vel, Mass, Drag, join.Read[E], join.Read[F], join.Read[G], join.Read[H]]) {
	for _, row := range q.All() {
		pos, vel, mass, drag, e, f, g, h := row.Get()
		pos.X += vel.X * drag.Factor
		mass.Kg = float32(e.Get().N + f.Get().N + g.Get().N + h.Get().N)
	}
}

func Steer(q *join.Query3[Pos, Vel, join.Read[Drag]], goal Pos) entity.ID {
	for e, row := range q.All() {
		pos, vel, drag := row.Get()
		dx, dy := goal.X-pos.X, goal.Y-pos.Y
		distance := math.Sqrt(dx*dx + dy*dy)
		if distance < 1 {
			return e
		}
		vel.X = (vel.X + dx/distance) * drag.Get().Factor
		vel.Y = (vel.Y + dy/distance) * drag.Get().Factor
		if speed := math.Sqrt(vel.X*vel.X + vel.Y*vel.Y); speed > 10 {
			vel.X, vel.Y = vel.X*10/speed, vel.Y*10/speed
		} else if speed == 0 {
			continue
		}
		pos.X, pos.Y = min(pos.X+vel.X, 1000), min(pos.Y+vel.Y, 1000)
	}
	return entity.ID{}
}

func Chunks(q *join.Query2[Pos, join.Read[Vel]]) {
	for _, chunk := range q.Chunks() {
		pos, vel := chunk.Get()
		for i := range pos {
			pos[i].X += vel[i].Get().X
		}
	}
}

func Lookup(velocities group.Key[Vel], entities []entity.ID) (sum float64) {
	for _, e := range entities {
		if vel, ok := velocities.Get(e); ok {
			sum += vel.X
		}
	}
	return sum
}

func Opaque(rows iter.Seq2[entity.ID, join.Row1[Pos]]) {
	for _, row := range rows {
		row.Get().X++
	}
}

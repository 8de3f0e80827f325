package workload

import (
	"math"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
)

var queries = []Workload{
	{"query by rows", Standard, 1.15, queryRows},
	{"query by chunks", Standard, 1.05, queryChunks},
	{"query, tracked", Standard, 1.3, queryTracked},
	{"query, 32 matching tables", Standard, 0, queryManyTables},
	{"query, 256 other tables", Standard, 0, queryOtherTables},
	{"query, 1 element", Standard, 0, queryOne},
	{"query, 4 elements", Standard, 0, queryFour},
	{"query, 8 elements", Standard, 0, queryEight},
	{"query, steering", Standard, 0, querySteering},
	{"get by key, shuffled", Standard, 6, getShuffled},
}

type movers = join.Query2[position, join.Read[velocity]]

func newMovers(g *group.Group) *movers { return join.New2[position, join.Read[velocity]](g) }

func moveRows(q *movers) {
	for _, row := range q.All() {
		pos, vel := row.Get()
		pos.X += vel.Get().X
		pos.Y += vel.Get().Y
	}
}

func moveChunks(q *movers) {
	for _, chunk := range q.Chunks() {
		moveChunk(chunk.Get())
	}
}

func moveChunk(pos []position, vel []join.Read[velocity]) {
	for i := range pos {
		pos[i].X += vel[i].Get().X
		pos[i].Y += vel[i].Get().Y
	}
}

func moving(g *group.Group, entities []entity.ID, move func(*movers)) Case {
	q := newMovers(g)
	return Case{Run: func() { move(q) }, Check: allTravelled(g, entities)}
}

func queryRows(n int) Case {
	g := inUse()
	return moving(g, g.SpawnN(n, position{}, unit), moveRows)
}

func queryChunks(n int) Case {
	g := inUse()
	return moving(g, g.SpawnN(n, position{}, unit), moveChunks)
}

func queryTracked(n int) Case {
	g := inUse()
	changed := join.New0(g, join.Changed[position]())
	c := moving(g, g.SpawnN(n, position{}, unit), moveRows)
	for range changed.All() {
	}
	return Case{Run: c.Run, Check: func(runs int) error {
		if err := c.Check(runs); err != nil {
			return err
		}
		return expect("changed rows", changed.Count(), n)
	}}
}

func queryManyTables(n int) Case {
	g, entities := inUse(), make([]entity.ID, n)
	for i := range entities {
		entities[i] = g.Spawn(append(subset(i%32), position{}, unit)...)
	}
	return moving(g, entities, moveRows)
}

func queryOtherTables(n int) Case {
	g := inUse()
	for i := range 256 {
		g.SpawnN(4, append(subset(i), position{})...)
	}
	return moving(g, g.SpawnN(n, position{}, unit), moveRows)
}

func queryOne(n int) Case {
	g := inUse()
	entities, q := g.SpawnN(n, position{}), join.New1[position](g)
	return Case{Check: allTravelled(g, entities), Run: func() {
		for _, row := range q.All() {
			pos := row.Get()
			pos.X++
			pos.Y += 2
		}
	}}
}

func queryFour(n int) Case {
	g := inUse()
	entities := g.SpawnN(n, position{}, c0{1, 0}, c1{0, 1}, c2{0, 1})
	q := join.New4[position, join.Read[c0], join.Read[c1], join.Read[c2]](g)
	return Case{Check: allTravelled(g, entities), Run: func() {
		for _, row := range q.All() {
			pos, a, b, c := row.Get()
			pos.X += a.Get().X + b.Get().X + c.Get().X
			pos.Y += a.Get().Y + b.Get().Y + c.Get().Y
		}
	}}
}

func queryEight(n int) Case {
	g := inUse()
	entities := g.SpawnN(n, position{}, c0{1, 0}, c1{0, 1}, c2{0, 1}, c3{}, c4{}, c5{}, c6{})
	q := join.New8[position, join.Read[c0], join.Read[c1], join.Read[c2],
		join.Read[c3], join.Read[c4], join.Read[c5], join.Read[c6]](g)
	return Case{Check: allTravelled(g, entities), Run: func() {
		for _, row := range q.All() {
			pos, a, b, c, d, e, f, h := row.Get()
			pos.X += a.Get().X + b.Get().X + c.Get().X + d.Get().X + e.Get().X + f.Get().X + h.Get().X
			pos.Y += a.Get().Y + b.Get().Y + c.Get().Y + d.Get().Y + e.Get().Y + f.Get().Y + h.Get().Y
		}
	}}
}

// querySteering has a body of a game's size: branches, a square root, and two written elements.
func querySteering(n int) Case {
	const topSpeed, edge = 10, 1e12
	g := inUse()
	entities, q := g.SpawnN(n, position{}, unit, c0{}), join.New3[position, velocity, join.Read[c0]](g)
	return Case{Check: allTravelled(g, entities), Run: func() {
		for _, row := range q.All() {
			pos, vel, force := row.Get()
			vel.X += force.Get().X
			vel.Y += force.Get().Y
			if speed := math.Sqrt(vel.X*vel.X + vel.Y*vel.Y); speed > topSpeed {
				vel.X, vel.Y = vel.X*topSpeed/speed, vel.Y*topSpeed/speed
			}
			pos.X += vel.X
			pos.Y += vel.Y
			if pos.X < -edge || pos.X > edge {
				vel.X = -vel.X
			}
			if pos.Y < -edge || pos.Y > edge {
				vel.Y = -vel.Y
			}
		}
	}}
}

func getShuffled(n int) Case {
	g, total := inUse(), 0.0
	entities, velocities := shuffled(g.SpawnN(n, position{}, unit)), group.KeyOf[velocity](g)
	return Case{
		Run: func() {
			sum := 0.0
			for _, e := range entities {
				vel, _ := velocities.Get(e)
				sum += vel.X
			}
			total += sum
		},
		Check: func(runs int) error { return expect("sum", total, float64(runs*n)) },
	}
}

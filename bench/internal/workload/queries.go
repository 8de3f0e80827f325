package workload

import (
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
	{"get with no key, shuffled", Standard, 0, getWithNoKey},
}

type movers = join.Query2[Position, join.Read[Velocity]]

func newMovers(g *group.Group) *movers { return join.New2[Position, join.Read[Velocity]](g) }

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

func moveChunk(pos []Position, vel []join.Read[Velocity]) {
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
	return moving(g, g.SpawnN(n, Position{}, Unit), moveRows)
}

func queryChunks(n int) Case {
	g := inUse()
	return moving(g, g.SpawnN(n, Position{}, Unit), moveChunks)
}

func queryTracked(n int) Case {
	g := inUse()
	changed := join.New0(g, join.Changed[Position]())
	c := moving(g, g.SpawnN(n, Position{}, Unit), moveRows)
	for range changed.All() {
	}
	return Case{Run: c.Run, Check: func(runs int) error {
		if err := c.Check(runs); err != nil {
			return err
		}
		return Expect("changed rows", changed.Count(), n)
	}}
}

func queryManyTables(n int) Case {
	g, entities := inUse(), make([]entity.ID, n)
	for i := range entities {
		entities[i] = g.Spawn(append(Pick(extras, i%32), Position{}, Unit)...)
	}
	return moving(g, entities, moveRows)
}

func queryOtherTables(n int) Case {
	g := inUse()
	for i := range 256 {
		g.SpawnN(4, append(Pick(extras, i), Position{})...)
	}
	return moving(g, g.SpawnN(n, Position{}, Unit), moveRows)
}

func queryOne(n int) Case {
	g := inUse()
	entities, q := g.SpawnN(n, Position{}), join.New1[Position](g)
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
	entities := g.SpawnN(n, Position{}, C0{1, 0}, C1{0, 1}, C2{0, 1})
	q := join.New4[Position, join.Read[C0], join.Read[C1], join.Read[C2]](g)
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
	entities := g.SpawnN(n, Position{}, C0{1, 0}, C1{0, 1}, C2{0, 1}, C3{}, C4{}, C5{}, C6{})
	q := join.New8[Position, join.Read[C0], join.Read[C1], join.Read[C2],
		join.Read[C3], join.Read[C4], join.Read[C5], join.Read[C6]](g)
	return Case{Check: allTravelled(g, entities), Run: func() {
		for _, row := range q.All() {
			pos, a, b, c, d, e, f, h := row.Get()
			pos.X += a.Get().X + b.Get().X + c.Get().X + d.Get().X + e.Get().X + f.Get().X + h.Get().X
			pos.Y += a.Get().Y + b.Get().Y + c.Get().Y + d.Get().Y + e.Get().Y + f.Get().Y + h.Get().Y
		}
	}}
}

// querySteering has branches, a square root, and two written elements.
func querySteering(n int) Case {
	g := inUse()
	entities, q := g.SpawnN(n, Position{}, Unit, C0{}), join.New3[Position, Velocity, join.Read[C0]](g)
	return Case{Check: allTravelled(g, entities), Run: func() {
		for _, row := range q.All() {
			pos, vel, force := row.Get()
			Accelerate(vel, force.Get().X, force.Get().Y, TopSpeed)
			Advance(pos, vel)
		}
	}}
}

func getShuffled(n int) Case {
	g, total := inUse(), 0.0
	entities, velocities := Shuffled(g.SpawnN(n, Position{}, Unit)), group.KeyOf[Velocity](g)
	return Case{
		Run: func() {
			sum := 0.0
			for _, e := range entities {
				vel, _ := velocities.Get(e)
				sum += vel.X
			}
			total += sum
		},
		Check: func(runs int) error { return Expect("sum", total, float64(runs*n)) },
	}
}

func getWithNoKey(n int) Case {
	g, total := inUse(), 0.0
	entities := Shuffled(g.SpawnN(n, Position{}, Unit))
	return Case{
		Run: func() {
			sum := 0.0
			for _, e := range entities {
				vel, _ := group.Get[Velocity](g, e)
				sum += vel.X
			}
			total += sum
		},
		Check: func(runs int) error { return Expect("sum", total, float64(runs*n)) },
	}
}

package workload

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/tags"
)

var games = []Workload{
	{"long body, 3 elements", Standard, 0, flyThree},
	{"long body, 6 elements", Standard, 0, flySix},
	{"long body, 6 elements, by Get", Standard, 0, flySixByGet},
	{"long body, 8 elements", Standard, 0, flyEight},
	{"transform from the parent's, by key", Standard, 0, transformByKey},
	{"transform, parents first", Standard, 0, func(n int) Case { return newScene(n).propagating(func() {}) }},
	{"transform, 1% reparented", Standard, 0, transformReparented},
	{"transform, a few changed", Standard, 0, transformNudged},
	{"frame of 50 queries", Standard, 0, func(n int) Case { return frame(n, moveRows, 0) }},
	{"frame of 50 queries, 1 disabled", Standard, 0, func(n int) Case { return frame(n, moveRows, 1) }},
	{"frame of 50 queries, by chunks", Standard, 0, func(n int) Case { return frame(n, moveChunks, 0) }},
}

// fleet returns a group of n ships, and the check of a body with that many elements.
func fleet(n, elements int) (*group.Group, func(int) error) {
	g, ships := inUse(), make([]entity.ID, n)
	bundle := group.NewBundle[Ship](g)
	for i := range ships {
		ships[i] = bundle.Spawn(NewShip(i))
	}
	return g, AllFlew(ships, elements, valueOf[Position](g), valueOf[Heading](g), valueOf[Health](g))
}

func flyThree(n int) Case {
	g, check := fleet(n, 3)
	q := join.New3[Position, Velocity, join.Read[Goal]](g)
	return Case{Check: check, Run: func() {
		for _, row := range q.All() {
			pos, vel, goal := row.Get()
			windX, windY := Wind(pos)
			x, y := Seek(pos, vel, goal.Peek())
			Accelerate(vel, x+windX, y+windY, TopSpeed)
			Advance(pos, vel)
		}
	}}
}

func flySix(n int) Case {
	g, check := fleet(n, 6)
	q := join.New6[Position, Velocity, Heading, Health, join.Read[Goal], join.Read[Stats]](g)
	return Case{Check: check, Run: func() {
		for _, row := range q.All() {
			pos, vel, heading, health, goal, stats := row.Get()
			windX, windY := Wind(pos)
			x, y := Seek(pos, vel, goal.Peek())
			Turn(heading, goal.Peek(), stats.Peek())
			Heal(health, stats.Peek())
			Accelerate(vel, x+windX, y+windY, stats.Peek().TopSpeed)
			Advance(pos, vel)
		}
	}}
}

func flySixByGet(n int) Case {
	g, check := fleet(n, 6)
	q := join.New6[Position, Velocity, Heading, Health, join.Read[Goal], join.Read[Stats]](g)
	return Case{Check: check, Run: func() {
		for _, row := range q.All() {
			pos, vel, heading, health, readGoal, readStats := row.Get()
			goal, stats := readGoal.Get(), readStats.Get()
			windX, windY := Wind(pos)
			x, y := Seek(pos, vel, &goal)
			Turn(heading, &goal, &stats)
			Heal(health, &stats)
			Accelerate(vel, x+windX, y+windY, stats.TopSpeed)
			Advance(pos, vel)
		}
	}}
}

func flyEight(n int) Case {
	g, check := fleet(n, 8)
	q := join.New8[Position, Velocity, Heading, Health, join.Read[Goal], join.Read[Stats], join.Read[C0], join.Read[C1]](g)
	return Case{Check: check, Run: func() {
		for _, row := range q.All() {
			pos, vel, heading, health, goal, stats, thrust, current := row.Get()
			windX, windY := Wind(pos)
			x, y := Seek(pos, vel, goal.Peek())
			x, y = x+thrust.Peek().X+current.Peek().X, y+thrust.Peek().Y+current.Peek().Y
			Turn(heading, goal.Peek(), stats.Peek())
			Heal(health, stats.Peek())
			Accelerate(vel, x+windX, y+windY, stats.Peek().TopSpeed)
			Advance(pos, vel)
		}
	}}
}

type parent struct{ Entity entity.ID }

func transformByKey(n int) Case {
	g, forest, nodes := inUse(), NewForest(n), make([]entity.ID, n)
	for i := range nodes {
		if i < forest.Roots {
			nodes[i] = g.Spawn(forest.Locals[i], forest.Global(i))
		} else {
			nodes[i] = g.Spawn(forest.Locals[i], Global{}, parent{nodes[forest.Parents[i]]})
		}
	}
	q, globals := join.New3[Global, join.Read[Local], join.Read[parent]](g), group.KeyOf[Global](g)
	return Case{
		Run: func() {
			for _, row := range q.All() {
				global, local, parent := row.Get()
				Compose(global, globals.Peek(parent.Peek().Entity), local.Peek())
			}
		},
		Check: func(int) error { return ExpectEach("transform", nodes, valueOf[Global](g), forest.Global) },
	}
}

// scene is a forest whose nodes are linked by group.ChildOf.
type scene struct {
	*Forest
	g     *group.Group
	nodes []entity.ID
}

func newScene(n int) *scene {
	s := &scene{NewForest(n), inUse(), make([]entity.ID, n)}
	for i := range s.nodes {
		s.nodes[i] = s.g.Spawn(s.Locals[i], Global{})
		if i >= s.Roots {
			group.Set(s.g, s.nodes[i], group.ChildOf{Parent: s.nodes[s.Parents[i]]})
		}
	}
	return s
}

// propagating times change too, which comes first in each run.
func (s *scene) propagating(change func(), filters ...join.Filter) Case {
	q := join.New3[Global, join.Read[Local], join.Parent[Global]](s.g, append(filters, join.ParentsFirst())...)
	return Case{
		Run: func() {
			change()
			propagate(q)
		},
		Check: func(int) error { return ExpectEach("transform", s.nodes, valueOf[Global](s.g), s.Global) },
	}
}

func propagate(q *join.Query3[Global, join.Read[Local], join.Parent[Global]]) {
	for _, row := range q.All() {
		global, local, parent := row.Get()
		if above := parent.Peek(); above != nil {
			Compose(global, above, local.Peek())
		} else {
			*global = Global(local.Get())
		}
	}
}

func transformReparented(n int) Case {
	s := newScene(n)
	links := group.KeyOf[group.ChildOf](s.g)
	relink := func(node int) { links.Set(s.nodes[node], group.ChildOf{Parent: s.nodes[s.Parents[node]]}) }
	return s.propagating(func() { s.Reparent(relink) })
}

func transformNudged(n int) Case {
	s := newScene(n)
	locals := group.KeyOf[Local](s.g)
	write := func(node int) { locals.Set(s.nodes[node], s.Locals[node]) }
	return s.propagating(func() { s.Nudge(write) }, join.SelfOrAncestorChanged[Local]())
}

func frame(n int, move func(*movers), disabled int) Case {
	with := []join.Filter{join.With[C0](), join.With[C1](), join.With[C2](), join.With[C3](),
		join.With[C4](), join.With[C5](), join.With[C6](), join.With[C7]()}
	without := []join.Filter{join.Without[C0](), join.Without[C1](), join.Without[C2](), join.Without[C3](),
		join.Without[C4](), join.Without[C5](), join.Without[C6](), join.Without[C7]()}
	g, scene, entities := inUse(), NewFrame(n), make([]entity.ID, n)
	for i, set := range scene.Sets {
		entities[i] = g.Spawn(append(Pick(extras, set), Position{}, Unit)...)
	}
	for range disabled {
		tags.Disabled(g).Add(g.Spawn(append(Pick(extras, 7), Position{}, Unit)...))
	}
	var queries []*movers
	for _, q := range scene.Queries {
		queries = append(queries, join.New2[Position, join.Read[Velocity]](g, append(Pick(with, q.With), Pick(without, q.Without)...)...))
	}
	toggled := group.KeyOf[C0](g)
	gain, lose := func(i int) { toggled.Set(entities[i], C0{}) }, func(i int) { toggled.Remove(entities[i]) }
	return Case{
		Run: func() {
			scene.Churn(gain, lose)
			for _, q := range queries {
				move(q)
			}
		},
		Check: func(int) error { return scene.Check(func(i int) Position { return valueOf[Position](g)(entities[i]) }) },
	}
}

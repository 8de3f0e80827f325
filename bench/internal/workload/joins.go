package workload

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/tags"
)

var joins = []Workload{
	{"join, same order", Standard, 1.5, func(n int) Case { return joining(n, false) }},
	{"join, shuffled", Standard, 2.5, func(n int) Case { return joining(n, true) }},
	{"join, shuffled, 1% respawned", Standard, 4.3, joinChurned},
	{"query, a tenth left out by tag", Standard, 2.5, queryUntagged},
}

type drifters = join.Query2[Position, join.Read[Drift]]

func moveDrifters(q *drifters) {
	for _, row := range q.All() {
		pos, wind := row.Get()
		pos.X += wind.Get().X
		pos.Y += wind.Get().Y
	}
}

func spawnDrifters(g *group.Group, n int, shuffle bool) []entity.ID {
	entities := g.SpawnN(n, Position{})
	order := entities
	if shuffle {
		order = Shuffled(entities)
	}
	for _, e := range order {
		group.Set(g, e, Drift(Unit))
	}
	return entities
}

func joining(n int, shuffle bool) Case {
	g := inUse()
	entities, q := spawnDrifters(g, n, shuffle), join.New2[Position, join.Read[Drift]](g)
	return Case{Run: func() { moveDrifters(q) }, Check: allTravelled(g, entities)}
}

// joinChurned times the despawning and respawning too.
func joinChurned(n int) Case {
	type drifter struct {
		Position Position
		Drift    Drift
	}
	g, random, runs := inUse(), Seeded(), 0
	entities, q, bundle := spawnDrifters(g, n, true), join.New2[Position, join.Read[Drift]](g), group.NewBundle[drifter](g)
	return Case{Check: allTravelled(g, entities), Run: func() {
		for range (n + 99) / 100 {
			e := &entities[random.IntN(n)]
			g.Despawn(*e)
			*e = bundle.Spawn(drifter{Travelled(runs), Drift(Unit)})
		}
		moveDrifters(q)
		runs++
	}}
}

func queryUntagged(n int) Case {
	g := inUse()
	entities, asleep := Shuffled(g.SpawnN(n, Position{}, Unit)), tags.Named(g, "asleep")
	for _, e := range entities[:n/10] {
		asleep.Add(e)
	}
	q := join.New2[Position, join.Read[Velocity]](g, join.Untagged(asleep))
	return Case{Run: func() { moveRows(q) }, Check: allTravelled(g, entities[n/10:])}
}

// joinRare changes the structure before each run, so that no run gets the last one's answer.
func joinRare(n int) Case {
	g := inUse()
	rare := Shuffled(g.SpawnN(n, Position{}))[:min(n, 100)]
	for _, e := range rare {
		group.Set(g, e, Drift(Unit))
	}
	q := join.New2[Position, join.Read[Drift]](g)
	return Case{Check: allTravelled(g, rare), Run: func() {
		group.Remove[Drift](g, rare[0])
		group.Set(g, rare[0], Drift(Unit))
		moveDrifters(q)
	}}
}

// fewChanges times the writes too.
func fewChanges(n int) Case {
	g, seen := inUse(), 0
	written := Shuffled(g.SpawnN(n, Position{}))[:min(n, 100)]
	positions, q := group.KeyOf[Position](g), join.New1[join.Read[Position]](g, join.Changed[Position]())
	for range q.All() {
	}
	return Case{
		Run: func() {
			for _, e := range written {
				positions.Mut(e).X++
			}
			for range q.All() {
				seen++
			}
		},
		Check: func(runs int) error { return Expect("changes seen", seen, runs*len(written)) },
	}
}

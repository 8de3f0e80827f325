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
	{"query, a tenth left out by tag", Standard, 0, queryUntagged},
}

type drifters = join.Query2[position, join.Read[drift]]

func moveDrifters(q *drifters) {
	for _, row := range q.All() {
		pos, wind := row.Get()
		pos.X += wind.Get().X
		pos.Y += wind.Get().Y
	}
}

func spawnDrifters(g *group.Group, n int, shuffle bool) []entity.ID {
	entities := g.SpawnN(n, position{})
	order := entities
	if shuffle {
		order = shuffled(entities)
	}
	for _, e := range order {
		group.Set(g, e, drift(unit))
	}
	return entities
}

func joining(n int, shuffle bool) Case {
	g := inUse()
	entities, q := spawnDrifters(g, n, shuffle), join.New2[position, join.Read[drift]](g)
	return Case{Run: func() { moveDrifters(q) }, Check: allTravelled(g, entities)}
}

// joinChurned times the despawning and respawning too.
func joinChurned(n int) Case {
	type drifter struct {
		position position
		drift    drift
	}
	g, random, runs := inUse(), seeded(), 0
	entities, q, bundle := spawnDrifters(g, n, true), join.New2[position, join.Read[drift]](g), group.NewBundle[drifter](g)
	return Case{Check: allTravelled(g, entities), Run: func() {
		for range (n + 99) / 100 {
			e := &entities[random.IntN(n)]
			g.Despawn(*e)
			*e = bundle.Spawn(drifter{travelled(runs), drift(unit)})
		}
		moveDrifters(q)
		runs++
	}}
}

func queryUntagged(n int) Case {
	g := inUse()
	entities, asleep := shuffled(g.SpawnN(n, position{}, unit)), tags.Named(g, "asleep")
	for _, e := range entities[:n/10] {
		asleep.Add(e)
	}
	q := join.New2[position, join.Read[velocity]](g, join.Untagged(asleep))
	return Case{Run: func() { moveRows(q) }, Check: allTravelled(g, entities[n/10:])}
}

// joinRare changes the structure before each run, so that no run gets the last one's answer.
func joinRare(n int) Case {
	g := inUse()
	rare := shuffled(g.SpawnN(n, position{}))[:min(n, 100)]
	for _, e := range rare {
		group.Set(g, e, drift(unit))
	}
	q := join.New2[position, join.Read[drift]](g)
	return Case{Check: allTravelled(g, rare), Run: func() {
		group.Remove[drift](g, rare[0])
		group.Set(g, rare[0], drift(unit))
		moveDrifters(q)
	}}
}

// fewChanges times the writes too.
func fewChanges(n int) Case {
	g, seen := inUse(), 0
	written := shuffled(g.SpawnN(n, position{}))[:min(n, 100)]
	positions, q := group.KeyOf[position](g), join.New1[join.Read[position]](g, join.Changed[position]())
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
		Check: func(runs int) error { return expect("changes seen", seen, runs*len(written)) },
	}
}

package ark

import (
	"github.com/mlange-42/ark/ecs"

	w "github.com/orrery/orrery/bench/internal/workload"
)

// link is an entity in another world.
type link struct{ Entity ecs.Entity }

// linked is what stands for a join in Ark: two worlds, and a handle in a component.
type linked struct {
	core, game *ecs.World
	entities   []ecs.Entity // of core
	links      *ecs.Map[link]
	drifts     *ecs.Map[w.Drift]
	filter     *ecs.Filter2[w.Position, link]
}

func newLinked(n int, shuffle bool) *linked {
	l := &linked{core: ecs.NewWorld(), game: ecs.NewWorld()}
	l.entities = spawnWith(l.core, n, 0, ecs.C[link]())
	l.links, l.drifts = ecs.NewMap[link](l.core), ecs.NewMap[w.Drift](l.game)
	l.filter = ecs.NewFilter2[w.Position, link](l.core).Register()
	order := l.entities
	if shuffle {
		order = w.Shuffled(order)
	}
	for _, e := range order {
		l.links.Set(e, &link{l.drifts.NewEntity((*w.Drift)(&w.Unit))})
	}
	return l
}

func (l *linked) move() {
	query, drifts := l.filter.Query(), l.drifts
	for query.Next() {
		pos, other := query.Get()
		wind := drifts.Get(other.Entity)
		pos.X += wind.X
		pos.Y += wind.Y
	}
}

func joining(n int, shuffle bool) w.Case {
	l := newLinked(n, shuffle)
	return w.Case{Run: l.move, Check: allTravelled(l.core, l.entities)}
}

func joinChurned(n int) w.Case {
	l, random, runs := newLinked(n, true), w.Seeded(), 0
	drifters := ecs.NewMap2[w.Position, link](l.core)
	return w.Case{Check: allTravelled(l.core, l.entities), Run: func() {
		for range (n + 99) / 100 {
			e := &l.entities[random.IntN(n)]
			l.game.RemoveEntity(l.links.Get(*e).Entity)
			l.core.RemoveEntity(*e)
			other := l.drifts.NewEntity((*w.Drift)(&w.Unit))
			*e = drifters.NewEntityFn(func(pos *w.Position, to *link) { *pos, to.Entity = w.Travelled(runs), other })
		}
		l.move()
		runs++
	}}
}

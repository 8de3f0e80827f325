package workload

import (
	"math"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/join"
)

// Ratios returns the workloads that are measured against another.
func Ratios() []Ratio {
	const million, twoCores = 1_000_000, 1 / 1.7
	return []Ratio{
		{Workload{"join with 100 rare rows / full pass", million, 0.01, joinRare}, queryRows},
		{Workload{"100 changes / full pass", million, 0.01, fewChanges}, queryRows},
		{Workload{"quiet capture / full pass", million, 0.01, captureQuiet}, queryRows},
		{Workload{"heavy body, parallel / serial", Standard, twoCores, heavy(true)}, heavy(false)},
		{Workload{"heavy join, parallel / serial", Standard, twoCores, heavyJoin(true)}, heavyJoin(false)},
		{Workload{"light body, parallel / serial", 50, 0, queryParallel}, queryChunks},
		{Workload{"light body, parallel / serial", 1000, 1.05, queryParallel}, queryChunks},
		{Workload{"light body, parallel / serial", Standard, 1.05, queryParallel}, queryChunks},
		{Workload{"light body, parallel / serial", 100_000, 1.05, queryParallel}, queryChunks},
	}
}

// churn takes a while to return x.
func churn(x float64) float64 {
	y := x
	for range 40 {
		y = math.Sqrt(y*y + 1)
	}
	return math.Round(math.Sqrt(y*y - 40))
}

func heavy(parallel bool) func(int) Case {
	return func(n int) Case {
		g := inUse()
		entities := g.SpawnN(n, Position{}, Unit)
		return Case{Check: allTravelled(g, entities), Run: runChunks(newMovers(g), parallel)}
	}
}

func heavyJoin(parallel bool) func(int) Case {
	return func(n int) Case {
		g := inUse()
		entities := spawnDrifters(g, n, true)
		return Case{Check: allTravelled(g, entities), Run: runChunks(join.New2[Position, join.Read[Drift]](g), parallel)}
	}
}

func runChunks[V ~struct{ X, Y float64 }](q *join.Query2[Position, join.Read[V]], parallel bool) func() {
	visit := func(_ []entity.ID, chunk join.Chunk2[Position, join.Read[V]]) {
		pos, vel := chunk.Get()
		for i := range pos {
			v := pair(vel[i].Get())
			pos[i].X += churn(v.X)
			pos[i].Y += v.Y
		}
	}
	if parallel {
		return func() { q.Parallel(visit) }
	}
	return func() {
		for ids, chunk := range q.Chunks() {
			visit(ids, chunk)
		}
	}
}

func queryParallel(n int) Case {
	g := inUse()
	return moving(g, g.SpawnN(n, Position{}, Unit), func(q *movers) {
		q.Parallel(func(_ []entity.ID, chunk join.Chunk2[Position, join.Read[Velocity]]) { moveChunk(chunk.Get()) })
	})
}

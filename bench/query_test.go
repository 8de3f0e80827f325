package bench_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/bench/internal/workload"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/tags"
)

// The benchmarks here do the same work beside more and more of something else, and should not slow down.

type mark[T any] struct{ _ uint8 }

var marks = []any{
	mark[[0]int]{}, mark[[1]int]{}, mark[[2]int]{}, mark[[3]int]{}, mark[[4]int]{}, mark[[5]int]{}, mark[[6]int]{}, mark[[7]int]{},
	mark[[8]int]{}, mark[[9]int]{}, mark[[10]int]{}, mark[[11]int]{}, mark[[12]int]{}, mark[[13]int]{}, mark[[14]int]{}, mark[[15]int]{},
}

// bystanders each put n of something in a group.
var bystanders = map[string]func(g *group.Group, n int){
	"entities": func(g *group.Group, n int) { g.SpawnN(100*n, workload.Position{}) },
	"tables": func(g *group.Group, n int) {
		for set := range n {
			g.Spawn(append(workload.Pick(marks, set), workload.Position{})...)
		}
	},
	"tags": func(g *group.Group, n int) {
		for i := range n {
			tags.Named(g, fmt.Sprint("tag ", i)).Add(g.Spawn())
		}
	},
	"free handles": func(g *group.Group, n int) { g.DespawnAll(g.SpawnN(100*n, workload.Position{})) },
}

// queryWork each make a query about ten entities, and return a frame: a change, and a run that finds one match.
var queryWork = map[string]func(g *group.Group, few []entity.ID) (frame func() int){
	"plain": func(g *group.Group, few []entity.ID) func() int {
		q := join.New0(g, join.With[workload.Drift]())
		return func() int { toggle(g, few[0]); return matches(q) }
	},
	"changed": func(g *group.Group, few []entity.ID) func() int {
		q := join.New0(g, join.Changed[workload.Position]())
		return func() int { toggle(g, few[1]); group.Mut[workload.Position](g, few[0]).X++; return matches(q) }
	},
	"rare tag": func(g *group.Group, few []entity.ID) func() int {
		rare := tags.Named(g, "rare")
		q := join.New0(g, join.Tagged(rare))
		return func() int { rare.Remove(few[0]); rare.Add(few[0]); return matches(q) }
	},
	"any of": func(g *group.Group, few []entity.ID) func() int {
		q := join.New0(g, join.AnyOf(join.With[workload.Drift](), join.With[workload.Label]()))
		return func() int { toggle(g, few[0]); return matches(q) }
	},
	"removed": func(g *group.Group, few []entity.ID) func() int {
		q := join.New0(g, join.Removed[workload.Label]())
		return func() int {
			group.Set(g, few[0], workload.Label{})
			group.Remove[workload.Label](g, few[0])
			g.Step()
			return matches(q)
		}
	},
	"related": func(g *group.Group, few []entity.ID) func() int {
		q := join.New0(g, join.With[workload.Position](), join.Related[group.ChildOf]())
		return func() int { group.Set(g, few[0], group.ChildOf{Parent: few[1]}); return matches(q.To(few[1])) }
	},
	"changed branch": func(g *group.Group, few []entity.ID) func() int {
		q := join.New0(g, join.SelfOrAncestorChanged[workload.Position](), join.ParentsFirst())
		return func() int { group.Mut[workload.Position](g, few[0]).X++; return matches(q) }
	},
}

func toggle(g *group.Group, e entity.ID) {
	group.Remove[workload.Drift](g, e)
	group.Set(g, e, workload.Drift{})
}

func matches(q *join.Query0) (n int) {
	for range q.All() {
		n++
	}
	return n
}

func BenchmarkQueryBeside(b *testing.B) {
	for work, setUp := range queryWork {
		for kind, add := range bystanders {
			for _, n := range []int{1000, 10_000} {
				b.Run(fmt.Sprintf("%s/%s/%d", work, kind, n), func(b *testing.B) {
					g := group.New()
					few := g.SpawnN(10, workload.Position{}, workload.Velocity{})
					add(g, n)
					frame, found := setUp(g, few), 0
					frame()
					for b.Loop() {
						found += frame()
					}
					require.Equal(b, b.N, found)
				})
			}
		}
	}
}

// BenchmarkQueryNewTable times 300 queries after each new table, of which they match none.
func BenchmarkQueryNewTable(b *testing.B) {
	for _, tables := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(tables), func(b *testing.B) {
			var g *group.Group
			queries, found := make([]*join.Query0, 300), 0
			for i := range b.N {
				if i%1000 == 0 {
					b.StopTimer()
					g = group.New()
					g.Spawn(workload.Velocity{})
					bystanders["tables"](g, tables)
					for k := range queries {
						queries[k] = join.New0(g, join.With[workload.Velocity]())
						queries[k].Count()
					}
					b.StartTimer()
				}
				g.Spawn(append(workload.Pick(marks, tables+i%1000), workload.Position{})...)
				for _, q := range queries {
					found += matches(q)
				}
			}
			require.Equal(b, b.N*len(queries), found)
		})
	}
}

package bench_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

type (
	indexedTeam     struct{ Number int }
	tableBit[T any] struct{}
)

var tableBits = []any{
	tableBit[[0]int]{}, tableBit[[1]int]{}, tableBit[[2]int]{}, tableBit[[3]int]{}, tableBit[[4]int]{},
	tableBit[[5]int]{}, tableBit[[6]int]{}, tableBit[[7]int]{}, tableBit[[8]int]{}, tableBit[[9]int]{},
	tableBit[[10]int]{}, tableBit[[11]int]{}, tableBit[[12]int]{}, tableBit[[13]int]{},
}

// spreadOverTables spawns one entity of its own team in each of n tables.
func spreadOverTables(n int) (g *group.Group, first entity.ID) {
	g = group.New()
	for table := n - 1; table >= 0; table-- {
		components := []any{indexedTeam{table}}
		for bit, component := range tableBits {
			if table>>bit&1 != 0 {
				components = append(components, component)
			}
		}
		first = g.Spawn(components...)
	}
	return g, first
}

func BenchmarkGroupBesideTables(b *testing.B) {
	for _, tables := range []int{1_000, 10_000} {
		g, e := spreadOverTables(tables)
		byTeam := group.NewIndex(g, func(t indexedTeam) int { return t.Number })
		lookUp := func(b *testing.B) {
			if found, _ := byTeam.First(0); found != e {
				b.Fatal("the index found", found)
			}
		}
		lookUp(b)
		b.Run(fmt.Sprint("an index look-up/", tables), func(b *testing.B) {
			for b.Loop() {
				lookUp(b)
			}
		})
		b.Run(fmt.Sprint("a write and a look-up/", tables), func(b *testing.B) {
			for b.Loop() {
				group.Set(g, e, indexedTeam{})
				lookUp(b)
			}
		})
		b.Run(fmt.Sprint("a write that OnSet reports/", tables), func(b *testing.B) {
			calls := 0
			defer group.OnSet(g, func(entity.ID, indexedTeam) { calls++ })()
			for b.Loop() {
				group.Mut[indexedTeam](g, e)
				g.Step()
			}
			require.Equal(b, b.N, calls)
		})
	}
}

func BenchmarkGroupBesideTags(b *testing.B) {
	for _, count := range []int{1_000, 10_000} {
		g := group.New()
		var tag *tags.Set
		for i := range count {
			tag = tags.Named(g, fmt.Sprint("match/", i))
			tag.Add(g.Spawn())
		}
		b.Run(fmt.Sprint("spawn, tag and despawn/", count), func(b *testing.B) {
			for b.Loop() {
				e := g.Spawn()
				tag.Add(e)
				g.Despawn(e)
			}
			require.Equal(b, 1, tag.Len())
		})
		b.Run(fmt.Sprint("clone and despawn/", count), func(b *testing.B) {
			original := g.Spawn()
			tag.Add(original)
			for b.Loop() {
				clone, err := snapshot.Clone(g, original)
				if err != nil || !tag.Has(clone) {
					b.Fatal("the clone lacks its tag:", err)
				}
				g.Despawn(clone)
			}
		})
	}
}

func BenchmarkGroupLoadAt(b *testing.B) {
	g := group.New()
	g.Register(member.Define[rollbackPosition]("position"), member.Define[rollbackVelocity]("velocity"))
	g.SpawnN(100_000, rollbackPosition{}, rollbackVelocity{1, 1})
	var file bytes.Buffer
	require.NoError(b, snapshot.Save(&file, g))
	b.Run("Load", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, snapshot.Load(bytes.NewReader(file.Bytes()), g))
		}
	})
	b.Run("LoadAt", func(b *testing.B) {
		for b.Loop() {
			_, err := snapshot.LoadAt(bytes.NewReader(file.Bytes()), g)
			require.NoError(b, err)
		}
	})
}

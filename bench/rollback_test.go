package bench_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

const rollbackEntities = 10_000

type (
	rollbackPosition struct{ X, Y float64 }
	rollbackVelocity struct{ X, Y float64 }
)

// rollbackGame is 10,000 entities with two 16-byte components.
type rollbackGame struct {
	*group.Group
	entities []entity.ID
	moving   *join.Query1[rollbackPosition]
}

func newRollbackGame() *rollbackGame {
	g := group.New()
	g.Register(member.Define[rollbackPosition]("position"), member.Define[rollbackVelocity]("velocity"))
	return &rollbackGame{g, g.SpawnN(rollbackEntities, rollbackPosition{}, rollbackVelocity{1, 1}), join.New1[rollbackPosition](g)}
}

func (g *rollbackGame) move() {
	for _, row := range g.moving.All() {
		row.Get().X++
	}
	g.Step()
}

// replace despawns every step'th entity, and spawns as many.
func (g *rollbackGame) replace(step int) {
	g.move()
	for i := 0; i < len(g.entities); i += step {
		g.Despawn(g.entities[i])
	}
	g.SpawnN(len(g.entities)/step, rollbackPosition{}, rollbackVelocity{})
}

func (g *rollbackGame) hash(b *testing.B) uint64 {
	hash, err := snapshot.Hash(g.Group)
	require.NoError(b, err)
	return hash
}

// inPlainCopies reports the median cost of run in nanoseconds, and as a multiple
// of copying the components from two plain slices into the next of some buffers.
func inPlainCopies(b *testing.B, buffers int, prepare func(), run func() error) {
	var from [2][]rollbackPosition
	to := make([][2][]rollbackPosition, buffers)
	for k := range from {
		from[k] = slices.Repeat([]rollbackPosition{{1, 2}}, rollbackEntities)
		for i := range to {
			to[i][k] = slices.Clone(from[k])
		}
	}
	var plain, measured []time.Duration
	for b.Loop() {
		for warm := range 2 * buffers {
			began := time.Now()
			copy(to[warm%buffers][0], from[0])
			copy(to[warm%buffers][1], from[1])
			if warm == 2*buffers-1 {
				plain = append(plain, time.Since(began))
			}
		}
		for warm := range 2 * buffers {
			prepare()
			began := time.Now()
			err := run()
			if warm == 2*buffers-1 {
				measured = append(measured, time.Since(began))
			}
			require.NoError(b, err)
		}
	}
	slices.Sort(plain)
	slices.Sort(measured)
	b.ReportMetric(float64(measured[len(measured)/2]), "ns/op")
	b.ReportMetric(float64(measured[len(measured)/2])/float64(plain[len(plain)/2]), "copies")
}

func BenchmarkCheckpointTake(b *testing.B) {
	for _, c := range []struct {
		name string
		n    int
	}{{"ring of 1", 1}, {"ring of 8", 8}} {
		b.Run(c.name, func(b *testing.B) {
			g := newRollbackGame()
			ring := snapshot.NewCheckpoints(g.Group, c.n)
			inPlainCopies(b, c.n, g.move, ring.Take)
			want := g.hash(b)
			g.move()
			require.NoError(b, ring.Restore(g.Tick()-1))
			require.Equal(b, want, g.hash(b))
		})
	}
}

func BenchmarkCheckpointRestore(b *testing.B) {
	for _, c := range []struct {
		name    string
		tracked bool
		frame   func(*rollbackGame)
	}{
		{"all moved", false, (*rollbackGame).move},
		{"all moved and tracked", true, (*rollbackGame).move},
		{"1 in 100 replaced", false, func(g *rollbackGame) { g.replace(100) }},
		{"1 in 100 replaced and tracked", true, func(g *rollbackGame) { g.replace(100) }},
		{"1 in 10 replaced", false, func(g *rollbackGame) { g.replace(10) }},
		{"all replaced", false, func(g *rollbackGame) { g.replace(1) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			g := newRollbackGame()
			if c.tracked {
				join.New1[join.Read[rollbackPosition]](g.Group, join.Changed[rollbackPosition]()).Count()
			}
			ring, want := snapshot.NewCheckpoints(g.Group, 1), g.hash(b)
			require.NoError(b, ring.Take())
			inPlainCopies(b, 1, func() { c.frame(g) }, func() error { return ring.Restore(0) })
			require.Equal(b, want, g.hash(b))
		})
	}
}

func BenchmarkTransact(b *testing.B) {
	b.Run("committed", func(b *testing.B) {
		g := newRollbackGame()
		inPlainCopies(b, 1, g.move, func() error { return snapshot.Transact(g.Group, func() error { return nil }) })
	})
	b.Run("failed", func(b *testing.B) {
		g, refused := newRollbackGame(), errors.New("refused")
		inPlainCopies(b, 1, g.move, func() error {
			_ = snapshot.Transact(g.Group, func() error { g.Despawn(g.entities[0]); return refused })
			return nil
		})
		require.Equal(b, rollbackEntities, g.Len())
	})
}

func BenchmarkStateHash(b *testing.B) {
	g := newRollbackGame()
	inPlainCopies(b, 1, g.move, func() error {
		_, err := snapshot.Hash(g.Group)
		return err
	})
}

func BenchmarkPrefabImportOfTen(b *testing.B) {
	g := newRollbackGame()
	for _, child := range g.entities[1:10] {
		group.Set(g.Group, child, group.ChildOf{Parent: g.entities[0]})
	}
	prefab, err := snapshot.NewTreePrefab(g.Group, g.entities[0])
	require.NoError(b, err)
	b.ReportAllocs()
	for b.Loop() {
		instance, err := prefab.Import(g.Group)
		if err != nil || len(g.DespawnAll(instance.Entities)) != 10 {
			b.Fatal("the import did not give ten entities:", err)
		}
	}
}

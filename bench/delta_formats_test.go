package bench_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
)

// BenchmarkDeltaFormats follows one game in both formats. It reports the time of
// format 2 to capture, encoding included, and to apply, and each over that of format 1.
func BenchmarkDeltaFormats(b *testing.B) {
	for _, c := range []struct {
		name  string
		scene scene
	}{
		{"walkers", walkersScene()},
		{"quantized walkers", walkersScene(member.Quantize("", -2000, 2000, 1.0/16))},
		{"cubes", cubesScene},
		{"arena", arenaScene(10_000)},
		{"large value", levelScene},
		{"map of 100000 integers", mapScene(func(i int) int64 { return int64(i) })},
		{"map of 100000 strings", mapScene(func(i int) string { return fmt.Sprint("player ", i) })},
	} {
		b.Run(c.name, func(b *testing.B) {
			g, first, step := c.scene(b)
			_, second, _ := c.scene(b)
			plain, packed := newTimedFollower(g, first, 1), newTimedFollower(g, second, 2)
			for b.Loop() {
				step()
				plain.follow(b)
				packed.follow(b)
			}
			require.NoError(b, delta.Compare(g, second))
			b.ReportMetric(medianOf(packed.captures)/1e3, "capture-µs")
			b.ReportMetric(medianOf(packed.applies)/1e3, "apply-µs")
			b.ReportMetric(medianOf(packed.captures)/medianOf(plain.captures), "capture-ratio")
			b.ReportMetric(medianOf(packed.applies)/medianOf(plain.applies), "apply-ratio")
			b.ReportMetric(float64(len(packed.data))/float64(len(plain.data)), "bytes-ratio")
		})
	}
}

type timedFollower struct {
	source            *delta.Source
	replica           *delta.Replica
	format            int
	data              []byte
	captures, applies []float64
}

func newTimedFollower(server, client *group.Group, format int) *timedFollower {
	return &timedFollower{source: delta.NewSource(server), replica: delta.NewReplica(client), format: format}
}

func (f *timedFollower) follow(b *testing.B) {
	began := time.Now()
	data, _, err := f.source.AppendSince(f.data[:0], f.replica.Cursor().WithFormat(f.format))
	check(b, err)
	captured := time.Now()
	check(b, f.replica.Apply(data))
	f.applies = append(f.applies, float64(time.Since(captured)))
	f.data, f.captures = data, append(f.captures, float64(captured.Sub(began)))
}

// walkersScene has 100,000 entities that all move, each at a speed of its own.
func walkersScene(opts ...member.Option) scene {
	type velocity struct{ X, Y float32 }
	newGroup := func() *group.Group {
		g := group.New()
		g.Register(member.Define[sentPosition]("position", opts...), member.Define[velocity]("velocity", member.Private()))
		return g
	}
	return func(testing.TB) (server, client *group.Group, step func() int) {
		g, r := newGroup(), rand.New(rand.NewPCG(3, 3))
		for range 100_000 {
			g.Spawn(sentPosition{1000 * r.Float32(), 1000 * r.Float32()}, velocity{0.1 + r.Float32()/4, 0.1 + r.Float32()/4})
		}
		walkers := join.New2[sentPosition, velocity](g)
		return g, newGroup(), func() int {
			for _, row := range walkers.All() {
				p, v := row.Get()
				p.X, p.Y = p.X+v.X, p.Y+v.Y
			}
			return g.Len()
		}
	}
}

type sceneMap[K comparable] struct{ Counts map[K]int32 }

// mapScene changes one entry of a large map.
func mapScene[K comparable](key func(int) K) scene {
	newGroup := func() *group.Group {
		g := group.New()
		g.Register(member.Define[sceneMap[K]]("map"))
		return g
	}
	return func(testing.TB) (server, client *group.Group, step func() int) {
		g, counts := newGroup(), map[K]int32{}
		for i := range 100_000 {
			counts[key(i)] = 1
		}
		e := g.Spawn(sceneMap[K]{counts})
		return g, newGroup(), func() int {
			group.Mut[sceneMap[K]](g, e).Counts[key(500)]++
			return 1
		}
	}
}

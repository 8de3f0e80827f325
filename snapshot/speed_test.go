package snapshot_test

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

const crowdSize = 100_000

type Drift struct{ X, Y float64 }

func emptyCrowd() *group.Group {
	return groupOf(member.Define[Place]("place"), member.Define[Drift]("drift"))
}

// newCrowd leaves the rows in random order if shuffled.
func newCrowd(shuffled bool) *group.Group {
	g, random := emptyCrowd(), rand.New(rand.NewPCG(1, 2))
	entities := make([]entity.ID, crowdSize)
	for i := range entities {
		entities[i] = g.Spawn(Place{random.Float64(), random.Float64()})
	}
	if shuffled {
		random.Shuffle(crowdSize, func(i, j int) { entities[i], entities[j] = entities[j], entities[i] })
	}
	for _, e := range entities {
		group.Set(g, e, Drift{random.Float64(), random.Float64()})
	}
	return g
}

func TestSizeAndAllocationsOfALargeSave(t *testing.T) {
	for _, shuffled := range []bool{false, true} {
		g := newCrowd(shuffled)
		data := bytesOf(t, g)
		assert.LessOrEqual(t, len(data), 38*crowdSize)
		assert.Less(t, testing.AllocsPerRun(1, func() { reloaded(t, g, g) }), 500.0)
	}
}

// floorRow times the plain loop that costs are given in, in nanoseconds a row.
func floorRow() float64 {
	const rows, runs = 16_384, 20
	p, v := make([]Place, rows), make([]Drift, rows)
	best := time.Hour
	for range runs {
		start := time.Now()
		for i := range p {
			p[i].X += v[i].X
			p[i].Y += v[i].Y
		}
		best = min(best, time.Since(start))
	}
	return float64(best) / rows
}

func measureCrowd(b *testing.B, run func()) {
	b.ReportAllocs()
	floor := floorRow()
	for b.Loop() {
		run()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/crowdSize/min(floor, floorRow()), "floor/entity")
}

func BenchmarkSnapshot(b *testing.B) {
	for name, shuffled := range map[string]bool{"ordered": false, "shuffled": true} {
		g := newCrowd(shuffled)
		data := bytesOf(b, g)
		b.Run("save/"+name, func(b *testing.B) {
			var file bytes.Buffer
			measureCrowd(b, func() {
				file.Reset()
				require.NoError(b, snapshot.Save(&file, g))
			})
			b.ReportMetric(float64(file.Len())/crowdSize, "bytes/entity")
		})
		b.Run("load/"+name, func(b *testing.B) {
			measureCrowd(b, func() { require.NoError(b, loadBytes(data, g)) })
		})
		b.Run("load into a new group/"+name, func(b *testing.B) {
			measureCrowd(b, func() { require.NoError(b, loadBytes(data, emptyCrowd())) })
		})
	}
}

func BenchmarkAutosavePause(b *testing.B) {
	g, path := newCrowd(false), filepath.Join(b.TempDir(), "auto.orrery")
	var saver snapshot.Autosaver
	measureCrowd(b, func() {
		saver.Start(path, g)
		b.StopTimer()
		require.NoError(b, saver.Wait())
		b.StartTimer()
	})
}

package journal_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/journal/disk"
	"github.com/orrery/orrery/member"
)

type (
	position struct{ X, Y float64 }
	velocity struct{ X, Y float64 }
	health   struct{ Points, Max int32 }
)

func newCrowd() *group.Group {
	g := group.New()
	g.Register(member.Define[position]("position"), member.Define[velocity]("velocity"), member.Define[health]("health"))
	return g
}

// crowd returns 100,000 entities, and a tick that moves every tenth. If they are scattered,
// the movers lie among the others in one table, and else in a table of their own.
func crowd(scattered bool) (g *group.Group, tick func()) {
	g = newCrowd()
	var movers []entity.ID
	for i := range 100_000 {
		e := g.Spawn(position{X: float64(i)}, health{100, 100})
		if i%10 == 0 {
			movers = append(movers, e)
		}
		if i%10 == 0 || scattered {
			group.Set(g, e, velocity{1, 0.5})
		}
	}
	positions, moving := group.KeyOf[position](g), join.New2[position, join.Read[velocity]](g)
	return g, func() {
		defer g.Step()
		if scattered {
			for _, e := range movers {
				positions.Mut(e).X++
			}
			return
		}
		for _, row := range moving.All() {
			p, v := row.Get()
			p.X, p.Y = p.X+v.Get().X, p.Y+v.Get().Y
		}
	}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// BenchmarkTick plays at 60 Hz, so that folds and syncs take their real share. Run it with -benchtime 900x.
func BenchmarkTick(b *testing.B) {
	for name, scattered := range map[string]bool{"together": false, "scattered": true} {
		b.Run(name, func(b *testing.B) {
			plain, plainTick := crowd(scattered)
			g, tick := crowd(scattered)
			j, err := journal.Open(disk.Folder(b.TempDir()), g, journal.Config{})
			require.NoError(b, err)
			require.NoError(b, j.Flush(b.Context()))
			ticker := time.NewTicker(frame)
			defer ticker.Stop()
			var added []time.Duration
			var lag time.Duration
			for b.Loop() {
				<-ticker.C
				lag = max(lag, j.Status().Lag)
				began := time.Now()
				plainTick()
				between := time.Now()
				tick()
				require.NoError(b, j.Commit())
				added = append(added, time.Since(between)-between.Sub(began))
			}
			require.Equal(b, hashOf(b, plain), hashOf(b, g))
			require.NoError(b, j.Close())
			slices.Sort(added)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(milliseconds(added[len(added)/2]), "ms-added-median")
			b.ReportMetric(milliseconds(added[len(added)*99/100]), "ms-added-p99")
			b.ReportMetric(milliseconds(lag), "ms-lag-max")
		})
	}
}

// BenchmarkRecovery opens a journal whose fold had stalled: a full log, and one that has
// grown to twice the size meanwhile. Usually there is less than one.
func BenchmarkRecovery(b *testing.B) {
	folder := b.TempDir()
	g, tick := crowd(true)
	storage := &faulty{Storage: disk.Folder(folder)}
	j, err := journal.Open(storage, g, journal.Config{MaxLag: time.Second})
	require.NoError(b, err)
	require.NoError(b, j.Flush(b.Context()))
	storage.change(func() { storage.err, storage.snapshotsOnly = errFull, true })
	for j.Commit() == nil || j.Status().Lag < time.Second || j.Status().Err == nil {
		tick()
		time.Sleep(time.Millisecond)
	}
	require.ErrorIs(b, j.Close(), errFull)
	var recovery journal.Recovery
	for b.Loop() {
		recovery, err = recovered(folder, newCrowd(), journal.Config{})
		require.NoError(b, err)
	}
	b.ReportMetric(float64(recovery.Tick), "ticks")
	b.ReportMetric(float64(sizeOf(b, folder))/1e6, "MB")
}

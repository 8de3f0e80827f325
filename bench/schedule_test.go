package bench_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
)

// Each system of these benchmarks writes a component of its own, so none conflict.
type (
	lane[N any] struct{ Value float64 }
	systemSetUp = func(*schedule.Setup) schedule.Func
)

func scheduled(b *testing.B, config schedule.Config, setUps ...systemSetUp) *schedule.App {
	plugin := schedule.Plugin{Name: "bench"}
	for i, setUp := range setUps {
		plugin.Systems = append(plugin.Systems, schedule.Update.System(fmt.Sprint(i), setUp))
	}
	app, err := schedule.New(group.New(), config, plugin)
	require.NoError(b, err)
	return app
}

// laneSystem spawns that many rows, and takes a square root in each on every tick.
func laneSystem[N any](rows int) systemSetUp {
	return func(s *schedule.Setup) schedule.Func {
		s.Group.SpawnN(rows, lane[N]{})
		lanes := join.New1[lane[N]](s.Group)
		return func(schedule.Time) error {
			for _, row := range lanes.All() {
				row.Get().Value = math.Sqrt(row.Get().Value + 2)
			}
			return nil
		}
	}
}

// BenchmarkScheduleEmpty runs frames of one tick. Target: under 100 ns/system.
func BenchmarkScheduleEmpty(b *testing.B) {
	for _, systems := range []int{1, 10, 100} {
		b.Run(fmt.Sprint(systems), func(b *testing.B) {
			empty := func(*schedule.Setup) schedule.Func { return func(schedule.Time) error { return nil } }
			app := scheduled(b, schedule.Config{}, slices.Repeat([]systemSetUp{empty}, systems)...)
			b.ReportAllocs()
			for b.Loop() {
				if err := app.Update(app.FixedStep()); err != nil {
					b.Fatal(err)
				}
			}
			require.EqualValues(b, b.N, app.Timings().Phases[0].Systems[systems-1].Runs)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*systems), "ns/system")
		})
	}
}

// BenchmarkScheduleHeavy has two independent systems. Target: a speedup of 1.7.
func BenchmarkScheduleHeavy(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			compareWorkers(b, 4, laneSystem[int8](rows), laneSystem[int16](rows))
		})
	}
}

// BenchmarkScheduleLight has eight systems of 16 rows. Target: a speedup of 1.
func BenchmarkScheduleLight(b *testing.B) {
	compareWorkers(b, 1024,
		laneSystem[int8](16), laneSystem[int16](16), laneSystem[int32](16), laneSystem[int64](16),
		laneSystem[uint8](16), laneSystem[uint16](16), laneSystem[uint32](16), laneSystem[uint64](16))
}

// compareWorkers times that many ticks with one worker and with two, in turn, and
// reports the medians.
func compareWorkers(b *testing.B, ticks int, setUps ...systemSetUp) {
	alone, shared := scheduled(b, schedule.Config{Workers: 1}, setUps...), scheduled(b, schedule.Config{Workers: 2}, setUps...)
	sample := func(app *schedule.App) float64 {
		began := time.Now()
		for range ticks {
			if err := app.RunTick(); err != nil {
				b.Fatal(err)
			}
		}
		return float64(time.Since(began)) / float64(ticks)
	}
	var times, speedups []float64
	for b.Loop() {
		one, two := sample(alone), sample(shared)
		times, speedups = append(times, two), append(speedups, one/two)
	}
	slices.Sort(times)
	slices.Sort(speedups)
	b.ReportMetric(times[len(times)/2], "ns/op")
	b.ReportMetric(speedups[len(speedups)/2], "speedup")
}

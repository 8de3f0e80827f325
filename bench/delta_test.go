package bench_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/bench/internal/workload"
	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
)

type (
	sentPosition struct{ X, Y float32 }
	sentHealth   struct{ Now, Max int32 }
)

func newSentGroup() *group.Group {
	g := group.New()
	g.AddWorld("core", member.NewRegistry(member.Define[sentPosition]("position"), member.Define[sentHealth]("health")))
	g.AddWorld("ui", nil)
	g.AddWorld("game", nil)
	return g
}

// newMovers returns a group, its entities, and a function that moves some of them.
func newMovers(n, moving int) (*group.Group, []entity.ID, func()) {
	g := newSentGroup()
	entities := g.SpawnN(n, sentPosition{}, sentHealth{})
	all, key := join.New1[sentPosition](g), group.KeyOf[sentPosition](g)
	chosen := rand.New(rand.NewPCG(1, 1)).Perm(n)[:moving]
	return g, entities, func() {
		g.Step()
		if moving == n {
			for _, row := range all.All() {
				row.Get().X++
				row.Get().Y--
			}
			return
		}
		for _, i := range chosen {
			p := key.Mut(entities[i])
			p.X, p.Y = p.X+1, p.Y-1
		}
	}
}

func medianOf(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// BenchmarkDelta reports capture, encoding included, and apply in floor rows for
// each entity of the world.
func BenchmarkDelta(b *testing.B) {
	const n = 100_000
	for _, moving := range []int{n, n / 100, 0} {
		b.Run(fmt.Sprintf("moving=%d", moving), func(b *testing.B) {
			server, _, move := newMovers(n, moving)
			client, floor := newSentGroup(), workload.NewStopwatch(workload.Floor, workload.Standard)
			source, replica := delta.NewSource(server), delta.NewReplica(client)
			data, _, err := source.Since(delta.Cursor{})
			require.NoError(b, err)
			require.NoError(b, replica.Apply(data))
			var captures, applies []float64
			for b.Loop() {
				floor.Sample()
				rows := floor.Sample() * n
				move()
				began := time.Now()
				data, _, err = source.AppendSince(data[:0], replica.Cursor())
				captured := time.Now()
				applyErr := replica.Apply(data)
				applies = append(applies, float64(time.Since(captured))/rows)
				captures = append(captures, float64(captured.Sub(began))/rows)
				require.NoError(b, err)
				require.NoError(b, applyErr)
			}
			require.NoError(b, delta.Compare(server, client))
			b.ReportMetric(medianOf(captures), "capture-rows")
			b.ReportMetric(medianOf(applies), "apply-rows")
			b.ReportMetric(float64(len(data)), "bytes")
		})
	}
}

// BenchmarkDeltaClients reports one capture and the encodings for 256 clients, on
// every core, while a tenth of the world moves. Each client sees 1,000 entities
// drawn at random, and its acknowledgements take three ticks.
func BenchmarkDeltaClients(b *testing.B) {
	b.Run("entities=100000,format=1", func(b *testing.B) { serveClients(b, 100_000, 0, 1) })
	b.Run("entities=400000,format=1", func(b *testing.B) { serveClients(b, 400_000, 0, 1) })
	b.Run("entities=100000,format=1,budget=600", func(b *testing.B) { serveClients(b, 100_000, 600, 1) })
	b.Run("entities=100000,format=2", func(b *testing.B) { serveClients(b, 100_000, 0, 2) })
	b.Run("entities=100000,format=2,budget=600", func(b *testing.B) { serveClients(b, 100_000, 600, 2) })
}

type servedClient struct {
	view   *delta.View
	encode func([]byte, delta.Cursor) ([]byte, delta.Cursor, error)
	acks   [3]delta.Cursor
	data   []byte
	err    error
}

func serveClients(b *testing.B, n, budget, format int) {
	server, entities, move := newMovers(n, n/10)
	source, r, clients := delta.NewSource(server), rand.New(rand.NewPCG(2, 2)), make([]servedClient, 256)
	for i := range clients {
		c := &clients[i]
		c.view = delta.NewView(source)
		for range 1000 {
			c.view.Show(entities[r.IntN(n)])
		}
		if c.encode = c.view.AppendEncode; budget > 0 {
			c.encode = delta.NewBudget(c.view, budget, nil).AppendEncode
		}
	}
	witness := newSentGroup()
	replica := delta.NewReplica(witness)
	tick := func() (milliseconds float64) {
		began := time.Now()
		_, err := source.Capture()
		var work sync.WaitGroup
		for share := range slices.Chunk(clients, max(1, len(clients)/runtime.GOMAXPROCS(0))) {
			work.Go(func() {
				for i := range share {
					c := &share[i]
					var next delta.Cursor
					c.data, next, c.err = c.encode(c.data[:0], c.acks[0].WithFormat(format))
					c.acks = [3]delta.Cursor{c.acks[1], c.acks[2], next}
				}
			})
		}
		work.Wait()
		milliseconds = float64(time.Since(began)) / 1e6
		require.NoError(b, err)
		require.False(b, slices.ContainsFunc(clients, func(c servedClient) bool { return c.err != nil }))
		require.NoError(b, replica.Apply(clients[0].data))
		return milliseconds
	}
	settle := func() {
		for i := 0; i < 8 || budget > 0 && i < 50; i++ {
			tick()
		}
	}
	settle()
	var times []float64
	for b.Loop() {
		move()
		times = append(times, tick())
	}
	b.ReportMetric(medianOf(times), "ms/tick")
	b.ReportMetric(float64(len(clients[0].data)), "bytes/client")
	settle()
	require.NoError(b, clients[0].view.Compare(witness))
}

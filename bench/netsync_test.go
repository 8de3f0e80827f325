package bench_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
)

type (
	servedPosition struct{ X, Y float32 }
	servedHealth   struct{ HP, Max int32 }
)

var servedTypes = member.NewRegistry(member.Define[servedPosition]("position"), member.Define[servedHealth]("health"))

func servedGroup() *group.Group {
	g := group.New()
	g.AddWorld("core", servedTypes)
	return g
}

// servedWorld is a server with real clients over a link in memory.
type servedWorld struct {
	group    *group.Group
	server   *netsync.Server
	moving   []entity.ID
	clients  []*netsync.Client
	replicas []*group.Group
}

// newServedWorld picks the moving tenth and each client's view at random, so
// that neither has any order to gain from.
func newServedWorld(b *testing.B, clients, entities, viewed int) *servedWorld {
	w, link, rng := &servedWorld{group: servedGroup()}, new(netsync.Link), rand.New(rand.NewPCG(1, 2))
	all := w.group.SpawnN(entities, servedPosition{}, servedHealth{100, 100})
	pick := func(n int) []entity.ID {
		for i := range n {
			j := i + rng.IntN(len(all)-i)
			all[i], all[j] = all[j], all[i]
		}
		return slices.Clone(all[:n])
	}
	w.moving = pick(entities / 10)
	w.server = netsync.NewServer(w.group, netsync.ServerConfig{Views: true, Timeout: time.Hour})
	b.Cleanup(func() { require.NoError(b, w.server.Close()) })
	for range clients {
		replica := servedGroup()
		client := netsync.NewClient(replica, link.Dialer(w.server), netsync.ClientConfig{Timeout: time.Hour})
		require.NoError(b, client.Update())
		w.clients, w.replicas = append(w.clients, client), append(w.replicas, replica)
	}
	for ; len(w.server.Stats()) < clients; runtime.Gosched() {
		w.server.Receive()
	}
	for _, stats := range w.server.Stats() {
		w.server.View(stats.Client).ShowOnly(slices.Values(pick(viewed)))
	}
	require.NoError(b, w.server.Update()) // the tick that is left for filling views in
	require.NoError(b, w.server.Update())
	w.deliver(b)
	return w
}

// deliver returns when every client has applied the last state and the server knows it.
func (w *servedWorld) deliver(b *testing.B) {
	for ; slices.ContainsFunc(w.server.Stats(), func(s netsync.ConnectionStats) bool { return s.Lag > 0 }); runtime.Gosched() {
		for _, client := range w.clients {
			require.NoError(b, client.Update())
			require.NoError(b, client.Err())
		}
	}
}

func (w *servedWorld) bytesSent() (n int64) {
	for _, stats := range w.server.Stats() {
		n += stats.BytesSent
	}
	return n
}

// BenchmarkServerUpdate times Server.Update, which captures and encodes for every
// client. Target, for the first case: 12.5 ms, a quarter of a tick at 20 Hz, on two
// cores. The others show what the cost grows with.
func BenchmarkServerUpdate(b *testing.B) {
	for _, c := range []struct{ clients, entities, viewed int }{
		{256, 100_000, 1000}, {256, 100_000, 250}, {64, 100_000, 1000}, {64, 400_000, 1000},
	} {
		b.Run(fmt.Sprintf("clients=%d/entities=%d/viewed=%d", c.clients, c.entities, c.viewed), func(b *testing.B) {
			w := newServedWorld(b, c.clients, c.entities, c.viewed)
			position, before := group.KeyOf[servedPosition](w.group), w.bytesSent()
			for b.Loop() {
				b.StopTimer()
				w.deliver(b)
				for _, e := range w.moving {
					p := position.Mut(e)
					p.X, p.Y = p.X+1, p.Y+2
				}
				w.group.Step()
				b.StartTimer()
				if err := w.server.Update(); err != nil {
					b.Fatal(err)
				}
			}
			w.deliver(b)
			b.ReportMetric(float64(w.bytesSent()-before)/float64(b.N*c.clients), "B/client")
			for i, client := range w.clients {
				require.Equal(b, c.viewed, w.replicas[i].Len())
				require.NoError(b, w.server.View(client.ID()).Compare(w.replicas[i]))
			}
		})
	}
}

package bench_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/netsync"
)

// BenchmarkServerJoin reports how long the Update takes in which a newcomer is sent
// a whole world, and how long it is from then until the newcomer has applied it.
func BenchmarkServerJoin(b *testing.B) {
	for _, entities := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("entities=", entities), func(b *testing.B) {
			g, link, r := servedGroup(), new(netsync.Link), rand.New(rand.NewPCG(1, 2))
			for range entities {
				g.Spawn(servedPosition{r.Float32(), r.Float32()}, servedHealth{r.Int32N(100), 100})
			}
			server := netsync.NewServer(g, netsync.ServerConfig{Timeout: time.Hour})
			defer server.Close()
			join := func() (update, whole float64) {
				replica := servedGroup()
				client := netsync.NewClient(replica, link.Dialer(server), netsync.ClientConfig{Timeout: time.Hour})
				defer awaitClients(server, 0)
				defer client.Close()
				require.NoError(b, client.Update())
				awaitClients(server, 1)
				began := time.Now()
				require.NoError(b, server.Update())
				updated := time.Since(began)
				for replica.Len() < entities {
					runtime.Gosched()
					require.NoError(b, client.Update())
				}
				return float64(updated) / 1e6, float64(time.Since(began)) / 1e6
			}
			join() // the first capture reads the whole world
			var updates, joins []float64
			for b.Loop() {
				update, whole := join()
				updates, joins = append(updates, update), append(joins, whole)
			}
			b.ReportMetric(medianOf(updates), "update-ms")
			b.ReportMetric(medianOf(joins), "join-ms")
		})
	}
}

func awaitClients(server *netsync.Server, n int) {
	for len(server.Stats()) != n {
		runtime.Gosched()
		server.Receive()
	}
}

package bench_test

import (
	"context"
	"flag"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/netsync"
)

var arenaUnits = flag.Int("arena", 500, "the units of the arena whose bytes are counted; the example has 10,000")

// orderedConn hides that a connection could lose states, as WebSocket cannot.
type orderedConn struct{ netsync.Conn }

// bytesOver plays a scene at 60 Hz over a connection with default settings. It returns
// the bytes that the server sends for each thing that changes, headers included, and
// those that the deltas alone would take in format 1.
func bytesOver(t *testing.T, s scene, lossy bool, ticks int) (sent, plain float64) {
	const tick = time.Second / 60
	g, replica, step := s(t)
	link := &netsync.Link{}
	if lossy { // a state that is sent in one tick is known to have arrived six ticks later
		link = &netsync.Link{Seed: 1, Loss: 0.05, Delay: 5 * tick / 2}
	}
	server, source := netsync.NewServer(g, netsync.ServerConfig{}), delta.NewSource(g)
	client := netsync.NewClient(replica, func(context.Context) (netsync.Conn, error) {
		near, far := link.Pipe()
		var conn netsync.Conn = far
		if !lossy {
			conn = orderedConn{far}
		}
		go func() { _ = server.Serve(conn) }() // it ends with the test
		return near, nil
	}, netsync.ClientConfig{})
	exchange := func() {
		require.NoError(t, server.Update())
		time.Sleep(tick)
		synctest.Wait()
		require.NoError(t, client.Update())
		synctest.Wait()
	}
	acks := make([]delta.Cursor, map[bool]int{false: 1, true: 6}[lossy])
	var things, plainBytes int
	var before int64
	for i := range ticks {
		if i == ticks/2 { // the first half lets the scene and the connection settle
			things, plainBytes, before = 0, 0, server.Stats()[0].BytesSent
		}
		things += step()
		exchange()
		data, next, err := source.Since(acks[i])
		require.NoError(t, err)
		acks, plainBytes = append(acks, next), plainBytes+len(data)
	}
	stats := server.Stats()[0]
	require.GreaterOrEqual(t, stats.Lag+1, len(acks)-ticks)
	for range 20 {
		exchange()
	}
	require.NoError(t, delta.Compare(g, replica))
	require.NoError(t, client.Close())
	require.NoError(t, server.Close())
	time.Sleep(time.Minute) // for the goodbyes
	return float64(stats.BytesSent-before) / float64(things), float64(plainBytes) / float64(things)
}

// Run it with -v for the figures.
func TestBytesOverAConnectionMeetTheirTargets(t *testing.T) {
	for _, c := range []struct {
		name  string
		scene scene
		lossy bool
		ticks int
		most  float64 // bytes, or below 1 the share of format 1
	}{
		{"a moving cube, ordered", cubesScene, false, 500, 5.8},
		{"a moving cube, lossy", cubesScene, true, 500, 7.5},
		{"three edits of a large value, ordered", levelScene, false, 80, 200},
		{"three edits of a large value, lossy", levelScene, true, 80, 900},
		{"a tick of the arena, ordered", arenaScene(*arenaUnits), false, 400, 1.0 / 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sent, plain := bytesOver(t, c.scene, c.lossy, c.ticks)
				t.Logf("%.1f bytes; %.1f in format 1", sent, plain)
				if c.most < 1 {
					sent /= plain
				}
				assert.LessOrEqual(t, sent, c.most)
			})
		})
	}
}

package netsync_test

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
)

// realHello returns the first message of a client.
func realHello(t testing.TB) []byte {
	near, far := new(netsync.Link).Pipe()
	client := netsync.NewClient(newGroup(), func(context.Context) (netsync.Conn, error) { return near, nil }, netsync.ClientConfig{Events: declared})
	defer client.Close()
	defer far.Close()
	require.NoError(t, client.Update())
	hello, err := far.Receive(1 << 20)
	require.NoError(t, err)
	return hello
}

// serve gives the server a connection, and returns where the result will be.
func (r *rig) serve(conn netsync.Conn) <-chan error {
	result := make(chan error, 1)
	go func() { result <- r.server.Serve(conn) }()
	return result
}

// batchOf returns a message with one Order or Alert, given its index and its fields N and At as CBOR.
func batchOf(index byte, n, at string) []byte {
	return append([]byte{5, 0, index}, "\xa3\x61N"+n+"\x64Text\x60\x62At"+at...)
}

var emptyOrder = batchOf(1, "\x00", "\x00")

func TestABadMessageEndsOnlyItsConnection(t *testing.T) {
	hello := realHello(t)
	for name, c := range map[string]struct {
		messages [][]byte
		want     error
	}{
		"nothing":            {nil, netsync.ErrTimeout},
		"an empty message":   {[][]byte{{}}, netsync.ErrProtocol},
		"no hello":           {[][]byte{emptyOrder}, netsync.ErrProtocol},
		"a later version":    {[][]byte{{0, 3, 0xff}}, netsync.ErrVersion},
		"a cut hello":        {[][]byte{hello[:len(hello)/2]}, netsync.ErrProtocol},
		"a huge hello":       {[][]byte{make([]byte, 1<<20)}, netsync.ErrLimit},
		"two hellos":         {[][]byte{hello, hello}, netsync.ErrProtocol},
		"a state":            {[][]byte{hello, {3, 1, 0, 0}}, netsync.ErrProtocol},
		"a ping":             {[][]byte{hello, {9}}, netsync.ErrProtocol},
		"a cut gap":          {[][]byte{hello, {8}}, netsync.ErrProtocol},
		"a long asleep":      {[][]byte{hello, {10, 0}}, netsync.ErrProtocol},
		"a bad datagram":     {[][]byte{hello, {7, 0, 1, 0x81, 0}}, netsync.ErrProtocol},
		"a hello of no map":  {[][]byte{{0, 2, 0x40}}, netsync.ErrProtocol},
		"an unknown kind":    {[][]byte{hello, {23}}, netsync.ErrProtocol},
		"an ack of nothing":  {[][]byte{hello, {4, 0x19, 0xff, 0xff, 0}}, netsync.ErrProtocol},
		"an empty batch":     {[][]byte{hello, {5, 0}}, netsync.ErrProtocol},
		"a server's event":   {[][]byte{hello, batchOf(0, "\x00", "\x00")}, netsync.ErrProtocol},
		"an unknown event":   {[][]byte{hello, batchOf(2, "\x00", "\x00")}, netsync.ErrProtocol},
		"a wrong type":       {[][]byte{hello, batchOf(1, "\xf5", "\x00")}, netsync.ErrProtocol},
		"a local handle":     {[][]byte{hello, batchOf(1, "\x00", "\x1b\x00\x00\x00\x01\x80\x00\x00\x00")}, netsync.ErrProtocol},
		"a huge count":       {[][]byte{hello, {5, 0, 1, 0xbb, 0x7f, 0, 0, 0, 0, 0, 0, 0}}, netsync.ErrProtocol},
		"too long a message": {[][]byte{hello, make([]byte, 64<<10+1)}, netsync.ErrLimit},
		"too many events":    {[][]byte{hello, append([]byte{5, 0}, bytes.Repeat(emptyOrder[2:], 1065)...)}, netsync.ErrLimit},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
				good := r.join()
				near, far := r.link.Pipe()
				defer near.Close()
				result := r.serve(far)
				for _, msg := range c.messages {
					require.NoError(r, near.Send(msg))
				}
				r.until(func() bool { return len(result) > 0 })
				assert.ErrorIs(r, <-result, c.want)
				assert.Empty(r, r.orders)
				r.g.Spawn(Health{})
				r.settle()
				assert.Empty(r, good.disconnected)
			})
		})
	}
}

func TestEventsAtTheRateLimitPassAndAboveItDoNot(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{EventRate: 100}, func(r *rig) {
		steady, eager := r.join(), r.join()
		eagerID := eager.ID()
		for range 200 {
			for range 5 {
				events.Send(steady.g, Order{})
			}
			for range 6 {
				events.Send(eager.g, Order{})
			}
			r.ticks(1)
		}
		require.Len(r, r.left, 1)
		assert.Equal(r, eagerID, r.left[0].Client)
		assert.ErrorIs(r, r.left[0].Err, netsync.ErrLimit)
		assert.ErrorIs(r, eager.disconnected[0], netsync.ErrLimit)
	})
}

// stuck is a connection whose other end has stopped reading.
type stuck struct {
	netsync.Conn
	ctx    context.Context
	cancel context.CancelFunc
}

func (c stuck) Send([]byte) error { <-c.ctx.Done(); return c.ctx.Err() }
func (c stuck) Close() error      { c.cancel(); return c.Conn.Close() }

func TestAClientThatStopsIsDroppedAndCostsNobodyAnything(t *testing.T) {
	hello := realHello(t)
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		e := r.g.Spawn(Note{})
		good, frozen := r.join(), r.join()
		frozen.frozen = true
		near, far := r.link.Pipe()
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		r.serve(stuck{far, ctx, cancel})
		require.NoError(r, near.Send(hello))

		start, ticks := time.Now(), 0
		for ; len(r.left) < 2; ticks++ {
			require.Less(r, ticks, 1000)
			note := Note{strings.Repeat(string(rune('a'+ticks%26)), 20_000)}
			group.Set(r.g, e, note)
			r.ticks(1)
			require.Equal(r, note, get[Note](r, good.g, e))
			for _, stats := range r.server.Stats()[1:] {
				require.Less(r, stats.BytesSent, int64(300_000))
			}
		}
		assert.Equal(r, time.Duration(ticks)*tick, time.Since(start), "an Update waited")
		assert.InDelta(r, 10, time.Since(start).Seconds(), 0.5)
		assert.ErrorIs(r, r.left[0].Err, netsync.ErrTimeout)
		assert.ErrorIs(r, r.left[1].Err, netsync.ErrTimeout)
	})
}

func TestEventsForAClientThatStopsAreBounded(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{MaxBacklog: 100_000, Timeout: time.Hour}, func(r *rig) {
		good, frozen := r.join(), r.join()
		frozen.frozen = true
		for range 100 {
			netsync.Broadcast(r.g, Alert{Text: strings.Repeat("x", 10_000)})
			r.ticks(1)
		}
		require.Len(r, r.left, 1)
		assert.ErrorIs(r, r.left[0].Err, netsync.ErrLimit)
		assert.Len(r, good.alerts, 100)
	})
}

func TestAServerThatFallsBehindStopsReadingAndLosesNothing(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{MaxMessage: 1000}, func(r *rig) {
		p := r.join()
		before := r.stats(p).BytesReceived
		for range 100 {
			events.Send(p.g, Order{Text: strings.Repeat("x", 900)})
		}
		p.frame()
		pass(time.Second)
		assert.Less(r, r.stats(p).BytesReceived-before, int64(5000))
		r.until(func() bool { return len(r.orders) == 100 })
	})
}

func TestAWholeStateIsSentOnceWhileItIsOnItsWay(t *testing.T) {
	run(t, &netsync.Link{Delay: 300 * time.Millisecond}, netsync.ServerConfig{}, func(r *rig) {
		r.g.Spawn(Note{"only once"})
		p := r.join()
		r.ticks(40)
		assert.Equal(r, 1, strings.Count(p.received(), "only once"))
	})
}

// narrow is a connection that takes ten ticks to send a state.
type narrow struct{ netsync.LossyConn }

func (c narrow) SendLatest(msg []byte) error {
	time.Sleep(10 * tick)
	return c.LossyConn.SendLatest(msg)
}

func TestACongestedConnectionSkipsToTheNewestState(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		p := &player{g: newGroup()}
		near, far := r.link.Pipe()
		r.serve(narrow{far})
		p.Client = netsync.NewClient(p.g, func(context.Context) (netsync.Conn, error) { return near, nil }, netsync.ClientConfig{Events: declared})
		r.players = append(r.players, p)
		r.ticks(300)
		assert.LessOrEqual(r, r.stats(p).Lag, 21)
	})
}

func TestAClientRefusesAStateOverItsLimit(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		r.g.Spawn(Note{strings.Repeat("x", 2000)})
		p := r.add(newGroup(), netsync.ClientConfig{MaxMessage: 1000})
		r.until(func() bool { return p.Err() != nil })
		assert.ErrorIs(r, p.Err(), netsync.ErrLimit)
		assert.Zero(r, p.g.Len())
	})
}

func TestAClientThatAcknowledgesWithoutReadingIsDropped(t *testing.T) {
	hello := realHello(t)
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		r.g.Spawn(Note{strings.Repeat("x", 300_000)})
		near, far := r.link.Pipe()
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		r.serve(stuck{far, ctx, cancel})
		require.NoError(r, near.Send(hello))
		pass(tick)
		r.ticks(1)
		require.NoError(r, near.Send([]byte{4, 1, 0}))
		start := time.Now()
		r.until(func() bool { return len(r.left) == 1 })
		assert.ErrorIs(r, r.left[0].Err, netsync.ErrTimeout)
		assert.InDelta(r, 10, time.Since(start).Seconds(), 0.5)
	})
}

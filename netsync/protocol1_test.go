package netsync_test

import (
	"context"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/netsync"
)

// items returns a CBOR sequence.
func items(t require.TestingT, values ...any) (msg []byte) {
	for _, value := range values {
		data, err := cbor.Marshal(value)
		require.NoError(t, err)
		msg = append(msg, data...)
	}
	return msg
}

// firstRelease is a server's end that refuses later protocols, as the first release does.
type firstRelease struct{ netsync.LossyConn }

func (c firstRelease) Receive(limit int) ([]byte, error) {
	msg, err := c.LossyConn.Receive(limit)
	if err == nil && msg[0] == 0 && msg[1] > 1 {
		msg[1] = 23
	}
	return msg, err
}

func (r *rig) joinFirstRelease(protocol []netsync.Event) (p *player, dials *int) {
	p, dials = &player{g: newGroup()}, new(int)
	p.Client = netsync.NewClient(p.g, func(context.Context) (netsync.Conn, error) {
		*dials++
		near, far := r.link.Pipe()
		r.serve(firstRelease{far})
		return near, nil
	}, netsync.ClientConfig{Events: protocol})
	r.players = append(r.players, p)
	r.until(func() bool {
		require.NoError(r, p.Err())
		return p.ID() != 0
	})
	return p, dials
}

func TestAClientStepsDownToProtocol1AndPlays(t *testing.T) {
	run(t, &netsync.Link{Seed: 1, Loss: 0.2, Delay: 10 * time.Millisecond}, netsync.ServerConfig{Events: unreliable}, func(r *rig) {
		r.g.SpawnN(1000, Position{})
		old, dials := r.joinFirstRelease(unreliable)
		current := r.joinWith(unreliable)
		for range 20 {
			events.Send(old.g, Order{})
			netsync.Broadcast(r.g, Alert{})
			r.ticks(1)
		}
		r.until(func() bool { return len(r.orders) == 20 && len(old.alerts) == 20 })
		r.settle()
		assert.Equal(r, 2, *dials)
		assert.Len(r, r.joined, 2)
		assert.Equal(r, []int{1, 1, 2, 2}, []int{old.Stats().Protocol, r.stats(old).Protocol, current.Stats().Protocol, r.stats(current).Protocol})

		r.link.Cut()
		r.until(func() bool { return len(r.joined) == 4 })
		r.settle()
	})
}

func TestUnderProtocol1AClientsLoadCostsNoEventThatHasArrived(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		p, _ := r.joinFirstRelease(declared)
		netsync.Broadcast(r.g, Alert{N: 1})
		r.serverTick()
		pass(tick)
		jumps["load"](r, p.g)()
		p.frame()
		assert.Equal(r, []Alert{{N: 1}}, p.alerts)
		r.settle()
	})
}

func TestUnderProtocol1AnOrderFromBeforeALoadIsDropped(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		back := jumps["load"](r, r.g)
		stick := r.g.Spawn(Note{"stick"})
		p, _ := r.joinFirstRelease(declared)
		events.Send(p.g, Order{At: stick})
		p.frame()
		back()
		crown := r.g.Spawn(Note{"crown"})
		r.ticks(3)
		events.Send(p.g, Order{N: 1, At: crown})
		r.ticks(3)
		assert.Equal(r, []netsync.From[Order]{{Client: p.ID(), Event: Order{N: 1, At: crown}}}, r.orders)
		assert.Equal(r, 1, r.server.EventsDropped())
	})
}

// A client of the first release sends what has waited as soon as it is welcomed, or just after its first ack.
func TestAFirstReleaseClientCannotSellTheCrownOfANewServer(t *testing.T) {
	var hello struct{ Schema, Events []byte }
	require.NoError(t, cbor.Unmarshal(realHello(t)[2:], &hello))
	for _, sameServer := range []bool{false, true} {
		run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
			crown := r.g.Spawn(Note{"crown"})
			cursor := delta.NewSource(newGroup()).Cursor()
			if sameServer {
				p := r.join()
				follower := delta.NewReplica(newGroup())
				require.NoError(r, follower.Apply(lastDelta(r, p)))
				cursor = follower.Cursor().WithFormat(1)
			}
			near, far := r.link.Pipe()
			defer near.Close()
			r.serve(far)
			sell := items(r, 5, 0, 1, Order{At: crown})
			require.NoError(r, near.Send(items(r, 0, 1, []byte{}, hello.Schema, hello.Events, items(r, cursor))))
			require.NoError(r, near.Send(sell))
			pass(tick)
			for range 2 {
				r.serverTick()
				require.NoError(r, near.Send(items(r, 4, r.g.Tick(), 0)))
				require.NoError(r, near.Send(sell))
				pass(tick)
			}
			r.serverTick()
			assert.Empty(r, r.left)
			assert.Equal(r, 3, len(r.orders)+r.server.EventsDropped())
			assert.Len(r, r.orders, map[bool]int{false: 1, true: 3}[sameServer])
		})
	}
}

// lastDelta returns the delta of a client that has been sent its welcome and one state.
func lastDelta(t require.TestingT, p *player) []byte {
	rest := []byte(p.received())
	for range 4 + 7 {
		var err error
		rest, err = cbor.UnmarshalFirst(rest, new(any))
		require.NoError(t, err)
	}
	return rest
}

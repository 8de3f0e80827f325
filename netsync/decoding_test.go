package netsync_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/netsync"
)

// Chunk takes one byte on the wire and 64 KiB in memory.
type Chunk struct{ Blocks [64 << 10]byte }

func (*Chunk) MarshalBinary() ([]byte, error) { return nil, nil }
func (*Chunk) UnmarshalBinary([]byte) error   { return nil }

// Careless trusts its input to have a first byte.
type Careless struct{ Data []byte }

func (c *Careless) MarshalBinary() ([]byte, error) { return c.Data, nil }
func (c *Careless) UnmarshalBinary(data []byte) error {
	c.Data = append([]byte{data[0]}, data[1:]...)
	return nil
}

// sendEach has one client send a batch of events each frame while the server's
// loop stands still. It returns what the server's next Update finds.
func sendEach[T any](t *testing.T, batches ...[]T) (arrived int, reason error) {
	synctest.Test(t, func(t *testing.T) {
		protocol := []netsync.Event{netsync.FromClient[T]("event")}
		world, g := newGroup(), newGroup()
		server := netsync.NewServer(world, netsync.ServerConfig{Events: protocol})
		defer server.Close()
		client := netsync.NewClient(g, new(netsync.Link).Dialer(server), netsync.ClientConfig{Events: protocol})
		defer client.Close()
		require.NoError(t, client.Update())
		pass(tick)
		for _, batch := range batches {
			for i := range batch {
				events.Send(g, batch[i])
			}
			require.NoError(t, client.Update())
			g.Step()
			pass(tick)
		}
		require.NoError(t, server.Update())
		arrived = len(events.Read[netsync.From[T]](world))
		for _, left := range events.Read[netsync.Left](world) {
			reason = left.Err
		}
	})
	return arrived, reason
}

func TestAMessageThatDecodesToFarMoreThanItsLimitIsRefused(t *testing.T) {
	arrived, reason := sendEach(t, [][]Chunk{make([]Chunk, 20)}, [][]Chunk{make([]Chunk, 40)})
	assert.Equal(t, 1, arrived)
	assert.ErrorIs(t, reason, netsync.ErrLimit)

	arrived, reason = sendEach(t, make([]Chunk, 20), make([]Chunk, 40))
	assert.Equal(t, 20, arrived)
	assert.ErrorIs(t, reason, netsync.ErrLimit)
}

func TestTheLongestMessageOfPlainDataIsWithinTheLimitOnceDecoded(t *testing.T) {
	arrived, reason := sendEach(t, [][][]int{make([][]int, 65_000)})
	assert.Equal(t, 1, arrived)
	assert.NoError(t, reason)
}

func TestAServerThatFallsBehindCountsEventsByTheirSizeInMemory(t *testing.T) {
	batches := make([][]Chunk, 20)
	for i := range batches {
		batches[i] = make([]Chunk, 30)
	}
	arrived, reason := sendEach(t, batches...)
	assert.Equal(t, 5*30, arrived)
	assert.NoError(t, reason)
}

func TestAnUnmarshalerThatPanicsEndsOnlyThatConnection(t *testing.T) {
	arrived, reason := sendEach(t, []Careless{{[]byte{1}}}, []Careless{{}})
	assert.Equal(t, 1, arrived)
	assert.ErrorIs(t, reason, netsync.ErrProtocol)
	assert.ErrorContains(t, reason, "unmarshaler panicked")
}

func TestAnAuthenticateThatPanicsDeniesOnlyThatClient(t *testing.T) {
	careless := func(_ context.Context, login netsync.Login) (string, error) {
		return string(login.Credentials[0]), nil
	}
	run(t, &netsync.Link{Delay: time.Millisecond}, netsync.ServerConfig{Authenticate: careless}, func(r *rig) {
		bad, good := r.add(newGroup(), netsync.ClientConfig{}), r.add(newGroup(), netsync.ClientConfig{Credentials: []byte("k")})
		r.until(func() bool { return bad.err != nil && good.ID() != 0 })
		assert.ErrorIs(r, bad.err, netsync.ErrDenied)
		assert.ErrorContains(r, bad.err, "Authenticate panicked")
	})
}

package netsync_test

import (
	"context"
	"errors"
	"maps"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/netsync"
)

// These are the messages of protocol 2 that the fuzzers start from, spelled for the tests' game.
var (
	acceptedFromClient = map[string]string{
		"compact events": "\x05\x00\x01\x83\x07\x61x\x00",
		"unreliable":     "\x07\x00\x01\x83\x07\x61x\x00",
		"gap":            "\x08\x01",
		"asleep":         "\x0a",
	}
	acceptedFromServer = map[string]string{
		"compact events": "\x05\x01\x00\x83\x07\x61x\x00",
		"unreliable":     "\x07\x01\x00\x83\x07\x61x\x00",
		"ping":           "\x09",
	}
)

// withRecalls returns the golden second state with that list of recalls, and an update behind.
func withRecalls(t testing.TB, list string) []byte {
	head, delta, found := strings.Cut(string(readGolden(t, 2)["server next-state"]), "\xf4\x00\x80")
	require.True(t, found)
	return []byte(head + "\xf4\x01" + list + delta)
}

// someRecalls names an entity, those that are not listed, and all.
const someRecalls = "\x86\x01\x1b\x00\x00\x00\x01\x00\x00\x00\x07\x01\x01\x01\x00"

// A seed that was refused at once would leave the fuzzer outside the code that reads it.
func TestTheFuzzersSeedsAreAccepted(t *testing.T) {
	hello, golden := realHello(t), readGolden(t, 2)
	for name, msg := range acceptedFromClient {
		run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
			near, far := r.link.Pipe()
			r.serve(far)
			require.NoError(r, errors.Join(near.Send(hello), near.Send([]byte(msg))))
			r.ticks(3)
			assert.Len(r, r.server.Stats(), 1, name)
			assert.Equal(r, len(msg) > 2, len(r.orders) == 1, name)
		})
	}
	fromServer := maps.Clone(acceptedFromServer)
	fromServer["recalls"] = string(withRecalls(t, someRecalls))
	for name, msg := range fromServer {
		run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
			near, far := r.link.Pipe()
			p := &player{g: newGroup()}
			p.Client = netsync.NewClient(p.g, func(context.Context) (netsync.Conn, error) { return near, nil }, netsync.ClientConfig{Events: declared})
			r.players = append(r.players, p)
			require.NoError(r, errors.Join(far.Send(golden["server welcome"]), far.Send(golden["server packed-state"]), far.Send([]byte(msg))))
			r.ticks(3)
			assert.NoError(r, p.Err(), name)
			assert.Equal(r, 200, p.g.Len(), name)
			assert.Equal(r, name == "recalls", p.Stats().RoundTrip > 0, name) // which the first state lacks
			assert.Equal(r, name == "compact events" || name == "unreliable", len(p.alerts) == 1, name)
		})
	}
}

func FuzzServerMessages(f *testing.F) {
	hello := realHello(f)
	for _, version := range []int{1, 2} {
		golden := readGolden(f, version)
		for name, msg := range golden {
			f.Add(golden["client hello"], golden["client ack"], msg)
			if strings.HasSuffix(name, "hello") {
				f.Add(msg, golden["client events"], []byte{})
			}
		}
	}
	f.Add(hello, emptyOrder, []byte{4, 3, 0})
	for _, msg := range acceptedFromClient {
		f.Add(hello, []byte(msg), []byte(msg))
		f.Add([]byte("\x00\x02\xa0"), []byte(msg), emptyOrder) // this hello asks for the schema
	}
	f.Add(hello, batchOf(1, "\x07", "\x1b\x00\x00\x00\x01\x00\x00\x00\x00"), []byte{1, 0, 0x61, 'x'})
	f.Fuzz(func(t *testing.T, first, second, third []byte) {
		run(t, &netsync.Link{}, netsync.ServerConfig{AdmitOlder: true}, func(r *rig) {
			e := r.g.Spawn(Health{HP: 1})
			good := r.join()
			near, far := r.link.Pipe()
			result := r.serve(far)
			for _, msg := range [][]byte{first, second, third} {
				_ = near.Send(msg) // the server may have hung up
				r.ticks(1)
			}
			require.NoError(r, near.Close())
			require.Error(r, <-result)
			r.ticks(1)
			require.Len(r, r.server.Stats(), 1)
			require.Empty(r, good.disconnected)
			require.Equal(r, 1, r.g.Len())
			require.Equal(r, 1, get[Health](r, r.g, e).HP)
		})
	})
}

func FuzzClientMessages(f *testing.F) {
	golden := readGolden(f, 2)
	for _, msg := range golden {
		f.Add(golden["server welcome"], golden["server packed-state"], msg)
	}
	for _, msg := range acceptedFromServer {
		f.Add(golden["server welcome"], golden["server packed-state"], []byte(msg))
	}
	f.Add(golden["server welcome"], golden["server packed-state"], withRecalls(f, someRecalls))
	f.Add([]byte{2, 1, 0x19, 1, 0, 0xa0}, batchOf(0, "\x00", "\x00"), []byte{3, 1, 0, 0, 0xf4, 0, 0x80, 0x80})
	f.Fuzz(func(t *testing.T, first, second, third []byte) {
		synctest.Test(t, func(t *testing.T) {
			near, far := new(netsync.Link).Pipe()
			g := newGroup()
			menu := g.SpawnLocal(Label{})
			dials := 0
			client := netsync.NewClient(g, func(context.Context) (netsync.Conn, error) {
				dials++
				if dials > 1 {
					return nil, net.ErrClosed
				}
				return near, nil
			}, netsync.ClientConfig{Events: declared})
			relay := netsync.NewServer(g, netsync.ServerConfig{Events: declared})
			defer relay.Close()
			track := netsync.NewTrack(netsync.NewTimeline(client, tick), lerp)
			for _, msg := range [][]byte{first, second, third, {0xff}} {
				_ = client.Update() // a bye may be final
				_ = far.Send(msg)   // the client may have hung up
				pass(tick)
				for e := range track.All() {
					require.False(t, e.IsLocal())
				}
			}
			_ = client.Update()
			require.Error(t, client.Err())
			require.NoError(t, client.Close())
			require.True(t, g.Alive(menu))
		})
	})
}

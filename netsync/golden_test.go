package netsync_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
)

// The golden files hold one short game in each protocol, which every later release must still play.
// Its types have no int, whose width depends on the machine.
type (
	goldenOrder struct {
		Step  int16
		Route []struct{ X, Y float32 }
		At    entity.ID
	}
	goldenInput struct{ Keys uint8 }
	goldenAlert struct{ Text string }
	goldenEcho  goldenInput
)

var goldenEvents = []netsync.Event{
	netsync.FromClient[goldenOrder]("order"), netsync.FromClient[goldenInput]("input").Unreliable(),
	netsync.FromServer[goldenAlert]("alert"), netsync.FromServer[goldenEcho]("echo").Unreliable(),
}

func goldenGroup() *group.Group { return groupOf(member.Define[Position]("position")) }

func goldenWorld() (g *group.Group, order goldenOrder) {
	g = goldenGroup()
	hero := g.SpawnN(200, Position{X: 1.5, Y: -2})[7]
	return g, goldenOrder{Step: -3, Route: []struct{ X, Y float32 }{{1, 2}}, At: hero}
}

// readGolden returns messages by their sender and name.
func readGolden(t testing.TB, protocol int) map[string][]byte {
	text, err := os.ReadFile(fmt.Sprintf("testdata/protocol-%d.txt", protocol))
	require.NoError(t, err)
	messages := map[string][]byte{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		messages[fields[0]+" "+fields[1]], err = hex.DecodeString(fields[2])
		require.NoError(t, err)
	}
	return messages
}

// script plays one end of a connection from a golden file.
type script struct {
	*testing.T
	conn   netsync.Conn
	golden map[string][]byte
	heard  chan []byte
}

func newScript(t *testing.T, conn netsync.Conn, protocol int) *script {
	s := &script{T: t, conn: conn, golden: readGolden(t, protocol), heard: make(chan []byte, 1000)}
	go func() {
		for msg, err := conn.Receive(1 << 20); err == nil; msg, err = conn.Receive(1 << 20) {
			s.heard <- msg
		}
	}()
	return s
}

// say sends those of the messages that the protocol has.
func (s *script) say(names ...string) {
	for _, name := range names {
		if msg := s.golden[name]; msg != nil {
			require.NoError(s, s.conn.Send(msg))
		}
	}
	synctest.Wait()
}

// expect checks that those of the messages that the protocol has are among those heard since the last call.
func (s *script) expect(names ...string) {
	s.Helper()
	synctest.Wait()
	var heard []string
	for len(s.heard) > 0 {
		heard = append(heard, hex.EncodeToString(<-s.heard))
	}
	for _, name := range names {
		if msg := s.golden[name]; msg != nil {
			assert.Contains(s, heard, hex.EncodeToString(msg), name)
		}
	}
}

func TestAServerPlaysWithTheGoldenClients(t *testing.T) {
	for _, protocol := range []int{1, 2} {
		synctest.Test(t, func(t *testing.T) {
			world, order := goldenWorld()
			server := netsync.NewServer(world, netsync.ServerConfig{Events: goldenEvents})
			defer server.Close()
			near, far := new(netsync.Link).Pipe()
			defer near.Close()
			go func() { _ = server.Serve(far) }()
			s := newScript(t, near, protocol)

			s.say("client hello")
			netsync.Broadcast(world, goldenAlert{"night falls"})
			netsync.Broadcast(world, goldenEcho{Keys: 5})
			require.NoError(t, server.Update())
			s.expect("server welcome", "server events")
			s.say("client ack", "client events", "client unreliable")
			netsync.Broadcast(world, goldenEcho{Keys: 5})
			require.NoError(t, server.Update())
			s.expect("server unreliable")
			assert.Equal(t, []netsync.From[goldenOrder]{{Client: 1, Event: order}}, events.Read[netsync.From[goldenOrder]](world))
			assert.Equal(t, []netsync.From[goldenInput]{{Client: 1, Event: goldenInput{Keys: 5}}}, events.Read[netsync.From[goldenInput]](world))

			pass(60 * tick)
			require.NoError(t, server.Update())
			s.expect("server ping")
			s.say("client asleep", "client gap")
			require.NoError(t, server.Update())
			assert.Equal(t, protocol, server.Stats()[0].WholeStates)
			server.Kick(1, "the end")
			require.NoError(t, server.Update())
			s.expect("server bye")
		})
	}
}

func TestAClientPlaysWithTheGoldenServers(t *testing.T) {
	for _, protocol := range []int{1, 2} {
		synctest.Test(t, func(t *testing.T) {
			world, order := goldenWorld()
			g, dialed := goldenGroup(), make(chan netsync.Conn, 2)
			client := netsync.NewClient(g, func(context.Context) (netsync.Conn, error) {
				near, far := new(netsync.Link).Pipe()
				dialed <- far
				return near, nil
			}, netsync.ClientConfig{Events: goldenEvents, Credentials: []byte("sesame")})
			defer client.Close()
			require.NoError(t, client.Update())
			s := newScript(t, <-dialed, protocol)
			if protocol == 1 {
				s.say("server refusal")
				require.NoError(t, client.Update())
				s = newScript(t, <-dialed, protocol)
			}

			s.expect("client hello")
			s.say("server welcome", "server state", "server packed-state", "server events", "server unreliable", "server ping")
			require.NoError(t, client.Update())
			events.Send(g, goldenInput{Keys: 5})
			events.Send(g, order)
			require.NoError(t, client.Update())
			s.expect("client ack", "client events", "client unreliable")
			assert.NoError(t, delta.Compare(world, g))
			assert.Equal(t, []goldenAlert{{"night falls"}}, events.Read[goldenAlert](g))
			assert.Len(t, events.Read[goldenEcho](g), 1)

			s.say("server next-state", "server bye")
			assert.EqualError(t, client.Update(), "netsync: kicked: the end")
		})
	}
}

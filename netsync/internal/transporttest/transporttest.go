// Package transporttest holds the tests that every real transport must pass.
package transporttest

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
)

// patience is far more than any wait takes on a machine that is merely busy.
const patience = time.Minute

type (
	// Score is the game's one component.
	Score struct{ Points, Rank uint64 }
	// Ask is what a client says.
	Ask struct{ N uint64 }
	// Answer names an entity that was spawned with the Points of an Ask.
	Answer struct{ Entity entity.ID }
)

// Events are the game's events.
var Events = []netsync.Event{netsync.FromClient[Ask]("ask"), netsync.FromServer[Answer]("answer")}

// NewGroup returns an empty group of the game.
func NewGroup() *group.Group {
	g := group.New()
	g.Register(member.Define[Score]("score"))
	return g
}

// Game is a server that answers each Ask, and its clients.
type Game struct {
	*testing.T
	Group   *group.Group
	Server  *netsync.Server
	Left    []netsync.Left
	clients []*Client
}

// Client is one client of a Game.
type Client struct {
	*netsync.Client
	group    *group.Group
	answered []uint64
}

// NewGame returns a game that ends with the test, and then checks that no
// goroutine is left.
func NewGame(t *testing.T, config netsync.ServerConfig) *Game {
	before := runtime.NumGoroutine()
	config.Events, config.Timeout, config.HandshakeTimeout = Events, cmp.Or(config.Timeout, patience), patience
	g := &Game{T: t, Group: NewGroup()}
	g.Server = netsync.NewServer(g.Group, config)
	t.Cleanup(func() {
		require.NoError(t, g.Server.Close())
		for deadline := time.Now().Add(patience); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				stacks := make([]byte, 1<<20)
				t.Fatalf("goroutines are left:\n%s", stacks[:runtime.Stack(stacks, true)])
			}
		}
	})
	return g
}

// Add adds a client.
func (g *Game) Add(dial netsync.Dialer, credentials string) *Client {
	c := &Client{group: NewGroup()}
	c.Client = netsync.NewClient(c.group, dial, netsync.ClientConfig{Events: Events, Credentials: []byte(credentials), Timeout: patience})
	g.clients = append(g.clients, c)
	g.Cleanup(func() { assert.NoError(g, c.Close()) })
	return c
}

// Until runs the game until done holds.
func (g *Game) Until(done func() bool) {
	g.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		require.True(g, time.Now().Before(deadline), "the condition never held")
		g.serve()
		for _, c := range g.clients {
			c.frame(g.T)
		}
	}
}

func (g *Game) serve() {
	for _, ask := range events.Frame[netsync.From[Ask]](g.Group) {
		netsync.SendTo(g.Group, ask.Client, Answer{g.Group.Spawn(Score{Points: ask.Event.N})})
	}
	g.Left = append(g.Left, events.Frame[netsync.Left](g.Group)...)
	if err := g.Server.Update(); !errors.Is(err, netsync.ErrClosed) {
		require.NoError(g, err)
	}
	g.Group.Step()
}

func (c *Client) frame(t *testing.T) {
	require.NotErrorIs(t, c.Update(), netsync.ErrEvent)
	c.group.Step()
	for _, answer := range events.Frame[Answer](c.group) {
		score, ok := group.Get[Score](c.group, answer.Entity)
		require.True(t, ok, "an event came before its state")
		c.answered = append(c.answered, score.Points)
	}
}

// Listen starts a transport for a server, and has the test's cleanup stop it.
type Listen func(*testing.T, *netsync.Server) netsync.Dialer

// Run tests a transport.
func Run(t *testing.T, listen Listen) {
	t.Run("carries state and events", func(t *testing.T) { Converge(t, listen, 50_000) })
	t.Run("tells the reason", func(t *testing.T) { tellsReasons(t, listen) })
	t.Run("refuses a long message", func(t *testing.T) { refusesLongMessage(t, listen) })
	t.Run("reconnects", func(t *testing.T) { reconnects(t, listen) })
}

// Converge checks that three clients of a world of some size get every answer
// in order and end equal to the server.
func Converge(t *testing.T, listen Listen, entities int) {
	g := NewGame(t, netsync.ServerConfig{})
	moving := g.Group.SpawnN(entities, Score{})[:200]
	dial := listen(t, g.Server)
	clients := []*Client{g.Add(dial, ""), g.Add(dial, ""), g.Add(dial, "")}
	var asked []uint64
	g.Until(func() bool {
		for _, e := range moving {
			group.Mut[Score](g.Group, e).Rank++
		}
		if clients[0].ID() == 0 || clients[1].ID() == 0 || clients[2].ID() == 0 {
			return false
		}
		asked = append(asked, uint64(len(asked)))
		for _, c := range clients {
			events.Send(c.group, Ask{N: asked[len(asked)-1]})
		}
		return len(asked) == 60
	})
	for _, c := range clients {
		g.Until(func() bool { return len(c.answered) >= len(asked) })
		assert.Equal(t, asked, c.answered)
	}
	last := g.Group.Tick()
	for _, c := range clients {
		g.Until(func() bool { return c.Stats().ServerTick >= last })
		assert.NoError(t, delta.Compare(g.Group, c.group))
	}
	assert.Empty(t, g.Left)
}

func tellsReasons(t *testing.T, listen Listen) {
	g := NewGame(t, netsync.ServerConfig{Authenticate: func(_ context.Context, login netsync.Login) (string, error) {
		if len(login.Credentials) == 0 || !strings.HasPrefix(login.Addr, "127.0.0.1:") {
			return "", errors.New("who are you")
		}
		return "", nil
	}})
	dial := listen(t, g.Server)
	stranger, leaver, stayer := g.Add(dial, ""), g.Add(dial, "a"), g.Add(dial, "b")
	g.Until(func() bool { return stranger.Err() != nil && leaver.ID() != 0 && stayer.ID() != 0 })
	assert.ErrorIs(t, stranger.Err(), netsync.ErrDenied)

	require.NoError(t, leaver.Close())
	g.Until(func() bool { return len(g.Left) > 0 })
	assert.ErrorIs(t, g.Left[0].Err, netsync.ErrClosed)

	require.NoError(t, g.Server.Close())
	g.Until(func() bool { return stayer.Err() != nil })
	assert.ErrorIs(t, stayer.Err(), netsync.ErrClosed)
}

func refusesLongMessage(t *testing.T, listen Listen) {
	g := NewGame(t, netsync.ServerConfig{MaxMessage: 1000})
	c := g.Add(listen(t, g.Server), strings.Repeat("x", 5000))
	g.Until(func() bool { return c.Err() != nil })
	assert.ErrorIs(t, c.Err(), netsync.ErrLimit)
}

func reconnects(t *testing.T, listen Listen) {
	g := NewGame(t, netsync.ServerConfig{})
	doomed := g.Group.Spawn(Score{})
	dial, conns := listen(t, g.Server), make(chan netsync.Conn, 100)
	c := g.Add(func(ctx context.Context) (netsync.Conn, error) {
		conn, err := dial(ctx)
		if err == nil {
			conns <- conn
		}
		return conn, err
	}, "")
	g.Until(func() bool { return c.ID() != 0 })
	require.NoError(t, (<-conns).Close())
	g.Group.Despawn(doomed)
	g.Until(func() bool { return c.Stats().Connections == 2 && len(g.Left) == 1 })
	assert.False(t, c.group.Alive(doomed))
}

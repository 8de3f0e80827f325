//go:build !js

package cluster_test

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

const step = 5 * time.Millisecond

type (
	// Age is the number of ticks that the game has played, on every entity that has one.
	Age    struct{ Ticks uint64 }
	Gold   struct{ Coins int }
	Secret struct{ Word string }
	Scroll struct{ Text []byte }
	// Diary is all that the game has been told, and so is as durable as the game.
	Diary struct {
		Startups int
		Joins    []string
		Leaves   []string
		Said     []int
		Pointed  int
		Arrivals []string
		Returns  []string
	}

	Say   struct{ N int }
	Point struct{ At entity.ID }
	Echo  struct{ N int }
)

var (
	types = []member.Definition{
		member.Define[Age]("age"), member.Define[Gold]("gold"), member.Define[Scroll]("scroll"),
		member.Define[Secret]("secret", member.Private()), member.DefineResource[Diary]("diary", member.Private()), identity.Define(),
	}
	protocol = []netsync.Event{netsync.FromClient[Say]("say"), netsync.FromClient[Point]("point"), netsync.FromServer[Echo]("echo")}
)

// world is one copy of the game. Only its own goroutine may use it, as in turn.do.
type world struct {
	cluster.Game
	g            *group.Group
	calls        chan func()
	betweenTicks chan func() // are called at the end of a frame, also in a pause
	joined       map[string]netsync.ClientID
	left         []netsync.Left
	returns      []cluster.Returned
	fail         bool // the next tick does
}

type setup struct {
	config   schedule.Config
	net      netsync.ServerConfig
	types    []member.Definition
	entities int
	plugins  []schedule.Plugin
}

type option func(*setup)

func (w *world) diary() *Diary { return resources.Must[Diary](w.g) }

func (w *world) find(id identity.ID) entity.ID {
	e, _ := identity.For(w.g).Find(id)
	return e
}

func newWorld(t testing.TB, options ...option) *world {
	s := setup{config: schedule.Config{Step: step}, types: types, entities: 10}
	s.net = netsync.ServerConfig{Events: protocol, Timeout: patience, HandshakeTimeout: patience, Authenticate: func(_ context.Context, login netsync.Login) (string, error) {
		return string(login.Credentials), nil
	}}
	for _, o := range options {
		o(&s)
	}
	w := &world{g: group.New(), calls: make(chan func()), betweenTicks: make(chan func()), joined: map[string]netsync.ClientID{}}
	game := schedule.Plugin{Name: "game", Types: s.types, Resources: []any{Diary{}}, Systems: []schedule.System{
		schedule.Startup.System("populate", schedule.Exclusive(func(g *group.Group, _ schedule.Time) error {
			g.SpawnN(s.entities, Age{})
			w.diary().Startups++
			return nil
		})),
		schedule.Update.System("play", w.play),
		schedule.FrameEnd.System("send", schedule.Exclusive(func(*group.Group, schedule.Time) error {
			select {
			case call := <-w.betweenTicks:
				call()
			default:
			}
			return w.Server.Update()
		})),
	}}
	var err error
	w.App, err = schedule.New(w.g, s.config, append(s.plugins, game, cluster.Plugin())...)
	require.NoError(t, err)
	w.Server = netsync.NewServer(w.g, s.net)
	return w
}

func (w *world) play(s *schedule.Setup) schedule.Func {
	g := s.TakeGroup()
	ages := join.New1[Age](g)
	joins, leaves := events.NewReader[netsync.Joined](g), events.NewReader[netsync.Left](g)
	said, pointed := events.NewReader[netsync.From[Say]](g), events.NewReader[netsync.From[Point]](g)
	arrivals, returns := events.NewReader[cluster.Arrived](g), events.NewReader[cluster.Returned](g)
	return func(schedule.Time) error {
		for _, row := range ages.All() {
			row.Get().Ticks++
		}
		d := w.diary()
		for _, joined := range joins.Consume() {
			d.Joins, w.joined[joined.Name] = append(d.Joins, joined.Name), joined.Client
		}
		for _, say := range said.Consume() {
			d.Said = append(d.Said, say.Event.N)
			netsync.SendTo(g, say.Client, Echo(say.Event))
		}
		d.Pointed += len(pointed.Consume())
		for _, left := range leaves.Consume() {
			d.Leaves, w.left = append(d.Leaves, left.Name), append(w.left, left)
		}
		for _, arrived := range arrivals.Consume() {
			d.Arrivals = append(d.Arrivals, arrived.From+":"+arrived.Player)
		}
		for _, returned := range returns.Consume() {
			d.Returns, w.returns = append(d.Returns, returned.Zone), append(w.returns, returned)
		}
		if w.fail {
			w.fail = false
			return errors.New("this tick fails")
		}
		select {
		case call := <-w.calls:
			call()
		default:
		}
		return nil
	}
}

// assertWhole checks, from within a tick, that the world has played each tick once.
func (w *world) assertWhole(t testing.TB) {
	ages := join.New1[join.Read[Age]](w.g)
	assert.NotZero(t, ages.Count())
	for _, row := range ages.All() {
		assert.Equal(t, w.g.Tick()+1, row.Get().Get().Ticks)
	}
	assert.Equal(t, 1, w.diary().Startups)
}

func save(t testing.TB, to io.Writer, g *group.Group) { assert.NoError(t, snapshot.Save(to, g)) }

func load(t testing.TB, from io.Reader, g *group.Group) { assert.NoError(t, snapshot.Load(from, g)) }

package predict_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/tags"
)

// The tests' game is runners on a line, who throw darts and collect coins.
type (
	Keys struct {
		Run    int8
		Throw  bool
		Target entity.ID
	}
	Place  struct{ X float64 }
	Runner struct {
		Coins, Stunned int
		LastDart       entity.ID
		Path           []int8 // the last few steps
	}
	Dart    struct{ Life int }
	Coin    struct{ X float64 }
	Winded  struct{}
	Sprite  struct{ Name string }
	TrailOf struct{ Dart entity.ID }
	Noise   string
)

const (
	step     = time.Second / 30
	stride   = 0.37 // no multiple of the precision of Place
	dartLife = 12
)

var types = []schedule.Plugin{
	{Name: "race", World: "race", Types: []member.Definition{
		member.Define[Place]("place", member.Quantize("X", -1e5, 1e5, 0.05)),
		member.Define[Runner]("runner"), member.Define[Dart]("dart"), member.Define[Coin]("coin"), member.Define[Winded]("winded"),
	}},
	{Name: "looks", World: "looks", Types: []member.Definition{member.Define[Sprite]("sprite", member.Transient()), relation.Define[TrailOf]("trail of", relation.Cascade)}},
}

var race = predict.Game[Keys]{Step: raceStep, Valid: func(k Keys) bool { return k.Run >= -1 && k.Run <= 1 }}

func raceStep(g *group.Group) func(*predict.Tick[Keys]) error {
	coins, running := join.New1[join.Read[Coin]](g), tags.Named(g, "running")
	coinAt := func(x float64) (found entity.ID) {
		for e, row := range coins.All() {
			if at := row.Get().Get().X; x >= at && x < at+1 {
				found = e
			}
		}
		return found
	}
	return func(t *predict.Tick[Keys]) error {
		for e, keys := range t.Actors() {
			place, runner := group.Mut[Place](g, e), group.Mut[Runner](g, e)
			if dart := group.Mut[Dart](g, e); dart != nil {
				place.X += 1.01
				dart.Life--
				if dart.Life == 0 {
					t.Despawn(e)
				}
				continue
			}
			if runner == nil {
				place.X += stride // a ball
				continue
			}
			if runner.Stunned > 0 {
				runner.Stunned--
				continue
			}
			place.X += stride * float64(keys.Run)
			runner.Path = append(runner.Path[max(len(runner.Path)-2, 0):], keys.Run)
			x := place.X
			if t.Despawn(coinAt(x)) {
				group.Mut[Runner](g, e).Coins++
				predict.Emit(t, e, Noise("coin"))
			}
			if keys.Throw {
				dart := t.Spawn(e, Place{x}, Dart{dartLife})
				group.Mut[Runner](g, e).LastDart = dart
				group.Set(g, e, Winded{})
				predict.Emit(t, e, Noise("throw"))
			} else {
				group.Remove[Winded](g, e)
			}
			if keys.Run != 0 {
				running.Add(e)
			} else {
				running.Remove(e)
			}
		}
		return nil
	}
}

func lerp(a, b Place, t float64) Place { return Place{a.X + (b.X-a.X)*t} }

// rig is a server and its clients on a link, in a synctest bubble.
type rig struct {
	t       *testing.T
	game    predict.Game[Keys]
	link    *netsync.Link
	frame   time.Duration
	server  *predict.Server[Keys]
	app     *schedule.App
	g       *group.Group
	runners map[netsync.ClientID]entity.ID
	clients []*client
	stalled bool // the server gets no frames
}

type client struct {
	*predict.Client[Keys]
	app     *schedule.App
	g       *group.Group
	keys    Keys
	look    func() // called when the input is read
	noises  []Noise
	heard   *events.Reader[Noise]
	stalled bool
}

// options adjust a rig. The zero value is 100 ms each way with no loss, at 60 frames a second.
type options struct {
	link    *netsync.Link
	frame   time.Duration
	game    predict.Game[Keys]
	server  predict.ServerConfig[Keys]
	app     schedule.Config
	plugins func(*predict.Server[Keys]) []schedule.Plugin
}

func bubble(t *testing.T, opts options, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, game: opts.game, link: opts.link, frame: opts.frame, g: group.New(), runners: map[netsync.ClientID]entity.ID{}}
		if r.link == nil {
			r.link = &netsync.Link{Delay: 100 * time.Millisecond}
		}
		if r.frame == 0 {
			r.frame = step / 2
		}
		if r.game.Step == nil {
			r.game = race
		}
		r.server = predict.NewServer(r.g, r.game, opts.server)
		plugins := append([]schedule.Plugin{r.server.Plugin(), system(schedule.PreUpdate, "seat", r.seat)}, types...)
		if opts.plugins != nil {
			plugins = append(plugins, opts.plugins(r.server)...)
		}
		opts.app.Step = step
		var err error
		r.app, err = schedule.New(r.g, opts.app, plugins...)
		require.NoError(t, err)
		defer r.server.Close()
		defer func() {
			for _, c := range r.clients {
				require.NoError(t, c.Close())
			}
		}()
		test(r)
	})
}

func system(phase schedule.Phase, name string, setUp func(*schedule.Setup) schedule.Func) schedule.Plugin {
	return schedule.Plugin{Name: name, Systems: []schedule.System{phase.System(name, setUp)}}
}

func (r *rig) seat(s *schedule.Setup) schedule.Func {
	g, joins := s.TakeGroup(), schedule.NewReader[netsync.Joined](s)
	return func(schedule.Time) error {
		for _, joined := range joins.Consume() {
			r.runners[joined.Client] = g.Spawn(predict.Owner{Client: joined.Client}, Place{}, Runner{})
		}
		return nil
	}
}

// join adds a client, and plays until its clock has settled.
func (r *rig) join(more ...schedule.Plugin) *client { return r.joinWith(schedule.Config{}, more...) }

func (r *rig) joinWith(config schedule.Config, more ...schedule.Plugin) *client {
	c := r.add(config, more...)
	r.play(2 * time.Second)
	return c
}

func (r *rig) add(config schedule.Config, more ...schedule.Plugin) *client {
	c := &client{g: group.New(), look: func() {}}
	c.Client = predict.NewClient(c.g, r.game, r.link.Dialer(r.server.Net()), predict.ClientConfig[Keys]{Input: func() Keys {
		c.look()
		keys := c.keys
		c.keys.Throw = false
		return keys
	}})
	c.heard = events.NewReader[Noise](c.g)
	if config.Step == 0 {
		config.Step = step
	}
	var err error
	c.app, err = schedule.New(c.g, config, append(append(more, c.Plugin()), types...)...)
	require.NoError(r.t, err)
	r.clients = append(r.clients, c)
	return c
}

// play runs frames for that long, and calls each function after each frame.
func (r *rig) play(d time.Duration, each ...func()) {
	for range d / r.frame {
		time.Sleep(r.frame)
		synctest.Wait()
		if !r.stalled {
			require.NoError(r.t, r.app.Update(r.frame))
		}
		synctest.Wait()
		for _, c := range r.clients {
			if !c.stalled {
				require.NoError(r.t, c.app.Update(r.frame))
				c.noises = append(c.noises, c.heard.Consume()...)
			}
		}
		for _, do := range each {
			do()
		}
	}
}

// settle lets go of the keys, and requires each client to come to the server's state.
func (r *rig) settle() {
	r.t.Helper()
	for _, c := range r.clients {
		c.keys = Keys{}
	}
	r.link.Set(r.link.Delay, 0, 0)
	r.play(3 * time.Second)
	r.app.Pause()
	r.play(time.Second)
	for _, c := range r.clients {
		require.NoError(r.t, delta.Compare(r.g, c.g))
		require.Equal(r.t, r.g.Len(), c.g.Len(), "no predicted spawn is left over")
	}
}

func (r *rig) runner(c *client) entity.ID { return r.runners[c.Net().ID()] }

func (r *rig) inputs(c *client) predict.InputStats { return r.stats(c.Net().ID()).InputStats }

func (r *rig) stats(id netsync.ClientID) predict.PlayerStats {
	all := r.server.Stats()
	at := slices.IndexFunc(all, func(s predict.PlayerStats) bool { return s.Client == id })
	require.GreaterOrEqual(r.t, at, 0, "the server does not list the client")
	return all[at]
}

func x(g *group.Group, e entity.ID) float64 {
	place, _ := group.Get[Place](g, e)
	return place.X
}

func count[T any](g *group.Group) int { return join.New0(g, join.With[T]()).Count() }

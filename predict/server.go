package predict

import (
	"cmp"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
)

// ServerConfig adjusts a server. The zero value works.
type ServerConfig[I any] struct {
	// Net adjusts the netsync.Server. What a client predicts is sent even if it exceeds the Budget.
	Net netsync.ServerConfig
	// MaxLag is how far back a [Past] goes for a client. The default is a second.
	MaxLag time.Duration
	// Host, if set, gives the input of a player on this machine, once a tick. That
	// player joins as any other does, under the name HostName.
	Host     func() I
	HostName string
}

// Server plays a [Game] for its clients. Its methods need the group to themselves.
type Server[I any] struct {
	referee
	game    Game[I]
	config  ServerConfig[I]
	net     *netsync.Server
	host    netsync.ClientID
	players map[netsync.ClientID]*player[I]
	order   []netsync.ClientID // the keys of players, sorted

	next     uint64        // the tick after the last one played
	ticked   bool          // a tick was played since the last state was sent
	quiet    time.Duration // since then
	answered time.Duration // since the last timings were sent
}

// referee is the part of a Server that does not depend on the type of input.
type referee struct {
	group    *group.Group
	required *required
	step     time.Duration
	reach    uint64                                // MaxLag in ticks
	memory   uint64                                // how many ticks are kept, so that those which a restore plays again have that reach
	lag      func(client netsync.ClientID) float64 // of that client's screen in this tick, in ticks
	pasts    []func()                              // each has a Past record the present
	sights   map[netsync.ClientID]sights           // empty without views
	drawn    float64                               // the moment that the host's screen shows
}

// NewServer returns a server of g. Give its Plugin to schedule.New, and then its Net to a transport.
func NewServer[I any](g *group.Group, game Game[I], config ServerConfig[I]) *Server[I] {
	if config.MaxLag < 0 {
		mistake("MaxLag is %v; make it positive, or zero for the default", config.MaxLag)
	}
	config.MaxLag = cmp.Or(config.MaxLag, time.Second)
	config.Net.Events = game.events(config.Net.Events)
	s := &Server[I]{game: game, config: config, players: map[netsync.ClientID]*player[I]{}}
	s.group, s.lag = g, s.lagOf
	s.required = newRequired(g)
	s.sights = map[netsync.ClientID]sights{}
	store.Follow(store.Open(g), s, (*Server[I]).jumped)
	return s
}

// Plugin returns the plugin "predict". It receives when a frame starts, plays
// [Game.Step] in [Phase], and sends before schedule.FrameEnd.
func (s *Server[I]) Plugin() schedule.Plugin {
	return plugin(
		receiving.System("predict/receive", s.receive),
		remembering.System("predict/remember", schedule.Exclusive(func(*group.Group, schedule.Time) error { s.remember(); return nil })),
		Phase.System("predict/step", s.play),
		sending.System("predict/send", s.send),
	)
}

// Net returns the netsync.Server, for transports, views and statistics. It exists once schedule.New has returned.
func (s *Server[I]) Net() *netsync.Server {
	if s.net == nil {
		mistake("the server is not part of an app yet; pass its Plugin to schedule.New first")
	}
	return s.net
}

// Close says goodbye to the clients, as netsync.Server.Close does. Call it after the app's last frame.
func (s *Server[I]) Close() error {
	if s.net == nil {
		return nil
	}
	return s.net.Close()
}

// Host returns the client that stands for [ServerConfig].Host, or zero.
func (s *Server[I]) Host() netsync.ClientID { return s.host }

func (s *Server[I]) receive(setup *schedule.Setup) schedule.Func {
	requireUnused(setup, s.group, s.net != nil)
	s.step = setup.App().FixedStep()
	s.reach = ticksIn(s.config.MaxLag, s.step)
	s.memory = s.reach + ticksIn(horizon, s.step)
	resources.Insert(s.group, pace{s.step})
	s.net = netsync.NewServer(setup.TakeGroup(), s.config.Net)
	var leavers []netsync.ClientID // whose last inputs may still wait
	store.Open(s.net).Joined = s.join
	store.Open(s.net).Left = func(client uint64) { leavers = append(leavers, netsync.ClientID(client)) }
	if s.isBudgeted() {
		store.Open(s.net).Predictor = onGateway{s.required, s.net}
	}
	messages := schedule.NewReader[netsync.From[inputs[I]]](setup)
	marks := schedule.NewReader[netsync.From[mark]](setup)
	return func(t schedule.Time) error {
		s.forgetTheSilent(t.Delta)
		if s.config.Host != nil && s.host == 0 {
			s.host = s.net.AddHost(s.config.HostName)
		}
		s.net.Receive()
		for _, m := range messages.Consume() {
			s.player(m.Client).accept(m.Event, s.group.Tick(), s.game.Valid)
		}
		for _, m := range marks.Consume() {
			s.player(m.Client) // whose leaving takes the marks away
			s.required.mark(m.Client, m.Event)
		}
		for _, client := range leavers {
			s.forget(client)
		}
		leavers = nil
		return nil
	}
}

func (s *Server[I]) isBudgeted() bool { return s.config.Net.Budget > 0 }

func requireUnused(setup *schedule.Setup, g *group.Group, used bool) {
	if setup.Group != g || used {
		mistake("the plugin belongs to one app, on the group that it was made for; make another with NewServer or NewClient")
	}
}

func (s *Server[I]) jumped(jump store.Jump) {
	if jump.NewEpoch {
		clear(s.sights)
	}
	for _, p := range s.players {
		if jump.NewEpoch || p.reachesFarBeyond(s.group.Tick()) {
			p.forget(s.next)
		} else {
			p.stats.Dropped += p.dropNaming(jump.Voids)
		}
	}
	if jump.Cause == store.Restoring && !jump.NewEpoch && s.config.Net.Views {
		s.keepSpawns()
	}
}

// keepSpawns keeps each client's spawns in its view again, which has forgotten those that a restore brings back.
func (s *Server[I]) keepSpawns() {
	for _, client := range s.order {
		for _, e := range s.required.owned.Find(client) {
			if group.Has[origin](s.group, e) {
				s.net.View(client).Keep(e)
			}
		}
	}
}

func (s *Server[I]) play(setup *schedule.Setup) schedule.Func {
	g := setup.TakeGroup()
	owned := join.New0(g, join.With[Owner]())
	tick := newTick(g, s.game, s.step, s, s.inputOf)
	tick.Authority = true
	return func(t schedule.Time) error {
		s.next, s.ticked = t.Tick+1, true
		if host := s.players[s.host]; host != nil && !host.has(t.Tick) {
			host.put(t.Tick, read(s.config.Host), lagOf(t.Tick, s.drawn))
		}
		for _, p := range s.players {
			p.count(t.Tick)
		}
		return tick.play(t.Tick, owned.All())
	}
}

func (r *referee) remember() {
	for _, record := range r.pasts {
		record()
	}
}

func (s *Server[I]) inputOf(client netsync.ClientID) (input I) {
	if p := s.players[client]; p != nil {
		return p.input(s.group.Tick())
	}
	return input
}

func (s *Server[I]) lagOf(client netsync.ClientID) float64 {
	if p := s.players[client]; p != nil {
		if latest := p.latest(s.group.Tick()); latest != nil {
			return float64(latest.lag) / lagUnit
		}
	}
	return 0
}

func (s *Server[I]) spawn(by, born actor, components []any) entity.ID {
	e := s.group.Spawn(components...)
	if s.config.Net.Views && born.client != 0 {
		s.net.View(born.client).Keep(e)
	}
	if s.isBudgeted() {
		s.required.deeds = append(s.required.deeds, deed{by, e})
	}
	return e
}

func (s *Server[I]) despawn(by actor, e entity.ID) bool {
	if s.isBudgeted() && s.group.Alive(e) {
		s.required.deeds = append(s.required.deeds, deed{by, e})
	}
	return s.group.Despawn(e)
}

func (s *Server[I]) emit(e effect) { e.send() }

// send sends a state after each frame with a tick, and as often while the game is paused.
func (s *Server[I]) send(setup *schedule.Setup) schedule.Func {
	g := setup.TakeGroup()
	return func(t schedule.Time) error {
		s.remember()
		s.drawn = float64(g.Tick()) - 1 + t.Alpha
		s.quiet += t.Delta
		s.answered += t.Delta
		if !s.ticked && s.quiet < 2*s.step {
			return nil
		}
		if s.answered >= timingEvery*s.step {
			s.answer()
		}
		s.ticked, s.quiet = false, 0
		resources.Insert(g, pace{s.step}) // a loaded game has another's, or none
		if s.isBudgeted() {
			s.required.submit(s.net, s.order)
		}
		err := s.net.Update()
		if s.config.Net.Views && len(s.pasts) > 0 {
			s.noteSights()
		}
		return err
	}
}

// noteSights records what each client's view has just been sent with.
func (s *Server[I]) noteSights() {
	for _, client := range s.order {
		if store.Open(s.net).Serves(uint64(client)) {
			s.sights[client] = s.sights[client].with(s.net, client, s.group.Tick(), s.memory)
		}
	}
}

func (s *Server[I]) answer() {
	s.answered = 0
	for _, client := range s.order {
		if p := s.players[client]; p.hasWorst {
			events.Send(s.group, netsync.To[timing]{Client: client, Event: p.worst})
			p.hasWorst = false
		}
	}
}

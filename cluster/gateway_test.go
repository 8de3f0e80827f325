//go:build !js

package cluster_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

// door is a running gateway, whose players are all at home in the zone "z".
type door struct {
	*cluster.Gateway
	*process
}

func (s *site) gateway(options ...option) door {
	return s.gatewayOf(func() (cluster.Game, error) { return newWorld(s.t, options...).Game, nil })
}

func (s *site) gatewayOf(newGame func() (cluster.Game, error)) door {
	p := s.process()
	g, err := p.NewGateway(cluster.GatewayConfig{NewGame: newGame, Home: func(string) string { return "z" }})
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, g.Close()) })
	return door{g, p}
}

// player is an ordinary client.
type player struct {
	*netsync.Client
	t      testing.TB
	g      *group.Group
	echoes *events.Reader[Echo]
	heard  []int
}

func (d door) player(name string) *player {
	p := &player{t: d.t, g: group.New()}
	p.g.AddWorld("game", member.NewRegistry(types...))
	p.Client = netsync.NewClient(p.g, new(netsync.Link).Dialer(d.Server()), netsync.ClientConfig{
		Events: protocol, Credentials: []byte(name), Timeout: patience, MaxBackoff: 50 * time.Millisecond,
	})
	p.echoes = events.NewReader[Echo](p.g)
	d.t.Cleanup(func() { _ = p.Close() })
	return p
}

func (p *player) update() error {
	err := p.Update()
	for _, echo := range p.echoes.Consume() {
		p.heard = append(p.heard, echo.N)
	}
	p.g.Step()
	return err
}

func (p *player) until(what string, happened func() bool) *player {
	p.t.Helper()
	await(p.t, what, func() bool {
		require.NoError(p.t, p.update())
		return happened()
	})
	return p
}

// say waits for the zone's answer.
func (p *player) say(n int) *player {
	p.t.Helper()
	p.until("it is connected", func() bool { return p.ID() != 0 })
	events.Send(p.g, Say{n})
	return p.until("the echo comes", func() bool { return slices.Contains(p.heard, n) })
}

func (p *player) find(id identity.ID) entity.ID {
	e, _ := identity.For(p.g).Find(id)
	return e
}

func upTo(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

func TestPlayersOnGatewaysAreTheZonesClients(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{})
	odd := "b.o.b > \xff\r\n"
	ann, bob := s.gateway().player("ann").say(1), s.gateway().player(odd).say(2)
	z.do(func() {
		assert.Equal(t, map[string]netsync.ClientID{"ann": ann.ID(), odd: bob.ID()}, z.joined)
		assert.Len(t, z.Server.Stats(), 2)
		z.g.Spawn(identity.ID("chest"), Gold{5})
		netsync.Broadcast(z.g, Echo{3})
		netsync.SendTo(z.g, bob.ID(), Echo{4})
		assert.True(t, z.Server.Kick(bob.ID(), "cheating"))
	})
	ann.until("the broadcast comes", func() bool { return len(ann.heard) == 2 })
	assert.Equal(t, []int{1, 3}, ann.heard)
	assert.True(t, group.Has[Gold](ann.g, ann.find("chest")), "the state comes before the event")

	await(t, "bob is kicked", func() bool { return bob.update() != nil })
	assert.ErrorIs(t, bob.Err(), netsync.ErrKicked)
	assert.ErrorContains(t, bob.Err(), "cheating")
	assert.Equal(t, []int{2, 3, 4}, bob.heard)
	z.until("bob has left", func() bool { return len(z.left) == 1 })
	require.NoError(t, ann.Close())
	z.until("ann has left", func() bool { return len(z.left) == 2 })
	z.do(func() {
		assert.ErrorIs(t, z.left[0].Err, netsync.ErrKicked)
		assert.ErrorIs(t, z.left[1].Err, netsync.ErrClosed)
		assert.Equal(t, []string{odd, "ann"}, z.diary().Leaves)
		assert.Empty(t, z.Server.Stats())
	})
}

func TestAPlayerStaysThroughFailoversAndEachOfItsEventsCountsOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// Much is played that is not yet durable.
	config := cluster.ZoneConfig{Journal: journal.Config{Interval: 20 * step}}
	z := s.zone("z", config)
	ann, said := s.gateway().player("ann").say(0), 1
	talkUntil := func(what string, happened func() bool) {
		ann.until(what, func() bool {
			events.Send(ann.g, Say{said})
			said++
			return happened()
		})
	}
	for _, planned := range []bool{false, true, false} {
		start := said
		talkUntil("some are heard", func() bool { return slices.Max(ann.heard) > start+10 })
		if planned {
			z.cancel()
		} else {
			z.kill()
		}
		config.Lease = short
		z = s.zone("z", config)
		talkUntil("there is a new owner", func() bool { return z.Status().Role == cluster.Owner })
	}
	ann.say(said)
	z.do(func() {
		assert.Equal(t, upTo(said+1), z.diary().Said)
		assert.Equal(t, []string{"ann"}, z.diary().Joins)
		assert.Empty(t, z.diary().Leaves)
	})
	assert.Equal(t, 1, ann.Stats().Connections)
}

func TestABrokenLinkLosesAndRepeatsNoEventEitherWay(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z, d := s.zone("z", cluster.ZoneConfig{}), s.gateway()
	ann, said := d.player("ann").say(0), 1
	for _, broken := range []*process{d.process, z.process, d.process} {
		for i := range 30 {
			events.Send(ann.g, Say{said})
			said++
			require.NoError(t, ann.update())
			time.Sleep(step / 4)
			if i == 15 {
				broken.wire.cut()
			}
		}
		broken.wire.mend()
		ann.until("all are echoed", func() bool { return len(ann.heard) >= said })
	}
	assert.Equal(t, upTo(said), ann.heard)
	z.do(func() { assert.Equal(t, upTo(said), z.diary().Said) })
	assert.Equal(t, 1, ann.Stats().Connections)
}

func TestAHandleFromBeforeAFailoverIsDropped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	old := s.zone("z", cluster.ZoneConfig{}).settle()
	ann := s.gateway().player("ann").say(0)
	old.do(func() { old.g.Spawn(identity.ID("stick")) })
	ann.until("it sees the stick", func() bool { return !ann.find("stick").IsZero() })
	events.Send(ann.g, Point{ann.find("stick")})
	ann.say(1)
	old.settle().kill()
	events.Send(ann.g, Point{ann.find("stick")})
	require.NoError(t, ann.update())

	next := s.zone("z", cluster.ZoneConfig{Lease: short})
	ann.say(2)
	next.do(func() { assert.Equal(t, 1, next.diary().Pointed) })
	events.Send(ann.g, Point{ann.find("stick")})
	ann.say(3)
	next.do(func() { assert.Equal(t, 2, next.diary().Pointed) })
}

func TestThePlayersOfALostGatewayLeaveOnceAndComeBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	hasty := func(s *setup) { s.net.Timeout = 2 * short }
	old, d := s.zone("z", cluster.ZoneConfig{}), s.gateway()
	ann := d.player("ann").say(0)
	old.settle().kill()
	d.wire.cut()
	next := s.zone("z", cluster.ZoneConfig{Lease: short}, hasty)
	next.until("ann has left", func() bool { return len(next.left) == 1 })
	assert.ErrorIs(t, next.left[0].Err, netsync.ErrTimeout)

	d.wire.mend()
	ann.until("it has connected again", func() bool { return ann.Stats().Connections == 2 }).say(1)
	next.do(func() {
		assert.Equal(t, []string{"ann", "ann"}, next.diary().Joins)
		assert.Equal(t, []int{0, 1}, next.diary().Said)
	})
}

func TestAGatewayThatClosesTellsBothSides(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z, d := s.zone("z", cluster.ZoneConfig{}), s.gateway()
	ann := d.player("ann").say(0)
	closed := make(chan error)
	go func() { closed <- d.Close() }()
	ann.until("it is told", func() bool { return ann.Err() != nil })
	assert.ErrorIs(t, ann.Err(), netsync.ErrClosed)
	require.NoError(t, <-closed)
	z.until("the zone's books are empty", func() bool { return len(z.left) == 1 && z.g.Len() == 10 })
	require.NoError(t, z.stop())
	for _, p := range []*process{z.process, d.process} {
		await(t, "only the inbox for answers is left", func() bool { return p.conn.NumSubscriptions() == 1 })
	}
}

func TestPrivateDataNeverReachesAGateway(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var inLog, elsewhere, public atomic.Int64
	_, err := s.conn.Subscribe(">", func(m *nats.Msg) {
		switch stored := strings.Contains(m.Subject, ".log.") || strings.HasPrefix(m.Subject, "$O."); {
		case !stored && bytes.Contains(m.Data, []byte("swordfish")):
			elsewhere.Add(1)
		case !stored && bytes.Contains(m.Data, []byte("town crier")):
			public.Add(1)
		case bytes.Contains(m.Data, []byte("swordfish")):
			inLog.Add(1)
		}
	})
	require.NoError(t, err)
	require.NoError(t, s.conn.Flush())
	z := s.zone("z", cluster.ZoneConfig{})
	ann := s.gateway().player("ann").say(0)
	z.do(func() { z.g.Spawn(identity.ID("town crier"), Secret{"swordfish"}) })
	ann.until("both have been sent", func() bool { return public.Load() > 0 && inLog.Load() > 0 }).say(1)
	assert.Zero(t, elsewhere.Load())
}

func TestAGatewayOfAnotherBuildIsRefusedByNameUnlessItIsOlderAndAdmitted(t *testing.T) {
	t.Parallel()
	type Wave struct{}
	type Hat struct{ Size int }
	newer := func(s *setup) {
		s.net.Events = append([]netsync.Event{netsync.FromServer[Wave]("a wave")}, protocol...)
		s.types = append([]member.Definition{member.Define[Hat]("hat")}, types...)
	}
	s := newSite(t)
	strict, d := s.zone("z", cluster.ZoneConfig{}, newer), s.gateway()
	ann := d.player("ann")
	ann.until("it is told why", func() bool { return ann.Err() != nil && strings.Contains(ann.Err().Error(), `"hat"`) })
	require.NoError(t, strict.stop())

	z := s.zone("z", cluster.ZoneConfig{}, newer, func(s *setup) { s.net.AdmitOlder = true })
	ann.say(0)
	z.do(func() {
		z.g.Spawn(identity.ID("bob"), Hat{7})
		netsync.Broadcast(z.g, Wave{})
	})
	assert.NotZero(t, ann.say(1).find("bob"))
}

func TestAPanicInViewsCostsAGatewayOnlyThatReplica(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.zone("z", cluster.ZoneConfig{})
	var broken atomic.Bool
	d := s.gatewayOf(func() (cluster.Game, error) {
		game := newWorld(t).Game
		game.Views = func() {
			if broken.Swap(false) {
				panic(errors.New("a view is broken"))
			}
		}
		return game, nil
	})
	ann := d.player("ann").say(0)
	broken.Store(true)
	ann.until("it has connected again", func() bool { return ann.Stats().Connections == 2 }).say(1)
	assert.Contains(t, d.log.String(), "a view is broken")
}

func TestAReplicaThatPanicsAsItClosesStillTellsItsZone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{}, func(s *setup) { s.net.Timeout = 2 * patience })
	var broken atomic.Bool
	d := s.gateway(func(s *setup) {
		s.net.Authenticate = func(context.Context, netsync.Login) (string, error) {
			if broken.Load() { // or the player would have a new replica made
				return "", errors.New("closed")
			}
			return "ann", nil
		}
		s.net.Budget = 20
		s.net.Priority = func(netsync.ClientID, entity.ID) float64 {
			if broken.Load() {
				panic("a priority is broken")
			}
			return 1
		}
	})
	ann := d.player("ann").say(0)
	broken.Store(true)
	ann.until("it is cut off", func() bool { return ann.Err() != nil })
	z.until("it has left", func() bool { return len(z.left) == 1 })
	await(t, "only the inbox for answers is left", func() bool { return d.conn.NumSubscriptions() == 1 })
}

func TestAGameThatDespawnsAGatewaysRecordCostsOnlyItsPlayers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	old := s.zone("z", cluster.ZoneConfig{})
	ann := s.gateway().player("ann").say(0)
	old.do(func() { old.g.DespawnAll(old.having("cluster.gateway")) })
	require.NoError(t, old.stop())
	next := s.zone("z", cluster.ZoneConfig{}, func(s *setup) { s.net.Timeout = 2 * short })
	next.do(func() { netsync.SendTo(next.g, ann.ID(), Echo{1}) })
	next.until("it has left", func() bool { return len(next.left) > 0 })
	ann.until("it has connected again", func() bool { return ann.Stats().Connections > 1 })
}

func TestARestoreIsStoredAndLosesNoPlayer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var restore func()
	z := s.zone("z", cluster.ZoneConfig{}, func(s *setup) {
		s.config.OnError = func(*schedule.Error) error { restore(); return nil }
	})
	ann := s.gateway().player("ann").say(0)
	z.do(func() {
		checkpoints, tick := snapshot.NewCheckpoints(z.g, 1), z.g.Tick()
		assert.NoError(t, checkpoints.Take())
		restore = func() { assert.NoError(t, checkpoints.Restore(tick)) }
	})
	ann.say(1)
	z.do(func() { z.fail = true })
	z.until("the checkpoint is restored", func() bool { return !slices.Contains(z.diary().Said, 1) })
	ann.say(2)
	require.NoError(t, z.stop())
	next := s.zone("z", cluster.ZoneConfig{})
	ann.say(3)
	next.do(func() {
		assert.Equal(t, []int{0, 2, 3}, next.diary().Said)
		assert.Equal(t, []string{"ann"}, next.diary().Joins)
	})
	assert.Equal(t, 1, ann.Stats().Connections)
}

func TestUndoneTicksAndLoadsLoseNoPlayerAndNoEvent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var loadNow func()
	z := s.zone("z", cluster.ZoneConfig{}, func(s *setup) {
		s.config.Transactional = true
		s.config.OnError = func(*schedule.Error) error { loadNow(); return nil }
	})
	var empty bytes.Buffer
	z.do(func() { loadNow = func() {}; save(t, &empty, z.g) })
	ann := s.gateway().player("ann").say(0)
	for i := 1; i <= 10; i++ {
		events.Send(ann.g, Say{i})
		require.NoError(t, ann.update())
		z.do(func() { z.fail = true })
	}
	ann.say(11)
	assert.Equal(t, upTo(12), ann.heard)

	// The save is from before the join.
	z.do(func() { z.fail, loadNow = true, func() { load(t, &empty, z.g) } })
	z.until("the save is loaded", func() bool { return len(z.diary().Joins) == 0 })
	ann.say(12)
	require.NoError(t, z.stop())
	next := s.zone("z", cluster.ZoneConfig{})
	ann.say(13)
	next.do(func() { assert.Equal(t, []int{12, 13}, next.diary().Said) })
	assert.Equal(t, 1, ann.Stats().Connections)
}

func TestAZoneThatIsCutOffGivesUpOnNoGateway(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const timeout = 4 * time.Second
	z := s.zone("z", cluster.ZoneConfig{Lease: short}, func(s *setup) { s.net.Timeout = timeout })
	ann := s.gateway().player("ann").say(0)
	z.wire.cut()
	events.Send(ann.g, Say{1})
	ann.until("the link has ended", func() bool { return strings.Contains(z.log.String(), "link has ended") })
	ended := time.Now()
	ann.until("the zone could have given up", func() bool { return time.Since(ended) > timeout+short })
	z.wire.mend()
	ann.say(2)
	z.do(func() { assert.Equal(t, Diary{Startups: 1, Joins: []string{"ann"}, Said: []int{0, 1, 2}}, *z.diary()) })
}

func TestWhatAFinishedGameSendsInShutdownReachesItsPlayers(t *testing.T) {
	t.Parallel()
	for name, closes := range map[string]bool{"the zone closes the server": false, "the game does": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			var w *world
			farewell := schedule.Shutdown.System("farewell", schedule.Exclusive(func(g *group.Group, _ schedule.Time) error {
				netsync.Broadcast(g, Echo{1})
				if closes {
					return w.Server.Close()
				}
				return nil
			}))
			w = newWorld(t, func(s *setup) { s.plugins = []schedule.Plugin{{Name: "end", Systems: []schedule.System{farewell}}} })
			z := s.process().zone("z", w, cluster.ZoneConfig{})
			ann := s.gateway().player("ann").say(0)
			z.do(z.App.Finish)
			require.NoError(t, z.wait())
			s.zone("z", cluster.ZoneConfig{})
			assert.Equal(t, []int{0, 1, 2}, ann.say(2).heard)
		})
	}
}

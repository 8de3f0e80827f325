//go:build !js

package cluster_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
)

// spawnHero makes a tree with ten coins and a secret.
func (w *world) spawnHero(id identity.ID) entity.ID {
	hero := w.g.Spawn(id, Gold{3}, Secret{"password"})
	w.g.Spawn(group.ChildOf{Parent: w.g.Spawn(group.ChildOf{Parent: hero})}, Gold{7})
	return hero
}

func (w *world) move(id identity.ID, zone, player string) {
	events.Send(w.g, cluster.Move{Entity: w.find(id), Zone: zone, Player: player})
}

func (w *world) coins() (n int) {
	for _, row := range join.New1[join.Read[Gold]](w.g).All() {
		n += row.Get().Get().Coins
	}
	return n
}

// having returns the entities with a component, which may be one of the zone's own.
func (w *world) having(component string) (found []entity.ID) {
	for e := range join.New0(w.g).All() {
		if _, err := w.g.GetCBOR(e, component); err == nil {
			found = append(found, e)
		}
	}
	return found
}

// parcels counts the hand-overs that are in the zone's books.
func (w *world) parcels() int { return len(w.having("cluster.parcel")) }

func TestATreeAndItsPlayerMoveThereAndBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	zones := map[string]*turn{"z": s.zone("z", cluster.ZoneConfig{}), "far.away": s.zone("far.away", cluster.ZoneConfig{}), "y": s.zone("y", cluster.ZoneConfig{})}
	d := s.gateway()
	ann, at, deaths := d.player("ann").say(0), "z", 0
	zones[at].do(func() {
		z := zones[at]
		z.spawnHero("hero")
		group.OnRemove(z.g, func(entity.ID, Gold) {
			if !resources.Must[cluster.Here](z.g).Departing {
				deaths++
			}
		})
	})
	for i, next := range []string{"far.away", "y", "far.away", "z", "y"} {
		from, to := zones[at], zones[next]
		from.do(func() {
			from.move("hero", next, "ann")
			from.move("hero", next, "ann") // a second move of one tick is passed over
		})
		ann.until("it has followed", func() bool { return ann.Stats().Connections == i+2 }).say(i + 1)
		assert.NotZero(t, ann.find("hero"))
		to.do(func() {
			secret, _ := group.Get[Secret](to.g, to.find("hero"))
			assert.Equal(t, "password", secret.Word)
			assert.Len(t, to.g.Descendants(to.find("hero")), 2)
			assert.Equal(t, 10, to.coins())
			assert.Equal(t, ann.ID(), to.joined["ann"])
			assert.Contains(t, to.diary().Arrivals, at+":ann")
		})
		from.until("it has left", func() bool { return len(from.Server.Stats()) == 0 })
		from.do(func() {
			assert.Zero(t, from.coins())
			assert.Empty(t, from.returns)
			assert.ErrorIs(t, from.left[len(from.left)-1].Err, cluster.ErrMoved)
		})
		at = next
	}
	assert.Zero(t, deaths)

	// Any gateway finds the player, from its home.
	require.NoError(t, ann.Close())
	assert.NotZero(t, s.gateway().player("ann").say(9).find("hero"))
}

func TestAMoveThatCannotBeMadeComesBackWithTheReason(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{Patience: short})
	taken := s.zone("taken", cluster.ZoneConfig{}).settle()
	taken.do(func() { taken.spawnHero("hero") })
	s.zone("older", cluster.ZoneConfig{}, func(s *setup) { s.types = append(types[:1:1], types[2:]...) }).settle()
	z.do(func() { z.spawnHero("hero") })
	ann := s.gateway().player("ann").say(0)

	attempt := func(zone string, before func()) (returned cluster.Returned) {
		z.do(func() {
			z.returns = nil
			before()
			z.move("hero", zone, "ann")
		})
		z.until("it is back", func() bool { return len(z.returns) > 0 })
		z.do(func() {
			returned = z.returns[0]
			assert.Equal(t, cluster.Returned{Entity: z.find("hero"), Zone: zone, Player: "ann", Err: returned.Err}, returned)
			assert.Equal(t, 10, z.coins())
			assert.Zero(t, z.parcels())
		})
		return returned
	}
	refusal := func(zone string) (err error) {
		await(t, "a busy machine lets the zone answer in time", func() bool {
			err = attempt(zone, func() {}).Err
			return !errors.Is(err, cluster.ErrNoZone)
		})
		assert.ErrorIs(t, err, cluster.ErrRefused)
		return err
	}
	assert.ErrorContains(t, refusal("taken"), identity.ErrTaken.Error())
	assert.ErrorContains(t, refusal("older"), `"gold"`)
	assert.ErrorIs(t, attempt("nowhere", func() {}).Err, cluster.ErrNoZone)
	assert.ErrorIs(t, attempt("", func() {}).Err, cluster.ErrName)
	assert.ErrorContains(t, attempt("z", func() {}).Err, "already")
	assert.ErrorIs(t, attempt("taken", func() { group.Set(z.g, z.find("hero"), Scroll{make([]byte, 1<<20)}) }).Err, snapshot.ErrLimit)

	assert.Equal(t, 1, ann.say(1).Stats().Connections)
	s.gateway().player("ann").say(2)
}

func TestAMoveThatFailsInAnOwnersLastTickComesBackUnderTheNext(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{})
	z.do(func() { z.spawnHero("hero") })
	for i := range 3 {
		z.do(func() {
			dead := z.g.Spawn()
			z.g.Despawn(dead)
			z.move("hero", "\xff", "ann")
			events.Send(z.g, cluster.Move{Entity: dead, Zone: "y"})
			events.Send(z.g, cluster.Move{Entity: z.g.SpawnLocal(), Zone: "y"})
			z.cancel()
		})
		require.NoError(t, z.wait())
		z = s.zone("z", cluster.ZoneConfig{})
		z.do(func() { assert.Len(t, z.diary().Returns, 2*(i+1), "the local entity has gone with its process") })
	}
	z.do(func() {
		causes := errors.Join(z.returns[0].Err, z.returns[1].Err)
		assert.ErrorIs(t, causes, cluster.ErrName)
		assert.ErrorIs(t, causes, snapshot.ErrDead)
	})
}

func TestWhatWouldDieWithATravellerGoesWithItAndComesBackToItsPlace(t *testing.T) {
	t.Parallel()
	type CarriedBy struct{ Carrier entity.ID }
	type Visited struct{ Inn entity.ID }
	linked := func(s *setup) {
		s.types = append(slices.Clip(s.types), relation.Define[CarriedBy]("carried", relation.Cascade), relation.Define[Visited]("visited", relation.Unlink))
	}
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{Patience: short}, linked)
	var inn entity.ID
	z.do(func() {
		purse := z.g.Spawn(Gold{20}) // before the hero, in handle order
		inn = z.g.Spawn()
		hero := z.spawnHero("hero")
		z.g.Insert(hero, group.ChildOf{Parent: inn}, Visited{inn})
		group.Set(z.g, purse, CarriedBy{hero})
		z.g.Spawn(group.ChildOf{Parent: purse}, Gold{70})
		z.g.SpawnLocal(group.ChildOf{Parent: hero})
		z.move("hero", "nowhere", "")
	})
	z.until("it is back", func() bool { return len(z.returns) == 1 })
	z.do(func() {
		hero := z.find("hero")
		assert.Equal(t, hero, z.returns[0].Entity)
		assert.Equal(t, 100, z.coins())
		assert.Equal(t, []entity.ID{hero}, z.g.Children(inn))
		assert.True(t, relation.One[Visited](z.g).Has(hero, inn))
	})

	y := s.zone("y", cluster.ZoneConfig{}, linked).settle()
	z.until("it has left", func() bool {
		if hero := z.find("hero"); !hero.IsZero() { // again, if a busy machine has outlasted the patience
			z.move("hero", "y", "")
		}
		return z.find("hero").IsZero() && z.parcels() == 0
	})
	z.do(func() { assert.Zero(t, z.coins()) })
	y.do(func() {
		hero := y.find("hero")
		assert.Equal(t, 100, y.coins())
		assert.Equal(t, 1, relation.One[CarriedBy](y.g).CountSources(hero))
		assert.False(t, group.Has[group.ChildOf](y.g, hero))
	})
}

func TestAParcelThatComesAgainAndAgainIsAnsweredOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z, y := s.zone("z", cluster.ZoneConfig{Patience: patience}), s.zone("y", cluster.ZoneConfig{}).settle()
	y.App.Pause() // so no verdict becomes durable
	parcels, err := s.conn.SubscribeSync("orrery.game.y.parcel")
	require.NoError(t, err)
	answers, err := s.conn.SubscribeSync("answer.*")
	require.NoError(t, err)
	require.NoError(t, s.conn.Flush())
	z.do(func() { z.spawnHero("hero"); z.move("hero", "y", "") })
	parcel, err := parcels.NextMsg(patience)
	require.NoError(t, err)
	require.NoError(t, z.stop())
	for i := range 100 {
		require.NoError(t, s.conn.PublishRequest(parcel.Subject, fmt.Sprint("answer.", i), parcel.Data))
	}
	require.NoError(t, s.conn.PublishRequest(parcel.Subject, "answer.none", []byte("\xa0")))
	await(t, "the zone has had them all", func() bool { return strings.Contains(y.log.String(), "a foreign parcel") })

	y.App.Resume()
	answer, err := answers.NextMsg(patience)
	require.NoError(t, err)
	assert.Equal(t, "answer.99", answer.Subject, "those who asked before have given up")
	y.do(func() { assert.Equal(t, 10, y.coins()) })
}

func TestAPlayersNameMayBeAnyBytes(t *testing.T) {
	t.Parallel()
	const odd = "b.o.b > \xff\r\n"
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{})
	bob := s.gateway().player(odd).say(0)
	z.do(func() { z.spawnHero("hero"); z.move("hero", "y", odd) })
	require.NoError(t, z.stop())
	s.zone("z", cluster.ZoneConfig{})
	y := s.zone("y", cluster.ZoneConfig{})
	bob.until("it has followed", func() bool { return bob.Stats().Connections == 2 }).say(1)
	y.do(func() { assert.Equal(t, []string{odd}, y.diary().Joins) })
}

func TestAPlayerOnItsWayJoinsNeitherZone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z, y := s.zone("z", cluster.ZoneConfig{}), s.zone("y", cluster.ZoneConfig{}).settle()
	y.App.Pause() // it takes the parcel in, and plays no tick that could make that durable
	z.do(func() { z.spawnHero("hero"); z.move("hero", "y", "ann") })
	ann := s.gateway(func(s *setup) { s.net.HandshakeTimeout = 2 * short }).player("ann")
	ann.until("it is told to wait", func() bool { return ann.Err() != nil && strings.Contains(ann.Err().Error(), "on the way") })
	assert.ErrorIs(t, ann.Err(), netsync.ErrClosed)

	require.NoError(t, y.stop())
	y = s.zone("y", cluster.ZoneConfig{})
	assert.NotZero(t, ann.say(0).find("hero"))
	z.do(func() { assert.Empty(t, z.diary().Joins) })
	y.do(func() { assert.Equal(t, []string{"z:ann"}, y.diary().Arrivals) })
}

func TestWhoeverDiesAtWhicheverStepTheTreeEndsInOneZone(t *testing.T) {
	t.Parallel()
	// Each step returns when it has been reached.
	steps := map[string]func(from, to *turn, parcels *nats.Subscription){
		"filed":   func(from, _ *turn, _ *nats.Subscription) { from.do(func() {}) },
		"sent":    func(from, _ *turn, parcels *nats.Subscription) { _, _ = parcels.NextMsg(patience) },
		"judged":  func(_, to *turn, _ *nats.Subscription) { to.until("it is judged", to.hasJudged) },
		"durable": func(_, to *turn, _ *nats.Subscription) { to.until("it is judged", to.hasJudged); to.settle() },
		"settled": func(from, _ *turn, _ *nats.Subscription) {
			from.until("it is settled", func() bool { return from.parcels() == 0 })
		},
	}
	for name, reach := range steps {
		for _, victims := range []string{"z", "y", "zy"} {
			for _, refused := range []bool{false, true} {
				t.Run(fmt.Sprint(name, "/", victims, "/refused=", refused), func(t *testing.T) {
					t.Parallel()
					dieDuringAMove(t, reach, victims, refused)
				})
			}
		}
	}
}

func (w *world) hasJudged() bool { return len(w.having("cluster.receipts")) > 0 }

func dieDuringAMove(t *testing.T, reach func(from, to *turn, parcels *nats.Subscription), victims string, refused bool) {
	s := newSite(t)
	// The pause between writes leaves each step some ticks in which it is not durable.
	config := cluster.ZoneConfig{Patience: patience, Journal: journal.Config{Interval: 8 * step}}
	zones := map[rune]*turn{'z': s.zone("z", config), 'y': s.zone("y", config)}
	from, to := zones['z'], zones['y']
	from.do(func() { from.spawnHero("hero") })
	if refused {
		to.do(func() { to.g.Spawn(identity.ID("hero")) })
	}
	from.settle()
	to.settle()
	parcels, err := s.conn.SubscribeSync("orrery.game.y.parcel")
	require.NoError(t, err)
	require.NoError(t, s.conn.Flush())
	from.do(func() { from.move("hero", "y", "ann") })
	reach(from, to, parcels)
	config.Lease = short / 3
	for _, victim := range victims {
		zones[victim].kill()
	}
	for _, victim := range victims {
		zones[victim] = s.zone(string(victim), config)
	}

	from, to = zones['z'], zones['y']
	from.until("the hand-over has ended", func() bool { return from.parcels() == 0 })
	var home, away, arrivals, returns int
	from.do(func() { home, returns = from.coins(), len(from.diary().Returns) })
	to.do(func() { away, arrivals = to.coins(), len(to.diary().Arrivals) })
	assert.ElementsMatch(t, []int{0, 10}, []int{home, away})
	assert.Equal(t, away/10, arrivals)
	switch neverLeft := home == 10 && returns == 0; {
	case neverLeft:
		assert.Contains(t, t.Name(), "filed/z", "only a move that was not durable is forgotten")
	case refused:
		assert.Equal(t, []int{10, 1}, []int{home, returns})
	default:
		assert.Equal(t, []int{10, 0}, []int{away, returns})
	}
}

func TestACrowdMovesBothWaysAndTheBooksDoNotGrow(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	config := cluster.ZoneConfig{Patience: patience}
	z, y := s.zone("z", config), s.zone("y", config)
	const crowd = 200
	for _, way := range []struct {
		from *turn
		to   string
	}{{z, "y"}, {y, "z"}} {
		way.from.do(func() {
			for i := range crowd {
				id := identity.ID(fmt.Sprint(way.to, i))
				way.from.spawnHero(id)
				way.from.move(id, way.to, "")
			}
		})
	}
	for _, zone := range []*turn{z, y} {
		zone.until("all have arrived", func() bool { return len(zone.diary().Arrivals) == crowd && zone.parcels() == 0 })
		zone.do(func() { assert.Equal(t, 10*crowd, zone.coins()) })
	}
	z.do(func() { z.move("z0", "y", "") })
	y.until("one more has arrived", func() bool { return len(y.diary().Arrivals) == crowd+1 })
	y.do(func() {
		for e := range join.New0(y.g).All() {
			if receipts, err := y.g.GetCBOR(e, "cluster.receipts"); err == nil {
				assert.Less(t, len(receipts), 100)
			}
		}
	})
}

func TestAHandOverThatALoadFindsInTheBooksGoesOn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z, y := s.zone("z", cluster.ZoneConfig{}).settle(), s.zone("y", cluster.ZoneConfig{})
	z.wire.cut() // so the parcel cannot be sent before the load
	z.do(func() { z.spawnHero("hero"); z.move("hero", "y", "") })
	z.do(func() { assert.Equal(t, 1, z.parcels()) })
	z.between(func() {
		var saved bytes.Buffer
		save(t, &saved, z.g)
		load(t, &saved, z.g)
	})
	z.wire.mend()
	z.until("the hand-over has ended", func() bool { return z.parcels() == 0 })
	y.do(func() { assert.Equal(t, 10, y.coins()) })
}

// awaitingVerdict returns once z has sent ann's hero to y, which has judged it in a pause and so cannot answer.
func (s *site) awaitingVerdict() (z, y *turn, ann *player) {
	config := cluster.ZoneConfig{Patience: patience}
	z, y = s.zone("z", config), s.zone("y", config)
	ann = s.gateway().player("ann").say(0)
	y.do(y.App.Pause)
	z.do(func() { z.spawnHero("hero"); z.move("hero", "y", "ann") })
	y.betweenUntil("it is judged", y.hasJudged)
	return z, y, ann
}

func TestAPlayerThatIsBackBeforeItsVerdictStillJoinsAnew(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z, y, ann := s.awaitingVerdict()
	require.NoError(t, z.stop())

	// The next owner asks for the verdict only after its first tick.
	paused := newWorld(t)
	paused.App.Pause()
	z = s.process().zone("z", paused, cluster.ZoneConfig{Patience: patience})
	y.App.Resume()
	y.do(func() { y.move("hero", "z", "ann") })
	z.betweenUntil("it is back", func() bool { return z.coins() == 10 })
	z.App.Resume()
	ann.until("it has connected again", func() bool { return ann.Stats().Connections > 1 }).say(1)
	z.do(func() {
		assert.Equal(t, []string{"ann", "ann"}, z.diary().Joins)
		assert.ErrorIs(t, z.left[0].Err, cluster.ErrMoved)
	})
}

func TestAPlayerThatADeadOwnerSentOnLeavesAsMoved(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z, y, ann := s.awaitingVerdict()
	z.do(z.App.Pause)
	ann.sayToPaused(z, 1) // so nothing more is stored
	y.App.Resume()
	ann.until("it has followed", func() bool { return ann.Stats().Connections > 1 })
	z.kill()
	require.NoError(t, y.stop()) // so the leave comes before the verdict

	z = s.zone("z", cluster.ZoneConfig{Lease: short})
	z.until("it has left", func() bool { return len(z.left) > 0 })
	assert.ErrorIs(t, z.left[0].Err, cluster.ErrMoved)
}

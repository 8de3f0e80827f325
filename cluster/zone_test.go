//go:build !js

package cluster_test

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strings"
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
	"github.com/orrery/orrery/journal/disk"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

func TestAPlannedHandoverLosesNoTick(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	owner := s.zone("z", cluster.ZoneConfig{}).settle()
	for range 3 {
		standby := s.zone("z", cluster.ZoneConfig{}).awaitRole(cluster.Standby)
		owner.settle()
		require.NoError(t, owner.stop())
		assert.True(t, owner.App.Finished())
		standby.do(func() { standby.assertWhole(t) })
		assert.Equal(t, owner.g.Tick(), <-standby.first)
		owner = standby
	}
}

func TestAnOwnerThatIsLateBeginsNoTickOnceItIsStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for range 10 {
		z := s.zone("z", cluster.ZoneConfig{})
		var last uint64
		z.do(func() {
			time.Sleep(2 * step) // so the next tick is due
			last = z.g.Tick() + 1
			z.cancel()
		})
		require.NoError(t, z.wait())
		assert.Equal(t, last, z.Status().Durable)
	}
}

func TestAStandbyTakesOverFromAWholeTickThatIsNoOlderThanTheDurableOne(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	folding := journal.Config{FoldAfter: 2000, MaxLag: 2 * patience}
	owner := s.zone("z", cluster.ZoneConfig{Journal: folding}).settle()
	early := s.zone("z", cluster.ZoneConfig{Lease: short, Journal: folding}).awaitRole(cluster.Standby)
	early.wire.cut() // so it falls behind what the stream keeps
	text := make([]byte, 3<<20)
	_, _ = rand.Read(text)
	owner.do(func() { owner.g.Spawn(identity.ID("scroll"), Scroll{text}) })
	for range 5 {
		owner.settle()
	}
	var durable uint64
	owner.do(func() { durable = resources.Must[cluster.Here](owner.g).Durable })
	owner.kill()
	assert.ErrorIs(t, owner.wait(), nats.ErrConnectionClosed)

	early.wire.mend()
	early.do(func() {
		early.assertWhole(t)
		scroll, _ := group.Get[Scroll](early.g, early.find("scroll"))
		assert.True(t, bytes.Equal(text, scroll.Text))
	})
	assert.Greater(t, durable, uint64(10))
	assert.GreaterOrEqual(t, <-early.first, max(durable, owner.Status().Durable))
}

func TestAnOwnerThatWasCutOffWritesNothingAndLearnsThatItHasLost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	old := s.zone("z", cluster.ZoneConfig{Journal: journal.Config{MaxLag: patience}}).settle()
	old.wire.cut()
	old.do(func() { old.g.Spawn(identity.ID("ghost")) })
	next := s.zone("z", cluster.ZoneConfig{Lease: short}).settle()
	require.NoError(t, next.stop()) // so no beacon tells the old one: only the fence does

	stream, err := s.js.Stream(t.Context(), "orrery-game-z")
	require.NoError(t, err)
	old.wire.mend()
	assert.ErrorIs(t, old.wait(), cluster.ErrLost)
	before := stream.CachedInfo().State.LastSeq
	after, err := stream.Info(t.Context())
	require.NoError(t, err)
	assert.Equal(t, before, after.State.LastSeq)

	last := s.zone("z", cluster.ZoneConfig{})
	last.do(func() {
		last.assertWhole(t)
		assert.Zero(t, last.find("ghost"))
	})
}

func TestOfManyStandbysOneTakesOver(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var turns []*turn
	for range 5 {
		turns = append(turns, s.zone("z", cluster.ZoneConfig{}))
	}
	for len(turns) > 0 {
		var owners, standbys []*turn
		await(t, "all have a role", func() bool {
			owners, standbys = nil, nil
			for _, z := range turns {
				switch z.Status().Role {
				case cluster.Owner:
					owners = append(owners, z)
				case cluster.Standby:
					standbys = append(standbys, z)
				}
			}
			return len(owners) > 0 && len(owners)+len(standbys) == len(turns)
		})
		require.Len(t, owners, 1)
		owners[0].do(func() { owners[0].assertWhole(t) })
		require.NoError(t, owners[0].stop())
		turns = standbys
	}
}

func TestWhileNATSIsAwayTheGamePlaysOnAndThenStopsAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{Journal: journal.Config{Backlog: 20_000, MaxLag: patience}}).settle()
	z.wire.cut()
	cutAt := z.Status().Tick
	stalled := z.awaitRole(cluster.Stalled).Status()
	assert.ErrorIs(t, stalled.Err, journal.ErrBehind)
	assert.Greater(t, stalled.Tick, cutAt+5)
	time.Sleep(10 * step)
	assert.Equal(t, stalled.Tick, z.Status().Tick)

	z.wire.mend()
	require.NoError(t, z.settle().stop())
	next := s.zone("z", cluster.ZoneConfig{})
	next.do(func() { next.assertWhole(t) })
	assert.Equal(t, z.g.Tick(), <-next.first)
}

func TestALostAcknowledgementDoublesNoRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{Lease: short}).settle()
	// The wire breaks as soon as a record is seen, mostly before its acknowledgement.
	for range 5 {
		seen, err := s.conn.Subscribe("orrery.game.z.log.*", func(*nats.Msg) { z.wire.cut(); z.wire.mend() })
		require.NoError(t, err)
		require.NoError(t, seen.AutoUnsubscribe(1))
		await(t, "the wire has broken", func() bool { return !seen.IsValid() })
		z.settle()
	}
	require.NoError(t, z.stop())
	next := s.zone("z", cluster.ZoneConfig{})
	next.do(func() { next.assertWhole(t) })
}

func TestAPausedOwnerKeepsItsLease(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{Lease: 50 * time.Millisecond}).settle()
	z.App.Pause()
	beats, err := s.conn.SubscribeSync("orrery.game.z.log.beat")
	require.NoError(t, err)
	for range 5 {
		_, err := beats.NextMsg(patience)
		require.NoError(t, err)
	}
}

func TestAnOwnerThatHangsLosesItsLease(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	hung := s.zone("z", cluster.ZoneConfig{Lease: short, Journal: journal.Config{MaxLag: short}}).settle()
	release := make(chan struct{})
	hung.calls <- func() { <-release }
	next := s.zone("z", cluster.ZoneConfig{Lease: short})
	next.do(func() { next.assertWhole(t) })
	close(release)
	assert.ErrorIs(t, hung.wait(), cluster.ErrLost)
}

func TestAFailedTickIsNotStored(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{}).settle()
	z.do(func() { z.fail = true })
	assert.ErrorContains(t, z.wait(), "this tick fails")
	next := s.zone("z", cluster.ZoneConfig{})
	next.do(func() { next.assertWhole(t) })
	assert.Equal(t, z.g.Tick()-1, <-next.first)
}

func TestTheStreamKeepsTwoGenerations(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{Journal: journal.Config{FoldAfter: 1000}}).settle()
	objects, err := s.js.Stream(t.Context(), "OBJ_orrery-game-z")
	require.NoError(t, err)
	records, err := s.js.Stream(t.Context(), "orrery-game-z")
	require.NoError(t, err)
	await(t, "ten snapshots have come, and most have gone", func() bool {
		o, err := objects.Info(t.Context())
		require.NoError(t, err)
		r, err := records.Info(t.Context())
		require.NoError(t, err)
		return o.State.LastSeq >= 20 && o.State.Msgs <= 4 && r.State.Msgs < r.State.LastSeq/3
	})
	z.do(func() { z.assertWhole(t) })
}

func TestAStandbyOfANewerBuildMigratesAndItsWatchersStayQuiet(t *testing.T) {
	t.Parallel()
	type Purse struct{ Coins, Gems int }
	type Jingle struct{}
	s := newSite(t)
	old := s.zone("z", cluster.ZoneConfig{}).settle()
	w := newWorld(t, func(s *setup) {
		s.types = append([]member.Definition{types[0], member.Define[Purse]("gold")}, types[2:]...)
	})
	group.OnAdd(w.g, func(e entity.ID, _ Purse) {
		events.Send(w.g, Jingle{})
		group.Mut[Purse](w.g, e).Coins += 100
	})
	jingles := events.NewReader[Jingle](w.g)
	next := s.process().zone("z", w, cluster.ZoneConfig{}).awaitRole(cluster.Standby)
	old.do(func() { old.g.Spawn(identity.ID("ann"), Gold{7}) })
	require.NoError(t, old.stop())
	next.do(func() {
		purse, _ := group.Get[Purse](w.g, w.find("ann"))
		assert.Equal(t, Purse{Coins: 7}, purse)
		assert.Empty(t, jingles.Consume())
	})

	require.NoError(t, next.stop())
	lacking := s.zone("z", cluster.ZoneConfig{}, func(s *setup) { s.types = append(types[:1:1], types[2:]...) })
	assert.ErrorIs(t, lacking.wait(), snapshot.ErrSchema)
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	names := []string{"a", "A", "a.b", "a.*", ">", "a b\r\nPUB x 0", "../a", "_61", "北", strings.Repeat(".", 64)}
	var turns []*turn
	for i, name := range names {
		turns = append(turns, s.zone(name, cluster.ZoneConfig{}, func(s *setup) { s.entities, s.config.Step = i+1, 10*step }))
	}
	for i, z := range turns {
		var stored bytes.Buffer
		require.NoError(t, z.settle().Fetch(t.Context(), &stored, names[i]))
		g := newWorld(t).g
		require.NoError(t, snapshot.Replay(&stored, g))
		assert.Equal(t, i+1, g.Len())
	}
	zones, err := turns[0].Zones(t.Context())
	require.NoError(t, err)
	var listed []string
	for _, zone := range zones {
		listed = append(listed, zone.Name)
	}
	assert.ElementsMatch(t, names, listed)

	longest, err := cluster.New(s.conn, cluster.Config{Name: strings.Repeat("*", 16)})
	require.NoError(t, err)
	p := s.process()
	p.Cluster = longest
	p.zone(strings.Repeat(".", 64), newWorld(t), cluster.ZoneConfig{}).settle()
}

func TestMistakesAreRefusedByName(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p, game := s.process(), newWorld(t).Game
	for _, name := range []string{"", strings.Repeat("x", 65), "\xff"} {
		_, err := p.NewZone(name, game, cluster.ZoneConfig{})
		assert.ErrorIs(t, err, cluster.ErrName)
	}
	bare, err := schedule.New(group.New(), schedule.Config{})
	require.NoError(t, err)
	journaled, err := schedule.New(group.New(), schedule.Config{}, cluster.Plugin(), schedule.Journal(disk.Folder(t.TempDir()), journal.Config{}))
	require.NoError(t, err)
	defer func() { assert.NoError(t, journaled.Close()) }()
	for want, game := range map[string]cluster.Game{"no App": {}, "cluster.Plugin()": {App: bare}, "schedule.Journal": {App: journaled}} {
		_, err := p.NewZone("z", game, cluster.ZoneConfig{})
		assert.ErrorContains(t, err, want)
	}
	_, err = p.NewZone("z", game, cluster.ZoneConfig{Journal: journal.Config{Replace: true}})
	assert.ErrorContains(t, err, "Replace")
	assert.ErrorIs(t, p.Fetch(t.Context(), &bytes.Buffer{}, "nowhere"), cluster.ErrNoZone)

	p.Cluster, err = cluster.New(p.conn, cluster.Config{Replicas: 3})
	require.NoError(t, err)
	z := p.zone("z", newWorld(t), cluster.ZoneConfig{})
	assert.ErrorContains(t, z.wait(), "replicas")
	assert.ErrorContains(t, z.Run(t.Context()), "runs once")
}

func TestAnOwnerThatLosesItsConnectionInAFoldEndsAtOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{Journal: journal.Config{FoldAfter: 1, MaxLag: 2 * patience}}).settle()
	require.NoError(t, s.js.DeleteObjectStore(t.Context(), "orrery-game-z")) // so the fold cannot end
	await(t, "the journal waits for the fold", func() bool {
		status := z.Status()
		return status.Err != nil && status.Tick > status.Durable+20
	})
	z.kill()
	assert.ErrorIs(t, z.wait(), nats.ErrConnectionClosed)
}

func TestAClaimThatNATSRefusesIsReported(t *testing.T) {
	t.Parallel()
	r := newRuin(t, 1)
	info, err := r.records.Info(t.Context())
	require.NoError(t, err)
	limit := func(messages int64) {
		info.Config.MaxMsgs = messages
		_, err := r.js.UpdateStream(t.Context(), info.Config)
		require.NoError(t, err)
	}
	limit(int64(info.State.Msgs))
	z := r.zone("z", cluster.ZoneConfig{})
	z.awaitPage("/readyz", 503, "maximum messages exceeded")
	assert.Contains(t, z.log.String(), "maximum messages exceeded")
	limit(-1)
	z.do(func() { z.assertWhole(t) })
}

func TestNoTickOfALoadedGameIsCalledDurableBeforeItIsStored(t *testing.T) {
	t.Parallel()
	var early bytes.Buffer
	var z *turn
	z = newSite(t).zone("z", cluster.ZoneConfig{}, func(s *setup) {
		s.config.OnError = func(*schedule.Error) error { load(t, &early, z.g); return nil }
	})
	z.do(func() { save(t, &early, z.g) })
	z.settle().settle().wire.cut()
	z.do(func() { z.g.Spawn(identity.ID("later")); z.fail = true })
	z.do(func() {
		assert.Zero(t, z.find("later"))
		assert.Zero(t, resources.Must[cluster.Here](z.g).Durable)
	})
	assert.Zero(t, z.Status().Durable)
	z.wire.mend()
	z.settle()
}

func TestAnEditToAPausedZoneIsStored(t *testing.T) {
	t.Parallel()
	for _, stop := range []string{"killed", "stopped with an event waiting"} {
		t.Run(stop, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			z := s.zone("z", cluster.ZoneConfig{})
			ann := s.gateway().player("ann").say(0)
			z.settle().do(z.App.Pause)
			if stop != "killed" {
				events.Send(ann.g, Say{1})
				var heard *events.Reader[netsync.From[Say]]
				z.betweenTicks <- func() { heard = events.NewReader[netsync.From[Say]](z.g) }
				ann.until("the zone has the event", func() bool {
					came := make(chan bool)
					z.betweenTicks <- func() { came <- len(heard.Consume()) > 0 }
					return <-came
				})
			}
			z.betweenTicks <- func() { z.g.Spawn(identity.ID("edit")) }
			if stop == "killed" {
				await(t, "the edit is stored", func() bool {
					var fetched bytes.Buffer
					return z.Fetch(t.Context(), &fetched, "z") == nil && bytes.Contains(fetched.Bytes(), []byte("edit"))
				})
				z.kill()
			} else {
				require.NoError(t, z.stop())
			}
			next := s.zone("z", cluster.ZoneConfig{Lease: short})
			next.do(func() { assert.NotZero(t, next.find("edit")) })
			ann.say(2)
			if stop != "killed" {
				next.do(func() { assert.Equal(t, []int{0, 1, 2}, next.diary().Said) })
			}
		})
	}
}

// sayToPaused returns once the player's event waits in the zone for a tick.
func (p *player) sayToPaused(z *turn, n int) {
	events.Send(p.g, Say{n})
	p.until("the zone has the event", func() (has bool) {
		z.between(func() {
			has = slices.ContainsFunc(events.Read[netsync.From[Say]](z.g), func(said netsync.From[Say]) bool { return said.Event.N == n })
		})
		return has
	})
}

func TestAJumpIsNoTickThatPlaysAWaitingEvent(t *testing.T) {
	t.Parallel()
	for _, jump := range []string{"a load", "a restore", "a load after an undone tick"} {
		t.Run(jump, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			var goBack func()
			z := s.zone("z", cluster.ZoneConfig{}, func(s *setup) {
				s.config.Transactional = true
				s.config.OnError = func(*schedule.Error) error { goBack(); return nil }
			})
			ann := s.gateway().player("ann").say(0)
			z.between(func() {
				var saved bytes.Buffer
				save(t, &saved, z.g)
				checkpoints, tick := snapshot.NewCheckpoints(z.g, 1), z.g.Tick()
				assert.NoError(t, checkpoints.Take())
				goBack = func() {
					defer z.cancel()
					if jump == "a restore" {
						assert.NoError(t, checkpoints.Restore(tick))
					} else {
						load(t, &saved, z.g)
					}
				}
			})
			z.do(z.App.Pause)
			ann.sayToPaused(z, 1)
			if jump == "a load after an undone tick" {
				z.between(func() { z.fail = true; z.App.StepOnce() })
			} else {
				z.between(goBack)
			}
			require.NoError(t, z.wait())

			next := s.zone("z", cluster.ZoneConfig{})
			ann.say(2)
			next.do(func() { assert.Equal(t, []int{0, 1, 2}, next.diary().Said) })
		})
	}
}

func TestAStepInAPauseLeavesNoEventWaiting(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{})
	ann := s.gateway().player("ann").say(0)
	z.do(z.App.Pause)
	ann.sayToPaused(z, 1)
	ann.sayToPaused(z, 2)
	z.App.StepOnce()
	z.betweenUntil("the step is played", func() bool { return len(z.diary().Said) == 3 })
	var tick uint64
	z.between(func() { tick = z.g.Tick() })
	require.NoError(t, z.stop())
	assert.Equal(t, tick, z.g.Tick(), "stopping has no tick to play")
}

func TestEventsFrameHasAllNewsInTheTickThatIsCommittedWithIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	framed := func(s *setup) {
		var seen [5]int // kept in step with the diary, which readers fill
		check := schedule.Exclusive(func(g *group.Group, _ schedule.Time) error {
			seen[0] += len(events.Frame[netsync.Joined](g))
			seen[1] += len(events.Frame[netsync.Left](g))
			seen[2] += len(events.Frame[netsync.From[Say]](g))
			seen[3] += len(events.Frame[cluster.Arrived](g))
			seen[4] += len(events.Frame[cluster.Returned](g))
			d := resources.Must[Diary](g)
			assert.Equal(t, [...]int{len(d.Joins), len(d.Leaves), len(d.Said), len(d.Arrivals), len(d.Returns)}, seen)
			return nil
		})
		s.plugins = append(s.plugins, schedule.Plugin{Name: "framed", Systems: []schedule.System{schedule.PostUpdate.System("check", check)}})
	}
	z, y := s.zone("z", cluster.ZoneConfig{}, framed), s.zone("y", cluster.ZoneConfig{}, framed)
	s.gateway().player("ann").say(0)
	z.do(func() { z.spawnHero("hero"); z.move("hero", "z", "") })
	z.until("it is refused", func() bool { return len(z.diary().Returns) == 1 })
	z.do(func() { z.move("hero", "y", "ann") })
	y.until("it has arrived", func() bool { return len(y.diary().Arrivals) == 1 })
	z.until("its player has left", func() bool { return len(z.diary().Leaves) == 1 })
}

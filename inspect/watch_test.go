package inspect_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// schedule runs the game on the scheduler, paused before its first tick.
func (g *game) schedule(t *testing.T, config schedule.Config, systems ...schedule.System) api {
	mux := http.NewServeMux()
	app, err := schedule.New(g.Group, config, schedule.Plugin{Name: "rules", Systems: systems},
		inspect.Plugin(mux, "/", inspect.Timeout(time.Minute), inspect.AllowEdits()))
	require.NoError(t, err)
	app.Pause()
	loop(t, func() { g.with(func() { assert.NoError(t, app.Update(app.FixedStep())) }) })
	return api{t, mux}
}

// wound is a system that declares every health, and lowers each in the given ticks, or in all.
func wound(name string, by uint16, ticks ...uint64) schedule.System {
	return schedule.Update.System(name, func(s *schedule.Setup) schedule.Func {
		living := join.New1[health](s.Group)
		return func(now schedule.Time) error {
			for _, row := range living.All() {
				if h := row.Get(); len(ticks) == 0 || slices.Contains(ticks, now.Tick) {
					h.Current -= min(by, h.Current)
				}
			}
			return nil
		}
	})
}

func queueing(name string, queue func(*group.Commands)) schedule.System {
	return schedule.Update.System(name, func(s *schedule.Setup) schedule.Func {
		commands := s.Commands()
		return func(schedule.Time) error { queue(commands); return nil }
	})
}

func exclusive(name string, do func() error) schedule.System {
	return schedule.Update.System(name, schedule.Exclusive(func(*group.Group, schedule.Time) error { return do() }))
}

type shownChange struct {
	Tick                                               uint64
	Phase, System, Watcher, Cause, Change, Name, Other string
	Commands                                           bool
	Before, After                                      shownValue
	Fields                                             []struct {
		Path          string
		Before, After json.RawMessage
	}
}

func (c shownChange) String() string {
	words := []string{fmt.Sprint(c.Tick), c.System}
	if c.Commands {
		words = append(words, "commands")
	}
	watcher, _, _ := strings.Cut(c.Watcher, ":")
	words = append(words, watcher, c.Cause, "|", c.Change, c.Name, c.Other)
	for _, f := range c.Fields {
		words = append(words, fmt.Sprintf("%s %s→%s", f.Path, f.Before, f.After))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

type shownHistory struct {
	Total, Dropped int
	Changes        []shownChange
	Plots          json.RawMessage
}

// story returns the history of an entity, oldest first.
func story(a api, id string) (lines []string) {
	for _, c := range slices.Backward(ask[shownHistory](a, "GET history?id="+id).Changes) {
		lines = append(lines, c.String())
	}
	return lines
}

func steps(a api, n int) {
	for range n {
		a.must("POST step", "")
	}
}

func TestAChangeNamesItsTickItsSystemAndTheValueBefore(t *testing.T) {
	a := newGame().schedule(t, schedule.Config{}, wound("poison", 1, 1, 2), wound("lava", 3, 2))
	a.must("PUT watch?id=0v1", "")
	steps(a, 4)
	assert.Equal(t, []string{
		"1 poison | set health Current 7→6", "2 poison | set health Current 6→5", "2 lava | set health Current 5→2",
	}, story(a, "0v1"))

	got := ask[shownHistory](a, "GET history?id=0v1&name=health&plots=true&offset=1&limit=1")
	assert.Equal(t, 3, got.Total)
	assert.Equal(t, "update", got.Changes[0].Phase)
	assert.JSONEq(t, `{"Current":6,"Max":10}`, string(got.Changes[0].Before.Value))
	assert.JSONEq(t, `[{"name":"health","path":"Current","points":[[0,7],[1,6],[2,5],[2,2]]}]`, string(got.Plots))
}

func TestChangesAreTracedThroughCommandsAndWatchers(t *testing.T) {
	g := newGame()
	red := tags.Named(g, "red")
	group.OnSet(g.Group, func(e entity.ID, _ health) {
		group.Mut[position](g.Group, e).X = 0
		group.Set(g.Group, e, target{g.rival})
	})
	group.OnAdd(g.Group, func(e entity.ID, _ target) { red.Remove(e) })
	a := g.schedule(t, schedule.Config{},
		queueing("trap", func(c *group.Commands) { group.QueueSet(c, g.hero, health{1, 10}) }),
		queueing("thief", func(c *group.Commands) { group.QueueRemove[name](c, g.hero) }))
	a.must("PUT watch?id=0v1", "")
	steps(a, 1)
	assert.Equal(t, []string{
		"0 trap commands | set health Current 7→1",
		"0 trap commands OnSet health | set position X 1→0",
		"0 trap commands OnSet health | added target",
		"0 trap commands OnAdd target | untagged red",
		"0 thief commands | removed name",
	}, story(a, "0v1"))
	changes := ask[shownHistory](a, "GET history?id=0v1").Changes
	assert.JSONEq(t, `{"Text":"hero"}`, string(changes[0].Before.Value))
	assert.Regexp(t, `^OnAdd target: inspect_test.TestChangesAreTraced\S+ \(watch_test.go:\d+\)$`, changes[1].Watcher)
}

type (
	aim    struct{ At entity.ID }
	allies []entity.ID
)

func TestLinksAreTracedAtBothEndsAndThroughTheirRules(t *testing.T) {
	g := newGame()
	g.Register(relation.Define[aim]("aim", relation.Cascade))
	a := g.schedule(t, schedule.Config{},
		exclusive("lock on", func() error { relation.One[aim](g.Group).Link(g.rival, aim{g.sword}); return nil }),
		exclusive("rust", func() error { g.Despawn(g.sword); return nil }))
	for _, id := range []string{"0v1", "1v1", "2v1"} {
		a.must("PUT watch?id="+id, "")
	}
	steps(a, 1)
	assert.Equal(t, []string{"0 rust | unlinked orrery.child_of 1v1"}, story(a, "0v1"))
	assert.Equal(t, []string{"0 lock on | linked aim 2v1", "0 rust | despawned"}, story(a, "1v1"))
	assert.Equal(t, []string{"0 lock on | added aim", "0 rust the rule of a relation | despawned"}, story(a, "2v1"))
}

func TestWritesBehindSlicesAndInLargeValuesAreFound(t *testing.T) {
	g := newGame()
	group.Set(g.Group, g.hero, terrain{})
	items := valueOf[inventory](g).Items
	a := g.run(t, func() {
		items[1].Count = 9 // through no accessor at all
		group.Mut[terrain](g.Group, g.hero).Cells[400][500] = 1
	})
	a.must("POST pause", "")
	g.with(func() { items[1].Count, group.Mut[terrain](g.Group, g.hero).Cells[400][500] = 2, 0 })
	a.must("PUT watch?id=0v1", "")
	steps(a, 2)
	got := strings.Join(story(a, "0v1"), "\n")
	assert.Contains(t, got, "set inventory Items.1.Count 2→9")
	assert.Contains(t, got, "terrain Cells.400.500 0→1")
	assert.Len(t, story(a, "0v1"), 2)
}

func TestUndoingEditingAndLoadingAreNamedAsCauses(t *testing.T) {
	g := newGame()
	fails := schedule.PostUpdate.System("fails", schedule.Exclusive(func(*group.Group, schedule.Time) error {
		g.Despawn(g.hero)
		return errors.New("no")
	}))
	a := g.schedule(t, schedule.Config{Transactional: true, OnError: func(*schedule.Error) error { return nil }}, wound("lava", 3), fails)
	a.must("PUT watch?id=2v1", "")
	a.must("PUT watch?id=0v1", "")
	steps(a, 1)
	a.must("PUT component?id=2v1&name=health&field=Max", "6")
	g.with(func() { assert.NoError(t, snapshot.Load(bytes.NewReader(bytesOf(t, g.Group)), g.Group)) })
	a.must("PUT component?id=2v1&name=health&field=Max", "7")

	assert.Equal(t, []string{
		"0 lava | set health Current 5→2", "0 undoing | set health Current 2→5", "0 editing | set health Max 5→6", "0 loading | despawned",
	}, story(a, "2v1"))
	assert.Equal(t, []string{"0 fails | despawned", "0 undoing | spawned"}, story(a, "0v1")[1:3])
	assert.Contains(t, a.must("GET watches", ""), `"ended":"the game loaded another state"`)
}

func TestAWatchNeverFollowsAStrangerWithItsHandle(t *testing.T) {
	g := newGame()
	checkpoints := snapshot.NewCheckpoints(g.Group, 1)
	require.NoError(t, checkpoints.Take())
	born := g.Spawn(health{1, 1})
	a := g.stand(t)
	a.must("PUT watch?id="+born.String(), "")
	g.with(func() {
		assert.NoError(t, checkpoints.Restore(0))
		assert.Equal(t, born, g.Spawn(health{2, 2}))
	})
	assert.Equal(t, []string{"0 restoring | despawned"}, story(a, born.String()))
}

func TestTheGamePausesAtAChangeOrACondition(t *testing.T) {
	for term, tick := range map[string]uint64{
		"*": 1, "health": 2, "health.Max": 9, "health.Current<4": 5, "health.current = 1": 7, "#red": 11, "@dead": 13, "name": 13,
	} {
		t.Run(term, func(t *testing.T) {
			g := newGame()
			a := g.schedule(t, schedule.Config{}, wound("poison", 1, 2, 3, 4, 5, 6, 7), exclusive("fate", func() error {
				switch g.Tick() {
				case 1:
					group.Mut[position](g.Group, g.hero).X++
				case 9:
					group.Mut[health](g.Group, g.hero).Max++
				case 11:
					tags.Named(g, "red").Remove(g.hero)
				case 13:
					g.Despawn(g.hero)
				}
				return nil
			}))
			a.must("PUT watch?id=0v1&pause="+url.QueryEscape(term), "")
			a.must("POST resume", "")
			type stopped struct {
				status
				PausedBy *struct {
					Term   string
					Change shownChange
				}
			}
			var got stopped
			require.Eventually(t, func() bool { got = ask[stopped](a, "GET overview"); return got.Paused }, time.Minute, time.Millisecond)
			assert.Equal(t, tick+1, got.Tick)
			assert.Equal(t, term, got.PausedBy.Term)
			assert.Equal(t, tick, got.PausedBy.Change.Tick)
			if term == "health.Current<4" {
				steps(a, 1)
				assert.Nil(t, ask[stopped](a, "GET overview").PausedBy, "a condition that stays true pauses once")
			}
		})
	}
}

func TestAWatchRefusesWhatItCannotFollow(t *testing.T) {
	g := newGame()
	a := g.stand(t)
	assert.Contains(t, a.refused(http.StatusNotFound, "GET history?id=0v1", ""), "PUT api/watch?id=0v1")
	assert.Contains(t, a.refused(http.StatusNotFound, "PUT watch?id=0v1&pause=health.Now<2", ""), "it has Current, Max")
	assert.Contains(t, a.refused(http.StatusBadRequest, "PUT watch?id=0v1&pause=health<2", ""), "name one field")
	assert.Contains(t, a.refused(http.StatusNotFound, "PUT watch?id=0v1&pause=%23green", ""), "no tag")
	assert.Contains(t, a.must("GET watches", ""), `"watches":[]`)
	for i := range 33 {
		var e entity.ID
		g.with(func() { e = g.Spawn() })
		assert.Equal(t, i == 32, a.call("PUT watch?id="+e.String(), "").Code == http.StatusConflict)
	}
}

func TestARareChangeOutlastsFrequentOnes(t *testing.T) {
	g := newGame()
	a := g.stand(t)
	a.must("PUT watch?id=0v1", "")
	g.with(func() {
		group.Mut[health](g.Group, g.hero).Current--
		for range 2500 {
			group.Mut[position](g.Group, g.hero).X++
			g.Step()
		}
	})
	assert.Equal(t, 500, ask[shownHistory](a, "GET history?id=0v1").Dropped)
	assert.Equal(t, 1, ask[shownHistory](a, "GET history?id=0v1&name=health").Total)
}

func TestTheGameHasNoWitnessWhileNothingIsWatched(t *testing.T) {
	g := newGame()
	second := inspect.New(g.Group)
	loop(t, func() { g.with(func() { second.Poll() }) })
	a, b := g.stand(t), api{t, second}
	traced := func() (traced bool) {
		a.must("GET overview", "") // so that a whole Poll has passed
		b.must("GET overview", "")
		g.with(func() { traced = store.Open(g.Group).Witness != nil || store.Open(g.Group).Observed })
		return traced
	}
	assert.False(t, traced())
	a.must("PUT watch?id=0v1", "")
	b.must("PUT watch?id=2v1", "")
	a.must("DELETE watch?id=0v1", "")
	assert.True(t, traced())
	g.with(func() { g.Despawn(g.rival) })
	assert.False(t, traced())
	assert.Equal(t, []string{"0 | despawned"}, story(b, "2v1"))
}

func TestAValueThatContainsItselfChangesOnlyWhenItDoes(t *testing.T) {
	type ring struct {
		N              int
		Next, Previous *ring
	}
	g := newGame()
	first := &ring{}
	first.Next = &ring{Next: first, Previous: first}
	first.Previous = first.Next
	group.Set(g.Group, g.hero, ring{Next: first})
	a := g.stand(t)
	a.must("PUT watch?id=0v1", "")
	g.with(g.Step)
	assert.Empty(t, story(a, "0v1"))
	g.with(func() { first.Next.N = 5 })
	assert.Regexp(t, `^\[1 \| set \S+ring Next.Next.N 0→5\]$`, fmt.Sprint(story(a, "0v1")))
}

func TestADeltaAndALifecyclesDoneAreNamed(t *testing.T) {
	server := newGame()
	source := delta.NewSource(server.Group)
	client := &game{Group: newGroup()}
	replica := delta.NewReplica(client.Group)
	send := func() {
		data, _, err := source.Since(replica.Cursor())
		require.NoError(t, err)
		client.with(func() { assert.NoError(t, replica.Apply(data)) })
	}
	send()
	client.inspector = inspect.New(client.Group)
	a := client.stand(t)
	a.must("PUT watch?id=0v1", "")
	group.Mut[health](server.Group, server.hero).Current = 1
	send()
	assert.Equal(t, []string{"0 applying | set health Current 7→1"}, story(a, "0v1"))

	g := newGame()
	mourn := schedule.Update.System("mourn", func(s *schedule.Setup) schedule.Func {
		healths := group.KeyOf[health](s.Group)
		return schedule.Each(s, join.New1[target], schedule.Lifecycle[join.Row1[target]]{
			Done: func(entity.ID, join.Row1[target]) error { healths.Mut(g.hero).Current--; return nil },
		})
	})
	a = g.schedule(t, schedule.Config{}, mourn, queueing("reap", func(c *group.Commands) { c.Despawn(g.rival) }))
	a.must("PUT watch?id=0v1", "")
	steps(a, 1)
	assert.Equal(t, []string{"0 reap commands Done of mourn | set health Current 7→6"}, story(a, "0v1"))
}

// brittle panics when it is copied, once it is cracked.
type brittle struct{ cracks []int }

func (b brittle) MarshalBinary() ([]byte, error) { return make([]byte, 1/(1-len(b.cracks))), nil }
func (*brittle) UnmarshalBinary([]byte) error    { return nil }

func TestAMarshalerThatPanicsEndsTheWatchAndNotTheSystem(t *testing.T) {
	g := newGame()
	group.Set(g.Group, g.rival, brittle{})
	a := g.schedule(t, schedule.Config{}, exclusive("crack", func() error { group.Set(g.Group, g.rival, brittle{[]int{1}}); return nil }))
	a.must("PUT watch?id=2v1", "")
	steps(a, 1)
	assert.Contains(t, a.must("GET watches", ""), "reading it panicked")
}

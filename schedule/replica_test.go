package schedule_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

// pair is a game on a server and on its replica.
type pair struct {
	t              *testing.T
	server, client *staged
	source         *delta.Source
	replica        *delta.Replica
}

func newPair(t *testing.T, states schedule.Plugin, clientOnly ...schedule.Plugin) *pair {
	p := &pair{t: t, server: newStaged(t, states), client: newStaged(t, states, clientOnly...)}
	p.source, p.replica = delta.NewSource(p.server.Group()), delta.NewReplica(p.client.Group())
	return p
}

// tick plays the server, and returns the delta that the client would need.
func (p *pair) tick() []byte {
	play(p.t, p.server.App, 1)
	data, _, err := p.source.Since(p.replica.Cursor())
	if errors.Is(err, delta.ErrCursor) {
		data, _, err = p.source.Since(delta.Cursor{})
	}
	require.NoError(p.t, err)
	return data
}

// deliver applies deltas, and plays a tick of the client.
func (p *pair) deliver(deltas ...[]byte) {
	for _, data := range deltas {
		require.NoError(p.t, p.replica.Apply(data))
	}
	play(p.t, p.client.App, 1)
}

func TestAReplicaChangesStateOnceHoweverTheDeltasFall(t *testing.T) {
	for name, travel := range map[string]func(p *pair, asked []byte){
		"each in turn": func(p *pair, asked []byte) { p.deliver(asked); p.deliver(p.tick()) },
		"one is lost":  func(p *pair, _ []byte) { p.deliver(); p.deliver(p.tick()) },
		"two at once":  func(p *pair, asked []byte) { p.deliver(asked, p.tick()) },
		"late": func(p *pair, asked []byte) {
			p.deliver()
			p.deliver()
			p.deliver(asked)
			p.deliver()
			p.deliver(p.tick())
		},
		"in a tick that is undone": func(p *pair, _ []byte) {
			p.client.failNext = true
			p.deliver(p.tick())
			p.client.take()
			p.deliver()
		},
		"under a checkpoint": func(p *pair, _ []byte) {
			require.NoError(p.t, p.replica.Apply(p.tick()))
			checkpoints := snapshot.NewCheckpoints(p.client.Group(), 1)
			require.NoError(p.t, checkpoints.Take())
			p.deliver()
			require.NoError(p.t, checkpoints.Restore(p.client.Group().Tick()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, schedule.States("mode", Menu))
			p.deliver(p.tick())
			require.Equal(t, []string{"+menu"}, p.client.take())
			p.server.next = func(mode *schedule.State[Mode]) { mode.Set(Playing) }
			travel(p, p.tick())
			p.deliver(p.tick())
			assert.Equal(t, []string{"-menu", "+playing"}, p.client.take())
			assert.NoError(t, delta.Compare(p.server.Group(), p.client.Group()))
		})
	}
}

func TestAReplicaThatJoinsLateEntersThePresentState(t *testing.T) {
	p := newPair(t, schedule.States("mode", Menu))
	p.server.goTo(Playing)
	p.deliver(p.tick())
	p.deliver(p.tick())
	assert.Equal(t, []string{"+playing"}, p.client.take())
}

func TestAReplicaIsInAStateOnlyOnceItHasEnteredIt(t *testing.T) {
	var d diary
	p := newPair(t, schedule.States("mode", Menu), schedule.Plugin{Name: "client", Systems: []schedule.System{
		d.system(schedule.FrameStart, "in menu").If(schedule.InState(Menu)),
		d.system(schedule.OnEnter(Playing), "enter"),
		d.system(schedule.FrameEnd, "in play").If(schedule.InState(Playing)),
	}})
	p.deliver(p.tick())
	p.server.goTo(Playing)
	p.deliver(p.tick())
	assert.Equal(t, []string{"in menu", "in menu", "enter", "in play"}, d.take())
}

func TestAReplicaSeesARestartAndAReturnInAMergedDelta(t *testing.T) {
	p := newPair(t, schedule.Scenes("mode", Menu))
	p.deliver()
	p.deliver(p.tick())
	require.Equal(t, []string{"+menu"}, p.client.take())
	cursor := p.client.Group().Spawn(inMenu)

	p.server.next = (*schedule.State[Mode]).Restart
	p.tick()
	p.deliver(p.tick())
	assert.Equal(t, []string{"-menu", "+menu"}, p.client.take())
	assert.False(t, p.client.Group().Alive(cursor))

	p.server.goTo(Playing)
	p.server.goTo(Menu)
	p.deliver(p.tick())
	assert.Equal(t, []string{"-menu", "+menu"}, p.client.take())
}

func TestAReplicasOwnChangeOfStateLastsUntilTheSourceChanges(t *testing.T) {
	p := newPair(t, schedule.States("mode", Menu))
	p.deliver(p.tick())
	p.client.goTo(Playing)
	whole, _, err := p.source.Since(delta.Cursor{})
	require.NoError(t, err)
	_ = p.replica.Apply(whole) // a repeat, which may be refused
	p.server.next = func(mode *schedule.State[Mode]) { mode.Set(Playing) }
	p.deliver(p.tick())
	p.deliver(p.tick())
	assert.Equal(t, []string{"+menu", "-menu", "+playing"}, p.client.take(), "the server came to the same state")
	p.server.goTo(Menu)
	p.deliver(p.tick())
	assert.Equal(t, []string{"-playing", "+menu"}, p.client.take())
}

func TestAReplicaThatIsClosedEntersTheLastStateThatItWasSent(t *testing.T) {
	p := newPair(t, schedule.Scenes("mode", Menu))
	p.deliver(p.tick())
	p.server.goTo(Playing)
	require.NoError(t, p.replica.Apply(p.tick()))
	p.replica.Close()
	play(t, p.client.App, 2)
	p.client.goTo(Menu)
	assert.Equal(t, []string{"+menu", "-menu", "+playing", "-playing", "+menu"}, p.client.take())
}

func TestAStateCanBeLocalToAClient(t *testing.T) {
	type Window string
	var d diary
	p := newPair(t, schedule.States("mode", Menu), schedule.LocalScenes("window", Window("none")), schedule.Plugin{Name: "client", Systems: []schedule.System{
		schedule.Startup.System("open", func(s *schedule.Setup) schedule.Func {
			window := schedule.StateOf[Window](s)
			return func(schedule.Time) error { window.Set("options"); return nil }
		}),
		d.system(schedule.OnEnter(Window("options")), "+options"),
		d.system(schedule.OnExit(Window("options")), "-options"),
	}})
	require.NoError(t, delta.CheckSchema(delta.Schema(p.server.Group()), delta.Schema(p.client.Group())))
	p.deliver()
	button := p.client.Group().Spawn(schedule.BelongsTo[Window]{State: "options"})
	p.deliver(p.tick())
	transfer(t, p.server.Group(), p.server.Group()) // a new epoch
	p.deliver(p.tick())
	transfer(t, p.server.Group(), p.client.Group())
	p.deliver()
	assert.Equal(t, []string{"+options"}, d.take())
	assert.True(t, p.client.Group().Alive(button))
}

func TestEveryOnAReplicaHoldsOnceForEachMultipleHoweverTheDeltasFall(t *testing.T) {
	for _, period := range []int{1, 2, 3} {
		var d diary
		p := newPair(t, schedule.States("mode", Menu), schedule.Plugin{Name: "client", Systems: []schedule.System{
			d.system(schedule.Update, "fifth").If(schedule.Every(5)),
		}})
		p.deliver()
		for tick := 1; tick <= 24; tick++ {
			if data := p.tick(); tick%period == 0 {
				p.deliver(data)
			}
			p.deliver()
		}
		assert.Len(t, d.take(), 5, "one delta in %d", period)
	}
}

func TestAReplicasRandomNumbersDependOnNeitherDeltasNorUndoneTicks(t *testing.T) {
	draws := func(disturbed bool) (drawn []uint64) {
		p := newPair(t, schedule.States("mode", Menu), schedule.Plugin{Name: "client", Systems: []schedule.System{
			schedule.Update.System("draw", func(s *schedule.Setup) schedule.Func {
				dice := s.Random()
				return func(schedule.Time) error { drawn = append(drawn, dice.Uint64()); return nil }
			}),
		}})
		for i := range 4 {
			if disturbed {
				p.client.failNext = true
				p.deliver(p.tick())
				drawn = drawn[:i]
			}
			p.deliver()
		}
		return drawn
	}
	calm := draws(false)
	assert.Equal(t, calm, draws(true))
	assert.NotEqual(t, calm[0], calm[1])
}

func TestANewEpochEndsAndBeginsTheLifecyclesOfAReplica(t *testing.T) {
	var d diary
	type row = join.Row1[join.Read[Health]]
	p := newPair(t, schedule.States("mode", Menu), schedule.Plugin{Name: "client", Systems: []schedule.System{
		schedule.Update.System("bars", func(s *schedule.Setup) schedule.Func {
			commands := s.Commands()
			return schedule.Each(s, join.New1[join.Read[Health]], schedule.Lifecycle[row]{
				Init: func(_ entity.ID, r row) error { d.note("init %d", r.Get().Get().Points); return nil },
				Done: func(e entity.ID, r row) error {
					d.note("done %d", r.Get().Get().Points)
					group.QueueSet(commands, e, Frozen{})
					return nil
				},
			})
		}),
	}})
	first := p.server.Group().Spawn(Health{1})
	p.deliver(p.tick())

	p.server = newStaged(t, schedule.States("mode", Menu))
	p.source = delta.NewSource(p.server.Group())
	require.Equal(t, first, p.server.Group().Spawn(Health{2}))
	resources.Remove[Score](p.server.Group())
	p.deliver(p.tick())
	assert.Equal(t, []string{"init 1", "done 1", "init 2"}, d.take())
	assert.NoError(t, delta.Compare(p.server.Group(), p.client.Group()), "nothing meant for the old epoch, and no first value")
}

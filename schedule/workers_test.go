//go:build !orrery_checks

package schedule_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
)

func TestIndependentSystemsRunAtOnceUpToTheLimit(t *testing.T) {
	for _, workers := range []int{1, 2, 4} {
		var lock sync.Mutex
		var running, most int
		change := func(by int) (reached bool) {
			lock.Lock()
			defer lock.Unlock()
			running += by
			most = max(most, running)
			return most >= workers
		}
		var systems []schedule.System
		for i := range 6 {
			systems = append(systems, schedule.Update.System(fmt.Sprint(i), doing(func(now schedule.Time) error {
				change(1)
				time.Sleep(time.Millisecond)
				// The first tick shows that they are heavy. In the second they meet.
				for deadline := time.Now().Add(time.Second); now.Tick > 0 && !change(0) && time.Now().Before(deadline); {
					time.Sleep(time.Millisecond)
				}
				change(-1)
				return nil
			})))
		}
		play(t, compose(t, schedule.Config{Workers: workers}, plugin(systems...)), 2)
		assert.Equal(t, workers, most)
	}
}

// busy is slow without a sleep, for which a new goroutine allocates a timer.
func busy(setUp func(*schedule.Setup) schedule.Func) func(*schedule.Setup) schedule.Func {
	return func(s *schedule.Setup) schedule.Func {
		run := setUp(s)
		return func(t schedule.Time) error {
			for began := time.Now(); time.Since(began) < 300*time.Microsecond; {
				runtime.Gosched()
			}
			return run(t)
		}
	}
}

func TestATickAllocatesNothing(t *testing.T) {
	steady := func(s *schedule.Setup) schedule.Func {
		pings, commands, dice := schedule.NewWriter[Ping](s), s.Commands(), s.Random()
		return schedule.Each(s, join.New1[join.Read[Health]], schedule.Lifecycle[join.Row1[join.Read[Health]]]{
			Frame: func(e entity.ID, _ join.Row1[join.Read[Health]], _ schedule.Time) error {
				pings.Send(Ping{dice.IntN(9)})
				group.QueueSet(commands, e, Health{1})
				return nil
			},
		})
	}
	for _, workers := range []int{1, 2} {
		app := compose(t, schedule.Config{Workers: workers, ProfileLabels: true}, schedule.States("mode", Playing), plugin(
			schedule.Update.System("move", busy(move)).If(schedule.InState(Playing)), schedule.Update.System("steady", busy(steady)),
			schedule.PostUpdate.System("tally", tally), schedule.FrameEnd.System("draw", idle)))
		app.Group().SpawnN(10, Position{}, Velocity{1}, Health{1})
		play(t, app, 10)
		var err error
		assert.Zero(t, testing.AllocsPerRun(50, func() { err = app.Update(step) }), "%d workers", workers)
		require.NoError(t, err)
	}
}

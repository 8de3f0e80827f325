package inspect_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
)

func drift(s *schedule.Setup) schedule.Func {
	bodies := join.New1[position](s.Group)
	return func(schedule.Time) error {
		for _, row := range bodies.All() {
			row.Get().X++
		}
		time.Sleep(time.Microsecond) // so that even a coarse clock sees it
		return nil
	}
}

func heal(s *schedule.Setup) schedule.Func {
	join.New2[health, join.Read[position]](s.Group)
	return func(schedule.Time) error { return nil }
}

// runApp runs the game on the scheduler, two ticks to a frame.
func runApp(t *testing.T) api {
	mux := http.NewServeMux()
	rules := schedule.Plugin{Name: "rules", Systems: []schedule.System{
		schedule.Update.System("drift", drift), schedule.Update.System("heal", heal),
	}}
	app, err := schedule.New(newGame().Group, schedule.Config{}, rules, inspect.Plugin(mux, "/", inspect.Timeout(time.Minute)))
	require.NoError(t, err)
	loop(t, func() { assert.NoError(t, app.Update(2*app.FixedStep())) })
	return api{t, mux}
}

func TestPauseStepAndResumeDriveTheSchedulersClock(t *testing.T) { checkControls(t, runApp(t)) }

func TestThePlanIsShownWithItsTimes(t *testing.T) {
	type system struct {
		Name, Plugin         string
		Reads, Writes, After []string
		Runs                 uint64
		Max                  time.Duration
	}
	got := ask[struct {
		Tick   uint64
		Phases []struct {
			Name, Rate string
			Systems    []system
		}
	}](runApp(t), "GET systems")

	update := got.Phases[0]
	assert.Equal(t, "update tick", update.Name+" "+update.Rate)
	assert.Positive(t, update.Systems[0].Max)
	assert.Equal(t, system{
		Name: "heal", Plugin: "rules", Runs: got.Tick, Max: update.Systems[1].Max,
		Reads: []string{"inspect_test.position"}, Writes: []string{"inspect_test.health"}, After: []string{"drift"},
	}, update.Systems[1])
}

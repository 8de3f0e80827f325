package schedule_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

func TestALoadedGameContinuesAsTheSavedOne(t *testing.T) {
	app := compose(t, schedule.Config{Seed: 1}, bustle(nil))
	fresh, used := compose(t, schedule.Config{Seed: 2}, bustle(nil)), compose(t, schedule.Config{Seed: 3}, bustle(nil))
	play(t, app, 12)
	play(t, used, 30)
	transfer(t, app.Group(), fresh.Group())
	transfer(t, app.Group(), used.Group())
	for _, a := range []*schedule.App{app, fresh, used} {
		play(t, a, 20)
		assert.Equal(t, hash(t, app), hash(t, a))
	}
}

func TestARestoredCheckpointContinuesAsBefore(t *testing.T) {
	app := compose(t, schedule.Config{}, bustle(nil))
	play(t, app, 12)
	events.Send(app.Group(), Ping{99})
	checkpoints := snapshot.NewCheckpoints(app.Group(), 1)
	require.NoError(t, checkpoints.Take())
	play(t, app, 9)
	want := hash(t, app)
	require.NoError(t, checkpoints.Restore(12))
	play(t, app, 9)
	assert.Equal(t, want, hash(t, app))
}

func TestASaveWithoutAPluginsResourceGetsItsFirstValue(t *testing.T) {
	var d diary
	app := newApp(t, d.system(schedule.Startup, "start"), schedule.Update.System("tally", tally))
	transfer(t, group.New(), app.Group())
	events.Send(app.Group(), Ping{4})
	play(t, app, 1)
	assert.Equal(t, 4, score(app))
	assert.Empty(t, d.take())
}

func TestAFailedTickLeavesNoTrace(t *testing.T) {
	attempts := 0
	flaky := schedule.PostUpdate.System("flaky", schedule.Exclusive(func(g *group.Group, _ schedule.Time) error {
		switch attempts++; attempts % 5 {
		case 1:
			g.SpawnLocal(Health{1})
			return errBoom
		case 3:
			panic(errBoom)
		}
		return nil
	}))
	failures := 0
	app := compose(t, schedule.Config{Transactional: true, OnError: func(failure *schedule.Error) error {
		failures++
		assert.True(t, failure.RolledBack)
		assert.ErrorIs(t, failure, errBoom)
		return nil
	}}, bustle(nil), plugin(flaky))
	sound := compose(t, schedule.Config{}, bustle(nil))
	app.Group().Log().Start()
	sound.Group().Log().Start()
	play(t, app, 50)
	play(t, sound, 30)

	assert.Equal(t, 20, failures)
	assert.Equal(t, hash(t, sound), hash(t, app))
	assert.Equal(t, sound.Group().Len(), app.Group().Len())
	story := func(a *schedule.App) []member.Entry {
		entries, _ := a.Group().Log().Since(0)
		for i := range entries {
			entries[i].Sequence = 0
		}
		return entries
	}
	require.Equal(t, story(sound), story(app))
	entries := story(app)
	assert.Equal(t, "startup", entries[0].Phase)
	assert.Equal(t, "update", entries[len(entries)-1].Phase)
	assert.EqualValues(t, 29, entries[len(entries)-1].Tick)
}

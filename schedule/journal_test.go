package schedule_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/journal"
	ondisk "github.com/orrery/orrery/journal/disk"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

type keptCrate struct{}

// keptGame spawns a crate at its start and in each tick, and then calls the hook.
func keptGame(folder string, config schedule.Config, hook func(g *group.Group, phase string) error) (*schedule.App, error) {
	spawn := func(phase schedule.Phase) schedule.System {
		return phase.System(phase.String(), schedule.Exclusive(func(g *group.Group, _ schedule.Time) error {
			g.Spawn(keptCrate{})
			if hook == nil {
				return nil
			}
			return hook(g, phase.String())
		}))
	}
	return schedule.New(group.New(), config, schedule.Journal(ondisk.Folder(folder), journal.Config{}), schedule.Plugin{
		Name: "crates", Types: []member.Definition{member.Define[keptCrate]("crate")},
		Systems: []schedule.System{spawn(schedule.Startup), spawn(schedule.Update)},
	})
}

func requireKept(t *testing.T, folder string, tick uint64, crates int) {
	app, err := keptGame(folder, schedule.Config{}, nil)
	require.NoError(t, err)
	assert.Equal(t, tick, app.Group().Tick())
	assert.Equal(t, crates, app.Group().Len())
	require.NoError(t, app.Close())
}

func TestAJournalFollowsFramesAndTicksAndHoldsItsFolder(t *testing.T) {
	folder := t.TempDir()
	app, err := keptGame(folder, schedule.Config{}, nil)
	require.NoError(t, err)
	require.NoError(t, app.Update(3*app.FixedStep()))
	require.NoError(t, app.RunTick())
	assert.Eventually(t, func() bool { tick, _ := app.Journal().Durable(); return tick == 4 }, time.Minute, time.Millisecond)
	_, err = keptGame(folder, schedule.Config{}, nil)
	assert.ErrorIs(t, err, journal.ErrLocked)

	app.Group().Spawn()
	require.NoError(t, app.Close())
	require.NoError(t, app.Close())
	requireKept(t, folder, 4, 6)
}

func TestAJournalKeepsNeitherAFailedStartNorAnUndoneTick(t *testing.T) {
	folder, failing, errFailed := t.TempDir(), "startup", errors.New("failed")
	fail := func(_ *group.Group, phase string) error {
		if phase == failing {
			return errFailed
		}
		return nil
	}
	app, err := keptGame(folder, schedule.Config{}, fail)
	require.NoError(t, err)
	require.ErrorIs(t, app.Run(t.Context()), errFailed)
	requireKept(t, folder, 0, 0)

	failing = "update"
	app, err = keptGame(folder, schedule.Config{Transactional: true}, fail)
	require.NoError(t, err)
	require.ErrorIs(t, app.Run(t.Context()), errFailed)
	requireKept(t, folder, 0, 1)
}

func TestAfterAResetTheJournalKeepsTheNewGame(t *testing.T) {
	folder := t.TempDir()
	for range 2 {
		app, err := keptGame(folder, schedule.Config{}, nil)
		require.NoError(t, err)
		require.NoError(t, app.Update(5*app.FixedStep()))
		require.NoError(t, app.Reset())
		require.NoError(t, app.RunTick())
		require.NoError(t, app.Close())
		requireKept(t, folder, 1, 2)
	}
}

func TestAJournalsErrorGoesToTheHandler(t *testing.T) {
	type undeclared struct{}
	app, err := keptGame(t.TempDir(), schedule.Config{}, func(g *group.Group, _ string) error { g.Spawn(undeclared{}); return nil })
	require.NoError(t, err)
	failure, ok := errors.AsType[*schedule.Error](app.RunTick())
	require.True(t, ok)
	assert.Equal(t, "journal", failure.System)
	assert.ErrorIs(t, failure, snapshot.ErrUndeclared)
	assert.ErrorIs(t, app.Close(), snapshot.ErrUndeclared)
}

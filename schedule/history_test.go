package schedule_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

func TestReplayRebuildsTheStateAtAnyTick(t *testing.T) {
	game := func() *schedule.App { return compose(t, schedule.Config{Seed: 5}, bustle(nil)) }
	var file bytes.Buffer
	recorded := game()
	stop, err := recorded.Record(&file)
	require.NoError(t, err)
	for range 5 {
		require.NoError(t, recorded.Update(3*step))
	}
	require.NoError(t, stop())

	original, replayed := game(), game()
	require.NoError(t, original.Update(0))
	for tick := range uint64(16) {
		require.NoError(t, replayed.Replay(bytes.NewReader(file.Bytes()), tick))
		require.NoError(t, delta.Compare(original.Group(), replayed.Group()), "tick %d", tick)
		require.Equal(t, original.Group().Len(), replayed.Group().Len(), "no Done spawns again")
		require.Equal(t, tick, replayed.Group().Tick())
		play(t, original, 1)
	}
	play(t, replayed, 1)
	assert.Equal(t, score(original), score(replayed), "the game goes on with the same random numbers")

	require.ErrorIs(t, replayed.Replay(bytes.NewReader(file.Bytes()), 16), schedule.ErrNotRecorded)
	require.ErrorIs(t, replayed.Replay(bytes.NewReader(file.Bytes()[:file.Len()-1]), 16), snapshot.ErrTorn)
	file.Reset()
	_, err = recorded.Record(&file)
	require.NoError(t, err)
	require.ErrorIs(t, replayed.Replay(&file, 14), schedule.ErrNotRecorded)
}

func TestChangesNameTheTickAndThePhase(t *testing.T) {
	var e entity.ID
	failed := false
	game := func() *schedule.App {
		return compose(t, schedule.Config{Transactional: true, OnError: func(*schedule.Error) error { return nil }}, plugin(
			schedule.Update.System("move", move).If(schedule.Every(2)),
			schedule.PostUpdate.System("fate", schedule.Exclusive(func(g *group.Group, now schedule.Time) error {
				if now.Tick == 2 && !failed {
					failed = true
					return errBoom
				}
				if now.Tick == 3 {
					g.Despawn(e)
				}
				return nil
			}))))
	}
	var file bytes.Buffer
	app := game()
	_, err := app.Record(&file)
	require.NoError(t, err)
	e = app.Group().Spawn(Position{}, Velocity{1})
	play(t, app, 7)
	require.NoError(t, app.Close())

	changes, err := game().Changes(bytes.NewReader(file.Bytes()), e, "position")
	require.NoError(t, err)
	assert.Equal(t, "[{0 } {0 update} {2 update} {2 rollback} {2 update} {3 post-update}]", fmt.Sprint(changes))
	_, err = game().Changes(bytes.NewReader(file.Bytes()), e, "positron")
	require.ErrorIs(t, err, schedule.ErrMissing)
	changes, err = game().Changes(&file, e, "velocity")
	require.NoError(t, err)
	assert.Equal(t, "[{0 } {3 post-update}]", fmt.Sprint(changes))
}

type disk struct{ full bool }

func (d *disk) Write(data []byte) (int, error) {
	if d.full {
		return 0, errBoom
	}
	return len(data), nil
}

func TestAFailingRecorderIsReportedOnceAndUndoesNoTick(t *testing.T) {
	app := compose(t, schedule.Config{Transactional: true}, bustle(nil))
	var d disk
	stop, err := app.Record(&d)
	require.NoError(t, err)
	d.full = true
	var failure *schedule.Error
	require.ErrorAs(t, app.Update(step), &failure)
	assert.Equal(t, "recorder", failure.System)
	play(t, app, 1)
	assert.EqualValues(t, 2, app.Group().Tick())
	assert.ErrorIs(t, stop(), errBoom)
}

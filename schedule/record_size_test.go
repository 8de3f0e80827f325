package schedule_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

func TestInFormat2AnIdleTickTakesTwoRecordsAndAFrameWithoutATickNone(t *testing.T) {
	idle := func(*schedule.Setup) schedule.Func { return func(schedule.Time) error { return nil } }
	var sizes [3]int
	for format := 1; format <= 2; format++ {
		app := compose(t, schedule.Config{}, plugin(
			schedule.FrameStart.System("a", idle), schedule.PreUpdate.System("b", idle), schedule.Update.System("c", idle),
			schedule.PostUpdate.System("d", idle), schedule.FrameEnd.System("e", idle),
		))
		var file bytes.Buffer
		_, err := app.Record(&file, snapshot.RecordFormat(format))
		require.NoError(t, err)
		require.NoError(t, app.Update(step))
		start := file.Len()
		for range 10 {
			require.NoError(t, app.Update(step))
		}
		sizes[format], start = (file.Len()-start)/10, file.Len()
		require.NoError(t, app.Update(0))
		assert.Equal(t, format == 2, file.Len() == start)
	}
	t.Logf("an idle tick takes %d bytes in format 1, and %d in format 2", sizes[1], sizes[2])
	assert.Less(t, sizes[2], 130)
}

func TestARecordingWithoutItsEmptyRecordsReplaysTheSame(t *testing.T) {
	game := func() *schedule.App { return compose(t, schedule.Config{Seed: 5}, bustle(nil)) }
	var files [3]bytes.Buffer
	for format := 1; format <= 2; format++ {
		app := game()
		stop, err := app.Record(&files[format], snapshot.RecordFormat(format))
		require.NoError(t, err)
		for frame := range 6 {
			require.NoError(t, app.Update(3*step))
			for range 100 * (frame % 2) { // more captures than baselines last
				require.NoError(t, app.Update(0))
			}
			app.Group().Despawn(app.Group().Spawn()) // which changes only the allocator
		}
		require.NoError(t, stop())
	}
	plain, packed := game(), game()
	for tick := range uint64(19) {
		require.NoError(t, plain.Replay(bytes.NewReader(files[1].Bytes()), tick))
		require.NoError(t, packed.Replay(bytes.NewReader(files[2].Bytes()), tick))
		require.NoError(t, delta.Compare(plain.Group(), packed.Group()), "tick %d", tick)
		require.Equal(t, plain.Group().SpawnN(5), packed.Group().SpawnN(5), "tick %d", tick)
	}
}

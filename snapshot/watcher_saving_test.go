package snapshot_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func TestWhatAWatcherSavesOrRecordsCanBeRead(t *testing.T) {
	g := playedSample()
	start, ring := bytesOf(t, g), snapshot.NewCheckpoints(g, 1)
	var tape bytes.Buffer
	recorder, err := snapshot.NewRecorder(&tape, g)
	require.NoError(t, err)
	defer recorder.Close()
	causes := map[group.Cause]bool{}
	save := func(entity.ID, Place) {
		causes[g.Cause()] = true
		assert.NoError(t, loadBytes(bytesOf(t, g), emptySample()), g.Cause())
		assert.NoError(t, recorder.Record(""), g.Cause())
		assert.NoError(t, snapshot.Replay(bytes.NewReader(tape.Bytes()), emptySample()), g.Cause())
	}
	group.OnAdd(g, save)
	group.OnSet(g, save)
	group.OnRemove(g, save)

	require.NoError(t, ring.Take())
	e := g.Spawn(Place{}, Title("new"))
	tags.Named(g, "new").Add(e)
	group.Set(g, e, Place{1, 1})
	g.DespawnAll(rowOrder[Place](g)[:3])
	require.NoError(t, ring.Restore(g.Tick()))
	g.DespawnAll(rowOrder[Place](g)[:2])
	require.NoError(t, loadBytes(start, g))
	assert.Len(t, causes, 3)

	require.NoError(t, recorder.Record(""))
	replayed := emptySample()
	require.NoError(t, snapshot.Replay(&tape, replayed))
	want, err := snapshot.Hash(g)
	require.NoError(t, err)
	got, err := snapshot.Hash(replayed)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

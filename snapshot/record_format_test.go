package snapshot_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
)

// recordWalk records walkers, a growing log and a load, and returns the file with
// the bytes of its records, and the game's hash at each length of the file.
func recordWalk(t *testing.T, format int) (file []byte, size int, hashes map[int]uint64) {
	g, r := tapedGame(), rand.New(rand.NewPCG(1, 1))
	walkers := g.SpawnN(100, tapedSpot{64, 64}, tapedSeed{1})
	log := g.Spawn(tapedLoot{[]string{"the story so far"}})
	resources.Insert(g, tapedRound{1})
	type undeclared struct{}
	var save, tape bytes.Buffer
	require.NoError(t, snapshot.Save(&save, g))
	recorder, err := snapshot.NewRecorder(&tape, g, snapshot.RecordFormat(format))
	require.NoError(t, err)
	defer recorder.Close()
	start, hashes := tape.Len(), map[int]uint64{}
	for tick := range 40 {
		for i, e := range walkers[:min(len(walkers), 10*tick)] {
			if spot := group.Mut[tapedSpot](g, e); spot != nil {
				spot.X += float32(i%7) / 8
			}
		}
		replaced := walkers[r.IntN(len(walkers))]
		g.Despawn(replaced)
		g.Spawn(tapedSpot{64, 64}, tapedSeed{1})
		loot := group.Mut[tapedLoot](g, log)
		loot.Items = append(loot.Items, fmt.Sprint("and then came tick ", tick))
		resources.Mut[tapedRound](g).N += tick % 2
		if tick == 30 {
			require.NoError(t, snapshot.Load(&save, g))
		}
		if tick%9 == 0 { // a record that fails is left out
			stray := g.Spawn(undeclared{})
			require.Error(t, recorder.Record(""))
			g.Despawn(stray)
		}
		g.Step()
		require.NoError(t, recorder.Record(""))
		hashes[tape.Len()] = hashOf(t, g)
	}
	return tape.Bytes(), tape.Len() - start, hashes
}

func TestRecordsOfFormat2AreSmallerAndReplayTheSame(t *testing.T) {
	_, plain, _ := recordWalk(t, 1)
	file, packed, hashes := recordWalk(t, 2)
	assert.Less(t, packed, plain/3)
	for end, want := range hashes {
		g := tapedGame()
		require.NoError(t, snapshot.Replay(bytes.NewReader(file[:end]), g))
		require.Equal(t, want, hashOf(t, g))
	}
}

var writeMissing = flag.Bool("write-recording", false, "write the golden recording of format 2 if there is none")

// The writer is free to choose among codes, so only reading is pinned.
func TestTheGoldenRecordingOfFormat2IsReplayed(t *testing.T) {
	const path = "testdata/recording-v2.cbor"
	file, _, _ := recordWalk(t, 2)
	if _, err := os.Stat(path); *writeMissing && err != nil {
		require.NoError(t, os.WriteFile(path, file, 0o644))
	}
	golden, err := os.ReadFile(path)
	require.NoError(t, err)
	plain, _, _ := recordWalk(t, 1)
	expected, replayed := tapedGame(), tapedGame()
	reference, err := snapshot.NewPlayer(bytes.NewReader(plain), expected)
	require.NoError(t, err)
	player, err := snapshot.NewPlayer(bytes.NewReader(golden), replayed)
	require.NoError(t, err)
	for range 40 {
		_, err = reference.Next()
		require.NoError(t, err)
		_, err = player.Next()
		require.NoError(t, err)
		require.Equal(t, hashOf(t, expected), hashOf(t, replayed))
	}
	_, err = player.Next()
	assert.Equal(t, io.EOF, err)
}

// A snapshot has no baselines, whatever the replica that it was saved from had.
func TestASnapshotAtACursorOfFormat2IsTheStartOfARecording(t *testing.T) {
	file, _, _ := recordWalk(t, 2)
	g := tapedGame()
	player, err := snapshot.NewPlayer(bytes.NewReader(file), g)
	require.NoError(t, err)
	require.NoError(t, player.PlayTo(20))
	player.Close()
	g.Despawn(g.Spawn())
	var folded bytes.Buffer
	require.NoError(t, snapshot.Save(&folded, g, snapshot.WithCursor(player.Cursor())))

	replayed := tapedGame()
	require.NoError(t, snapshot.Replay(bytes.NewReader(folded.Bytes()), replayed))
	assert.Equal(t, g.SpawnN(3), replayed.SpawnN(3))
	cursor, err := snapshot.LoadAt(&folded, tapedGame())
	require.NoError(t, err)
	assert.Equal(t, player.Cursor().WithFormat(1), cursor)
}

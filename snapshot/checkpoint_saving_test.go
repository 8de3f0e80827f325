package snapshot_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func TestAHeldCheckpointHasTheHashAndTheBytesOfItsTick(t *testing.T) {
	type (
		glow  struct{}
		blink struct{}
	)
	g := playedSample()
	g.Register(member.Define[glow]("glow", member.Transient()), member.Define[blink]("blink", member.Transient()))
	ring := snapshot.NewCheckpoints(g, 4)
	files, hashes := map[uint64][]byte{}, map[uint64]uint64{}
	for round := range uint64(12) {
		playOn(g, round, 10)
		g.Spawn(Pack{Items: []string{"glowing"}}, glow{}) // tables that a save joins, made out of order
		g.Spawn(Pack{Items: []string{"blinking"}}, blink{})
		tags.Named(g, "late").Add(g.SpawnLocal(Place{}))
		g.Step()
		require.NoError(t, ring.Take())
		hash, err := snapshot.Hash(g)
		require.NoError(t, err)
		files[g.Tick()], hashes[g.Tick()] = bytesOf(t, g, snapshot.Compress()), hash
		if round%5 == 4 {
			require.NoError(t, ring.Restore(ring.Ticks()[1]))
			g.Compact()
		}

		now := bytesOf(t, g)
		for _, tick := range ring.Ticks() {
			var file bytes.Buffer
			require.NoError(t, ring.Save(&file, tick, snapshot.Compress()))
			require.Equal(t, files[tick], file.Bytes(), "tick %d", tick)
			hash, err := ring.Hash(tick)
			require.NoError(t, err)
			require.Equal(t, hashes[tick], hash, "tick %d", tick)
		}
		require.Equal(t, now, bytesOf(t, g))
	}
}

func TestACheckpointRefusesWhatSaveDoes(t *testing.T) {
	type stray struct{}
	for want, spoil := range map[error]func(*group.Group, *snapshot.Checkpoints){
		snapshot.ErrNoCheckpoint: func(*group.Group, *snapshot.Checkpoints) {},
		snapshot.ErrUndeclared: func(g *group.Group, ring *snapshot.Checkpoints) {
			g.Spawn(stray{})
			require.NoError(t, ring.Take())
		},
		snapshot.ErrLocalHandle: func(g *group.Group, ring *snapshot.Checkpoints) {
			g.Spawn(Pack{Owner: new(g.SpawnLocal())})
			require.NoError(t, ring.Take())
		},
	} {
		g := emptySample()
		ring := snapshot.NewCheckpoints(g, 1)
		spoil(g, ring)
		_, err := ring.Hash(0)
		require.ErrorIs(t, err, want)
		assert.ErrorIs(t, ring.Save(io.Discard, 0), want)
	}
}

package snapshot_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/snapshot"
)

func TestAReplicaFollowsItsSourceThroughRewinds(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		g, copied := shipGame(true), shipGame(false)
		source, replica, ring := delta.NewSource(g), delta.NewReplica(copied), snapshot.NewCheckpoints(g, 1)
		send := func() {
			data, _, err := source.Since(replica.Cursor())
			require.NoError(t, err)
			require.NoError(t, replica.Apply(data))
			require.NoError(t, delta.Compare(g, copied))
		}
		playMoves(g, movesOf.Draw(t, "past"))
		require.NoError(t, ring.Take())
		playMoves(g, movesOf.Draw(t, "abandoned"))
		send()
		require.NoError(t, ring.Restore(0))
		send()
		failed := movesOf.Draw(t, "failed")
		require.Error(t, snapshot.Transact(g, func() error { playMoves(g, failed); return errRefused }))
		playMoves(g, movesOf.Draw(t, "future"))
		send()
	})
}

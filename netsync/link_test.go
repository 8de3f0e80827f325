package netsync_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/netsync"
)

// carry sends the numbers 0 to 199, one a tick, and returns them as they arrive.
func carry(t *testing.T, link *netsync.Link, send func(netsync.LossyConn, []byte) error) (arrived []byte) {
	synctest.Test(t, func(t *testing.T) {
		near, far := link.Pipe()
		go func() {
			defer near.Close()
			for n := range byte(200) {
				assert.NoError(t, send(near, []byte{n}))
				time.Sleep(tick)
			}
		}()
		for msg, err := far.Receive(1); err == nil; msg, err = far.Receive(1) {
			arrived = append(arrived, msg...)
		}
	})
	return arrived
}

func TestALinkLosesAndReordersOnlyStatesAndRepeatsItselfBySeed(t *testing.T) {
	ordered := carry(t, badLink(1), netsync.LossyConn.Send)
	require.Len(t, ordered, 200)
	assert.True(t, slices.IsSorted(ordered))

	states := carry(t, badLink(1), netsync.LossyConn.SendLatest)
	assert.InDelta(t, 140, len(states), 20)
	assert.False(t, slices.IsSorted(states))
	assert.Contains(t, states, byte(199))
	assert.Equal(t, states, carry(t, badLink(1), netsync.LossyConn.SendLatest))
	assert.NotEqual(t, states, carry(t, badLink(2), netsync.LossyConn.SendLatest))
}

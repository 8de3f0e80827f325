//go:build !js

package main

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/examples/predict/shooter"
	"github.com/orrery/orrery/netsync"
)

// follower counts the bytes of the deltas to one imagined client.
type follower struct {
	source *delta.Source
	format int
	acks   []delta.Cursor // on their way to the server
	bytes  int
}

func (f *follower) follow(t *testing.T) {
	data, next, err := f.source.Since(f.acks[0].WithFormat(f.format))
	require.NoError(t, err)
	f.acks = append(f.acks[1:], next)
	f.bytes += len(data)
}

// Run it with -v for the figures.
func TestDeltasOfFormat2SaveOverAThirdOfTheBytes(t *testing.T) {
	const settling, counted = 60, 200
	synctest.Test(t, func(t *testing.T) {
		m, err := newMatch()
		require.NoError(t, err)
		dial, stop, err := listen(m.server.Net(), "memory", &netsync.Link{Seed: 1, Delay: 50 * time.Millisecond})
		require.NoError(t, err)
		require.NoError(t, m.addBots(8, dial))
		var followers []*follower
		for _, lag := range []int{1, 6} {
			for format := 1; format <= 2; format++ {
				followers = append(followers, &follower{source: delta.NewSource(m.app.Group()), format: format, acks: make([]delta.Cursor, lag)})
			}
		}
		for tick := range settling + counted {
			time.Sleep(shooter.Step)
			require.NoError(t, m.runFrame())
			for _, f := range followers {
				if tick == settling {
					f.bytes = 0
				}
				f.follow(t)
			}
		}
		for i := 0; i < len(followers); i += 2 {
			plain, packed := followers[i], followers[i+1]
			t.Logf("acknowledged %d ticks late: %d bytes a tick; %d in format 1", len(plain.acks), packed.bytes/counted, plain.bytes/counted)
			assert.Less(t, 3*packed.bytes, 2*plain.bytes)
		}
		require.NoError(t, m.close())
		require.NoError(t, stop())
	})
}

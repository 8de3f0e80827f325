//go:build !js

package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/resources"
)

func TestTheReplicaAndTheCopyEndEqual(t *testing.T) {
	for _, ticks := range []int{1, 200} {
		var report strings.Builder
		require.NoError(t, playOffline(&report, battle.Config{Units: 1000, Seed: 3}, ticks))
		assert.Contains(t, report.String(), "replica  equal to the original\ncopy     equal to the original\n")
	}
}

func TestADifferenceFailsTheRun(t *testing.T) {
	config := battle.Config{Units: 40}
	game, err := battle.New(config)
	require.NoError(t, err)
	audience, err := newSpectator(game)
	require.NoError(t, err)
	require.NoError(t, game.Update(battle.Step))
	require.NoError(t, audience.catchUp())
	assert.Equal(t, 40, join.New1[battle.HealthBar](audience.view.Group()).Count())
	assert.Equal(t, game.Group().Tick(), audience.view.Group().Tick())
	loaded, err := saveAndLoad(game, config)
	require.NoError(t, err)

	resources.Must[battle.Score](game.Group()).Kills[0]++
	assert.ErrorIs(t, verdict(io.Discard, "replica", audience.compare(game)), delta.ErrDifferent)
	assert.ErrorContains(t, verdict(io.Discard, "copy", loaded.compare(game)), "the copy differs")
}

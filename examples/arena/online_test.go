//go:build !js

package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/examples/arena/battle"
)

func TestClientsEndEqualToTheServer(t *testing.T) {
	for _, n := range []network{{4, "websocket", 0}, {4, "quic", 0.2}} {
		t.Run(n.transport, func(t *testing.T) {
			var out strings.Builder
			require.NoError(t, playOnline(&out, battle.Config{Units: 200, Seed: 1}, 10, n))
			assert.Contains(t, out.String(), "all 4 equal to the server")
			assert.NotContains(t, out.String(), "with 0 of")
		})
	}
}

func TestABadNetworkIsRefused(t *testing.T) {
	for flag, n := range map[string]network{"-transport is": {1, "pigeon", 0}, "-loss is": {1, "quic", 1}, "needs -transport quic": {1, "websocket", 0.2}} {
		assert.ErrorContains(t, playOnline(io.Discard, battle.Config{Units: 40}, 1, n), flag)
	}
}

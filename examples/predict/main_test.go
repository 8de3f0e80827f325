//go:build !js

package main

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBotsOnABadLinkHitWhatTheySee(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		require.NoError(t, playTrial(&out, options{bots: 8, transport: "memory", delay: 100 * time.Millisecond, loss: 0.05, seconds: 15}), &out)
		assert.Regexp(t, `hit +\d{2,3} of \d{2,3} \((9\d|100)\.\d\d%\) with lag compensation\n +\d+ of \d{2,3} \([1-6]\d\.\d\d%\) without`, out.String())
		assert.Contains(t, out.String(), "every client ends equal to the server")
	})
}

func TestATrialFailsOnALinkThatCannotBeHidden(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		err := playTrial(new(bytes.Buffer), options{bots: 4, transport: "memory", delay: 400 * time.Millisecond, loss: 0.5, seconds: 10})
		assert.ErrorContains(t, err, "ticks lacked their input")
		assert.ErrorContains(t, err, "well-aimed shots hit")
	})
}

// A busy machine can spoil the figures, so this asks only for the same end.
func TestBotsEndLikeTheServerOnRealSockets(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"quic", "websocket"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			var out bytes.Buffer
			err := playTrial(&out, options{bots: 2, transport: transport, delay: 20 * time.Millisecond, loss: 0.05, seconds: 1})
			assert.Contains(t, out.String(), "every client ends equal to the server", err)
		})
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	good := options{bots: 8, transport: "quic", seconds: 1}
	for flag, spoil := range map[string]func(*options){
		"-bots":      func(o *options) { o.bots = 1 },
		"-delay":     func(o *options) { o.delay = -1 },
		"-loss":      func(o *options) { o.loss = 5 },
		"-seconds":   func(o *options) { o.seconds = 0 },
		"-transport": func(o *options) { o.transport = "udp" },
	} {
		opts := good
		spoil(&opts)
		assert.ErrorContains(t, run(opts), flag)
	}
}

func TestTheNetcodeOfEachSideTakesAtMostThirtyLines(t *testing.T) {
	for _, file := range []string{"shooter/server.go", "shooter/client.go"} {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		_, afterImports, found := strings.Cut(strings.ReplaceAll(string(source), "\r", ""), "\n)\n\n")
		require.True(t, found)
		assert.LessOrEqual(t, strings.Count(afterImports, "\n"), 30, file)
	}
}

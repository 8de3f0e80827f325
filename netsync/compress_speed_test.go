package netsync_test

import (
	"bytes"
	"compress/flate"
	"io"
	"testing"

	quickflate "github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/examples/arena/battle"
)

// BenchmarkCompressors compares the candidates on the whole state of a battle under way.
func BenchmarkCompressors(b *testing.B) {
	game, err := battle.New(battle.Config{Units: 10_000, Seed: 1})
	require.NoError(b, err)
	for range 50 {
		require.NoError(b, game.RunTick())
	}
	state, _, err := delta.NewSource(game.Group()).Since(delta.Cursor{})
	require.NoError(b, err)

	type compressor interface {
		io.WriteCloser
		Reset(io.Writer)
	}
	for _, c := range []struct {
		name string
		make func() (compressor, error)
	}{
		{"std-flate-1", func() (compressor, error) { return flate.NewWriter(nil, 1) }},
		{"std-flate-6", func() (compressor, error) { return flate.NewWriter(nil, 6) }},
		{"klauspost-flate-1", func() (compressor, error) { return quickflate.NewWriter(nil, 1) }},
		{"klauspost-flate-5", func() (compressor, error) { return quickflate.NewWriter(nil, 5) }},
		{"klauspost-zstd-fastest", func() (compressor, error) {
			return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		}},
		{"klauspost-zstd-default", func() (compressor, error) { return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			w, err := c.make()
			require.NoError(b, err)
			var out bytes.Buffer
			b.SetBytes(int64(len(state)))
			for b.Loop() {
				out.Reset()
				w.Reset(&out)
				_, err := w.Write(state)
				require.NoError(b, err)
				require.NoError(b, w.Close())
			}
			b.ReportMetric(float64(len(state)), "B/state")
			b.ReportMetric(float64(out.Len()), "B/packed")
		})
	}
}

package bitpack_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/bitpack"
)

func TestNumbersOfEveryLengthAndOrderComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for k := range uint(64) {
		var w bitpack.Writer
		var written []uint64
		for drop := range 65 {
			written = append(written, (r.Uint64()|1<<63)>>drop)
			w.Number(written[drop], k)
		}
		in := bitpack.NewReader(w.Bytes())
		for _, v := range written {
			require.Equal(t, v, in.Number(k))
		}
		require.False(t, in.Failed())
		in.Number(k)
		require.True(t, in.Failed())
	}
}

func TestListsComeBackAndNeverTakeMoreThanTheirWidth(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		list := make([]uint64, 1+r.IntN(200))
		origin, width, shift := r.Uint64()>>r.IntN(65)*uint64(1-2*r.IntN(2)), r.IntN(65), r.IntN(2)*r.IntN(64)
		skewed := r.IntN(2)
		for i := range list {
			list[i] = origin + r.Uint64()>>(64-width+skewed*r.IntN(width+1))<<shift
		}
		var w bitpack.Writer
		w.Bits(0, uint(len(list)%8))
		w.List(list, bitpack.StyleFor(list[:1+r.IntN(len(list))]))
		if width+shift < 60 && origin>>61 == 0 {
			require.LessOrEqual(t, w.Len(), int64(len(list)*width+112))
		}
		in, got := bitpack.NewReader(w.Bytes()), make([]uint64, len(list))
		in.Bits(uint(len(list) % 8))
		in.List(got)
		require.Equal(t, list, got)
		require.Empty(t, in.Rest())
		require.False(t, in.Failed())
	}
}

func TestRunsComeBackWithinTheirEnd(t *testing.T) {
	set := bitpack.Runs(nil).WithBits(0, 0b1101|1<<63).WithBits(64, ^uint64(0)).With(1<<20, 1)
	require.Equal(t, bitpack.Runs{{0, 1}, {2, 4}, {63, 128}, {1 << 20, 1<<20 + 1}}, set)
	var w bitpack.Writer
	w.Runs(set)
	in := bitpack.NewReader(w.Bytes())
	require.Equal(t, set, in.Runs(nil, 1<<20+1))
	require.False(t, in.Failed())
	in = bitpack.NewReader(w.Bytes())
	in.Runs(nil, 1<<20)
	require.True(t, in.Failed())
}

func TestAListThatIsNearlyConstantPaysOnlyForTheRest(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for others := range 60 {
		list := slices.Repeat([]uint64{uint64(others - 30)}, 1000)
		for range others {
			list[r.IntN(len(list))] = uint64(r.IntN(600) - 300)
		}
		var w bitpack.Writer
		w.List(list, bitpack.StyleFor(slices.Repeat([]uint64{uint64(others - 30)}, 32)))
		require.LessOrEqual(t, w.Len(), int64(50+25*others))
		in, got := bitpack.NewReader(w.Bytes()), make([]uint64, len(list))
		in.List(got)
		require.Equal(t, list, got)
		require.False(t, in.Failed())
	}
}

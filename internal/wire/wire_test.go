package wire_test

import (
	"bytes"
	"encoding/hex"
	"math"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/wire"
)

func unhex(t *testing.T, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(text)
	require.NoError(t, err)
	return data
}

func TestIntegersMatchTheCBORLibrary(t *testing.T) {
	for _, n := range []int64{0, 23, 24, 255, 256, 65535, 65536, 1<<32 - 1, 1 << 32, math.MaxInt64} {
		for _, n := range []int64{n, ^n} {
			want, err := cbor.Marshal(n)
			require.NoError(t, err)
			assert.Equal(t, want, wire.AppendInt(nil, n))
			r := wire.NewReader(want)
			assert.Equal(t, n, r.Int())
			assert.NoError(t, r.End())
			r = wire.NewReader(bytes.Repeat(want, 4))
			assert.Equal(t, []int64{n, n, n, n}, r.Ints(make([]int64, 4)))
		}
	}
}

func TestEveryPrefixOfAnItemIsTruncated(t *testing.T) {
	data, err := cbor.Marshal(map[string]any{"a": []any{1.5, "text", []byte{1}, nil, cbor.Tag{Number: 99, Content: 70000}}})
	require.NoError(t, err)
	for n := range data {
		r := wire.NewReader(data[:n])
		assert.Nil(t, r.Item())
		assert.ErrorIs(t, r.Err(), wire.ErrTruncated)
	}
	r := wire.NewReader(append(data, 1))
	assert.Equal(t, data, r.Item())
	assert.ErrorIs(t, r.End(), wire.ErrMalformed)
}

func TestItemSkipsAnyNesting(t *testing.T) {
	data := append(bytes.Repeat([]byte{0x81}, 1<<20), 0)
	r := wire.NewReader(data)
	assert.Len(t, r.Item(), len(data))
}

func TestCountsBeyondTheInputAreRefused(t *testing.T) {
	r := wire.NewReader(wire.AppendHead(nil, wire.Array, math.MaxUint64))
	assert.Zero(t, r.Array())
	assert.ErrorIs(t, r.Err(), wire.ErrTruncated)
}

func TestTypedArraysUseTheTagsOfRFC8746(t *testing.T) {
	buf, body := wire.AppendTyped(nil, wire.Uint16, 2)
	copy(body, []byte{1, 0, 2, 0})
	assert.Equal(t, unhex(t, "d8454401000200"), buf)
	r := wire.NewReader(buf)
	assert.Nil(t, r.TypedOf(wire.Uint16, 3))
	assert.ErrorIs(t, r.Err(), wire.ErrMalformed)
	for elem, size := range map[wire.Elem]int{wire.Int8: 1, wire.Int16: 2, wire.Uint32: 4, wire.Int64: 8, wire.Float32: 4, wire.Float64: 8} {
		assert.Equal(t, size, elem.Size())
	}
}

func TestSealDetectsEveryFlippedBit(t *testing.T) {
	sealed := wire.Seal([]byte("123456789"), 0)
	assert.Equal(t, unhex(t, "44e3069283"), sealed[9:], "the check value of CRC-32C")
	for bit := range 8 * len(sealed) {
		damaged := bytes.Clone(sealed)
		damaged[bit/8] ^= 1 << (bit % 8)
		_, ok := wire.Unseal(damaged)
		assert.False(t, ok)
	}
}

func TestDefiniteRewritesStreamedItems(t *testing.T) {
	for streamed, want := range map[string]string{
		"9f018202039f0405ffff":       "8301820203820405",
		"bf61610161629f0203ffff":     "a26161016162820203",
		"7f657374726561646d696e67ff": "6973747265616d696e67",
	} {
		got, err := wire.Definite(unhex(t, streamed), 4)
		require.NoError(t, err)
		assert.Equal(t, unhex(t, want), got)
	}
	for _, bad := range []string{"9f01", "bf01ff", "7f01ff", "ff"} {
		_, err := wire.Definite(unhex(t, bad), 4)
		assert.ErrorIs(t, err, wire.ErrMalformed, bad)
	}
}

func TestReadingAllocatesNothing(t *testing.T) {
	data := wire.AppendText(wire.AppendInt(wire.AppendArray(nil, 2), -300), "text")
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		r := wire.NewReader(data)
		r.ArrayOf(2)
		r.Int()
		r.Text()
	}))
}

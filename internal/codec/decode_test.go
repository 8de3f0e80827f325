package codec_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"
	"unsafe"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/wire"
)

func foreign(t *testing.T, v any) []byte {
	t.Helper()
	mode, err := cbor.EncOptions{ShortestFloat: cbor.ShortestFloat16, Time: cbor.TimeRFC3339Nano}.EncMode()
	require.NoError(t, err)
	data, err := mode.Marshal(v)
	require.NoError(t, err)
	return data
}

func fits[T any](t *testing.T, from any, want T) {
	t.Helper()
	got, err := decode[T](t, foreign(t, from))
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func doesNotFit[T any](t *testing.T, from any) {
	t.Helper()
	_, err := decode[T](t, foreign(t, from))
	assert.ErrorIs(t, err, codec.ErrMismatch, "%v", from)
}

func TestNumbersLoadIntoAnyTypeThatHoldsThem(t *testing.T) {
	fits(t, -128, int8(-128))
	fits(t, 255.0, uint8(255))
	fits(t, -3, float32(-3))
	fits(t, 1.5, 1.5)
	fits(t, int64(1)<<60, float32(1<<60))
	fits(t, float64(math.MinInt64), int64(math.MinInt64))
	fits(t, uint64(math.MaxUint64), uint64(math.MaxUint64))
	fits(t, []byte{1, 200}, []int16{1, 200})
	doesNotFit[int8](t, 128)
	doesNotFit[int8](t, -129)
	doesNotFit[uint64](t, -1)
	doesNotFit[int64](t, float64(1<<63))
	doesNotFit[int](t, 1.5)
	doesNotFit[int](t, math.NaN())
	doesNotFit[float32](t, 0.1)
	doesNotFit[float32](t, 1<<24+1)
	doesNotFit[float64](t, int64(1<<53+1))
	fits(t, float64(3<<32|12), handle.New(12, 3))
	doesNotFit[entity.ID](t, float64(1<<53))
	doesNotFit[entity.ID](t, 1.5)
	doesNotFit[bool](t, 1)
	doesNotFit[int](t, nil)
	doesNotFit[[1]int](t, []int{1, 2})
	doesNotFit[[]int8](t, []byte{200})
}

func TestDecodeAcceptsOtherEncoders(t *testing.T) {
	type Base struct{ Level int }
	type unit struct {
		Base
		Target entity.ID
		Born   time.Time
	}
	v := unit{Base{3}, handle.New(7, 2), time.Date(2031, 1, 2, 3, 4, 5, 6, time.UTC)}
	fits(t, v, v)
	fits(t, map[string]string{"Target": "7v2"}, unit{Target: v.Target})
	got, err := decode[point](t, []byte{0xbf, 0x61, 'Y', 5, 0xff})
	require.NoError(t, err)
	assert.Equal(t, point{Y: 5}, got)
}

func TestDecodeReplacesOrLeavesAlone(t *testing.T) {
	type bag struct {
		Gold  int
		Items map[string]int
	}
	c, v := codecOf[bag](t), bag{15, map[string]int{"old": 1}}
	err := c.Decode(foreign(t, map[string]any{"Gold": 1, "Silver": 2}), unsafe.Pointer(&v))
	require.ErrorIs(t, err, codec.ErrUnknownField)
	assert.Equal(t, bag{15, map[string]int{"old": 1}}, v)
	require.NoError(t, c.Decode(foreign(t, map[string]any{"Items": map[string]int{"new": 2}}), unsafe.Pointer(&v)))
	assert.Equal(t, bag{0, map[string]int{"new": 2}}, v)
}

func TestRepeatedKeysAreRefused(t *testing.T) {
	twice := []byte{0xa2, 0x61, 'X', 1, 0x61, 'X', 2}
	_, err := decode[point](t, twice)
	require.ErrorIs(t, err, codec.ErrMalformed)
	_, err = decode[map[string]int](t, twice)
	assert.ErrorIs(t, err, codec.ErrMismatch)
}

func TestNestedClaimsDoNotMultiplyMemory(t *testing.T) {
	type nest []nest
	data := append(bytes.Repeat(wire.AppendArray(nil, 60_000), 1000), make([]byte, 60_000)...)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := decode[nest](t, data)
	runtime.ReadMemStats(&after)
	require.ErrorIs(t, err, codec.ErrMalformed)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(50*len(data)))
}

func TestPackedBoolsAreChecked(t *testing.T) {
	column, body := wire.AppendTyped(wire.AppendArray(nil, 1), wire.Uint8, 2)
	copy(body, []byte{1, 2})
	r := wire.NewReader(column)
	assert.ErrorIs(t, codecOf[bool](t).ReadColumnWithin(&r, unsafe.Pointer(new([2]bool)), 2, 1, nil), codec.ErrMalformed)
}

type everything struct {
	Point point
	Tree  *tree
	Table map[entity.ID][]float32
	Names map[string]*[]byte
	When  time.Time
	Dice  rand.PCG
	Pair  [2]bool
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(f, everything{Tree: &tree{1, []*tree{nil}}, Table: map[entity.ID][]float32{{}: {1}}, Names: map[string]*[]byte{"a": {1}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := decode[everything](t, data)
		if err != nil {
			return
		}
		again, err := decode[everything](t, encode(t, v))
		require.NoError(t, err)
		require.Equal(t, encode(t, v), encode(t, again))
	})
}

func TestHalfFloatsAndStandardTimesAreReadAsTheLibraryReadsThem(t *testing.T) {
	for bits := 0; bits < 1<<16; bits += 31 {
		data := []byte{0xf9, byte(bits >> 8), byte(bits)}
		var want float64
		require.NoError(t, cbor.Unmarshal(data, &want))
		got, err := decode[float64](t, data)
		require.NoError(t, err)
		require.Equal(t, fmt.Sprint(want), fmt.Sprint(got))
	}
	const text = "2031-05-04T10:00:00.5+02:00"
	for _, from := range []any{text, cbor.Tag{Number: 0, Content: text}, -5, cbor.Tag{Number: 1, Content: 1e9 + 0.25}, math.Inf(1), nil, true, "soon"} {
		var want time.Time
		refused := cbor.Unmarshal(foreign(t, from), &want)
		got, err := decode[time.Time](t, foreign(t, from))
		require.Equal(t, refused == nil, err == nil, "%v", from)
		assert.True(t, want.Equal(got), "%v", from)
	}
}

package codec_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/codec"
)

func requireInLibraryOrder[K comparable](t *testing.T, key func() K) {
	requireLibraryBytes(t, key, func(i int32) []int32 { return []int32{i} })
	requireLibraryBytes(t, key, func(i int32) int32 { return 20 - i })
}

func requireLibraryBytes[K comparable, V any](t *testing.T, key func() K, value func(int32) V) {
	mode, err := cbor.CoreDetEncOptions().EncMode()
	require.NoError(t, err)
	c, err := codec.For(reflect.TypeFor[map[K]V]())
	require.NoError(t, err)
	for _, n := range []int{2, 40, 100, 3000} {
		m := map[K]V{}
		for i := range n {
			m[key()] = value(int32(i))
		}
		want, err := mode.Marshal(m)
		require.NoError(t, err)
		got, err := c.Append(nil, unsafe.Pointer(&m))
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestMapsOfAnySizeAreInTheOrderOfTheirEncodedKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	requireInLibraryOrder(t, func() int64 { return int64(r.Uint64()) >> r.IntN(64) })
	requireInLibraryOrder(t, func() uint64 { return r.Uint64() >> r.IntN(64) })
	requireInLibraryOrder(t, func() int8 { return int8(r.Uint32()) })
	requireInLibraryOrder(t, func() [2]int16 { return [2]int16{int16(r.IntN(600) - 300), int16(r.Uint32())} })
	requireInLibraryOrder(t, func() string { return fmt.Sprint(strings.Repeat("player\x00", r.IntN(5)), r.IntN(2000)) })
}

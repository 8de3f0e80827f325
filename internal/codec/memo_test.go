package codec_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
)

// editRemembered changes a large map in small and large steps, and compares its two encodings after each.
func editRemembered[K comparable, V any](t *testing.T, steps int, key func(int) K, change func(V, int) V) {
	const keys = 3000
	r, m := rand.New(rand.NewPCG(1, 1)), map[K]V{}
	c, err := codec.For(reflect.TypeOf(m))
	require.NoError(t, err)
	var memo codec.Memo
	for step := range steps {
		edits := r.IntN(5)
		if step%50 == 0 {
			edits = keys
		}
		for range edits {
			if k := key(r.IntN(keys)); r.IntN(4) == 0 {
				delete(m, k)
			} else {
				m[k] = change(m[k], r.IntN(70_000)>>r.IntN(16))
			}
		}
		plain, err := c.AppendShared(nil, unsafe.Pointer(&m))
		require.NoError(t, err)
		remembered, err := c.AppendRemembering([]byte{7}, unsafe.Pointer(&m), &memo)
		require.NoError(t, err)
		require.True(t, string(plain) == string(remembered[1:]), "step %d", step)
		require.Greater(t, len(m), 1024)
		memo.EndRound()
	}
}

func TestARememberedMapHasThePlainEncodingAfterAnyEdits(t *testing.T) {
	type item struct {
		Count uint8
		Name  string
	}
	number := func(i int) int32 { return int32(i*i/3 - 70_000) }
	name := func(i int) string { return fmt.Sprint("player ", i, []string{"", "\xff"}[i%2]) }
	editRemembered(t, 120, number, func(_ int64, n int) int64 { return int64(-n) })
	editRemembered(t, 120, name, func(_ item, n int) item { return item{uint8(n), fmt.Sprint(n)} })
	editRemembered(t, 120, name, func(struct{}, int) struct{} { return struct{}{} })
	editRemembered(t, 120, number, func(old []int, n int) []int { // changed behind the map's back
		if old == nil {
			return []int{n}
		}
		old[0] = n
		return old
	})
}

func TestARememberedMapIsReadRightInEachLayout(t *testing.T) {
	editRememberedValues(t, func(i int) int32 { return int32(-i) })
	editRememberedValues(t, func(i int) entity.ID { return handle.New(uint32(i), 1) })
	editRememberedValues(t, func(i int) int { return i })
	editRememberedValues(t, strconv.Itoa)
}

func editRememberedValues[K comparable](t *testing.T, key func(int) K) {
	type padded struct {
		Flag  bool
		Count int64
	}
	editRemembered(t, 6, key, func(_ string, n int) string { return strconv.Itoa(n) })
	editRemembered(t, 6, key, func(_ bool, n int) bool { return n%2 == 0 })
	editRemembered(t, 6, key, func(_ float32, n int) float32 { return float32(n) })
	editRemembered(t, 6, key, func(_ float64, n int) float64 { return float64(n) })
	editRemembered(t, 6, key, func(_ [4]uint8, n int) [4]uint8 { return [4]uint8{3: uint8(n)} }) // the size of a uint32, and not its alignment
	editRemembered(t, 6, key, func(_ [2]float32, n int) [2]float32 { return [2]float32{1: float32(n)} })
	editRemembered(t, 6, key, func(_ [3]float32, n int) [3]float32 { return [3]float32{2: float32(n)} })
	editRemembered(t, 6, key, func(_ [4]float32, n int) [4]float32 { return [4]float32{3: float32(n)} })
	editRemembered(t, 6, key, func(_ padded, n int) padded { return padded{n%2 == 0, int64(n)} })
}

func TestALocalHandleInARememberedMapIsRefusedUntilItIsGone(t *testing.T) {
	m := map[int]entity.ID{}
	for i := range 2000 {
		m[i] = handle.New(uint32(i), 1)
	}
	c, err := codec.For(reflect.TypeOf(m))
	require.NoError(t, err)
	var memo codec.Memo
	for _, index := range []uint32{1, 2, 3, 4, handle.FirstLocal, handle.FirstLocal, 5} {
		m[7] = handle.New(index, 1)
		plain, refusal := c.AppendShared(nil, unsafe.Pointer(&m))
		remembered, err := c.AppendRemembering(nil, unsafe.Pointer(&m), &memo)
		require.Equal(t, index == handle.FirstLocal, err != nil)
		require.Equal(t, fmt.Sprint(refusal), fmt.Sprint(err))
		require.True(t, string(plain) == string(remembered))
	}
}

package codec_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
)

// editRemembered changes a large map in small and large steps, and compares its two encodings after each.
func editRemembered[K comparable, V any](t *testing.T, key func(int) K, change func(V, int) V) {
	const keys = 3000
	r, m := rand.New(rand.NewPCG(1, 1)), map[K]V{}
	c, err := codec.For(reflect.TypeOf(m))
	require.NoError(t, err)
	var memo codec.Memo
	for step := range 120 {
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
	editRemembered(t, number, func(_ int64, n int) int64 { return int64(-n) })
	editRemembered(t, name, func(_ item, n int) item { return item{uint8(n), fmt.Sprint(n)} })
	editRemembered(t, name, func(struct{}, int) struct{} { return struct{}{} })
	editRemembered(t, number, func(old []int, n int) []int { // changed behind the map's back
		if old == nil {
			return []int{n}
		}
		old[0] = n
		return old
	})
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

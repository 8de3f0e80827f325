package patch_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/patch"
)

// roundTrip returns the size of a patch that it has checked.
func roundTrip(t *testing.T, base, target []byte) int {
	t.Helper()
	data := new(patch.Differ).Append(nil, base, target)
	taken, made, err := patch.Measure(append(slices.Clip(data), 7), len(base))
	require.NoError(t, err)
	require.Equal(t, len(data), taken)
	require.EqualValues(t, len(target), made)
	require.True(t, bytes.Equal(target, patch.Apply(nil, base, data)))
	return len(data)
}

func noise(r *rand.Rand, n, letters int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(r.IntN(letters))
	}
	return data
}

func TestAPatchCostsAboutWhatWasEdited(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		letters := []int{3, 256}[r.IntN(2)]
		base := noise(r, 20_000, letters)
		target, edits, added := slices.Clone(base), 1+r.IntN(20), 0
		for range edits {
			at, fresh := r.IntN(len(target)-300), noise(r, r.IntN(40), letters)
			target = slices.Replace(target, at, at+r.IntN(2)*r.IntN(300), fresh...)
			added += len(fresh)
		}
		require.LessOrEqual(t, roundTrip(t, base, target), added+12*edits+16)
	}
}

func TestAQueueOfSimilarLinesSendsOnlyTheNewOnes(t *testing.T) {
	lines := func(from, to int) (text []byte) {
		for i := from; i < to; i++ {
			text = fmt.Appendf(text, "%05d the guard at the north gate says that all is well tonight, as ever\n", i)
		}
		return text
	}
	for moved := 1; moved < 10; moved++ {
		assert.Less(t, roundTrip(t, lines(0, 1000), lines(moved, 1000+moved)), 75*moved+16)
	}
}

func TestRepeatingTheBaseStaysWithinWhatAReaderAllows(t *testing.T) {
	base := noise(rand.New(rand.NewPCG(2, 2)), 1000, 256)
	assert.Greater(t, roundTrip(t, base, bytes.Repeat(base, 10)), 7000)
	_, _, err := patch.Measure([]byte{0, 4, 0, 0, 4, 7, 0, 4, 7, 0, 0}, 4)
	assert.Error(t, err)
}

func TestThePatchInTheManual(t *testing.T) {
	assert.Equal(t, "abcXefgh", string(patch.Apply(nil, []byte("abcdefgh"), []byte{0, 3, 0, 1, 0x58, 4, 0, 0, 0})))
}

func FuzzPatch(f *testing.F) {
	f.Add([]byte("the quick brown fox jumps over the lazy dog"), []byte("a quick brown cat jumps over the lazy dogs"))
	f.Add([]byte("abcdef"), []byte{1, 'x', 5, 0, 0, 0})
	f.Add([]byte{}, []byte{})
	f.Fuzz(func(t *testing.T, base, other []byte) {
		roundTrip(t, base, other)
		if _, made, err := patch.Measure(other, len(base)); err == nil {
			require.Len(t, patch.Apply(nil, base, other), int(made))
		}
	})
}

package delta_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
)

var mutants = flag.Int("mutants", 5000, "how many damaged deltas to apply")

// damage makes one to three edits of the kinds that upset a CBOR reader.
func damage(r *rand.Rand, body []byte) []byte {
	heads := []byte{0, 1, 0x17, 0x18, 0x1b, 0x3f, 0x40, 0x41, 0x5b, 0x60, 0x7f, 0x80, 0x81, 0x82, 0x9b, 0xa0, 0xa1, 0xbb, 0xd8, 0xf5, 0xf6, 0xfb, 0xff}
	body = slices.Clone(body)
	for range 1 + r.IntN(3) {
		at, other := r.IntN(len(body)), r.IntN(len(body))
		switch end := min(len(body), at+1+r.IntN(12)); r.IntN(6) {
		case 0:
			body[at] += byte(r.IntN(5) - 2)
		case 1:
			body[at] = heads[r.IntN(len(heads))]
		case 2:
			body = slices.Replace(body, at, end, heads[r.IntN(len(heads))])
		case 3:
			body = slices.Insert(body, other, slices.Clone(body[at:end])...)
		case 4:
			copy(body[other:], body[at:end])
		case 5:
			body[at] = byte(r.Uint32())
		}
	}
	return body
}

// One replica takes many refusals, so that anything they leave behind shows in
// the good delta that follows.
func TestRefusalsLeaveNothingBehind(t *testing.T) {
	server, whole, step := story(t)
	again := rewrite(t, whole, func(items []any) { items[toItem] = 9 })
	r, bodies, accepted := rand.New(rand.NewPCG(4, 4)), [][]byte{unsealed(step), unsealed(again)}, 0
	for tried := 0; tried < *mutants; {
		client := newGame()
		replica := delta.NewReplica(client, delta.Limits{Index: 1 << 12})
		require.NoError(t, replica.Apply(whole))
		before, refused := saved(t, client), true
		for range 1 + r.IntN(40) {
			tried++
			if refused = replica.Apply(seal(damage(r, bodies[r.IntN(2)]))) != nil; !refused {
				break
			}
		}
		if !refused {
			accepted++
			requireSound(t, client, replica)
			continue
		}
		require.Equal(t, before, saved(t, client))
		require.NoError(t, replica.Apply(step))
		require.NoError(t, delta.Compare(server, client))
	}
	require.Positive(t, accepted)
	t.Logf("%d of %d were accepted", accepted, *mutants)
}

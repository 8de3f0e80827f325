package store

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSinceFindsExactlyTheLaterRows(t *testing.T) {
	const region = BlockRows * regionBlocks
	random := rand.New(rand.NewPCG(1, 2))
	for _, rows := range []int{1, BlockRows - 1, BlockRows, region, region + 1, 5*region + 7} {
		var stamps Stamps
		stamps.Resize(rows)
		model := make([]Stamp, rows)
		for now := Stamp(1); now <= 300; now++ {
			row := random.IntN(rows)
			switch random.IntN(4) {
			case 0:
				end := min(rows, row+random.IntN(3*BlockRows))
				stamps.MarkRange(row, end, rows, now)
				for ; row < end; row++ {
					model[row] = now
				}
			case 1:
				model[row] = Stamp(random.IntN(int(now)))
				stamps.Place(row, model[row])
			default:
				model[row] = now
				stamps.Mark(row, now)
			}

			position := now - Stamp(random.IntN(min(int(now), 20)))
			var want, got []int
			for row, at := range model {
				if at > position {
					want = append(want, row)
				}
			}
			for lo, hi := range stamps.Since(position, rows) {
				for ; lo < hi; lo++ {
					got = append(got, lo)
				}
			}
			require.Equal(t, want, got, "%d rows, at %d, since %d", rows, now, position)
		}
	}
}

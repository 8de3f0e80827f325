package delta_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
)

// Rover has numbers of both widths, more than format 2 keeps together, and a long array among them.
type Rover struct {
	X, Y   float32
	Fuel   int8
	Wheels [7]uint16
	Map    [20]uint8
	Miles  float64
	Angle  float64
	Leader entity.ID
}

func (v *Rover) drive(r *rand.Rand, speed int) {
	v.X += float32(speed) / 8
	v.Miles += float64(speed) / 3
	switch r.IntN(12) {
	case 0:
		v.Y = r.Float32() * 200 // half of it is outside the grid
	case 1:
		v.Fuel -= int8(r.IntN(100))
	case 2:
		v.Wheels[r.IntN(7)] += uint16(speed)
	case 3:
		v.Map[r.IntN(20)]++
	case 4:
		v.Angle = r.NormFloat64() * 4
	}
}

// The other properties use too few entities to fill a batch of format 2.
func TestThousandsOfEntitiesWithManyBaselinesArriveExactly(t *testing.T) {
	newRovers := func() *group.Group {
		return groupOf(member.Define[Rover]("rover", member.Quantize("Y", 0, 100, 0.5), member.Quantize("Angle", -4, 4, 0.01)))
	}
	for _, size := range []int{0, 9000} {
		r, server, client := rand.New(rand.NewPCG(4, uint64(size))), newRovers(), newRovers()
		es, source, replica := server.SpawnN(2500, Rover{}), delta.NewSource(server), delta.NewReplica(client)
		view := delta.NewView(source)
		view.ShowAll()
		encode := view.Encode
		if size > 0 {
			encode = delta.NewBudget(view, size, nil).Encode
		}
		acks := make([]delta.Cursor, 3)
		for tick := range 60 {
			playing := tick < 45
			for i := 0; i < len(es) && playing; i++ {
				if r.IntN(200) == 0 {
					server.Despawn(es[i])
					es[i] = server.Spawn(Rover{Leader: es[0]})
				} else if i < 1200 || r.IntN(3) == 0 {
					group.Mut[Rover](server, es[i]).drive(r, i%9)
				}
			}
			server.Step()
			_, err := source.Capture()
			require.NoError(t, err)
			data, _, err := encode(acks[0].WithFormat(2))
			require.NoError(t, err)
			if lost := playing && r.IntN(5) == 0; !lost {
				err = replica.Apply(data)
				require.True(t, err == nil || errors.Is(err, delta.ErrStale), "tick %d: %v", tick, err)
				if size == 0 && tick%8 == 0 {
					require.NoError(t, view.Compare(client), "tick %d", tick)
				}
			}
			acks = append(acks[1:], replica.Cursor())
		}
		require.NoError(t, view.Compare(client), "a budget of %d", size)
	}
}

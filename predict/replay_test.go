package predict

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
)

type (
	body  struct{ X, Y float64 }
	speed struct{ X, Y float64 }
)

func falling(g *group.Group) func(*Tick[byte]) error {
	bodies, speeds := group.KeyOf[body](g), group.KeyOf[speed](g)
	return func(t *Tick[byte]) error {
		for e := range t.Actors() {
			b, s := bodies.Mut(e), speeds.Mut(e)
			s.Y -= 0.01
			b.X, b.Y = b.X+s.X, b.Y+s.Y
		}
		return nil
	}
}

// BenchmarkCorrection is all that a client does about a state that proves it wrong,
// but for applying the delta: it plays 8 ticks again for 10 entities.
func BenchmarkCorrection(b *testing.B) {
	for _, size := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(size, " entities"), func(b *testing.B) {
			g := group.New()
			_, err := schedule.New(g, schedule.Config{}, plugin(), schedule.Plugin{Name: "bodies", Types: []member.Definition{
				member.Define[body]("body", member.Quantize("X", -500, 500, 0.01)), member.Define[speed]("speed"),
			}})
			require.NoError(b, err)
			g.SpawnN(size-10, body{}, speed{}, Owner{Client: 2})
			own := g.SpawnN(10, body{}, speed{X: 0.123}, Owner{Client: 1})
			delta.NewReplica(g)

			p := newPrediction(g)
			p.play = newTick(g, Game[byte]{Step: falling}, testStep, p, func(netsync.ClientID) byte { return 0 }).play
			p.client, p.now = 1, 8
			correct := func(e entity.ID) {
				p.expose()
				group.Mut[body](g, e).Y++
				require.NoError(b, p.reconcile(0))
			}
			correct(own[0])
			p.stats = ClientStats{}
			b.ReportAllocs()
			for b.Loop() {
				correct(own[0])
			}
			require.Equal(b, ClientStats{Corrections: b.N, Replayed: 8 * b.N}, p.stats)
		})
	}
}

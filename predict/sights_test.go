package predict_test

import (
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
)

func TestThePastHasWhatAClientsViewShowedThen(t *testing.T) {
	bubble(t, options{server: predict.ServerConfig[Keys]{Net: netsync.ServerConfig{Views: true}}}, func(r *rig) {
		past, posts := predict.Remember(r.server, lerp), r.g.SpawnN(70, Place{})
		c := r.join()
		c.SetAids(predict.Aids{Delay: 100 * time.Millisecond}) // the step needs a Place, which the view may hide
		id, places := c.Net().ID(), predict.Draw(c, lerp)
		view, dice := r.server.Net().View(id), rand.New(rand.NewPCG(1, 2))
		drawn := map[uint64]map[entity.ID]Place{} // by the tick of the input
		c.look = func() { drawn[c.g.Tick()+uint64(c.Stats().Ahead)] = maps.Collect(places.All()) }
		compared, shown := 0, 0
		r.play(8*time.Second, func() {
			switch post := posts[dice.IntN(len(posts))]; dice.IntN(100) {
			case 0:
				delta.SetAccess[Place](view, delta.Access(dice.IntN(3)))
			case 1:
				view.ShowAll()
			case 2:
				view.HideAll()
			default:
				[]func(entity.ID) bool{view.Show, view.Own, view.Hide}[dice.IntN(3)](post)
			}
			want, known := drawn[r.g.Tick()]
			if !known {
				return
			}
			require.Equal(r.t, want, maps.Collect(past.All(id)), "tick %d", r.g.Tick())
			_, wasDrawn := want[posts[0]]
			_, isRead := past.Get(id, posts[0])
			require.Equal(r.t, wasDrawn, isRead)
			compared, shown = compared+1, shown+len(want)
		})
		assert.Greater(r.t, compared, 400)
		assert.InDelta(r.t, 35, shown/compared, 30, "the view showed nothing, or everything")
	})
}

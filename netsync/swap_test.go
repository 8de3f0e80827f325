package netsync_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
)

// inOrder hides that a connection could lose states.
type inOrder struct{ netsync.Conn }

// joinOver joins a client over the link, as over QUIC if lossy and else as over WebSocket.
func (r *rig) joinOver(lossy bool) *player {
	p := &player{g: newGroup()}
	p.Client = netsync.NewClient(p.g, func(context.Context) (netsync.Conn, error) {
		near, far := r.link.Pipe()
		if lossy {
			r.serve(far)
		} else {
			r.serve(inOrder{far})
		}
		return near, nil
	}, netsync.ClientConfig{Events: declared})
	r.players = append(r.players, p)
	r.until(func() bool { return p.ID() != 0 })
	return p
}

func TestEventsKeepTheirPromisesWhileViewsAreSwappedUntilAKick(t *testing.T) {
	for seed := range uint64(120) {
		lossy, budget := seed%4 != 0, []int{0, 250, 400}[seed%3]
		t.Run(fmt.Sprint(seed, lossy, budget), func(t *testing.T) {
			run(t, badLink(seed), netsync.ServerConfig{Views: true, Budget: budget}, func(r *rig) {
				rng := rand.New(rand.NewPCG(seed, 0))
				views := []*delta.View{r.server.NewView(), r.server.NewView()}
				p := r.joinOver(lossy)
				id := p.ID()
				r.server.SetView(id, views[0])
				p.onAlert = func(a Alert) {
					require.Len(r, p.alerts, a.N+1)
					require.True(r, p.g.Alive(a.At), "alert %d", a.N)
				}
				var all []entity.ID
				for range 40 + rng.IntN(20) {
					e := r.g.Spawn(Position{X: rng.Float64()})
					views[0].Show(e)
					views[1].Show(e)
					netsync.Broadcast(r.g, Alert{N: len(all), At: e})
					all = append(all, e)
					group.Mut[Position](r.g, all[rng.IntN(len(all))]).Y++
					switch view := views[rng.IntN(2)]; rng.IntN(12) {
					case 0, 1:
						r.server.SetView(id, view)
					case 2:
						delta.SetAccess[Note](view, delta.Access(rng.IntN(3)))
					}
					r.ticks(1)
				}
				r.server.SetView(id, views[rng.IntN(2)])
				r.server.Kick(id, "the end")
				r.until(func() bool { return len(p.disconnected) > 0 })
				if assert.ErrorIs(r, p.err, netsync.ErrKicked, "%v", p.disconnected) {
					assert.Len(r, p.alerts, len(all))
					assert.NoError(r, delta.Compare(r.g, p.g))
				}
			})
		})
	}
}

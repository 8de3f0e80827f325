package netsync_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/snapshot"
)

// Each order and alert says in its Text what its sender took the entity for.
func TestNoEventReachesAStrangerWhileAServerKeepsRestoring(t *testing.T) {
	for seed := range uint64(12) {
		lossy, budget, crowd := seed%2 == 0, []int{0, 150, 300}[seed%3], []int{8, 60}[seed/6]
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			link := &netsync.Link{Seed: seed, Loss: 0.1, Delay: 20 * time.Millisecond, Jitter: 60 * time.Millisecond}
			run(t, link, netsync.ServerConfig{Budget: budget, EventRate: 10_000}, func(r *rig) {
				king, p := r.g.Spawn(Note{"king"}), r.joinOver(lossy)
				r.settle()
				back := jumps["restore"](r, r.g)
				orders, alerts := events.NewReader[netsync.From[Order]](r.g), events.NewReader[Alert](p.g)
				var all []entity.ID
				ordered, alerted := map[string]int{}, map[string]int{}
				check := func(g *group.Group, e entity.ID, meant string, counts map[string]int) {
					if note, alive := group.Get[Note](g, e); alive {
						require.Equal(r, meant, note.Text)
					}
					counts[meant]++
				}
				for n := range 160 {
					if n%20 == 0 && n < 100 {
						back()
						all = append(r.g.SpawnN(crowd, Note{fmt.Sprint("wave ", n/20)}), king)
					}
					for _, e := range all[n%3*len(all)/3 : (n%3+1)*len(all)/3] {
						netsync.Broadcast(r.g, Alert{At: e, Text: get[Note](r, r.g, e).Text})
						if note, ok := group.Get[Note](p.g, e); ok {
							events.Send(p.g, Order{At: e, Text: note.Text})
						}
					}
					require.NoError(r, r.server.Update())
					for _, order := range orders.Consume() {
						check(r.g, order.Event.At, order.Event.Text, ordered)
					}
					r.g.Step()
					pass(tick)
					require.NoError(r, p.Update())
					if n%3 == 0 { // a slow reader
						for _, alert := range alerts.Consume() {
							check(p.g, alert.At, alert.Text, alerted)
						}
					}
				}
				assert.Positive(r, ordered["wave 4"])
				assert.Positive(r, alerted["wave 4"])
				assert.Positive(r, r.server.EventsDropped())
				assert.Greater(r, ordered["king"], 45)
				assert.Empty(r, r.left)
			})
		})
	}
}

func TestARestoreRecallsOnlyTheAlertsWhoseHandlesItVoids(t *testing.T) {
	for _, delivered := range []bool{false, true} {
		run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
			king, p := r.g.Spawn(Note{"king"}), r.join()
			back, alerts := jumps["restore"](r, r.g), events.NewReader[Alert](p.g)
			goblin := r.g.Spawn(Note{"goblin"})
			netsync.Broadcast(r.g, Alert{At: goblin})
			netsync.Broadcast(r.g, Alert{At: king})
			r.serverTick()
			pass(tick)
			if delivered {
				p.frame()
			}
			back()
			princess := r.g.Spawn(Note{"princess"})
			require.Equal(r, goblin, princess)
			netsync.Broadcast(r.g, Alert{N: 1, At: princess})
			r.ticks(3)
			assert.Equal(r, []Alert{{At: king}, {N: 1, At: princess}}, alerts.Consume())
			assert.Equal(r, 1, p.Stats().EventsDropped)
		})
	}
}

func TestAnOrderThatOnlyAFailedTickHasReadOutlastsALoadOrRestore(t *testing.T) {
	for name, jump := range jumps {
		for _, way := range consumerNames {
			run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
				p, orders := r.join(), consumers[netsync.From[Order]](r.g)[way]
				back := jump(r, r.g)
				events.Send(p.g, Order{N: 1})
				p.frame()
				pass(tick)
				require.NoError(r, r.server.Update())
				r.g.Step()
				require.Error(r, snapshot.Transact(r.g, func() error {
					require.Len(r, orders(), 1)
					r.g.Step()
					r.g.Step()
					return errFailed
				}))
				back()
				acted := 0
				for range 4 {
					acted += len(orders())
					r.ticks(1)
				}
				assert.Equal(r, 1, acted, "%s, %s", name, way)
			})
		}
	}
}

// deaf is a server's end whose states are lost for as long as it is set.
type deaf struct {
	netsync.LossyConn
	atomic.Bool
}

func (c *deaf) SendLatest(msg []byte) error {
	if c.Load() {
		return nil
	}
	return c.LossyConn.SendLatest(msg)
}

func TestAnAlertOfAnOldEpochIsDroppedThoughNoneOfItsStatesArrived(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		back := jumps["load"](r, r.g)
		stick := r.g.Spawn(Note{"stick"})
		near, far := r.link.Pipe()
		conn := &deaf{LossyConn: far}
		conn.Store(true)
		r.serve(conn)
		p := &player{g: newGroup()}
		p.Client = netsync.NewClient(p.g, func(context.Context) (netsync.Conn, error) { return near, nil }, netsync.ClientConfig{Events: declared})
		defer p.Close()
		p.frame()
		pass(tick)
		netsync.Broadcast(r.g, Alert{At: stick})
		netsync.Broadcast(r.g, Alert{Text: "no handle"})
		r.ticks(1)

		back()
		require.Equal(r, stick, r.g.Spawn(Note{"crown"}))
		conn.Store(false)
		r.server.Kick(1, "so that a last state is sent, with no wait for the first")
		r.ticks(1)
		p.frame()
		assert.Equal(r, []Alert{{Text: "no handle"}}, p.alerts)
	})
}

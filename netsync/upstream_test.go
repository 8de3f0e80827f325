package netsync_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
)

// relay serves a client's group, and passes orders up and alerts down.
type relay struct {
	*rig
	client *netsync.Client
	server *netsync.Server
	g      *group.Group
	orders *events.Reader[netsync.From[Order]]
	alerts *events.Reader[Alert]
}

func newRelay(r *rig, dial netsync.Dialer, budget int) *relay {
	g := newGroup()
	return &relay{
		rig: r, g: g, client: netsync.NewClient(g, dial, netsync.ClientConfig{Events: declared}),
		server: netsync.NewServer(g, netsync.ServerConfig{Events: declared, Budget: budget, EventRate: 10_000}),
		orders: events.NewReader[netsync.From[Order]](g), alerts: events.NewReader[Alert](g),
	}
}

// frame leaves events waiting in the relay's channels while it applies states.
func (y *relay) frame() {
	for _, alert := range y.alerts.Consume() {
		netsync.Broadcast(y.g, alert)
	}
	require.NoError(y, y.client.Update())
	for _, order := range y.orders.Consume() {
		events.Send(y.g, order.Event)
	}
	require.NoError(y, y.server.Update())
}

func (y *relay) close() {
	require.NoError(y, y.server.Close())
	require.NoError(y, y.client.Close())
}

// Each order and alert says in its Text what its sender took the entity for.
func TestNoEventReachesAStrangerThroughRelaysWhileTheServerKeepsRestoring(t *testing.T) {
	for seed := range uint64(12) {
		hops, budget, pause := 1+int(seed%2), []int{0, 150, 300}[seed%3], int(seed/6)
		crowd := []int{6, 6, 6, 6, 40}[seed%5] // 40 are more than a state lists
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			link := &netsync.Link{Seed: seed, Loss: 0.1, Delay: 60 * time.Millisecond, Jitter: 60 * time.Millisecond}
			run(t, link, netsync.ServerConfig{Budget: budget, EventRate: 10_000}, func(r *rig) {
				king, dial := r.g.Spawn(Note{"king"}), netsync.Dialer(r.dial)
				var relays []*relay
				for range hops {
					y := newRelay(r, dial, budget)
					defer y.close()
					relays, dial = append(relays, y), link.Dialer(y.server)
				}
				far := newGroup()
				client := netsync.NewClient(far, dial, netsync.ClientConfig{Events: declared})
				defer client.Close()
				frame := func() {
					r.serverTick()
					pass(tick)
					for _, y := range relays {
						y.frame()
					}
					require.NoError(r, client.Update())
				}
				for !far.Alive(king) {
					frame()
				}

				back := jumps["restore"](r, r.g)
				orders, alerts := events.NewReader[netsync.From[Order]](r.g), events.NewReader[Alert](far)
				ordered, alerted := map[string]int{}, map[string]int{}
				check := func(g *group.Group, e entity.ID, meant string, counts map[string]int) {
					if note, alive := group.Get[Note](g, e); alive {
						require.Equal(r, meant, note.Text)
					}
					counts[meant]++
				}
				var all []entity.ID
				for n := range 300 {
					if n%30 == 0 && n < 150 {
						back()
						all = nil
					}
					if n%30 == pause && n < 150 {
						all = append(r.g.SpawnN(crowd, Note{fmt.Sprint("wave ", n/30)}), king)
					}
					for _, e := range all {
						if n < 200 {
							netsync.Broadcast(r.g, Alert{At: e, Text: get[Note](r, r.g, e).Text})
						}
						if note, ok := group.Get[Note](far, e); ok && n < 200 {
							events.Send(far, Order{At: e, Text: note.Text})
						}
					}
					frame()
					for _, order := range orders.Consume() {
						check(r.g, order.Event.At, order.Event.Text, ordered)
					}
					if n%3 == 0 { // a slow reader
						for _, alert := range alerts.Consume() {
							check(far, alert.At, alert.Text, alerted)
						}
					}
				}
				if crowd == 6 {
					assert.Equal(r, 200-5*pause, alerted["king"], "an entity that outlives the restores loses no event")
					assert.GreaterOrEqual(r, ordered["king"], 195-5*pause)
				}
				assert.Greater(r, alerted["wave 4"], crowd*40)
				assert.Greater(r, ordered["wave 4"], crowd*20)
				assert.Positive(r, relays[hops-1].server.EventsDropped())
			})
		})
	}
}

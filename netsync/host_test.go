package netsync_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/netsync"
)

func TestAHostPlaysOnTheServersGroupWithNoDelay(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{Views: true}, func(r *rig) {
		orders, alerts := events.NewReader[netsync.From[Order]](r.g), events.NewReader[Alert](r.g)
		host := r.server.AddHost("me")
		assert.Equal(r, []netsync.Connected{{Client: host}}, events.Read[netsync.Connected](r.g))
		p := r.join()
		assert.Equal(r, []netsync.Joined{{Client: host, Name: "me"}, {Client: p.ID()}}, r.joined)
		r.server.View(host).ShowAll()

		events.Send(r.g, Order{N: 1})
		r.server.Receive()
		assert.Equal(r, []netsync.From[Order]{{Client: host, Event: Order{N: 1}}}, orders.Consume())

		netsync.SendTo(r.g, host, Alert{N: 1})
		netsync.SendTo(r.g, p.ID(), Alert{N: 2})
		netsync.Broadcast(r.g, Alert{N: 3})
		require.NoError(r, r.server.Update())
		assert.Equal(r, []Alert{{N: 1}, {N: 3}}, alerts.Consume())
		r.ticks(1)
		assert.Equal(r, []Alert{{N: 2}, {N: 3}}, p.alerts)

		events.Send(r.g, Order{N: 2})
		failOnce(r, r.g, func(bool) { r.server.Receive() })
		assert.Len(r, orders.Consume(), 1)
		assert.Contains(r, panicOf(func() { r.server.AddHost("again") }), "has a host")
	})
}

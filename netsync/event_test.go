package netsync_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/netsync"
)

func TestEventsArriveOnceAndInOrderBothWays(t *testing.T) {
	run(t, badLink(1), netsync.ServerConfig{}, func(r *rig) {
		a, b := r.join(), r.join()
		var toA, toB []Alert
		var fromB []netsync.From[Order]
		for n := 0; n < 400; n += 2 {
			netsync.Broadcast(r.g, Alert{N: n})
			netsync.SendTo(r.g, a.ID(), Alert{N: n + 1})
			netsync.SendTo(r.g, 0, Alert{N: -1})
			toA, toB = append(toA, Alert{N: n}, Alert{N: n + 1}), append(toB, Alert{N: n})
			events.Send(b.g, Order{N: n})
			fromB = append(fromB, netsync.From[Order]{Client: b.ID(), Event: Order{N: n}})
			r.ticks(n % 3)
		}
		r.ticks(60)
		assert.Equal(r, toA, a.alerts)
		assert.Equal(r, toB, b.alerts)
		assert.Equal(r, fromB, r.orders)
	})
}

func TestAnEntityExistsWhenAnEventThatNamesItIsRead(t *testing.T) {
	run(t, badLink(2), netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		p.onAlert = func(a Alert) { assert.Equal(r, a.N, get[Health](r, p.g, a.At).HP) }
		for n := range 200 {
			netsync.Broadcast(r.g, Alert{N: n, At: r.g.Spawn(Health{HP: n})})
			r.ticks(1)
		}
		r.until(func() bool { return len(p.alerts) == 200 })
	})
}

func TestEventsWaitForAnUpdateSeveralFramesAway(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		for n := range 5 {
			netsync.Broadcast(r.g, Alert{N: n})
			r.g.Step()
		}
		r.ticks(1)
		assert.Len(r, p.alerts, 5)
	})
}

func TestTheLatestEventsWaitForAConnection(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{EventRate: 1}, func(r *rig) {
		p := r.add(newGroup(), netsync.ClientConfig{})
		for n := range 70 {
			events.Send(p.g, Order{N: n})
		}
		r.ticks(4)
		require.Len(r, r.orders, 64)
		assert.Equal(r, 6, r.orders[0].Event.N)
		assert.Equal(r, 6, p.Stats().EventsDropped)
	})
}

func TestManyEventsAreSplitToFitTheServersLimit(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{MaxMessage: 200}, func(r *rig) {
		p := r.join()
		for range 50 {
			events.Send(p.g, Order{Text: strings.Repeat("x", 70)})
		}
		r.until(func() bool { return len(r.orders) == 50 })
		assert.Empty(r, r.left)
	})
}

func TestAnEventThatCannotBeSentIsAnErrorAndTheOthersGo(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		events.Send(p.g, Order{At: p.g.Spawn()})
		events.Send(p.g, Order{Text: strings.Repeat("x", 70_000)})
		events.Send(p.g, Order{N: 3})
		err := p.Update()
		assert.ErrorIs(r, err, netsync.ErrEvent)
		assert.ErrorContains(r, err, "At")
		assert.ErrorContains(r, err, "the limit is")

		netsync.Broadcast(r.g, Alert{At: r.g.SpawnLocal()})
		netsync.Broadcast(r.g, Alert{N: 2})
		pass(tick)
		assert.ErrorIs(r, r.server.Update(), netsync.ErrEvent)
		r.ticks(1)
		assert.Equal(r, []netsync.From[Order]{{Client: p.ID(), Event: Order{N: 3}}}, r.orders)
		assert.Equal(r, []Alert{{N: 2}}, p.alerts)

		netsync.Broadcast(r.g, Alert{})
		events.Clear[netsync.To[Alert]](r.g)
		assert.ErrorIs(r, r.server.Update(), netsync.ErrEvent)
	})
}

func panicOf(f func()) (message string) {
	defer func() { message, _ = recover().(string) }()
	f()
	return ""
}

func TestMistakesWithEventsPanicAndNameTheFix(t *testing.T) {
	type lossy struct{ Callback func() }
	assert.Contains(t, panicOf(func() { netsync.FromClient[lossy]("lossy") }), "Callback")

	both := []netsync.Event{netsync.FromClient[Order]("up"), netsync.FromServer[Order]("down")}
	assert.Contains(t, panicOf(func() { netsync.NewServer(newGroup(), netsync.ServerConfig{Events: both}) }), "a type of its own")
	assert.Contains(t, panicOf(func() { netsync.NewServer(newGroup(), netsync.ServerConfig{MaxClients: -1}) }), "MaxClients")

	g := newGroup()
	server := netsync.NewServer(g, netsync.ServerConfig{})
	defer server.Close()
	netsync.Broadcast(g, Alert{})
	assert.Contains(t, panicOf(func() { _ = server.Update() }), "netsync.FromServer[netsync_test.Alert]")
}

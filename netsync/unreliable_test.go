package netsync_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/netsync"
)

var unreliable = []netsync.Event{declared[0].Unreliable(), declared[1].Unreliable()}

func (r *rig) joinWith(protocol []netsync.Event) *player {
	p := r.add(newGroup(), netsync.ClientConfig{Events: protocol})
	r.until(func() bool { return p.ID() != 0 })
	return p
}

func TestAnUnreliableEventIsLostOrOnTime(t *testing.T) {
	run(t, &netsync.Link{Seed: 1, Loss: 0.2, Delay: tick / 4}, netsync.ServerConfig{Events: unreliable}, func(r *rig) {
		p, now := r.joinWith(unreliable), 0
		p.onAlert = func(a Alert) { require.Equal(r, now, a.N) }
		for ; now < 300; now++ {
			events.Send(p.g, Order{N: now})
			netsync.Broadcast(r.g, Alert{N: now})
			before := len(r.orders)
			r.ticks(1)
			for _, order := range r.orders[before:] {
				require.Equal(r, now-1, order.Event.N)
			}
		}
		assert.InDelta(r, 240, len(r.orders), 25)
		assert.InDelta(r, 240, len(p.alerts), 25)
	})
}

func TestAnUnreliableEventThatFitsNoDatagramOrHasNoneStillGoes(t *testing.T) {
	run(t, &netsync.Link{Seed: 1, Loss: 0.3}, netsync.ServerConfig{Events: unreliable}, func(r *rig) {
		withDatagrams, without := r.joinWith(unreliable), r.joinOver(false)
		for range 20 {
			events.Send(withDatagrams.g, Order{Text: strings.Repeat("x", 2000)})
			netsync.SendTo(r.g, without.ID(), Alert{})
			r.ticks(1)
		}
		r.until(func() bool { return len(r.orders) == 20 && len(without.alerts) == 20 })
	})
}

func TestUnreliableEventsOverTheRateOrWithNoConnectionAreDroppedAndCounted(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{Events: unreliable, EventRate: 100}, func(r *rig) {
		p := r.add(newGroup(), netsync.ClientConfig{Events: unreliable})
		events.Send(p.g, Order{N: -1})
		r.until(func() bool { return p.ID() != 0 })
		assert.Equal(r, 1, p.Stats().EventsDropped)
		for range 100 {
			for range 20 {
				events.Send(p.g, Order{})
			}
			r.ticks(1)
		}
		r.ticks(1)
		assert.Empty(r, r.left)
		assert.LessOrEqual(r, len(r.orders), 500+164)
		assert.Equal(r, 2000, len(r.orders)+r.server.EventsDropped())
	})
}

func TestAnUnreliableEventThatNamesAnEntityFindsIt(t *testing.T) {
	run(t, badLink(1), netsync.ServerConfig{Events: unreliable}, func(r *rig) {
		p := r.joinWith(unreliable)
		p.onAlert = func(a Alert) { require.True(r, p.g.Alive(a.At)) }
		for range 100 {
			netsync.Broadcast(r.g, Alert{At: r.g.Spawn(Health{})})
			r.ticks(1)
		}
		assert.Greater(r, len(p.alerts), 40)
	})
}

func TestAWrappedDialerAddsADelayThatCanChangeAndLosesOnlyUnreliableEvents(t *testing.T) {
	protocol := []netsync.Event{declared[0].Unreliable(), declared[1]}
	run(t, &netsync.Link{}, netsync.ServerConfig{Events: protocol}, func(r *rig) {
		bad, p := &netsync.Link{Seed: 1, Delay: 40 * time.Millisecond}, &player{g: newGroup()}
		p.Client = netsync.NewClient(p.g, bad.WrapDialer(func(context.Context) (netsync.Conn, error) {
			near, far := r.link.Pipe()
			r.serve(inOrder{far})
			return inOrder{near}, nil
		}), netsync.ClientConfig{Events: protocol})
		r.players = append(r.players, p)
		r.ticks(20)
		assert.Equal(r, 80*time.Millisecond, p.Stats().RoundTrip)

		bad.Set(0, 0, 0.5)
		for range 100 {
			events.Send(p.g, Order{})
			netsync.Broadcast(r.g, Alert{})
			r.ticks(1)
		}
		r.until(func() bool { return len(p.alerts) == 100 })
		assert.InDelta(r, 50, len(r.orders), 15)
		r.server.Kick(p.ID(), "done")
		r.until(func() bool { return p.err != nil })
		assert.ErrorIs(r, p.err, netsync.ErrKicked)
	})
}

func TestAnUnreliableEventDoesNotWaitForTheEntityThatAnotherNames(t *testing.T) {
	run(t, badLink(1), netsync.ServerConfig{Events: unreliable}, func(r *rig) {
		p, early := r.joinWith(unreliable), 0
		p.onAlert = func(a Alert) {
			if a.At.IsZero() && p.g.Len() < a.N {
				early++
			}
		}
		for range 100 {
			netsync.Broadcast(r.g, Alert{At: r.g.Spawn(Health{})})
			netsync.Broadcast(r.g, Alert{N: r.g.Len()})
			r.ticks(1)
		}
		assert.Positive(r, early)
	})
}

func TestOnlyTheUnreliableEventsOverTheRateAreDropped(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{Events: unreliable, EventRate: 100}, func(r *rig) {
		p := r.joinWith(unreliable)
		for range 100 {
			for range 20 { // in one message, of which 5 are within the rate
				events.Send(p.g, Order{})
			}
			r.ticks(1)
		}
		assert.GreaterOrEqual(r, len(r.orders), 500)
	})
}

func TestUnderABudgetTheEntityThatAnUnreliableEventNamesGoesFirst(t *testing.T) {
	run(t, badLink(1), netsync.ServerConfig{Events: unreliable, Budget: 400}, func(r *rig) {
		p := r.joinWith(unreliable)
		p.onAlert = func(a Alert) { require.True(r, p.g.Alive(a.At)) }
		for n := range 40 {
			crowd := r.g.SpawnN(100, Note{"more than the budget carries"})
			if n%2 == 0 {
				netsync.Broadcast(r.g, Alert{At: crowd[99]})
			}
			r.ticks(1)
		}
		assert.Greater(r, len(p.alerts), 5)
	})
}

func TestUnderABudgetAnUnreliableEventReachesNoStrangerAfterARestore(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{Events: unreliable, Budget: 200}, func(r *rig) {
		p, back := r.joinWith(unreliable), jumps["restore"](r, r.g)
		r.g.SpawnN(60, Note{"goblin"})
		r.settle()
		back()
		princesses := r.g.SpawnN(60, Note{"princess"})
		p.onAlert = func(a Alert) { require.Equal(r, "princess", get[Note](r, p.g, a.At).Text) }
		for range 30 {
			for _, e := range princesses {
				netsync.Broadcast(r.g, Alert{At: e})
			}
			r.ticks(1)
		}
		assert.Greater(r, len(p.alerts), 600)
	})
}

package netsync_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
)

func TestADifferentSchemaIsRefusedByName(t *testing.T) {
	type otherHealth struct{ HP float32 }
	withHealth := func(health ...member.Definition) *group.Group {
		g := group.New()
		g.Register(append(health, member.Define[Note]("note"), member.Define[Target]("target"), member.Define[Bag]("bag"), member.Define[Position]("position"))...)
		return g
	}
	same := member.Define[Health]("health")
	order, alert := declared[0], declared[1]
	for name, c := range map[string]struct {
		g      *group.Group
		events []netsync.Event
		named  string
	}{
		"a field":          {withHealth(member.Define[otherHealth]("health")), declared, "health"},
		"a lost component": {withHealth(), declared, "health"},
		"a lost event":     {withHealth(same), []netsync.Event{alert}, `server has the event "order"`},
		"an earlier one":   {withHealth(same), []netsync.Event{order}, `server has the event "alert"`},
		"an extra event":   {withHealth(same), []netsync.Event{alert, order, netsync.FromClient[Note]("zap")}, `client has the event "zap"`},
		"a direction":      {withHealth(same), []netsync.Event{alert, netsync.FromServer[Order]("order")}, "opposite"},
		"an event's field": {withHealth(same), []netsync.Event{alert, netsync.FromClient[Note]("order")}, `"order"`},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
				r.g.Spawn(Note{"secret"})
				p := r.add(c.g, netsync.ClientConfig{Events: c.events})
				r.until(func() bool { return p.err != nil })
				assert.ErrorIs(r, p.err, netsync.ErrSchema)
				assert.ErrorContains(r, p.err, c.named)
				assert.NotContains(r, p.received(), "secret")
				assert.Empty(r, r.joined)
			})
		})
	}
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) { // order and members do not matter
		r.add(withHealth(same), netsync.ClientConfig{Events: []netsync.Event{alert, order}})
		r.settle()
	})
}

func TestAComponentDeclaredLaterIsPartOfTheSchema(t *testing.T) {
	type mana struct{ Points int }
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		outdated := r.join()
		r.g.Register(member.Define[mana]("mana"))
		e := r.g.Spawn(mana{3})
		r.until(func() bool { return outdated.err != nil })
		assert.ErrorIs(r, outdated.err, netsync.ErrSchema)
		assert.ErrorContains(r, outdated.err, "mana")

		g := newGroup()
		g.Register(member.Define[mana]("mana"))
		r.add(g, netsync.ClientConfig{})
		r.until(func() bool { return g.Alive(e) })
	})
}

func TestAuthenticationComesBeforeAnyState(t *testing.T) {
	attempts := 0
	config := netsync.ServerConfig{Authenticate: func(_ context.Context, login netsync.Login) (string, error) {
		attempts++
		if string(login.Credentials) != "sesame" {
			return "", errors.New("wrong word")
		}
		return "ali", nil
	}}
	run(t, &netsync.Link{}, config, func(r *rig) {
		r.g.Spawn(Note{"treasure"})
		thief := r.add(newGroup(), netsync.ClientConfig{Credentials: []byte("barley")})
		r.ticks(200)
		assert.ErrorIs(r, thief.err, netsync.ErrDenied)
		assert.EqualError(r, thief.err, "netsync: access denied: wrong word")
		assert.NotContains(r, thief.received(), "treasure")
		assert.Equal(r, 1, attempts)

		ali := r.add(newGroup(), netsync.ClientConfig{Credentials: []byte("sesame")})
		r.ticks(3)
		assert.Contains(r, ali.received(), "treasure")
		assert.Equal(r, []netsync.Joined{{Client: ali.ID(), Name: "ali"}}, r.joined)
	})
}

func TestSlowAuthenticationDelaysNobodyAndIsCutShort(t *testing.T) {
	config := netsync.ServerConfig{HandshakeTimeout: time.Second, Authenticate: func(ctx context.Context, login netsync.Login) (string, error) {
		if len(login.Credentials) > 0 {
			<-ctx.Done()
		}
		return "", nil
	}}
	run(t, &netsync.Link{}, config, func(r *rig) {
		start := time.Now()
		slow := r.add(newGroup(), netsync.ClientConfig{Credentials: []byte("slow")})
		r.join()
		assert.Equal(r, 2*tick, time.Since(start))
		r.until(func() bool { return slow.Err() != nil })
		assert.ErrorIs(r, slow.Err(), netsync.ErrTimeout)
		assert.Len(r, r.joined, 1)
	})
}

func TestAKickedClientGetsItsEventsAndTheReasonAndStaysAway(t *testing.T) {
	run(t, &netsync.Link{Seed: 1, Loss: 0.3, Delay: 10 * time.Millisecond}, netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		id := p.ID()
		netsync.SendTo(r.g, id, Alert{N: 1})
		require.True(r, r.server.Kick(id, "idle"))
		r.ticks(200)
		assert.ErrorIs(r, p.err, netsync.ErrKicked)
		assert.ErrorContains(r, p.err, "idle")
		assert.Len(r, p.alerts, 1)
		assert.Len(r, r.joined, 1)
		assert.Len(r, r.left, 1)
		assert.False(r, r.server.Kick(id, "again"))
	})
}

func TestAFullServerRefusesUntilThereIsRoom(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{MaxClients: 1}, func(r *rig) {
		first, second := r.join(), r.add(newGroup(), netsync.ClientConfig{})
		r.ticks(2)
		assert.ErrorIs(r, second.Err(), netsync.ErrFull)
		assert.NoError(r, second.err)
		require.NoError(r, first.Close())
		r.until(func() bool { return second.ID() != 0 })
	})
}

func TestAttemptsToConnectBackOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := errors.New("down")
		var attempts []time.Time
		client := netsync.NewClient(newGroup(), func(context.Context) (netsync.Conn, error) {
			attempts = append(attempts, time.Now())
			return nil, down
		}, netsync.ClientConfig{MaxBackoff: time.Second})
		defer client.Close()
		const frame = 5 * time.Millisecond
		for len(attempts) < 9 {
			require.NoError(t, client.Update())
			pass(frame)
		}
		assert.ErrorIs(t, client.Err(), down)
		for i := range 8 {
			wait, most := attempts[i+1].Sub(attempts[i]), min(100*time.Millisecond<<i, time.Second)
			assert.GreaterOrEqual(t, wait, most/2)
			assert.LessOrEqual(t, wait, most+2*frame)
		}
	})
}

func TestAClientGivesUpOnADialOrAServerThatHangs(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		dialing := netsync.NewClient(newGroup(), func(ctx context.Context) (netsync.Conn, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}, netsync.ClientConfig{})
		defer dialing.Close()
		for range 11 * time.Second / tick {
			p.frame()
			require.NoError(r, dialing.Update())
			pass(tick)
		}
		assert.ErrorIs(r, dialing.Err(), netsync.ErrTimeout)
		assert.ErrorIs(r, p.Err(), netsync.ErrTimeout)
		r.settle()
	})
}

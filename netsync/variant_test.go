package netsync_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
)

func TestAnEventCarriesAVariant(t *testing.T) {
	type (
		deed   any
		intent struct{ Deed deed }
	)
	member.Variant[deed](member.Case[Order]("order"), member.Case[string]("chat"))
	synctest.Test(t, func(t *testing.T) {
		world, replica := newGroup(), newGroup()
		protocol := []netsync.Event{netsync.FromClient[intent]("intent")}
		server := netsync.NewServer(world, netsync.ServerConfig{Events: protocol})
		defer server.Close()
		client := netsync.NewClient(replica, new(netsync.Link).Dialer(server), netsync.ClientConfig{Events: protocol})
		defer client.Close()

		events.Send(replica, intent{Order{N: 3}})
		events.Send(replica, intent{"hello"})
		var got []deed
		for range 50 {
			step(server, world, client, replica)
			for _, from := range events.Frame[netsync.From[intent]](world) {
				got = append(got, from.Event.Deed)
			}
		}
		assert.Equal(t, []deed{Order{N: 3}, "hello"}, got)
	})
}

package main

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync"
)

type client struct {
	*netsync.Client
	group       *group.Group
	updated     *join.Query1[join.Read[Player]]
	me          entity.ID
	inputs      uint64
	corrections []int // how far off each wrong prediction was
}

func newClient(dial netsync.Dialer) *client {
	g := newGroup()
	return &client{
		Client: netsync.NewClient(g, dial, netsync.ClientConfig{Events: protocol}),
		group:  g, updated: join.New1[join.Read[Player]](g, join.Changed[Player]()),
	}
}

// press acts on an input at once, and tells the server.
func (c *client) press(dx int) bool {
	predicted := group.Mut[Predicted](c.group, c.me)
	if predicted == nil {
		return false
	}
	c.inputs++
	move := Move{Number: c.inputs, DX: dx}
	predicted.X, predicted.Pending = walk(predicted.X, move), append(predicted.Pending, move)
	events.Send(c.group, move)
	return true
}

func (c *client) frame() error {
	if err := c.Update(); err != nil {
		return err
	}
	for e, row := range c.updated.All() {
		if player := row.Get().Get(); player.Owner == c.ID() {
			c.me = e
			c.reconcile(player)
		}
	}
	c.group.Step()
	return nil
}

// reconcile starts from the server's word and plays the unconfirmed moves again.
func (c *client) reconcile(truth Player) {
	old, known := group.Get[Predicted](c.group, c.me)
	fresh := Predicted{X: truth.X, Pending: slices.DeleteFunc(old.Pending, func(m Move) bool { return m.Number <= truth.LastInput })}
	for _, move := range fresh.Pending {
		fresh.X = walk(fresh.X, move)
	}
	if known && fresh.X != old.X {
		c.corrections = append(c.corrections, fresh.X-old.X)
	}
	group.Set(c.group, c.me, fresh)
}

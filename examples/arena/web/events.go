// Package web is the server's half of the arena in a browser: [Build] makes the
// page, and a [Host] sends the battle to it. The other half, in client, is a Go
// program that runs in the page.
package web

import (
	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/netsync"
)

// Clock tells a page whether the battle is paused, when it joins and when that changes.
type Clock struct{ Paused bool }

// Events are those between a page and the server.
var Events = []netsync.Event{
	// A reliable order would wait for a connection, which might be to another battle.
	netsync.FromClient[battle.Order]("order").Unreliable(),
	netsync.FromServer[Clock]("clock"),
}

package main

import (
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
)

// Player is the server's word on one player.
type Player struct {
	Owner     netsync.ClientID
	X         int
	LastInput uint64 // the number of the last Move that X includes
}

// Move is one frame's input.
type Move struct {
	Number uint64
	DX     int
}

// Predicted is a client's own idea of where its player is.
type Predicted struct {
	X       int
	Pending []Move // those that the server has yet to confirm
}

var (
	shared   = member.NewRegistry(member.Define[Player]("player"))
	local    = member.NewRegistry(member.Define[Predicted]("predicted", member.Transient()))
	protocol = []netsync.Event{netsync.FromClient[Move]("move")}
)

func newGroup() *group.Group {
	g := group.New()
	g.AddWorld("core", shared)
	g.AddWorld("client", local)
	return g
}

// walk is the rule that both ends run. The server does not trust DX.
func walk(x int, m Move) int { return x + min(max(m.DX, -1), 1) }

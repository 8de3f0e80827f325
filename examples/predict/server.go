package main

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
)

// A trap, which no client knows of, throws the first player to reach it back.
const trapAt, trapThrow = 12, 5

type server struct {
	*netsync.Server
	group   *group.Group
	players map[netsync.ClientID]entity.ID
	sprung  bool
}

func newServer() *server {
	g := newGroup()
	return &server{
		Server: netsync.NewServer(g, netsync.ServerConfig{Events: protocol}),
		group:  g, players: map[netsync.ClientID]entity.ID{},
	}
}

func (s *server) tick() error {
	g := s.group
	for _, joined := range events.Frame[netsync.Joined](g) {
		s.players[joined.Client] = g.Spawn(Player{Owner: joined.Client})
	}
	for _, move := range events.Frame[netsync.From[Move]](g) {
		p := group.Mut[Player](g, s.players[move.Client])
		p.X, p.LastInput = walk(p.X, move.Event), move.Event.Number
		if p.X == trapAt && !s.sprung {
			p.X, s.sprung = p.X-trapThrow, true
		}
	}
	for _, left := range events.Frame[netsync.Left](g) {
		g.Despawn(s.players[left.Client])
		delete(s.players, left.Client)
	}
	defer g.Step()
	return s.Update()
}

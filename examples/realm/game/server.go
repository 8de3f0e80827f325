package game

import (
	"context"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
)

// New returns a copy of the game, for a zone or a gateway. The process's name goes into the [Chronicle].
func New(process string) (cluster.Game, error) {
	var server *netsync.Server
	send := schedule.Exclusive(func(*group.Group, schedule.Time) error { return server.Update() })
	rules := schedule.Plugin{Name: "rules", Systems: []schedule.System{
		schedule.PreUpdate.System("chronicle", func(s *schedule.Setup) schedule.Func { return chronicle(s, process) }),
		schedule.PreUpdate.System("land", land),
		schedule.PreUpdate.System("welcome", welcome),
		schedule.Update.System("obey", obey),
		schedule.Update.System("walk", walk),
		schedule.Update.System("travel", travel),
		schedule.FrameEnd.System("send", send),
	}}
	g := group.New()
	app, err := schedule.New(g, schedule.Config{Step: Step}, World, rules, cluster.Plugin())
	if err != nil {
		return cluster.Game{}, err
	}
	server = netsync.NewServer(g, netsync.ServerConfig{Events: Events, Authenticate: believe, Views: true})
	return cluster.Game{App: app, Server: server, Views: views(g, server)}, nil
}

// believe takes a player's word for its name. A real game would check a token.
func believe(_ context.Context, login netsync.Login) (string, error) {
	return string(login.Credentials), nil
}

// views has each player see what is near its character.
func views(g *group.Group, server *netsync.Server) func() {
	area := netsync.NewInterest(server, Sight, SightMargin, func(p Position) (x, y float64) { return p.X, p.Y })
	seats := join.New1[join.Read[Seat]](g, join.Changed[Seat]())
	return func() {
		for e, row := range seats.All() {
			area.Follow(row.Get().Get().Client, e)
		}
	}
}

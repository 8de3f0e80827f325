package shooter

import (
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

// NewServer returns the game's server, and the app that runs it.
func NewServer(more ...schedule.Plugin) (*predict.Server[Input], *schedule.App, error) {
	g := group.New()
	server := predict.NewServer(g, game, predict.ServerConfig[Input]{})
	seen := predict.Remember(server, blend)
	app, err := schedule.New(g, schedule.Config{Step: Step}, append(more, world, server.Plugin(), referee(seen))...)
	return server, app, err
}

// seat gives each client a fighter for as long as it stays.
func seat(s *schedule.Setup) schedule.Func {
	g := s.TakeGroup()
	joins, leaves := schedule.NewReader[netsync.Joined](s), schedule.NewReader[netsync.Left](s)
	owned := group.NewIndex(g, func(owner predict.Owner) netsync.ClientID { return owner.Client })
	return func(schedule.Time) error {
		for _, joined := range joins.Consume() {
			start := starts[int(joined.Client)%len(starts)]
			g.Spawn(predict.Owner{Client: joined.Client}, Fighter{Health: FullHealth}, start)
		}
		for _, left := range leaves.Consume() {
			g.DespawnAll(owned.Find(left.Client))
		}
		return nil
	}
}

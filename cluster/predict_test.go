//go:build !js

package cluster_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

const raceStep = 20 * time.Millisecond

type Distance struct{ Metres int }

// race is a game whose input is a number of metres.
var race = predict.Game[int]{Step: func(g *group.Group) func(*predict.Tick[int]) error {
	return func(t *predict.Tick[int]) error {
		for e, metres := range t.Actors() {
			group.Mut[Distance](g, e).Metres += metres
		}
		return nil
	}
}}

var track = schedule.Plugin{Name: "track", Types: []member.Definition{member.Define[Distance]("distance"), member.Define[Age]("age")}}

// newRace has a crowd that changes in every tick, and that no budget can carry.
func newRace() (cluster.Game, error) {
	g := group.New()
	server := predict.NewServer(g, race, predict.ServerConfig[int]{Net: netsync.ServerConfig{
		Budget: 100, Timeout: patience, Authenticate: func(context.Context, netsync.Login) (string, error) { return "ann", nil },
	}})
	seat := func(s *schedule.Setup) schedule.Func {
		g, joins, crowd := s.TakeGroup(), schedule.NewReader[netsync.Joined](s), join.New1[Age](s.Group)
		return func(now schedule.Time) error {
			for _, joined := range joins.Consume() {
				g.SpawnN(500, Age{})
				g.Spawn(predict.Owner{Client: joined.Client}, Distance{})
			}
			for _, player := range server.Stats() {
				if player.Name != "ann" { // also under an owner that has had no Joined
					return fmt.Errorf("a player is called %q", player.Name)
				}
			}
			for e, row := range crowd.All() {
				row.Get().Ticks = now.Tick * now.Tick * uint64(e.Index())
			}
			return nil
		}
	}
	rules := schedule.Plugin{Name: "rules", Systems: []schedule.System{schedule.Update.System("seat", seat)}}
	app, err := schedule.New(g, schedule.Config{Step: raceStep}, track, rules, server.Plugin(), cluster.Plugin())
	if err != nil {
		return cluster.Game{}, err
	}
	return cluster.Game{App: app, Server: server.Net()}, nil
}

func TestInputsAndPredictionWorkThroughAGatewayWithABudgetAndAFailover(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	start := func(config cluster.ZoneConfig) *turn {
		game, err := newRace()
		require.NoError(t, err)
		return s.process().zone("z", &world{Game: game, g: game.App.Group()}, config)
	}
	z, d, g := start(cluster.ZoneConfig{}), s.gatewayOf(newRace), group.New()
	client := predict.NewClient(g, race, new(netsync.Link).Dialer(d.Server()), predict.ClientConfig[int]{
		Input: func() int { return 1 }, Net: netsync.ClientConfig{Timeout: patience},
	})
	defer func() { assert.NoError(t, client.Close()) }()
	app, err := schedule.New(g, schedule.Config{Step: raceStep}, track, client.Plugin())
	require.NoError(t, err)

	runners, last := join.New1[join.Read[Distance]](g), time.Now()
	// runSmoothly waits until the runner has covered that much with no correction.
	runSmoothly := func(metres int) (reached int) {
		from, corrections := 0, -1
		await(t, "the prediction holds", func() bool {
			elapsed := time.Since(last)
			last = last.Add(elapsed)
			require.NoError(t, app.Update(elapsed))
			require.LessOrEqual(t, runners.Count(), 1)
			for _, row := range runners.All() {
				reached = row.Get().Get().Metres
			}
			if now := client.Stats().Corrections; now != corrections || reached < from {
				from, corrections = reached, now
			}
			return reached-from >= metres+client.Stats().Ahead
		})
		return reached
	}
	runSmoothly(15)
	z.settle().kill()
	z = start(cluster.ZoneConfig{Lease: short}).settle()
	for start := z.Status().Tick; client.Net().Stats().ServerTick < start+10; {
		runSmoothly(15)
	}
	runSmoothly(15)
	assert.Equal(t, 1, client.Net().Stats().Connections)
}

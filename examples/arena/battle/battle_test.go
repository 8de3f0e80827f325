package battle_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func start(t *testing.T, config battle.Config) *schedule.App {
	game, err := battle.New(config)
	require.NoError(t, err)
	return game
}

func play(t *testing.T, game *schedule.App, ticks int) {
	for range ticks {
		require.NoError(t, game.Update(battle.Step))
	}
}

func TestTheBattleGoesOnWithinTheField(t *testing.T) {
	game := start(t, battle.Config{Units: 800})
	play(t, game, 600)
	g := game.Group()
	assert.GreaterOrEqual(t, g.Len(), 800)
	assert.Less(t, g.Len(), 800+battle.Teams*battle.SquadSize)
	for _, kills := range resources.Must[battle.Score](g).Kills {
		assert.Positive(t, kills)
	}
	units := join.New3[join.Read[battle.Position], join.Read[battle.HealthBar], join.Maybe[battle.Post]](g)
	require.Equal(t, g.Len(), units.Count())
	for unit, row := range units.All() {
		position, bar, post := row.Get()
		assert.InDelta(t, battle.Width/2, position.Get().X, battle.Width/2)
		assert.InDelta(t, battle.Height/2, position.Get().Y, battle.Height/2)
		assert.InDelta(t, 0.5, bar.Get().Fill, 0.5)
		if of, ok := post.Get(); ok {
			unit = of.Leader
		}
		assert.True(t, tags.Of[battle.Leader](g).Has(unit), "no unit outlives its leader")
	}
}

func TestUnitsHaveLivingEnemiesAsTargets(t *testing.T) {
	game := start(t, battle.Config{Units: 800})
	play(t, game, 300)
	g := game.Group()
	fighters := join.New2[join.Read[battle.Target], join.Read[battle.Team]](g)
	require.Positive(t, fighters.Count())
	for _, row := range fighters.All() {
		target, team := row.Get()
		other, alive := group.Get[battle.Team](g, target.Get().Enemy)
		assert.True(t, alive)
		assert.NotEqual(t, team.Get(), other)
	}
}

func TestOnlyTheSeedDecidesTheBattle(t *testing.T) {
	outcome := func(seed uint64, workers int) uint64 {
		game := start(t, battle.Config{Units: 2000, Seed: seed, Workers: workers})
		play(t, game, 80)
		hash, err := snapshot.Hash(game.Group())
		require.NoError(t, err)
		return hash
	}
	want := outcome(1, 1)
	assert.Equal(t, want, outcome(1, 2))
	assert.Equal(t, want, outcome(1, 8))
	assert.NotEqual(t, want, outcome(2, 1))
}

func TestAnOrderRalliesATeamAndBadOnesDoNoHarm(t *testing.T) {
	game := start(t, battle.Config{Units: 400})
	g, nan := game.Group(), float32(math.NaN())
	events.Send(g, battle.Order{Team: 0, To: battle.Vec{X: 200, Y: 200}})
	events.Send(g, battle.Order{Team: battle.Teams})
	events.Send(g, battle.Order{Team: 3, To: battle.Vec{X: 1e30, Y: nan}})
	play(t, game, 250)

	assert.Equal(t, battle.Vec{X: battle.Width}, resources.Must[battle.Rallies](g)[3].At)
	team := join.New1[join.Read[battle.Position]](g, join.Equal(battle.Team(0)))
	require.Positive(t, team.Count())
	for _, row := range team.All() {
		at := row.Get().Get()
		assert.Less(t, math.Hypot(float64(at.X-200), float64(at.Y-200)), 200.0)
	}
}

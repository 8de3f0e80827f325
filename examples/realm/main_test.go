//go:build !js

package main

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/examples/realm/game"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/resources"
)

func TestBotsTradeAndTravelInOneProcess(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), options{duration: 2 * time.Second, bots: 16, seed: 1}, &out))
	assert.Regexp(t, `16 characters made [1-9]\d* journeys, and hold all 1600 gold \(the richest [1-9]\d\d`, out.String())
	assert.NotContains(t, out.String(), "the richest 100)")
}

// still is a realm at rest, with one bot whose group is written by hand.
type still struct {
	zones  map[string]*group.Group
	west   *group.Group
	claims map[string]claim
	bot    *game.Bot
	hero   entity.ID
	pouch  entity.ID
}

func newStill(t *testing.T) *still {
	s := &still{zones: map[string]*group.Group{}, claims: map[string]claim{"a": {game.West, 0, 5}, "b": {game.West, 6, 9}}}
	for _, zone := range []string{game.West, game.East} {
		empty, err := game.New("")
		require.NoError(t, err)
		s.zones[zone] = empty.App.Group()
	}
	s.west = s.zones[game.West]
	for range 10 {
		s.west.Step()
	}
	resources.Insert(s.west, game.Chronicle{Reigns: []game.Reign{{Process: "a"}, {Process: "b", From: 6}}})
	s.hero = s.west.Spawn(game.Character{Name: "bot"}, game.Position{}, game.Seat{Client: 1})
	s.pouch = s.west.Spawn(group.ChildOf{Parent: s.hero}, game.Pouch{Gold: game.StartingGold})

	server := netsync.NewServer(s.west, netsync.ServerConfig{Events: game.Events})
	s.bot = game.NewBot("bot", new(netsync.Link).Dialer(server), rand.New(rand.NewPCG(1, 1)))
	t.Cleanup(func() { assert.NoError(t, errors.Join(s.bot.Client.Close(), server.Close())) })
	for deadline := time.Now().Add(time.Minute); s.bot.Client.ID() == 0; time.Sleep(time.Millisecond) {
		require.NoError(t, errors.Join(server.Update(), s.bot.Play(true)))
		require.True(t, time.Now().Before(deadline))
	}
	return s
}

func TestTheAuditFindsEachFault(t *testing.T) {
	for want, fault := range map[string]func(*still){
		"":                       func(*still) {},
		"has 99 gold":            func(s *still) { group.Mut[game.Pouch](s.west, s.pouch).Gold-- },
		"is doubled":             func(s *still) { s.zones[game.East].Spawn(game.Character{Name: "bot"}, game.Position{}) },
		"is lost":                func(s *still) { s.west.DespawnRecursive(s.hero) },
		"had ticks 0 to 7":       func(s *still) { s.claims["a"] = claim{game.West, 0, 7} },
		"had ticks 6 to 11":      func(s *still) { s.claims["b"] = claim{game.West, 6, 11} },
		"durable ticks are lost": func(s *still) { s.claims["c"] = claim{game.West, 2, 3} },
		"is not seated":          func(s *still) { group.Set(s.west, s.hero, game.Seat{Client: 2}) },
		"differs from its view":  func(s *still) { group.Mut[game.Pouch](s.bot.Group, s.pouch).Gold++ },
	} {
		s := newStill(t)
		fault(s)
		_, err := audit(s.zones, s.claims, []*game.Bot{s.bot})
		if want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, want)
		}
	}
}

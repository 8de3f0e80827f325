//go:build !js

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/examples/realm/game"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
)

// fetchZones returns the zones as they are stored, which owes nothing to any owner's memory.
func fetchZones(ctx context.Context, c *cluster.Cluster) (map[string]*group.Group, error) {
	zones := map[string]*group.Group{}
	for _, zone := range []string{game.West, game.East} {
		empty, err := game.New("")
		if err != nil {
			return nil, err
		}
		var stored bytes.Buffer
		if err := c.Fetch(ctx, &stored, zone); err != nil {
			return nil, err
		}
		zones[zone] = empty.App.Group()
		if err := snapshot.Replay(&stored, zones[zone]); err != nil {
			return nil, err
		}
	}
	return zones, nil
}

// findings is what an audit has counted.
type findings struct{ characters, gold, richest, journeys, reigns, clients int }

func (f findings) String() string {
	return fmt.Sprintf("%d characters made %d journeys, and hold all %d gold (the richest %d); no durable tick of %d owners is lost; %d clients equal their views",
		f.characters, f.journeys, f.gold, f.richest, f.reigns, f.clients)
}

// whereabouts is a character in its zone.
type whereabouts struct {
	zone   *group.Group
	entity entity.ID
}

// audit checks a realm that has come to rest.
func audit(zones map[string]*group.Group, claims map[string]claim, bots []*game.Bot) (f findings, err error) {
	characters := map[string]whereabouts{}
	for _, g := range zones {
		for e, row := range join.New2[join.Read[game.Character], join.Read[game.Position]](g).All() {
			character, at := row.Get()
			name := character.Get().Name
			if _, twice := characters[name]; twice {
				return f, fmt.Errorf("the character %s is doubled", name)
			}
			if at.Get() != character.Get().Goal {
				return f, fmt.Errorf("the character %s has not come to rest", name)
			}
			characters[name] = whereabouts{g, e}
			f.journeys += character.Get().Journeys
		}
		for _, row := range join.New1[join.Read[game.Pouch]](g).All() {
			f.gold += row.Get().Get().Gold
			f.richest = max(f.richest, row.Get().Get().Gold)
		}
	}
	f.characters, f.reigns, f.clients = len(characters), len(claims), len(bots)
	for _, bot := range bots {
		if _, there := characters[bot.Name]; !there {
			return f, fmt.Errorf("the character %s is lost", bot.Name)
		}
	}
	if want := f.characters * game.StartingGold; f.gold != want {
		return f, fmt.Errorf("the realm has %d gold, and should have %d", f.gold, want)
	}
	for process, c := range claims {
		err = errors.Join(err, checkClaim(zones[c.zone], process, c))
	}
	for _, bot := range bots {
		err = errors.Join(err, checkView(bot, characters[bot.Name]))
	}
	return f, err
}

// checkClaim finds the ticks that an owner called durable in the zone's own history.
func checkClaim(zone *group.Group, process string, c claim) error {
	if c.durable == c.from {
		return nil
	}
	reigns := resources.Must[game.Chronicle](zone).Reigns
	at := slices.Index(reigns, game.Reign{Process: process, From: c.from})
	end := zone.Tick()
	if at+1 < len(reigns) {
		end = reigns[at+1].From
	}
	if at < 0 || end < c.durable {
		return fmt.Errorf("durable ticks are lost: an owner of %s had ticks %d to %d, and the history is %v", c.zone, c.from, c.durable, reigns)
	}
	return nil
}

// checkView works out from the zone what a bot should see, and compares.
func checkView(bot *game.Bot, own whereabouts) error {
	g := own.zone
	if seat, _ := group.Get[game.Seat](g, own.entity); seat.Client != bot.Client.ID() {
		return errors.Join(fmt.Errorf("%s is not seated at its character", bot.Name), bot.Client.Err())
	}
	source := delta.NewSource(g)
	defer source.Close()
	view := delta.NewView(source)
	view.ShowTrees()
	eye, _ := group.Get[game.Position](g, own.entity)
	for e, row := range join.New1[join.Read[game.Position]](g, join.With[game.Character]()).All() {
		distance := eye.Distance(row.Get().Get())
		if distance <= game.Sight || distance <= game.Sight+game.SightMargin && bot.Group.Alive(e) {
			view.Show(e)
		}
	}
	if _, err := source.Capture(); err != nil {
		return err
	}
	if _, _, err := view.Encode(delta.Cursor{}); err != nil {
		return err
	}
	if err := view.Compare(bot.Group); err != nil {
		return fmt.Errorf("%s differs from its view: %w", bot.Name, err)
	}
	return nil
}

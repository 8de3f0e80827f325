//go:build js && wasm

package main

import (
	"cmp"
	"encoding/binary"
	"math"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/examples/arena/web"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/ws"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/tags"
)

type replica struct {
	app       *schedule.App
	client    *netsync.Client
	positions *netsync.Interpolator[battle.Position]
	// units joins three worlds: the server's "core" and "game", and this page's "ui".
	units   *join.Query4[join.Read[battle.Team], join.Read[battle.HealthBar], join.Maybe[battle.Burning], join.Maybe[battle.Chilled]]
	leaders *tags.Set

	strength [battle.Teams]int // as last drawn
	link     link
}

func newReplica(server string) (*replica, error) {
	app, err := battle.NewView()
	if err != nil {
		return nil, err
	}
	g := app.Group()
	client := netsync.NewClient(g, ws.Dialer(server), netsync.ClientConfig{
		Events: web.Events, Timeout: time.Minute, MaxBackoff: 2 * time.Second,
	})
	return &replica{
		app: app, client: client,
		positions: netsync.Interpolate(client, 2*battle.Step, between),
		units:     join.New4[join.Read[battle.Team], join.Read[battle.HealthBar], join.Maybe[battle.Burning], join.Maybe[battle.Chilled]](g),
		leaders:   tags.Of[battle.Leader](g),
	}, nil
}

func between(a, b battle.Position, t float64) battle.Position {
	return battle.Position{Vec: battle.Vec{X: a.X + (b.X-a.X)*float32(t), Y: a.Y + (b.Y-a.Y)*float32(t)}}
}

func (r *replica) advance(dt time.Duration) {
	failure := r.client.Update()
	r.link.observe(r.app.Group(), r.client, dt)
	r.link.failure = cmp.Or(failure, r.app.Update(max(dt, 0)))
}

// order is sent by the next frame's Update.
func (r *replica) order(o battle.Order) { events.Send(r.app.Group(), o) }

// The flags of a sprite.
const (
	isLeader = 1 << iota
	isBurning
	isChilled
)

// appendSprites appends 12 bytes for each unit: x and y as little-endian float32,
// then a byte each for its team, its flags and its health bar out of 255, and a spare.
func (r *replica) appendSprites(sprites []byte) []byte {
	clear(r.strength[:])
	for unit, row := range r.units.All() {
		team, bar, burning, chilled := row.Get()
		at, _ := r.positions.Get(unit)
		flags := flagIf(r.leaders.Has(unit), isLeader) | flagIf(burning != nil, isBurning) | flagIf(chilled != nil, isChilled)
		side := team.Get() % battle.Teams
		sprites = binary.LittleEndian.AppendUint32(sprites, math.Float32bits(at.X))
		sprites = binary.LittleEndian.AppendUint32(sprites, math.Float32bits(at.Y))
		sprites = append(sprites, byte(side), flags, byte(255*min(bar.Get().Fill, 1)), 0)
		r.strength[side]++
	}
	return sprites
}

func flagIf(holds bool, flag byte) byte {
	if holds {
		return flag
	}
	return 0
}

func (r *replica) nearest(to battle.Vec) (nearest entity.ID) {
	least := math.Inf(1)
	for unit, at := range r.positions.All() {
		if distance := math.Hypot(float64(at.X-to.X), float64(at.Y-to.Y)); distance < least {
			nearest, least = unit, distance
		}
	}
	return nearest
}

// status is in the types that syscall/js converts.
func (r *replica) status() map[string]any {
	g, stats := r.app.Group(), r.client.Stats()
	score, _ := resources.Get[battle.Score](g)
	rallies, _ := resources.Get[battle.Rallies](g)
	var teams []any
	for team, rally := range rallies {
		left := float64(rally.Until-min(rally.Until, stats.ServerTick)) / battle.RallyTicks
		teams = append(teams, map[string]any{
			"units": r.strength[team], "kills": score.Kills[team],
			"rally": map[string]any{"x": rally.At.X, "y": rally.At.Y, "left": left},
		})
	}
	cause := ""
	if err := cmp.Or(r.link.failure, r.client.Err()); err != nil {
		cause = err.Error()
	}
	return map[string]any{
		"link": r.link.state(r.client), "cause": cause, "tick": stats.ServerTick, "teams": teams,
		"roundTrip": stats.RoundTrip.Seconds() * 1000, "received": stats.BytesReceived, "bars": g.World("ui").Len(),
	}
}

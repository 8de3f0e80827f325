//go:build js && wasm

// Browser is the client that runs in the shooter's page. The page gives it the
// controls and the settings, and draws what it returns.
package main

import (
	"cmp"
	"log"
	"os"
	"syscall/js"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/examples/predict/shooter"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/ws"
	"github.com/orrery/orrery/predict"
)

// object and list are the types that syscall/js converts.
type (
	object = map[string]any
	list   = []any
)

type player struct {
	*shooter.Client
	link    *netsync.Link
	allAids predict.Aids
	walls   *predict.Drawing[shooter.Wall]
	medkits *predict.Drawing[shooter.Medkit]
	sounds  *events.Reader[shooter.Sound]

	input   shooter.Input
	pointer shooter.Position
	clicked bool // since the last tick, which a short click can fall between
}

func main() {
	p := &player{link: &netsync.Link{}}
	var err error
	p.Client, err = shooter.NewClient(p.link.WrapDialer(ws.Dialer(os.Getenv("SERVER"))), p.controls)
	if err != nil {
		log.Fatal(err)
	}
	p.allAids, p.sounds = p.Aids(), events.NewReader[shooter.Sound](p.App.Group())
	p.walls, p.medkits = predict.Draw[shooter.Wall](p, nil), predict.Draw[shooter.Medkit](p, nil)
	js.Global().Call("clientStarted", object{
		"width": shooter.Width, "height": shooter.Height, "radius": shooter.Radius, "fullHealth": shooter.FullHealth,
		"configure": js.FuncOf(func(_ js.Value, args []js.Value) any { p.configure(args[0]); return nil }),
		"frame":     js.FuncOf(func(_ js.Value, args []js.Value) any { return p.frame(args[0], args[1]) }),
	})
	select {}
}

func milliseconds(v js.Value) time.Duration {
	return time.Duration(max(v.Float(), 0) * float64(time.Millisecond))
}

func (p *player) configure(settings js.Value) {
	p.link.Set(milliseconds(settings.Get("delay")), 0, settings.Get("loss").Float()/100)
	aids := p.allAids
	aids.Prediction = settings.Get("prediction").Bool()
	if !settings.Get("repeats").Bool() {
		aids.Repeats = 0
	}
	if !settings.Get("smoothing").Bool() {
		aids.Smoothing = 0
	}
	if !settings.Get("interpolation").Bool() {
		aids.Delay = 0
	}
	p.SetAids(aids)
	p.input.Uncompensated = !settings.Get("compensation").Bool()
}

func (p *player) controls() shooter.Input {
	input := p.input
	me, _ := p.Me()
	from, _ := p.Positions.Get(me)
	input.Aim, input.Fire = from.AimAt(p.pointer), input.Fire || p.clicked
	p.clicked = false
	return input
}

// frame plays for the time since the last frame, and returns what to draw.
func (p *player) frame(elapsed, controls js.Value) object {
	p.input.X, p.input.Y = int8(controls.Get("x").Int()), int8(controls.Get("y").Int())
	p.input.Fire = controls.Get("fire").Bool()
	p.clicked = p.clicked || p.input.Fire
	p.pointer = shooter.Position{X: controls.Get("aimX").Float(), Y: controls.Get("aimY").Float()}
	problem := ""
	if err := cmp.Or(p.App.Update(milliseconds(elapsed)), p.Net().Err()); err != nil {
		problem = err.Error()
	}

	var walls, sounds list
	for _, wall := range p.walls.All() {
		walls = append(walls, object{"x": wall.X, "y": wall.Y, "w": wall.W, "h": wall.H})
	}
	for _, sound := range p.sounds.Consume() {
		sounds = append(sounds, string(sound))
	}
	return object{
		"walls": walls, "things": p.things(), "sounds": sounds, "problem": problem,
		"roundTrip": p.Net().Stats().RoundTrip.Milliseconds(), "ahead": p.Stats().Ahead, "corrections": p.Stats().Corrections,
	}
}

func (p *player) things() (things list) {
	for e, at := range p.Positions.All() {
		thing := p.describe(e)
		thing["x"], thing["y"], thing["mine"] = at.X, at.Y, p.Owns(e)
		things = append(things, thing)
	}
	return things
}

func (p *player) describe(e entity.ID) object {
	if f, isFighter := p.Fighters.Get(e); isFighter {
		return object{"kind": "fighter", "health": f.Health, "score": f.Score, "down": f.Down > 0}
	}
	if _, isMedkit := p.medkits.Get(e); isMedkit {
		return object{"kind": "medkit"}
	}
	return object{"kind": "bullet"}
}

//go:build js && wasm

// Client is the replica that runs in the arena's page. It follows the server over
// a WebSocket, keeps health bars in a world of its own, and tells the page what to draw.
package main

import (
	"log"
	"os"
	"syscall/js"
	"time"

	"github.com/orrery/orrery/examples/arena/battle"
)

func main() {
	r, err := newReplica(os.Getenv("SERVER"))
	if err != nil {
		log.Fatal(err)
	}
	point := func(x, y js.Value) battle.Vec { return battle.Vec{X: float32(x.Float()), Y: float32(y.Float())} }
	var sprites []byte
	exports := map[string]any{"width": battle.Width, "height": battle.Height}
	for name, f := range map[string]func(args []js.Value) any{
		// advance(milliseconds) runs a frame.
		"advance": func(args []js.Value) any {
			r.advance(time.Duration(args[0].Float() * float64(time.Millisecond)))
			return nil
		},
		// sprites() returns a Uint8Array; see appendSprites.
		"sprites": func([]js.Value) any {
			sprites = r.appendSprites(sprites[:0])
			array := js.Global().Get("Uint8Array").New(len(sprites))
			js.CopyBytesToJS(array, sprites)
			return array
		},
		"status": func([]js.Value) any { return r.status() },
		// order(team, x, y) asks the server to rally a team.
		"order": func(args []js.Value) any {
			r.order(battle.Order{Team: battle.Team(args[0].Int()), To: point(args[1], args[2])})
			return nil
		},
		// nearest(x, y) returns the handle of a unit, which is the same on the server.
		"nearest": func(args []js.Value) any { return r.nearest(point(args[0], args[1])).String() },
	} {
		exports[name] = js.FuncOf(func(_ js.Value, args []js.Value) any { return f(args) })
	}
	js.Global().Call("replicaStarted", exports)
	select {}
}

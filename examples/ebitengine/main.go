// Command ebitengine runs Orrery under the loop of Ebitengine: balls bounce at a
// fixed step, a click adds one, and the space bar pauses.
//
// It is a module of its own, so that Orrery does not depend on Ebitengine.
package main

import (
	"errors"
	"image/color"
	"log"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
	"github.com/hajimehoshi/ebiten/v2/vector"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
)

type game struct {
	app   *schedule.App
	balls *join.Query1[join.Read[Ball]]
	last  time.Time
}

// Update turns input into events and gives the time that passed to the scheduler.
func (g *game) Update() error {
	if inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft) {
		x, y := ebiten.CursorPosition()
		events.Send(g.app.Group(), Throw{X: float32(x), Y: float32(y)})
	}
	if inpututil.IsKeyJustPressed(ebiten.KeySpace) {
		g.togglePause()
	}

	now := time.Now()
	err := g.app.Update(now.Sub(g.last))
	g.last = now
	if errors.Is(err, schedule.ErrFinished) {
		return ebiten.Termination
	}
	return err
}

func (g *game) togglePause() {
	if g.app.Paused() {
		g.app.Resume()
	} else {
		g.app.Pause()
	}
}

// Draw only reads the group.
func (g *game) Draw(screen *ebiten.Image) {
	for _, row := range g.balls.All() {
		ball := row.Get().Get()
		vector.DrawFilledCircle(screen, ball.X, ball.Y, 6, color.White, true)
	}
}

func (g *game) Layout(int, int) (int, int) { return width, height }

func main() {
	world := group.New()
	app, err := schedule.New(world, schedule.Config{}, bouncing)
	if err != nil {
		log.Fatal(err)
	}
	ebiten.SetTPS(ebiten.SyncWithFPS) // the scheduler keeps the fixed step
	g := &game{app: app, balls: join.New1[join.Read[Ball]](world), last: time.Now()}
	if err := errors.Join(ebiten.RunGame(g), app.Close()); err != nil {
		log.Fatal(err)
	}
}

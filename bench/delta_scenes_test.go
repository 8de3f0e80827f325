package bench_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
)

// scene is a game whose bytes are counted. It returns its group, an empty one for a
// replica, and a function that plays a tick and says how many things it changed.
type scene func(testing.TB) (server, client *group.Group, step func() int)

func cubesScene(testing.TB) (server, client *group.Group, step func() int) {
	server = newCubeGroup()
	return server, newCubeGroup(), startCubes(server)
}

func levelScene(testing.TB) (server, client *group.Group, step func() int) {
	server = newLevelGroup()
	return server, newLevelGroup(), startLevel(server)
}

// arenaScene is the battle of examples/arena, counted by the tick.
func arenaScene(units int) scene {
	return func(t testing.TB) (server, client *group.Group, step func() int) {
		game, err := battle.New(battle.Config{Units: units, Seed: 1, Workers: 1})
		require.NoError(t, err)
		view, err := battle.NewView()
		require.NoError(t, err)
		return game.Group(), view.Group(), func() int {
			require.NoError(t, game.Update(battle.Step))
			return 1
		}
	}
}

type (
	cubePosition struct{ X, Y, Z float32 }
	cubeRotation struct{ X, Y, Z, W float32 }
)

func newCubeGroup() *group.Group {
	g := group.New()
	g.Register(
		member.Define[cubePosition]("position", member.Quantize("", -64, 63, 1.0/512)),
		member.Define[cubeRotation]("rotation", member.Quantize("", -1, 1, 1.0/362)),
	)
	return g
}

// cube is the part of a body that is not sent.
type cube struct {
	entity             entity.ID
	at, velocity, spin [3]float64
	turn               [4]float64
	flying             bool
}

// startCubes has 901 cubes at 60 Hz, of which about 160 are in flight: thrown at up
// to 5 m/s along each axis, spinning at up to 5 radians a second, and bouncing.
func startCubes(g *group.Group) func() int {
	r, cubes := rand.New(rand.NewPCG(9, 1)), make([]cube, 901)
	for i := range cubes {
		c := &cubes[i]
		c.at, c.turn = [3]float64{float64(i%30) - 15, 0.5, float64(i/30) - 15}, [4]float64{3: 1}
		c.entity = g.Spawn()
		c.publish(g)
	}
	return func() (moving int) {
		for i := range cubes {
			c := &cubes[i]
			if !c.flying && r.IntN(420) == 0 {
				c.throw(r)
			}
			if c.flying {
				c.fly(1.0 / 60)
				c.publish(g)
				moving++
			}
		}
		g.Step()
		return moving
	}
}

func (c *cube) throw(r *rand.Rand) {
	c.flying = true
	for i := range 3 {
		c.velocity[i], c.spin[i] = 10*r.Float64()-5, 10*r.Float64()-5
	}
	c.velocity[1] = 2 + 3*r.Float64()
}

func (c *cube) fly(dt float64) {
	c.velocity[1] -= 9.8 * dt
	for i := range 3 {
		c.at[i] += c.velocity[i] * dt
	}
	q, w := c.turn, c.spin
	change := [4]float64{
		w[0]*q[3] + w[1]*q[2] - w[2]*q[1], w[1]*q[3] + w[2]*q[0] - w[0]*q[2],
		w[2]*q[3] + w[0]*q[1] - w[1]*q[0], -w[0]*q[0] - w[1]*q[1] - w[2]*q[2],
	}
	for i := range q {
		q[i] += change[i] * dt / 2
	}
	length := math.Hypot(math.Hypot(q[0], q[1]), math.Hypot(q[2], q[3]))
	for i := range q {
		c.turn[i] = q[i] / length
	}
	if c.at[1] < 0.5 {
		c.bounce()
	}
}

func (c *cube) bounce() {
	c.at[1] = 0.5
	c.velocity = [3]float64{0.7 * c.velocity[0], -0.6 * c.velocity[1], 0.7 * c.velocity[2]}
	for i := range c.spin {
		c.spin[i] *= 0.7
	}
	c.flying = c.velocity[1] > 0.6
}

func (c *cube) publish(g *group.Group) {
	group.Set(g, c.entity, cubePosition{float32(c.at[0]), float32(c.at[1]), float32(c.at[2])})
	group.Set(g, c.entity, cubeRotation{float32(c.turn[0]), float32(c.turn[1]), float32(c.turn[2]), float32(c.turn[3])})
}

// sceneLevel takes about 70 kB.
type sceneLevel struct {
	Tiles  []uint16
	Chat   []string
	Scores map[string]int32
}

func newLevelGroup() *group.Group {
	g := group.New()
	g.Register(member.Define[sceneLevel]("level"))
	return g
}

// startLevel changes a tile and a score each tick, and appends a line to a log that drops its oldest.
func startLevel(g *group.Group) func() int {
	r := rand.New(rand.NewPCG(9, 2))
	player := func() string { return fmt.Sprint("player ", r.IntN(1000)) }
	line := func() string {
		return fmt.Sprintf("%s: meet me at %d,%d with %d arrows", player(), r.IntN(128), r.IntN(128), r.IntN(99))
	}
	level := sceneLevel{Tiles: make([]uint16, 128*128), Scores: map[string]int32{}}
	for i := range level.Tiles {
		level.Tiles[i] = uint16(r.IntN(300))
	}
	for range 600 {
		level.Chat = append(level.Chat, line())
		level.Scores[player()]++
	}
	e := g.Spawn(level)
	return func() int {
		level := group.Mut[sceneLevel](g, e)
		level.Tiles[r.IntN(len(level.Tiles))] = uint16(r.IntN(300))
		level.Chat = append(level.Chat[1:], line())
		level.Scores[player()]++
		g.Step()
		return 1
	}
}

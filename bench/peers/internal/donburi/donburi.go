// Package donburi does the workloads that donburi has a way for: stored queries,
// and entries that reach components through their types. It has no chunks, no
// joins, and no batch that writes values.
package donburi

import (
	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/filter"

	w "github.com/orrery/orrery/bench/internal/workload"
)

// Workloads has donburi's side of each workload, by name.
var Workloads = map[string]func(n int) w.Case{
	"query by rows":                       queryRows,
	"get by key, shuffled":                getShuffled,
	"long body, 3 elements":               flyThree,
	"long body, 6 elements":               flySix,
	"long body, 8 elements":               flyEight,
	"transform from the parent's, by key": transformByKey,
	"frame of 50 queries":                 frame,
	"spawn":                               spawning,
	"spawn, 6 components of 160 bytes":    spawnSoldiers,
	"despawn":                             despawning,
	"add and remove":                      toggling,
}

var (
	position = donburi.NewComponentType[w.Position]()
	velocity = donburi.NewComponentType[w.Velocity]()
	place    = donburi.NewComponentType[w.Place]()
	motion   = donburi.NewComponentType[w.Motion]()
	stats    = donburi.NewComponentType[w.Stats]()
	health   = donburi.NewComponentType[w.Health]()
	heading  = donburi.NewComponentType[w.Heading]()
	goal     = donburi.NewComponentType[w.Goal]()
	local    = donburi.NewComponentType[w.Local]()
	global   = donburi.NewComponentType[w.Global]()
	parent   = donburi.NewComponentType[donburi.Entity]()
	c0       = donburi.NewComponentType[w.C0]()
	c1       = donburi.NewComponentType[w.C1]()

	extras = []donburi.IComponentType{
		c0, c1, donburi.NewComponentType[w.C2](), donburi.NewComponentType[w.C3](), donburi.NewComponentType[w.C4](),
		donburi.NewComponentType[w.C5](), donburi.NewComponentType[w.C6](), donburi.NewComponentType[w.C7](),
	}
)

func valueOf[T any](world donburi.World, c *donburi.ComponentType[T]) func(donburi.Entity) T {
	return func(e donburi.Entity) T { return c.GetValue(world.Entry(e)) }
}

func queryOf(components ...donburi.IComponentType) *donburi.Query {
	return donburi.NewQuery(filter.Contains(components...))
}

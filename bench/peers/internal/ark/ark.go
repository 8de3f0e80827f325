// Package ark does the workloads with Ark, the way that its documentation
// recommends: stored mappers, registered filters and batch operations.
package ark

import (
	"github.com/mlange-42/ark/ecs"

	w "github.com/orrery/orrery/bench/internal/workload"
)

// Workloads has Ark's side of each workload, by name.
var Workloads = map[string]func(n int) w.Case{
	"query by rows":             func(n int) w.Case { return moving(n, moveRows) },
	"query by chunks":           func(n int) w.Case { return moving(n, moveTables) },
	"query, 32 matching tables": queryManyTables,
	"query, 256 other tables":   queryOtherTables,
	"query, 1 element":          queryOne,
	"query, 4 elements":         queryFour,
	"query, 8 elements":         queryEight,
	"query, steering":           querySteering,
	"get by key, shuffled":      getShuffled,
	"get with no key, shuffled": getShuffled,

	"long body, 3 elements":               flyThree,
	"long body, 6 elements":               flySix,
	"long body, 6 elements, by Get":       flySix,
	"long body, 8 elements":               flyEight,
	"transform from the parent's, by key": transform,
	"transform, parents first":            transform,
	"transform, 1% reparented":            transformReparented,
	"transform, a few changed":            transformNudged,
	"frame of 50 queries":                 func(n int) w.Case { return frame(n, moveRows) },
	"frame of 50 queries, by chunks":      func(n int) w.Case { return frame(n, moveTables) },

	"join, same order":               func(n int) w.Case { return joining(n, false) },
	"join, shuffled":                 func(n int) w.Case { return joining(n, true) },
	"join, shuffled, 1% respawned":   joinChurned,
	"query, a tenth left out by tag": queryUntagged,

	"spawn":                            func(n int) w.Case { return bodies(n).spawning() },
	"spawn, 2 components of 48 bytes":  func(n int) w.Case { return projectiles(n).spawning() },
	"spawn, 6 components of 160 bytes": func(n int) w.Case { return soldiers(n).spawning() },
	"spawn with no bundle":             func(n int) w.Case { return bodies(n).spawning() },
	"spawn, 10 components":             func(n int) w.Case { return tens(n).spawning() },
	"spawn into a new group":           spawnCold,
	"despawn":                          func(n int) w.Case { return bodies(n).despawning() },
	"despawn, 10 components":           func(n int) w.Case { return tens(n).despawning() },
	"add and remove":                   func(n int) w.Case { return toggling(n, 0) },
	"add and remove beside 11":         func(n int) w.Case { return toggling(n, allExtras) },
	"batch spawn":                      func(n int) w.Case { return bodies(n).batchSpawning() },
	"batch spawn, 10 components":       func(n int) w.Case { return tens(n).batchSpawning() },
	"batch despawn":                    func(n int) w.Case { return bodies(n).batchDespawning() },
	"batch despawn, 10 components":     func(n int) w.Case { return tens(n).batchDespawning() },
	"batch add and remove":             func(n int) w.Case { return batchToggling(n, 0) },
	"batch add and remove beside 11":   func(n int) w.Case { return batchToggling(n, allExtras) },
	"new group":                        creating,
}

var extras = []ecs.Comp{
	ecs.C[w.C0](), ecs.C[w.C1](), ecs.C[w.C2](), ecs.C[w.C3](), ecs.C[w.C4](),
	ecs.C[w.C5](), ecs.C[w.C6](), ecs.C[w.C7](), ecs.C[w.C8](), ecs.C[w.C9](),
}

const allExtras = 1<<10 - 1

// spawnWith spawns n entities that have a Position and the extras that the bits of set select.
func spawnWith(world *ecs.World, n, set int, others ...ecs.Comp) []ecs.Entity {
	ids := []ecs.ID{ecs.ComponentID[w.Position](world)}
	for _, c := range append(w.Pick(extras, set), others...) {
		ids = append(ids, ecs.TypeID(world, c.Type()))
	}
	entities := make([]ecs.Entity, n)
	for i := range entities {
		entities[i] = world.Unsafe().NewEntity(ids...)
	}
	return entities
}

// spawnMovers is spawnWith, with a Velocity of Unit as well.
func spawnMovers(world *ecs.World, n, set int) []ecs.Entity {
	return fill(world, spawnWith(world, n, set, ecs.C[w.Velocity]()), w.Unit)
}

// fill sets a component that the entities have, and returns them.
func fill[T any](world *ecs.World, entities []ecs.Entity, value T) []ecs.Entity {
	values := ecs.NewMap[T](world)
	for _, e := range entities {
		values.Set(e, &value)
	}
	return entities
}

func valueOf[T any](world *ecs.World) func(ecs.Entity) T {
	values := ecs.NewMap[T](world)
	return func(e ecs.Entity) T { return *values.Get(e) }
}

func allTravelled(world *ecs.World, entities []ecs.Entity) func(int) error {
	return w.AllTravelled(entities, valueOf[w.Position](world))
}

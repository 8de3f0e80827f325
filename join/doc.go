// Package join finds entities by their components, within one member world or
// across several.
//
//	moving := join.New2[Position, join.Read[Velocity]](g, join.Without[Frozen]())
//	for _, row := range moving.All() {
//		pos, vel := row.Get()
//		pos.X += vel.Get().X
//	}
//
// Make a query once, with [New1] to [New8] or [New0], and run it every frame.
//
//   - Say what the loop touches: a bare element is written; [Read], [Maybe] and
//     [MaybeMut] make one read-only or optional.
//   - Narrow it: [With], [Without], [Tagged], [Untagged], [AnyOf], [Where], [Equal], [Related].
//   - Find what is new: [Changed], [Added], [Removed], [Despawned].
//   - Order it: [OrderBy], [ByHandle].
//   - Go down a hierarchy: [ParentsFirst], [Parent], [Ancestor], [SelfOrAncestorChanged], [Along].
//   - Run it: [Query2.All] by rows, [Query2.Chunks] by slices, [Query2.Parallel]
//     on all cores, [Query2.Pairs], [Query2.Single], [Query2.Lookup], Count.
//   - Edit all that it matches: [Set], [Remove], [Despawn].
//   - Visit every component of an interface: [Implementing].
//
// The world of the written elements drives a query, or else that of the first
// required one. Rows come in the driver's order, and the other worlds are read
// by entity. Written elements in two worlds are a mistake.
//
// A structural change to a world or tag that a running query uses takes effect,
// and the loop panics before it goes on. Queue such changes in a
// group.Commands, or leave the loop at once. Writing values is always legal, and
// so is a spawn that adds no row to a table that the loop uses.
//
// A query skips the entities of [tags.Disabled], unless it has [IncludeDisabled].
//
// Making a query needs the group to itself. Queries may run at once if none
// writes a component that another touches. One query belongs to one goroutine
// at a time.
package join

//go:generate go run ../internal/cmd/genjoin

// Package group joins member worlds under one set of entities.
//
//   - Set up: [New], [Group.AddWorld], [Group.Register].
//   - Create and destroy: [Group.Spawn], [Group.SpawnLocal], [Group.SpawnN],
//     [Group.Despawn], [Group.DespawnAll], and a [Bundle] for speed.
//   - Reach a component: [Get], [Mut], [Set], [Has], [Remove], and a [Key] for speed.
//   - Change several at once: [Group.Insert], [Exchange].
//   - Change things during a loop: [Commands].
//   - Build trees: [ChildOf], [Group.Children], [Group.DespawnRecursive].
//   - React to changes: [OnAdd], [OnSet], [OnChange], [OnRemove], [Group.OnSpawn],
//     [Group.OnDespawn], [Group.OnTag], [Group.Log]. Ask why: [Group.Cause].
//   - Find entities by value: [Index].
//   - Work without Go types: [Group.Schema], [Group.GetCBOR], [Group.SetCBOR].
//   - End a frame: [Group.Step]. Look after memory: [Group.Stats], [Group.Compact].
//
// Queries are in package join. A Group is also the host of events, resources
// and tags, and so is any type that embeds one.
//
// A dead or zero handle gets false or nil. A mistake in the program panics with
// the fix named, and leaves the group consistent.
//
// Any number of goroutines may read a group at once. A structural change (a
// spawn, a despawn, adding or removing a component, flipping a tag) needs the
// group to itself.
package group

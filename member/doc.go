// Package member is one world of a group: the registry that says which types
// live in it, its rows, and its structural log.
//
//   - Declare a type: [Define], [DefineResource], [DefineTag].
//   - Say how it is saved and sent: [Transient], [Private], [Formerly] and the other [Option]s.
//   - Collect declarations for a world: [NewRegistry].
//   - Look at a world: [World.Len], [World.Stats], [World.Log].
//
// A [World] is a host of events and resources. Its components are read and
// written through packages group and join.
package member

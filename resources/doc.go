// Package resources keeps singletons: at most one value of each type on a
// [Host], which is a group or a member world.
//
//   - Put one in: [Insert]; several: [InsertAll].
//   - Read a copy: [Get]. Change it in place: [Mut], or [Must] if it has to be there.
//   - Hold some for the length of a function: [Lend], [Lend2], [Lend3].
//   - Take one out: [Remove].
//   - Work without Go types: [List], [GetCBOR], [SetCBOR], [RemoveNamed].
//
// A resource is saved and sent if member.DefineResource declared its type. Its
// address never changes, also across Insert, a load or a delta.
package resources

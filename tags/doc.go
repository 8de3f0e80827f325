// Package tags marks entities without moving their rows.
//
// A tag is a sparse [Set] of entities that belongs to the group. Flipping one
// costs the same however many components the entity has, and an entity loses
// its tags when it dies.
//
//   - Get a tag, creating it if need be: [Of] by marker type, [Named] by name.
//   - Look one up without creating it: [FindOf], [FindNamed]. List them: [All].
//   - Filter a query: join.Tagged and join.Untagged.
//
// Tags are saved and sent by name. A marker that member.DefineTag has not named
// goes by its package path and type name.
package tags

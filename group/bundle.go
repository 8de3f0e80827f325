package group

import (
	"reflect"

	"github.com/orrery/orrery/entity"
)

// Bundle writes a fixed set of components together, with the tables looked up
// once. B is a struct, and each of its fields is a component.
type Bundle[B any] struct{ bundle }

// NewBundle returns the bundle of B's fields. Undeclared ones are registered
// when the bundle first writes them. After this call a B stands for its fields in
// Spawn and inside another bundle, unless B is registered as a component.
func NewBundle[B any](g *Group) *Bundle[B] {
	return &Bundle[B]{bundle{group: &g.core, fields: g.core.declareBundle(reflect.TypeFor[B]())}}
}

// Local returns a bundle of the same components that spawns local entities.
func (b *Bundle[B]) Local() *Bundle[B] {
	return &Bundle[B]{bundle{group: b.group, fields: b.fields, placed: b.placed, local: true}}
}

// Spawn creates an entity with the components of v.
func (b *Bundle[B]) Spawn(v B) entity.ID { return b.spawn(address(&v)) }

// SpawnN creates n entities, each with a shallow copy of v's components.
func (b *Bundle[B]) SpawnN(n int, v B) []entity.ID {
	entities := makeEntities(n)
	b.SpawnInto(entities, v)
	return entities
}

// SpawnInto is SpawnN that fills a slice of the caller's with new entities.
func (b *Bundle[B]) SpawnInto(entities []entity.ID, v B) { b.spawnAll(entities, address(&v)) }

// Insert sets or adds each component of v on e, with one move in each member.
// It returns false if e is not alive.
func (b *Bundle[B]) Insert(e entity.ID, v B) bool { return b.insert(e, address(&v)) }

// Remove takes the bundle's components from e, and reports whether it had any.
func (b *Bundle[B]) Remove(e entity.ID) bool { return b.remove(e) }

// Take removes the bundle's components from e and returns their values. If e lacks
// one of them, it returns false and changes nothing.
func (b *Bundle[B]) Take(e entity.ID) (v B, ok bool) {
	ok = b.take(e, address(&v))
	return v, ok
}

// QueueSpawn queues a Spawn.
func (b *Bundle[B]) QueueSpawn(c *Commands, v B) {
	b.checkQueue(c)
	c.spawn(b.local, b.writable(), address(&v))
}

// QueueInsert queues an Insert.
func (b *Bundle[B]) QueueInsert(c *Commands, e entity.ID, v B) {
	b.checkQueue(c)
	c.edit(e, b.writable(), address(&v), nil)
}

func (b *bundle) checkQueue(c *Commands) {
	if c.group != b.group {
		mistake("the Commands belongs to another group; make one with NewCommands for the bundle's")
	}
}

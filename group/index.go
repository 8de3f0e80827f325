package group

import (
	"slices"
	"sync"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Index finds entities by a key taken from their component T, with no scan. It
// follows every way of writing T; a loop that writes T is seen whole once it has
// ended. A look-up costs its result plus the writes since the last, and a sort
// if the key has gained entities out of handle order. It counts as reading T.
type Index[T any, K comparable] struct {
	component Key[T]
	keyOf     func(T) K

	lock     sync.Mutex // readers share the index and each brings it up to date
	position store.Stamp
	filed    map[entity.ID]K
	buckets  map[K]bucket
	entries  int
}

// bucket may also list entities that have since lost T or changed key. Those go
// when they are met, or when there are too many.
type bucket struct {
	entities []entity.ID
	unsorted bool // or has an entity twice
}

// NewIndex returns an index of the entities that have a T, by key(T). The key
// depends on the value alone. NewIndex needs the group to itself.
func NewIndex[T any, K comparable](g *Group, key func(T) K) *Index[T, K] {
	x := &Index[T, K]{component: keyOf[T](g), keyOf: key}
	g.core.Track(x.component.component, false)
	g.core.Declare(store.Access{Component: x.component.component})
	store.AddCache(&g.core.Group, x, (*Index[T, K]).reset)
	return x
}

// Find returns the entities with that key, in handle order.
func (x *Index[T, K]) Find(key K) []entity.ID { return x.AppendFind(nil, key) }

// AppendFind is Find that appends to a slice of the caller's.
func (x *Index[T, K]) AppendFind(found []entity.ID, key K) []entity.ID {
	x.lock.Lock()
	defer x.lock.Unlock()
	entities := slices.DeleteFunc(x.take(key), func(e entity.ID) bool { return x.left(e, key) })
	x.putBack(key, entities)
	return append(found, entities...)
}

// First returns the first entity in handle order with that key.
func (x *Index[T, K]) First(key K) (entity.ID, bool) {
	x.lock.Lock()
	defer x.lock.Unlock()
	entities := x.take(key)
	for len(entities) > 0 && x.left(entities[0], key) {
		entities = entities[1:]
	}
	if x.putBack(key, entities); len(entities) == 0 {
		return entity.ID{}, false
	}
	return entities[0], true
}

// take returns the key's bucket in handle order. The caller puts back what is left of it.
func (x *Index[T, K]) take(key K) []entity.ID {
	if store.Checked {
		x.component.group.Use(store.Access{Component: x.component.component})
	}
	x.catchUp()
	b := x.buckets[key]
	x.entries -= len(b.entities)
	if !b.unsorted {
		return b.entities
	}
	slices.SortFunc(b.entities, entity.Compare)
	return slices.Compact(b.entities)
}

func (x *Index[T, K]) putBack(key K, entities []entity.ID) {
	if x.entries += len(entities); len(entities) == 0 {
		delete(x.buckets, key)
	} else {
		x.buckets[key] = bucket{entities: entities}
	}
}

// left reports whether e no longer has that key.
func (x *Index[T, K]) left(e entity.ID, key K) bool {
	if !x.component.Has(e) {
		delete(x.filed, e)
	}
	filed, ok := x.filed[e]
	return !ok || filed != key
}

// catchUp files the values written since it last ran.
func (x *Index[T, K]) catchUp() {
	c, rows, written := x.component.component, 0, false
	for _, column := range c.Columns {
		if column != nil {
			rows += column.Table.Len()
			written = written || column.Written.Latest > x.position
		}
	}
	if x.entries > 2*rows+64 {
		x.reset()
	} else if !written {
		return
	}
	if x.filed == nil {
		x.filed, x.buckets = map[entity.ID]K{}, map[K]bucket{}
	}
	for _, column := range c.Columns {
		if column == nil {
			continue
		}
		for lo, hi := range column.Written.Since(x.position, column.Table.Len()) {
			for row := lo; row < hi; row++ {
				x.file(column.Table.Entities[row], x.keyOf(*(*T)(column.At(row))))
			}
		}
	}
	x.position = x.component.group.Clock.Advance()
	c.MarkRead(x.position)
}

func (x *Index[T, K]) file(e entity.ID, key K) {
	if filed, ok := x.filed[e]; !ok || filed != key {
		x.filed[e] = key
		b := x.buckets[key]
		last := len(b.entities) - 1
		x.buckets[key] = bucket{append(b.entities, e), b.unsorted || last >= 0 && entity.Compare(b.entities[last], e) >= 0}
		x.entries++
	}
}

func (x *Index[T, K]) reset() { x.position, x.filed, x.buckets, x.entries = 0, nil, nil, 0 }

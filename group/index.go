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
	keysOf    func(T) []K // in place of keyOf

	lock     sync.Mutex // readers share the index and each brings it up to date
	position store.Stamp
	filed    map[entity.ID]filing[K]
	buckets  map[K]bucket
	entries  int // in all buckets
	current  int // of those, how many agree with filed
}

// filing is the keys under which an entity was last filed.
type filing[K comparable] struct {
	key  K
	keys map[K]bool // in place of key, for keysOf
}

func (f filing[K]) has(key K) bool {
	if f.keys != nil {
		return f.keys[key]
	}
	return f.key == key
}

func (f filing[K]) len() int { return max(len(f.keys), 1) }

// bucket may also list entities that have since lost T or changed key. Those go
// when they are met, or when there are too many.
type bucket struct {
	entities []entity.ID
	unsorted bool // or has an entity twice
}

// NewIndex returns an index of the entities that have a T, by key(T). The key
// depends on the value alone. NewIndex needs the group to itself.
func NewIndex[T any, K comparable](g *Group, key func(T) K) *Index[T, K] {
	return (&Index[T, K]{keyOf: key}).start(g)
}

// NewMultiIndex is [NewIndex] for a value that gives its entity any number of keys.
// The index does not keep the slice.
func NewMultiIndex[T any, K comparable](g *Group, keys func(T) []K) *Index[T, K] {
	return (&Index[T, K]{keysOf: keys}).start(g)
}

func (x *Index[T, K]) start(g *Group) *Index[T, K] {
	x.component = keyOf[T](g)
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
	x.putBack(key, entities)
	if len(entities) == 0 {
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
	x.entries += len(entities)
	if len(entities) == 0 {
		delete(x.buckets, key)
	} else {
		x.buckets[key] = bucket{entities: entities}
	}
}

// left reports whether e no longer has that key.
func (x *Index[T, K]) left(e entity.ID, key K) bool {
	filed, ok := x.filed[e]
	if ok && !x.component.Has(e) {
		x.unfile(e, filed)
		return true
	}
	return !ok || !filed.has(key)
}

func (x *Index[T, K]) unfile(e entity.ID, filed filing[K]) {
	x.current -= filed.len()
	delete(x.filed, e)
}

// catchUp files the values written since it last ran.
func (x *Index[T, K]) catchUp() {
	c, written := x.component.component, false
	if c.World == nil {
		return
	}
	if x.entries > 2*x.current+64 || len(x.filed) > 2*c.World.Rows+64 { // mostly old keys, or old entities
		x.reset()
	}
	for column := range c.WrittenSince(x.position) {
		written = true
		for lo, hi := range column.Written.Since(x.position, column.Table.Len()) {
			for row := lo; row < hi; row++ {
				x.file(column.Table.Entities[row], valueAt[T](column, row))
			}
		}
	}
	if written {
		x.position = x.component.group.Clock.Advance()
		c.MarkRead(x.position)
	}
}

func (x *Index[T, K]) file(e entity.ID, v *T) {
	if x.filed == nil {
		x.filed, x.buckets = map[entity.ID]filing[K]{}, map[K]bucket{}
	}
	old, known := x.filed[e]
	if x.keysOf != nil {
		x.fileMany(e, x.keysOf(*v), old)
		return
	}
	key := x.keyOf(*v)
	if known && old.key == key {
		return
	}
	if !known {
		x.current++
	}
	x.filed[e] = filing[K]{key: key}
	x.enter(e, key)
}

func (x *Index[T, K]) fileMany(e entity.ID, keys []K, old filing[K]) {
	fresh := make(map[K]bool, len(keys))
	for _, key := range keys {
		if !fresh[key] && !old.keys[key] {
			x.enter(e, key)
		}
		fresh[key] = true
	}
	if old.keys != nil {
		x.unfile(e, old)
	}
	if len(fresh) > 0 {
		x.filed[e] = filing[K]{keys: fresh}
		x.current += len(fresh)
	}
}

func (x *Index[T, K]) enter(e entity.ID, key K) {
	b := x.buckets[key]
	inOrder := len(b.entities) == 0 || entity.Compare(b.entities[len(b.entities)-1], e) < 0
	x.buckets[key] = bucket{append(b.entities, e), b.unsorted || !inOrder}
	x.entries++
}

func (x *Index[T, K]) reset() {
	x.position, x.filed, x.buckets = 0, nil, nil
	x.entries, x.current = 0, 0
}

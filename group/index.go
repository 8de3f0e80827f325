package group

import (
	"slices"
	"sync"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Index finds entities by a key taken from their component T, with no scan. It
// follows every way of writing T; a loop that writes T is seen whole once it has
// ended. A look-up costs its result plus the writes since the last, and counts
// as reading T.
type Index[T any, K comparable] struct {
	component Key[T]
	keyOf     func(T) K

	lock     sync.Mutex // readers share the index and each brings it up to date
	position store.Stamp
	filed    map[entity.ID]K
	// buckets may also list entities that have since lost T or changed key.
	// Those go when the bucket is read, or when there are too many.
	buckets map[K][]entity.ID
	entries int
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
	return append(found, x.bucket(key)...)
}

// First returns the first entity in handle order with that key.
func (x *Index[T, K]) First(key K) (entity.ID, bool) {
	x.lock.Lock()
	defer x.lock.Unlock()
	if bucket := x.bucket(key); len(bucket) > 0 {
		return bucket[0], true
	}
	return entity.ID{}, false
}

func (x *Index[T, K]) bucket(key K) []entity.ID {
	if store.Checked {
		x.component.group.Use(store.Access{Component: x.component.component})
	}
	x.catchUp()
	bucket := x.buckets[key]
	if bucket == nil {
		return nil
	}
	x.entries -= len(bucket)
	bucket = slices.DeleteFunc(bucket, func(e entity.ID) bool {
		if !x.component.Has(e) {
			delete(x.filed, e)
		}
		filed, ok := x.filed[e]
		return !ok || filed != key
	})
	slices.SortFunc(bucket, entity.Compare)
	bucket = slices.Compact(bucket)
	x.entries += len(bucket)
	if x.buckets[key] = bucket; len(bucket) == 0 {
		delete(x.buckets, key)
	}
	return bucket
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
		x.filed, x.buckets = map[entity.ID]K{}, map[K][]entity.ID{}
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
		x.buckets[key] = append(x.buckets[key], e)
		x.entries++
	}
}

func (x *Index[T, K]) reset() { x.position, x.filed, x.buckets, x.entries = 0, nil, nil, 0 }

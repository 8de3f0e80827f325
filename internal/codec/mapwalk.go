package codec

// Package reflect takes several times as long for an entry of a map as a compiled loop
// does. So a map is read as one of a type that is compiled in, if its keys and values have
// that type's layout. That holds for a loop that only reads, as it hashes no key.

import (
	"reflect"
	"unsafe"
)

// mapWalk calls visit with copies of each entry of the map at p, until that returns false.
// It reports whether it reached the end.
type mapWalk func(p unsafe.Pointer, visit func(key, value unsafe.Pointer) bool) bool

// walkOf returns the quickest walk for a map's node.
func walkOf(n *node) mapWalk {
	var walk mapWalk
	switch {
	case n.key.typ.Kind() == reflect.String:
		walk = compiledWalk[string](n.elem)
	case hasLayoutOf[uint64](n.key):
		walk = compiledWalk[uint64](n.elem)
	case hasLayoutOf[uint32](n.key):
		walk = compiledWalk[uint32](n.elem)
	}
	if walk == nil {
		return reflectedWalk(n)
	}
	return walk
}

// compiledWalk returns nil for a value of a rarer layout.
func compiledWalk[K comparable](value *node) mapWalk {
	switch {
	case value.typ.Kind() == reflect.String:
		return walkAs[K, string]
	case hasLayoutOf[uint8](value):
		return walkAs[K, uint8]
	case hasLayoutOf[uint32](value):
		return walkAs[K, uint32]
	case hasLayoutOf[uint64](value):
		return walkAs[K, uint64]
	case hasLayoutOf[[2]uint32](value):
		return walkAs[K, [2]uint32]
	case hasLayoutOf[[3]uint32](value):
		return walkAs[K, [3]uint32]
	case hasLayoutOf[[4]uint32](value):
		return walkAs[K, [4]uint32]
	case hasLayoutOf[[2]uint64](value):
		return walkAs[K, [2]uint64]
	}
	return nil
}

// hasLayoutOf reports whether n has the size and the alignment of T, and like it no pointer.
func hasLayoutOf[T any](n *node) bool {
	var t T
	return n.size == unsafe.Sizeof(t) && uintptr(n.typ.Align()) == unsafe.Alignof(t) && pointerFree(n.typ)
}

func walkAs[K comparable, V any](p unsafe.Pointer, visit func(key, value unsafe.Pointer) bool) bool {
	key, value := new(K), new(V)
	for *key, *value = range *as[map[K]V](p) {
		if !visit(unsafe.Pointer(key), unsafe.Pointer(value)) {
			return false
		}
	}
	return true
}

func reflectedWalk(n *node) mapWalk {
	return func(p unsafe.Pointer, visit func(key, value unsafe.Pointer) bool) bool {
		key, value := n.key.allocate(), n.elem.allocate()
		keyValue, valueValue := n.key.at(key), n.elem.at(value)
		for it := n.at(p).MapRange(); it.Next(); {
			keyValue.SetIterKey(it)
			valueValue.SetIterValue(it)
			if !visit(key, value) {
				return false
			}
		}
		return true
	}
}

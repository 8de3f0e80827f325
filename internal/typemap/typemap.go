// Package typemap finds a value by Go type several times as fast as a map
// keyed by reflect.Type.
//
// It relies on a reflect.Type being an interface whose second word points to
// the one, never moved descriptor of its type.
package typemap

import (
	"reflect"
	"unsafe"
)

// Map is an open-addressed table from types to pointers. The zero value is
// empty. Any number of goroutines may call Get while none calls Put.
type Map[V any] struct {
	slots []slot[V]
	count int
	mask  uint64 // len(slots) - 1
}

type slot[V any] struct {
	key   unsafe.Pointer
	value *V
}

func keyOf(t reflect.Type) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&t))[1] }

func hash(key unsafe.Pointer) uint64 { return uint64(uintptr(key)) * 0x9e3779b97f4a7c15 >> 32 }

// find returns the slot that holds key, or else the empty one where it belongs.
func (m *Map[V]) find(key unsafe.Pointer) *slot[V] {
	for i := hash(key); ; i++ {
		if s := &m.slots[i&m.mask]; s.key == key || s.key == nil {
			return s
		}
	}
}

// Get returns the value of t, or nil.
func (m *Map[V]) Get(t reflect.Type) *V {
	if m.count == 0 {
		return nil
	}
	return m.find(keyOf(t)).value
}

// Put sets the value of t.
func (m *Map[V]) Put(t reflect.Type, value *V) {
	if m.count*2 >= len(m.slots) {
		old := m.slots
		m.slots = make([]slot[V], max(16, len(old)*2))
		m.mask = uint64(len(m.slots) - 1)
		for _, s := range old {
			if s.key != nil {
				*m.find(s.key) = s
			}
		}
	}
	s := m.find(keyOf(t))
	if s.key == nil {
		m.count++
	}
	*s = slot[V]{keyOf(t), value}
}

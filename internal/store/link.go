package store

// The addresses here lead to a value of the relation's component, or to one link in it.

import (
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/entity"
)

// Fate is what becomes of a link when its target dies.
type Fate uint8

// The fates. Package relation documents them.
const (
	Keep Fate = iota
	Unlink
	Cascade
)

// Link describes a component that is a relation. Its value is one link, or if Many a
// slice of them. A link holds the handle of its target, and perhaps data.
type Link struct {
	Layout         // of one link
	Offset uintptr // of the target within a link
	Many   bool

	Fate      Fate
	Symmetric bool
	Acyclic   bool
}

// LinkOf returns the form of t as a relation, or nil if it has no field for a target.
func LinkOf(t reflect.Type) *Link {
	many := t.Kind() == reflect.Slice
	if many {
		t = t.Elem()
	}
	if t == reflect.TypeFor[entity.ID]() {
		return &Link{Layout: LayoutOf(t), Many: many}
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	for field := range t.Fields() {
		if field.Type == reflect.TypeFor[entity.ID]() {
			return &Link{Layout: LayoutOf(t), Offset: field.Offset, Many: many}
		}
	}
	return nil
}

// Len returns how many links a value holds. A nil one holds none.
func (l *Link) Len(value unsafe.Pointer) int {
	switch {
	case value == nil:
		return 0
	case l.Many:
		return len(*(*[]byte)(value))
	}
	return 1
}

// At returns the address of a value's i'th link.
func (l *Link) At(value unsafe.Pointer, i int) unsafe.Pointer {
	if l.Many {
		return unsafe.Add(*(*unsafe.Pointer)(value), uintptr(i)*l.Size)
	}
	return value
}

// Target returns the target of a value's i'th link. It may be dead or zero.
func (l *Link) Target(value unsafe.Pointer, i int) entity.ID { return *l.TargetIn(l.At(value, i)) }

// TargetIn returns the place of the target in one link.
func (l *Link) TargetIn(link unsafe.Pointer) *entity.ID {
	return (*entity.ID)(unsafe.Add(link, l.Offset))
}

// Find returns the position of a value's first link to target, or -1.
func (l *Link) Find(value unsafe.Pointer, target entity.ID) int {
	for i := range l.Len(value) {
		if l.Target(value, i) == target {
			return i
		}
	}
	return -1
}

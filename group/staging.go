package group

// Queued values wait in arrays of their own type, so that the garbage collector
// sees their pointers and queueing allocates nothing once warm.

import (
	"unsafe"

	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/typemap"
)

// staging holds the values of queued commands.
type staging struct {
	staged  []staged
	shelves []*shelf
	byType  typemap.Map[shelf]
}

type staged struct {
	shelf *shelf
	slot  int
}

// shelf is a growing array of one component's values.
type shelf struct {
	component  *store.Component
	data       unsafe.Pointer
	used, room int
}

func (s *shelf) at(slot int) unsafe.Pointer {
	return unsafe.Add(s.data, uintptr(slot)*s.component.Size)
}

func (s *shelf) add(v unsafe.Pointer) int {
	if s.used == s.room {
		s.room = handle.Capacity(s.used + 1)
		data := s.component.Allocate(s.room)
		s.component.CopyN(data, s.data, s.used)
		s.data = data
	}
	s.component.Copy(s.at(s.used), v)
	s.used++
	return s.used - 1
}

func (s *staging) add(c *store.Component, v unsafe.Pointer) {
	place := s.byType.Get(c.Type)
	if place == nil {
		place = &shelf{component: c}
		s.shelves = append(s.shelves, place)
		s.byType.Put(c.Type, place)
	}
	s.staged = append(s.staged, staged{place, place.add(v)})
}

func (s *staging) appendValues(values []value, from, to int32) []value {
	for _, v := range s.staged[from:to] {
		values = append(values, value{v.shelf.component, v.shelf.at(v.slot)})
	}
	return values
}

func (s *staging) reset() {
	s.staged = s.staged[:0]
	for _, place := range s.shelves {
		place.component.Release(place.data, place.used)
		place.used = 0
	}
}

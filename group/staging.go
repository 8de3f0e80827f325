package group

// Queued values wait in arrays of their own type, so that the garbage collector
// sees their pointers and queueing allocates nothing once warm.

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/typemap"
)

// staging holds the values of queued commands.
type staging struct {
	staged  []staged
	sealed  int32 // how many of staged belong to commands
	shelves []*shelf
	byType  typemap.Map[shelf]
	use     store.QueueUse
}

type staged struct {
	component *store.Component
	shelf     *shelf // nil for a removal
	slot      int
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
		place = s.addShelf(c)
	}
	s.staged = append(s.staged, staged{c, place, place.add(v)})
}

func (s *staging) addRemoval(c *store.Component) {
	if s.byType.Get(c.Type) == nil {
		s.addShelf(c) // only to have it in use
	}
	s.staged = append(s.staged, staged{component: c})
}

func (s *staging) addShelf(c *store.Component) *shelf {
	place := &shelf{component: c}
	s.shelves, s.use.Components = append(s.shelves, place), append(s.use.Components, c)
	s.byType.Put(c.Type, place)
	return place
}

// seal returns the bounds of all that was added since it was last called.
func (s *staging) seal() (from, to int32) {
	from, s.sealed = s.sealed, int32(len(s.staged))
	return from, s.sealed
}

func (s *staging) appendTo(values []value, removed []*store.Component, from, to int32) ([]value, []*store.Component) {
	for _, v := range s.staged[from:to] {
		if v.shelf == nil {
			removed = append(removed, v.component)
		} else {
			values = append(values, value{component: v.component, at: v.shelf.at(v.slot)})
		}
	}
	return values, removed
}

// holdsHandle reports whether one of the values holds a handle that matches.
func (s *staging) holdsHandle(from, to int32, matches func(entity.ID) bool) bool {
	return slices.ContainsFunc(s.staged[from:to], func(v staged) bool {
		return v.shelf != nil && v.component.HoldsHandle(v.shelf.at(v.slot), matches)
	})
}

func (s *staging) reset() {
	s.staged, s.sealed = s.staged[:0], 0
	for _, place := range s.shelves {
		place.component.Release(place.data, place.used)
		place.used = 0
	}
}

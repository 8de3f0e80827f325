package netseam

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/orrery/orrery/entity"
)

// Sight is what a view held at one capture. It is never changed. It goes by
// index, so it speaks only of the entities that were alive then.
type Sight struct {
	ShowsRest bool   // the entities that are on no page are in the view
	Pages     []Page // in rising order
	// Hidden has the components that are sent on no entity, and OwnerOnly those sent on owned ones.
	Hidden, OwnerOnly map[reflect.Type]bool
}

// Page has a bit for each of 64 entities.
type Page struct {
	Number       uint32
	Shown, Owned uint64
}

// Shows reports whether the view sent a component of e.
func (s *Sight) Shows(e entity.ID, component reflect.Type) bool {
	if s.Hidden[component] {
		return false
	}
	at, listed := slices.BinarySearchFunc(s.Pages, e.Index()/64, func(p Page, number uint32) int { return cmp.Compare(p.Number, number) })
	switch bit := uint64(1) << (e.Index() % 64); {
	case s.OwnerOnly[component]:
		return listed && s.Pages[at].Owned&bit != 0
	case listed:
		return s.Pages[at].Shown&bit != 0
	}
	return s.ShowsRest
}

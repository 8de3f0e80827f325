package snapshot

import (
	"fmt"
	"reflect"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/internal/store"
)

var idType = reflect.TypeFor[identity.ID]()

// idOf returns the lasting id of e, or the empty one. It declares nothing.
func idOf(g *store.Group, e entity.ID) identity.ID {
	if c := g.ByType.Get(idType); c != nil {
		if id := (*identity.ID)(c.Pointer(e)); id != nil {
			return *id
		}
	}
	return ""
}

// find returns the group's entity with that id, or the zero ID. It declares nothing.
func (im *importer) find(id identity.ID) entity.ID {
	if c := im.group.ByType.Get(idType); id == "" || c == nil || !c.Declared {
		return entity.ID{}
	}
	e, _ := identity.For(im.public).Find(id)
	return e
}

// claimIDs makes sure that each copy will be the only entity with its id.
func (im *importer) claimIDs() error {
	claimed := map[identity.ID]bool{}
	for _, t := range im.prefab.state.tables {
		for _, c := range t.columns {
			if c.Type != idType {
				continue
			}
			for row, original := range t.entities {
				if err := im.claimID(original, *(*identity.ID)(c.at(row)), claimed); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (im *importer) claimID(original entity.ID, id identity.ID, claimed map[identity.ID]bool) error {
	taken := func(id identity.ID) bool { return claimed[id] || !im.find(id).IsZero() }
	switch {
	case !taken(id):
	case im.FreshID == nil:
		return fmt.Errorf("%w: two entities would have %.80q; despawn the other, or import with ImportOptions.FreshID", identity.ErrTaken, id)
	default:
		id = im.FreshID()
		if id == "" || taken(id) {
			return fmt.Errorf("%w: FreshID returned %.80q, which is not fresh", identity.ErrTaken, id)
		}
		if im.freshIDs == nil {
			im.freshIDs = map[entity.ID]identity.ID{}
		}
		im.freshIDs[original] = id
	}
	claimed[id] = true
	return nil
}

func (im *importer) renewIDs(c stateColumn, originals []entity.ID) {
	for row, original := range originals {
		if id, renewed := im.freshIDs[original]; renewed {
			*(*identity.ID)(c.at(row)) = id
		}
	}
}

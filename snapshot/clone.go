package snapshot

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

// Clone spawns a deep copy of root and its descendants and returns the copy of
// root, or returns an error and changes nothing. It copies every component and
// tag, transient and undeclared ones too, and the copy of a local entity is local.
// A copy is a new entity, so it has no [identity.ID].
//
// A handle inside a component that named one of those entities now names its
// copy. Others stay as they are, so the clone has the parent that root has.
func Clone(g *group.Group, root entity.ID) (entity.ID, error) {
	record := store.Open(g)
	p, err := capturePrefab(selection{group: record, everything: true}, append(g.Descendants(root), root))
	if err != nil {
		return entity.ID{}, err
	}
	copies, err := (&importer{Instance: Instance{prefab: p}, public: g, group: record, cloning: true}).run()
	return copies.Of(root), err
}

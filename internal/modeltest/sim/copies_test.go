package sim

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/snapshot"
)

// A copy is a new entity: it has the game's data, with handles remapped, and none of the library's notes.

// A blueprint is a prefab with the model of what it was made from.
type blueprint struct {
	prefab *snapshot.Prefab
	of     *model
	copied []entity.ID
}

func init() { register(copies) }

func copies(s *sim) {
	var kept *blueprint
	s.actions = append(s.actions,
		action{"make a prefab", 2, func() { kept = s.newTreeBlueprint() }},
		action{"make a level of a save", 1, func() { kept = s.newLevelBlueprint() }})
	s.edits = append(s.edits, s.cloning, func() edit {
		if kept == nil || len(s.model.living)+len(kept.copied) > 2*crowd {
			return s.setting()
		}
		return s.importing(kept)
	})
}

func (s *sim) newTreeBlueprint() *blueprint {
	root := s.anyEntity()
	if root.IsZero() {
		return nil
	}
	b := &blueprint{of: s.model.clone(), copied: s.model.tree(root)}
	delete(b.of.cells, cell{root, parents})
	var err error
	b.prefab, err = snapshot.NewTreePrefab(s.server.Group, root)
	s.must(err, "NewTreePrefab")
	if s.oneIn(2) {
		var file bytes.Buffer
		s.must(b.prefab.Save(&file), "saving a prefab")
		b.prefab, err = snapshot.LoadPrefab(&file, s.server.Group)
		s.must(err, "LoadPrefab")
	}
	return b
}

// newLevelBlueprint reads a whole save as a prefab. The file holds the notes of lifecycles.
func (s *sim) newLevelBlueprint() *blueprint {
	names := []string{"schedule", "stage/visits", "predict.pace"}
	for _, k := range s.kinds {
		if k.resource {
			names = append(names, k.name)
		}
	}
	prefab, err := snapshot.LoadPrefab(bytes.NewReader(s.save()), s.server.Group, snapshot.DropResources(names...))
	s.must(err, "LoadPrefab of a save")
	return &blueprint{prefab, s.model.clone(), s.model.entities()}
}

func (s *sim) importing(b *blueprint) edit {
	var instance snapshot.Instance
	return edit{
		name: fmt.Sprint("import a prefab of ", b.copied),
		direct: func() {
			var err error
			instance, err = b.prefab.Import(s.server.Group)
			s.must(err, "Import")
		},
		model: func() {
			copyOf := map[entity.ID]entity.ID{}
			for _, e := range b.copied {
				copyOf[e] = instance.Of(e)
			}
			s.spawnCopies(b.of, copyOf, s.neverAlive)
		},
	}
}

// neverAlive returns the handle that an import put in place of one that led out of the prefab.
func (s *sim) neverAlive(c cell, _ entity.ID) entity.ID {
	v, _ := c.kind.get(s.server, c.entity)
	if s.server.Alive(v.Ref) {
		s.failf("the %s of the imported %v names the stranger %v", c.kind.name, c.entity, v.Ref)
	}
	return v.Ref
}

func (s *sim) cloning() edit {
	root := s.anyEntity()
	if root.IsZero() || len(s.model.living) > crowd {
		return s.setting()
	}
	var clone entity.ID
	return edit{
		name: fmt.Sprint("clone ", root),
		direct: func() {
			var err error
			clone, err = snapshot.Clone(s.server.Group, root)
			s.must(err, "Clone")
		},
		model: func() {
			copyOf := map[entity.ID]entity.ID{root: clone}
			for _, e := range s.model.tree(root) {
				// Siblings keep their order, apart from those that a watcher has added.
				children := slices.DeleteFunc(s.server.Children(copyOf[e]), func(child entity.ID) bool {
					return slices.Contains(s.spawned[cell{copyOf[e], recruits}], child)
				})
				for i, child := range s.model.children(e) {
					copyOf[child] = children[i]
				}
			}
			s.spawnCopies(s.model.clone(), copyOf, func(_ cell, outside entity.ID) entity.ID { return outside })
		},
	}
}

func (s *sim) spawnCopies(originals *model, copyOf map[entity.ID]entity.ID, outside func(cell, entity.ID) entity.ID) {
	for _, e := range sorted(copyOf) {
		values := map[*kind]value{}
		for _, k := range s.kinds {
			if k.isNote() || !originals.has(e, k) {
				continue
			}
			v := originals.get(e, k)
			if inside, ok := copyOf[v.Ref]; ok {
				v.Ref = inside
			} else if !v.Ref.IsZero() {
				v.Ref = outside(cell{copyOf[e], k}, v.Ref)
			}
			values[k] = v
		}
		s.spawn(copyOf[e], values)
	}
}

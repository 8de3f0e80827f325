package sim

import (
	"bytes"
	"slices"
	"testing/fstest"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/level"
	"github.com/orrery/orrery/snapshot"
)

// The server's world is copied to an editor, where each entity gets a lasting id. It goes on to
// a third group in two halves, one as text and one as a prefab. There the entities are found by
// their ids, and each reference leads where the model says, if its target had arrived by then.

func init() {
	register(func(s *sim) {
		s.actions = append(s.actions, action{"move the world as a level and a prefab", 1, s.moveWorld})
	})
}

func lastingID(e entity.ID) identity.ID { return identity.ID("entity " + e.String()) }

// newBareNode has the types of the game and none of its behaviour.
func (s *sim) newBareNode(name string) *node {
	n := &node{Group: group.New(), name: name}
	s.declare(n)
	identity.For(n.Group)
	return n
}

func (s *sim) moveWorld() {
	editor, realm, originals := s.newBareNode("the editor"), s.newBareNode("the realm"), s.model.entities()
	world, err := snapshot.NewPrefab(s.server.Group, originals...)
	s.must(err, "NewPrefab")
	copies, err := world.Import(editor.Group)
	s.must(err, "Import")
	for _, e := range originals {
		s.must(identity.For(editor.Group).Give(copies.Of(e), lastingID(e)), "Give")
	}
	half := s.IntN(len(originals) + 1)
	moves := []func(from, to *node, entities []entity.ID){s.moveAsText, s.moveAsPrefab}
	if s.oneIn(2) {
		slices.Reverse(moves)
	}
	moves[0](editor, realm, copies.Entities[:half])
	s.compareByID(realm, originals[:half])
	moves[1](editor, realm, copies.Entities[half:])
	s.compareByID(realm, originals[half:])
}

func (s *sim) moveAsText(from, to *node, entities []entity.ID) {
	var text bytes.Buffer
	s.must(level.Write(&text, from.Group, level.Only(entities...)), "writing a level")
	loaded, err := level.Load(fstest.MapFS{"level.json": {Data: text.Bytes()}}, "level.json", to.Group)
	s.must(err, "loading a level")
	_, err = loaded.Import(to.Group)
	s.must(err, "importing a level")
}

func (s *sim) moveAsPrefab(from, to *node, entities []entity.ID) {
	var file bytes.Buffer
	prefab, err := snapshot.NewPrefab(from.Group, entities...)
	s.must(err, "NewPrefab")
	s.must(prefab.Save(&file), "saving a prefab")
	prefab, err = snapshot.LoadPrefab(&file, to.Group)
	s.must(err, "LoadPrefab")
	_, err = prefab.Import(to.Group)
	s.must(err, "Import")
}

func (s *sim) compareByID(n *node, originals []entity.ID) {
	ids := identity.For(n.Group)
	for _, original := range originals {
		e, _ := ids.Find(lastingID(original))
		for _, k := range s.kinds {
			if k.isNote() || k.resource {
				continue
			}
			want := s.model.get(original, k)
			want.Ref, _ = ids.Find(lastingID(want.Ref))
			got, has := k.get(n, e)
			if !n.Alive(got.Ref) {
				got.Ref = entity.ID{}
			}
			if !n.Alive(e) || has != s.model.has(original, k) || got != want {
				s.failf("in %s the %s of what was %v is %v (%v), want %v", n.name, k.name, original, got, has, want)
			}
		}
	}
}

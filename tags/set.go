package tags

import (
	"iter"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

func init() {
	store.NewTagSet = func(t *store.Tag) store.Opener[store.Tag] { return &Set{store.RefTo(t)} }
}

type tagRef = store.Ref[store.Tag]

// Set is the entities that have one tag. Add and Remove are structural changes.
// A nil Set, as [FindOf] returns for a tag that was never used, reads as empty.
type Set struct{ tagRef }

func (s *Set) record() *store.Tag { return store.Open(s.tagRef) }

// Name returns what files and the wire call the tag.
func (s *Set) Name() string {
	if s == nil {
		return ""
	}
	return s.record().Name
}

// Add tags e. It returns false if e is dead or has the tag already.
func (s *Set) Add(e entity.ID) bool {
	if s == nil {
		panic("tags: cannot add to a nil tag; create it with tags.Of or tags.Named")
	}
	return s.record().Group.SetTag(e, s.record(), true)
}

// Remove untags e. It returns false if e does not have the tag.
func (s *Set) Remove(e entity.ID) bool {
	return s != nil && s.record().Group.SetTag(e, s.record(), false)
}

// Has reports whether e is alive and has the tag.
func (s *Set) Has(e entity.ID) bool {
	if s == nil {
		return false
	}
	t := s.record()
	return t.Members.Has(e.Index()) && t.Group.Entities.Alive(e)
}

// Len returns how many entities have the tag.
func (s *Set) Len() int {
	if s == nil {
		return 0
	}
	return s.record().Members.Len()
}

// All yields the tagged entities in handle order. The loop may change the
// group: an entity is yielded if it has the tag when its turn comes.
func (s *Set) All() iter.Seq[entity.ID] {
	return func(yield func(entity.ID) bool) {
		if s == nil {
			return
		}
		t := s.record()
		for index := range t.Members.All() {
			if !yield(t.Group.Entities.Occupant(index)) {
				return
			}
		}
	}
}

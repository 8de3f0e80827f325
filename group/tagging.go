package group

import (
	"cmp"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

func (g *core) TagNamed(name string) *store.Tag { return g.tagsByName[name] }

func (g *core) NewTag(d *store.Definition) *store.Tag {
	t := &store.Tag{ID: len(g.Tags), Group: &g.Group}
	t.Public = store.NewTagSet(t)
	g.Tags = append(g.Tags, t)
	g.defineTag(t, d)
	return t
}

func (g *core) defineTag(t *store.Tag, d *store.Definition) {
	if g.tagsByName == nil {
		g.tagsByName = map[string]*store.Tag{}
	}
	t.Definition, g.tagsByName[d.Name] = d, t
	if d.Type != nil {
		g.TagsByType.Put(d.Type, t)
	}
}

func (g *core) checkTagName(d *store.Definition) {
	marked, named := g.TagsByType.Get(d.Type), g.TagNamed(d.Name)
	if named != nil && named != marked && (marked != nil || named.Type != nil) {
		mistake("the marker %v cannot take the name of the tag %q, as both are in use; declare it before either is", d.Type, d.Name)
	}
}

// declareTag names a marker, keeping the set that its type or its name had.
func (g *core) declareTag(d *store.Definition) {
	t := cmp.Or(g.TagsByType.Get(d.Type), g.TagNamed(d.Name))
	if t == nil {
		g.NewTag(d)
		return
	}
	delete(g.tagsByName, t.Name)
	g.defineTag(t, d)
}

func (g *core) SetTag(e entity.ID, t *store.Tag, on bool) bool {
	flips := g.Entities.Alive(e) && t.Members.Has(e.Index()) != on
	switch {
	case g.Timeline.Watching():
		g.deferred.tag(e, t, on)
	case !flips:
	case !g.Observed:
		t.Flip(e, on)
	default:
		change := store.Change{Kind: store.Untagged, Entity: e, Tag: t}
		if on {
			change.Kind = store.Tagged
		}
		g.Begin()
		t.Flip(e, on)
		g.Announce(change)
		g.End()
	}
	return flips
}

// untag takes every tag from an entity that is dying.
func (g *core) untag(e entity.ID) {
	if !g.EverTagged.Remove(e.Index()) {
		return
	}
	for _, t := range g.Tags {
		if t.Members.Has(e.Index()) {
			t.Flip(e, false)
		}
	}
}

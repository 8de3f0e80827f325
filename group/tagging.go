package group

import (
	"cmp"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/tags"
)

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
	t.Define(d)
}

func (g *core) SetTag(e entity.ID, t *store.Tag, on bool) bool {
	flips := g.flips(e, t, on)
	switch {
	case g.Timeline.Watching():
		g.deferred.tag(e, t, on)
	case flips:
		g.flip(e, t, on, g.Observed)
		g.announceAlone()
	}
	return flips
}

func (g *core) flips(e entity.ID, t *store.Tag, on bool) bool {
	return g.Entities.Alive(e) && t.Members.Has(e.Index()) != on
}

// flip notes the change if tell is set.
func (g *core) flip(e entity.ID, t *store.Tag, on, tell bool) {
	t.Flip(e, on)
	switch {
	case tell && on:
		g.note(store.Change{Kind: store.Tagged, Entity: e, Tag: t})
	case tell:
		g.note(store.Change{Kind: store.Untagged, Entity: e, Tag: t})
	}
}

func (g *core) ownTag(tag *tags.Set) *store.Tag {
	if tag == nil || store.Open(tag).Group != &g.Group {
		mistake("the tag is nil or belongs to another group; get it from this one with tags.Of or tags.Named")
	}
	return store.Open(tag)
}

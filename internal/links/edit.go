package links

import (
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Link gives source a copy of the link at that address, and reports whether it may have
// it. In a watcher it is queued, and judged again in its turn.
func (r *Relation) Link(source entity.ID, link unsafe.Pointer) bool {
	r.useForWriting()
	target := *r.link.TargetIn(link)
	allowed := r.allows(source, target) && (!r.acyclic || !r.search.leads(target, source))
	if r.group.Timeline.Watching() {
		kept := r.link.Allocate(1)
		r.link.Copy(kept, link)
		r.group.Defer(func() { r.Link(source, kept) })
	} else if allowed {
		r.draftLink(source, target, link)
		r.draft.commit()
	}
	return allowed
}

// allows reports whether both live, and a save could hold the link.
func (r *Relation) allows(source, target entity.ID) bool {
	switch {
	case !r.group.Entities.Alive(source) || !r.group.Entities.Alive(target):
		return false
	case r.component.Transient || source.IsLocal() == target.IsLocal():
		return true
	case target.IsLocal():
		return r.standsIn(target)
	}
	return !r.link.Symmetric || r.standsIn(source)
}

// standsIn reports whether a local entity is a predicted spawn, which links as the server's will.
func (r *Relation) standsIn(e entity.ID) bool { return r.group.StandsIn != nil && r.group.StandsIn(e) }

func (r *Relation) draftLink(source, target entity.ID, data unsafe.Pointer) {
	r.draft.put(source, target, data)
	if !r.link.Symmetric {
		return
	}
	r.draftParting(source, target)
	if target != source {
		r.draft.put(target, source, data)
		r.draftParting(target, source)
	}
}

// draftParting cuts the link back to e from the one target that e gives up for next.
func (r *Relation) draftParting(e, next entity.ID) {
	if value := r.component.Pointer(e); value != nil && !r.link.Many {
		if partner := r.link.Target(value, 0); partner != next && partner != e {
			r.draft.cutOne(partner, e)
		}
	}
}

// Unlink removes source's link to target, and reports whether there was one. In a watcher it is queued.
func (r *Relation) Unlink(source, target entity.ID) bool {
	r.useForWriting()
	linked := r.Has(source, target)
	if r.group.Timeline.Watching() {
		r.group.Defer(func() { r.Unlink(source, target) })
		return linked
	}
	r.draft.cutOne(source, target)
	if r.link.Symmetric && target != source {
		r.draft.cutOne(target, source)
	}
	r.draft.commit()
	return linked
}

func (r *Relation) useForWriting() {
	if store.Checked {
		r.group.Use(store.Access{Component: r.component, Write: true})
	}
}

func (r *Relation) refuses(source entity.ID, value unsafe.Pointer) bool {
	if !r.acyclic {
		return false
	}
	for i := range r.link.Len(value) {
		if r.search.leads(r.link.Target(value, i), source) {
			return true
		}
	}
	return false
}

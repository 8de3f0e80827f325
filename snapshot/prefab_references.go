package snapshot

import (
	"fmt"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/prefabfile"
)

// Reference is a handle that leads from one component of a prefab to an entity outside it.
type Reference struct {
	Holder    entity.ID   // the imported entity that has the component
	Component string      // the component's name
	Original  entity.ID   // the handle, as it was where the prefab was made
	ID        identity.ID // of the entity that it named, or empty
}

// String returns a line such as `"loyalty" of 3v1 referred to 0v1 ("faction/red")`.
func (r Reference) String() string {
	text := fmt.Sprintf("%q of %v referred to %v", r.Component, r.Holder, r.Original)
	if r.ID != "" {
		text += fmt.Sprintf(" (%q)", r.ID)
	}
	return text
}

// findReferences fills in references and outside. No one else has the prefab yet.
func (p *Prefab) findReferences(idOf func(entity.ID) identity.ID) {
	seen := map[Reference]bool{}
	p.outside = prefabfile.Outside{}
	note := func(holder entity.ID, component string, e entity.ID) {
		if _, inside := p.slot(e); inside {
			return
		}
		r := Reference{holder, component, e, idOf(e)}
		if !seen[r] {
			seen[r] = true
			p.references = append(p.references, r)
		}
		if r.ID != "" {
			p.outside[e] = r.ID
		}
	}
	for _, t := range p.state.tables {
		for _, c := range t.columns {
			if !c.HasHandles() {
				continue
			}
			for row, holder := range t.entities {
				_ = c.Remap(c.at(row), 1, func(e entity.ID) entity.ID { // it cannot fail, as no key changes
					note(holder, c.Name, e)
					return e
				})
			}
		}
	}
}

// resolveReferences decides what each outside handle becomes. One that is cut gets a
// dead handle of its own, as they may be the keys of one map. No entity has generation 0.
func (im *importer) resolveReferences() error {
	if len(im.prefab.references) == 0 {
		return nil
	}
	im.targets = map[entity.ID]entity.ID{}
	for _, r := range im.prefab.references {
		if _, known := im.targets[r.Original]; known {
			continue
		}
		target := im.find(r.ID)
		if target.IsLocal() && !im.Local {
			target = entity.ID{}
		}
		if target.IsZero() && im.Resolve != nil {
			target = im.Resolve(r.Original, r.ID)
		}
		switch {
		case !im.group.Entities.Alive(target):
			target = handle.New(uint32(len(im.targets)+1), 0)
		case target.IsLocal() && !im.Local:
			return failf(ErrLocalHandle, "Resolve returned the local entity %v, and a shared one could not be saved with it; import with Local", target)
		}
		im.targets[r.Original] = target
	}
	return nil
}

func (im *importer) listCut() {
	for _, r := range im.prefab.references {
		if im.targets[r.Original].Generation() == 0 {
			r.Holder = im.Of(r.Holder)
			im.Cut = append(im.Cut, r)
		}
	}
}

package delta

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/wire"
)

// resourceHome is where a delta's resource goes.
type resourceHome struct {
	name       string // in the delta
	scope      *store.Scope
	definition *store.Definition
	reading
	layout store.Layout
	value  unsafe.Pointer // one staged value of the definition's type; zero between deltas
	reader wire.Reader
}

type stagedResource struct {
	*resourceHome
	present bool
}

func (r *Replica) resourceHomeOf(sent *deltafile.Resource) (*resourceHome, error) {
	at := slices.IndexFunc(r.resourceHomes, func(h *resourceHome) bool {
		return h.name == string(sent.Name) && h.scope.Name == string(sent.Scope)
	})
	if at >= 0 {
		if r.resourceHomes[at].fingerprint == sent.Fingerprint {
			return r.resourceHomes[at], nil
		}
		r.resourceHomes = slices.Delete(r.resourceHomes, at, at+1)
	}
	h := &resourceHome{name: string(sent.Name)}
	for scope := range r.group.Scopes() {
		if scope.Name == string(sent.Scope) {
			h.scope = scope
		}
	}
	if h.scope == nil {
		return nil, failf(ErrSchema, "resource %.80q belongs to the world %.80q; add that world first", sent.Name, sent.Scope)
	}
	for _, d := range r.group.Resources {
		if r.answers(d, sent.Name) {
			h.definition = d
		}
	}
	var err error
	if h.reading, err = r.match(store.AsResource, sent.Type, h.definition); err != nil {
		return nil, err
	}
	h.layout = store.LayoutOf(h.definition.Type)
	h.value, r.resourceHomes = h.layout.Allocate(1), append(r.resourceHomes, h)
	return h, nil
}

func (r *Replica) stageResource(sent *deltafile.Resource) error {
	if r.ignores(store.AsResource, sent.Name) {
		return nil
	}
	h, err := r.resourceHomeOf(sent)
	if err != nil {
		return err
	}
	if r.stagesResource(h.scope, h.definition) {
		return failf(ErrSchema, "two resources would both be replayed as %q; drop one", h.definition.Name)
	}
	r.resources = append(r.resources, stagedResource{h, sent.Value != nil})
	switch {
	case sent.Value == nil:
	case r.memory.Spend(1, h.layout.Size) != nil:
		err = codec.ErrGrowth
	case h.upgrade != nil:
		err = h.upgrade.Decode(sent.Value, h.value, codec.DefaultDepth)
	default:
		h.reader = wire.NewReader(sent.Value)
		err = h.definition.Codec.ReadWithin(&h.reader, h.value, &r.memory)
	}
	if err != nil {
		return unreadable("resource", h.definition.Name, err)
	}
	return nil
}

func (r *Replica) stagesResource(scope *store.Scope, d *store.Definition) bool {
	return slices.ContainsFunc(r.resources, func(s stagedResource) bool { return s.scope == scope && s.definition == d })
}

func (r *Replica) listResources() {
	b := &r.batch
	if r.message.From == 0 {
		for d, resource := range r.group.DeclaredResources() {
			if sends(d, r.replay) {
				b.Resources = append(b.Resources, store.ResourceValue{Resource: resource})
			}
		}
	}
	for _, s := range r.resources {
		change := store.ResourceValue{Resource: s.scope.Resource(s.definition.Type)}
		if s.present {
			change.Value = s.value
		}
		b.Resources = append(b.Resources, change)
	}
}

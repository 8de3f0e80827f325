package store

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// homeless has the types that keys and queries name but no member holds yet.
// Readers add to it, so it has a lock.
type homeless struct {
	lock   sync.Mutex
	byType map[reflect.Type]*Component
}

// ComponentFor returns the record of t, which has no World if t is not registered.
// It panics if t cannot be a component. Readers may call it.
func (g *Group) ComponentFor(t reflect.Type) *Component {
	if c := g.ByType.Get(t); c != nil {
		return c
	}
	return g.homeless.record(t)
}

func (h *homeless) record(t reflect.Type) *Component {
	h.lock.Lock()
	defer h.lock.Unlock()
	if c := h.byType[t]; c != nil {
		return c
	}
	if err := CheckComponent(t); err != nil {
		panic(fmt.Sprintf("group: %v", err))
	}
	if h.byType == nil {
		h.byType = map[reflect.Type]*Component{}
	}
	h.byType[t] = &Component{Locations: &nowhere, Layout: LayoutOf(t), Definition: Undeclared(AsComponent, t), Tracked: Checked}
	return h.byType[t]
}

// ComponentNamed returns the registered component with that name, or nil. A declared
// one goes before an undeclared one.
func (g *Group) ComponentNamed(name string) *Component {
	var undeclared *Component
	for _, c := range g.Components {
		switch {
		case c.Name != name:
		case c.Declared:
			return c
		case undeclared == nil:
			undeclared = c
		}
	}
	return undeclared
}

// ResourceNamed returns the declared resource with that name, or nil.
func (g *Group) ResourceNamed(name string) *Definition {
	if i := slices.IndexFunc(g.Resources, func(d *Definition) bool { return d.Name == name }); i >= 0 {
		return g.Resources[i]
	}
	return nil
}

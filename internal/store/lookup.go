package store

import (
	"cmp"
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

// ComponentDefined returns the record of a declared type, with that definition.
func (g *Group) ComponentDefined(d *Definition) *Component {
	c := cmp.Or(g.ByType.Get(d.Type), g.homeless.byType[d.Type])
	if c == nil {
		return newComponent(d)
	}
	c.Definition = d
	return c
}

func newComponent(d *Definition) *Component {
	return &Component{Locations: &nowhere, Layout: LayoutOf(d.Type), Definition: d, Tracked: Checked}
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
	h.byType[t] = newComponent(Undeclared(AsComponent, t))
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

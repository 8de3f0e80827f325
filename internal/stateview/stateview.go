// Package stateview lists what a save covers, of a group or of a checkpoint, so that
// saving and hashing need not know which of the two they read.
package stateview

import (
	"unsafe"

	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// View borrows all that it points to, which must not change while it is in use.
type View struct {
	Tick     uint64
	Entities *handle.Allocator
	// Tables are the shared ones with rows, in the order of iteration. They may have
	// transient and undeclared columns. Only Entities and Columns may be read, and of a
	// column only Component, Table and At.
	Tables    []*store.Table
	Tags      []Tag
	Resources []Resource
}

// Tag is a saved tag that some shared entity has.
type Tag struct {
	Name    string
	Members *handle.Bitmap
}

// Resource is a saved resource that is present.
type Resource struct {
	Scope *store.Scope
	*store.Definition
	Value unsafe.Pointer
}

// Of returns the present state of g.
func Of(g *store.Group) *View {
	v := &View{Tick: g.Tick, Entities: &g.Entities}
	for _, w := range g.Worlds {
		for _, t := range w.Tables.Ordered {
			if !t.Local && t.Len() > 0 {
				v.Tables = append(v.Tables, t)
			}
		}
	}
	for _, tag := range g.Tags {
		v.AddTag(tag, &tag.Members.Shared)
	}
	for scope := range g.Scopes() {
		for _, d := range g.Resources {
			if r := scope.ResourceByType.Get(d.Type); r != nil && r.Present && !d.Transient {
				v.Resources = append(v.Resources, Resource{scope, d, r.Value})
			}
		}
	}
	return v
}

// AddTag adds a tag with the given shared members, if a save would have it.
func (v *View) AddTag(tag *store.Tag, members *handle.Bitmap) {
	if !tag.Transient && members.Count > 0 {
		v.Tags = append(v.Tags, Tag{tag.Name, members})
	}
}

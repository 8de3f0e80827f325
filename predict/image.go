package predict

// An image holds each value by its raw address, which leads to one value of the
// component's type that no table shares and that is never written again.

import (
	"bytes"
	"iter"
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/store"
)

// image is the sent components and tags of one entity at one moment.
type image struct {
	values []value
	tags   []*store.Tag
}

type value struct {
	component *store.Component
	at        unsafe.Pointer
}

func isSent(d *store.Definition) bool { return !d.Transient && !d.Private }

func hasSentValues(c *store.Component) bool { return c.Codec != nil && isSent(c.Definition) }

// componentsOf yields the components of the living entity e, in an order that depends only on which they are.
func componentsOf(g *store.Group, e entity.ID) iter.Seq[*store.Component] {
	return func(yield func(*store.Component) bool) {
		for _, w := range g.Worlds {
			for _, column := range w.TableOf(e).Columns {
				if !yield(column.Component) {
					return
				}
			}
		}
	}
}

func sentTagsOf(g *store.Group, e entity.ID) []*store.Tag {
	return slices.DeleteFunc(g.AppendTags(nil, e), func(t *store.Tag) bool { return !isSent(t.Definition) })
}

func clone(c *store.Component, from unsafe.Pointer) unsafe.Pointer {
	to := c.Allocate(1)
	if err := c.Codec.Copy(to, from, 1); err != nil {
		mistake("%v cannot be copied: %v", c.Type, err)
	}
	return to
}

// capture returns the image of the living entity e. It shares the values that are as in an earlier image.
func capture(g *store.Group, e entity.ID, earlier image) image {
	im := image{values: make([]value, 0, len(earlier.values)), tags: sentTagsOf(g, e)}
	for c := range componentsOf(g, e) {
		if !hasSentValues(c) {
			continue
		}
		at := earlier.find(c)
		if at == nil || !c.Codec.Equal(at, c.Pointer(e)) {
			at = clone(c, c.Pointer(e))
		}
		im.values = append(im.values, value{c, at})
	}
	return im
}

func (im image) find(c *store.Component) unsafe.Pointer {
	for _, v := range im.values {
		if v.component == c {
			return v.at
		}
	}
	return nil
}

// valueIn returns a shallow copy of the image's value of c, whose type is T.
func valueIn[T any](im image, c *store.Component) (v T, ok bool) {
	if at := im.find(c); at != nil {
		return *(*T)(at), true
	}
	return v, false
}

// deepCopy returns a copy of *v that shares no memory with it.
func deepCopy[T any](copier *codec.Copier, v *T) T {
	if copier.Shallow() {
		return *v
	}
	copied := new(T)
	copier.Copy(unsafe.Pointer(copied), unsafe.Pointer(v), 1)
	return *copied
}

func holdsHandle[T any](v *T, matches func(entity.ID) bool) bool {
	d := store.Definition{Type: reflect.TypeFor[T]()}
	return d.HasHandles() && d.HoldsHandle(unsafe.Pointer(v), matches)
}

// withoutLocals returns v with the zero handle for each local one, which the server
// would not know. If two keys of a map would so become one, it returns the zero value.
func withoutLocals[T any](v T) (cleared T) {
	if !holdsHandle(&v, entity.ID.IsLocal) {
		return v
	}
	copier := codec.CopierFor(reflect.TypeFor[T]())
	v = deepCopy(copier, &v)
	err := copier.Remap(unsafe.Pointer(&v), 1, func(e entity.ID) entity.ID {
		if e.IsLocal() {
			return entity.ID{}
		}
		return e
	})
	if err != nil {
		return cleared
	}
	return v
}

func (im image) equal(other image) bool {
	return slices.Equal(im.tags, other.tags) && slices.EqualFunc(im.values, other.values, func(a, b value) bool {
		return a.component == b.component && (a.at == b.at || a.component.Codec.Equal(a.at, b.at))
	})
}

// restore makes e equal to the image in one operation, which writes only what differs.
func (im image) restore(g *store.Group, e entity.ID) {
	if !g.Entities.Alive(e) {
		return
	}
	var columns []store.ColumnChange
	var flips []store.TagChange
	only := []entity.ID{e}
	for c := range componentsOf(g, e) {
		if hasSentValues(c) && im.find(c) == nil {
			columns = append(columns, store.ColumnChange{Component: c, Removed: only})
		}
	}
	for _, v := range im.values {
		c := v.component
		if present := c.Pointer(e); present == nil || !c.Codec.Equal(present, v.at) {
			columns = append(columns, store.ColumnChange{Component: c, Set: only, Values: clone(c, v.at)})
		}
	}
	for _, t := range sentTagsOf(g, e) {
		if !slices.Contains(im.tags, t) {
			flips = append(flips, store.TagChange{Tag: t, Removed: only})
		}
	}
	for _, t := range im.tags {
		if !t.Members.Has(e.Index()) {
			flips = append(flips, store.TagChange{Tag: t, Set: only})
		}
	}
	install(g, columns, flips)
}

func install(g *store.Group, columns []store.ColumnChange, flips []store.TagChange) {
	if len(columns)+len(flips) > 0 {
		g.Install(&store.Batch{Columns: columns, Tags: flips})
	}
}

// rename replaces one handle by another in the image's values. It is the exception
// to their not being written, and has the same effect on all images that share them.
func (im image) rename(from, to entity.ID) {
	for _, v := range im.values {
		if v.component.Codec.HasHandles() {
			// It fails only if a map has both as keys. The image is then found wrong, and corrected.
			_ = v.component.Codec.Remap(v.at, 1, renaming(from, to))
		}
	}
}

func renaming(from, to entity.ID) func(entity.ID) entity.ID {
	return func(e entity.ID) entity.ID {
		if e == from {
			return to
		}
		return e
	}
}

// renameInLocals replaces one handle by another in the components of local entities.
func renameInLocals(g *store.Group, from, to entity.ID) {
	isFrom := func(e entity.ID) bool { return e == from }
	for _, c := range g.Components {
		if !c.HasHandles() {
			continue
		}
		var holders []entity.ID
		for _, column := range c.Columns {
			if column == nil || !column.Table.Local {
				continue
			}
			for row, e := range column.Table.Entities {
				if c.HoldsHandle(column.At(row), isFrom) {
					holders = append(holders, e)
				}
			}
		}
		for _, e := range holders {
			renameIn(g, c, e, renaming(from, to))
		}
	}
}

// renameIn leaves a value as it is if it cannot be copied, or if two keys of a map would become one.
func renameIn(g *store.Group, c *store.Component, e entity.ID, rename func(entity.ID) entity.ID) {
	from, at := c.Pointer(e), c.Allocate(1)
	if from != nil && c.DeepCopy(at, from, 1) == nil && c.Remap(at, 1, rename) == nil {
		install(g, []store.ColumnChange{{Component: c, Set: []entity.ID{e}, Values: at}}, nil)
	}
}

// copyUnsent gives to the components of from that are this machine's own, unless it has them.
func copyUnsent(g *store.Group, from, to entity.ID) {
	var columns []store.ColumnChange
	for c := range componentsOf(g, from) {
		if !hasSentValues(c) && c.Pointer(to) == nil && c.Type != reflect.TypeFor[provisional]() {
			at := c.Allocate(1)
			c.Copy(at, c.Pointer(from))
			columns = append(columns, store.ColumnChange{Component: c, Set: []entity.ID{to}, Values: at})
		}
	}
	install(g, columns, nil)
}

// quantize rounds the quantized fields of e to what a delta would send.
func quantize(g *store.Group, e entity.ID) {
	if !g.Entities.Alive(e) {
		return
	}
	var columns []store.ColumnChange
	for c := range componentsOf(g, e) {
		if at := rounded(c, c.Pointer(e)); at != nil {
			columns = append(columns, store.ColumnChange{Component: c, Set: []entity.ID{e}, Values: at})
		}
	}
	install(g, columns, nil)
}

// rounded returns a rounded copy of a value, or nil if it would be the same.
func rounded(c *store.Component, from unsafe.Pointer) (to unsafe.Pointer) {
	if c.Grids == nil {
		return nil
	}
	var room [2][64]byte
	for i, grid := range c.Grids {
		if grid.Exact() {
			continue
		}
		leaf := &c.Codec.Leaves()[i]
		before := slices.Grow(room[0][:0], int(leaf.Size))[:leaf.Size]
		leaf.Gather(before, from, c.Size)
		after := append(room[1][:0], before...)
		grid.Round(after, leaf.Kind.Size())
		if bytes.Equal(before, after) {
			continue
		}
		if to == nil {
			to = clone(c, from)
		}
		leaf.Scatter(after, to, c.Size)
	}
	return to
}

package links

// A draft holds values of its relation's component at raw addresses. The value of a
// relation to many is a slice, which is written as a slice of bytes whose length counts links.

import (
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// draft collects new links for some sources, each at most once, to be written as one
// operation. A slice of links is never changed in place, as shallow copies may share it.
type draft struct {
	*Index
	set, removed []entity.ID
	values       unsafe.Pointer // one for each of set
	room         int
	columns      []store.ColumnChange
	written      func() // d.empty, made once
	writing      bool   // watchers are hearing of the draft
}

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// drops reports whether a change to source's c would alter a state that is being put back.
func (x *Index) drops(source entity.ID, c *store.Component) bool {
	return x.group.Timeline.Drops(source.IsLocal(), c.Definition)
}

// begin gives source a new value with n links, and returns the address of the first.
func (d *draft) begin(source entity.ID, n int) unsafe.Pointer {
	c := d.component
	if len(d.set) == d.room {
		d.room = max(4, 2*d.room)
		values := c.Allocate(d.room)
		c.CopyN(values, d.values, len(d.set))
		d.values = values
	}
	value := unsafe.Add(d.values, uintptr(len(d.set))*c.Size)
	d.set = append(d.set, source)
	if d.link.Many {
		*(*sliceHeader)(value) = sliceHeader{d.link.Allocate(n), n, n}
	}
	return d.link.At(value, 0)
}

// put gives source a link to target with the data of another link. It takes the place
// of the one to the same target, or in a relation to one target of any.
func (d *draft) put(source, target entity.ID, data unsafe.Pointer) {
	if d.drops(source, d.component) {
		return
	}
	var old unsafe.Pointer
	if d.link.Many {
		old = d.withoutSevered(d.component.Pointer(source))
	}
	had, at := d.link.Len(old), d.link.Find(old, target)
	if at < 0 {
		at = had
	}
	links := d.begin(source, max(had, at+1))
	if had > 0 {
		d.link.CopyN(links, d.link.At(old, 0), had)
	}
	link := unsafe.Add(links, uintptr(at)*d.link.Size)
	d.link.Copy(link, data)
	*d.link.TargetIn(link) = target
}

// withoutSevered returns a value of a relation to many without the links that an import has
// cut, or each journey of a character would add to them. Other dead targets must stay: on a
// replica they may only be out of view.
func (d *draft) withoutSevered(value unsafe.Pointer) unsafe.Pointer {
	staying := d.countStaying(value, isSevered)
	if staying == d.link.Len(value) || d.link.Fate == store.Keep {
		return value
	}
	links := d.link.Allocate(staying)
	d.copyStaying(links, value, isSevered)
	return unsafe.Pointer(&sliceHeader{links, staying, staying})
}

// isSevered reports whether a handle is one that an import leaves, which no entity ever has.
func isSevered(target entity.ID) bool { return target.Generation() == 0 && !target.IsZero() }

// cut takes from source the links whose target goes, and with the last of them the component.
func (d *draft) cut(source entity.ID, goes func(target entity.ID) bool) {
	old := d.component.Pointer(source)
	staying := d.countStaying(old, goes)
	switch {
	case staying == d.link.Len(old) || d.drops(source, d.component):
	case staying == 0:
		d.removed = append(d.removed, source)
	default:
		d.copyStaying(d.begin(source, staying), old, goes)
	}
}

func (d *draft) countStaying(value unsafe.Pointer, goes func(target entity.ID) bool) (n int) {
	for i := range d.link.Len(value) {
		if !goes(d.link.Target(value, i)) {
			n++
		}
	}
	return n
}

// copyStaying writes the links of a value whose target does not go into an array of links.
func (d *draft) copyStaying(links, value unsafe.Pointer, goes func(target entity.ID) bool) {
	var offset uintptr
	for i := range d.link.Len(value) {
		if !goes(d.link.Target(value, i)) {
			d.link.Copy(unsafe.Add(links, offset), d.link.At(value, i))
			offset += d.link.Size
		}
	}
}

func (d *draft) cutOne(source, target entity.ID) {
	d.cut(source, func(t entity.ID) bool { return t == target })
}

// commit writes the draft and any further changes as one operation.
func (d *draft) commit(more ...store.ColumnChange) {
	d.columns = append(d.columns[:0], store.ColumnChange{Component: d.component, Removed: d.removed, Set: d.set, Values: d.values})
	d.columns = append(d.columns, more...)
	d.writing = true
	d.group.Change(d.columns, d.written)
}

// empty comes before what watchers have queued, which may draft again.
func (d *draft) empty() {
	d.component.Release(d.values, len(d.set))
	d.set, d.removed, d.writing = d.set[:0], d.removed[:0], false
}

func (d *draft) reset(x *Index) { *d = draft{Index: x, written: d.empty} }

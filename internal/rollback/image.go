package rollback

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// Image is a copy of a group in memory, for a checkpoint or a transaction. Its
// lists run parallel to the group's, which only grow, so whatever lies beyond
// the end of one was added later. Taking it again reuses its memory.
type Image struct {
	// everything has it cover local entities, transient types and undeclared
	// resources too, and undo the logs.
	everything bool
	mishaps

	tick          uint64
	moment        store.Moment
	version       uint64 // Group.Version: what has no later one has not changed shape since
	shared, local rangeImage
	worlds        []worldImage
	tags          []handle.Set
	scope         scopeImage
}

type rangeImage struct {
	handle.Range
	generations []uint32
}

type worldImage struct {
	tables []tableImage // by Table.Index as it was
	scope  scopeImage
}

// tableImage has no entities if the image covers nothing of the table.
type tableImage struct {
	table    *store.Table
	entities []entity.ID
	columns  []columnImage
	// scattered is set by a restore if some rows are in other tables, because
	// their transient components have changed.
	scattered bool
}

type columnImage struct {
	component *store.Component
	valueCopies
}

func (im *Image) covers(d *store.Definition) bool { return im.everything || !d.Transient }

func (im *Image) coversTable(t *store.Table) bool {
	return im.everything || !t.Local && slices.ContainsFunc(t.Columns, func(c *store.Column) bool { return !c.Component.Transient })
}

// Tick returns the group's tick when the image was taken.
func (im *Image) Tick() uint64 { return im.tick }

// Spoiled reports whether a marshaler failed in a restore, which left the image
// sharing memory with the group. It must be taken again.
func (im *Image) Spoiled() bool { return im.spoiled }

// Take copies g. If a value's marshaler fails or panics, the image holds nothing.
func (im *Image) Take(g *store.Group) (err error) {
	if im.spoiled {
		*im = Image{everything: im.everything}
	}
	im.spoiled = true
	err = im.take(g)
	im.spoiled = err != nil
	return err
}

func (im *Image) take(g *store.Group) error {
	im.tick, im.moment, im.version = g.Tick, g.Timeline.Now(), g.Version
	im.shared.take(&g.Entities.Shared, g.Entities.Generations.Shared)
	if im.everything {
		im.local.take(&g.Entities.Local, g.Entities.Generations.Local)
	}
	im.takeTags(g)
	err := im.takeScope(&im.scope, &g.Scope, g.Log)
	im.worlds = lengthened(im.worlds, len(g.Worlds))
	for i, w := range g.Worlds {
		saved := &im.worlds[i]
		err = cmp.Or(err, im.takeScope(&saved.scope, &w.Scope, w.Log))
		saved.tables = lengthened(saved.tables, len(w.Tables.ByIndex))
		for index, t := range w.Tables.ByIndex {
			err = cmp.Or(err, im.takeTable(&saved.tables[index], t))
		}
	}
	return err
}

func (r *rangeImage) take(live *handle.Range, generations []uint32) {
	copyRange(&r.Range, live)
	r.generations = append(r.generations[:0], generations...)
}

func copyRange(dst, src *handle.Range) {
	*dst = handle.Range{Issued: src.Issued, Living: src.Living, Free: append(dst.Free[:0], src.Free...), Freed: dst.Freed + uint64(len(src.Free))}
}

func (im *Image) takeTags(g *store.Group) {
	im.tags = lengthened(im.tags, len(g.Tags))
	for i, tag := range g.Tags {
		if im.covers(tag.Definition) {
			im.tags[i].Shared.CopyFrom(&tag.Members.Shared)
		}
		if im.everything {
			im.tags[i].Local.CopyFrom(&tag.Members.Local)
		}
	}
}

func (im *Image) takeTable(saved *tableImage, t *store.Table) error {
	if t == nil || !im.coversTable(t) {
		*saved = tableImage{}
		return nil
	}
	if saved.table != t {
		*saved = tableImage{table: t}
		for _, column := range t.Columns {
			c := column.Component
			saved.columns = append(saved.columns, columnImage{c, newValueCopies(c.Definition, &im.mishaps)})
		}
	}
	saved.entities, saved.scattered = append(saved.entities[:0], t.Entities...), false
	for i, column := range t.Columns {
		if im.covers(column.Component.Definition) {
			if err := saved.columns[i].take(column.Data, t.Len()); err != nil {
				return err
			}
		}
	}
	return nil
}

// lengthened returns s with at least n elements, the new ones zero.
func lengthened[T any](s []T, n int) []T {
	if n > len(s) {
		s = append(s, make([]T, n-len(s))...)
	}
	return s
}

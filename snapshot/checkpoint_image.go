package snapshot

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// image is a copy of a group in memory, for a checkpoint or a transaction. Its
// lists run parallel to the group's, which only grow, so whatever lies beyond
// the end of one was added later. Taking it again reuses its memory.
type image struct {
	// everything has it cover local entities, transient types and undeclared
	// resources too, and undo the logs.
	everything bool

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

func (im *image) covers(d *store.Definition) bool { return im.everything || !d.Transient }

func (im *image) coversTable(t *store.Table) bool {
	return im.everything || !t.Local && slices.ContainsFunc(t.Columns, func(c *store.Column) bool { return !c.Component.Transient })
}

func (im *image) take(g *store.Group) error {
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
	*dst = handle.Range{Issued: src.Issued, Living: src.Living, Free: append(dst.Free[:0], src.Free...)}
}

func (im *image) takeTags(g *store.Group) {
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

func (im *image) takeTable(saved *tableImage, t *store.Table) error {
	if t == nil || !im.coversTable(t) {
		*saved = tableImage{}
		return nil
	}
	if saved.table != t {
		*saved = tableImage{table: t}
		for _, column := range t.Columns {
			c := column.Component
			saved.columns = append(saved.columns, columnImage{c, newValueCopies(c.Definition)})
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

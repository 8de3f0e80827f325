package rollback

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// voided knows the handles that were issued after an image was taken. A restore
// takes them back, and will issue them again to other entities.
type voided struct {
	group         *store.Group
	fork          *Image // nil if there are none
	shared, local firstUnissued
	abandoned     rangeImage // the shared range before the restore, if anyone follows jumps
}

// firstUnissued has, for each issued index of an image, the generation that was to
// come next, or 0 if none was. It is empty until needed.
type firstUnissued []uint32

// prepare comes before the restore.
func (v *voided) prepare(g *store.Group, fork *Image) {
	v.group, v.fork = g, fork
	v.shared, v.local = v.shared[:0], v.local[:0]
	reserved := func(live, saved *handle.Range) bool {
		return live.Issued != saved.Issued || len(live.Free) != len(saved.Free)
	}
	issued := g.Population > fork.version || reserved(&g.Entities.Shared, &fork.shared.Range) ||
		fork.everything && reserved(&g.Entities.Local, &fork.local.Range)
	if !issued {
		v.fork = nil
	} else if g.Followed() {
		v.abandoned.take(&g.Entities.Shared, g.Entities.Generations.Shared)
	}
}

// has reports whether e is such a handle. A replica's shared ones are its source's to issue.
func (v *voided) has(e entity.ID) bool {
	switch {
	case v.fork == nil || e.Generation() == 0:
		return false
	case e.IsLocal():
		return v.fork.everything && v.local.voids(&v.fork.local, e)
	}
	return !v.group.Replica && v.shared.voids(&v.fork.shared, e)
}

func (f *firstUnissued) voids(saved *rangeImage, e entity.ID) bool {
	index := e.Index() &^ handle.FirstLocal
	if index >= saved.Issued {
		return true
	}
	if living := elementOr(saved.generations, int(index)); living != 0 {
		return e.Generation() > living
	}
	if len(*f) == 0 {
		*f = lengthened(*f, int(saved.Issued))
		for _, free := range saved.Free {
			(*f)[free.Index()&^handle.FirstLocal] = free.Generation()
		}
	}
	next := (*f)[index]
	return next != 0 && e.Generation() >= next
}

// all yields those of the shared handles that were alive at some time.
func (v *voided) all(yield func(entity.ID) bool) {
	if v.fork == nil {
		return
	}
	downFrom := func(index, latest uint32) bool {
		for e := handle.New(index, latest); v.has(e); e = handle.New(index, e.Generation()-1) {
			if !yield(e) {
				return false
			}
		}
		return true
	}
	for index, generation := range v.abandoned.generations {
		if !downFrom(uint32(index), generation) {
			return
		}
	}
	for _, next := range v.abandoned.Free {
		if !downFrom(next.Index(), next.Generation()-1) {
			return
		}
	}
}

// cutTies replaces such handles, in the components that a checkpoint does not cover,
// with ones that are never alive. So no survivor is tied to a handle's next owner.
func (v *voided) cutTies() {
	if v.fork == nil || v.fork.everything || v.group.Replica {
		return
	}
	var replacements map[entity.ID]entity.ID
	for _, w := range v.group.Worlds {
		for _, t := range w.Tables.Ordered {
			for _, column := range t.Columns {
				if c := column.Component; t.Len() > 0 && (t.Local || c.Transient) && c.HasHandles() {
					v.cutColumn(column, &replacements)
				}
			}
		}
	}
}

func (v *voided) cutColumn(column *store.Column, replacements *map[entity.ID]entity.ID) {
	cut := false
	replace := func(e entity.ID) entity.ID {
		if !v.has(e) {
			return e
		}
		if *replacements == nil {
			*replacements = map[entity.ID]entity.ID{}
		}
		if (*replacements)[e].IsZero() {
			(*replacements)[e] = v.group.Void()
		}
		cut = true
		return (*replacements)[e]
	}
	for row := range column.Table.Len() {
		cut = false
		_ = column.Component.Remap(column.At(row), 1, replace) // distinct keys stay distinct
		if cut && column.Written != nil {
			column.Written.Mark(row, v.group.Clock.Now())
		}
	}
}

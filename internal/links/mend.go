package links

// Links are compared here as bytes. Two that are equal and differ so cost a needless write.

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// mender holds a symmetric or acyclic relation to its rule where the component was
// written as any other: by a spawn, a Set, a pointer, a copy or a file.
type mender struct {
	written []write // run is queued if there are any
	run     func()  // Relation.mend, made once
}

type write struct {
	source  entity.ID
	arrived bool // in a file or a copy, so it yields to the links that are there
}

func (r *Relation) watchWrites(kinds ...store.Kind) {
	r.mender.run = r.mend
	for _, kind := range kinds {
		r.group.Watch(kind, r.component, nil, r.noteWrite)
	}
}

func (r *Relation) noteWrite(source entity.ID) {
	cause := r.group.Timeline.Cause()
	arrived := cause == store.Loading || cause == store.Importing
	unchecked := cause == store.Playing || arrived && r.link.Symmetric
	if r.draft.writing || !unchecked || r.drops(source, r.component) {
		return
	}
	if len(r.mender.written) == 0 {
		r.group.Defer(r.mender.run)
	}
	r.mender.written = append(r.mender.written, write{source, arrived})
}

func (r *Relation) mend() {
	written := slices.DeleteFunc(r.mender.written, func(w write) bool { return !r.group.Entities.Alive(w.source) })
	r.mender.written = written[:0] // what follows is drafts, which add none
	if r.acyclic {
		r.breakCycles(written)
		return
	}
	for _, w := range written {
		r.mirrorGains(w)
	}
	for _, w := range written {
		r.mirrorLosses(w.source)
	}
}

// mirrorGains gives each of a source's targets the link back.
func (r *Relation) mirrorGains(w write) {
	for i := r.link.Len(r.component.Pointer(w.source)) - 1; i >= 0; i-- {
		value := r.component.Pointer(w.source) // a commit may move it, or shorten it
		if i < r.link.Len(value) {
			r.mirror(w, r.link.At(value, i))
		}
	}
}

func (r *Relation) mirror(w write, link unsafe.Pointer) {
	source, target := w.source, *r.link.TargetIn(link)
	if target == source || !r.group.Entities.Alive(target) {
		return
	}
	if r.lists(target, source) && (w.arrived || r.sameData(link, r.Find(target, source))) {
		return
	}
	if !r.allows(source, target) || w.arrived && r.isTaken(target) {
		r.draft.cutOne(source, target)
	} else {
		r.draft.put(target, source, link)
		r.draftParting(target, source)
	}
	r.draft.commit()
}

// isTaken reports whether e has the one partner that it may have. A link that an import has cut is none.
func (r *Relation) isTaken(e entity.ID) bool {
	value := r.component.Pointer(e)
	return !r.link.Many && value != nil && r.group.Entities.Alive(r.link.Target(value, 0))
}

// mirrorLosses cuts the links to e that e does not return.
func (r *Relation) mirrorLosses(e entity.ID) {
	for source := range r.Sources(e) {
		if !r.lists(e, source) {
			r.draft.cutOne(source, e)
		}
	}
	r.draft.commit()
}

// lists is Has by way of the index, which is quicker for a source with many targets.
func (x *Index) lists(source, target entity.ID) (found bool) {
	x.Sync()
	if r := x.rosters[target]; r != nil {
		_, _, found = r.seek(x.entryOf(source))
	}
	return found
}

// sameData reports whether two links differ in nothing but their targets.
func (r *Relation) sameData(a, b unsafe.Pointer) bool {
	first, second := unsafe.Slice((*byte)(a), r.link.Size), unsafe.Slice((*byte)(b), r.link.Size)
	from, to := r.link.Offset, r.link.Offset+unsafe.Sizeof(entity.ID{})
	return bytes.Equal(first[:from], second[:from]) && bytes.Equal(first[to:], second[to:])
}

// breakCycles removes one link of each cycle through the written sources. If one source
// was written it is that one's.
func (r *Relation) breakCycles(written []write) {
	if len(written) == 1 && !r.refuses(written[0].source, r.component.Pointer(written[0].source)) {
		return
	}
	x := r.search.index
	x.Sync()
	var closing [][2]entity.ID
	walk := cycleWalk{next: x.appendSynced, closes: func(target, source entity.ID) {
		closing = append(closing, [2]entity.ID{source, target})
	}}
	for _, w := range written {
		walk.from(w.source)
	}
	for _, link := range closing {
		r.Unlink(link[0], link[1])
	}
}

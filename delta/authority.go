package delta

import (
	"math"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

func (r *Replica) see(index, generation uint32) {
	r.seen = handle.Extend(r.seen, int(index)+1)
	r.seen[index] = max(r.seen[index], generation)
}

// takeAllocator notes which shared handles the group has used, and empties the
// free list, whose indices the source now gives out.
func (r *Replica) takeAllocator() {
	a := &r.group.Entities
	used := make([]uint32, a.Shared.Issued)
	for index := range used {
		used[index] = a.Occupant(uint32(index)).Generation()
		if used[index] == 0 {
			used[index] = math.MaxUint32 // retired, unless it is free
		}
	}
	for _, e := range a.Shared.Free {
		used[e.Index()] = e.Generation() - 1
	}
	for index, generation := range used {
		r.see(uint32(index), generation)
	}
	r.group.Install(&store.Batch{Shared: &handle.Range{Issued: a.Shared.Issued}})
}

// returnAllocator frees each vacant index at a generation that was never seen.
func (r *Replica) returnAllocator() {
	r.seeReferences()
	a := &r.group.Entities
	end := len(r.seen)
	for end > int(a.Shared.Issued) && r.seen[end-1] == 0 {
		end--
	}
	handles := handle.Range{Issued: uint32(end)}
	for index := end - 1; index >= 0; index-- {
		if a.Occupant(uint32(index)).IsZero() && r.seen[index] != math.MaxUint32 {
			handles.Free = append(handles.Free, handle.New(uint32(index), r.seen[index]+1))
		}
	}
	r.group.Install(&store.Batch{Shared: &handles})
}

// seeReferences notes the handles inside values. Their entities may have been
// hidden, or have lived and died between two captures, and must stay dead.
func (r *Replica) seeReferences() {
	limit := r.indexLimit(0)
	visit := func(c *codec.Codec, values unsafe.Pointer, n int) {
		if c == nil || !c.HasHandles() {
			return
		}
		_ = c.Remap(values, n, func(e entity.ID) entity.ID { // it fails only if two keys become one
			if !e.IsLocal() && int(e.Index()) <= limit {
				r.see(e.Index(), e.Generation())
			}
			return e
		})
	}
	for _, c := range r.group.Components {
		for _, column := range c.Columns {
			if column != nil {
				visit(c.Codec, column.Data, column.Table.Len())
			}
		}
	}
	for d, resource := range r.group.DeclaredResources() {
		visit(d.Codec, resource.Value, 1)
	}
}

package handle

import (
	"math"
	"slices"

	"github.com/orrery/orrery/entity"
)

// Allocator decides which entities are alive.
//
// An issued index is alive, free, or neither: reserved for a queued spawn, or
// retired because its generations are used up.
type Allocator struct {
	// Generations holds the generation of each living entity, and 0 elsewhere.
	Generations   Array[uint32]
	Shared, Local Range
}

// Range is the allocator's state for the shared or for the local handles.
type Range struct {
	Issued uint32      // how many indices have been used
	Free   []entity.ID // the next handle of each free index; the last goes first
	Living int
	// Freed counts the handles ever put on Free, outside a rewind. So all of Free but
	// the last n is as it was when Freed was n less.
	Freed uint64
}

// Adopt takes over Issued and Free.
func (r *Range) Adopt(other *Range) {
	takenFrom := len(other.Free) > 0 && len(other.Free) <= len(r.Free) && &other.Free[0] == &r.Free[0]
	if !takenFrom {
		r.Freed += uint64(len(other.Free))
	}
	r.Issued, r.Free = other.Issued, other.Free
}

// RangeOf returns the local or the shared range.
func (a *Allocator) RangeOf(local bool) *Range {
	if local {
		return &a.Local
	}
	return &a.Shared
}

// Len returns the number of living entities.
func (a *Allocator) Len() int { return a.Shared.Living + a.Local.Living }

// Alive reports whether e is living.
func (a *Allocator) Alive(e entity.ID) bool {
	slot := a.Generations.At(e)
	return slot != nil && *slot == e.Generation() && *slot != 0
}

// Occupant returns the living entity at an index, or the zero ID.
func (a *Allocator) Occupant(index uint32) entity.ID {
	if slot := a.Generations.At(New(index, 0)); slot != nil && *slot != 0 {
		return New(index, *slot)
	}
	return entity.ID{}
}

// Reserve issues a handle that is not alive until [Allocator.Activate].
// It writes nothing that Alive reads.
func (a *Allocator) Reserve(local bool) entity.ID { return a.RangeOf(local).Reserve(local) }

// Reserve takes the next handle of the local or the shared range. It leaves the
// memory of Free alone, so a copy of a Range tells which handles will come.
func (r *Range) Reserve(local bool) entity.ID {
	if last := len(r.Free) - 1; last >= 0 {
		e := r.Free[last]
		r.Free = r.Free[:last]
		return e
	}
	if r.Issued == FirstLocal-1 {
		panic("group: out of entity handles: 2,147,483,647 are in use or retired")
	}
	index := r.Issued
	r.Issued++
	if local {
		index |= FirstLocal
	}
	return New(index, 1)
}

// ActivateAll activates each handle but the zero ones.
func (a *Allocator) ActivateAll(entities []entity.ID) {
	for _, e := range slices.Backward(entities) { // the highest tends to come last, and sizes the array
		switch i := uint(e.Index()); {
		case e.IsZero():
		case i < uint(len(a.Generations.Shared)):
			a.Generations.Shared[i] = e.Generation()
			a.Shared.Living++
		default:
			a.Activate(e)
		}
	}
}

// Activate makes e, whose index must be vacant, alive.
func (a *Allocator) Activate(e entity.ID) {
	slot := a.Generations.At(e)
	if slot == nil {
		slot = a.Generations.Reach(e)
	}
	*slot = e.Generation()
	a.RangeOf(e.IsLocal()).Living++
}

// Issue is Reserve and then Activate.
func (a *Allocator) Issue(local bool) entity.ID {
	r := a.RangeOf(local)
	e := r.Reserve(local)
	slot := a.Generations.At(e)
	if slot == nil {
		slot = a.Generations.Reach(e)
	}
	*slot = e.Generation()
	r.Living++
	return e
}

// Reuse is Issue of a free shared handle, small enough to be inlined. It returns the
// zero ID where that takes more.
func (a *Allocator) Reuse() (e entity.ID) {
	r := &a.Shared
	if n := len(r.Free); n > 0 {
		if i := uint(r.Free[n-1].Index()); i < uint(len(a.Generations.Shared)) {
			e, r.Free = r.Free[n-1], r.Free[:n-1]
			a.Generations.Shared[i] = e.Generation()
			r.Living++
		}
	}
	return e
}

// Deactivate ends the life of e without freeing its index.
func (a *Allocator) Deactivate(e entity.ID) {
	*a.Generations.At(e) = 0
	a.RangeOf(e.IsLocal()).Living--
}

// Recycle frees the index of e, which is not alive, or retires it if e was its
// last generation.
func (a *Allocator) Recycle(e entity.ID) {
	if e.Generation() != math.MaxUint32 {
		r := a.RangeOf(e.IsLocal())
		r.Free = append(r.Free, FromBits(Bits(e)+1<<32))
		r.Freed++
	}
}

// Free is Deactivate and Recycle, for a caller that has cleared e's slot in Generations.
func (a *Allocator) Free(e entity.ID) {
	r := a.RangeOf(e.IsLocal())
	r.Living--
	if e.Generation() != math.MaxUint32 {
		r.Free = append(r.Free, FromBits(Bits(e)+1<<32))
		r.Freed++
	}
}

// Trim gives spare memory back. It does not change which handles come next.
func (a *Allocator) Trim() {
	a.Generations.Trim()
	a.Shared.Free, a.Local.Free = exact(a.Shared.Free), exact(a.Local.Free)
}

// FreeAll deactivates and recycles living entities that are all local or all shared.
func (a *Allocator) FreeAll(entities []entity.ID, local bool) {
	r, generations := &a.Shared, a.Generations.Shared
	if local {
		r, generations = &a.Local, a.Generations.Local
	}
	free := slices.Grow(r.Free, len(entities))
	for _, e := range entities {
		generations[e.Index()&^FirstLocal] = 0
		if e.Generation() != math.MaxUint32 {
			free = append(free, FromBits(Bits(e)+1<<32))
		}
	}
	r.Freed += uint64(len(free) - len(r.Free))
	r.Free = free
	r.Living -= len(entities)
}

// Fill reserves and activates a handle for each element of entities.
func (a *Allocator) Fill(entities []entity.ID, local bool) {
	r, generations := &a.Shared, &a.Generations.Shared
	if local {
		r, generations = &a.Local, &a.Generations.Local
	}
	reused := min(len(entities), len(r.Free))
	kept := len(r.Free) - reused
	for i, e := range r.Free[kept:] {
		entities[reused-1-i] = e
	}
	r.Free = r.Free[:kept]
	for i := reused; i < len(entities); i++ {
		entities[i] = a.Reserve(local)
	}
	*generations = Extend(*generations, int(r.Issued))
	slots := *generations
	for _, e := range entities {
		slots[e.Index()&^FirstLocal] = e.Generation()
	}
	r.Living += len(entities)
}

// WithLiving returns an allocator that answers who is alive, for entities that are
// in no group. Zero IDs are passed over.
func WithLiving(entities []entity.ID) *Allocator {
	a := new(Allocator)
	a.ActivateAll(entities)
	return a
}

package rollback

// The pointers here lead to values of the type that the valueCopies was made
// for. Their bytes are only compared; copying goes through Layout or the codec.

import (
	"bytes"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// valueCopies holds deep copies of some values of one type.
type valueCopies struct {
	store.Layout
	definition *store.Definition
	copier     *codec.Copier // stands in if the definition has no codec
	deep       bool          // an assignment would share memory
	dense      bool          // values are equal exactly when their bytes are

	data unsafe.Pointer
	// originals has shallow copies, if deep is set: where each live value kept its
	// parts when it was last taken or given.
	originals unsafe.Pointer
	len, room int
	mishaps   *mishaps
}

func newValueCopies(d *store.Definition, m *mishaps) valueCopies {
	v := valueCopies{Layout: store.LayoutOf(d.Type), definition: d, mishaps: m, copier: codec.CopierFor(d.Type)}
	v.deep = !v.copier.Shallow()
	if c, err := codec.For(d.Type); err == nil {
		v.dense = c.Dense()
		v.deep = v.deep || d.Codec != nil && c.HasReferences()
	}
	return v
}

func (v *valueCopies) at(i int) unsafe.Pointer { return v.offset(v.data, i) }

func (v *valueCopies) offset(p unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(p, uintptr(i)*v.Size)
}

// take replaces the copies with those of the n values at src. A deep copy that
// still equals its original is kept, which saves allocating another.
func (v *valueCopies) take(src unsafe.Pointer, n int) error {
	if n > v.room {
		v.room = max(n, min(handle.Capacity(n), 2*v.room))
		v.data = v.Allocate(v.room)
		if v.deep {
			v.originals = v.Allocate(v.room)
		}
	} else if n < v.len {
		v.Release(v.at(n), v.len-n)
		if v.deep {
			v.Release(v.offset(v.originals, n), v.len-n)
		}
	}
	v.len = n
	if !v.deep {
		v.CopyN(v.data, src, n)
		return nil
	}
	v.CopyN(v.originals, src, n)
	for i := range n {
		if v.equal(i, v.offset(src, i)) {
			continue
		}
		if err := v.definition.DeepCopy(v.at(i), v.offset(src, i), 1); err != nil {
			return &CopyError{v.definition, err}
		}
	}
	return nil
}

// give makes *dst a deep copy of value i. A part whose marshaler fails is shared.
func (v *valueCopies) give(i int, dst unsafe.Pointer) {
	if !v.deep {
		v.Copy(dst, v.at(i))
		return
	}
	defer v.mishaps.survive()
	if v.definition.DeepCopy(dst, v.at(i), 1) != nil {
		v.mishaps.spoiled = true
	}
	v.Copy(v.offset(v.originals, i), dst)
}

// matches reports whether the live value *p equals value i, and so needs no write.
// Before it says so it unshares the value.
func (v *valueCopies) matches(i int, p unsafe.Pointer) bool {
	defer v.mishaps.survive()
	if !v.equal(i, p) {
		return false
	}
	v.unshare(i, p)
	return true
}

// unshare replaces the live value *p, which equals value i, if its parts lie
// elsewhere. The abandoned future may have made it share them with another value.
func (v *valueCopies) unshare(i int, p unsafe.Pointer) {
	if v.deep && !sameBytes(v.offset(v.originals, i), p, v.Size) {
		v.give(i, p)
	}
}

// equal reports whether value i equals *p.
func (v *valueCopies) equal(i int, p unsafe.Pointer) bool {
	switch {
	case !v.deep && sameBytes(v.at(i), p, v.Size):
		return true
	case v.dense:
		return false
	case v.definition.Codec != nil:
		return v.definition.Codec.Equal(v.at(i), p)
	}
	return v.copier.Equal(v.at(i), p)
}

func sameBytes(a, b unsafe.Pointer, size uintptr) bool {
	return bytes.Equal(unsafe.Slice((*byte)(a), size), unsafe.Slice((*byte)(b), size))
}

// differing returns a bit for each of the n values at p, at most 64, that do not
// match. Their copies start at first.
func (v *valueCopies) differing(first int, p unsafe.Pointer, n int) (mask uint64) {
	if !v.deep && sameBytes(v.at(first), p, uintptr(n)*v.Size) {
		return 0
	}
	switch {
	case v.dense && v.Size <= 64 && v.definition.Type.Align() == 8:
		return differingWords[uint64](v.at(first), p, v.Size, n)
	case v.dense && v.Size <= 64 && v.definition.Type.Align() >= 4:
		return differingWords[uint32](v.at(first), p, v.Size, n)
	}
	for i := range n {
		if !v.matches(first+i, v.offset(p, i)) {
			mask |= 1 << i
		}
	}
	return mask
}

// differingWords is differing for values that are nothing but aligned words.
func differingWords[W uint32 | uint64](a, b unsafe.Pointer, size uintptr, n int) (mask uint64) {
	for word := uintptr(0); word < size && mask != 1<<n-1; word += unsafe.Sizeof(W(0)) {
		if holes := ^mask & (1<<n - 1); word > 0 && bits.OnesCount64(holes) <= 8 { // the rest is quicker row by row
			for ; holes != 0; holes &= holes - 1 {
				at := uintptr(bits.TrailingZeros64(holes)) * size
				if !sameBytes(unsafe.Add(a, at), unsafe.Add(b, at), size) {
					mask |= holes & -holes
				}
			}
			return mask
		}
		var found uint64
		for at := word + uintptr(n)*size; at > word; {
			at -= size
			var bit uint64
			if *(*W)(unsafe.Add(a, at)) != *(*W)(unsafe.Add(b, at)) {
				bit = 1
			}
			found = found<<1 | bit
		}
		mask |= found
	}
	return mask
}

// mishaps is what went wrong in the marshalers that a restore ran. The restore goes
// on without them, since half of one would be a state that never was.
type mishaps struct {
	spoiled bool
	failure any // the first panic
}

// survive, when deferred, keeps a panic for later.
func (m *mishaps) survive() {
	if failure := recover(); failure != nil && m.failure == nil {
		m.failure, m.spoiled = failure, true
	}
}

// copyEvent is store.CopyEvent for a restore.
func (m *mishaps) copyEvent(t reflect.Type, dst, src unsafe.Pointer) {
	defer m.survive()
	store.CopyEvent(t, dst, src)
}

// CopyError is the failure of a value's own marshaler in [Image.Take].
type CopyError struct {
	Definition *store.Definition
	Err        error
}

func (e *CopyError) Error() string { return e.Err.Error() }

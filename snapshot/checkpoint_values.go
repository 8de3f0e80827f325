package snapshot

// The pointers here lead to values of the type that the valueCopies was made
// for. Their bytes are only compared; copying goes through Layout or the codec.

import (
	"bytes"
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// valueCopies holds deep copies of some values of one type.
type valueCopies struct {
	store.Layout
	definition *store.Definition
	copier     *codec.Copier // stands in if the definition has no codec
	deep       bool          // an assignment would share memory
	dense      bool          // values are equal exactly when their bytes are

	data      unsafe.Pointer
	len, room int
}

func newValueCopies(d *store.Definition) valueCopies {
	v := valueCopies{Layout: store.LayoutOf(d.Type), definition: d, copier: codec.CopierFor(d.Type)}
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
	} else if n < v.len {
		v.Release(v.at(n), v.len-n)
	}
	if v.len = n; !v.deep {
		v.CopyN(v.data, src, n)
		return nil
	}
	for i := range n {
		if v.equal(i, v.offset(src, i)) {
			continue
		}
		if err := v.copyDeeply(v.at(i), v.offset(src, i)); err != nil {
			v.Zero(v.at(i), 1) // it shares memory with the original
			return savefile.Locate(v.definition.Role.String(), v.definition.Name, nil, kindError{err, ErrValue})
		}
	}
	return nil
}

// give makes *dst a deep copy of value i.
func (v *valueCopies) give(i int, dst unsafe.Pointer) {
	if v.deep {
		_ = v.copyDeeply(dst, v.at(i)) // take has put this value through its marshalers
	} else {
		v.Copy(dst, v.at(i))
	}
}

func (v *valueCopies) copyDeeply(dst, src unsafe.Pointer) error {
	if c := v.definition.Codec; c != nil {
		return c.Copy(dst, src, 1)
	}
	v.copier.Copy(dst, src, 1)
	return nil
}

// equal reports whether value i equals *p.
func (v *valueCopies) equal(i int, p unsafe.Pointer) bool {
	switch {
	case !v.deep && v.sameBytes(i, p, 1):
		return true
	case v.dense:
		return false
	case v.definition.Codec != nil:
		return v.definition.Codec.Equal(v.at(i), p)
	}
	return v.copier.Equal(v.at(i), p)
}

func (v *valueCopies) sameBytes(i int, p unsafe.Pointer, n int) bool {
	size := uintptr(n) * v.Size
	return bytes.Equal(unsafe.Slice((*byte)(v.at(i)), size), unsafe.Slice((*byte)(p), size))
}

// differing returns a bit for each of the n values at p, at most 64, that does
// not equal its copy. Those start at first.
func (v *valueCopies) differing(first int, p unsafe.Pointer, n int) (mask uint64) {
	if !v.deep && v.sameBytes(first, p, n) {
		return 0
	}
	switch {
	case v.dense && v.Size <= 64 && v.definition.Type.Align() == 8:
		return differingWords[uint64](v.at(first), p, v.Size, n)
	case v.dense && v.Size <= 64 && v.definition.Type.Align() >= 4:
		return differingWords[uint32](v.at(first), p, v.Size, n)
	}
	for i := range n {
		if !v.equal(first+i, v.offset(p, i)) {
			mask |= 1 << i
		}
	}
	return mask
}

// differingWords is differing for values that are nothing but aligned words.
func differingWords[W uint32 | uint64](a, b unsafe.Pointer, size uintptr, n int) (mask uint64) {
	for word := uintptr(0); word < size && mask != 1<<n-1; word += unsafe.Sizeof(W(0)) {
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

// copyEvent is a store.DeepCopy.
func copyEvent(t reflect.Type, dst, src unsafe.Pointer) { codec.CopierFor(t).Copy(dst, src, 1) }

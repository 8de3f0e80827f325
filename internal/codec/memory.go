package codec

// This file is where the package touches memory directly. Every pointer given
// with a node points to a value of the node's type. Bytes are copied raw only
// for pointer-free types; all else goes through reflect or a typed assignment,
// so that the garbage collector sees it.

import (
	"reflect"
	"unsafe"
)

func (n *node) allocate() unsafe.Pointer { return reflect.New(n.typ).UnsafePointer() }

// at returns *p as a value that can be read and set, even in an unexported field.
func (n *node) at(p unsafe.Pointer) reflect.Value { return reflect.NewAt(n.typ, p).Elem() }

func (n *node) assign(dst, src unsafe.Pointer) {
	if n.pointerFree {
		copy(bytesAt(dst, n.size), bytesAt(src, n.size))
		return
	}
	n.at(dst).Set(n.at(src))
}

// index returns the address of value i in the run that starts at p.
func (n *node) index(p unsafe.Pointer, i int) unsafe.Pointer { return unsafe.Add(p, uintptr(i)*n.size) }

func (f *field) in(p unsafe.Pointer) unsafe.Pointer { return unsafe.Add(p, f.offset) }

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

func as[T any](p unsafe.Pointer) *T { return (*T)(p) }

// sliceHeader has the layout of every slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// elements returns the run of values in an array or a slice.
func (n *node) elements(p unsafe.Pointer) (unsafe.Pointer, int) {
	if n.kind == Array {
		return p, n.shape.Len
	}
	s := as[sliceHeader](p)
	return s.data, s.len
}

// makeSlice sets the slice at p to a new one, never nil, and returns its elements.
func (n *node) makeSlice(p unsafe.Pointer, length int) unsafe.Pointer {
	data := reflect.MakeSlice(n.typ, length, length).UnsafePointer()
	*as[sliceHeader](p) = sliceHeader{data, length, length}
	return data
}

// isNil reports whether the slice, map, pointer or interface at p is nil.
func isNil(p unsafe.Pointer) bool { return *as[unsafe.Pointer](p) == nil }

// entries calls visit with a copy of each key and value of the map at p. The
// two addresses are the same on every call.
func (n *node) entries(p unsafe.Pointer, visit func(key, value unsafe.Pointer) error) error {
	key, value := n.key.allocate(), n.elem.allocate()
	keyValue, valueValue := n.key.at(key), n.elem.at(value)
	for it := n.at(p).MapRange(); it.Next(); {
		keyValue.SetIterKey(it)
		valueValue.SetIterValue(it)
		if err := visit(key, value); err != nil {
			return err
		}
	}
	return nil
}

// loadBits returns the scalar at p, extended with zeros.
func loadBits(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 1:
		return uint64(*as[uint8](p))
	case 2:
		return uint64(*as[uint16](p))
	case 4:
		return uint64(*as[uint32](p))
	}
	return *as[uint64](p)
}

func storeBits(p unsafe.Pointer, size uintptr, bits uint64) {
	switch size {
	case 1:
		*as[uint8](p) = uint8(bits)
	case 2:
		*as[uint16](p) = uint16(bits)
	case 4:
		*as[uint32](p) = uint32(bits)
	default:
		*as[uint64](p) = bits
	}
}

// An interface is two words: its type, and a pointer to its value or, if the value
// is itself like a pointer, that value.
type interfaceWords struct{ _, value unsafe.Pointer }

// heldInline reports whether the second word of an interface is the value of type t.
func heldInline(t reflect.Type) bool {
	zero := reflect.Zero(t).Interface()
	return as[interfaceWords](unsafe.Pointer(&zero)).value == nil
}

// heldBy returns the address of the value of the interface at p.
func heldBy(p unsafe.Pointer, inline bool) unsafe.Pointer {
	if inline {
		return unsafe.Pointer(&as[interfaceWords](p).value)
	}
	return as[interfaceWords](p).value
}

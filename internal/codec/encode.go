package codec

import (
	"cmp"
	"time"
	"unsafe"

	"github.com/orrery/orrery/internal/wire"
)

type encoder struct {
	buf    []byte
	shared bool // refuse local handles
	room   *Allowance
	memo   rememberer // may be nil; if not, shared is set and room is nil
}

// rememberer is a [Memo]. It is an interface so that a program that makes none does not link its code.
type rememberer interface {
	appendEntries(buf []byte, n *node, p unsafe.Pointer, length, depth int, s *pairSorter) ([]byte, bool)
}

// Nests reports whether a value of shape s uses up a level of the depth limit.
// Every reader and writer counts by it, so they accept the same values.
func (s *Shape) Nests() bool {
	return s.Kind >= Struct && (s.Kind != Pointer || s.Elem.Kind.Nullable())
}

func (e *encoder) value(n *node, p unsafe.Pointer, depth int) error {
	switch {
	case n.kind.Scalar():
		bits := loadBits(p, n.size)
		e.buf = AppendScalar(e.buf, n.kind, bits)
		if n.kind == Handle && e.shared {
			return CheckShared(bits)
		}
	case n.kind == foreign: // in a map key that Copier.Remap sorts by
	case n.kind == String:
		e.buf = wire.AppendString(e.buf, *as[string](p))
		return e.room.Spend(len(*as[string](p)), 1)
	case n.kind == Time:
		i := InstantOf(*as[time.Time](p))
		e.buf = i.Append(e.buf)
		return e.room.spendOnZone(i)
	case n.kind.Own():
		return e.own(n, p)
	case n.kind.Nullable() && isNil(p):
		e.buf = wire.AppendNull(e.buf)
	case !n.shape.Nests():
		return e.pointee(n, p, depth)
	case depth == 0:
		return errCycle
	case n.kind == Struct:
		return e.structure(n, p, depth-1)
	case n.kind == Variant:
		return e.variant(n, p, depth-1)
	case n.kind == Map:
		return e.mapping(n, p, depth-1)
	case n.kind == Pointer:
		e.buf = wire.AppendArray(e.buf, 1)
		return e.pointee(n, p, depth-1)
	default:
		return e.sequence(n, p, depth-1)
	}
	return nil
}

func (e *encoder) pointee(n *node, p unsafe.Pointer, depth int) error {
	return cmp.Or(e.room.Spend(1, n.elem.size), e.value(n.elem, *as[unsafe.Pointer](p), depth))
}

func (e *encoder) own(n *node, p unsafe.Pointer) error {
	data, err := n.marshal(p)
	if err != nil {
		return err
	}
	switch n.kind {
	case OwnBinary:
		e.buf = wire.AppendBytes(e.buf, data)
	case OwnText:
		e.buf = wire.AppendString(e.buf, string(data))
	default:
		if data, err = wire.Definite(data, DefaultDepth); err != nil {
			return Problemf(ErrValue, "%v.MarshalCBOR returned %v", n.typ, err)
		}
		e.buf = append(e.buf, data...)
	}
	return e.room.Spend(len(data), 1)
}

func (e *encoder) structure(n *node, p unsafe.Pointer, depth int) error {
	e.buf = wire.AppendMap(e.buf, len(n.sorted))
	for _, f := range n.sorted {
		e.buf = append(e.buf, f.key...)
		if err := e.value(f.node, f.in(p), depth); err != nil {
			return InField(f.name, err)
		}
	}
	return nil
}

func (e *encoder) sequence(n *node, p unsafe.Pointer, depth int) error {
	first, length := n.elements(p)
	if n.kind == Slice && e.room.Spend(length, n.elem.size) != nil {
		return ErrGrowth
	}
	if n.elem.kind == Uint8 {
		e.buf = wire.AppendBytes(e.buf, bytesAt(first, uintptr(length)))
		return nil
	}
	e.buf = wire.AppendArray(e.buf, length)
	for i := range length {
		if err := e.value(n.elem, n.elem.index(first, i), depth); err != nil {
			return atIndex(i, err)
		}
	}
	return nil
}

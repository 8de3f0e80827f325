package codec

import (
	"cmp"
	"fmt"
	"math/bits"
	"reflect"
	"time"
	"unsafe"

	"github.com/orrery/orrery/internal/wire"
)

// decoder fills zero values. The plan that goes with a node is nil unless the
// data is of an older shape.
type decoder struct {
	r      wire.Reader
	shared bool // refuse local handles
	// exact means that the data is said to be of the node's own shape, so no field
	// or element may be absent, and memory follows the size of the input.
	exact bool
	// unclaimed is how many more bytes of input the elements of slices and maps may
	// claim, so that nested claims cannot multiply what is allocated.
	unclaimed int
	allowance *Allowance // for what the values point to
}

func newDecoder(r wire.Reader, shared bool) decoder {
	return decoder{r: r, shared: shared, unclaimed: r.Len()}
}

func newExactDecoder(r wire.Reader, room *Allowance) decoder {
	return decoder{r: r, shared: true, exact: true, unclaimed: r.Len(), allowance: room}
}

// finish moves r to where d stopped.
func (d *decoder) finish(r *wire.Reader, err error) error {
	*r = d.r
	if err != nil {
		r.Fail(err)
	}
	return r.Err()
}

// expect fails unless the next item is of the major type.
func expect(r *wire.Reader, major wire.Major, k Kind) error {
	if r.Len() == 0 {
		r.Fail(wire.ErrTruncated)
		return r.Err()
	}
	if r.Peek() != major {
		return wrongItem(r.PeekByte(), k)
	}
	return nil
}

func readString(r *wire.Reader, k Kind) ([]byte, error) {
	if r.Peek() != wire.Bytes {
		if err := expect(r, wire.Text, k); err != nil {
			return nil, err
		}
	}
	return r.StringBytes(), r.Err()
}

// claim comes before the memory for count values of n is allocated. It fails if the
// rest of the input cannot hold them.
func (d *decoder) claim(n *node, count int) error {
	each := uint64(1)
	if d.exact {
		each = n.minSize
	}
	if over, total := bits.Mul64(uint64(count), each); over != 0 || total > uint64(d.unclaimed) {
		d.r.Fail(wire.ErrTruncated)
	} else {
		d.unclaimed -= int(total)
	}
	return d.r.Err()
}

func (d *decoder) value(n *node, pl *plan, p unsafe.Pointer, depth int) error {
	switch {
	case n.kind.Scalar():
		bits, err := readShared(&d.r, n.kind, d.shared)
		storeBits(p, n.size, bits)
		return err
	case pl != nil && pl.nullIsEmpty && d.r.Null():
		return nil
	case n.kind == String:
		text, err := d.text(String)
		*as[string](p) = string(text)
		return err
	case n.kind == Time:
		i, err := ReadInstant(&d.r)
		*as[time.Time](p) = i.time()
		return cmp.Or(err, d.allowance.spendOnZone(i))
	case n.kind.Own():
		return d.own(n, p)
	case n.kind.Nullable() && d.r.Null():
		return nil
	case !n.shape.Nests():
		return d.pointee(n, pl, p, depth)
	case depth == 0:
		return ErrDepth
	case n.kind == Struct:
		return d.structure(n, pl, p, depth-1)
	case n.kind == Variant:
		return d.variant(n, pl, p, depth-1)
	case n.kind == Map:
		return d.mapping(n, pl, p, depth-1)
	case n.kind == Pointer:
		d.r.ArrayOf(1)
		return d.pointee(n, pl, p, depth-1)
	}
	return d.sequence(n, pl, p, depth-1)
}

func (d *decoder) pointee(n *node, pl *plan, p unsafe.Pointer, depth int) error {
	if err := d.allowance.Spend(1, n.elem.size); err != nil {
		return err
	}
	target := n.elem.allocate()
	*as[unsafe.Pointer](p) = target
	return d.value(n.elem, pl.forElem(), target, depth)
}

// text reads the bytes of a string, or of a type's own encoding.
func (d *decoder) text(k Kind) ([]byte, error) {
	data, err := readOwn(&d.r, k)
	if err := cmp.Or(err, d.allowance.Spend(len(data), 1)); err != nil {
		return nil, err
	}
	return data, nil
}

func (d *decoder) own(n *node, p unsafe.Pointer) error {
	data, err := d.text(n.kind)
	if err != nil {
		return err
	}
	return n.unmarshal(p, data)
}

func readOwn(r *wire.Reader, k Kind) ([]byte, error) {
	if k == OwnCBOR {
		return r.Item(), r.Err()
	}
	return readString(r, k)
}

func (d *decoder) structure(n *node, pl *plan, p unsafe.Pointer, depth int) error {
	if err := expect(&d.r, wire.Map, Struct); err != nil {
		return err
	}
	var few [64]bool
	seen := few[:]
	if len(n.byName) > len(few) {
		seen = make([]bool, len(n.byName))
	}
	given := d.r.Map()
	if d.exact && given < len(n.fields) {
		d.r.Failf("a value has %d of the %d fields of its shape", given, len(n.fields))
	}
	for i := range given {
		name := d.r.Text()
		if d.r.Err() != nil {
			break
		}
		f, inner, known := n.route(pl, i, name)
		switch {
		case !known:
			return InField(fmt.Sprintf("%.60s", name), Problemf(ErrUnknownField, "%v has no such field", n.typ))
		case f == nil:
			d.r.Item()
			continue
		case seen[f.index]:
			return InField(f.name, Problemf(ErrMalformed, "it is given twice"))
		}
		seen[f.index] = true
		if err := d.value(f.node, inner, f.in(p), depth); err != nil {
			return InField(f.name, err)
		}
	}
	if d.r.Err() != nil {
		return d.r.Err()
	}
	return pl.fillDefaults(p, d.allowance)
}

// route finds the home of the i-th key of a struct. A dropped field is known
// and has none.
func (n *node) route(pl *plan, i int, name []byte) (f *field, inner *plan, known bool) {
	if pl != nil {
		step, known := pl.fields[string(name)]
		return step.home, step.plan, known
	}
	if i < len(n.sorted) && n.sorted[i].name == string(name) {
		return n.sorted[i], nil, true
	}
	f, known = n.byName[string(name)]
	return f, nil, known
}

func (d *decoder) sequence(n *node, pl *plan, p unsafe.Pointer, depth int) error {
	if d.r.Peek() == wire.Bytes || d.r.Peek() == wire.Text && n.elem.kind == Uint8 {
		return d.bytes(n, p)
	}
	if err := expect(&d.r, wire.Array, n.kind); err != nil {
		return err
	}
	length := d.r.Array()
	first, err := d.room(n, p, length)
	if err != nil {
		return err
	}
	for i := range length {
		if err := d.value(n.elem, pl.forElem(), n.elem.index(first, i), depth); err != nil {
			return atIndex(i, err)
		}
	}
	return nil
}

// room returns the place for length elements. An array may have more, which stay
// zero, unless the decoder is exact.
func (d *decoder) room(n *node, p unsafe.Pointer, length int) (unsafe.Pointer, error) {
	switch {
	case n.kind == Slice:
		if err := cmp.Or(d.claim(n.elem, length), d.allowance.Spend(length, n.elem.size)); err != nil {
			return nil, err
		}
		return n.makeSlice(p, length), nil
	case length > n.shape.Len:
		return nil, Mismatchf("%d elements do not fit %v", length, n.typ)
	case length < n.shape.Len && d.exact:
		d.r.Failf("a value has %d of the %d elements of its shape", length, n.shape.Len)
	}
	return p, d.r.Err()
}

func (d *decoder) bytes(n *node, p unsafe.Pointer) error {
	if !n.elem.kind.Number() {
		return wrongItem(d.r.PeekByte(), n.kind)
	}
	data := d.r.StringBytes()
	first, err := d.room(n, p, len(data))
	if err != nil {
		return err
	}
	if n.elem.kind == Uint8 {
		copy(bytesAt(first, uintptr(len(data))), data)
		return nil
	}
	for i, b := range data {
		bits, err := FitInteger(n.elem.kind, uint64(b), false)
		if err != nil {
			return atIndex(i, err)
		}
		storeBits(n.elem.index(first, i), n.elem.size, bits)
	}
	return nil
}

func (d *decoder) mapping(n *node, pl *plan, p unsafe.Pointer, depth int) error {
	if err := expect(&d.r, wire.Map, Map); err != nil {
		return err
	}
	length := d.r.Map()
	if err := cmp.Or(d.claim(n.key, length), d.claim(n.elem, length), d.allowance.spendOnMap(n, length)); err != nil {
		return err
	}
	m := reflect.MakeMapWithSize(n.typ, length)
	key, value := n.key.allocate(), n.elem.allocate()
	keyValue, valueValue := n.key.at(key), n.elem.at(value)
	for i := range length {
		keyValue.SetZero()
		valueValue.SetZero()
		if err := d.value(n.key, pl.forKey(), key, depth); err != nil {
			return InField("[key]", err)
		}
		if err := d.value(n.elem, pl.forElem(), value, depth); err != nil {
			return InField(fmt.Sprintf("[%.60v]", keyValue), err)
		}
		m.SetMapIndex(keyValue, valueValue)
		if m.Len() != i+1 {
			return Mismatchf("a map has the key %.60v twice", keyValue)
		}
	}
	n.at(p).Set(m)
	return nil
}

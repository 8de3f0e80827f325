package codec

import (
	"cmp"
	"reflect"
	"unsafe"
)

// Copy replaces the n values at dst with deep copies of those at src, which
// share only strings and time zones with them. If dst is src, it makes the
// values independent of what they pointed to. Cycles are copied as cycles. It
// fails only if a type's own marshaler does or a variant's case is not declared,
// and that part is then shared.
func (c *Codec) Copy(dst, src unsafe.Pointer, n int) error { return c.root.copy(dst, src, n) }

// Copier copies values of any type as deeply as is safe. It duplicates slices,
// maps, and whatever pointers lead to if that is plain data: a type that [For]
// accepts and that has no lock in it. Functions, channels, undeclared cases, the keys
// of maps and pointers to anything else, such as a file or a texture, stand for
// things outside the game's state and are shared with the original.
type Copier struct {
	root   *node
	opaque bool // see hasOpaqueMap
}

// CopierFor returns the copier of t.
func CopierFor(t reflect.Type) *Copier {
	u := latest.Load()
	if c, ok := u.copiers.Load(t); ok {
		return c.(*Copier)
	}
	root, _ := u.compile(t, true) // a lenient compiler refuses nothing
	c, _ := u.copiers.LoadOrStore(t, &Copier{root, root.hasOpaqueMap()})
	return c.(*Copier)
}

func (u *universe) plainData(t reflect.Type) bool {
	_, err := u.compile(t, false)
	return err == nil && !mentions(t, func(t reflect.Type) bool { return t.PkgPath() == "sync" })
}

// Shallow reports whether Copy does no more than an assignment.
func (c *Copier) Shallow() bool { return !c.root.references }

// Copy is like [Codec.Copy].
func (c *Copier) Copy(dst, src unsafe.Pointer, n int) {
	_ = c.root.copy(dst, src, n) // a value whose marshaler fails is shared
}

func (n *node) copy(dst, src unsafe.Pointer, count int) error {
	n.assignRun(dst, src, count)
	if !n.references {
		return nil
	}
	var d detacher
	for i := range count {
		if n.recursive {
			d.copies = map[original]unsafe.Pointer{}
		}
		d.value(n, n.index(dst, i))
	}
	return d.err
}

func (n *node) assignRun(dst, src unsafe.Pointer, count int) {
	switch {
	case dst == src || count == 0:
	case n.pointerFree:
		copy(bytesAt(dst, uintptr(count)*n.size), bytesAt(src, uintptr(count)*n.size))
	case count == 1:
		n.assign(dst, src)
	default:
		reflect.Copy(reflect.SliceAt(n.typ, dst, count), reflect.SliceAt(n.typ, src, count))
	}
}

// detacher replaces everything that a value points to with a copy.
type detacher struct {
	copies map[original]unsafe.Pointer // nil if the type cannot form a cycle
	err    error
}

type original struct {
	node    *node
	address unsafe.Pointer
	length  int
}

func (d *detacher) value(n *node, p unsafe.Pointer) {
	switch {
	case !n.references:
	case n.kind.Own():
		d.own(n, p)
	case n.kind == Struct:
		for _, f := range n.sorted {
			d.part(f.name, f.node, f.in(p))
		}
	case n.kind == Array:
		d.run(n.elem, p, n.shape.Len)
	case isNil(p):
	case n.kind == Variant:
		d.variant(n, p)
	default:
		d.reference(n, p)
	}
}

// part keeps the first error, with the way to it.
func (d *detacher) part(name string, n *node, p unsafe.Pointer) {
	earlier := d.err
	d.value(n, p)
	if earlier == nil && d.err != nil {
		d.err = InField(name, d.err)
	}
}

func (d *detacher) run(n *node, p unsafe.Pointer, count int) {
	for i := 0; i < count && n.references; i++ {
		d.value(n, n.index(p, i))
	}
}

// reference copies a slice, map or pointer. Each starts with an address.
func (d *detacher) reference(n *node, p unsafe.Pointer) {
	address := as[unsafe.Pointer](p)
	from := original{node: n, address: *address, length: 1}
	if n.kind == Slice {
		s := as[sliceHeader](p)
		from.length, s.cap = s.len, s.len
	}
	if done, ok := d.copies[from]; ok {
		*address = done
		return
	}
	switch n.kind {
	case Map:
		d.mapping(n, p, from)
		return
	case Slice:
		n.makeSlice(p, from.length)
	default:
		*address = n.elem.allocate()
	}
	d.remember(from, *address)
	n.elem.assignRun(*address, from.address, from.length)
	d.run(n.elem, *address, from.length)
}

func (d *detacher) remember(from original, to unsafe.Pointer) {
	if d.copies != nil {
		d.copies[from] = to
	}
}

func (d *detacher) mapping(n *node, p unsafe.Pointer, from original) {
	m := reflect.MakeMapWithSize(n.typ, n.at(p).Len())
	d.remember(from, m.UnsafePointer())
	_ = n.entries(p, func(key, value unsafe.Pointer) error {
		d.value(n.elem, value)
		m.SetMapIndex(n.key.at(key), n.elem.at(value))
		return nil
	})
	n.at(p).Set(m)
}

func (d *detacher) own(n *node, p unsafe.Pointer) {
	fresh := n.allocate()
	data, err := n.marshal(p)
	if err == nil {
		err = n.unmarshal(fresh, data)
	}
	if err != nil {
		d.err = cmp.Or(d.err, err)
		return
	}
	n.assign(p, fresh)
}

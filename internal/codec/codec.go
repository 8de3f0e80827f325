// Package codec compiles a Go type once into everything that saving, sending
// and rolling back need of its values. It works on unsafe pointers, each of
// which must point to a value of the codec's type, or to n adjacent ones.
//
//	one value as plain CBOR    Codec.Append, AppendShared, Decode, Read
//	large maps, again          Memo
//	many values                Codec.AppendColumn, ReadColumnWithin
//	field by field             Codec.Fixed, Dense, Leaves, Leaf.Gather, Leaf.Scatter
//	compare, copy              Codec.Equal, Copy, CopierFor
//	handles                    Codec.HasHandles, Remap
//	the type without Go        Shape.Diff, Check, Rows, Packer
//	interfaces                 Declare
//	data from an older type    Evolution, Codec.Upgrade
//
// Every field is kept, exported or not, under its Go name; struct tags mean
// nothing. Two pointers to one value come back as pointers to two equal values.
package codec

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/internal/wire"
)

// DefaultDepth is how many arrays and maps may enclose one another in a value.
const DefaultDepth = 10_000

// Codec encodes, decodes, compares and copies values of one type. It is
// immutable, so goroutines may share it.
type Codec struct {
	root        *node
	universe    *universe
	leaves      []Leaf
	fixed       bool
	dense       bool
	fingerprint uint64
}

// For returns the codec of t, or an error that wraps [ErrUnsupported] and
// names the field that would be lost.
func For(t reflect.Type) (*Codec, error) { return latest.Load().codec(t) }

func (u *universe) codec(t reflect.Type) (*Codec, error) {
	if c, ok := u.codecs.Load(t); ok {
		return c.(*Codec), nil
	}
	root, err := u.compile(t, false)
	if err != nil {
		return nil, err
	}
	if !root.shape.small() {
		return nil, unsupported("its description would have more than %d parts or %d levels", maxShapeParts, maxShapeDepth)
	}
	root.measure()
	c := &Codec{root: root, universe: u, fingerprint: root.shape.Fingerprint()}
	c.layOut()
	shared, _ := u.codecs.LoadOrStore(t, c)
	return shared.(*Codec), nil
}

// Type returns the Go type.
func (c *Codec) Type() reflect.Type { return c.root.typ }

// Size returns the bytes that one value takes in memory.
func (c *Codec) Size() uintptr { return c.root.size }

// Shape describes the type. The caller must not change it.
func (c *Codec) Shape() *Shape { return c.root.shape }

// Fingerprint is Shape().Fingerprint(), computed once.
func (c *Codec) Fingerprint() uint64 { return c.fingerprint }

// HasHandles reports whether a value can hold an entity.ID.
func (c *Codec) HasHandles() bool { return c.root.handles }

// Append appends *p as plain CBOR; equal values give equal bytes. On error it
// returns buf at its old length.
func (c *Codec) Append(buf []byte, p unsafe.Pointer) ([]byte, error) {
	return c.append(encoder{buf: buf}, p, DefaultDepth)
}

// AppendShared is Append for a value that leaves the process: a local handle
// is an error that wraps [ErrLocal] and names the field.
func (c *Codec) AppendShared(buf []byte, p unsafe.Pointer) ([]byte, error) {
	return c.AppendWithin(buf, p, DefaultDepth, nil)
}

// AppendWithin is AppendShared with another limit on nesting. It spends from room
// what [Codec.ReadWithin] will.
func (c *Codec) AppendWithin(buf []byte, p unsafe.Pointer, depth int, room *Allowance) ([]byte, error) {
	return c.append(encoder{buf: buf, shared: true, room: room}, p, depth)
}

func (c *Codec) append(e encoder, p unsafe.Pointer, depth int) ([]byte, error) {
	start := len(e.buf)
	if err := e.value(c.root, p, depth); err != nil {
		return e.buf[:start], err
	}
	return e.buf, nil
}

// Decode replaces *p with the one value in data, or leaves it as it is and
// returns an error. An absent field is zero and an unknown one an error; a
// number loads into any type that holds it exactly. *p shares no memory with data.
func (c *Codec) Decode(data []byte, p unsafe.Pointer) error {
	fresh := c.root.allocate()
	d := newDecoder(wire.NewReader(data), false)
	err := d.value(c.root, nil, fresh, DefaultDepth)
	if errors.Is(err, wire.ErrIndefinite) {
		if data, err = wire.Definite(data, DefaultDepth+2); err == nil {
			return c.Decode(data, p)
		}
	}
	if err == nil {
		err = d.r.End()
	}
	if err == nil {
		c.root.assign(p, fresh)
	}
	return err
}

// Read decodes the next item of r into *p, which must be zero and holds part of
// the value after an error. It refuses local handles and absent fields.
func (c *Codec) Read(r *wire.Reader, p unsafe.Pointer) error { return c.ReadWithin(r, p, nil) }

// ReadWithin is Read that spends from room the memory that the value points to.
func (c *Codec) ReadWithin(r *wire.Reader, p unsafe.Pointer, room *Allowance) error {
	d := newExactDecoder(*r, room)
	return d.finish(r, d.value(c.root, nil, p, DefaultDepth))
}

package codec

import (
	"unsafe"

	"github.com/orrery/orrery/internal/wire"
)

// AppendColumn appends the n values at p as one item: an array with a typed
// array for each leaf if the type is fixed, else an array of the values, each
// nested at most depth deep. It refuses local handles. The error is a
// [*RowError], and buf then has its old length. It spends from room what
// [Codec.ReadColumnWithin] will.
func (c *Codec) AppendColumn(buf []byte, p unsafe.Pointer, n, depth int, room *Allowance) ([]byte, error) {
	start := len(buf)
	if !c.fixed {
		e := encoder{buf: wire.AppendArray(buf, n), shared: true, room: room}
		for i := range n {
			if err := e.value(c.root, c.root.index(p, i), depth); err != nil {
				return e.buf[:start], &RowError{i, err}
			}
		}
		return e.buf, nil
	}
	buf = wire.AppendArray(buf, len(c.leaves))
	for i := range c.leaves {
		leaf := &c.leaves[i]
		var body []byte
		buf, body = wire.AppendTyped(buf, leaf.Kind.Elem(), n*leaf.Count)
		leaf.Gather(body, p, c.root.size)
		if err := leaf.Check(body); err != nil {
			return buf[:start], err
		}
	}
	return buf, nil
}

// ReadColumnWithin reads what AppendColumn wrote into the n values at p. Unless the
// type is fixed they must be zero. After an error they hold part of the data.
// It spends from room, which may be nil, the memory that the values point to.
func (c *Codec) ReadColumnWithin(r *wire.Reader, p unsafe.Pointer, n, depth int, room *Allowance) error {
	if !c.fixed {
		r.ArrayOf(n)
		d := newExactDecoder(*r, room)
		for i := 0; i < n && r.Err() == nil; i++ {
			if err := d.value(c.root, nil, c.root.index(p, i), depth); err != nil {
				return d.finish(r, &RowError{i, err})
			}
		}
		return d.finish(r, nil)
	}
	column, err := c.CheckPacked(r, n)
	if err == nil {
		c.Unpack(column, p, n)
	}
	return err
}

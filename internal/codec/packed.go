package codec

import (
	"bufio"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/wire"
)

// Large columns are bound by memory, not by the processor. What is here lets
// them go between a table and a file with no copy in between.

// Packed is a column of a fixed type that is encoded only as it is written. It
// borrows the values.
type Packed struct {
	codec *Codec
	p     unsafe.Pointer
	n     int
}

// Pack returns the column that [Codec.AppendColumn] would append, or its error.
// The type must be fixed.
func (c *Codec) Pack(p unsafe.Pointer, n int) (*Packed, error) {
	for i := range c.leaves {
		leaf := &c.leaves[i]
		for row := 0; row < n && leaf.Kind == Handle; row++ {
			for j, bits := range unsafe.Slice(as[uint64](unsafe.Add(c.root.index(p, row), leaf.Offset)), leaf.Count) {
				if bits&handle.FirstLocal != 0 {
					return nil, leaf.errorAt(row*leaf.Count+j, CheckShared(bits))
				}
			}
		}
	}
	return &Packed{c, p, n}, nil
}

func (k *Packed) appendHeads(buf []byte, leaf *Leaf) []byte {
	return wire.AppendHead(wire.AppendHead(buf, wire.Tag, uint64(leaf.Kind.Elem())), wire.Bytes, uint64(k.n)*uint64(leaf.Size))
}

// Size returns how many bytes Emit writes.
func (k *Packed) Size() uint64 {
	var scratch [16]byte
	size := uint64(len(wire.AppendArray(scratch[:0], len(k.codec.leaves))))
	for i := range k.codec.leaves {
		leaf := &k.codec.leaves[i]
		size += uint64(len(k.appendHeads(scratch[:0], leaf))) + uint64(k.n)*uint64(leaf.Size)
	}
	return size
}

// Emit writes the column, gathering it straight into w's buffer.
func (k *Packed) Emit(w *bufio.Writer) error {
	_, err := w.Write(wire.AppendArray(w.AvailableBuffer(), len(k.codec.leaves)))
	for i := 0; i < len(k.codec.leaves) && err == nil; i++ {
		leaf, size := &k.codec.leaves[i], int(k.codec.leaves[i].Size)
		_, err = w.Write(k.appendHeads(w.AvailableBuffer(), leaf))
		for row := 0; row < k.n && err == nil; {
			rows := min(max(w.Available()/size, 1), k.n-row)
			body := slices.Grow(w.AvailableBuffer(), rows*size)[:rows*size]
			leaf.Gather(body, k.codec.root.index(k.p, row), k.codec.root.size)
			_, err = w.Write(body)
			row += rows
		}
	}
	return err
}

// CheckPacked reads a column of n values of a fixed type, and returns it for
// Unpack, which then cannot fail.
func (c *Codec) CheckPacked(r *wire.Reader, n int) ([]byte, error) {
	column := r.Rest()
	readLeaves(r, c.leaves, n, nil)
	return column[:len(column)-r.Len()], r.Err()
}

// readLeaves reads and checks a packed column of n rows. It puts the typed
// arrays in bodies, unless that is nil.
func readLeaves(r *wire.Reader, leaves []Leaf, n int, bodies [][]byte) {
	r.ArrayOf(len(leaves))
	for i := 0; i < len(leaves) && r.Err() == nil; i++ {
		leaf := &leaves[i]
		body := r.TypedOf(leaf.Kind.Elem(), n*leaf.Count)
		if err := leaf.Check(body); err != nil {
			r.Fail(err)
		}
		if bodies != nil {
			bodies[i] = body
		}
	}
}

// Unpack stores a checked column in the n values at p. It fills a block of rows
// at a time, so that each is fetched from memory once and not once for each leaf.
func (c *Codec) Unpack(column []byte, p unsafe.Pointer, n int) {
	const blockBytes, fewestRows = 16 << 10, 64
	block := max(blockBytes/max(int(c.root.size), 1), fewestRows)
	for row := 0; row < n; row += block {
		r := wire.NewReader(column)
		r.Array()
		for i := range c.leaves {
			leaf, size := &c.leaves[i], int(c.leaves[i].Size)
			leaf.Scatter(r.Typed(leaf.Kind.Elem())[row*size:min(row+block, n)*size], c.root.index(p, row), c.root.size)
		}
	}
}

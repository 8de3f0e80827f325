// Package statehash digests the saved state of a group, whatever the order of its
// rows. Peers of different releases compare digests, so they never change.
package statehash

import (
	"encoding/binary"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/stateview"
	"github.com/orrery/orrery/internal/store"
)

// Of returns the digest of a state, or the error that saving it would give.
func Of(v *stateview.View) (uint64, error) {
	var h hasher
	h.add(mix(seedTick, v.Tick))
	h.allocator(v.Entities)
	for _, tag := range v.Tags {
		h.tag(tag)
	}
	for _, r := range v.Resources {
		if err := h.resource(r); err != nil {
			return 0, err
		}
	}
	for _, t := range v.Tables {
		for _, column := range t.Columns {
			if err := h.column(column); err != nil {
				return 0, err
			}
		}
	}
	return h.sum, nil
}

// hasher adds up the digests of single facts, so that their order cannot matter.
type hasher struct {
	sum     uint64
	encoded []byte
}

// Each kind of fact starts from a seed of its own.
const (
	seedTick = iota + 1
	seedAllocator
	seedLiving
	seedTag
	seedResource
	seedComponent
)

func (h *hasher) add(digest uint64) { h.sum += digest }

// mix folds a word into a digest. Changing either alone changes the result.
func mix(digest, word uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	x := (digest*odd + odd) ^ word
	x = (x ^ x>>32) * odd
	x = (x ^ x>>29) * odd
	return x ^ x>>32
}

func mixBytes(digest uint64, data []byte) uint64 {
	for ; len(data) >= 8; data = data[8:] {
		digest = mix(digest, binary.LittleEndian.Uint64(data))
	}
	if len(data) == 0 {
		return digest
	}
	tail := uint64(1)
	for _, b := range data {
		tail = tail<<8 | uint64(b)
	}
	return mix(digest, tail)
}

func mixName(digest uint64, name string) uint64 {
	return mixBytes(mix(digest, uint64(len(name))), []byte(name))
}

func (h *hasher) allocator(a *handle.Allocator) {
	issued := uint64(a.Shared.Issued)
	for index, generation := range a.Generations.Shared {
		if generation != 0 {
			h.add(mix(seedLiving, uint64(generation)<<32|uint64(index)))
			issued = max(issued, uint64(index)+1) // a replica's entities are not of its issuing
		}
	}
	digest := mix(seedAllocator, issued)
	for _, e := range a.Shared.Free {
		if a.Occupant(e.Index()).IsZero() {
			digest = mix(digest, handle.Bits(e))
		}
	}
	h.add(digest)
}

func (h *hasher) tag(tag stateview.Tag) {
	seed := mixName(seedTag, tag.Name)
	for index := range tag.Members.All() {
		h.add(mix(seed, uint64(index)))
	}
}

func (h *hasher) resource(r stateview.Resource) (err error) {
	if h.encoded, err = r.Codec.AppendShared(h.encoded[:0], r.Value); err != nil {
		return savefile.Locate("resource", r.Name, nil, err)
	}
	h.add(mixBytes(mixName(mixName(seedResource, r.Scope.Name), r.Name), h.encoded))
	return nil
}

func (h *hasher) column(column *store.Column) (err error) {
	c, entities := column.Component, column.Table.Entities
	if !c.Declared {
		return savefile.Undeclared(entities[0], c.Type)
	}
	if c.Transient {
		return nil
	}
	seed := mixName(seedComponent, c.Name)
	if c.Codec.Fixed() {
		return h.fixedColumn(column, seed)
	}
	for row, e := range entities {
		if h.encoded, err = c.Codec.AppendShared(h.encoded[:0], column.At(row)); err != nil {
			return savefile.Locate("component", c.Name, []entity.ID{e}, &codec.RowError{Err: err})
		}
		h.add(mixBytes(mix(seed, handle.Bits(e)), h.encoded))
	}
	return nil
}

// fixedColumn goes field by field through a block of rows, which skips padding
// and lets the processor work on several rows at once.
func (h *hasher) fixedColumn(column *store.Column, seed uint64) error {
	const blockRows = 128
	var digests [blockRows]uint64
	c, first := column.Component, 0
	for entities := range slices.Chunk(column.Table.Entities, blockRows) {
		block := digests[:len(entities)]
		for i, e := range entities {
			block[i] = mix(seed, handle.Bits(e))
		}
		for _, leaf := range c.Codec.Leaves() {
			size := int(leaf.Size)
			h.encoded = slices.Grow(h.encoded[:0], len(block)*size)[:len(block)*size]
			leaf.Gather(h.encoded, column.At(first), c.Size)
			if err := leaf.Check(h.encoded); err != nil {
				return savefile.Locate("component", c.Name, entities, err)
			}
			mixEach(block, h.encoded, size)
		}
		for _, digest := range block {
			h.add(digest)
		}
		first += len(entities)
	}
	return nil
}

// mixEach folds the next size bytes of data into each digest.
func mixEach(digests []uint64, data []byte, size int) {
	switch size {
	case 8:
		for i := range digests {
			digests[i] = mix(digests[i], binary.LittleEndian.Uint64(data[i*8:]))
		}
	case 4:
		for i := range digests {
			digests[i] = mix(digests[i], uint64(binary.LittleEndian.Uint32(data[i*4:])))
		}
	default:
		for i := range digests {
			digests[i] = mixBytes(digests[i], data[i*size:][:size])
		}
	}
}

package codec

import (
	"unsafe"

	"github.com/orrery/orrery/entity"
)

// Equal reports whether a copy of *a would do for *b. What a copy shares is
// compared by identity. If in doubt it answers false.
func (c *Copier) Equal(a, b unsafe.Pointer) bool {
	return !c.opaque && c.root.equal(a, b, DefaultDepth)
}

// Remap is like [Codec.Remap]. It does not look into what a copy shares.
func (c *Copier) Remap(p unsafe.Pointer, n int, to func(entity.ID) entity.ID) error {
	return (&Codec{root: c.root}).Remap(p, n, to)
}

// hasOpaqueMap reports whether n has a map that would be compared by its
// encoding, although that does not tell all of its values apart.
func (n *node) hasOpaqueMap() bool {
	isForeign := func(part *node) bool { return part.kind == foreign }
	isPointer := func(part *node) bool { return part.kind == Pointer }
	return n.reaches(func(m *node) bool {
		return m.kind == Map && (m.key.kind.Float() || m.key.kind > String) && (m.reaches(isForeign) || m.key.reaches(isPointer))
	})
}

// HasReferences reports whether [Codec.Copy] does more than an assignment.
func (c *Codec) HasReferences() bool { return c.root.references }

// HasHandles reports whether [Copier.Remap] can find a handle in a value.
func (c *Copier) HasHandles() bool { return c.root.handles }

package codec

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
)

// Remap replaces every handle e but the zero one in the n values at p with
// to(e), in fields, elements and map keys alike. It works in place, so give it
// values fresh from decoding or from [Codec.Copy]. It fails, part done, if two
// keys of a map become one.
func (c *Codec) Remap(p unsafe.Pointer, n int, to func(entity.ID) entity.ID) error {
	if !c.root.handles {
		return nil
	}
	m := remapper{to: to}
	for i := range n {
		if c.root.recursive {
			m.done = map[original]bool{}
		}
		if err := m.value(c.root, c.root.index(p, i), DefaultDepth); err != nil {
			return &RowError{i, err}
		}
	}
	return nil
}

type remapper struct {
	to   func(entity.ID) entity.ID
	done map[original]bool // Copy keeps sharing within a value of a recursive type
	// inKey keeps it from following pointers, which a copied key shares with the original.
	inKey bool
}

func (m *remapper) value(n *node, p unsafe.Pointer, depth int) error {
	switch {
	case !n.handles || n.kind.Nullable() && (m.inKey || isNil(p) || m.seen(n, p)):
	case n.kind == Handle:
		if e := as[entity.ID](p); !e.IsZero() {
			*e = m.to(*e)
		}
	case !n.shape.Nests():
		return m.value(n.elem, *as[unsafe.Pointer](p), depth)
	case depth == 0:
		return ErrDepth
	case n.kind == Pointer:
		return m.value(n.elem, *as[unsafe.Pointer](p), depth-1)
	case n.kind == Variant:
		return m.variant(n, p, depth-1)
	case n.kind == Map:
		return m.mapping(n, p, depth-1)
	case n.kind == Struct:
		for _, f := range n.sorted {
			if err := m.value(f.node, f.in(p), depth-1); err != nil {
				return InField(f.name, err)
			}
		}
	default:
		first, length := n.elements(p)
		for i := range length {
			if err := m.value(n.elem, n.elem.index(first, i), depth-1); err != nil {
				return atIndex(i, err)
			}
		}
	}
	return nil
}

func (m *remapper) seen(n *node, p unsafe.Pointer) bool {
	if m.done == nil || n.kind == Variant { // which is changed by replacing it
		return false
	}
	key := original{node: n, address: *as[unsafe.Pointer](p)}
	seen := m.done[key]
	m.done[key] = true
	return seen
}

// mapping visits the entries in the order of their encoded keys, so that a
// function which hands out handles as it goes does the same on every run.
func (m *remapper) mapping(n *node, p unsafe.Pointer, depth int) error {
	pairs, err := n.sortedEntries(p, depth)
	if err != nil {
		return err
	}
	target, keys := n.at(p), remapper{to: m.to, inKey: true}
	target.Clear()
	for i, pair := range pairs {
		if err := keys.value(n.key, pair.key, depth); err != nil {
			return err
		}
		if err := m.value(n.elem, pair.value, depth); err != nil {
			return err
		}
		if target.SetMapIndex(n.key.at(pair.key), n.elem.at(pair.value)); target.Len() != i+1 {
			return Problemf(ErrValue, "two keys of a map both become %v", n.key.at(pair.key))
		}
	}
	return nil
}

type entry struct {
	order      string
	key, value unsafe.Pointer
}

func (n *node) sortedEntries(p unsafe.Pointer, depth int) ([]entry, error) {
	var pairs []entry
	err := n.entries(p, func(key, value unsafe.Pointer) error {
		var e encoder
		err := e.value(n.key, key, depth)
		pair := entry{string(e.buf), n.key.allocate(), n.elem.allocate()}
		n.key.assign(pair.key, key)
		n.elem.assign(pair.value, value)
		pairs = append(pairs, pair)
		return err
	})
	slices.SortFunc(pairs, func(a, b entry) int { return cmp.Compare(a.order, b.order) })
	return pairs, err
}

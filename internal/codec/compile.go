package codec

import (
	"bytes"
	"math/bits"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/wire"
)

// node is a Shape together with where Go keeps its parts.
type node struct {
	kind      Kind
	shape     *Shape
	typ       reflect.Type
	size      uintptr
	minSize   uint64 // the fewest bytes of a value as plain CBOR
	key, elem *node
	fields    []field           // in the order of declaration
	sorted    []*field          // in the order of their keys
	byName    map[string]*field // also has the fields of embedded structs
	marshaler *marshaler
	variant   *variant

	pointerFree bool
	handles     bool // some part is a handle
	references  bool // some part is memory that a copy must not share
	recursive   bool // some part can contain itself
}

type field struct {
	name   string
	key    []byte // name as CBOR
	index  int    // distinct among the values of byName
	offset uintptr
	node   *node
}

// compiler makes one node for each type. A lenient one, for copying only,
// accepts every type.
type compiler struct {
	universe *universe
	nodes    map[reflect.Type]*node
	lenient  bool
}

func (u *universe) compile(t reflect.Type, lenient bool) (*node, error) {
	c := compiler{universe: u, nodes: map[reflect.Type]*node{}, lenient: lenient}
	root, err := c.node(t)
	if err != nil {
		return nil, err
	}
	for _, n := range c.nodes {
		n.handles = n.reaches(func(part *node) bool { return part.kind == Handle })
		n.references = n.reaches(func(part *node) bool {
			return part.kind >= Slice && part.kind <= Variant || part.kind.Own() && !part.pointerFree
		})
	}
	for _, n := range c.nodes {
		root.recursive = root.recursive || slices.ContainsFunc(n.parts(), func(part *node) bool {
			return part.reaches(func(other *node) bool { return other == n })
		})
	}
	return root, nil
}

// measure sets minSize throughout a type whose shape is small.
func (n *node) measure() {
	if n.minSize == 0 {
		n.minSize = n.shape.minPlainSize()
		for _, part := range n.parts() {
			part.measure()
		}
	}
}

func (n *node) parts() []*node {
	parts := []*node{n.key, n.elem}
	for _, f := range n.fields {
		parts = append(parts, f.node)
	}
	if n.variant != nil {
		for _, c := range n.variant.cases {
			parts = append(parts, c.node)
		}
	}
	return slices.DeleteFunc(parts, func(part *node) bool { return part == nil })
}

// reaches reports whether n or anything inside it matches.
func (n *node) reaches(match func(*node) bool) bool {
	seen := map[*node]bool{}
	var visit func(*node) bool
	visit = func(n *node) bool {
		if seen[n] {
			return false
		}
		seen[n] = true
		return match(n) || slices.ContainsFunc(n.parts(), visit)
	}
	return visit(n)
}

func (c *compiler) node(t reflect.Type) (*node, error) {
	if n := c.nodes[t]; n != nil {
		return n, nil
	}
	n := &node{typ: t, size: t.Size(), shape: &Shape{}, pointerFree: pointerFree(t)}
	c.nodes[t] = n
	err := c.fill(n)
	if err != nil && c.lenient {
		n.setKind(foreign)
		return n, nil
	}
	return n, err
}

func (n *node) setKind(k Kind) { n.kind, n.shape.Kind = k, k }

func (c *compiler) fill(n *node) error {
	t := n.typ
	if kind, ok := builtIn(t); ok {
		n.setKind(kind)
		return nil
	}
	n.marshaler = marshalerFor(t)
	if n.marshaler != nil {
		n.setKind(n.marshaler.kind)
		return nil
	}
	if t.PkgPath() == "unique" || t.PkgPath() == "weak" || t == reflect.TypeFor[time.Location]() {
		return unsupported("%v has an identity that would be lost", t)
	}
	width := Kind(bits.TrailingZeros(uint(n.size)))
	switch t.Kind() {
	case reflect.Bool:
		n.setKind(Bool)
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		n.setKind(Int8 + width)
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		n.setKind(Uint8 + width)
	case reflect.Float32:
		n.setKind(Float32)
	case reflect.Float64:
		n.setKind(Float64)
	case reflect.String:
		n.setKind(String)
	case reflect.Complex64:
		return c.container(n, Array, 2, reflect.TypeFor[float32]())
	case reflect.Complex128:
		return c.container(n, Array, 2, reflect.TypeFor[float64]())
	case reflect.Array:
		return c.container(n, Array, t.Len(), t.Elem())
	case reflect.Slice:
		return c.container(n, Slice, 0, t.Elem())
	case reflect.Pointer:
		if c.lenient && !c.universe.plainData(t.Elem()) {
			return ErrUnsupported
		}
		return c.container(n, Pointer, 0, t.Elem())
	case reflect.Map:
		return c.mapping(n)
	case reflect.Struct:
		return c.structure(n)
	case reflect.Interface:
		return c.variant(n)
	default:
		return unsupported("a %v would be lost", t)
	}
	return nil
}

func (c *compiler) container(n *node, kind Kind, length int, elem reflect.Type) (err error) {
	n.setKind(kind)
	if n.elem, err = c.node(elem); err != nil {
		return err
	}
	n.shape.Len, n.shape.Elem = length, n.elem.shape
	return nil
}

func (c *compiler) mapping(n *node) (err error) {
	n.setKind(Map)
	if n.key, err = c.node(n.typ.Key()); err != nil {
		return err
	}
	if !c.lenient && comparedByAddress(n.typ.Key()) {
		return unsupported("the keys of %v hold pointers or interfaces, whose identity would be lost", n.typ)
	}
	n.shape.Key = n.key.shape
	return c.container(n, Map, 0, n.typ.Elem())
}

func (c *compiler) structure(n *node) error {
	n.setKind(Struct)
	for f := range n.typ.Fields() {
		if f.Name == "_" {
			continue
		}
		part, err := c.node(f.Type)
		if err != nil {
			return InField(f.Name, err)
		}
		n.fields = append(n.fields, field{f.Name, wire.AppendText(nil, f.Name), len(n.fields), f.Offset, part})
		n.shape.Fields = append(n.shape.Fields, Field{Name: f.Name, Shape: part.shape})
	}
	n.byName = map[string]*field{}
	for i := range n.fields {
		n.sorted = append(n.sorted, &n.fields[i])
		n.byName[n.fields[i].name] = &n.fields[i]
	}
	slices.SortFunc(n.sorted, func(a, b *field) int { return bytes.Compare(a.key, b.key) })
	return c.promote(n)
}

// promote lets a decoder find the fields of embedded structs by their own
// names, as other encoders write them.
func (c *compiler) promote(n *node) error {
	for _, f := range reflect.VisibleFields(n.typ) {
		outer, offset := n.typ, uintptr(0)
		for _, i := range f.Index {
			if part := c.nodes[outer]; part == nil || part.kind != Struct {
				outer = nil
				break
			}
			outer, offset = outer.Field(i).Type, offset+outer.Field(i).Offset
		}
		if outer == nil || len(f.Index) == 1 || f.Name == "_" {
			continue
		}
		part, err := c.node(f.Type)
		if err != nil {
			return InField(f.Name, err)
		}
		n.byName[f.Name] = &field{name: f.Name, index: len(n.byName), offset: offset, node: part}
	}
	return nil
}

package inspect

import (
	"cmp"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
)

// node is a value or a part of one, which can be explored without writing all of it.
// It borrows the subject's memory.
type node interface {
	kind() nodeKind
	// size returns how many parts it has.
	size() int
	parts(w window) []part
	// part returns nil if there is none with that key.
	part(key string) node
	// hasKey reports whether it is a map with that key, or a variant with that case.
	hasKey(key string) bool
	scalar() scalarKind
	// text returns a scalar as people write it, without quotes.
	text() string
	// holds reports whether the handle is anywhere in it.
	holds(e entity.ID) bool
	show(budget int) value
}

type nodeKind string

const (
	scalarNode nodeKind = "scalar"
	listNode   nodeKind = "list"
	structNode nodeKind = "struct"
	mapNode    nodeKind = "map" // also a variant, whose one key is the name of its case
)

type part struct {
	key string
	node
}

var everything = window{limit: math.MaxInt}

// goNode is an addressable value of the running game. It goes where a preview does.
type goNode struct{ reflect.Value }

// nodeAt looks through pointers, and through interfaces that are no variants.
func nodeAt(v reflect.Value) goNode {
	for range maxPreviewDepth {
		switch kind := v.Kind(); {
		case kind == reflect.Pointer && !v.IsNil() && isPlainData(v.Type().Elem()):
			v = v.Elem()
		case kind == reflect.Interface && !v.IsNil() && caseOf(v) == "":
			v = addressable(v.Elem())
		default:
			return goNode{v}
		}
	}
	return goNode{v}
}

func caseOf(v reflect.Value) string {
	name, _ := codec.CaseName(v.Type(), v.Elem().Type())
	return name
}

func (n goNode) kind() nodeKind {
	switch t := n.Type(); {
	case t == reflect.TypeFor[entity.ID]() || t == reflect.TypeFor[time.Time]() || hasText(t):
	case t.Kind() == reflect.Struct && !hasLock(t):
		return structNode
	case t.Kind() == reflect.Array || t.Kind() == reflect.Slice:
		return listNode
	case t.Kind() == reflect.Map || t.Kind() == reflect.Interface && !n.IsNil():
		return mapNode
	}
	return scalarNode
}

func (n goNode) size() int {
	switch {
	case n.kind() == scalarNode:
		return 0
	case n.Kind() == reflect.Struct:
		return n.NumField()
	case n.Kind() == reflect.Interface:
		return 1
	}
	return n.Len()
}

func (n goNode) parts(w window) (parts []part) {
	if n.Kind() == reflect.Map && n.kind() == mapNode {
		return n.entries(w)
	}
	from, to := w.within(n.size())
	for i := from; i < to; i++ {
		switch n.Kind() {
		case reflect.Struct:
			parts = append(parts, part{n.Type().Field(i).Name, nodeAt(fieldOf(n.Value, i))})
		case reflect.Interface:
			parts = append(parts, part{caseOf(n.Value), nodeAt(addressable(n.Elem()))})
		default:
			parts = append(parts, part{strconv.Itoa(i), nodeAt(n.Index(i))})
		}
	}
	return parts
}

// entries orders a map by the texts of its keys, the shorter first, which for numbers is their order.
func (n goNode) entries(w window) (parts []part) {
	type entry struct {
		key   string
		value reflect.Value
	}
	entries := make([]entry, 0, n.Len())
	for key, value := range n.Seq2() {
		entries = append(entries, entry{goNode{addressable(key)}.text(), value})
	}
	byLength := n.Type().Key().Kind() != reflect.String
	slices.SortFunc(entries, func(a, b entry) int {
		if byLength && len(a.key) != len(b.key) {
			return cmp.Compare(len(a.key), len(b.key))
		}
		return cmp.Compare(a.key, b.key)
	})
	for _, e := range pageOf(entries, w) {
		parts = append(parts, part{e.key, nodeAt(addressable(e.value))})
	}
	return parts
}

func (n goNode) part(key string) node {
	switch kind := n.kind(); {
	case kind == listNode:
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < n.Len() {
			return nodeAt(n.Index(i))
		}
	case kind == mapNode && n.Kind() == reflect.Map:
		for candidate, value := range n.Seq2() {
			if (goNode{addressable(candidate)}).text() == key {
				return nodeAt(addressable(value))
			}
		}
	default:
		for _, p := range n.parts(everything) {
			if p.key == key {
				return p.node
			}
		}
	}
	return nil
}

func (n goNode) hasKey(key string) bool { return n.kind() == mapNode && n.part(key) != nil }

func (n goNode) scalar() scalarKind {
	switch t := n.Type(); {
	case t == reflect.TypeFor[entity.ID]():
		return handleScalar
	case t == reflect.TypeFor[time.Duration]():
		return durationScalar
	case hasText(t):
	case t.Kind() == reflect.String:
		return stringScalar
	case t.Kind() == reflect.Bool:
		return truthScalar
	case n.CanInt() || n.CanUint() || n.CanFloat():
		return numberScalar
	case n.text() == "null":
		return nullScalar
	}
	return otherScalar
}

func (n goNode) text() string {
	if n.Kind() == reflect.String && !hasText(n.Type()) {
		return n.String()
	}
	written := plainPreview(n.Value, inFull).JSON
	var text string
	if written[0] != '"' || json.Unmarshal(written, &text) != nil {
		return string(written)
	}
	return text
}

func (n goNode) holds(e entity.ID) bool {
	_, found := preview(n.Value, mostEdited).Links[e]
	return found
}

func (n goNode) show(budget int) value { return valueOf(n.Addr(), budget) }

// equal is a quick test for two values of one type. If in doubt it reports false.
func (n goNode) equal(other goNode) bool {
	return codec.CopierFor(n.Type()).Equal(n.Addr().UnsafePointer(), other.Addr().UnsafePointer())
}

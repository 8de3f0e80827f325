package inspect

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"github.com/orrery/orrery/internal/codec"
)

// mostFields is how many fields one change lists.
const mostFields = 16

// fieldChange is one part of a value that has changed. A side is absent if the part was not there.
type fieldChange struct {
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// difference returns the smallest parts in which two values differ, and whether there are more.
func difference(before, after reflect.Value) (fields []fieldChange, more bool) {
	var d differ
	d.compare(nodeAt(before), nodeAt(after), nil)
	return d.fields[:min(len(d.fields), mostFields)], len(d.fields) > mostFields
}

// alike reports whether two parts of the game's values have no difference.
func alike(a, b node) bool {
	var d differ
	d.compare(a, b, nil)
	return len(d.fields) == 0
}

type differ struct {
	fields  []fieldChange
	entered map[any]bool // pointers to the parts that were looked into, since a value may contain itself
}

func (d *differ) compare(before, after node, path []string) {
	if len(d.fields) > mostFields {
		return
	}
	a, hadOne := before.(goNode)
	b, hasOne := after.(goNode)
	switch {
	case !hadOne || !hasOne || a.Type() != b.Type() || a.kind() != b.kind() || len(path) == maxPreviewDepth:
		d.add(before, after, path)
	case a.equal(b):
	case a.kind() == scalarNode:
		if !bytes.Equal(plainPreview(a.Value, mostEdited).JSON, plainPreview(b.Value, mostEdited).JSON) {
			d.add(before, after, path)
		}
	case a.Kind() == reflect.Interface && a.Elem().Type() != b.Elem().Type():
		d.add(before, after, path) // another case of a variant
	case len(path) == 0 && a.onlyWraps():
		d.compare(nodeAt(fieldOf(a.Value, 0)), nodeAt(fieldOf(b.Value, 0)), nil)
	default:
		d.compareParts(a, b, path)
	}
}

// onlyWraps reports whether n is a struct of one other, as with an embedded vector. A path leaves it out.
func (n goNode) onlyWraps() bool {
	return n.kind() == structNode && n.NumField() == 1 && (goNode{n.Field(0)}).kind() == structNode
}

func (d *differ) compareParts(before, after goNode, path []string) {
	place := before.Addr().Interface()
	if d.entered[place] {
		return
	}
	if d.entered == nil {
		d.entered = map[any]bool{}
	}
	d.entered[place] = true
	if before.kind() == listNode {
		d.compareItems(before, after, path)
		return
	}
	old, present := before.parts(everything), after.parts(everything)
	unmatched := make(map[string]node, len(old))
	for _, p := range old {
		unmatched[p.key] = p.node
	}
	for _, p := range present {
		d.compare(unmatched[p.key], p.node, append(path, p.key))
		delete(unmatched, p.key)
	}
	for _, p := range old {
		if unmatched[p.key] != nil {
			d.compare(p.node, nil, append(path, p.key))
		}
	}
}

// compareItems allocates only for the items that differ, as a list may have millions.
func (d *differ) compareItems(before, after goNode, path []string) {
	copier := codec.CopierFor(before.Type().Elem())
	shared, longer := min(before.Len(), after.Len()), max(before.Len(), after.Len())
	for i := 0; i < longer && len(d.fields) <= mostFields; i++ {
		if i < shared && copier.Equal(before.Index(i).Addr().UnsafePointer(), after.Index(i).Addr().UnsafePointer()) {
			continue
		}
		key := strconv.Itoa(i)
		d.compare(before.part(key), after.part(key), append(path, key))
	}
}

func (d *differ) add(before, after node, path []string) {
	text := func(n node) json.RawMessage {
		if n == nil {
			return nil
		}
		v := n.show(briefly)
		return v.readable()
	}
	d.fields = append(d.fields, fieldChange{strings.Join(path, "."), text(before), text(after)})
}

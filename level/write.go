package level

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/valuejson"
	"github.com/orrery/orrery/internal/wire"
)

// valueWriter is the inverse of [valueReader]: it gives the least JSON that turns a base
// into a value. Both come from a codec, so they are well-formed.
type valueWriter struct {
	dialects   dialects
	references []string // by the index of a handle
	err        error
}

func (w *valueWriter) value(f *form, data, base []byte) node {
	switch {
	case f.opaque():
		json, err := valuejson.Append(nil, f.Shape, data)
		w.err = cmp.Or(w.err, err)
		return literal(string(json))
	case f.Kind == codec.Handle:
		return text(w.reference(data))
	case f.Kind == codec.Struct:
		return w.structure(f, data, base)
	case data[0] == wire.Null:
		return literal("null")
	case f.Kind == codec.Variant:
		return w.variant(f, data)
	case f.Kind == codec.Map:
		return w.mapping(f, data)
	case f.Kind == codec.Pointer && !f.Nests():
		return w.value(f.elem, data, pointee(f, base))
	}
	r := wire.NewReader(data)
	items := make([]node, r.Array())
	for i := range items {
		items[i] = w.value(f.elem, r.Item(), f.elem.blank)
	}
	return list(items)
}

func (w *valueWriter) reference(data []byte) string {
	e := handle.FromBits(new(wire.NewReader(data)).Uint())
	if e.IsZero() {
		return noEntity
	}
	return w.references[e.Index()]
}

func (w *valueWriter) structure(f *form, data, base []byte) node {
	parts, below := f.split(data), f.split(base)
	needed := make([]bool, len(parts))
	for i := range parts {
		if !bytes.Equal(parts[i], below[i]) {
			f.need(needed, i)
		}
	}
	var fields []node
	for i, field := range f.fields {
		if needed[i] {
			fields = append(fields, w.value(field.form, parts[i], below[i]).named(f.Fields[i].Name))
		}
	}
	return object(fields)
}

// need marks a field, and any that once had its name and would else be taken to be meant.
func (f *form) need(needed []bool, i int) {
	needed[i] = true
	for j, other := range f.fields {
		if !needed[j] && slices.Contains(other.formerly, f.Fields[i].Name) {
			f.need(needed, j)
		}
	}
}

func (w *valueWriter) variant(f *form, data []byte) node {
	r := wire.NewReader(data)
	r.Map()
	c := f.Cases.Named(string(r.Text()))
	d, err := w.dialects.get(c.Type, &c.Evolution, c.Evolution.Version)
	if err != nil {
		w.err = cmp.Or(w.err, err)
		return node{}
	}
	return object([]node{w.value(d.form, r.Item(), d.blank).named(versioned(c.Name, c.Evolution.Version))})
}

// mapping orders all but numbers by their text, which does not depend on handles.
func (w *valueWriter) mapping(f *form, data []byte) node {
	type pair struct {
		order      string
		key, value node
	}
	r := wire.NewReader(data)
	pairs, asObject := make([]pair, r.Map()), keyable(f.Key.Kind)
	for i := range pairs {
		encoded := r.Item()
		p := pair{key: w.value(f.key, encoded, f.key.blank)}
		p.order, p.value = string(p.key.appendInline(nil)), w.value(f.elem, r.Item(), f.elem.blank)
		switch f.Key.Kind {
		case codec.String:
			p.value.name = string(new(wire.NewReader(encoded)).StringBytes())
		case codec.Handle:
			p.value.name = w.reference(encoded)
		default:
			p.value.name = strings.Trim(p.order, `"`)
		}
		pairs[i], asObject = p, asObject && utf8.ValidString(p.value.name)
	}
	if !f.Key.Kind.Number() {
		slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.order, b.order) })
	}
	items := make([]node, len(pairs))
	for i, p := range pairs {
		items[i] = p.value
		if !asObject {
			items[i] = list([]node{p.key, p.value})
		}
	}
	if asObject {
		return object(items)
	}
	return list(items)
}

package level

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/valuejson"
	"github.com/orrery/orrery/internal/wire"
)

// noEntity is how a file writes the zero handle.
const noEntity = "none"

// valueReader lays JSON over a value, and gives CBOR. The fields of a struct that the
// JSON leaves out keep what they had. Any other value is replaced whole.
type valueReader struct {
	dialects dialects
	room     *codec.Allowance
	// refer returns the handle for a name or an id.
	refer func(text string, at *jsontree.Value) (entity.ID, error)
}

func (r *valueReader) value(buf []byte, f *form, base []byte, v *jsontree.Value) ([]byte, error) {
	switch {
	case f.opaque():
		return new(valuejson.Reader).Append(buf, f.Shape, v)
	case f.Kind == codec.Handle:
		return r.handle(buf, v)
	case f.Kind == codec.Struct:
		return r.structure(buf, f, base, v)
	case v.Kind == jsontree.Null && f.Kind != codec.Array:
		return wire.AppendNull(buf), nil
	case f.Kind == codec.Variant:
		return r.variant(buf, f, v)
	case f.Kind == codec.Map:
		return r.mapping(buf, f, v)
	case f.Kind == codec.Pointer && !f.Nests():
		return r.value(buf, f.elem, pointee(f, base), v)
	}
	return r.sequence(buf, f, v)
}

// pointee returns what a text is laid over, where a pointer held base.
func pointee(f *form, base []byte) []byte {
	if base[0] == wire.Null {
		return f.elem.blank
	}
	return base
}

func (r *valueReader) handle(buf []byte, v *jsontree.Value) ([]byte, error) {
	var e entity.ID
	var err error
	switch {
	case v.Kind == jsontree.Null || v.Kind == jsontree.String && v.Text == noEntity:
	case v.Kind == jsontree.String:
		e, err = r.refer(v.Text, v)
	default:
		err = failf(v, `a reference is a name in quotes, "#" and an id, or "none", and this is %v`, v.Kind)
	}
	return wire.AppendUint(buf, handle.Bits(e)), err
}

func (r *valueReader) structure(buf []byte, f *form, base []byte, v *jsontree.Value) ([]byte, error) {
	given, err := f.match(v)
	if err != nil {
		return nil, err
	}
	parts := f.split(base)
	buf = wire.AppendMap(buf, len(parts))
	for _, i := range f.order {
		buf = wire.AppendText(buf, f.Fields[i].Name)
		if err := r.room.Spend(len(f.Fields[i].Name)+len(parts[i]), 1); err != nil {
			return nil, v.Fail(err)
		}
		if given[i] == nil {
			buf = append(buf, parts[i]...)
		} else if buf, err = r.value(buf, f.fields[i].form, parts[i], given[i]); err != nil {
			return nil, err
		}
	}
	return buf, nil
}

// match returns the member that v has for each field, or nil. As in a snapshot, a former
// name counts only where the present one is absent.
func (f *form) match(v *jsontree.Value) ([]*jsontree.Value, error) {
	if v.Kind != jsontree.Object {
		return nil, failf(v, "%v does not fit %.80v; write its fields in braces", v.Kind, f.Shape)
	}
	given := make([]*jsontree.Value, len(f.fields))
	for _, member := range v.Items {
		renamed := slices.IndexFunc(f.fields, func(field fieldForm) bool { return slices.Contains(field.formerly, member.Name) })
		i := f.FieldIndex(member.Name)
		if renamed >= 0 && (i < 0 || v.Member(f.Fields[renamed].Name) == nil) {
			i = renamed
		}
		switch {
		case i >= 0 && given[i] != nil:
			return nil, failf(member, "the field %s is given twice, once under a former name", f.Fields[i].Name)
		case i >= 0:
			given[i] = member
		case !slices.Contains(f.dropped, member.Name):
			return nil, unknown(member, "field", member.Name, f.names)
		}
	}
	return given, nil
}

// names yields those of a struct's fields, or of a variant's cases.
func (f *form) names(yield func(string) bool) {
	for _, field := range f.Fields {
		if !yield(field.Name) {
			return
		}
	}
}

// covers reports whether v leaves nothing of the value that it is laid over.
func (f *form) covers(v *jsontree.Value) bool {
	if f.Kind == codec.Pointer && !f.Nests() && v.Kind != jsontree.Null {
		return f.elem.covers(v)
	}
	if f.Kind != codec.Struct {
		return true
	}
	given, _ := f.match(v) // reading reports the error
	for i, member := range given {
		if member == nil || !f.fields[i].covers(member) {
			return false
		}
	}
	return true
}

// sequence also reads a pointer to something that may be null, which is an array of one.
func (r *valueReader) sequence(buf []byte, f *form, v *jsontree.Value) (_ []byte, err error) {
	if v.Kind != jsontree.Array {
		return nil, failf(v, "%v does not fit %.80v; write a list in square brackets", v.Kind, f.Shape)
	}
	if err := f.CheckLength(len(v.Items)); err != nil {
		return nil, v.Fail(err)
	}
	buf = wire.AppendArray(buf, len(v.Items))
	for _, item := range v.Items {
		if buf, err = r.value(buf, f.elem, f.elem.blank, item); err != nil {
			return nil, err
		}
	}
	return buf, nil
}

// keyable reports whether the keys of a map can be the names of an object's members.
func keyable(k codec.Kind) bool {
	return k == codec.String || k == codec.Handle || k.Number() && !k.Float()
}

func (r *valueReader) mapping(buf []byte, f *form, v *jsontree.Value) (_ []byte, err error) {
	if v.Kind != jsontree.Array && (v.Kind != jsontree.Object || !keyable(f.Key.Kind)) {
		return nil, failf(v, "%v does not fit %.80v", v.Kind, f.Shape)
	}
	buf = wire.AppendMap(buf, len(v.Items))
	pairs := make([]codec.PairSpan, len(v.Items))
	for i, item := range v.Items {
		key, value := new(*item), item
		switch {
		case v.Kind == jsontree.Object:
			key.Kind, key.Text, key.Items = jsontree.String, item.Name, nil
		case item.Kind == jsontree.Array && len(item.Items) == 2:
			key, value = item.Items[0], item.Items[1]
		default:
			return nil, failf(item, "an entry of this map is written [key, value]")
		}
		pairs[i].Start = len(buf)
		if buf, err = r.value(buf, f.key, f.key.blank, key); err != nil {
			return nil, err
		}
		pairs[i].Middle = len(buf)
		if buf, err = r.value(buf, f.elem, f.elem.blank, value); err != nil {
			return nil, err
		}
		pairs[i].End = len(buf)
	}
	if !codec.SortPairs(buf, pairs) {
		return nil, failf(v, "the map has a key twice")
	}
	return buf, nil
}

// variant takes {"case": value}, and the bare name of a case that is a struct.
func (r *valueReader) variant(buf []byte, f *form, v *jsontree.Value) ([]byte, error) {
	held, at, text := &jsontree.Value{Kind: jsontree.Object, Line: v.Line}, v, v.Text
	switch {
	case v.Kind == jsontree.String:
	case v.Kind == jsontree.Object && len(v.Items) == 1:
		held, at, text = v.Items[0], v.Items[0], v.Items[0].Name
	default:
		return nil, failf(v, `a variant is written {"name of its case": value}`)
	}
	name, version := splitVersion(text)
	c := f.Cases.Named(name)
	if c == nil && slices.Contains(f.Cases.Dropped, name) {
		return wire.AppendNull(buf), nil
	}
	if c == nil {
		return nil, unknown(at, "case", name, f.names)
	}
	d, err := r.dialects.get(c.Type, &c.Evolution, version)
	if err != nil {
		return nil, at.Fail(err)
	}
	buf = wire.AppendText(wire.AppendMap(buf, 1), c.Name)
	if !d.migrates() {
		return r.value(buf, d.form, d.blank, held)
	}
	data, err := r.value(nil, d.form, d.blank, held)
	if err != nil {
		return nil, err
	}
	if data, err = d.current(data, r.room); err != nil {
		return nil, at.Fail(err)
	}
	return append(buf, data...), nil
}

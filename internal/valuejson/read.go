package valuejson

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/wire"
)

// DefaultSpare is a [Reader.Spare] that suits one value.
const DefaultSpare = 16 << 20

// Reader converts parsed JSON to CBOR.
type Reader struct {
	AllowLocal bool
	// Spare is how many more bytes absent fields may take. Without a bound, a
	// few bytes of shape could ask for any number of zeros.
	Spare int
	// Handle, unless it is nil, reads the text of each handle in place of
	// [entity.ID.UnmarshalText]. For the key of a map, at is the member.
	Handle func(text string, at *jsontree.Value) (entity.ID, error)

	buf []byte
}

// Append appends, as canonical CBOR, the value of shape s that v holds in the form
// that [Append] writes. An absent field is zero, and 1.0 is 1. An error is a
// [*jsontree.Error], with the line and the path.
func (j *Reader) Append(buf []byte, s *codec.Shape, v *jsontree.Value) ([]byte, error) {
	j.buf = buf
	if err := j.value(s, v, codec.DefaultDepth); err != nil {
		return buf, err
	}
	return j.buf, nil
}

func wrongJSON(v *jsontree.Value, s *codec.Shape) error {
	return v.Fail(codec.Mismatchf("%v does not fit %.80v", v.Kind, s))
}

func (j *Reader) value(s *codec.Shape, v *jsontree.Value, depth int) error {
	switch {
	case s.Kind.Scalar():
		if v.Kind == jsontree.Null || v.Kind > jsontree.String {
			return wrongJSON(v, s)
		}
		return j.scalar(s.Kind, v.Text, v)
	case s.Kind == codec.String || s.Kind == codec.OwnText:
		text, err := stringFromJSON(v)
		j.buf = wire.AppendString(j.buf, text)
		return err
	case s.Kind == codec.Time:
		i, err := instantFromJSON(v)
		j.buf = i.Append(j.buf)
		return err
	case s.Kind.Own():
		return j.bytes(s, v)
	case s.Kind.Nullable() && v.Kind == jsontree.Null:
		j.buf = wire.AppendNull(j.buf)
		return nil
	case !s.Nests():
		return j.value(s.Elem, v, depth)
	case depth == 0:
		return v.Fail(codec.ErrDepth)
	case s.Kind == codec.Struct:
		return j.structure(s, v, depth-1)
	case s.Kind == codec.Variant:
		return j.variant(s, v, depth-1)
	case s.Kind == codec.Map:
		return j.mapping(s, v, depth-1)
	case s.IsBytes():
		return j.bytes(s, v)
	}
	return j.sequence(s, v, depth-1)
}

func (j *Reader) scalar(k codec.Kind, text string, at *jsontree.Value) error {
	bits, err := parseScalar(k, text)
	if k == codec.Handle && j.Handle != nil {
		var e entity.ID
		e, err = j.Handle(text, at)
		bits = handle.Bits(e)
	}
	if err == nil && k == codec.Handle && !j.AllowLocal {
		err = codec.CheckShared(bits)
	}
	if err != nil {
		return at.Fail(err)
	}
	j.buf = codec.AppendScalar(j.buf, k, bits)
	return nil
}

func stringFromJSON(v *jsontree.Value) (string, error) {
	if v.Kind == jsontree.String {
		return v.Text, nil
	}
	if encoded := v.Member("base64"); encoded != nil && len(v.Items) == 1 {
		data, err := bytesFromJSON(encoded)
		return string(data), err
	}
	return "", wrongJSON(v, &codec.Shape{Kind: codec.String})
}

// bytesFromJSON takes base64 or an array of numbers.
func bytesFromJSON(v *jsontree.Value) ([]byte, error) {
	if v.Kind == jsontree.Array {
		data := make([]byte, len(v.Items))
		for i, item := range v.Items {
			bits, err := parseScalar(codec.Uint8, item.Text)
			if err != nil {
				return nil, item.Fail(err)
			}
			data[i] = byte(bits)
		}
		return data, nil
	}
	data, err := base64.StdEncoding.DecodeString(v.Text)
	if v.Kind != jsontree.String || err != nil {
		return nil, v.Fail(codec.Mismatchf("bytes are written as a string in base64, or as an array of numbers"))
	}
	return data, nil
}

func (j *Reader) bytes(s *codec.Shape, v *jsontree.Value) error {
	data, err := bytesFromJSON(v)
	if err != nil {
		return err
	}
	if s.Kind == codec.OwnCBOR {
		r := wire.NewReader(data)
		j.buf, err = append(j.buf, r.Item()...), r.End()
	} else {
		j.buf, err = wire.AppendBytes(j.buf, data), s.CheckLength(len(data))
	}
	if err != nil {
		return v.Fail(err)
	}
	return nil
}

func (j *Reader) structure(s *codec.Shape, v *jsontree.Value, depth int) error {
	if v.Kind != jsontree.Object {
		return wrongJSON(v, s)
	}
	given := make([]*jsontree.Value, len(s.Fields))
	for _, member := range v.Items {
		i := s.FieldIndex(member.Name)
		if i < 0 {
			return member.Fail(fmt.Errorf("%w in %.200v", codec.ErrUnknownField, s))
		}
		given[i] = member
	}
	j.buf = wire.AppendMap(j.buf, len(s.Fields))
	for _, i := range s.SortedFields() {
		f := s.Fields[i]
		if given[i] == nil {
			if err := j.zeroField(f, depth); err != nil {
				return v.Fail(err)
			}
			continue
		}
		j.buf = wire.AppendText(j.buf, f.Name)
		if err := j.value(f.Shape, given[i], depth); err != nil {
			return err
		}
	}
	return nil
}

// variant also takes a former name if the shape is of a Go type, and the bare name
// of a case for its zero value.
func (j *Reader) variant(s *codec.Shape, v *jsontree.Value, depth int) error {
	name := v.Text
	if v.Kind == jsontree.Object && len(v.Items) == 1 {
		name = v.Items[0].Name
	} else if v.Kind != jsontree.String {
		return v.Fail(codec.Mismatchf(`a variant is written {"name of its case": value}`))
	}
	if c := s.Cases.Named(name); c != nil {
		name = c.Name
	}
	i := s.FieldIndex(name)
	if i < 0 {
		var names []string
		for _, c := range s.Fields {
			names = append(names, c.Name)
		}
		return v.Fail(codec.Problemf(codec.ErrUnknownCase, "there is no case %.60q; the cases are %.300s", name, strings.Join(names, ", ")))
	}
	j.buf = wire.AppendText(wire.AppendMap(j.buf, 1), name)
	held := s.Fields[i].Shape
	if v.Kind == jsontree.Object {
		return j.value(held, v.Items[0], depth)
	}
	if held.Kind == codec.Pointer && !held.Nests() { // a nil pointer would crash the case's methods
		held = held.Elem
	}
	if err := j.zero(held, depth); err != nil {
		return v.Fail(err)
	}
	return nil
}

func (j *Reader) sequence(s *codec.Shape, v *jsontree.Value, depth int) error {
	if v.Kind != jsontree.Array {
		return wrongJSON(v, s)
	}
	if err := s.CheckLength(len(v.Items)); err != nil {
		return v.Fail(err)
	}
	j.buf = wire.AppendArray(j.buf, len(v.Items))
	for _, item := range v.Items {
		if err := j.value(s.Elem, item, depth); err != nil {
			return err
		}
	}
	return nil
}

func (j *Reader) mapping(s *codec.Shape, v *jsontree.Value, depth int) error {
	if v.Kind != jsontree.Array && (v.Kind != jsontree.Object || !keyable(s.Key.Kind)) {
		return wrongJSON(v, s)
	}
	j.buf = wire.AppendMap(j.buf, len(v.Items))
	pairs := make([]codec.PairSpan, len(v.Items))
	for i, item := range v.Items {
		pairs[i].Start = len(j.buf)
		value, err := j.key(s.Key, item, v.Kind == jsontree.Object, depth)
		if err != nil {
			return err
		}
		pairs[i].Middle = len(j.buf)
		if err := j.value(s.Elem, value, depth); err != nil {
			return err
		}
		pairs[i].End = len(j.buf)
	}
	if !codec.SortPairs(j.buf, pairs) {
		return v.Fail(codec.Mismatchf("the map has a key twice"))
	}
	return nil
}

// key appends the key of a member or a pair, and returns its value.
func (j *Reader) key(s *codec.Shape, item *jsontree.Value, member bool, depth int) (*jsontree.Value, error) {
	switch {
	case member && s.Kind == codec.String:
		j.buf = wire.AppendString(j.buf, item.Name)
		return item, nil
	case member:
		return item, j.scalar(s.Kind, item.Name, item)
	case item.Kind != jsontree.Array || len(item.Items) != 2:
		return nil, item.Fail(codec.Mismatchf("an entry of this map is written [key, value]"))
	}
	return item.Items[1], j.value(s, item.Items[0], depth)
}

func (j *Reader) zeroField(f codec.Field, depth int) error {
	j.buf = wire.AppendText(j.buf, f.Name)
	j.Spare -= len(f.Name)
	if err := j.zero(f.Shape, depth); err != nil {
		return codec.InField(f.Name, err)
	}
	return nil
}

// zero appends the zero value of s.
func (j *Reader) zero(s *codec.Shape, depth int) error {
	const mostForAScalar = 9
	j.Spare -= mostForAScalar + s.Len
	if j.Spare < 0 {
		return codec.Mismatchf("it is absent, and too large to fill with zeros")
	}
	switch {
	case s.Kind.Scalar():
		j.buf = codec.AppendScalar(j.buf, s.Kind, 0)
	case s.Kind == codec.String:
		j.buf = wire.AppendText(j.buf, "")
	case s.Kind == codec.Time:
		j.buf = codec.InstantOf(time.Time{}).Append(j.buf)
	case s.Kind.Own():
		return codec.Mismatchf("it is absent, and only its Go type knows its zero value")
	case s.Kind.Nullable():
		j.buf = wire.AppendNull(j.buf)
	case depth == 0:
		return codec.ErrDepth
	case s.Kind == codec.Struct:
		j.buf = wire.AppendMap(j.buf, len(s.Fields))
		for _, i := range s.SortedFields() {
			if err := j.zeroField(s.Fields[i], depth-1); err != nil {
				return err
			}
		}
	case s.IsBytes():
		j.buf = wire.AppendBytes(j.buf, make([]byte, s.Len))
	default:
		j.buf = wire.AppendArray(j.buf, s.Len)
		for range s.Len {
			if err := j.zero(s.Elem, depth-1); err != nil {
				return err
			}
		}
	}
	return nil
}

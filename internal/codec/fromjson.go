package codec

import (
	"encoding/base64"
	"time"

	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/wire"
)

// FromJSON appends, as canonical CBOR, the value of shape s that text holds in
// the form of [Shape.AppendJSON]. An absent field is zero, and 1.0 is 1. An
// error is a [*jsontree.Error], with the line and the path.
func (s *Shape) FromJSON(buf, text []byte) ([]byte, error) {
	v, err := jsontree.Parse(text)
	if err != nil {
		return buf, err
	}
	j := JSONReader{AllowLocal: true, Spare: DefaultSpare}
	return j.Append(buf, s, v)
}

// DefaultSpare is a [JSONReader.Spare] that suits one value.
const DefaultSpare = 16 << 20

// JSONReader converts parsed JSON to CBOR.
type JSONReader struct {
	AllowLocal bool
	// Spare is how many more bytes absent fields may take. Without a bound, a
	// few bytes of shape could ask for any number of zeros.
	Spare int

	buf []byte
}

// Append is [Shape.FromJSON] for a parsed value.
func (j *JSONReader) Append(buf []byte, s *Shape, v *jsontree.Value) ([]byte, error) {
	j.buf = buf
	if err := j.value(s, v, DefaultDepth); err != nil {
		return buf, err
	}
	return j.buf, nil
}

func wrongJSON(v *jsontree.Value, s *Shape) error {
	return v.Fail(mismatch("%v does not fit %.80v", v.Kind, s))
}

func (j *JSONReader) value(s *Shape, v *jsontree.Value, depth int) error {
	switch {
	case s.Kind.scalar():
		if v.Kind == jsontree.Null || v.Kind > jsontree.String {
			return wrongJSON(v, s)
		}
		return j.scalar(s.Kind, v.Text, v)
	case s.Kind == String || s.Kind == OwnText:
		text, err := stringFromJSON(v)
		j.buf = wire.AppendString(j.buf, text)
		return err
	case s.Kind == Time:
		i, err := instantFromJSON(v)
		j.buf = i.append(j.buf)
		return err
	case s.Kind.own():
		return j.bytes(s, v)
	case s.Kind.nullable() && v.Kind == jsontree.Null:
		j.buf = wire.AppendNull(j.buf)
		return nil
	case !s.nests():
		return j.value(s.Elem, v, depth)
	case depth == 0:
		return v.Fail(ErrDepth)
	case s.Kind == Struct:
		return j.structure(s, v, depth-1)
	case s.Kind == Map:
		return j.mapping(s, v, depth-1)
	case s.isBytes():
		return j.bytes(s, v)
	}
	return j.sequence(s, v, depth-1)
}

func (j *JSONReader) scalar(k Kind, text string, at *jsontree.Value) error {
	bits, err := parseScalar(k, text)
	if err == nil && k == Handle && !j.AllowLocal {
		err = checkShared(bits)
	}
	if err != nil {
		return at.Fail(err)
	}
	j.buf = appendScalar(j.buf, k, bits)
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
	return "", wrongJSON(v, &Shape{Kind: String})
}

// bytesFromJSON takes base64 or an array of numbers.
func bytesFromJSON(v *jsontree.Value) ([]byte, error) {
	if v.Kind == jsontree.Array {
		data := make([]byte, len(v.Items))
		for i, item := range v.Items {
			bits, err := parseScalar(Uint8, item.Text)
			if err != nil {
				return nil, item.Fail(err)
			}
			data[i] = byte(bits)
		}
		return data, nil
	}
	data, err := base64.StdEncoding.DecodeString(v.Text)
	if v.Kind != jsontree.String || err != nil {
		return nil, v.Fail(mismatch("bytes are written as a string in base64, or as an array of numbers"))
	}
	return data, nil
}

func (j *JSONReader) bytes(s *Shape, v *jsontree.Value) error {
	data, err := bytesFromJSON(v)
	if err != nil {
		return err
	}
	if s.Kind == OwnCBOR {
		r := wire.NewReader(data)
		j.buf, err = append(j.buf, r.Item()...), r.End()
	} else {
		j.buf, err = wire.AppendBytes(j.buf, data), s.checkLength(len(data))
	}
	if err != nil {
		return v.Fail(err)
	}
	return nil
}

func (j *JSONReader) structure(s *Shape, v *jsontree.Value, depth int) error {
	if v.Kind != jsontree.Object {
		return wrongJSON(v, s)
	}
	given := make([]*jsontree.Value, len(s.Fields))
	for _, member := range v.Items {
		i := s.fieldIndex(member.Name)
		if i < 0 {
			return member.Fail(problemf(ErrUnknownField, "no such field in %.200v", s))
		}
		given[i] = member
	}
	j.buf = wire.AppendMap(j.buf, len(s.Fields))
	for _, i := range s.sortedFields() {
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

func (j *JSONReader) sequence(s *Shape, v *jsontree.Value, depth int) error {
	if v.Kind != jsontree.Array {
		return wrongJSON(v, s)
	}
	if err := s.checkLength(len(v.Items)); err != nil {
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

func (j *JSONReader) mapping(s *Shape, v *jsontree.Value, depth int) error {
	if v.Kind != jsontree.Array && (v.Kind != jsontree.Object || !s.Key.Kind.keyable()) {
		return wrongJSON(v, s)
	}
	j.buf = wire.AppendMap(j.buf, len(v.Items))
	pairs := make([]pairSpan, len(v.Items))
	for i, item := range v.Items {
		pairs[i].start = len(j.buf)
		value, err := j.key(s.Key, item, v.Kind == jsontree.Object, depth)
		if err != nil {
			return err
		}
		pairs[i].middle = len(j.buf)
		if err := j.value(s.Elem, value, depth); err != nil {
			return err
		}
		pairs[i].end = len(j.buf)
	}
	if !sortPairs(j.buf, pairs) {
		return v.Fail(mismatch("the map has a key twice"))
	}
	return nil
}

// key appends the key of a member or a pair, and returns its value.
func (j *JSONReader) key(s *Shape, item *jsontree.Value, member bool, depth int) (*jsontree.Value, error) {
	switch {
	case member && s.Kind == String:
		j.buf = wire.AppendString(j.buf, item.Name)
		return item, nil
	case member:
		return item, j.scalar(s.Kind, item.Name, item)
	case item.Kind != jsontree.Array || len(item.Items) != 2:
		return nil, item.Fail(mismatch("an entry of this map is written [key, value]"))
	}
	return item.Items[1], j.value(s, item.Items[0], depth)
}

func (j *JSONReader) zeroField(f Field, depth int) error {
	j.buf = wire.AppendText(j.buf, f.Name)
	j.Spare -= len(f.Name)
	if err := j.zero(f.Shape, depth); err != nil {
		return inField(f.Name, err)
	}
	return nil
}

// zero appends the zero value of s.
func (j *JSONReader) zero(s *Shape, depth int) error {
	const mostForAScalar = 9
	if j.Spare -= mostForAScalar + s.Len; j.Spare < 0 {
		return mismatch("it is absent, and too large to fill with zeros")
	}
	switch {
	case s.Kind.scalar():
		j.buf = appendScalar(j.buf, s.Kind, 0)
	case s.Kind == String:
		j.buf = wire.AppendText(j.buf, "")
	case s.Kind == Time:
		j.buf = instantOf(time.Time{}).append(j.buf)
	case s.Kind.own():
		return mismatch("it is absent, and only its Go type knows its zero value")
	case s.Kind.nullable():
		j.buf = wire.AppendNull(j.buf)
	case depth == 0:
		return ErrDepth
	case s.Kind == Struct:
		j.buf = wire.AppendMap(j.buf, len(s.Fields))
		for _, i := range s.sortedFields() {
			if err := j.zeroField(s.Fields[i], depth-1); err != nil {
				return err
			}
		}
	case s.isBytes():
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

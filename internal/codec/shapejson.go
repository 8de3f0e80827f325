package codec

import (
	"strconv"

	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/wire"
)

// MarshalJSON returns the arrays, names and numbers of [Shape.Append] as JSON.
func (s *Shape) MarshalJSON() ([]byte, error) {
	r := wire.NewReader(s.Append(nil))
	return shapeToJSON(nil, &r), r.End()
}

func shapeToJSON(buf []byte, r *wire.Reader) []byte {
	switch r.Peek() {
	case wire.Text:
		return jsontree.AppendString(buf, string(r.Text()))
	case wire.Uint:
		return strconv.AppendUint(buf, r.Uint(), 10)
	}
	buf = append(buf, '[')
	for i := range r.Array() {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = shapeToJSON(buf, r)
	}
	return append(buf, ']')
}

// ShapeFromJSON reads what [Shape.MarshalJSON] writes.
func ShapeFromJSON(v *jsontree.Value) (*Shape, error) {
	data, err := shapeFromJSON(nil, v)
	if err != nil {
		return nil, err
	}
	r := wire.NewReader(data)
	s := ReadShape(&r)
	if err := r.End(); err != nil {
		return nil, v.Fail(err)
	}
	return s, nil
}

func shapeFromJSON(buf []byte, v *jsontree.Value) (_ []byte, err error) {
	switch v.Kind {
	case jsontree.String:
		return wire.AppendText(buf, v.Text), nil
	case jsontree.Array:
		buf = wire.AppendArray(buf, len(v.Items))
		for i := 0; i < len(v.Items) && err == nil; i++ {
			buf, err = shapeFromJSON(buf, v.Items[i])
		}
		return buf, err
	}
	n, err := parseScalar(Uint64, v.Text)
	if err != nil {
		return nil, v.Fail(mismatch("a shape is made of arrays, names and whole numbers"))
	}
	return wire.AppendUint(buf, n), nil
}

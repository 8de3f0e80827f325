package valuejson

import (
	"strconv"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/wire"
)

// AppendShape appends the arrays, names and numbers of [codec.Shape.Append] as JSON.
func AppendShape(buf []byte, s *codec.Shape) []byte {
	r := wire.NewReader(s.Append(nil))
	return shapeToJSON(buf, &r)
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

// ReadShape reads what [AppendShape] writes.
func ReadShape(v *jsontree.Value) (*codec.Shape, error) {
	data, err := shapeFromJSON(nil, v)
	if err != nil {
		return nil, err
	}
	r := wire.NewReader(data)
	s := codec.ReadShape(&r)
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
	n, err := parseScalar(codec.Uint64, v.Text)
	if err != nil {
		return nil, v.Fail(codec.Mismatchf("a shape is made of arrays, names and whole numbers"))
	}
	return wire.AppendUint(buf, n), nil
}

package valuejson

import (
	"encoding/json"

	"github.com/orrery/orrery/internal/cbormode"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/wire"
)

// AppendShape appends the arrays, names and numbers of [codec.Shape.Append] as JSON.
func AppendShape(buf []byte, s *codec.Shape) []byte {
	var parts any
	_ = cbormode.Unmarshal(s.Append(nil), &parts) // a shape is valid CBOR,
	text, _ := json.Marshal(parts)                // and has nothing that JSON lacks
	return append(buf, text...)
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

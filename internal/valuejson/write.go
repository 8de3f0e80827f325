// Package valuejson turns one CBOR value of a known shape into JSON and back,
// without its Go type and without loss.
//
//	CBOR to JSON    Append
//	JSON to CBOR    Reader.Append
//	a shape         AppendShape, ReadShape
package valuejson

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/wire"
)

// maxExactJSON is the largest integer that every JSON reader keeps.
const maxExactJSON = 1<<53 - 1

// Append appends the CBOR value in data, of shape s, as compact JSON from
// which a [Reader] gets the same value back. What JSON lacks is written so:
//
//	an integer beyond 2^53        "18446744073709551615"
//	a float that is not finite    "Infinity", "-Infinity", "NaN", "NaN:7ff8000000000abc"
//	a handle                      "12v3", "none"
//	a variant                     {"chase": {"Speed": 2}}
//	a time                        "2031-05-04T10:00:00.5+02:00[Europe/Paris]"
//	bytes, a type's own encoding  a string in base64
//	a string that is not UTF-8    {"base64": "/w=="}
//	a map with other keys than strings, integers and handles    [[key, value], ...]
func Append(buf []byte, s *codec.Shape, data []byte) ([]byte, error) {
	if err := s.CheckLocal(data); err != nil {
		return buf, err
	}
	w := writer{wire.NewReader(data), buf}
	w.value(s)
	return w.buf, nil
}

// writer takes data that has passed its shape's check, so no read can fail.
type writer struct {
	r   wire.Reader
	buf []byte
}

func (w *writer) put(text string) { w.buf = append(w.buf, text...) }

// comma goes before each item of an array or object.
func (w *writer) comma() {
	if last := w.buf[len(w.buf)-1]; last != '{' && last != '[' {
		w.put(",")
	}
}

func (w *writer) value(s *codec.Shape) {
	switch {
	case s.Kind.Scalar():
		w.scalar(s.Kind, false)
	case s.Kind == codec.String || s.Kind == codec.OwnText:
		w.buf = AppendString(w.buf, string(w.r.StringBytes()))
	case s.Kind == codec.Time:
		w.instant()
	case s.Kind == codec.OwnCBOR:
		w.buf = appendBase64(w.buf, w.r.Item())
	case s.Kind.Nullable() && w.r.Null():
		w.put("null")
	case s.Kind == codec.OwnBinary || s.IsBytes():
		w.buf = appendBase64(w.buf, w.r.StringBytes())
	case !s.Nests():
		w.value(s.Elem)
	case s.Kind == codec.Struct || s.Kind == codec.Variant:
		w.structure(s)
	case s.Kind == codec.Map:
		w.mapping(s)
	default:
		w.put("[")
		for range w.r.Array() {
			w.comma()
			w.value(s.Elem)
		}
		w.put("]")
	}
}

func (w *writer) scalar(k codec.Kind, quoted bool) {
	bits, _ := codec.ReadScalar(&w.r, k)
	var text string
	switch {
	case k == codec.Bool:
		text = strconv.FormatBool(bits != 0)
	case k == codec.Handle:
		text, quoted = handle.FromBits(bits).String(), true
	case k.Float():
		text, quoted = floatText(k, bits)
	case k.Signed():
		n := codec.SignExtend(k, bits)
		text, quoted = strconv.FormatInt(n, 10), quoted || n > maxExactJSON || n < -maxExactJSON
	default:
		text, quoted = strconv.FormatUint(bits, 10), quoted || bits > maxExactJSON
	}
	if quoted {
		text = `"` + text + `"`
	}
	w.put(text)
}

// plainNaN returns the NaN that is written without its bits: that of math.NaN.
func plainNaN(k codec.Kind) uint64 {
	if k == codec.Float32 {
		return 0x7fc00000
	}
	return 0x7ff8000000000001
}

func floatText(k codec.Kind, bits uint64) (text string, quoted bool) {
	f := math.Float64frombits(bits)
	if k == codec.Float32 {
		f = float64(math.Float32frombits(uint32(bits)))
	}
	switch size := math.Abs(f); {
	case bits == plainNaN(k):
		return "NaN", true
	case math.IsNaN(f):
		return fmt.Sprintf("NaN:%x", bits), true
	case math.IsInf(f, 1):
		return "Infinity", true
	case math.IsInf(f, -1):
		return "-Infinity", true
	case f == 0 && math.Signbit(f):
		return "-0.0", false // many readers take -0 for an integer
	case size != 0 && (size < 1e-6 || size > maxExactJSON):
		return strconv.FormatFloat(f, 'e', -1, 8*k.Size()), false
	}
	return strconv.FormatFloat(f, 'f', -1, 8*k.Size()), false
}

func appendBase64(buf, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(buf, '"'), data), '"')
}

// AppendString appends any Go string as [Append] does.
func AppendString(buf []byte, text string) []byte {
	if utf8.ValidString(text) {
		return jsontree.AppendString(buf, text)
	}
	return append(appendBase64(append(buf, `{"base64":`...), []byte(text)), '}')
}

// instant falls back on the four parts for a time that RFC 3339 cannot write.
func (w *writer) instant() {
	i, _ := codec.ReadInstant(&w.r)
	text := time.Unix(i.Seconds, i.Nanos).In(time.FixedZone("", int(i.Offset))).Format(time.RFC3339Nano)
	if i.Zone != defaultZone(i.Offset) {
		text += "[" + i.Zone + "]"
	}
	if back, err := parseInstant(text); err == nil && back == i && utf8.ValidString(text) {
		w.buf = AppendString(w.buf, text)
		return
	}
	w.buf = fmt.Appendf(w.buf, `["%d",%d,%d,%s]`, i.Seconds, i.Nanos, i.Offset, AppendString(nil, i.Zone))
}

// structure writes the fields in the order of declaration, not of the data.
func (w *writer) structure(s *codec.Shape) {
	given := make([][]byte, len(s.Fields))
	for range w.r.Map() {
		i := s.FieldIndex(string(w.r.Text()))
		given[i] = w.r.Item()
	}
	after := w.r
	w.put("{")
	for i, f := range s.Fields {
		if given[i] != nil {
			w.comma()
			w.r, w.buf = wire.NewReader(given[i]), append(AppendString(w.buf, f.Name), ':')
			w.value(f.Shape)
		}
	}
	w.put("}")
	w.r = after
}

// keyable reports whether JSON can have keys of kind k as the names of members.
func keyable(k codec.Kind) bool {
	return k == codec.String || k == codec.Handle || k.Number() && !k.Float()
}

func (w *writer) mapping(s *codec.Shape) {
	length := w.r.Map()
	asObject := keyable(s.Key.Kind) && (s.Key.Kind != codec.String || textKeys(w.r, length))
	open, before, between, after, end := "[", "[", ",", "]", "]"
	if asObject {
		open, before, between, after, end = "{", "", ":", "", "}"
	}
	w.put(open)
	for range length {
		w.comma()
		w.put(before)
		if s.Key.Kind.Scalar() {
			w.scalar(s.Key.Kind, asObject)
		} else {
			w.value(s.Key)
		}
		w.put(between)
		w.value(s.Elem)
		w.put(after)
	}
	w.put(end)
}

// textKeys looks ahead to see whether all keys of a map are UTF-8.
func textKeys(r wire.Reader, length int) bool {
	for i := range length {
		if i > 0 {
			r.Item()
		}
		if !utf8.Valid(r.StringBytes()) {
			return false
		}
	}
	return true
}

package codec

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/wire"
)

// maxExactJSON is the largest integer that every JSON reader keeps.
const maxExactJSON = 1<<53 - 1

// AppendJSON appends the CBOR value in data, of shape s, as compact JSON from
// which [Shape.FromJSON] gets the same value back. What JSON lacks is written so:
//
//	an integer beyond 2^53        "18446744073709551615"
//	a float that is not finite    "Infinity", "-Infinity", "NaN", "NaN:7ff8000000000abc"
//	a handle                      "12v3", "none"
//	a time                        "2031-05-04T10:00:00.5+02:00[Europe/Paris]"
//	bytes, a type's own encoding  a string in base64
//	a string that is not UTF-8    {"base64": "/w=="}
//	a map with other keys than strings, integers and handles    [[key, value], ...]
func (s *Shape) AppendJSON(buf, data []byte) ([]byte, error) {
	w := jsonWriter{r: wire.NewReader(data), buf: buf}
	err := w.value(s, DefaultDepth)
	if err == nil {
		err = w.r.End()
	}
	if err != nil {
		return buf, err
	}
	return w.buf, nil
}

// Check returns an error unless data is one value of shape s, nested at most
// depth deep, with no local handle in it.
func (s *Shape) Check(data []byte, depth int) error {
	w := jsonWriter{r: wire.NewReader(data), shared: true}
	if err := w.value(s, depth); err != nil {
		return err
	}
	return w.r.End()
}

type jsonWriter struct {
	r      wire.Reader
	buf    []byte
	shared bool // refuse local handles
}

func (w *jsonWriter) put(text string) { w.buf = append(w.buf, text...) }

func (w *jsonWriter) comma(i int) {
	if i > 0 {
		w.put(",")
	}
}

func (w *jsonWriter) value(s *Shape, depth int) error {
	switch {
	case s.Kind.scalar():
		return w.scalar(s.Kind, false)
	case s.Kind == String || s.Kind == OwnText:
		text, err := readString(&w.r, s.Kind)
		w.text(text)
		return err
	case s.Kind == Time:
		i, err := readInstant(&w.r)
		w.instant(i)
		return err
	case s.Kind.own():
		data, err := readOwn(&w.r, s.Kind)
		w.base64(data)
		return err
	case s.Kind.nullable() && w.r.Null():
		w.put("null")
		return nil
	case !s.nests():
		return w.value(s.Elem, depth)
	case depth == 0:
		return ErrDepth
	case s.Kind == Struct:
		return w.structure(s, depth-1)
	case s.Kind == Map:
		return w.mapping(s, depth-1)
	}
	return w.sequence(s, depth-1)
}

func (w *jsonWriter) scalar(k Kind, quoted bool) error {
	bits, err := readScalar(&w.r, k)
	if err == nil && k == Handle && w.shared {
		err = checkShared(bits)
	}
	var text string
	switch {
	case k == Bool:
		text = strconv.FormatBool(bits != 0)
	case k == Handle:
		text, quoted = handle.FromBits(bits).String(), true
	case k.Float():
		text, quoted = floatText(k, bits)
	case k.Signed():
		n := signExtend(k, bits)
		text, quoted = strconv.FormatInt(n, 10), quoted || n > maxExactJSON || n < -maxExactJSON
	default:
		text, quoted = strconv.FormatUint(bits, 10), quoted || bits > maxExactJSON
	}
	if quoted {
		text = `"` + text + `"`
	}
	w.put(text)
	return err
}

// plainNaN returns the NaN that is written without its bits: that of math.NaN.
func plainNaN(k Kind) uint64 {
	if k == Float32 {
		return 0x7fc00000
	}
	return 0x7ff8000000000001
}

func floatText(k Kind, bits uint64) (text string, quoted bool) {
	f := math.Float64frombits(bits)
	if k == Float32 {
		f = math.Float64frombits(widen(uint32(bits)))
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

func (w *jsonWriter) base64(data []byte) {
	w.buf = append(base64.StdEncoding.AppendEncode(append(w.buf, '"'), data), '"')
}

func (w *jsonWriter) text(text []byte) {
	if utf8.Valid(text) {
		w.buf = jsontree.AppendString(w.buf, string(text))
		return
	}
	w.put(`{"base64":`)
	w.base64(text)
	w.put("}")
}

// instant falls back on the four parts for a time that RFC 3339 cannot write.
func (w *jsonWriter) instant(i instant) {
	text := time.Unix(i.seconds, i.nanos).In(time.FixedZone("", int(i.offset))).Format(time.RFC3339Nano)
	if i.zone != defaultZone(i.offset) {
		text += "[" + i.zone + "]"
	}
	if back, err := parseInstant(text); err == nil && back == i && utf8.ValidString(text) {
		w.text([]byte(text))
		return
	}
	w.buf = fmt.Appendf(w.buf, `["%d",%d,%d,`, i.seconds, i.nanos, i.offset)
	w.text([]byte(i.zone))
	w.put("]")
}

// structure writes the fields in the order of declaration, not of the data.
func (w *jsonWriter) structure(s *Shape, depth int) error {
	if err := expect(&w.r, wire.Map, Struct); err != nil {
		return err
	}
	start, spans := len(w.buf), make([]pairSpan, len(s.Fields))
	for range w.r.Map() {
		name := string(w.r.Text())
		i := s.fieldIndex(name)
		switch {
		case w.r.Err() != nil:
			return w.r.Err()
		case i < 0 || spans[i].end > 0:
			return inField(fmt.Sprintf("%.60s", name), problemf(ErrMalformed, "it is not in the shape, or is given twice"))
		}
		spans[i].start = len(w.buf)
		w.buf = append(jsontree.AppendString(w.buf, name), ':')
		if err := w.value(s.Fields[i].Shape, depth); err != nil {
			return inField(name, err)
		}
		spans[i].end = len(w.buf)
	}
	end := len(w.buf)
	w.put("{")
	for _, span := range spans {
		if span.end > 0 {
			w.comma(len(w.buf) - end - 1)
			w.buf = append(w.buf, w.buf[span.start:span.end]...)
		}
	}
	w.buf = append(append(w.buf[:start], w.buf[end:]...), '}')
	return w.r.Err()
}

func (w *jsonWriter) sequence(s *Shape, depth int) error {
	if s.isBytes() {
		data, err := readString(&w.r, s.Kind)
		w.base64(data)
		return cmp.Or(err, s.checkLength(len(data)))
	}
	if err := expect(&w.r, wire.Array, s.Kind); err != nil {
		return err
	}
	length := w.r.Array()
	w.put("[")
	for i := range length {
		w.comma(i)
		if err := w.value(s.Elem, depth); err != nil {
			return atIndex(i, err)
		}
	}
	w.put("]")
	return cmp.Or(w.r.Err(), s.checkLength(length))
}

func (s *Shape) checkLength(length int) error {
	if s.Kind == Array && length != s.Len || s.Kind == Pointer && length != 1 {
		return mismatch("%d elements do not fit %.80v", length, s)
	}
	return nil
}

// keyable reports whether JSON can have keys of kind k as the names of members.
func (k Kind) keyable() bool { return k == String || k == Handle || k.number() && !k.Float() }

func (w *jsonWriter) mapping(s *Shape, depth int) error {
	if err := expect(&w.r, wire.Map, Map); err != nil {
		return err
	}
	length := w.r.Map()
	asObject := s.Key.Kind.keyable() && (s.Key.Kind != String || textKeys(w.r, length))
	open, before, between, after, end := "[", "[", ",", "]", "]"
	if asObject {
		open, before, between, after, end = "{", "", ":", "", "}"
	}
	w.put(open)
	for i := range length {
		w.comma(i)
		w.put(before)
		if err := w.key(s.Key, asObject, depth); err != nil {
			return inField("[key]", err)
		}
		w.put(between)
		if err := w.value(s.Elem, depth); err != nil {
			return atIndex(i, err)
		}
		w.put(after)
	}
	w.put(end)
	return w.r.Err()
}

func (w *jsonWriter) key(s *Shape, quoted bool, depth int) error {
	if s.Kind.scalar() {
		return w.scalar(s.Kind, quoted)
	}
	return w.value(s, depth)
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

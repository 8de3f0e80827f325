package wire

import "slices"

// Definite rewrites one item, nested at most depth deep, so that all lengths
// in it are definite. Streaming encoders write the other kind.
func Definite(data []byte, depth int) ([]byte, error) {
	r := NewReader(data)
	out := r.appendDefinite(nil, depth)
	return out, r.End()
}

func (r *Reader) appendDefinite(out []byte, depth int) []byte {
	major := r.Peek()
	if depth < 0 {
		r.Fail(ErrDepth)
		return out
	}
	if r.PeekByte()&31 == 31 && major >= Bytes && major <= Map {
		r.pos++
		return r.appendUntilEndMark(out, major, depth)
	}
	var items int
	switch major {
	case Array:
		items = r.Array()
		out = AppendArray(out, items)
	case Map:
		items = 2 * r.Map()
		out = AppendMap(out, items/2)
	case Tag:
		items = 1
		out = AppendHead(out, Tag, r.Expect(Tag))
	default:
		return append(out, r.Item()...)
	}
	for ; items > 0 && r.err == nil; items-- {
		out = r.appendDefinite(out, depth-1)
	}
	return out
}

func (r *Reader) appendUntilEndMark(out []byte, major Major, depth int) []byte {
	start, n := len(out), 0
	for r.PeekByte() != endMark {
		if major == Bytes || major == Text {
			out = append(out, r.Take(r.Expect(major))...)
			n = len(out) - start
			continue
		}
		out = r.appendDefinite(out, depth-1)
		if major == Map {
			out = r.appendDefinite(out, depth-1)
		}
		n++
	}
	r.Take(1)
	return slices.Insert(out, start, AppendHead(nil, major, uint64(n))...)
}

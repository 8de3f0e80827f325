package wire

import "unicode/utf8"

// AppendString appends any Go string: as text if it is valid UTF-8, which CBOR
// demands of text, and as a byte string if not.
func AppendString(buf []byte, s string) []byte {
	if utf8.ValidString(s) {
		return AppendText(buf, s)
	}
	return append(AppendHead(buf, Bytes, uint64(len(s))), s...)
}

// StringBytes reads a text or a byte string. The result is part of the input.
func (r *Reader) StringBytes() []byte {
	if r.Peek() == Bytes {
		return r.Bytes()
	}
	return r.Text()
}

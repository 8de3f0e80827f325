package store

// Most components are a few numbers. A table of only such columns moves its rows
// in loops that make no call, and so keep everything in registers. The values
// hold no pointers, which makes copying them as plain bytes safe.

import "unsafe"

// FitsWords reports whether values hold no pointers and have a size that CopyWords takes.
func (l *Layout) FitsWords() bool {
	return !l.HasPointers() && l.Size <= 32 && (l.Size >= 8 || l.Size%4 == 0)
}

// CopyWords copies 0, 4, or 8 to 32 bytes, as two moves that may overlap.
func CopyWords(dst, src unsafe.Pointer, size uintptr) {
	switch {
	case size-8 <= 8:
		*(*[8]byte)(dst) = *(*[8]byte)(src)
		*(*[8]byte)(unsafe.Add(dst, size-8)) = *(*[8]byte)(unsafe.Add(src, size-8))
	case size > 16:
		*(*[16]byte)(dst) = *(*[16]byte)(src)
		*(*[16]byte)(unsafe.Add(dst, size-16)) = *(*[16]byte)(unsafe.Add(src, size-16))
	case size == 4:
		*(*[4]byte)(dst) = *(*[4]byte)(src)
	}
}

// WriteRow sets each column's value in a row from the struct at src, in which
// it stands at the offset of the same position.
func (t *Table) WriteRow(row int, src unsafe.Pointer, offsets []uintptr) {
	if t.Words {
		for k, c := range t.Columns {
			CopyWords(c.At(row), unsafe.Add(src, offsets[k]), c.Size)
		}
		return
	}
	for k, c := range t.Columns {
		c.Copy(c.At(row), unsafe.Add(src, offsets[k]))
	}
}

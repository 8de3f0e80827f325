package store

// Most components are a few numbers. A table of only such columns moves its rows
// in loops that make no call, and so keep everything in registers. The values
// hold no pointers, which makes copying them as plain bytes safe.

import "unsafe"

// FitsWords reports whether values hold no pointers and have a size that CopyWords takes.
func (l *Layout) FitsWords() bool {
	return !l.HasPointers() && l.Size <= 128 && (l.Size >= 8 || l.Size%4 == 0)
}

// CopyWords copies 0, 4, or 8 and more bytes, in moves of which the last may overlap.
func CopyWords(dst, src unsafe.Pointer, size uintptr) {
	switch {
	case size-8 <= 8:
		*(*[8]byte)(dst) = *(*[8]byte)(src)
		*(*[8]byte)(unsafe.Add(dst, size-8)) = *(*[8]byte)(unsafe.Add(src, size-8))
	case size > 16:
		for at := uintptr(0); at < size-16; at += 16 {
			*(*[16]byte)(unsafe.Add(dst, at)) = *(*[16]byte)(unsafe.Add(src, at))
		}
		*(*[16]byte)(unsafe.Add(dst, size-16)) = *(*[16]byte)(unsafe.Add(src, size-16))
	case size == 4:
		*(*[4]byte)(dst) = *(*[4]byte)(src)
	}
}

// RowWriter copies the fields of a struct into a row of one table.
type RowWriter struct {
	fields []fieldCopy
	// aligned means that each field is up to eight plain words of eight bytes.
	aligned bool
}

type fieldCopy struct {
	column       *Column
	offset, size uintptr
}

// NewRowWriter returns the writer for a struct that has each of t's columns at an offset.
func NewRowWriter(t *Table, offsetOf func(*Component) uintptr) RowWriter {
	w := RowWriter{fields: make([]fieldCopy, len(t.Columns)), aligned: true}
	for i, c := range t.Columns {
		w.fields[i] = fieldCopy{c, offsetOf(c.Component), c.Size}
		w.aligned = w.aligned && !c.HasPointers() && c.Size <= 64 && c.Size%8 == 0
	}
	return w
}

// Write copies the struct at src. It reads word by word where it can: the caller has
// just stored the struct, and a wider load that spans two stores waits for both to finish.
func (w *RowWriter) Write(row int, src unsafe.Pointer) {
	if !w.aligned {
		w.writeAny(row, src)
		return
	}
	for i := range w.fields {
		f := &w.fields[i]
		to, from := unsafe.Add(f.column.Data, uintptr(row)*f.size), unsafe.Add(src, f.offset)
		switch f.size / 8 {
		case 8:
			copyWord(to, from, 7)
			fallthrough
		case 7:
			copyWord(to, from, 6)
			fallthrough
		case 6:
			copyWord(to, from, 5)
			fallthrough
		case 5:
			copyWord(to, from, 4)
			fallthrough
		case 4:
			copyWord(to, from, 3)
			fallthrough
		case 3:
			copyWord(to, from, 2)
			fallthrough
		case 2:
			copyWord(to, from, 1)
			fallthrough
		case 1:
			copyWord(to, from, 0)
		}
	}
}

func copyWord(dst, src unsafe.Pointer, word int) {
	*(*[8]byte)(unsafe.Add(dst, 8*word)) = *(*[8]byte)(unsafe.Add(src, 8*word))
}

func (w *RowWriter) writeAny(row int, src unsafe.Pointer) {
	for _, f := range w.fields {
		f.column.Copy(f.column.At(row), unsafe.Add(src, f.offset))
	}
}

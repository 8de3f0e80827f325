package store

// Values of any type are copied and cleared here through raw pointers. The
// invariant that keeps the garbage collector informed: every word that holds a
// pointer is first written as a pointer, and only then with the plain bytes.

import (
	"reflect"
	"unsafe"
)

// Layout is what it takes to handle values of a type without knowing the type.
type Layout struct {
	Size     uintptr
	pointers []uintptr // offsets of the words that hold pointers
	typ      reflect.Type
}

// LayoutOf returns the layout of t.
func LayoutOf(t reflect.Type) Layout {
	return Layout{Size: t.Size(), pointers: appendPointers(nil, t, 0), typ: t}
}

func appendPointers(offsets []uintptr, t reflect.Type, at uintptr) []uintptr {
	switch t.Kind() {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Map, reflect.Chan, reflect.Func, reflect.Slice, reflect.String:
		return append(offsets, at)
	case reflect.Interface:
		return append(offsets, at+unsafe.Sizeof(at))
	case reflect.Struct:
		for i := range t.NumField() {
			field := t.Field(i)
			offsets = appendPointers(offsets, field.Type, at+field.Offset)
		}
	case reflect.Array:
		for _, inner := range appendPointers(nil, t.Elem(), 0) {
			for i := range uintptr(t.Len()) {
				offsets = append(offsets, at+i*t.Elem().Size()+inner)
			}
		}
	}
	return offsets
}

// HasPointers reports whether a value can refer to other memory.
func (l *Layout) HasPointers() bool { return l.pointers != nil }

// Allocate returns n zero values and a spare one. That gives a swap its room,
// and keeps the address just past the last value inside the allocation.
func (l *Layout) Allocate(n int) unsafe.Pointer {
	if l.HasPointers() {
		return reflect.MakeSlice(reflect.SliceOf(l.typ), n+1, n+1).UnsafePointer()
	}
	return unsafe.Pointer(&make([]uint64, uintptr(n+1)*l.Size/8+1)[0])
}

// Copy assigns the value at src to dst. It is small enough to be inlined, and
// moves the commonest sizes, 8 to 16 bytes, as two words that may overlap.
func (l *Layout) Copy(dst, src unsafe.Pointer) {
	for _, at := range l.pointers {
		*(*unsafe.Pointer)(unsafe.Add(dst, at)) = *(*unsafe.Pointer)(unsafe.Add(src, at))
	}
	if tail := l.Size - 8; tail <= 8 {
		*(*[8]byte)(dst) = *(*[8]byte)(src)
		*(*[8]byte)(unsafe.Add(dst, tail)) = *(*[8]byte)(unsafe.Add(src, tail))
	} else {
		copy(unsafe.Slice((*byte)(dst), l.Size), unsafe.Slice((*byte)(src), l.Size))
	}
}

// CopyN assigns n consecutive values. The ranges are the same or do not overlap.
func (l *Layout) CopyN(dst, src unsafe.Pointer, n int) {
	size := uintptr(n) * l.Size
	if l.pointers != nil {
		for start := uintptr(0); start < size; start += l.Size {
			for _, at := range l.pointers {
				*(*unsafe.Pointer)(unsafe.Add(dst, start+at)) = *(*unsafe.Pointer)(unsafe.Add(src, start+at))
			}
		}
	}
	copy(unsafe.Slice((*byte)(dst), size), unsafe.Slice((*byte)(src), size))
}

// Fill assigns the value at src to n consecutive values.
func (l *Layout) Fill(dst, src unsafe.Pointer, n int) {
	if n == 0 {
		return
	}
	l.Copy(dst, src)
	for done := 1; done < n; {
		step := min(done, n-done, 1024)
		l.CopyN(unsafe.Add(dst, uintptr(done)*l.Size), dst, step)
		done += step
	}
}

// Zero clears n consecutive values.
func (l *Layout) Zero(dst unsafe.Pointer, n int) {
	for _, at := range l.pointers {
		for i := range uintptr(n) {
			*(*unsafe.Pointer)(unsafe.Add(dst, i*l.Size+at)) = nil
		}
	}
	clear(unsafe.Slice((*byte)(dst), uintptr(n)*l.Size))
}

// Release makes n consecutive values that are no longer in use keep nothing alive.
func (l *Layout) Release(dst unsafe.Pointer, n int) {
	if l.pointers != nil {
		l.Zero(dst, n)
	}
}

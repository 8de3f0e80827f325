package handle

// The elements compared here are plain numbers without padding, so equal bytes
// mean equal values.

import (
	"unsafe"

	"github.com/orrery/orrery/entity"
)

// FirstMismatch returns the first position from i on at which a and b differ or
// one of them has ended.
func FirstMismatch[T entity.ID | uint32](a, b []T, i int) int {
	const near, block = 16, 32
	n := min(len(a), len(b))
	a, b = a[:n], b[:n]
	for end := min(i+near, n); i < end; i++ { // a block that differs costs more than this
		if a[i] != b[i] {
			return i
		}
	}
	for i+block <= n && bytesOf(a[i:i+block]) == bytesOf(b[i:i+block]) {
		i += block
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}

func bytesOf[T entity.ID | uint32](s []T) string {
	return unsafe.String((*byte)(unsafe.Pointer(&s[0])), uintptr(len(s))*unsafe.Sizeof(s[0]))
}

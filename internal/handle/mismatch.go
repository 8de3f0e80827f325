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
	n := min(len(a), len(b))
	if i >= n || a[i] != b[i] {
		return i
	}
	for _, block := range [...]int{64, 16} {
		for i+block <= n && bytesOf(a[i:i+block]) == bytesOf(b[i:i+block]) {
			i += block
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}

func bytesOf[T entity.ID | uint32](s []T) string {
	return unsafe.String((*byte)(unsafe.Pointer(&s[0])), uintptr(len(s))*unsafe.Sizeof(s[0]))
}

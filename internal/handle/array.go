package handle

import "github.com/orrery/orrery/entity"

// Array holds one T per entity index, over both ranges. The zero value is
// empty, and a slot that was never written is zero.
type Array[T comparable] struct {
	Shared, Local []T
}

// At returns the slot of e's index, or nil if the array does not reach that far.
func (a *Array[T]) At(e entity.ID) *T {
	i := uint(e.Index())
	if i < uint(len(a.Shared)) {
		return &a.Shared[i]
	}
	if i -= FirstLocal; i < uint(len(a.Local)) {
		return &a.Local[i]
	}
	return nil
}

// Reach extends the array to e's index and returns that slot.
func (a *Array[T]) Reach(e entity.ID) *T {
	slots, i := &a.Shared, int(e.Index()&^FirstLocal)
	if e.IsLocal() {
		slots = &a.Local
	}
	if i >= len(*slots) {
		*slots = Extend(*slots, i+1)
	}
	return &(*slots)[i]
}

// Trim gives back the memory of trailing zero slots.
func (a *Array[T]) Trim() { a.Shared, a.Local = trim(a.Shared), trim(a.Local) }

// Extend returns s with at least n elements, the new ones zero. The length
// grows in powers of two, so that growing one by one costs linear time.
func Extend[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	grown := make([]T, Capacity(n))
	copy(grown, s)
	return grown
}

// Capacity returns the room to allocate for n elements.
func Capacity(n int) int {
	room := 8
	for room < n && room < 1<<30 {
		room *= 2
	}
	return max(room, n)
}

func trim[T comparable](s []T) []T {
	var zero T
	n := len(s)
	for n > 0 && s[n-1] == zero {
		n--
	}
	if n == len(s) {
		return s
	}
	return exact(s[:n])
}

// exact copies s. Unlike slices.Clone it lets go of the old array when s is empty.
func exact[T any](s []T) []T { return append([]T(nil), s...) }
